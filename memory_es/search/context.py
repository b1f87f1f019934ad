"""Gathering what a prompt should know from the layers of a profile."""

from collections.abc import Collection
from typing import Literal, get_args

from memory_es.domain.scenes import Scene
from memory_es.domain.text import storable
from memory_es.search.block import Context, compose
from memory_es.search.passages import going_through
from memory_es.search.question import Question
from memory_es.search.scope import Scope
from memory_es.search.service import Search
from memory_es.store.heads import Head

Part = Literal["persona", "scenes", "atoms", "messages"]
PARTS: tuple[Part, ...] = get_args(Part)

BATCH = 10
MAX_QUERY_CHARS = 2048


def shortened(query: str) -> str:
    """What is asked stands at the start or the end of a long turn."""
    half = MAX_QUERY_CHARS // 2
    is_long = len(query) > MAX_QUERY_CHARS
    return storable(f"{query[: half - 1]} {query[-half:]}" if is_long else query)


async def build_context(
    search: Search,
    head: Head,
    user: str,
    query: str,
    budget_chars: int,
    *,
    layers: Collection[Part] = PARTS,
    hottest: bool = False,
    limit: int = 5,
    scope: Scope | None = None,
) -> Context:
    """One block of at most `budget_chars`, with at most `limit` atoms and as many messages.

    With `hottest`, scenes that do not match the query follow those that do, by heat. The query may
    be empty, or of any length. To write the same block again later, keep
    each excerpt's revision and `lines`, and make a `Context` of them.
    """
    question = Question(shortened(query))
    scope, shelves = scope or Scope(head.number), search.store.shelves(head)
    is_past = scope.number < head.state.documents
    shelf = await (shelves.as_of(scope.number) if is_past else shelves.current())
    persona = await shelves.scene(shelf.persona) if shelf.persona and "persona" in layers else None

    scenes: list[Scene] = []
    if "scenes" in layers:
        wanted = {entry.path: entry for entry, _ in await search.scenes(head, shelf, question)}
        if hottest:
            wanted |= {entry.path: entry for entry in sorted(shelf.scenes, key=lambda e: -e.heat)}
        entries, chars = list(wanted.values()), 0
        while len(scenes) < len(entries) and chars < 2 * budget_chars:  # some will be repeats
            batch = await shelves.scenes(entries[len(scenes) : len(scenes) + BATCH])
            scenes += batch
            chars += sum(len(scene.entry.path) + len(scene.body) for scene in batch)

    asked = (head, user, question, scope, limit)
    atoms = [atom for atom, _ in await search.atoms(*asked)] if "atoms" in layers else []
    messages = [hit for hit, _ in await search.messages(*asked)] if "messages" in layers else []

    def write() -> Context:
        context = compose(budget_chars, persona, scenes, atoms, messages, question.terms)
        return context if context.text else Context()

    return await going_through([persona, *scenes] if persona else scenes, write)
