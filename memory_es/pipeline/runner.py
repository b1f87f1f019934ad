"""Starting, committing and failing runs.

A run appends "started", works outside any transaction, and then commits all its changes together
with "completed", or else only "failed". So nobody sees half a run, and only a completed run moves a
cursor. Whether a run may start or commit is decided in the same write that appends its event, so
any number of processes can try.
"""

import asyncio
import logging
import secrets
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from memory_es import metrics
from memory_es.domain import events as e
from memory_es.domain import schedule
from memory_es.domain.editor import InvalidEdit
from memory_es.domain.errors import Conflict, Refusal, Unavailable
from memory_es.domain.profile import Profile
from memory_es.domain.text import storable
from memory_es.pipeline import bisection, l1, l2, l3, leases
from memory_es.pipeline.extractor import Extractor
from memory_es.pipeline.run import Commit, EndpointDown, InvalidOutput, Run
from memory_es.search.indexes import IndexCache
from memory_es.settings import Settings
from memory_es.store import pacing
from memory_es.store.log.heads import Head
from memory_es.store.log.transaction import Decide, Origin, UnitOfWork
from memory_es.store.queries import backlog
from memory_es.store.queries.runs import Status
from memory_es.store.store import Store

PIPELINE = "pipeline"  # the actor of scheduled runs, and of whatever any run writes
IMMEDIATE_RETRIES = 3  # of an interrupted run, before back-off begins

_WORK = {"l1": l1.work, "l2": l2.work, "l3": l3.work}

log = logging.getLogger(__name__)


class LeaseHeld(Exception):
    """Another run of this layer holds the lease."""


class RunOutcome(NamedTuple):
    run_id: str
    status: Status
    more: bool = False  # input is left
    fault: e.Fault | None = None
    error: str | None = None


def new_run_id() -> str:
    return f"run-{secrets.token_hex(8)}"


class Runner:
    def __init__(
        self, store: Store, settings: Settings, extractor: Extractor, indexes: IndexCache
    ) -> None:
        self.extractor = extractor
        self._store = store
        self._settings = settings
        self._indexes = indexes

    async def run_if_due(
        self, profile: Profile, layer: e.Layer, due: datetime | None = None
    ) -> RunOutcome | None:
        with suppress(LeaseHeld):
            if run := await self.start(profile, layer, Origin(PIPELINE, new_run_id())):
                if due:
                    late = (self._store.clock() - due).total_seconds()
                    metrics.LATENESS.labels(layer).observe(max(0, late))
                return await self.finish(run)
        return None

    async def start(
        self,
        profile: Profile,
        layer: e.Layer,
        origin: Origin,
        trigger: str | None = None,
        scope: Mapping[str, str] = {},
    ) -> Run | None:
        """Start the run whose id is `origin.cause`. Without a `trigger`, only if one is due."""
        store, started = self._store, list[Run]()

        async def decide(uow: UnitOfWork) -> None:
            started.clear()
            if uow.state.layer(layer).running:
                raise LeaseHeld
            reason = trigger or await self._due_trigger(uow, layer)
            if reason and not writing.cancelled():
                uow.emit(e.RunStarted(origin.cause, layer, reason, self.extractor.name))
                run = self._new_run(
                    origin.cause, uow.head, layer, reason, scheduled=trigger is None, scope=scope
                )
                started.append(run)

        await self._end_abandoned(profile, layer)
        writing = store.write(profile, origin, decide)
        try:
            await writing
        except asyncio.CancelledError:
            for run in started:  # the write may still commit, although we stopped waiting
                await self._release(run)
            raise
        return started[0] if started else None

    def unlogged(self, head: Head, layer: e.Layer, trigger: str) -> Run:
        """A run that never appears in the log, for dry runs and health checks."""
        return self._new_run(new_run_id(), head, layer, trigger, scheduled=False, scope={})

    def _new_run(
        self,
        id: str,
        head: Head,
        layer: e.Layer,
        trigger: str,
        *,
        scheduled: bool,
        scope: Mapping[str, str],
    ) -> Run:
        return Run(
            id=id,
            layer=layer,
            trigger=trigger,
            head=head,
            store=self._store,
            indexes=self._indexes,
            rules=self._store.rules,
            settings=self._settings,
            scheduled=scheduled,
            scope=scope,
        )

    async def finish(self, run: Run) -> RunOutcome:
        """Do the work of a started run and commit it, or log why it failed."""
        pacing.work_for(run.head.profile)
        renewing = asyncio.create_task(leases.keep_renewing(run))
        began = time.perf_counter()
        try:
            return await self._commit(run, await _WORK[run.layer](run, self.extractor))
        except asyncio.CancelledError:
            await self._release(run)
            raise
        except (Conflict, Unavailable) as error:
            return await self._fail(run, "interrupted", str(error))
        except EndpointDown as error:
            return await self._fail(run, "endpoint", str(error), error.retry_at)
        except (InvalidOutput, InvalidEdit) as error:
            return await self._fail(run, "input", str(error))
        except Exception as error:
            log.exception("%s run %s failed", run.layer, run.id)
            return await self._fail(run, "input", f"unexpected {type(error).__name__}")
        finally:
            renewing.cancel()
            metrics.RUN_TIMES.labels(run.layer).observe(time.perf_counter() - began)

    async def _release(self, run: Run) -> None:
        """End a cancelled run now, so that other processes need not wait for its lease."""
        with suppress(Refusal, TimeoutError):
            async with asyncio.timeout(2):
                await self._fail(run, "interrupted", "the process was stopped")

    async def _due_trigger(self, uow: UnitOfWork, layer: e.Layer) -> str | None:
        """Why a run of this layer is due, or None. Also stops the L2 timer of an idle profile."""
        state, rules, now = uow.state, self._store.rules, uow.now
        retry_at = state.layer(layer).retry_at
        if not rules.extraction or (retry_at and retry_at > now):
            return None
        if layer == "l1":
            sessions = await backlog.sessions(uow.db, rules, uow.head.profile, 1, due_by=now)
            if sessions:
                return sessions[0].trigger
            return "queue" if state.l1.waiting else None
        if layer == "l3":
            is_outdated = state.persona_until and state.persona_until <= now
            return state.persona_trigger or ("outdated" if is_outdated else None)
        if (due := schedule.l2_due(state, rules)) is None or due.at > now:
            return None
        if schedule.should_stop(state, rules, now):
            uow.emit(e.TimerStopped())
            return None
        return "after_l1" if due.why == "min_interval" else due.why

    async def _end_abandoned(self, profile: Profile, layer: e.Layer) -> None:
        """Record the end of a run whose worker has died."""
        if running := (await self._store.head(profile)).state.layer(layer).running:

            async def decide(uow: UnitOfWork) -> None:
                if await leases.expires_at(uow.db, uow.head, layer, uow.now):
                    raise LeaseHeld
                if _is_running(uow, layer, running.id):
                    _emit_failure(uow, layer, running.id, "interrupted", "its worker was lost")

            await self._end(profile, running.id, decide)

    async def _commit(self, run: Run, commit: Commit | None) -> RunOutcome:
        async def decide(uow: UnitOfWork) -> None:
            lease_expiry = await leases.expires_at(uow.db, uow.head, run.layer, uow.now)
            if not (lease_expiry and _is_running(uow, run.layer, run.id)):
                raise Conflict("its lease ran out")
            if uow.state.erased != run.head.state.erased:
                raise Conflict("texts were erased during the run")
            record_calls(uow, run)
            uow.emit(await commit(uow) if commit else e.RunSkipped(run.id, run.layer))

        recorded = await self._end(run.head.profile, run.id, decide)
        if isinstance(end := recorded[-1].event, e.RunCompleted):
            return RunOutcome(run.id, "completed", end.more)
        return RunOutcome(run.id, "skipped")

    async def _fail(
        self, run: Run, fault: e.Fault, error: str, not_before: datetime | None = None
    ) -> RunOutcome:
        async def decide(uow: UnitOfWork) -> None:
            if _is_running(uow, run.layer, run.id):  # else it has ended already
                record_calls(uow, run)
                _emit_failure(uow, run.layer, run.id, fault, error, run.scratch.inputs, not_before)

        await self._end(run.head.profile, run.id, decide)
        return RunOutcome(run.id, "failed", fault=fault, error=error)

    async def _end(self, profile: Profile, run_id: str, decide: Decide) -> list[e.RecordedEvent]:
        """Write the end of a run. Metrics count only committed ends, so each run counts once."""
        recorded = await self._store.write(profile, Origin(PIPELINE, run_id), decide)
        for end in (r.event for r in recorded):
            if isinstance(end, e.RunCompleted | e.RunSkipped | e.RunFailed):
                status, fault = end.type.removeprefix("run."), getattr(end, "fault", None)
                metrics.RUNS.labels(end.layer, status, fault or "").inc()
                facts = {"run_id": run_id, "layer": end.layer, "status": status, "fault": fault}
                level = logging.INFO if fault else logging.DEBUG
                log.log(level, "a run ended", extra=facts | {"profile_id": profile.id})
        return recorded


def _is_running(uow: UnitOfWork, layer: e.Layer, run_id: str) -> bool:
    running = uow.state.layer(layer).running
    return running is not None and running.id == run_id


def record_calls(uow: UnitOfWork, run: Run) -> None:
    """Log the run's model calls. After an erasure, drop their answers: they may quote it."""
    intact = uow.state.erased == run.head.state.erased
    for call, answer in run.scratch.calls:
        uow.emit(replace(call, answer=uow.store_text(answer if intact else "")))


def _emit_failure(
    uow: UnitOfWork,
    layer: e.Layer,
    run_id: str,
    fault: e.Fault,
    error: str,
    inputs: tuple[str, ...] = (),
    not_before: datetime | None = None,
) -> None:
    state = uow.state.layer(layer)
    suspects = bisection.after_failure(state.suspects, fault, inputs)
    wait = schedule.backoff(state.failures)
    if fault == "input":
        wait = bisection.retry_delay(state.failures, suspects if inputs else None)
    elif fault == "interrupted":  # back-off begins after the immediate retries
        wait = schedule.backoff(max(0, state.failures - IMMEDIATE_RETRIES))
    retry_at: datetime | None = max(uow.now + wait, not_before or uow.now)
    if fault == "interrupted" and state.failures < IMMEDIATE_RETRIES:
        retry_at = None
    text = uow.store_text(storable(error))
    uow.emit(e.RunFailed(run_id, layer, fault, text, retry_at, inputs, suspects))
