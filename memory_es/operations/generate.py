"""Starting runs by hand, and asking when the next one is due."""

import asyncio
from typing import Literal

from pydantic import Field
from typing_extensions import TypedDict

from memory_es.domain import schedule
from memory_es.domain.events import Layer
from memory_es.domain.times import stamp
from memory_es.operations.call import Call
from memory_es.operations.fields import STRICT, InProfile
from memory_es.operations.table import operation
from memory_es.pipeline.demand import Demand
from memory_es.store.runs import Status


class Generate(InProfile):
    model_config = STRICT

    wait: bool = Field(True, description="If false, answer at once, while the run goes on.")


class Generated(TypedDict):
    run_id: str
    status: Status | Literal["queued"]
    error: str | None


async def _generate(call: Call, layer: Layer, request: Generate) -> Generated:
    demand = Demand(call.services.runner, call.profile, layer, call.key.actor)
    run = await demand.try_start(demand.first_run_id)
    work = call.services.tasks.spawn(demand.meet(run))
    if not request.wait:
        status: Literal["running", "queued"] = "running" if run else "queued"
        return {"run_id": demand.first_run_id, "status": status, "error": None}
    outcome = await asyncio.shield(work)
    return {"run_id": outcome.run_id, "status": outcome.status, "error": outcome.error}


@operation("l1/generate", "write")
async def generate_l1(call: Call, request: Generate) -> Generated:
    """Extract atoms now from the unread messages of all users and sessions."""
    return await _generate(call, "l1", request)


@operation("l2/generate", "write")
async def generate_l2(call: Call, request: Generate) -> Generated:
    """Work new and corrected atoms into the scenes now."""
    return await _generate(call, "l2", request)


@operation("l3/generate", "write")
async def generate_l3(call: Call, request: Generate) -> Generated:
    """Write the persona now, if the scenes have changed."""
    return await _generate(call, "l3", request)


class AskTimer(InProfile):
    model_config = STRICT


class TimerInfo(TypedDict):
    armed: bool
    running: bool
    next_fire_at: str | None
    next_fire_in_seconds: float | None
    reason: str


@operation("l2/timer", "read")
async def timer(call: Call, request: AskTimer) -> TimerInfo:
    """When the next L2 run is due, and why."""
    state, rules = call.head.state, call.store.rules
    due = schedule.l2_due(state, rules)
    seconds = due and round(max(0.0, (due.at - call.store.clock()).total_seconds()), 3)
    return {
        "armed": due is not None,
        "running": state.l2.running is not None,
        "next_fire_at": due and stamp(due.at),
        "next_fire_in_seconds": seconds,
        "reason": schedule.explain(state, rules),
    }
