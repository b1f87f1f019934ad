"""Where each profile's log stands. Every request asks, so waiting requests share one query."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from typing import Any

import msgspec

from memory_es.domain.errors import Unavailable
from memory_es.domain.profile import SYSTEM, Profile
from memory_es.domain.state import State
from memory_es.domain.system import System
from memory_es.store import log
from memory_es.store.database import Database, Line, Reader, array, away, sql
from memory_es.store.tasks import Tasks

PAGE = 500
STALL_SECONDS = 5

_decode_state = msgspec.json.Decoder(State).decode


class Head(msgspec.Struct, frozen=True):
    profile: Profile
    number: int = 0
    generation: int = 0
    state: State = State()

    @property
    def is_projected(self) -> bool:
        return self.state.number == self.number or self.profile == SYSTEM

    def check_projected(self) -> None:
        if not self.is_projected:
            raise Unavailable(f"the tables of {self.profile} lag its log; run `memory-es replay`")


def state_of(stored: str | None) -> State:
    return _decode_state(stored) if stored else State()


def _head(row: Any) -> Head:
    return Head(Profile(*row[1:5]), row[5], row[6], state_of(row[7]))


async def read_heads(db: Reader, ids: Iterable[str]) -> dict[str, Head]:
    return {row[0]: _head(row) for row in await db.fetch(sql("log.heads"), {"ids": array(ids)})}


async def all_heads(db: Reader) -> AsyncIterator[list[Head]]:
    """Every profile but the system's, a page at a time."""
    after = "00000000-0000-0000-0000-000000000000"
    while rows := await db.fetch(sql("log.all_heads"), {"after": after, "limit": PAGE}):
        yield [_head(row) for row in rows]
        after = rows[-1][0]


async def catch_up(db: Reader, system: System, through: int) -> System:
    async for page in log.pages(db, SYSTEM, system.number, through):
        for recorded in page:
            system = system.evolve(recorded)
    return system


class Heads:
    """A head is read after it was asked for, so it shows every write acknowledged before then."""

    def __init__(self, db: Database) -> None:
        self.system = System()  # as fresh as the head last returned
        self._db = Line(db)
        self._waiting: list[tuple[Profile, asyncio.Future[Head]]] = []
        self._tasks = Tasks()
        self._task: asyncio.Task[None] | None = None
        self._stalled = False

    def of(self, profile: Profile) -> "asyncio.Future[Head]":
        if self._stalled:
            raise away()
        future: asyncio.Future[Head] = asyncio.get_running_loop().create_future()
        self._waiting.append((profile, future))
        self._task = self._task or self._tasks.spawn(self._serve())
        return future

    async def close(self) -> None:
        await self._tasks.close()
        await self._db.close()

    async def _serve(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting, []
            alarm = asyncio.get_running_loop().call_later(STALL_SECONDS, self._stall, batch)
            try:
                heads = await read_heads(self._db, {SYSTEM.id, *[p.id for p, _ in batch]})
                if (system := heads.get(SYSTEM.id)) and system.number > self.system.number:
                    self.system = await catch_up(self._db, self.system, system.number)
            except Exception as error:
                _fail(batch, error)
            else:
                for profile, future in batch:
                    if not future.done():
                        future.set_result(heads.get(profile.id) or Head(profile))
            alarm.cancel()
            self._stalled = False
        self._task = None

    def _stall(self, batch: list[tuple[Profile, "asyncio.Future[Head]"]]) -> None:
        """The database neither answers nor hangs up: refuse at once until it does."""
        self._stalled = True
        _fail(batch + self._waiting, away())
        self._waiting = []


def _fail(batch: list[tuple[Profile, "asyncio.Future[Head]"]], error: Exception) -> None:
    for _, future in batch:
        if not future.done():
            future.set_exception(error)
