"""What was made from what. All of it is ids, so it can be followed through erased texts too."""

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from typing import Any, TypeVar

from msgspec import Struct

from memory_es.domain.events import EndReason
from memory_es.domain.messages import MessageRef
from memory_es.domain.profile import Profile
from memory_es.store.postgres.database import Reader, fetch_as
from memory_es.store.postgres.statements import Statements, array, as_json, chunks, conditions

sql = Statements(__file__)

MAX_LOOKUPS = 200  # for more cited ids, one pass over the profile's rows is cheaper
LAST = 2**62

T = TypeVar("T")

_AMONG = "({} IN (SELECT json_array_elements_text(%(texts)s::json)::bigint)) IS TRUE"
_ANY_AMONG = (
    "EXISTS (SELECT FROM unnest({}) AS item"
    " WHERE (item IN (SELECT json_array_elements_text(%(citing_many)s::json))) IS TRUE)"
)
_MESSAGES = {
    "user": "m.user_id = %(user)s",
    "sessions": "m.session_id = ANY (%(sessions)s)",
    "ids": "m.id = ANY (%(ids)s)",
    "texts": _AMONG.format("m.content"),
    "labels": _AMONG.format("m.metadata"),
    "before": "m.recorded_at < %(before)s",
    "present_after": "(m.until IS NULL OR m.until > %(present_after)s)",
}
_ATOMS = {
    "user": "a.user_id = %(user)s",
    "ids": "a.id = ANY (%(ids)s)",
    "version": "a.version = %(version)s",
    "citing": "a.messages && %(citing)s::text[]",
    "citing_many": _ANY_AMONG.format("a.messages"),
    "successors": "a.successor = ANY (%(successors)s)",
    "replaced_by": "a.replaced_by = ANY (%(replaced_by)s)",
    "events": "a.since = ANY (%(events)s::bigint[]) AND a.version >= 0",
    "texts": f"({_AMONG.format('a.content')} OR {_AMONG.format('a.background')})",
    "labels": _AMONG.format("a.metadata"),
}
_BLOCKS = {
    "citing": "b.atoms && %(citing)s::text[]",
    "citing_many": _ANY_AMONG.format("b.atoms"),
    "text_ids": "b.text_id = ANY (%(text_ids)s::bigint[])",
    "rewording": "b.id = ANY (%(rewording)s::bigint[]) AND b.id <> b.text_id",
    "audience": "b.audience = %(audience)s",
    "after": "b.number > %(after)s",
    "typed": "b.atoms IS NULL AND b.by_person",
    "uncited_traits": "b.atoms IS NULL AND NOT b.by_person AND r.name = 0",
    "uncited_in": "b.atoms IS NULL AND NOT b.by_person"
    " AND b.number = ANY (%(uncited_in)s::bigint[])",
}


class MessageRow(MessageRef, frozen=True, gc=False):
    content: int
    metadata: int
    added: int  # event numbers
    deleted: int | None
    live: bool


class AtomRow(Struct, frozen=True, gc=False):
    """One change of an atom. A removal has no content."""

    id: str
    user: str
    version: int
    number: int
    live: bool
    change: str
    successor: str | None
    content: int
    background: int
    metadata: int
    messages: list[str]
    shared: bool | None
    valid_until: datetime | None
    replaced_by: str | None
    end_reason: EndReason | None


class BlockVersion(Struct, frozen=True, gc=False):
    """One text of a line, summary or name, and the revision in which it first appeared."""

    text_id: int
    block: int
    number: int
    by_person: bool
    atoms: list[str]
    scene: int
    in_persona: bool
    is_title: bool
    audience: str


class ContainingRevision(Struct, frozen=True, gc=False):
    number: int
    name: int
    heading: int
    audience: str


class Provenance:
    """A filter that is a list may be of any length."""

    def __init__(self, db: Reader, profile: Profile) -> None:
        self._db, self._profile = db, profile

    async def messages(self, **filters: Any) -> list[MessageRow]:
        return await self._select(MessageRow, "messages", _MESSAGES, filters)

    async def atoms(self, **filters: Any) -> list[AtomRow]:
        """The rows of one atom come oldest first."""
        return await self._select(AtomRow, "atoms", _ATOMS, filters)

    async def versions(
        self, ids: Iterable[str], limit: int, through: int = LAST, *, newest: bool = True
    ) -> list[AtomRow]:
        """The newest or oldest rows of each atom, up to an event. They come oldest first."""
        query = sql("atom_versions", order="DESC" * newest)
        params = {
            "profile": self._profile.id,
            "ids": as_json(list(ids)),
            "limit": limit,
            "through": through,
        }
        return await fetch_as(AtomRow, self._db, query, params)

    async def block_versions(self, **filters: Any) -> list[BlockVersion]:
        return await self._select(BlockVersion, "block_versions", _BLOCKS, filters)

    async def later_versions(self, lines: Iterable[BlockVersion]) -> list[BlockVersion]:
        """The wordings that these lines have had since."""
        first = {line.block: line.text_id for line in sorted(lines, key=lambda b: -b.text_id)}
        found = await self.block_versions(rewording=first)
        return [line for line in found if line.text_id > first[line.block]]

    async def first_wordings(self, text_ids: Iterable[int]) -> dict[int, int]:
        """The event in which an atom first had each of these texts."""
        return dict(await self._fetch("first_wordings", ids=array(text_ids)))

    async def stale_atoms(self, before: datetime, present_after: int) -> list[str]:
        return await self._column("stale_atoms", before=before, after=present_after)

    async def containing(self, versions: Collection[BlockVersion]) -> list[ContainingRevision]:
        """The revisions that have any of these as a line, summary or name."""
        if not versions:
            return []
        ids, first = [w.text_id for w in versions], min(w.number for w in versions)
        return [
            ContainingRevision(*r)
            for r in await self._fetch("containing", ids=as_json(ids), first=first)
        ]

    async def answers(
        self, shown: Iterable[str | int], events: Iterable[int], first: int
    ) -> dict[int, int]:
        """By event, the answers of calls that were shown these ids or are L2's or L3's `events`."""
        given = {"ids": as_json(list(shown)), "events": as_json(list(events))}
        return dict(await self._fetch("shown", first=first, **given))

    async def same_commit(self, numbers: Iterable[int]) -> list[int]:
        return await self._column("same_commit", numbers=array(numbers))

    async def same_step(self, numbers: Iterable[int]) -> list[int]:
        """The events of the same commits that are about the same user or audience."""
        return await self._column("same_step", numbers=array(numbers))

    async def errors(self, first: int, last: int) -> list[int]:
        """The reasons of runs that failed between two events, unless the words are our own."""
        return await self._column("errors", first=first, last=last)

    async def fingerprints(self, numbers: Iterable[int]) -> list[int]:
        """Those of the requests that made these events."""
        return await self._column("fingerprints", numbers=array(numbers))

    async def existing(self, text_ids: Iterable[int]) -> set[int]:
        return set(await self._column("existing", ids=array(text_ids)))

    async def all_texts(self) -> set[int]:
        return set(await self._column("all_texts"))

    async def _select(
        self, kind: type[T], name: str, known: Mapping[str, str], given: dict[str, Any]
    ) -> list[T]:
        if len(given.get("citing", ())) > MAX_LOOKUPS:
            given["citing_many"] = as_json(list(given.pop("citing")))
        query = sql(name, filters=conditions(known, given))
        params = {"profile": self._profile.id} | given
        for field in given.keys() & {"texts", "labels"}:
            params["texts"] = params[field] = as_json(given[field])
        for field, value in params.items():
            if isinstance(value, list | set | dict):
                parts = chunks(value)
                return [
                    r
                    for p in parts
                    for r in await fetch_as(kind, self._db, query, params | {field: p})
                ]
        return await fetch_as(kind, self._db, query, params)

    async def _fetch(self, name: str, **params: Any) -> list[Any]:
        return await self._db.fetch(sql(name), {"profile": self._profile.id} | params)

    async def _column(self, name: str, **params: Any) -> list[Any]:
        return [row[0] for row in await self._fetch(name, **params)]


async def profiles_of(db: Reader, instance: str, user: str) -> list[Profile]:
    """The profiles in which a user has or had anything, and the user's personal ones."""
    rows = await db.fetch(sql("profiles_of_user"), {"instance": instance, "user": user})
    return [Profile(*row) for row in rows]
