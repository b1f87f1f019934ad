"""L0: messages."""

import os
from collections import defaultdict
from functools import partial
from typing import Annotated, NotRequired, Self

from pydantic import BeforeValidator, Field, model_validator
from typing_extensions import TypedDict

from memory_es.domain import atoms, messages, metadata
from memory_es.domain.atoms import Atom
from memory_es.domain.errors import Invalid
from memory_es.domain.events import Event, MessagesAdded, MessagesDeleted, RecordedEvent, Role
from memory_es.domain.messages import Message, NewMessage
from memory_es.domain.profile import DEFAULT
from memory_es.domain.times import stamp
from memory_es.operations.framework.call import Call
from memory_es.operations.framework.fields import (
    ID_FIELDS,
    Filtered,
    ForAudience,
    Id,
    Labelled,
    LocalTime,
    Paged,
    ReadRequest,
    Time,
    TimeRange,
    Writing,
)
from memory_es.operations.framework.previews import Previewed
from memory_es.operations.framework.table import operation
from memory_es.operations.memory.provider_messages import (
    Content,
    ProviderItem,
    contents,
    skipped,
    spoken,
)
from memory_es.store.log.transaction import SHARE, Decide, UnitOfWork
from memory_es.store.postgres.statements import chunks
from memory_es.store.queries import atoms as stored_atoms
from memory_es.store.queries import messages as stored


def _trimmed(ids: object) -> object:
    if not isinstance(ids, list) or len(ids) > 5000 or not all(isinstance(id, str) for id in ids):
        return ids
    return list(dict.fromkeys(id.strip() for id in ids if id.strip()))


Targets = Annotated[list[Id], Field(min_length=1, max_length=5000), BeforeValidator(_trimmed)]


def new_message_id() -> str:
    return f"msg-{os.urandom(8).hex()}"


class Said(Labelled):
    role: Role
    content: Content
    timestamp: LocalTime | None = Field(
        None, description="When it was said, in the speaker's zone."
    )
    recorded_at: Time | None = Field(None, description="When it was recorded; by default, now.")


# None stands for an item in which nobody speaks, such as a tool's result.
Item = Annotated[Said | None, BeforeValidator(spoken, json_schema_input_type=Said | ProviderItem)]


class AddMessages(Labelled, ForAudience, Writing):
    absent_if_empty = ID_FIELDS - {"session_id"}

    messages: Annotated[list[Item], Field(min_length=1, max_length=100)]

    def metadata_of(self, message: Said) -> str:
        try:
            return metadata.overlaid(self.metadata or "", message.metadata or "")
        except ValueError as error:
            raise Invalid(f"metadata: with the batch's, a message's {error}") from None


class Accepted(TypedDict):
    accepted_ids: list[str]
    accepted_versions: list[str]
    total_count: int
    skipped_count: int  # tool calls and results, and other parts that are not text


@operation("conversation/add", "write", write_only=True)
async def add(call: Call, request: AddMessages) -> Accepted:
    """Store messages, all or none. Of content parts and tool turns, only the text is kept."""

    async def decide(uow: UnitOfWork) -> None:
        audience = call.viewer.for_speech(request.audience, uow.state.sharing)
        new = [
            NewMessage(
                new_message_id(),
                m.role,
                text,
                m.timestamp,
                m.recorded_at,
                audience,
                request.metadata_of(m),
            )
            for m in request.messages
            if m
            for text in contents(m.content)
        ]
        if new:
            session, task = request.session_id or DEFAULT, request.task_id or ""
            add_all = partial(messages.add, uow, call.user, session, task, new)
            size = sum([len(message.content) for message in new])
            await uow.compute(add_all, size if size > SHARE else 0)  # it counts its own work

    added = (r.event for r in await call.write(decide) if isinstance(r.event, MessagesAdded))
    ids = [message.id for event in added for message in event.messages]
    return {
        "accepted_ids": ids,
        "accepted_versions": ["v1"] * len(ids),
        "total_count": len(ids),
        "skipped_count": sum([skipped(m.content) if m else 1 for m in request.messages]),
    }


class CountMessages(Filtered, ReadRequest, TimeRange):
    pass


class QueryMessages(CountMessages, Paged):
    pass


class MessageItem(TypedDict):
    id: str
    session_id: str
    team_id: str
    user_id: str
    agent_id: str
    task_id: str
    role: Role
    content: str
    timestamp: str
    recorded_at: str
    metadata: NotRequired[dict[str, metadata.Value]]


class MessagePage(TypedDict):
    messages: list[MessageItem]
    total: int


class Total(TypedDict):
    total: int


def message_item(call: Call, message: Message) -> MessageItem:
    item: MessageItem = {
        "id": message.id,
        "session_id": message.session,
        "team_id": call.team or DEFAULT,
        "user_id": message.user,
        "agent_id": call.profile.agent,
        "task_id": message.task,
        "role": message.role,
        "content": message.content,
        "timestamp": stamp(message.said_at),
        "recorded_at": stamp(message.recorded_at),
    }
    if message.metadata:
        item["metadata"] = metadata.as_object(message.metadata)
    return item


def _filters(call: Call, request: CountMessages) -> stored.MessageFilters:
    return {
        "user": call.user,
        "session": request.session_id,
        "task": request.task_id,
        "start": request.time_start,
        "end": request.time_end,
        "where": request.where,
    }


@operation("conversation/query", "read", cached=True)
async def query(call: Call, request: QueryMessages) -> MessagePage:
    """List the user's messages, newest first."""
    filters = _filters(call, request)
    found = await stored.find(
        call.db, call.profile, call.number, request.limit, request.offset, **filters
    )
    is_whole = not request.offset and len(found) < request.limit
    total = (
        len(found)
        if is_whole
        else await stored.count(call.db, call.profile, call.number, **filters)
    )
    return {"messages": [message_item(call, message) for message in found], "total": total}


@operation("conversation/count", "read", cached=True)
async def count(call: Call, request: CountMessages) -> Total:
    """Count the user's messages."""
    return {
        "total": await stored.count(call.db, call.profile, call.number, **_filters(call, request))
    }


class DeleteMessages(Previewed, Writing):
    from_headers = ID_FIELDS - {"session_id"}  # a target is never taken from a header

    message_ids: Targets | None = None
    session_ids: Annotated[list[Id], Field(min_length=1, max_length=100)] | None = None

    @model_validator(mode="after")
    def _has_a_target(self) -> Self:
        if not (self.message_ids or self.session_ids or self.session_id):
            raise ValueError("one of message_ids, session_ids and session_id is required")
        return self


class Deleted(TypedDict):
    deleted_count: int
    preview: NotRequired[str]  # of a dry run, for `expected_preview`


async def carry_out(
    call: Call, request: Previewed, decide: Decide, *, alone: bool = False
) -> tuple[list[RecordedEvent], list[Event], str]:
    """A deletion's stored events, those that it is or would be made of, and its preview."""
    planned, preview = list[Event](), ""

    async def checked(uow: UnitOfWork) -> None:
        nonlocal planned, preview
        first = len(uow.events)
        await decide(uow)
        planned = [event for event, _ in uow.events[first:]]
        if request.dry_run or request.expected_preview:
            preview = request.preview_of(call.profile, planned)
        if request.dry_run:
            del uow.events[first:]

    origin = call.origin._replace(key=None) if request.dry_run else call.origin
    recorded = await call.store.write(call.profile, origin, checked, alone=alone)
    return recorded, planned if request.dry_run else [r.event for r in recorded], preview


@operation("conversation/delete", "write")
async def delete(call: Call, request: DeleteMessages) -> Deleted:
    """Hide messages, and the atoms that rest on them alone. They stay in the history."""
    named = [*(request.session_ids or ()), *filter(None, [request.session_id])]
    sessions = [*named, *(session.strip() for session in named)]
    own: stored.MessageFilters = {"user": call.user, "task": request.task_id}

    async def decide(uow: UnitOfWork) -> None:
        found = []
        if request.message_ids:
            found += await stored.live_ids(
                uow.db, call.profile, **own | {"ids": request.message_ids}
            )
        if sessions:
            found += await stored.live_ids(uow.db, call.profile, **own | {"sessions": sessions})
        by_session = defaultdict(list)
        for session, id in dict.fromkeys(found):
            by_session[session].append(id)
        for session, ids in by_session.items():
            uow.emit(MessagesDeleted(call.user, session, tuple(ids)))
        atoms.remove(uow, await _resting_on(uow, {id for _, id in found}))

    _, events, preview = await carry_out(call, request, decide, alone=bool(sessions))
    count = sum(len(event.ids) for event in events if isinstance(event, MessagesDeleted))
    answer: Deleted = {"deleted_count": count}
    return {**answer, "preview": preview} if request.dry_run else answer


async def _resting_on(uow: UnitOfWork, ids: set[str]) -> list[Atom]:
    """The atoms that cite these messages, and no other that is still there."""
    db, profile, citing = uow.db, uow.head.profile, dict[str, Atom]()
    for part in chunks(ids):
        citing |= {
            a.id: a for a in await stored_atoms.find(db, profile, uow.head.number, citing=part)
        }
    left = set[str]()
    for part in chunks({id for atom in citing.values() for id in atom.messages} - ids):
        left.update(id for _, id in await stored.live_ids(db, profile, ids=part))
    return [atom for atom in citing.values() if left.isdisjoint(atom.messages)]
