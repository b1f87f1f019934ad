"""The search service: keyword and vector search over messages, atoms and scenes."""

import asyncio
from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING, Literal

from msgspec.structs import replace
from typing_extensions import TypedDict

from memory_es.domain.atoms import Atom
from memory_es.domain.audience import Viewer
from memory_es.domain.messages import Message
from memory_es.domain.scenes import SceneIndex, SceneRevision
from memory_es.search.backfill import Backfill
from memory_es.search.embeddings import Embeddings
from memory_es.search.hits import Item, Search, atom_sources, scored
from memory_es.search.indexer import Indexer
from memory_es.search.indexes import IndexCache
from memory_es.search.query import ParsedQuery, Quota, SearchScope
from memory_es.search.reranking import Reranking
from memory_es.search.scoring import ScoredItem
from memory_es.search.terms import Analyzer
from memory_es.settings import Settings
from memory_es.store.log.heads import Head, all_heads
from memory_es.store.queries.scene_view import SceneView
from memory_es.store.queries.search import IndexSource
from memory_es.store.queries.vectors import StoredVectors
from memory_es.store.store import Store

if TYPE_CHECKING:
    from memory_es.search.index import Scores
    from memory_es.search.loaded import LoadedIndex


class SearchHealth(TypedDict):
    embeddings: Literal["off", "ok", "lagging", "failing"]
    reranking: Literal["off", "ok", "failing"]
    profiles_behind: int  # those with texts that may still lack a vector
    error: str | None


class SearchService:
    def __init__(self, store: Store, settings: Settings, indexes: IndexCache) -> None:
        recall, embedding = settings.recall, settings.embedding
        self.store = store
        self.zone = settings.extraction.time_zone  # of speakers whose messages give none
        self.indexes = indexes
        self.indexer = Indexer(store, indexes)
        self._min_similarity = embedding.min_similarity
        uses_vectors = embedding.is_on and recall.strategy != "keyword"
        self._embeddings = Embeddings(embedding, store.clock) if uses_vectors else None
        self.backfill = self._embeddings and Backfill(store, self._embeddings)
        self._reranking = Reranking(recall, store.clock) if recall.rerank else None
        self._seconds = recall.timeout_ms / 1000

    async def close(self) -> None:
        await self.indexes.tasks.close()
        for model in (self._embeddings, self._reranking):
            if model:
                await model.close()

    async def run(self) -> None:
        """Load what the first search needs, and keep indexing and embedding new texts."""
        await asyncio.to_thread(_import_engine)
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self.indexer.run())
            if self._reranking:
                tasks.create_task(self._reranking.probe())
            if self.backfill:
                tasks.create_task(self.backfill.run())

    async def notice(self, heads: list[Head]) -> None:
        await self.indexes.notice(heads)
        self.indexer.notice(heads)
        if self.backfill:
            await self.backfill.notice(heads)

    async def store_indexes(self) -> None:
        """Do now what a server does in the background, for a command that wrote much."""
        async for heads in all_heads(self.store.db):
            self.indexer.notice(heads)
            await self.indexer.catch_up()

    @property
    def strategy(self) -> str:
        return "hybrid" if self._embeddings and not self._embeddings.breaker.error else "fts"

    def health(self) -> SearchHealth:
        """The state of the models, without ids or memory. An `error` degrades the server."""
        health = SearchHealth(embeddings="off", reranking="off", profiles_behind=0, error=None)
        if self._reranking:
            health["error"] = self._reranking.breaker.error
            health["reranking"] = "failing" if health["error"] else "ok"
        if self._embeddings and self.backfill:
            health["profiles_behind"] = len(self.backfill.behind)
            health["embeddings"] = "lagging" if self.backfill.is_lagging else "ok"
            if error := self._embeddings.breaker.error:
                health["embeddings"], health["error"] = "failing", error
        return health

    async def check(self) -> SearchHealth:
        """The health after trying the models that are configured."""
        if self._reranking:
            await self._reranking.probe()
        if self._embeddings and self.backfill and await self._embeddings.probe():
            await self.backfill.find_lagging_profiles()
        return self.health()

    async def messages(
        self, head: Head, user: str, query: ParsedQuery, scope: SearchScope, limit: int
    ) -> list[tuple[Message, float]]:
        return (await self.messages_by_kind(head, user, query, scope, [Quota(limit)]))[0]

    async def messages_by_kind(
        self, head: Head, user: str, query: ParsedQuery, scope: SearchScope, quotas: Sequence[Quota]
    ) -> list[list[tuple[Message, float]]]:
        """One ranking, and its best hits for each quota. Only those of the first are reranked."""
        search, hits = Search(self.indexes, head, user, scope), []
        await search.open([IndexSource("messages", user)], query, quotas=quotas)
        ranked = await self._candidates(head, search, query, scope, quotas)
        found = iter(await search.messages([item for best in ranked for item in best]))
        for quota, best in zip(quotas, ranked, strict=True):
            own = list(islice(found, len(best)))
            if best is ranked[0]:
                await self._rerank(query, scope, best, own)
            hits.append(scored(best, own)[: quota.limit])
        return hits

    async def atoms(
        self, head: Head, viewer: Viewer, query: ParsedQuery, scope: SearchScope, limit: int
    ) -> list[tuple[Atom, float]]:
        """Of the viewer's own atoms and the shared ones."""
        search, count = Search(self.indexes, head, viewer.only_user, scope), limit
        await search.open(atom_sources(viewer.only_user), query)
        while True:
            (best,) = await self._candidates(head, search, query, scope, [Quota(count)])
            found = await search.atoms(best)
            # Only a search of the past can rank atoms that have since stopped being shared.
            if len(best) < count or sum(map(bool, found)) >= limit:
                await self._rerank(query, scope, best, found)
                return scored(best, found)[:limit]
            count *= 4

    async def scenes(
        self, head: Head, view: SceneView, scene_index: SceneIndex, query: ParsedQuery
    ) -> list[tuple[SceneRevision, float]]:
        from memory_es.search.scenes import rank_scenes

        return await rank_scenes(view, self.indexes, head, scene_index, query)

    async def _candidates(
        self,
        head: Head,
        search: Search,
        query: ParsedQuery,
        scope: SearchScope,
        quotas: Sequence[Quota],
    ) -> list[list[ScoredItem]]:
        from memory_es.search.ranking import rank

        if self._embeddings and query.is_semantic:
            for loaded, part in zip(search.loaded, search.parts, strict=True):
                part.cosines = await self._cosines(self._embeddings, head, loaded, query)
        if self._reranking and scope.may_rerank:
            limit = max(quotas[0].limit, self._reranking.candidates)
            quotas = [replace(quotas[0], limit=limit), *quotas[1:]]
        return rank(search.parts, query, scope, quotas, min_similarity=self._min_similarity)

    async def _cosines(
        self, embeddings: Embeddings, head: Head, loaded: "LoadedIndex", query: ParsedQuery
    ) -> "Scores | None":
        from memory_es.search.vectors import Vectors

        if query.vector is None and not embeddings.breaker.is_open:
            (query.vector,) = await embeddings.vectors([query.text], self._seconds) or [b""]
        if not query.vector:
            return None
        model = embeddings.model(len(query.vector))
        if (vectors := loaded.vectors) is None or vectors.model != model:
            vectors = loaded.vectors = Vectors(model, len(query.vector))
        stored = StoredVectors(self.store.db, head.profile, model)
        await vectors.catch_up(loaded.index, loaded.number, stored)
        return await vectors.cosines(query.vector, len(loaded.index) + 1)

    async def _rerank(
        self,
        query: ParsedQuery,
        scope: SearchScope,
        best: list[ScoredItem],
        found: list[Item | None],
    ) -> None:
        if self._reranking and scope.may_rerank and query.is_semantic:
            await self._reranking.rerank(query, best, [hit.content if hit else "" for hit in found])


def _import_engine() -> None:
    """With numpy this takes a tenth of a second, which commands that do not search are spared."""
    import memory_es.search.scenes  # noqa: F401

    Analyzer().terms("warm")
