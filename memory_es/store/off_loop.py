"""Running work that grows with a caller's data in a thread, queries and all.

The work is an ordinary coroutine, on an event loop of its own. The task that waits for it makes its
queries, so connections stay with the server's loop, and none is used once that task is cancelled.
It must touch nothing else that requests share, such as the store's cache.
"""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, TypeVar

from memory_es.store import pacing
from memory_es.store.postgres.database import Params, Reader

T = TypeVar("T")


class _Relay:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self.queries = asyncio.Queue[tuple[str, Params | None] | None]()  # None ends them
        self.answers = SimpleQueue[list[Any] | BaseException]()

    async def fetch(self, query: str, params: Params | None = None) -> list[Any]:
        self._loop.call_soon_threadsafe(self.queries.put_nowait, (query, params))
        if isinstance(answer := self.answers.get(), BaseException):
            if isinstance(answer, asyncio.CancelledError):
                self.answers.put(answer)  # for whatever it asks while it unwinds
            raise answer
        return answer

    def end(self, _: Future[Any]) -> None:
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self.queries.put_nowait, None)


async def off_loop(db: Reader, work: Callable[[Reader], Awaitable[T]]) -> T:
    """`work` has to make all its queries through the reader that it is given."""
    relay = _Relay()

    async def run() -> T:
        return await work(relay)

    thread = ThreadPoolExecutor(1, "off-loop")  # of its own, since it may be held for minutes
    done = thread.submit(asyncio.run, run())
    done.add_done_callback(relay.end)
    thread.shutdown(wait=False)
    try:
        while query := await relay.queries.get():
            await pacing.give_way()
            try:
                relay.answers.put(await db.fetch(*query))
            except Exception as error:
                relay.answers.put(error)
    finally:
        relay.answers.put(asyncio.CancelledError())
    return done.result()
