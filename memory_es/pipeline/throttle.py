"""Throttling CPU-bound work, so that runs do not delay requests on the same event loop."""

import asyncio
from collections.abc import Callable, Iterable
from time import perf_counter
from typing import TypeVar

from memory_es.store.pacing import give_way

SLICE_SECONDS = 0.0002  # about what a request takes
IDLE_LOOP_SECONDS = 0.0001  # an idle event loop comes back sooner than this
SLEEP_SECONDS = 0.003

T = TypeVar("T")
R = TypeVar("R")


class Throttle:
    """Call and await it between small steps of work.

    After each time slice it yields to the event loop, and also sleeps if other tasks were waiting.
    """

    def __init__(self) -> None:
        self._until = perf_counter() + SLICE_SECONDS

    async def __call__(self) -> None:
        if (now := perf_counter()) > self._until:
            await asyncio.sleep(0)
            if perf_counter() - now > IDLE_LOOP_SECONDS:
                await asyncio.sleep(SLEEP_SECONDS)
            await give_way()
            self._until = perf_counter() + SLICE_SECONDS


async def map_throttled(step: Callable[[T], R], items: Iterable[T]) -> list[R]:
    throttle, results = Throttle(), []
    for item in items:
        results.append(step(item))
        await throttle()
    return results
