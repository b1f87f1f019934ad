"""Long work gives way to other profiles' new requests, since most of those are soon done.

A request goes round the event loop dozens of times. If long work merely took turns with it, it
would wait for as many slices of that work. Work never waits for a request of its own profile,
which may be waiting for it.
"""

import asyncio
from collections.abc import Hashable
from contextvars import ContextVar
from itertools import count
from time import perf_counter

NEW_SECONDS = 0.03  # how long a request counts as new
POLL_SECONDS = 0.001
MAX_CREDIT_SECONDS = 0.1
WAITING_SHARE = 0.5  # of the time, at most, however many requests come
SLICE_SECONDS = 0.0002  # about what a request takes
MAX_SLICE_SECONDS = 0.002  # urgent work goes on for as long as it has waited, up to this
IDLE_LOOP_SECONDS = 0.0001  # an idle event loop comes back sooner than this

_owner = ContextVar[Hashable]("owner", default=None)
_request = ContextVar[int]("request", default=0)
_numbers = count(1)
_under_way: dict[int, tuple[float, Hashable]] = {}  # when each came, and whose it is; newest last
_urgent: set[Hashable] = set()


def work_for(owner: Hashable) -> None:
    """Whom this task, and those that it starts, work for. With None, they never give way."""
    _owner.set(owner)


def begin_request(key_id: str) -> int:
    """Until its profile is known, a request is its key's."""
    _request.set(number := next(_numbers))
    _under_way[number] = perf_counter(), key_id
    work_for(key_id)
    return number


def request_is_for(profile: Hashable) -> None:
    if (number := _request.get()) in _under_way:
        _under_way[number] = _under_way[number][0], profile
    work_for(profile)


def end_request(number: int) -> None:
    _under_way.pop(number, None)


def set_urgent(owner: Hashable, value: bool) -> None:
    """Urgent work has to get on even while requests keep the event loop full."""
    (_urgent.add if value else _urgent.discard)(owner)


def is_urgent(owner: Hashable) -> bool:
    return owner in _urgent


class Pacer:
    """Cuts long work into slices: between its small steps, `pause` if that `is_due`."""

    def __init__(self) -> None:
        self._due_at = perf_counter() + SLICE_SECONDS

    @property
    def is_due(self) -> bool:
        return perf_counter() > self._due_at

    async def pause(self, rest: float = 0) -> None:
        """If others were waiting for the event loop, it also takes a `rest`, unless urgent."""
        began, hurries = perf_counter(), is_urgent(_owner.get())
        await asyncio.sleep(0)
        if rest and not hurries and perf_counter() - began > IDLE_LOOP_SECONDS:
            await asyncio.sleep(rest)
        await give_way()
        now = perf_counter()
        earned = min(now - began, MAX_SLICE_SECONDS) if hurries else 0
        self._due_at = now + max(earned, SLICE_SECONDS)


async def pause() -> None:
    """Between two steps of long work."""
    await asyncio.sleep(0)
    await give_way()


async def give_way() -> None:
    while _is_in_the_way(now := perf_counter()) and _credit.is_left(now):
        await asyncio.sleep(POLL_SECONDS)
        _credit.spend(now, perf_counter())


def _is_in_the_way(now: float) -> bool:
    if (own := _owner.get()) is not None:
        for came_at, owner in reversed(_under_way.values()):
            if came_at < now - NEW_SECONDS:
                break
            if owner != own:
                return True
    return False


class _Credit:
    """How long work may still wait. Time in which several wait is counted once."""

    def __init__(self) -> None:
        self._seconds, self._earned_until, self._spent_until = MAX_CREDIT_SECONDS, 0.0, 0.0

    def is_left(self, now: float) -> bool:
        earned, self._earned_until = (now - self._earned_until) * WAITING_SHARE, now
        self._seconds = min(self._seconds + earned, MAX_CREDIT_SECONDS)
        return self._seconds > 0

    def spend(self, start: float, end: float) -> None:
        self._seconds -= end - max(start, self._spent_until)
        self._spent_until = end


_credit = _Credit()
