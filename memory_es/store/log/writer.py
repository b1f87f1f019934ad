"""The one append path, with group commit.

Commands wait in a queue. A batch takes all that have arrived, locks their profiles' heads, decides
them in order, and commits them together. Two batches may be under way, for different profiles, so
that Python decides one while PostgreSQL writes the other.

- A command is answered only after the commit, and so is a refusal: it may rest on an earlier
  command of the same batch.
- Each profile has a small share of a batch. Its commands that do not fit go on together in a
  transaction of their own, so large ones hold up no neighbour.
- If a batch fails before its commit, nothing of it is stored. Its commands are then tried one by
  one, apart from other profiles, so a bad or blocked one holds up no neighbour.
- If the commit itself fails, the outcome is unknown. It is never repeated; the caller is told.
"""

import asyncio
import logging
import math
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from time import perf_counter
from typing import Protocol

import psycopg

from memory_es import metrics
from memory_es.domain.errors import Unavailable
from memory_es.domain.events import RecordedEvent
from memory_es.domain.profile import Profile
from memory_es.store import pacing
from memory_es.store.cache import Cache
from memory_es.store.log.heads import Head, Heads
from memory_es.store.log.transaction import (
    SHARE,
    BatchAborted,
    Decide,
    Origin,
    Project,
    ShareExceeded,
    Transaction,
)
from memory_es.store.postgres import silence
from memory_es.store.postgres.database import Connection, Database, Reader
from memory_es.store.tasks import Tasks

MAX_BATCH = 256
MAX_BATCHES = 2
MIN_EXTRA_BATCH = 6  # beside a running batch, a smaller one costs more than it saves
MAX_QUEUED = 4096
MAX_ISOLATED = 6  # profiles whose commands have transactions of their own
MAX_BEHIND_ISOLATED = 256  # commands that wait while those of their profile are tried one by one
BATCH_LOCK_TIMEOUT = "250ms"
ISOLATED_LOCK_TIMEOUT = "30s"

Outcome = list[RecordedEvent] | BaseException

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Command:
    profile: Profile
    origin: Origin
    decide: Decide
    alone: bool
    result: "asyncio.Future[list[RecordedEvent]]"

    def settle(self, outcome: Outcome) -> None:
        if self.result.done():
            return
        if isinstance(outcome, BaseException):
            self.result.set_exception(outcome)
        else:
            self.result.set_result(outcome)


class Arrears(Protocol):
    """Commands that a log must have had before it is read or written: erasures that it has lost."""

    def may_be_due(self, head: Head) -> bool: ...

    async def due(self, db: Reader, head: Head) -> list[tuple[Origin, Decide]]: ...


class Writer:
    def __init__(
        self,
        db: Database,
        heads: Heads,
        cache: Cache,
        project: Project,
        clock: Callable[[], datetime],
    ) -> None:
        self.appended = asyncio.Event()
        self.arrears: Arrears | None = None
        self._db, self._heads, self.cache = db, heads, cache
        self._project, self._clock = project, clock
        self._queue: list[Command] = []
        self._drainers = 0
        self._in_batch: set[Profile] = set()
        self._isolated: dict[Profile, list[Command]] = {}  # with the commands that wait behind
        self._slow: set[Profile] = set()  # those of them that are tried one by one
        self._isolated_slots = asyncio.Semaphore(MAX_ISOLATED)
        self._tasks = Tasks()

    def write(
        self, profile: Profile, origin: Origin, decide: Decide, *, alone: bool = False
    ) -> "asyncio.Future[list[RecordedEvent]]":
        """Append what `decide` emits. It may be called again, if its batch is rolled back.

        A slow command should go `alone`: it then has a transaction of its own.
        """
        behind = len(self._isolated.get(profile, ()))
        most_behind = MAX_BEHIND_ISOLATED if profile in self._slow else MAX_QUEUED
        if len(self._queue) >= MAX_QUEUED or behind >= most_behind:
            raise Unavailable("too many writes are waiting; try again")
        future: asyncio.Future[list[RecordedEvent]] = asyncio.get_running_loop().create_future()
        self._queue.append(Command(profile, origin, decide, alone, future))
        self._wake()
        return future

    async def close(self) -> None:
        await self._tasks.close(grace=2)

    def _may_start(self, running: int) -> bool:
        return running < MAX_BATCHES and len(self._queue) >= (MIN_EXTRA_BATCH if running else 1)

    def _wake(self) -> None:
        if self._may_start(self._drainers):
            self._drainers += 1
            self._tasks.spawn(self._drain())

    async def _drain(self) -> None:
        pacing.work_for(None)
        while self._may_start(self._drainers - 1) and (batch := self._next_batch()):
            profiles = {command.profile for command in batch}
            self._in_batch |= profiles
            is_stored = await self._try_batch(batch, SHARE)
            self._isolate([c for c in batch if not c.result.done()], together=is_stored)
            self._in_batch -= profiles
        self._drainers -= 1

    async def _try_batch(self, batch: list[Command], share: float) -> bool:
        try:
            await self._commit(batch, BATCH_LOCK_TIMEOUT, share)
        except Exception as error:
            name = type(error.__cause__ or error).__name__  # its message may quote memory
            log.warning("a batch of %d writes failed (%s); trying each", len(batch), name)
            metrics.batch_failed(name)
            return False
        return True

    def _next_batch(self) -> list[Command]:
        batch: list[Command] = []
        waiting, self._queue, held = self._queue, [], set(self._in_batch)
        for command in waiting:
            if command.alone and any(other.profile == command.profile for other in batch):
                held.add(command.profile)  # or the whole batch might wait for its lock
            if command.profile in held or len(batch) == MAX_BATCH:
                self._queue.append(command)
            elif command.alone or command.profile in self._isolated:
                self._isolate([command])
            else:
                batch.append(command)
        return batch

    def _isolate(self, commands: list[Command], *, together: bool = False) -> None:
        by_profile = defaultdict(list)
        for command in commands:
            by_profile[command.profile].append(command)
        for profile, own in by_profile.items():
            if profile in self._isolated:
                self._isolated[profile] += own
            else:
                self._isolated[profile] = []
                self._tasks.spawn(self._commit_apart(profile, own, together))

    async def _commit_apart(
        self, profile: Profile, commands: list[Command], together: bool
    ) -> None:
        pacing.work_for(profile)
        if together:
            async with self._isolated_slots:
                together = await self._try_batch(commands, math.inf)
        if not together:
            self._slow.add(profile)
            async with self._isolated_slots:
                await self._commit_each(commands)
            self._slow.remove(profile)
        self._queue[:0] = self._isolated.pop(profile)
        self._wake()

    async def _commit_each(self, commands: list[Command]) -> None:
        for position, command in enumerate(commands):
            try:
                await self._commit([command], ISOLATED_LOCK_TIMEOUT, math.inf)
            except psycopg.OperationalError as error:
                locked = isinstance(error, psycopg.errors.LockNotAvailable)
                busy = Unavailable("the profile is locked by a long operation; try again")
                for waiting in commands[position:]:
                    waiting.settle(busy if locked else self._db.unavailable(error))
                break
            except Exception as error:
                command.settle(error)

    async def _commit(self, batch: list[Command], lock_timeout: str, share: float) -> None:
        """Settle every command that fits, or else raise with nothing stored and nothing settled."""
        batch = [command for command in batch if not command.result.done()]
        if not batch:
            return
        began = perf_counter()
        try:
            async with self._db.connect() as connection:
                outcomes = await self._transact(connection, batch, lock_timeout, share)
        except psycopg.errors.LockNotAvailable:
            with suppress(Unavailable, psycopg.Error):
                await self._db.fetch(*silence.ending_silent_sessions())
            raise
        except Unavailable as error:
            outcomes = [error for _ in batch]
        else:
            metrics.committed(len(batch), began)
        for command, outcome in zip(batch, outcomes, strict=True):
            if not isinstance(outcome, ShareExceeded):
                command.settle(outcome)

    async def _transact(
        self, connection: Connection, batch: list[Command], lock_timeout: str, share: float
    ) -> list[Outcome]:
        await connection.begin(lock_timeout=lock_timeout)
        transaction = Transaction(connection, self.cache, self._project)
        heads = await transaction.lock(
            [(command.profile, command.origin) for command in batch], share
        )
        await self._heads.follow(connection, heads)
        for head in heads:
            if self.arrears and self.arrears.may_be_due(head):
                for origin, decide in await self.arrears.due(connection, head):
                    if lock_timeout == BATCH_LOCK_TIMEOUT:
                        raise BatchAborted  # they may be slow, so the profile has to go alone
                    await self._apply(transaction, head.profile, origin, decide)
        outcomes = [await self._decide(transaction, command) for command in batch]
        if await transaction.write():
            try:
                await connection.run("COMMIT")
            except psycopg.Error as error:
                log.warning("a commit's outcome is unknown: %s", type(error).__name__)
                cause = self._db.unavailable(error).cause
                raise Unavailable(
                    f"the database was lost during the commit{f' ({cause})' if cause else ''}, so "
                    "the write may or may not be stored; repeating it with the same "
                    "idempotency_key is safe"
                ) from error
            self._db.was_full = False
            self._heads.note(transaction.head(command.profile) for command in batch)
            transaction.update_cache()
            self.appended.set()
        return outcomes

    async def _decide(self, transaction: Transaction, command: Command) -> Outcome:
        try:
            if command.origin.api_key:
                self._heads.system.check_live(command.origin.api_key)
            return await self._apply(transaction, command.profile, command.origin, command.decide)
        except (psycopg.Error, BatchAborted):
            raise
        except Exception as error:
            return error

    def _apply(
        self, transaction: Transaction, profile: Profile, origin: Origin, decide: Decide
    ) -> Awaitable[list[RecordedEvent]]:
        rules = self._heads.system.rules
        sharing = rules.sharing if rules else "private"
        return transaction.decide(profile, origin, decide, self._clock(), sharing)
