"""Sharing out what a process has little of, so that no key can take it all."""

import asyncio
from collections.abc import AsyncIterator, Callable, Hashable
from contextlib import asynccontextmanager
from functools import lru_cache
from weakref import WeakValueDictionary

from memory_es.domain.errors import Refusal, TooManyRequests, Unavailable

WAIT_SECONDS = 30


class Budget:
    """An owner may hold half of what the others leave, so some is always left for a newcomer."""

    def __init__(self, what: str, capacity: int) -> None:
        self.what, self.capacity, self.total = what, capacity, 0
        self._held: dict[str, int] = {}
        self._freed: asyncio.Event | None = None

    def held(self, owner: str) -> int:
        return self._held.get(owner, 0)

    def fits(self, owner: str, amount: int) -> bool:
        return self.total + self.held(owner) + 2 * amount <= self.capacity

    def take(self, owner: str, amount: int) -> None:
        if not self.fits(owner, amount):
            raise self.refusal(owner)
        self.add(owner, amount)

    def add(self, owner: str, amount: int) -> None:
        """Whether or not it fits. A negative amount gives back."""
        self.total += amount
        if held := self._held.pop(owner, 0) + amount:
            self._held[owner] = held
        if amount < 0 and self._freed:
            self._freed.set()
            self._freed = None

    async def wait_until(self, is_enough: Callable[[], bool]) -> None:
        while not is_enough():
            self._freed = self._freed or asyncio.Event()
            await self._freed.wait()

    @asynccontextmanager
    async def patience(self, owner: str) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(WAIT_SECONDS):
                yield
        except TimeoutError:
            raise self.refusal(owner) from None

    def refusal(self, owner: str) -> Refusal:
        if 2 * self.held(owner) >= self.total:
            return TooManyRequests(f"this key has too many {self.what} under way; try again")
        return Unavailable(f"the server has too many {self.what} under way; try again")


class Queues:
    """A first-come queue for each name, for as long as anybody is in it."""

    def __init__(self) -> None:
        self._queues = WeakValueDictionary[Hashable, asyncio.Semaphore]()
        self.of = lru_cache(256)(self._of)  # making one for each request would be slow

    def _of(self, name: Hashable, at_once: int) -> asyncio.Semaphore:
        return self._queues.get(name) or self._queues.setdefault(name, asyncio.Semaphore(at_once))
