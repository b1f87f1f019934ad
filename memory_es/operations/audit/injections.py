"""The blocks of memory that were given out."""

from collections.abc import Sequence
from typing import Any, Literal, NotRequired, Self

from pydantic import Field, model_validator
from typing_extensions import TypedDict

from memory_es.audit import answer_size, released_pins
from memory_es.audit import injections as recorded
from memory_es.audit.origins import LineOrigin, origins_of
from memory_es.domain.errors import NotFound
from memory_es.domain.revisions import erased_name
from memory_es.domain.times import EPOCH, MICROSECOND, stamp, stamp_if
from memory_es.operations.framework.call import Call
from memory_es.operations.framework.fields import (
    ID_FIELDS,
    STRICT,
    Id,
    InProfile,
    Limit,
    Number,
    ScenePath,
    TimeRange,
)
from memory_es.operations.framework.table import operation
from memory_es.search.block import layout
from memory_es.store.injections import queries, records
from memory_es.store.injections.records import FIRST_ID, Door
from memory_es.store.postgres.statements import chunks
from memory_es.store.queries import log, pins
from memory_es.store.queries.pins import ProxySession
from memory_es.store.queries.provenance import Provenance

PERSONA_PATH = "persona.md"
BLOCKS_AT_ONCE = 20
MAX_TURNS = 1000  # of a conversation, looking back from a message


class ListInjections(InProfile, TimeRange):
    model_config = STRICT
    from_headers = ID_FIELDS - {"session_id"}

    message_id: Id | None = Field(
        None, description="Blocks that quote it, and those that the proxy showed in its turn."
    )
    atom_id: Id | None = Field(None, description="Blocks that show it, or a line that cites it.")
    path: ScenePath | None = Field(None, description="Blocks with that scene, or `persona.md`.")
    pin: Number | None = Field(None, description="Only this block, with its `origins`.")
    after: Number = Field(0, description="Go on after this `pin`.")
    time_order: Literal["asc", "desc"] = "asc"
    limit: Limit = 20

    @model_validator(mode="after")
    def _has_one_subject(self) -> Self:
        if sum(map(bool, (self.message_id, self.atom_id, self.path, self.pin))) > 1:
            raise ValueError("give at most one of message_id, atom_id, path and pin")
        return self


class InjectedDocument(TypedDict):
    path: str | None  # None for the persona
    version: int
    abridged: bool


class Injection(TypedDict):
    pin: int  # its id
    at: str
    door: Door
    actor: str
    request_id: str
    user_id: str
    session_id: str
    query: str | None  # None if it was erased, or not kept
    context: str
    documents: list[InjectedDocument]
    atom_ids: list[str]
    erased_lines: int
    requests: int
    last_used_at: str | None
    message_ids: list[str]  # that the proxy captured from those requests
    origins: NotRequired[list[LineOrigin]]


class Injections(TypedDict):
    injections: list[Injection]
    next_after: int | None
    expired_before: str | None


@operation("injections/list", "audit")
async def list_injections(call: Call, request: ListInjections) -> Injections:
    """Show the blocks of memory that were given out, through any door, oldest first or newest.

    Every filter narrows the list. Lines that have since been erased read `[erased]`. A key that is
    bound to a user gets no block with a line that is now hidden from them.
    """
    db, profile, after, limit = call.db, call.profile, request.after, request.limit + 1
    filters: dict[str, Any] = {"user": call.viewer.only_user, "session": request.session_id}
    filters |= {"start": request.time_start, "end": request.time_end}
    if newest := request.time_order == "desc":
        after, filters["before"] = 0, after or None
    kept_from = await queries.kept_from(db, profile)
    texts, ids = await _subject(call, request)
    found = await released_pins.find(db, profile, after, limit, texts, ids, filters, newest=newest)
    wanted = {"after": max(after, kept_from - 1), "limit": limit, "given": True, **filters}
    found += await queries.find(db, profile, texts=texts, newest=newest, **wanted)
    if ids:
        found += await queries.find(db, profile, ids=ids, newest=newest, **wanted)
    page = sorted({r.id: r for r in found}.values(), key=lambda record: record.id, reverse=newest)
    shown, taken, size = list[Injection](), 0, 0
    for some in chunks(page[: request.limit], BLOCKS_AT_ONCE):
        shown += (described := await describe(call, some, with_origins=bool(request.pin)))
        taken, size = taken + len(some), size + sum(len(i["context"].encode()) for i in described)
        if size >= answer_size.MAX_ANSWER_BYTES:
            break
    return {
        "injections": shown,
        "next_after": page[taken - 1].id if taken < len(page) else None,
        "expired_before": stamp(EPOCH + kept_from * MICROSECOND) if kept_from else None,
    }


async def _subject(call: Call, request: ListInjections) -> tuple[set[int] | None, list[int]]:
    """The texts of which a block must show one, and the records that are meant besides."""
    provenance = Provenance(call.db, call.profile)
    if request.pin:
        return set(), [request.pin]
    if request.message_id:
        found = await pins.of_message(call.db, call.profile, request.message_id)
        if not (found and call.viewer.sees_user(found.user)):
            raise NotFound("message_id: this profile has no such message")
        if found.pin < FIRST_ID:
            return {found.text_id}, [found.pin] if found.pin else []
        turns = await queries.chain(call.db, call.profile, found.pin, MAX_TURNS)
        return {found.text_id}, [id for turn in turns for id in (turn.id, turn.opening) if id]
    if request.atom_id:
        versions = await provenance.atoms(ids=[request.atom_id])
        if not any(row.shared or call.viewer.sees_user(row.user) for row in versions):
            raise NotFound("atom_id: this profile has no such atom")
        lines = await provenance.block_versions(citing=[request.atom_id])
        return {*(row.content for row in versions), *(line.text_id for line in lines)} - {0}, []
    if request.path:
        index = await call.scene_index()
        if revision := index.paths.get(request.path):
            return {revision.name.text_id}, []
        if request.path != PERSONA_PATH:
            raise NotFound("path: this profile has never had such a scene")
        return {recorded.PERSONA_TEXT}, []
    return None, []


async def describe(
    call: Call, found: Sequence[records.InjectionRecord], *, with_origins: bool = False
) -> list[Injection]:
    db, profile = call.db, call.profile
    blocks = [recorded.block_of(record) for record in found]
    texts = await log.texts(
        db,
        profile,
        {
            id
            for record, block in zip(found, blocks, strict=True)
            for id in recorded.text_ids(block, recorded.notices_of(record))
        },
    )
    quoted = [
        [q.text_id for q in block.quotes if q.version is not None]
        + block.implied_texts
        + block.cut_texts
        for block in blocks
    ]
    atoms = await queries.atoms_worded(db, profile, {id for ids in quoted for id in ids})
    asked = await queries.queries(db, profile, found)
    described: list[Injection] = []
    for record, block, ids in zip(found, blocks, quoted, strict=True):
        atom_ids = list(dict.fromkeys(atoms[id] for id in ids if id in atoms))
        if call.viewer.is_bound and not await recorded.may_see(
            call.scene_reader, [block], atom_ids
        ):
            continue
        if record.id < FIRST_ID:
            context = (await released_pins.read(db, profile, record.id))[1]
        else:
            context = recorded.render(block, recorded.notices_of(record), texts)
        uses = await _uses(call, record)
        names = (excerpt.path.text_id for excerpt in block.excerpts)
        paths = [texts.get(id, erased_name(id).text) if id else None for id in names]
        for n, excerpt in enumerate(block.excerpts):
            if excerpt.is_unnamed and not call.viewer.sees_all:
                paths[n] = f"scene-{excerpt.path.text_id}.md"
        described.append(
            {
                "pin": record.id,
                "at": stamp(record.at),
                "door": record.door,
                "actor": record.actor,
                "request_id": record.request_id,
                "user_id": record.user_id,
                "session_id": record.session_id,
                "query": asked[record.id].body if record.id in asked else None,
                "context": context,
                "documents": [
                    {"path": path, "version": excerpt.version, "abridged": excerpt.is_abridged}
                    for path, excerpt in zip(paths, block.excerpts, strict=True)
                ],
                "atom_ids": atom_ids,
                "erased_lines": context.count(layout.ERASED) * bool(block.text_ids - texts.keys()),
                "requests": uses.requests,
                "last_used_at": stamp_if(uses.last_at),
                "message_ids": uses.message_ids,
            }
        )
        if with_origins:
            described[-1]["origins"] = await origins_of(db, profile, record, context, texts)
    return described


async def _uses(call: Call, record: records.InjectionRecord) -> pins.Uses:
    """A turn's block counts the requests of that turn; an opening block, those of all under it."""
    if record.door != "proxy":
        return pins.Uses(1, record.at, [])
    session = ProxySession(call.profile, record.user_id, record.session_id)
    turns = [] if record.place else await queries.opened_by(call.db, session, record.id)
    return await pins.uses(call.db, session, record.as_of, [record.id, *turns])
