"""Searching messages, atoms and scenes."""

from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from memory_es.operations.atomic import AtomItem, CountAtoms, atom_item
from memory_es.operations.call import Call
from memory_es.operations.conversation import CountMessages, MessageItem, message_item
from memory_es.operations.fields import STORABLE, Limit, Request
from memory_es.operations.table import operation
from memory_es.search.scope import Scope

MAX_QUERY_CHARS = 2048

Query = Annotated[
    str,
    Field(min_length=1, max_length=MAX_QUERY_CHARS, description="Plain words or a question."),
    STORABLE,
]


class Searching(Request):
    query: Query
    limit: Limit = 5


class SearchMessages(CountMessages, Searching):
    pass


class MessageHit(MessageItem):
    score: float


class MessageHits(TypedDict):
    messages: list[MessageHit]


@operation("conversation/search", "read")
async def search_messages(call: Call, request: SearchMessages) -> MessageHits:
    """Find the user's messages, best first. Scores lie between 0 and 1."""
    times = {"start": request.time_start, "end": request.time_end}
    scope = Scope(call.number, request.session_id, request.task_id, None, **times)
    search = call.services.search
    hits = await search.messages(call.head, call.user, request.query, scope, request.limit)
    return {"messages": [{**message_item(call, hit), "score": score} for hit, score in hits]}


class SearchAtoms(CountAtoms, Searching):
    pass


class AtomHit(AtomItem):
    score: float


class AtomHits(TypedDict):
    items: list[AtomHit]


@operation("atomic/search", "read")
async def search_atoms(call: Call, request: SearchAtoms) -> AtomHits:
    """Find the user's atoms from all sessions, best first. Scores lie between 0 and 1."""
    times = {"start": request.time_start, "end": request.time_end}
    scope = Scope(call.number, request.type, request.task_id, None, **times)
    search = call.services.search
    hits = await search.atoms(call.head, call.user, request.query, scope, request.limit)
    return {"items": [{**atom_item(call, hit), "score": score} for hit, score in hits]}
