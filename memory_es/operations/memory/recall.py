"""One block of memory for a prompt."""

import asyncio
from typing import Annotated, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from memory_es.audit.injections import without_ids
from memory_es.domain.events import Audience
from memory_es.domain.scenes import PERSONA
from memory_es.operations.framework.call import Call
from memory_es.operations.framework.fields import (
    STORABLE,
    STRICT,
    Filtered,
    Limit,
    ReadRequest,
    Valid,
)
from memory_es.operations.framework.table import operation
from memory_es.operations.memory.recording import record
from memory_es.search.block import PARTS, Held, Part, build_block
from memory_es.search.block.explanation import Explanation, explain
from memory_es.search.query import SearchScope
from memory_es.settings.search import Budget
from memory_es.store.injections.records import Door


class Recall(Filtered, ReadRequest, Valid):
    model_config = STRICT

    query: Annotated[str, Field(min_length=1, description="A turn, of any length."), STORABLE]
    budget_chars: Budget | None = Field(None, description="By default, `recall.budgetChars`.")
    layers: Annotated[list[Part], Field(min_length=1, max_length=len(PARTS))] | None = Field(
        None, description="By default, all."
    )
    limit: Limit | None = Field(
        None, description="The most atoms, and the most messages. By default, as many as fit."
    )
    held: str = Field("", description="Text that the prompt has already. It is not given again.")
    explain: bool = Field(False, description="Say why each line is there, and what just missed.")


class RecalledDocument(TypedDict):
    version: int
    abridged: bool
    audience: Audience


class RecalledScene(RecalledDocument):
    path: str


class Recalled(TypedDict):
    context: str
    persona: RecalledDocument | None
    scenes: list[RecalledScene]
    atom_ids: list[str]
    message_ids: list[str]
    explanation: NotRequired[Explanation]


@operation("recall", "read", for_prompt=True)
async def recall(call: Call, request: Recall) -> Recalled:
    """Build one block for a prompt: standing rules, and what bears on the query in any layer.

    It spans all sessions, stays within the budget, and is empty if there is nothing to say.
    """
    return await recall_through("recall", call, request)


async def recall_through(door: Door, call: Call, request: Recall) -> Recalled:
    defaults = call.services.settings.recall
    recalled = await build_block(
        call.services.search,
        call.head,
        call.viewer,
        request.query,
        request.budget_chars or defaults.budget_chars,
        layers=request.layers or PARTS,
        limit=request.limit or defaults.max_results,
        scope=SearchScope(
            call.number, task=request.task_id, valid_at=call.valid_at, where=request.where
        ),
        held=Held(texts=[request.held]) if request.held else None,
    )
    block, session = without_ids(recalled.block), request.session_id
    stored = record(call, door, block, request.query, session, matched=recalled.has_match)
    await asyncio.sleep(0)  # the record goes out, and is committed while the answer is written
    documents: dict[str, RecalledDocument] = {}
    for scene, excerpt in zip(recalled.documents, recalled.block.excerpts, strict=True):
        audience = call.viewer.name_of(scene.revision.audience)
        documents.setdefault(  # of two personas, the asker's own comes first
            scene.revision.path,
            {"version": excerpt.version, "abridged": excerpt.is_abridged, "audience": audience},
        )
    answer: Recalled = {
        "context": recalled.text,
        "persona": documents.pop(PERSONA, None),
        "scenes": [{"path": path, **document} for path, document in documents.items()],
        "atom_ids": recalled.atom_ids,
        "message_ids": recalled.block.message_ids,
    }
    if request.explain:
        answer["explanation"] = explain(recalled.question, recalled.candidates)
    await stored
    return answer
