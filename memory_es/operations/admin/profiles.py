"""Finding one's way among profiles, and within one."""

from collections.abc import Iterable
from functools import partial
from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from memory_es.audit.answer_size import MAX_ITEMS_ON_LOOP
from memory_es.domain.text import case_folded
from memory_es.domain.times import stamp_if
from memory_es.operations.admin.status import (
    Paused,
    ProfileStatus,
    Ranking,
    covered_heads,
    health,
    is_in_trouble,
    profile_status,
)
from memory_es.operations.framework.call import Call
from memory_es.operations.framework.fields import (
    STORABLE,
    STRICT,
    Id,
    InProfile,
    Number,
    Paged,
    ReadRequest,
)
from memory_es.operations.framework.table import operation
from memory_es.store.log.heads import Head
from memory_es.store.queries import statistics, users
from memory_es.store.tasks import in_thread_if


class ListProfiles(Paged):
    model_config = STRICT

    query: Annotated[str, Field(max_length=1000), STORABLE] = Field(
        "", description="Words that the ids of team, agent and one user must hold, in any case."
    )
    in_trouble: bool = Field(False, description="Only those with a failure or parked input.")


class ProfileItem(ProfileStatus):
    messages: int
    atoms: int
    scenes: int
    activity: list[int]


class ProfileList(TypedDict):
    profiles: list[ProfileItem]
    total: int
    total_events: int
    total_in_trouble: int
    activity: list[int]
    first_day: str
    instances: list[str]
    paused: list[Paused]


@operation("profiles/list", "read")
async def list_profiles(call: Call, request: ListProfiles) -> ProfileList:
    """List the profiles that the key covers: those in trouble, then the most recently active.

    `activity` is the number of events on each of 30 days in UTC, from `first_day` to today. The
    totals and the outer `activity` are of all that match. `instances` are all that the key reaches.
    `paused` are the layers that wait for a model, in all profiles.
    """
    ranking, instances = Ranking(request.offset, request.limit), set[str]()
    first_day, in_all = statistics.first_day(call.store.clock()), [0] * statistics.DAYS
    async for heads in covered_heads(call, call.key):
        covered = await users.without_erased(call.db, heads)
        instances.update(head.profile.instance for head in covered)
        here = [head for head in covered if head.profile.instance == call.instance]
        found = [(profile_status(call, h), h) for h in await _matching(call, here, request.query)]
        found = [pair for pair in found if is_in_trouble(pair[0]) or not request.in_trouble]
        ranking.add(found)
        activity = await statistics.activity(call.store, [head for _, head in found], first_day)
        in_all = [sum(day) for day in zip(in_all, *activity, strict=True)]
    listed = [head for _, head in ranking.page]
    activity = await statistics.activity(call.store, listed, first_day)
    totals = await statistics.totals(call.store, listed, call.key.user)
    pipeline = (await health(call.services))["services"]["pipeline"]
    return {
        "profiles": [
            {**status, "messages": messages, "atoms": atoms, "scenes": scenes, "activity": days}
            for (status, _), (messages, atoms, scenes), days in zip(
                ranking.page, totals, activity, strict=True
            )
        ],
        "total": ranking.total,
        "total_events": ranking.events,
        "total_in_trouble": ranking.in_trouble,
        "activity": in_all,
        "first_day": first_day.isoformat(),
        "instances": sorted(instances),
        "paused": pipeline["paused"] if pipeline else [],
    }


async def _matching(call: Call, heads: list[Head], query: str) -> list[Head]:
    """The words that a profile's own ids lack must all be in the id of one of its users."""
    words = case_folded(query).split()
    names = {
        head.profile: case_folded(f"{head.profile.team}/{head.profile.agent}") for head in heads
    }
    lacking = {p: [word for word in words if word not in name] for p, name in names.items()}
    found = [head for head in heads if not lacking[head.profile]]
    teams = [head for head in heads if lacking[head.profile] and not head.profile.personal]
    for head, ids in zip(teams, await statistics.all_users(call.store, teams), strict=True):
        having = partial(_having, lacking[head.profile], filter(call.key.sees, ids))
        for user in await in_thread_if(len(ids) > MAX_ITEMS_ON_LOOP, having):
            if not (head.state.erased and await users.is_erased(call.db, head, user)):
                found.append(head)
                break
    return found


def _having(words: list[str], ids: Iterable[str]) -> list[str]:
    return [id for id in ids if all(word in case_folded(id) for word in words)]


class GetProfile(InProfile):
    model_config = STRICT


@operation("profiles/get", "read")
async def get_profile(call: Call, request: GetProfile) -> ProfileStatus:
    """How one profile is doing. One that was never used has no events."""
    return profile_status(call, call.head)


class ListUsers(InProfile):
    model_config = STRICT

    query: Annotated[str, Field(max_length=1000), STORABLE] = Field(
        "", description="Only those whose id holds it, in any case."
    )
    after: Id | None = Field(None, description="Start after this user.")
    limit: Annotated[int, Field(ge=1, le=1000)] = 100


class UserList(TypedDict):
    user_ids: list[str]
    next_after: str | None


@operation("users/list", "read")
async def list_users(call: Call, request: ListUsers) -> UserList:
    """List the users who have a message or an atom here, if only a deleted one.

    A bound key sees its own.
    """
    after, part = request.after or "", case_folded(request.query)
    if (own := call.key.user) is not None:
        return {"user_ids": [own] * (own > after and part in case_folded(own)), "next_after": None}
    ids = await users.listed(call.store, call.head, after, request.limit + 1, part)
    more = len(ids) > request.limit
    return {"user_ids": ids[: request.limit], "next_after": ids[-2] if more else None}


class AskPosition(ReadRequest):
    model_config = STRICT

    scene_id: Number | None = Field(None, description="Count only this document's changes.")


class LogPosition(TypedDict):
    event: int
    at: str | None
    head: int
    previous: int | None
    earlier: int | None
    later: int | None


@operation("events/position", "audit")
async def position(call: Call, request: AskPosition) -> LogPosition:
    """The event that `as_of` amounts to, and its time.

    As an `as_of`, `previous` is one commit back, `earlier` is just before the last change to a
    scene or the persona, and `later` just after the next one.
    """
    at, previous, earlier, later = await statistics.position(
        call.db, call.profile, call.number, request.scene_id
    )
    return {
        "event": call.number,
        "at": stamp_if(at),
        "head": call.head.number,
        "previous": previous,
        "earlier": earlier,
        "later": later,
    }
