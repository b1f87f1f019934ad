"""L3: the persona."""

from memory_es.domain import layout, persona, revisions
from memory_es.domain.events import LinesRejected
from memory_es.domain.retyping import retype
from memory_es.domain.scenes import EMPTY, PERSONA
from memory_es.operations.call import Call
from memory_es.operations.conversation import Total
from memory_es.operations.fields import Document, Reading, Version, Writing
from memory_es.operations.scenario import (
    NO_CONTENT,
    Content,
    ReadDocument,
    Written,
    content_of,
    shelf_with,
    written,
)
from memory_es.operations.table import operation
from memory_es.store.transaction import Change


@operation("core/read", "read", cached=True)
async def read(call: Call, request: ReadDocument) -> Content:
    """Read the persona. If a run wrote it last, the scene navigation follows."""
    shelf = await shelf_with(call, PERSONA, request.version)
    if (entry := shelf.persona) is None:
        return NO_CONTENT
    return content_of(
        call, entry, layout.persona_text(await call.shelves.scene(entry), shelf.scenes)
    )


@operation("core/count", "read", cached=True)
async def count(call: Call, request: Reading) -> Total:
    """1 if there is a persona with any text, else 0."""
    entry = (await call.shelf()).persona
    return {
        "total": int(entry is not None and bool((await call.shelves.scene(entry)).body.strip()))
    }


class WritePersona(Writing):
    content: Document
    expected_version: Version | None = None


async def type_persona(change: Change, content: str, expected_version: int | None) -> None:
    shelf = await change.shelf()
    old = shelf.persona
    revisions.check_version("the persona", old.version if old else 0, expected_version)
    body = layout.without_navigation(content)
    before = (await change.scene(old)).blocks if old else ()
    blocks = retype(before, body)
    # L3 writes the persona anew each time, so it has to be told what a person took out.
    if not body:
        if old and await change.shelves.rejected():
            change.emit(LinesRejected(()))
    elif deleted := persona.deleted(before, blocks):
        lines = {block.text_id for block in [*await change.shelves.rejected(), *deleted]}
        change.emit(LinesRejected(tuple(sorted(lines))))
    revisions.write(change, shelf, EMPTY, blocks, by_person=True, continuing=old)


@operation("core/write", "write")
async def write(call: Call, request: WritePersona) -> Written:
    """Create or replace the persona. A navigation section and outer white space are cut off."""
    events = await call.write(lambda c: type_persona(c, request.content, request.expected_version))
    return written(call, events)
