"""Sharing the event loop with the server."""

import asyncio
from time import perf_counter

SLICE_SECONDS = 0.001


class Pace:
    """Await it between small steps of work. It hands the loop back once a slice is used up."""

    def __init__(self) -> None:
        self._until = perf_counter() + SLICE_SECONDS

    async def __call__(self) -> None:
        if perf_counter() > self._until:
            await asyncio.sleep(0)
            self._until = perf_counter() + SLICE_SECONDS
