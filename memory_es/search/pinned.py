"""Between a block of memory and the pin that names it."""

from collections.abc import Sequence

from memory_es.domain.events import Shown
from memory_es.domain.scenes import Scene
from memory_es.search.block import Context, Excerpt
from memory_es.store.shelves import Shelves


def shown_in(context: Context) -> tuple[Shown, ...]:
    return tuple(
        Shown(excerpt.scene.entry.name.text_id, excerpt.scene.entry.version, excerpt.lines)
        for excerpt in context.documents
    )


async def scenes_of(shelves: Shelves, documents: Sequence[Shown]) -> list[Scene]:
    """In the order of `documents`."""
    entries = {entry.name.text_id: entry for entry in await shelves.revisions(documents)}
    return await shelves.scenes([entries[shown.name] for shown in documents])


def context_of(documents: Sequence[Shown], scenes: Sequence[Scene]) -> Context:
    pairs = zip(scenes, documents, strict=True)
    return Context(tuple(Excerpt(scene, shown.lines) for scene, shown in pairs))
