"""Throttling CPU-bound work, so that runs do not delay requests on the same event loop."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from memory_es.store.pacing import Pacer

REST_SECONDS = 0.003

T = TypeVar("T")
R = TypeVar("R")


class Throttle(Pacer):
    """Call and await it between small steps of work."""

    async def __call__(self) -> None:
        if self.is_due:
            await self.pause(REST_SECONDS)


async def map_throttled(step: Callable[[T], R], items: Iterable[T]) -> list[R]:
    throttle, results = Throttle(), []
    for item in items:
        results.append(step(item))
        await throttle()
    return results
