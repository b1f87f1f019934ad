"""The log of a profile."""

from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from memory_es.audit.describe import EventItem, describe
from memory_es.operations.call import Call
from memory_es.operations.fields import STRICT, Id, InProfile, Number, TimeRange
from memory_es.operations.table import operation
from memory_es.store import log


class ListEvents(InProfile, TimeRange):
    model_config = STRICT

    after: Number = Field(0, description="Start after this event number.")
    limit: Annotated[int, Field(ge=1, le=1000)] = 100
    type: Id | None = None
    actor: Id | None = None
    run_id: Id | None = None


class EventList(TypedDict):
    events: list[EventItem]
    next_after: int | None
    head: int


@operation("events/list", "audit")
async def list_events(call: Call, request: ListEvents) -> EventList:
    """List events, oldest first. While `next_after` is not null, more may follow it."""
    found = await log.events(
        call.db,
        call.profile,
        request.after,
        call.number,
        request.limit,
        types=request.type and [request.type],
        actor=request.actor,
        cause=request.run_id,
        start=request.time_start,
        end=request.time_end,
    )
    has_more = len(found) == request.limit and found[-1].number < call.number
    return {
        "events": await describe(call.db, call.profile, call.key, found),
        "next_after": found[-1].number if has_more else None,
        "head": call.number,
    }
