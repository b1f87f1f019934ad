"""From a query to hits: which indexes a caller searches, and loading what ranks best."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from datetime import datetime
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from memory_es.domain.atoms import Atom
from memory_es.domain.messages import Message
from memory_es.domain.profile import DEFAULT
from memory_es.search.entries import tag, wording_tag
from memory_es.search.indexes import IndexCache
from memory_es.search.query import ParsedQuery, Quota, SearchScope
from memory_es.search.scoring import ScoredItem, scores
from memory_es.search.terms import Term
from memory_es.store.log.heads import Head
from memory_es.store.pacing import Pacer
from memory_es.store.queries import atoms, messages
from memory_es.store.queries.search import EVERYONE, IndexSource

if TYPE_CHECKING:
    from memory_es.search.loaded import LoadedIndex
    from memory_es.search.ranking import IndexPart

Item = TypeVar("Item", Message, Atom)


def atom_sources(user: str | None) -> list[IndexSource]:
    """Shared atoms have one index for all users, so none pays for the number of others.

    Without `user`, as for an auditor, the private atoms of everyone are searched.
    """
    return [IndexSource("atoms", user or EVERYONE), IndexSource("shared")]


class Search:
    """One search of one layer."""

    def __init__(
        self, indexes: IndexCache, head: Head, user: str | None, scope: SearchScope
    ) -> None:
        self.loaded: list[LoadedIndex] = []
        self.parts: list[IndexPart] = []
        self._indexes, self._head, self._user, self._scope = indexes, head, user, scope

    async def open(
        self, sources: Sequence[IndexSource], *queries: ParsedQuery, quotas: Sequence[Quota] = ()
    ) -> None:
        """Get the postings that the queries need."""
        tags = self._scope.tags + [tag("kind", quota.kind) for quota in quotas if quota.kind]

        def terms(languages: set[str]) -> list[str]:
            for query in queries:
                query.inflect(languages)
            return [term.text for query in queries for term in query.terms] + tags

        # A turn searches all of these, and catching up costs by the round trip.
        along = [IndexSource("messages", self._user or DEFAULT), *atom_sources(self._user)]
        for loaded, part in await self._indexes.parts(self._head, sources, terms, along):
            self.loaded.append(loaded)
            self.parts.append(part)

    async def messages(self, best: list[ScoredItem]) -> list[Message | None]:
        db, profile, number = self._indexes.db, self._head.profile, self._scope.number
        return await self._load(best, lambda ids: messages.find(db, profile, number, ids=ids))

    async def atoms(self, best: list[ScoredItem]) -> list[Atom | None]:
        db, profile, number = self._indexes.db, self._head.profile, self._scope.number
        # An earlier version of another user's atom is shown only while the newest is shared too.
        seen_by = self._user if number < self._head.number else None
        return await self._load(
            best,
            lambda ids: atoms.among(db, profile, number, ids, seen_by),
            is_cached=seen_by is None,
        )

    async def _load(
        self,
        best: list[ScoredItem],
        find: Callable[[list[str]], Awaitable[list[Item]]],
        *,
        is_cached: bool = True,
    ) -> list[Item | None]:
        """The item of each candidate, or None if it was erased since the ranking."""
        loaded = self.loaded
        found: list[Any] = [loaded[c.part].hits.get(c.item) if is_cached else None for c in best]
        if lacking := {
            n: loaded[c.part].index.id_of(c.item) for n, c in enumerate(best) if found[n] is None
        }:
            read = {hit.id: hit for hit in await find(list(dict.fromkeys(lacking.values())))}
            for n, id in lacking.items():
                if id in read:
                    found[n] = read[id]
                    loaded[best[n].part].keep_hit(best[n].item, read[id])
        for each in loaded:
            self._indexes.touch(each)
        return found


def scored(best: list[ScoredItem], found: Sequence[Item | None]) -> list[tuple[Item, float]]:
    return [(hit, score) for n, score in scores(best) if (hit := found[n]) is not None]


class Likeness(NamedTuple):
    """A search for the atoms that are most like a text."""

    text: str
    limit: int
    valid_at: datetime | None


async def similar_atoms(
    indexes: IndexCache,
    head: Head,
    user: str,
    text: str,
    limit: int,
    valid_at: datetime | None,
    where: str | None = None,
) -> list[Atom]:
    """Of the atoms that the user sees, those most like the text by BM25, best first."""
    return (await similar_to_each(indexes, head, user, [Likeness(text, limit, valid_at)], where))[0]


async def similar_to_each(
    indexes: IndexCache, head: Head, user: str, asked: Sequence[Likeness], where: str | None
) -> list[list[Atom]]:
    """Many searches, which share the round trips for their postings and their hits."""
    from memory_es.search.ranking import rank

    queries, ranked, pacer = dict[str, ParsedQuery](), [], Pacer()
    loaded = await indexes.of(head, atom_sources(user))
    languages = set[str]().union(*(each.index.languages for each in loaded if each.index))
    for text in dict.fromkeys(each.text for each in asked):
        queries[text] = ParsedQuery(text, languages=languages)
        if pacer.is_due:
            await pacer.pause()
    search = Search(indexes, head, user, SearchScope(head.number, where=where))
    await search.open(atom_sources(user), *queries.values())
    for text, limit, valid_at in asked:
        scope = SearchScope(head.number, valid_at=valid_at, where=where)
        ranked += rank(search.parts, queries[text], scope, [Quota(limit)], rare_first=False)
        if pacer.is_due:
            await pacer.pause()
    found = iter(await search.atoms([item for best in ranked for item in best]))
    return [[atom for atom in islice(found, len(best)) if atom] for best in ranked]


async def atoms_worded(
    indexes: IndexCache, head: Head, user: str, fingerprints: Collection[bytes]
) -> set[str]:
    """The ids of the user's own atoms, shared or not, that have one of these fingerprints."""
    from memory_es.search.matches import Matches

    scope, tags = SearchScope(head.number, user=user), list(map(wording_tag, fingerprints))
    terms, ids = [Term(text) for text in tags], set[str]()
    for loaded, part in await indexes.parts(head, atom_sources(user), lambda _: tags + scope.tags):
        ids.update(map(part.index.id_of, Matches(part.index, part.stored, terms, scope).every()))
        indexes.touch(loaded)
    return ids
