"""Where each profile's log stands.

Every request reads its profile's head from the database, here or as it locks it to write. So it
sees every write that any process has acknowledged, whatever the clocks do. Requests that wait
together share one query.

A head that has moved, other than by this process's own write, must follow from the last one seen.
If it does not, a backup was restored, and the process drops all that it remembers of the log.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Collection, Iterable
from datetime import datetime
from typing import Any

import msgspec

from memory_es.domain.errors import DatabaseUnavailable, Unavailable
from memory_es.domain.keys import ADMIN, BINDINGS, Key
from memory_es.domain.profile import SYSTEM, Profile
from memory_es.domain.state import State
from memory_es.domain.system import System
from memory_es.domain.times import EPOCH
from memory_es.store import pacing
from memory_es.store.log import positions
from memory_es.store.log.positions import START, LogPosition
from memory_es.store.postgres.database import Database, DedicatedConnection, Reader
from memory_es.store.postgres.outages import NO_ANSWER
from memory_es.store.postgres.statements import Statements, array, conditions
from memory_es.store.queries import log
from memory_es.store.tasks import Tasks

sql = Statements(__file__)

PAGE = 500
STALL_SECONDS = 5

_COVERED = {
    "instance": "s.instance = %(instance)s",
    "team": "s.team = %(team)s AND NOT s.personal",
    "agent": "s.agent = %(agent)s",
    "user": "(s.team = %(user)s OR NOT s.personal)",
}
_decode_state = msgspec.json.Decoder(State).decode

logger = logging.getLogger(__name__)


class Head(msgspec.Struct, frozen=True):
    profile: Profile
    number: int = 0
    generation: int = 0  # rises at erasure and replay, which invalidate what is cached
    last_text: int = 0
    at: datetime = EPOCH
    hash: bytes = b""
    state: State = State()

    @property
    def position(self) -> LogPosition:
        return LogPosition(self.number, self.hash)

    @property
    def is_projected(self) -> bool:
        return self.state.number == self.number or self.profile == SYSTEM

    def check_projected(self) -> None:
        if not self.is_projected:
            raise Unavailable(f"the tables of {self.profile} lag its log; run `memory-es replay`")


def head_of(row: Any) -> Head:
    return Head(
        profile=Profile(row.instance, row.team, row.agent, row.personal),
        number=row.number,
        generation=row.generation,
        last_text=row.last_text,
        at=row.at,
        hash=row.hash,
        state=_decode_state(row.state) if row.state else State(),
    )


async def read_heads(db: Reader, ids: Iterable[str]) -> dict[str, Head]:
    return {
        row.profile_id: head_of(row) for row in await db.fetch(sql("heads"), {"ids": array(ids)})
    }


async def all_heads(db: Reader, key: Key = ADMIN, page: int = 0) -> AsyncIterator[list[Head]]:
    """Every profile that the key covers, but for the system's, a page at a time."""
    params: dict[str, Any] = {name: getattr(key, name) for name in BINDINGS}
    query = sql("all_heads", filters=conditions(_COVERED, params))
    params |= {"after": "00000000-0000-0000-0000-000000000000", "limit": page or PAGE}
    while rows := await db.fetch(query, params):
        yield [head_of(row) for row in rows]
        params["after"] = rows[-1].profile_id


async def catch_up(db: Reader, system: System, through: int) -> System:
    async for page in log.pages(db, SYSTEM, system.number, through):
        system = system.evolve(page)
    return system


class Heads:
    def __init__(self, db: Database) -> None:
        self.system = System()  # as fresh as the head last returned
        self.restores = 0  # how many this process has noticed
        self.on_restore: list[Callable[[], None]] = []
        self._seen: dict[str, LogPosition] = {}  # the furthest, by profile id
        self._db = DedicatedConnection(db)
        self._waiting: list[tuple[Profile, asyncio.Future[Head]]] = []
        self._tasks = Tasks()
        self._task: asyncio.Task[None] | None = None
        self._stalled = False

    def of(self, profile: Profile) -> "asyncio.Future[Head]":
        """Read after it was asked for, so it shows every write committed before then."""
        if self._stalled:
            raise DatabaseUnavailable(NO_ANSWER)
        future: asyncio.Future[Head] = asyncio.get_running_loop().create_future()
        self._waiting.append((profile, future))
        self._task = self._task or self._tasks.spawn(self._serve())
        return future

    async def follow(self, db: Reader, heads: Collection[Head]) -> None:
        """Take note of committed heads, and bring `system` up to its own if that is among them."""
        seen = self._seen
        left = {
            head.profile.id: earlier
            for head in heads
            if (earlier := seen.get(head.profile.id)) and earlier.hash != head.hash
        }
        if left and await positions.lost(db, left):
            await self._start_over(db)
        self.note(heads)
        for head in heads:
            if head.number > self.system.number and head.profile == SYSTEM:
                system = await catch_up(db, self.system, head.number)
                self.system = max(self.system, system, key=lambda each: each.number)

    def note(self, heads: Iterable[Head]) -> None:
        """For heads that are known to follow from those seen."""
        for head in heads:
            if head.number > self._seen.get(head.profile.id, START).number:
                self._seen[head.profile.id] = head.position

    async def close(self) -> None:
        await self._tasks.close()
        await self._db.close()

    async def _serve(self) -> None:
        pacing.work_for(None)
        while self._waiting:
            batch, self._waiting = self._waiting, []
            watchdog = asyncio.get_running_loop().call_later(STALL_SECONDS, self._stall, batch)
            try:
                heads = await self._read({SYSTEM, *[profile for profile, _ in batch]})
            except Exception as error:
                _fail(batch, error)
            else:
                for profile, future in batch:
                    if not future.done():
                        future.set_result(heads[profile])
            watchdog.cancel()
            self._stalled = False
        self._task = None

    async def _read(self, profiles: set[Profile]) -> dict[Profile, Head]:
        found = await read_heads(self._db, [profile.id for profile in profiles])
        heads = {profile: found.get(profile.id) or Head(profile) for profile in profiles}
        await self.follow(self._db, heads.values())
        return heads

    async def _start_over(self, db: Reader) -> None:
        logger.warning("the log has gone back, as after a restore; reading it anew")
        head = (await read_heads(db, [SYSTEM.id])).get(SYSTEM.id, Head(SYSTEM))
        restored = await catch_up(db, System(), head.number)
        self.system = self.system.put_back_to(restored)
        self._seen = {SYSTEM.id: head.position}
        self.restores += 1
        for forget in self.on_restore:
            forget()

    def _stall(self, batch: list[tuple[Profile, "asyncio.Future[Head]"]]) -> None:
        """The database neither answers nor hangs up: refuse at once until it does."""
        self._stalled = True
        _fail(batch + self._waiting, DatabaseUnavailable(NO_ANSWER))
        self._waiting = []


def _fail(batch: list[tuple[Profile, "asyncio.Future[Head]"]], error: Exception) -> None:
    for _, future in batch:
        if not future.done():
            future.set_exception(error)
