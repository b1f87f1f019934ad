"""One transaction of the append path: lock heads, decide commands in order, write everything.

Each command is decided against state that includes the commands before it. Its events are hashed
only once it has decided without error, so a refused command leaves no trace.

Work is counted in characters, to which rows and queries are converted. In a transaction that
profiles share, each may do only so much of it, and less once the transaction is full.
"""

import asyncio
import math
import os
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

import msgspec

from memory_es.domain import revisions
from memory_es.domain.audience import Viewer
from memory_es.domain.draft import Draft
from memory_es.domain.errors import Conflict
from memory_es.domain.events import (
    TEAM,
    BackupKind,
    Event,
    RecordedEvent,
    Requester,
    RequestNoted,
    Sharing,
    SharingChanged,
    TextId,
    TextsErased,
)
from memory_es.domain.keys import Key
from memory_es.domain.profile import SYSTEM, Profile
from memory_es.domain.scenes import Scene, SceneIndex, SceneRevision
from memory_es.domain.state import State
from memory_es.store import schema
from memory_es.store.cache import Cache
from memory_es.store.log import chain
from memory_es.store.log.heads import Head, head_of, read_heads
from memory_es.store.log.rows import Rows, binary
from memory_es.store.off_loop import Load, off_loop
from memory_es.store.postgres.database import Connection, Params, Reader
from memory_es.store.postgres.statements import Statements, array, as_json
from memory_es.store.queries import log
from memory_es.store.queries.scene_view import SceneView
from memory_es.store.queries.scenes import SceneReader
from memory_es.store.tasks import in_thread_if

sql = Statements(__file__)

FLUSH_CHARS = 8 << 20
SHARE = 128 << 10  # of work, which takes about 10 ms
FULL, SHARE_WHEN_FULL = 8 * SHARE, SHARE // 4
LINE_WORK, ROW_WORK, QUERY_WORK = 64, 512, 2048

T = TypeVar("T")

Project = Callable[[Rows, Profile, State, Sequence[RecordedEvent]], State]


class Origin(NamedTuple):
    actor: str
    cause: str
    key: str | None = None  # for idempotency
    fingerprint: str = ""  # of the request that came with `key`
    api_key: Key | None = None  # the command is refused if this has been revoked
    requester: Requester | None = None


class EarlierRequest(NamedTuple):
    """What an idempotency key was first used for."""

    first: int  # event numbers
    last: int
    fingerprint: str | None  # None once it is erased


@dataclass(slots=True)
class Stream:
    """A locked profile, as the commands so far have left it."""

    head: Head
    first_new: int
    share: float = math.inf
    work: int = 0
    indexes: dict[str, SceneIndex] = field(default_factory=dict)  # by audience
    scenes: dict[int, Scene] = field(default_factory=dict)  # not yet committed, so not cached

    def spend(self, work: int) -> None:
        self.work += work
        if self.work > self.share:
            raise ShareExceeded


class UnitOfWork(Draft):
    """A draft that can also read its profile. Reads see earlier commands, not its own events."""

    def __init__(self, db: "Transaction", stream: Stream, now: datetime) -> None:
        super().__init__(stream.head.state, stream.head.last_text, max(now, stream.head.at))
        self.db: Reader = db
        self._transaction = db
        self.head = stream.head
        self._stream = stream
        self._work_before = stream.work

    def store_text(self, text: str) -> TextId:
        if text:
            self._stream.spend(ROW_WORK + len(text))
        return super().store_text(text)

    def emit(self, event: Event) -> None:
        self._stream.spend(ROW_WORK)
        super().emit(event)

    async def compute(self, step: Callable[[], T], work: int = 0) -> T:
        """Do this much more work. That of a large command is kept off the event loop."""
        self._stream.spend(work)
        return await in_thread_if(self._stream.work - self._work_before > SHARE, step)

    async def off_loop(
        self, step: Callable[["UnitOfWork"], Awaitable[T]], load: Load | None = None
    ) -> T:
        """Take a step whose work has no bound in a thread. The command has to be `alone`."""

        async def work(db: Reader) -> T:
            self.db = db
            return await step(self)

        result = await off_loop(self._transaction, work, load)
        self.db = self._transaction  # not after a failure, when the thread may still be running
        return result

    @property
    def _committed(self) -> SceneReader:
        """Only the server's loop may use the cache."""
        is_on_loop = self.db is self._transaction
        return self._transaction.committed(self._stream) if is_on_loop else self.scene_reader

    @property
    def scene_reader(self) -> SceneReader:
        """For reading old revisions; `scene_index` and `scene` serve the current ones faster."""
        return SceneReader(self.db, Cache(), self.head)

    def view(self, viewer: Viewer) -> SceneView:
        return SceneView(self.db, Cache(), self.head, viewer, self.now)

    async def scene_index(self, audience: str = TEAM) -> SceneIndex:
        indexes = self._stream.indexes
        if audience not in indexes:
            indexes[audience] = await self._committed.current(audience)
        return indexes[audience]

    async def back_up(self, audience: str, kind: BackupKind) -> None:
        index = await self.scene_reader.next_backup(kind, audience)
        revisions.back_up(self, await self.scene_index(audience), kind, index)

    async def put(self, changes: Iterable[tuple[Scene | None, Scene | None]]) -> None:
        """Turn each scene into the one beside it, which has the same audience."""
        by_audience = defaultdict(list)
        for old, new in changes:
            by_audience[next(s.revision.audience for s in (old, new) if s)].append((old, new))
        for audience, own in by_audience.items():
            revisions.put(self, await self.scene_index(audience), own)

    async def scene(self, revision: SceneRevision) -> Scene:
        new = self._stream.scenes.get(revision.number)
        scene = new or await self._committed.scene(revision.stored)
        self._stream.spend(sum([LINE_WORK + len(block.text) for block in scene.blocks]))
        return scene


Decide = Callable[[UnitOfWork], Awaitable[object]]


class Transaction:
    def __init__(self, connection: Connection, cache: Cache, project: Project) -> None:
        self._connection, self._cache, self._project = connection, cache, project
        self._rows = Rows()
        self._chars = self._work = 0
        self._streams: dict[str, Stream] = {}
        self._deciding: Stream | None = None
        self._requests: dict[tuple[str, str], EarlierRequest] = {}  # by profile id and key

    async def fetch(self, query: str, params: Params | None = None) -> list[Any]:
        await self._flush()
        rows = await self._connection.fetch(query, params)
        if self._deciding:
            self._deciding.spend(QUERY_WORK + LINE_WORK * len(rows))
        return rows

    def committed(self, stream: Stream) -> SceneReader:
        """Cached reads, for what no command of this transaction has touched."""
        erased = stream.head.state.erased >= stream.first_new
        return SceneReader(self, Cache() if erased else self._cache, stream.head)

    async def lock(
        self, commands: Sequence[tuple[Profile, Origin]], share: float = math.inf
    ) -> list[Head]:
        """Lock the profiles' heads. Returns them, and that of the system stream."""
        profiles = {profile.id: profile for profile, _ in commands}
        given = [msgspec.structs.asdict(profiles[id]) | {"id": id} for id in sorted(profiles)]
        query = sql("lock", upsert=sql("upsert_streams"))
        rows = await self.fetch(query, {"profiles": as_json(given), "system": SYSTEM.id})
        heads = {head.profile.id: head for head in map(head_of, rows)}
        if unknown := [
            id for id in (SYSTEM.id, *profiles) if id not in heads or not heads[id].is_projected
        ]:
            heads |= await read_heads(self, unknown)
        self._streams = {id: Stream(heads[id], heads[id].number + 1, share) for id in profiles}
        if keyed := [{"id": p.id, "key": origin.key} for p, origin in commands if origin.key]:
            params = {"requests": as_json(keyed), "ids": array(profiles)}
            rows = await self.fetch(sql("requests"), params)
            self._requests = {(id, key): EarlierRequest(*rest) for id, key, *rest in rows}
        return list(heads.values())

    async def decide(
        self,
        profile: Profile,
        origin: Origin,
        decide: Decide,
        now: datetime,
        sharing: Sharing = "private",
    ) -> list[RecordedEvent]:
        """`sharing` is what a new profile begins with. The event for that is not returned."""
        stream = self._streams[profile.id]
        if self._work > FULL and stream.share < math.inf:
            stream.share = min(stream.share, SHARE_WHEN_FULL)
        stream.spend(0)  # no command overtakes one that had no room
        stream.head.check_projected()
        if origin.key and (earlier := self._requests.get((profile.id, origin.key))):
            if earlier.fingerprint != origin.fingerprint:
                raise Conflict("idempotency_key was already used for another request")
            return _own(await log.events(self, profile, earlier.first - 1, earlier.last))
        uow = UnitOfWork(self, stream, now)
        uow.requester = origin.requester
        if (
            not stream.head.number
            and sharing == "team"
            and profile != SYSTEM
            and not profile.personal
        ):
            uow.emit(SharingChanged(sharing, 0, by_default=True))
            uow.state = msgspec.structs.replace(uow.state, sharing=sharing)
        opening = len(uow.events)
        self._deciding, work_before = stream, stream.work
        try:
            await decide(uow)
        finally:
            self._deciding = None
            stream.spend(0)  # whatever the command has made of the exception
        turns, self._work = self._work // SHARE, self._work + stream.work - work_before
        if self._work // SHARE > turns:
            await asyncio.sleep(0)  # many commands in a row would hold the event loop
        if origin.key and len(uow.events) == opening:
            uow.emit(RequestNoted())
        return _own(await self._append(stream, origin, uow)) if uow.events[opening:] else []

    async def write(self) -> bool:
        """Send what is left, short of the commit. Returns whether anything was appended."""
        moved = [s for s in self._streams.values() if s.head.number >= s.first_new]
        for stream in moved:
            move_head(self._rows, stream.head, stream.first_new)
        await self._flush()
        return bool(moved)

    def head(self, profile: Profile) -> Head:
        return self._streams[profile.id].head

    def update_cache(self) -> None:
        """Call after the commit: only then may what was written be cached."""
        for stream in self._streams.values():
            if stream.head.state.erased >= stream.first_new:
                self._cache.forget(stream.head.profile.id)
            elif stream.scenes:
                reader = self.committed(stream)
                reader.remember(None, stream.scenes.values())
                for index in stream.indexes.values():
                    reader.remember(index)

    async def _flush(self) -> None:
        chars, self._chars = self._chars, 0
        await self._rows.flush(self._connection, chars)

    async def _append(self, stream: Stream, origin: Origin, uow: UnitOfWork) -> list[RecordedEvent]:
        head, profile = stream.head, stream.head.profile

        def add_rows() -> tuple[list[RecordedEvent], int, bytes, State]:
            recorded, last_text, last_hash = self._chain(head, origin, uow)
            state = self._project(self._rows, profile, head.state, recorded)
            return recorded, last_text, last_hash, state

        try:
            recorded, last_text, last_hash, state = await uow.compute(add_rows)
        except Exception as error:
            raise BatchAborted from error
        erased = [r.event.texts for r in recorded if isinstance(r.event, TextsErased)]
        number, generation = recorded[-1].number, head.generation + bool(erased)
        stream.head = Head(profile, number, generation, last_text, uow.now, last_hash, state)
        if origin.key:
            request = EarlierRequest(recorded[0].number, number, origin.fingerprint)
            self._requests[profile.id, origin.key] = request
        if erased:
            await self._flush()
            for texts in erased:
                params = {"profile": profile.id, "ids": array(texts)}
                await self._connection.run(sql("erase_texts"), params)
            stream.indexes, stream.scenes = {}, {}
        elif uow.scenes:
            written = defaultdict(list)
            for scene in uow.scenes:
                written[scene.revision.audience].append(scene.revision)
            for audience, own in written.items():
                index = stream.indexes[audience]
                stream.indexes[audience] = index.with_revisions(own, state.documents)
            stream.scenes |= {scene.revision.number: scene for scene in uow.scenes}
        if self._chars > FLUSH_CHARS:
            await self._flush()
        return recorded

    def _chain(
        self, head: Head, origin: Origin, uow: UnitOfWork
    ) -> tuple[list[RecordedEvent], int, bytes]:
        """Number, salt and chain one command's events. Also gives the last text id and hash."""
        profile_id, number, last_text = head.profile.id, head.number, head.last_text
        commit_end, at, recorded = number + len(uow.events), uow.now, []
        last_hash = head.hash or chain.genesis(head.profile)
        for event, texts in uow.events:
            number += 1
            keyed = origin.key is not None and number == commit_end
            texts = [*texts, origin.fingerprint] if keyed else texts
            digests = self._store_texts(profile_id, last_text + 1, texts)
            last_text += len(texts)
            envelope = chain.Envelope(
                number=number,
                commit_start=head.number + 1,
                commit_end=commit_end,
                at=at,
                last_text=last_text,
                schema_version=event.schema_version,
                type=event.type,
                actor=origin.actor,
                cause=origin.cause,
                data=msgspec.Raw(chain.canonical(event)),
                request_key=origin.key if keyed else None,
                request_text=last_text if keyed else None,
            )
            last_hash = chain.link(last_hash, envelope, digests)
            row = msgspec.structs.asdict(envelope)
            row.update(profile_id=profile_id, digests=binary(digests), hash=binary(last_hash))
            self._rows.insert(schema.events, row)
            recorded.append(RecordedEvent(number, at, origin.actor, origin.cause, event))
        return recorded, last_text, last_hash

    def _store_texts(self, profile_id: str, first_id: int, texts: Sequence[str]) -> bytes:
        salts, digests = os.urandom(chain.SALT_BYTES * len(texts)), []
        for n, text in enumerate(texts):
            salt = salts[n * chain.SALT_BYTES : (n + 1) * chain.SALT_BYTES]
            self._chars += len(text)
            row = {
                "profile_id": profile_id,
                "id": first_id + n,
                "salt": binary(salt),
                "body": text,
            }
            self._rows.insert(schema.texts, row)
            digests.append(chain.text_digest(salt, text))
        return b"".join(digests)


def _own(recorded: list[RecordedEvent]) -> list[RecordedEvent]:
    first = recorded[0].event
    return recorded[1:] if isinstance(first, SharingChanged) and first.by_default else recorded


def move_head(rows: Rows, head: Head, first_new: int) -> None:
    """Store a profile's new head, and tell the feed of the events from `first_new` on."""
    profile_id = head.profile.id
    row = {
        "profile_id": profile_id,
        "number": head.number,
        "generation": head.generation,
        "last_text": head.last_text,
        "at": head.at,
        "hash": binary(head.hash),
    }
    rows.insert(schema.streams, row | msgspec.structs.asdict(head.profile))
    rows.insert(schema.moves, {"profile_id": profile_id, "first": first_new, "last": head.number})


class ShareExceeded(Exception):
    """The command is too much for a shared transaction, and has left no trace in it."""


class BatchAborted(Exception):
    """A command failed while its rows were half added, so the transaction cannot go on."""
