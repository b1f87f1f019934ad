"""One transaction of the append path: lock heads, decide commands in order, write everything.

Each command is decided against state that includes the commands before it. Its events are sealed
only once it has decided without error, so a refused command leaves no trace.
"""

import os
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

import msgspec

from memory_es.domain.draft import Draft
from memory_es.domain.errors import Conflict
from memory_es.domain.events import Recorded, RequestNoted, TextsErased
from memory_es.domain.profile import Profile
from memory_es.domain.scenes import Entry, Scene, Shelf
from memory_es.domain.state import State
from memory_es.store import chain, log, schema
from memory_es.store.cache import Cache
from memory_es.store.database import Connection, Params, array, as_json, sql
from memory_es.store.heads import Head, read_heads, state_of
from memory_es.store.rows import Rows, binary
from memory_es.store.shelves import Shelves

FLUSH_CHARS = 8 << 20

Project = Callable[[Rows, Profile, State, Sequence[Recorded]], State]


class Origin(NamedTuple):
    actor: str
    cause: str
    key: str | None = None  # for idempotency
    fingerprint: str = ""  # of the request that came with `key`


@dataclass(slots=True)
class Stream:
    """A locked profile, as the commands so far have left it."""

    head: Head
    last_text: int
    at: datetime
    hash: bytes
    first_new: int
    shelf: Shelf | None = None
    scenes: dict[int, Scene] = field(default_factory=dict)  # not yet committed, so not cached


class Change(Draft):
    """A draft that can also read its profile. Reads see earlier commands, not its own events."""

    def __init__(self, db: "Transaction", stream: Stream, now: datetime) -> None:
        super().__init__(stream.head.state, stream.last_text, max(now, stream.at))
        self.db = db
        self.head = stream.head
        self._stream = stream

    @property
    def shelves(self) -> Shelves:
        """For reading old revisions; `shelf` and `scene` serve the current ones faster."""
        return Shelves(self.db, Cache(), self.head)

    async def shelf(self) -> Shelf:
        if self._stream.shelf is None:
            self._stream.shelf = await self.db.committed(self._stream).current()
        return self._stream.shelf

    async def scene(self, entry: Entry) -> Scene:
        new = self._stream.scenes.get(entry.number)
        return new or await self.db.committed(self._stream).scene(entry)


Decide = Callable[[Change], Awaitable[object]]


class Transaction:
    def __init__(self, connection: Connection, cache: Cache, project: Project) -> None:
        self._connection, self._cache, self._project = connection, cache, project
        self._rows = Rows()
        self._chars = 0
        self._streams: dict[str, Stream] = {}
        self._requests: dict[tuple[str, str], tuple[int, int, str | None]] = {}

    async def fetch(self, query: str, params: Params | None = None) -> list[Any]:
        await self._flush()
        return await self._connection.fetch(query, params)

    def committed(self, stream: Stream) -> Shelves:
        """Cached reads, for what no command of this transaction has touched."""
        erased = stream.head.state.erased >= stream.first_new
        return Shelves(self, Cache() if erased else self._cache, stream.head)

    async def lock(self, commands: Sequence[tuple[Profile, Origin]]) -> None:
        profiles = {profile.id: profile for profile, _ in commands}
        given = [msgspec.structs.asdict(profiles[id]) | {"id": id} for id in sorted(profiles)]
        rows = await self.fetch(sql("log.lock"), {"profiles": as_json(given)})
        for id, number, generation, last_text, at, last_hash, state in rows:
            head = Head(profiles[id], number, generation, state_of(state))
            last_hash = last_hash or chain.genesis(head.profile)
            self._streams[id] = Stream(head, last_text, at, last_hash, number + 1)
        if stale := [id for id, stream in self._streams.items() if not stream.head.is_projected]:
            for id, head in (await read_heads(self, stale)).items():
                self._streams[id].head = head
        if keyed := [{"id": p.id, "key": origin.key} for p, origin in commands if origin.key]:
            rows = await self.fetch(sql("log.requests"), {"requests": as_json(keyed)})
            self._requests = {(row[0], row[1]): row[2:] for row in rows}

    async def decide(
        self, profile: Profile, origin: Origin, decide: Decide, now: datetime
    ) -> list[Recorded]:
        stream = self._streams[profile.id]
        stream.head.check_projected()
        if origin.key and (earlier := self._requests.get((profile.id, origin.key))):
            first, last, fingerprint = earlier
            if fingerprint != origin.fingerprint:
                raise Conflict("idempotency_key was already used for another request")
            return await log.events(self, profile, first - 1, last)
        change = Change(self, stream, now)
        await decide(change)
        if origin.key and not change.events:
            change.emit(RequestNoted())
        return await self._append(stream, origin, change) if change.events else []

    async def write(self) -> bool:
        """Send what is left, short of the commit. Returns whether anything was appended."""
        moved = [s for s in self._streams.values() if s.head.number >= s.first_new]
        for stream in moved:
            head, key = stream.head, {"profile_id": stream.head.profile.id}
            self._rows.insert(schema.moves, key | {"first": stream.first_new, "last": head.number})
            position = {
                "number": head.number,
                "generation": head.generation,
                "last_text": stream.last_text,
                "at": stream.at,
                "hash": binary(stream.hash),
            }
            self._rows.insert(schema.streams, key | msgspec.structs.asdict(head.profile) | position)
        await self._flush()
        return bool(moved)

    def publish(self) -> None:
        """After the commit, what was written may be cached."""
        for stream in self._streams.values():
            if stream.head.state.erased >= stream.first_new:
                self._cache.forget(stream.head.profile.id)
            elif stream.scenes:
                self.committed(stream).remember(stream.shelf, stream.scenes.values())

    async def _flush(self) -> None:
        self._chars = 0
        await self._rows.flush(self._connection)

    async def _append(self, stream: Stream, origin: Origin, change: Change) -> list[Recorded]:
        head, profile = stream.head, stream.head.profile
        try:
            recorded = self._seal(stream, origin, change)
            state = self._project(self._rows, profile, head.state, recorded)
        except Exception as error:
            raise Spoiled from error
        erased = [
            text for r in recorded if isinstance(r.event, TextsErased) for text in r.event.texts
        ]
        stream.head = Head(profile, recorded[-1].number, head.generation + bool(erased), state)
        if origin.key:
            numbers = (recorded[0].number, recorded[-1].number)
            self._requests[profile.id, origin.key] = (*numbers, origin.fingerprint)
        if erased:
            await self._flush()
            params = {"profile": profile.id, "ids": array(erased)}
            await self._connection.run(sql("log.erase_texts"), params)
            stream.shelf, stream.scenes = None, {}
        elif change.scenes:
            assert stream.shelf is not None
            entries = [scene.entry for scene in change.scenes]
            stream.shelf = stream.shelf.with_entries(entries, state.documents)
            stream.scenes |= {scene.entry.number: scene for scene in change.scenes}
        if self._chars > FLUSH_CHARS:
            await self._flush()
        return recorded

    def _seal(self, stream: Stream, origin: Origin, change: Change) -> list[Recorded]:
        """Number, salt and chain the events of one command."""
        profile_id, number = stream.head.profile.id, stream.head.number
        commit_end, stream.at, recorded = number + len(change.events), change.now, []
        for event, texts in change.events:
            number += 1
            keyed = origin.key is not None and number == commit_end
            digests = self._keep(stream, [*texts, origin.fingerprint] if keyed else texts)
            envelope = chain.Envelope(
                number=number,
                commit_start=stream.head.number + 1,
                commit_end=commit_end,
                at=stream.at,
                last_text=stream.last_text,
                schema_version=event.schema_version,
                type=event.type,
                actor=origin.actor,
                cause=origin.cause,
                data=msgspec.Raw(chain.canonical(event)),
                request_key=origin.key if keyed else None,
                request_text=stream.last_text if keyed else None,
            )
            stream.hash = chain.link(stream.hash, envelope, digests)
            row = msgspec.structs.asdict(envelope)
            row.update(profile_id=profile_id, digests=binary(digests), hash=binary(stream.hash))
            self._rows.insert(schema.events, row)
            recorded.append(Recorded(number, stream.at, origin.actor, origin.cause, event))
        return recorded

    def _keep(self, stream: Stream, texts: Sequence[str]) -> bytes:
        profile_id, digests = stream.head.profile.id, []
        salts = os.urandom(chain.SALT_BYTES * len(texts))
        for start, text in zip(range(0, len(salts), chain.SALT_BYTES), texts, strict=True):
            salt = salts[start : start + chain.SALT_BYTES]
            stream.last_text += 1
            self._chars += len(text)
            row = {
                "profile_id": profile_id,
                "id": stream.last_text,
                "salt": binary(salt),
                "body": text,
            }
            self._rows.insert(schema.texts, row)
            digests.append(chain.text_digest(salt, text))
        return b"".join(digests)


class Spoiled(Exception):
    """A command failed while its rows were half added, so the transaction cannot go on."""
