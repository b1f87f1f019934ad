"""How the server and its profiles are doing."""

from collections.abc import AsyncIterator, Mapping, Sequence
from operator import itemgetter
from typing import Any, Literal

from msgspec.structs import replace
from pydantic import Field
from typing_extensions import TypedDict

from memory_es import __version__
from memory_es.domain import schedule
from memory_es.domain.errors import DatabaseUnavailable, Unavailable
from memory_es.domain.events import Fault, Layer, Sharing
from memory_es.domain.keys import Key
from memory_es.domain.profile import SYSTEM, Profile
from memory_es.domain.times import stamp, stamp_if
from memory_es.operations.admin.webhooks import WebhookItem, visible_webhooks
from memory_es.operations.framework.call import Call
from memory_es.operations.framework.fields import STRICT, Limit, Number, Request
from memory_es.operations.framework.services import Services
from memory_es.operations.framework.table import operation
from memory_es.pipeline.model.budget import tokens_today
from memory_es.pipeline.scheduler import LAYERS
from memory_es.store import pacing
from memory_es.store.log.heads import Head, all_heads
from memory_es.store.queries import pauses, queue, users
from memory_es.store.scrubbing.due import unscrubbed

HEADS_AT_ONCE = 100


class Paused(TypedDict):
    layers: list[Layer]
    reason: str
    failures: int
    since: str
    retry_at: str


class PipelineHealth(TypedDict):
    status: Literal["ok", "paused", "parked"]
    paused: list[Paused]
    parked_messages: int
    parked_atoms: int


class Health(TypedDict):
    status: Literal["ok", "degraded"]
    version: str
    uptime: int
    stores: dict[str, bool]
    services: dict[str, Any]


async def health(services: Services) -> Health:
    """Open to anyone, so it holds no id and no memory."""
    try:
        await services.store.head(SYSTEM)
        database, pipeline = True, await _pipeline_health(services)
        error = await services.store.db.write_obstacle()
    except Unavailable as refusal:
        database, pipeline = False, None
        cause = refusal.cause if isinstance(refusal, DatabaseUnavailable) else str(refusal)
        error = cause or "it fails; see its own log"
    lag = services.mirror.lag
    files = {"behind": lag.profiles, "failing": lag.failing, "lag_seconds": round(lag.seconds, 1)}
    search = services.search.health()
    has_errors = error or files["failing"] or search["error"]
    is_well = pipeline and pipeline["status"] == "ok" and not has_errors
    embeddings = search["embeddings"] in ("ok", "lagging")
    return {
        "status": "ok" if is_well else "degraded",
        "version": __version__,
        "uptime": int((services.store.clock() - services.started_at).total_seconds()),
        "stores": {"database": database, "vectorStore": database, "embeddingService": embeddings},
        "services": {
            "database": {"error": error},
            "files": files,
            "pipeline": pipeline,
            "search": search,
        },
    }


async def _pipeline_health(services: Services) -> PipelineHealth:
    db = services.store.db
    held, parked = await pauses.current(db), await queue.parked_in_all(db)
    return {
        "status": "paused" if held else "parked" if parked else "ok",
        "paused": [
            {
                "layers": list(LAYERS) if pause.scope == "all" else [pause.scope],
                "reason": pause.reason,
                "failures": pause.failures,
                "since": stamp(pause.since),
                "retry_at": stamp(pause.until),
            }
            for pause in held
        ],
        "parked_messages": parked.get("l1", 0),
        "parked_atoms": parked.get("l2", 0),
    }


class ProfileIds(TypedDict):
    team_id: str | None
    user_id: str | None
    agent_id: str


def profile_ids(profile: Profile) -> ProfileIds:
    """The ids by which a request names this profile."""
    team, user = (None, profile.team) if profile.personal else (profile.team, None)
    return {"team_id": team, "user_id": user, "agent_id": profile.agent}


async def covered_heads(call: Call, key: Key) -> AsyncIterator[list[Head]]:
    async for heads in all_heads(call.db, key, HEADS_AT_ONCE):
        yield heads
        await pacing.give_way()


class Failing(TypedDict):
    layer: Layer
    failures: int
    fault: Fault | None
    retry_at: str | None


class ProfileStatus(ProfileIds):
    events: int
    active_at: str | None
    next_l2_at: str | None
    running: list[Layer]
    failing: list[Failing]
    queued_messages: int
    parked_messages: int
    parked_atoms: int
    problem: str | None
    sharing: Sharing | None  # null for a personal profile


class Ranking:
    """Totals of the profiles that are added, and one page: those in trouble, then the active."""

    def __init__(self, offset: int, limit: int) -> None:
        self.total = self.events = self.in_trouble = 0
        self._offset, self._end = offset, offset + limit
        self._first: list[tuple[tuple[bool, str], ProfileStatus, Head]] = []

    def add(self, found: Sequence[tuple[ProfileStatus, Head]]) -> None:
        self.total += len(found)
        self.events += sum(head.number for _, head in found)
        self.in_trouble += sum(is_in_trouble(status) for status, _ in found)
        self._first += [((is_in_trouble(s), s["active_at"] or ""), s, head) for s, head in found]
        self._first.sort(key=itemgetter(0), reverse=True)
        del self._first[self._end :]

    @property
    def page(self) -> list[tuple[ProfileStatus, Head]]:
        return [(status, head) for _, status, head in self._first[self._offset :]]


class AskStatus(Request):
    model_config = STRICT

    limit: Limit = Field(20, description="How many profiles to list, those in trouble first.")
    offset: Number = 0
    check: bool = Field(False, description="Try the configured models. It needs an admin key.")


class Checked(TypedDict):
    name: str
    problem: str | None


class Tokens(TypedDict):
    today: int
    budget: int | None


class TypedFile(ProfileIds):
    path: str
    note: str


class ServerStatus(TypedDict):
    health: Health
    storage: str | None  # where the files are; only for an admin key
    typed_files: list[TypedFile]  # conflict copies, and files that could not be taken in
    extractor: str
    extraction_enabled: bool
    total_profiles: int
    total_events: int
    profiles: list[ProfileStatus]
    unshared_profiles: list[ProfileIds]  # of those listed, the private ones with several users
    tokens: Tokens | None  # of all teams, so only for an admin key that is bound to none
    checks: list[Checked] | None
    scrub_due_since: str | None  # the first erasure whose text is still on disk; for an admin key
    webhooks: list[WebhookItem]  # only for an admin key


@operation("status", "read")
async def status(call: Call, request: AskStatus) -> ServerStatus:
    """The server's health, and the profiles that the key covers."""
    checks = await _check(call) if request.check else None
    ranking, typed, due_since = Ranking(request.offset, request.limit), [], []
    notices = await call.services.mirror.notices()
    sees_scrubs = call.key.allows("admin") and call.key.user is None
    due = {u.profile_id: u.since for u in await unscrubbed(call.db)} if sees_scrubs else {}
    async for heads in covered_heads(call, replace(call.key, instance=call.instance)):
        shown = await users.without_erased(call.db, heads)
        ranking.add([(profile_status(call, head), head) for head in shown])
        typed += _typed_files(call, heads, notices)
        due_since += [due[head.profile.id] for head in heads if head.profile.id in due]
    return {
        "health": await health(call.services),
        "storage": call.services.mirror.storage.url if call.key.allows("admin") else None,
        "typed_files": typed,
        "extractor": call.services.runner.extractor.name,
        "extraction_enabled": call.store.rules.extraction,
        "total_profiles": ranking.total,
        "total_events": ranking.events,
        "profiles": [status for status, _ in ranking.page],
        "unshared_profiles": await _unshared(call, ranking.page),
        "tokens": await _tokens(call),
        "checks": checks,
        "scrub_due_since": stamp_if(min(due_since, default=None)),
        "webhooks": await visible_webhooks(call),
    }


async def _unshared(call: Call, listed: list[tuple[ProfileStatus, Head]]) -> list[ProfileIds]:
    if call.key.user is not None:
        return []
    return [
        profile_ids(head.profile)
        for status, head in listed
        if status["sharing"] == "private" and len(await users.listed(call.store, head, "", 2)) > 1
    ]


def _sees_files(call: Call, profile: Profile) -> bool:
    """The name of a file may give away what another user has said."""
    return call.key.user is None or profile.personal


def _typed_files(
    call: Call, heads: list[Head], notices: Mapping[str, Mapping[str, str]]
) -> list[TypedFile]:
    return [
        {**profile_ids(head.profile), "path": path, "note": note}
        for head in heads
        if _sees_files(call, head.profile)
        for path, note in notices.get(head.profile.id, {}).items()
    ]


async def _check(call: Call) -> list[Checked]:
    from memory_es.pipeline.model.extractor import ModelExtractor

    call.key.require("admin")
    runner, checks = call.services.runner, list[Checked]()
    if isinstance(model := runner.extractor, ModelExtractor):
        for layer in LAYERS:
            problem = await model.check(runner.unlogged(call.head, layer, "check"))
            checks.append({"name": f"llm ({layer})", "problem": problem})
            if problem:
                break
    search = await call.services.search.check()
    if search["embeddings"] != "off" or search["reranking"] != "off":
        checks.append({"name": "search models", "problem": search["error"]})
    return checks


async def _tokens(call: Call) -> Tokens | None:
    key, settings = call.key, call.services.settings
    is_bound = any((key.instance, key.team, key.agent, key.user))
    if is_bound or not (settings.llm.in_use and key.allows("admin")):
        return None
    today = await tokens_today(call.store, settings)
    return {"today": today, "budget": settings.llm.daily_token_budget}


def is_in_trouble(profile: ProfileStatus) -> bool:
    parked = profile["parked_messages"] + profile["parked_atoms"]
    return bool(parked or profile["failing"] or profile["problem"])


def profile_status(call: Call, head: Head) -> ProfileStatus:
    state = head.state
    due, layers = schedule.l2_due(state, call.store.rules), {n: state.layer(n) for n in LAYERS}
    problem = call.services.mirror.failures.get(head.profile)
    cause = f": {problem}" if _sees_files(call, head.profile) else ""
    problem = problem and f"its files cannot be written{cause}"
    sharing = state.sharing if head.number else call.store.rules.sharing
    return {
        **profile_ids(head.profile),
        "events": head.number,
        "active_at": stamp_if(state.active_at),
        "next_l2_at": due and stamp(due.at),
        "running": [name for name, layer in layers.items() if layer.running],
        "failing": [
            {
                "layer": name,
                "failures": layer.failures,
                "fault": layer.fault,
                # L2 also keeps to its timer.
                "retry_at": stamp_if(due.at if name == "l2" and due else layer.retry_at),
            }
            for name, layer in layers.items()
            if layer.failures
        ],
        "sharing": None if head.profile.personal else sharing,
        "queued_messages": state.l1.waiting,
        "parked_messages": state.l1.parked,
        "parked_atoms": state.l2.parked,
        "problem": problem if head.is_projected else "its tables lag its log; run replay",
    }
