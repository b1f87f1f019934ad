"""Writes that wait in memory while the database is away, to be made in order when it is back.

If the process stops first, it leaves its turns in the data directory for the next.
"""

import asyncio
import logging
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from memory_es import metrics
from memory_es.domain.errors import Unavailable
from memory_es.domain.profile import Profile
from memory_es.operations.framework.services import Services
from memory_es.server.proxy import saved_turns
from memory_es.server.proxy.capture import store_exchange
from memory_es.server.proxy.chains import Chain
from memory_es.server.proxy.saved_turns import SavedTurn
from memory_es.store.log.transaction import Origin

RETRY_SECONDS = 0.25
MIN_BYTES = 4096  # the least that a write counts as, which bounds their number too

Write = Callable[[], Awaitable[None]]

log = logging.getLogger(__name__)


class _Held(NamedTuple):
    write: Write
    size: int
    turn: SavedTurn | None


class Backlog:
    """Each profile has its own queue, so one that is locked or lags holds up no other."""

    def __init__(self, services: Services) -> None:
        self._tasks, self._folder = services.tasks, services.data_dir.held
        self._free_bytes = services.settings.proxy.max_held_megabytes * 2**20
        self._queues: dict[Profile, deque[_Held]] = {}
        for turn in saved_turns.take(self._folder):
            given = (turn.session, Origin(turn.actor, turn.request_id), turn.exchange, turn.said)
            write = partial(store_exchange, services, *given, Chain(), erasures=None)
            self._hold(turn.session.profile, _Held(write, 0, turn))

    async def write(
        self, profile: Profile, write: Write, size: int, turn: SavedTurn | None = None
    ) -> None:
        """Now, or else later. `write` must be safe to repeat. Raises if there is no room."""
        if profile not in self._queues:
            with suppress(Unavailable):
                return await write()
        if (size := size + MIN_BYTES) > self._free_bytes:
            raise Unavailable("the database is away, and proxy.maxHeldMegabytes are used up")
        return self._hold(profile, _Held(write, size, turn))

    def _hold(self, profile: Profile, held: _Held) -> None:
        self._free_bytes -= held.size
        if not self._queues:
            self._tasks.spawn(self._drain()).add_done_callback(self._save)
        self._queues.setdefault(profile, deque()).append(held)

    async def _drain(self) -> None:
        log.warning("proxy: turns are held until the database takes them")
        while self._queues:
            profile = next(iter(self._queues))
            try:
                await self._write_all(self._queues[profile])
            except Unavailable:
                await asyncio.sleep(RETRY_SECONDS)
            if rest := self._queues.pop(profile):
                self._queues[profile] = rest  # behind the others

    async def _write_all(self, queue: deque[_Held]) -> None:
        while queue:
            try:
                await queue[0].write()
            except Unavailable:
                raise
            except Exception:
                metrics.PROXY_CAPTURE_FAILURES.inc()
                log.exception("proxy: a held turn could not be stored")
            self._free_bytes += queue.popleft().size

    def _save(self, draining: "asyncio.Task[None]") -> None:
        for profile, queue in self._queues.items() if draining.cancelled() else ():
            if turns := [held.turn for held in queue if held.turn]:
                log.warning("proxy: %d held turns wait for the next start", len(turns))
                saved_turns.save(self._folder, profile, turns)
