"""Starting runs when they are due.

APScheduler is only the alarm clock. Its jobs are derived from the log, at start and whenever a
profile gets new events, and hold no state: a job that fires only makes us read the log again. So an
early or lost alarm is harmless, and a restart loses nothing.
"""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import get_args

from apscheduler.jobstores.base import JobLookupError
from apscheduler.schedulers.asyncio import AsyncIOScheduler

from memory_es.domain import schedule
from memory_es.domain.errors import Unavailable
from memory_es.domain.events import Layer
from memory_es.domain.profile import Profile
from memory_es.domain.times import EPOCH
from memory_es.pipeline.circuit_breaker import CircuitBreaker
from memory_es.pipeline.leases import LEASE
from memory_es.pipeline.runner import Runner
from memory_es.store import pacing
from memory_es.store.log.heads import Head
from memory_es.store.queries import backlog
from memory_es.store.store import Store
from memory_es.store.tasks import Tasks

LAYERS: tuple[Layer, ...] = get_args(Layer)
RECHECK_INTERVAL = timedelta(seconds=1)

Slot = tuple[Profile, Layer]

log = logging.getLogger(__name__)


async def due_times(store: Store, heads: Sequence[Head]) -> dict[Slot, datetime]:
    """When to check each layer of these profiles next. Layers with nothing to do are absent."""
    rules, now, times = store.rules, store.clock(), {}
    profiles = [head.profile for head in heads]
    unread = await backlog.due_times(store.db, rules, profiles) if rules.extraction else {}
    for head in heads:
        state, l2 = head.state, schedule.l2_due(head.state, rules)
        l1 = EPOCH if rules.extraction and state.l1.waiting else unread.get(head.profile.id)
        l3 = (EPOCH if state.persona_trigger else state.persona_until) if rules.extraction else None
        for layer, due in zip(LAYERS, (l1, l2 and l2.at, l3), strict=True):
            layer_state = state.layer(layer)
            if layer_state.running:  # check when its lease expires, in case its worker has died
                times[head.profile, layer] = max(
                    layer_state.running.started_at + LEASE, now + RECHECK_INTERVAL
                )
            elif due:
                times[head.profile, layer] = max(due, layer_state.retry_at or due)
    return times


class Scheduler:
    def __init__(self, store: Store, runner: Runner) -> None:
        self.alarms = AsyncIOScheduler(
            timezone=UTC,
            job_defaults={"misfire_grace_time": None},  # by default a late job is dropped
        )
        self._store, self._runner = store, runner
        self._alarm_times: dict[Slot, datetime] = {}
        self._working: dict[Slot, bool] = {}  # True if new events came while the slot was busy
        self._in_line: dict[Slot, asyncio.Task[None]] = {}  # those that wait for an ordinary turn
        self._tasks = Tasks()
        self._closing: asyncio.Task[None] | None = None
        self._breaker = CircuitBreaker(store, runner.extractor)
        limits = runner.extractor.limits
        self._concurrency = {layer: asyncio.Semaphore(limits.runs) for layer in LAYERS}
        self._concurrency["l2"] = asyncio.Semaphore(max(limits.runs, limits.l2_runs))
        self._urgent_concurrency = asyncio.Semaphore(limits.runs)

    def start(self) -> None:
        self.alarms.start()
        self._tasks.spawn(self._watch_the_wall_clock())
        self._tasks.spawn(self._breaker.end_pauses_of_other_extractors())

    async def close(self) -> None:
        """Safe to call twice. Cancelling a run a second time would abort its final write."""
        self._closing = self._closing or asyncio.create_task(self._close())
        await asyncio.shield(self._closing)

    async def _close(self) -> None:
        if self.alarms.running:
            self.alarms.shutdown(wait=False)
        await self._tasks.close()

    async def plan(self, heads: list[Head]) -> None:
        """Set the alarms of profiles that have new events."""
        times = await due_times(self._store, heads)
        for head in heads:
            is_urgent = bool(head.state.urgent and self._store.rules.extraction)
            pacing.set_urgent(head.profile, is_urgent)
            if is_urgent and (waiting := self._in_line.pop((head.profile, "l1"), None)):
                waiting.cancel()  # it begins anew below, in the shorter line
                del self._working[head.profile, "l1"]
        for slot in [(head.profile, layer) for head in heads for layer in LAYERS]:
            if slot in self._working:
                self._working[slot] = True
            else:
                self._set_alarm(slot, times.get(slot))

    def _set_alarm(self, slot: Slot, at: datetime | None) -> None:
        profile, layer = slot
        job, current = f"{profile.id}/{layer}", self._alarm_times.get(slot)
        if at is None or at <= self._store.clock():
            if self._alarm_times.pop(slot, None):
                with suppress(JobLookupError):  # it has just fired
                    self.alarms.remove_job(job)
            if at is not None:
                self._begin(slot, at)
        elif current is None or at < current:  # an alarm that fires early is simply set again
            self._alarm_times[slot] = at
            self.alarms.add_job(
                self._on_alarm, "date", run_date=at, args=[slot, at], id=job, replace_existing=True
            )

    async def _on_alarm(self, slot: Slot, at: datetime) -> None:
        self._alarm_times.pop(slot, None)
        self._begin(slot, at)

    def _begin(self, slot: Slot, due: datetime) -> None:
        if slot not in self._working and not self._closing:
            self._working[slot] = False
            profile, layer = slot
            if layer == "l1" and pacing.is_urgent(profile):
                self._tasks.spawn(self._work(slot, due, self._urgent_concurrency))
            else:
                work = self._work(slot, due, self._concurrency[layer])
                self._in_line[slot] = self._tasks.spawn(work)

    async def _work(self, slot: Slot, due: datetime, turn: asyncio.Semaphore) -> None:
        profile, layer = slot
        try:
            async with turn:
                self._in_line.pop(slot, None)
                async with self._breaker.admit(layer):
                    await self._runner.run_if_due(profile, layer, due if due > EPOCH else None)
            self._working[slot] = True
            while self._working[slot]:
                self._working[slot] = False
                at = (await due_times(self._store, [await self._store.head(profile)])).get(slot)
        except Exception as error:
            if not isinstance(error, Unavailable):
                log.exception("cannot run %s of %s", layer, profile)
            at = self._store.clock() + RECHECK_INTERVAL
        del self._working[slot]
        self._set_alarm(slot, at)

    async def _watch_the_wall_clock(self) -> None:
        """Wake APScheduler regularly: event loop timers stop while the host is suspended."""
        while True:
            await asyncio.sleep(RECHECK_INTERVAL.total_seconds())
            self.alarms.wakeup()
