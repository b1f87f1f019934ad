"""Running work that grows with a caller's data in a thread, queries and all.

The work is a coroutine that waits for nothing but its queries. The task that awaits it makes those,
so connections stay with the server's loop, and none is used once that task is cancelled. The steps
in between must touch nothing that requests share, such as the store's cache.
"""

import asyncio
import types
from collections.abc import Awaitable, Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import Context
from typing import Any, NamedTuple, TypeVar, cast

from memory_es.store import pacing
from memory_es.store.postgres.database import Params, Reader
from memory_es.store.tasks import is_off_loop

SMALL_ROWS, SMALL_LENGTH = 200, 16_000

T = TypeVar("T")


class Load:
    """What a request has read so far. While that is little, a thread costs more than the work."""

    def __init__(self) -> None:
        self._rows = self._length = 0

    @property
    def is_small(self) -> bool:
        return self._rows <= SMALL_ROWS and self._length <= SMALL_LENGTH

    def add(self, rows: list[Any]) -> None:
        self._rows += len(rows)
        if self.is_small:
            self._length += sum(_length(value) for row in rows for value in row)


def _length(value: object) -> int:
    if isinstance(value, str | bytes):
        return len(value)
    if isinstance(value, list | dict):
        items = value.values() if isinstance(value, dict) else value
        return SMALL_LENGTH + 1 if len(value) > SMALL_ROWS else sum(map(_length, items))
    return 8


class _Query(NamedTuple):
    text: str
    params: Params | None


@types.coroutine
def _ask(query: _Query) -> Generator[_Query, list[Any], list[Any]]:
    return (yield query)


class _Relay:
    async def fetch(self, query: str, params: Params | None = None) -> list[Any]:
        return await _ask(_Query(query, params))


async def off_loop(
    db: Reader, work: Callable[[Reader], Awaitable[T]], load: Load | None = None
) -> T:
    """`work` has to make all its queries through the reader that it is given.

    Give a `load` only if the work follows from what was read under it, and touches no file.
    """
    steps, context = work(_Relay()).__await__(), Context()
    context.run(is_off_loop.set, True)
    thread = ThreadPoolExecutor(1, "off-loop")  # of its own, since a step may take minutes

    def step(answer: object) -> object:
        try:
            resume: Any = steps.throw if isinstance(answer, BaseException) else steps.send
            asked = context.run(resume, answer)
            while asked is None:  # a pause for the event loop's sake
                asked = context.run(steps.send, None)
            return asked
        except StopIteration as end:
            return end

    def unwind() -> None:
        with suppress(BaseException):
            while isinstance(step(asyncio.CancelledError()), _Query):
                pass

    answer: object = None
    try:
        while True:
            is_small = load and load.is_small
            asked = (
                step(answer) if is_small else await asyncio.wrap_future(thread.submit(step, answer))
            )
            if isinstance(asked, StopIteration):
                return cast(T, asked.value)
            assert isinstance(asked, _Query)
            await pacing.give_way()
            try:
                answer = rows = await db.fetch(*asked)
            except Exception as error:
                answer = error
            else:
                if load:
                    load.add(rows)
    except asyncio.CancelledError:
        thread.submit(unwind)  # after any step that is still running
        raise
    finally:
        thread.shutdown(wait=False)
