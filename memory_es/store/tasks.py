"""Background tasks that end with their owner, and work that is kept off the event loop."""

import asyncio
from collections.abc import Callable, Coroutine
from contextvars import ContextVar
from typing import Any, TypeVar

from memory_es.store.pacing import give_way

CANCEL_AGAIN_SECONDS = 3

T = TypeVar("T")

is_off_loop = ContextVar("is_off_loop", default=False)  # then `off_loop` chooses the thread


async def in_thread_if(is_large: bool, work: Callable[[], T]) -> T:
    """Large work would hold up every other request; small work costs less than a thread does."""
    if not is_large or is_off_loop.get():
        return work()
    await give_way()
    done = await asyncio.to_thread(work)
    await give_way()
    return done


class Tasks:
    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()

    def spawn(self, work: Coroutine[Any, Any, T]) -> "asyncio.Task[T]":
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        return task

    async def close(self, grace: float = 0) -> None:
        """Give the tasks `grace` seconds to finish, then cancel them."""
        if self._running and grace:
            await asyncio.wait(self._running, timeout=grace)
        while self._running:
            for task in self._running:
                task.cancel()
            # Python 3.11's `wait_for`, which the pool uses, can swallow a cancellation.
            await asyncio.wait(self._running, timeout=CANCEL_AGAIN_SECONDS)
