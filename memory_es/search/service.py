"""Search as the rest of the program sees it."""

from typing import Literal, TypeVar

from typing_extensions import TypedDict

from memory_es.domain.atoms import Atom
from memory_es.domain.messages import Message
from memory_es.domain.scenes import Entry, Shelf
from memory_es.search.indexes import indexes_of
from memory_es.search.scenes import rank_scenes
from memory_es.search.scope import Scope
from memory_es.settings import Settings
from memory_es.store import atoms, messages
from memory_es.store.heads import Head
from memory_es.store.search import Layer
from memory_es.store.store import Store

Item = TypeVar("Item", Message, Atom)


class SearchHealth(TypedDict):
    embeddings: Literal["off", "ok", "lagging", "failing"]
    reranking: Literal["off", "ok", "failing"]
    profiles_behind: int  # those with texts that may still lack a vector
    error: str | None


class Search:
    def __init__(self, store: Store, settings: Settings) -> None:
        self.store = store
        self.indexes = indexes_of(store)
        self.indexes.max_bytes = int(settings.recall.max_index_megabytes * 2**20)

    @property
    def strategy(self) -> str:
        return "fts"

    async def close(self) -> None:
        await self.indexes.tasks.close()

    async def notice(self, heads: list[Head]) -> None:
        self.indexes.forget_erased(heads)

    def health(self) -> SearchHealth:
        """It holds no id and no memory. The server is degraded while `error` is set."""
        return {"embeddings": "off", "reranking": "off", "profiles_behind": 0, "error": None}

    async def check(self) -> SearchHealth:
        """The health after trying the models that are configured."""
        return self.health()

    async def messages(
        self, head: Head, user: str, query: str, scope: Scope, limit: int
    ) -> list[tuple[Message, float]]:
        ranked = await _by_words(self.store, head, "messages", user, query, scope, limit)
        place = (self.store.db, head.profile, scope.number)
        return _scored(await messages.find(*place, ids=list(ranked)) if ranked else [], ranked)

    async def atoms(
        self, head: Head, user: str, query: str, scope: Scope, limit: int
    ) -> list[tuple[Atom, float]]:
        ranked = await _by_words(self.store, head, "atoms", user, query, scope, limit)
        place = (self.store.db, head.profile, scope.number)
        return _scored(await atoms.find(*place, ids=list(ranked)) if ranked else [], ranked)

    async def scenes(self, head: Head, shelf: Shelf, query: str) -> list[tuple[Entry, float]]:
        return await rank_scenes(self.store, head, shelf, query)


async def similar_atoms(store: Store, head: Head, user: str, text: str, limit: int) -> list[Atom]:
    """The user's atoms that share the most telling words with the text, best first."""
    ranked = await _by_words(store, head, "atoms", user, text, Scope(head.number), limit)
    found = await atoms.find(store.db, head.profile, head.number, ids=list(ranked))
    return [atom for atom, _ in _scored(found, ranked)]


async def _by_words(
    store: Store, head: Head, layer: Layer, user: str, query: str, scope: Scope, limit: int
) -> dict[str, float]:
    from memory_es.search.ranking import rank

    held = await indexes_of(store).of(head, layer, user)
    return dict(rank(held.index, query, scope, limit))


def _scored(found: list[Item], ranked: dict[str, float]) -> list[tuple[Item, float]]:
    by_id = {item.id: item for item in found}
    return [(by_id[id], score) for id, score in ranked.items() if id in by_id]
