"""The record of runs."""

from typing_extensions import TypedDict

from memory_es.audit.describe import EventItem, describe
from memory_es.domain.errors import NotFound
from memory_es.domain.events import Fault, Layer
from memory_es.domain.times import stamp, stamp_if
from memory_es.operations.call import Call
from memory_es.operations.fields import STRICT, Id, InProfile, Paged
from memory_es.operations.table import operation
from memory_es.store import log, runs


class ListRuns(InProfile, Paged):
    model_config = STRICT

    layer: Layer | None = None
    status: runs.Status | None = None


class RunItem(TypedDict):
    run_id: str
    layer: Layer
    status: runs.Status
    trigger: str
    extractor: str
    started_at: str
    ended_at: str | None
    fault: Fault | None
    error: str | None


class RunList(TypedDict):
    runs: list[RunItem]


def _item(run: runs.RunRecord) -> RunItem:
    return {
        "run_id": run.id,
        "layer": run.layer,
        "status": run.status,
        "trigger": run.trigger,
        "extractor": run.extractor,
        "started_at": stamp(run.started_at),
        "ended_at": stamp_if(run.ended_at),
        "fault": run.fault,
        "error": run.error,
    }


@operation("runs/list", "read")
async def list_runs(call: Call, request: ListRuns) -> RunList:
    """List runs, newest first."""
    filters = {"layer": request.layer, "status": request.status}
    found = await runs.find(call.db, call.profile, request.limit, request.offset, **filters)
    return {"runs": [_item(run) for run in found]}


class NamedRun(InProfile):
    model_config = STRICT

    run_id: Id


class RunDetails(RunItem):
    events: list[EventItem] | None


async def find_run(call: Call, run_id: str) -> runs.RunRecord:
    if not (found := await runs.find(call.db, call.profile, 1, id=run_id)):
        raise NotFound("run_id: this profile has no such run")
    return found[0]


@operation("runs/get", "read")
async def get(call: Call, request: NamedRun) -> RunDetails:
    """One run. With the audit permission, also its events: what it read and what it changed."""
    run = await find_run(call, request.run_id)
    if not call.key.allows("audit"):
        return {**_item(run), "events": None}
    span = (run.started - 1, run.ended or run.started)
    events = await log.events(call.db, call.profile, *span, cause=run.id)
    return {**_item(run), "events": await describe(call.db, call.profile, call.key, events)}
