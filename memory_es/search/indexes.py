"""The cache of a process's search indexes. Each catches up with the log before it is searched.

- An erasure or a replay drops a profile's indexes, and the next search loads them again.
- So does a restored backup, which shows as a log that lacks a head that an index has seen.
- All indexes count against one limit. The least recently used first lose what is quick to read
  again, and then go. Only the one that is being searched may stay above the limit.
"""

import asyncio
from collections import OrderedDict
from collections.abc import Callable, Coroutine, Hashable, Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from memory_es.domain.errors import Unavailable
from memory_es.domain.profile import Profile
from memory_es.store.log.heads import Head
from memory_es.store.pacing import Pacer
from memory_es.store.postgres.database import Database
from memory_es.store.queries import search as stored
from memory_es.store.queries.search import IndexSource
from memory_es.store.tasks import Tasks

if TYPE_CHECKING:
    from memory_es.search.loaded import LoadedIndex
    from memory_es.search.ranking import IndexPart

READ_AHEAD_SHARE = 0.9  # of the limit
READ_AHEAD_PAUSE_SECONDS = 0.002

Key = tuple[str, IndexSource]  # with a profile's id


class IndexCache:
    def __init__(self, db: Database, max_megabytes: float) -> None:
        self.max_bytes = int(max_megabytes * 2**20)
        self.size_in_bytes = 0
        self.tasks = Tasks()
        self.db = db
        self._entries: OrderedDict[Key, LoadedIndex] = OrderedDict()
        self._running: dict[Hashable, asyncio.Task[Any]] = {}
        self._locks = WeakValueDictionary[Key, asyncio.Lock]()
        self._generations: dict[str, int] = {}  # the last that were noticed

    def __len__(self) -> int:
        return len(self._entries)

    def lock(self, profile: Profile, source: IndexSource) -> asyncio.Lock:
        """Held while segments are built, so that a process builds each only once."""
        return self._locks.setdefault((profile.id, source), asyncio.Lock())

    async def of(
        self, head: Head, sources: Sequence[IndexSource], along: Iterable[IndexSource] = ()
    ) -> "list[LoadedIndex]":
        """The indexes, as of `head` or later. Those of `along` catch up in the same round trip."""
        found = [await self._loaded(head, source) for source in sources]
        while not all(loaded.serves(head) for loaded in found):
            others = filter(None, (self._entries.get((head.profile.id, s)) for s in along))
            wanted = {loaded.source: loaded for loaded in [*others, *found]}.values()
            behind = tuple(each for each in wanted if not (each.serves(head) or each.is_void(head)))
            await self._once((head.hash, behind), self._catch_up, head, behind)
            found = [
                await self._loaded(head, each.source) if each.is_void(head) else each
                for each in found
            ]
        return found

    async def parts(
        self,
        head: Head,
        sources: Sequence[IndexSource],
        terms: Callable[[set[str]], list[str]],
        along: Iterable[IndexSource] = (),
    ) -> "list[tuple[LoadedIndex, IndexPart]]":
        """The indexes that have items, with their postings for the `terms` of their languages."""
        from memory_es.search.ranking import IndexPart
        from memory_es.search.storage import Outdated

        while True:
            found = [loaded for loaded in await self.of(head, sources, along) if loaded.index]
            wanted = terms(set[str]().union(*(loaded.index.languages for loaded in found)))
            try:
                return [(e, IndexPart(e.index, await e.pages.postings(wanted))) for e in found]
            except Outdated:
                for loaded in found:
                    self.drop(loaded)

    def get(self, profile: Profile, source: IndexSource) -> "LoadedIndex | None":
        return self._entries.get((profile.id, source))

    def put(self, loaded: "LoadedIndex") -> None:
        if earlier := self._entries.get(_key(loaded)):
            self.drop(earlier)
        self._entries[_key(loaded)] = loaded
        self.touch(loaded)

    def touch(self, loaded: "LoadedIndex") -> None:
        """Mark an index as recently used, update its size, and make room if necessary."""
        if self._entries.get(key := _key(loaded)) is not loaded:
            return
        self._entries.move_to_end(key)
        self._account(loaded)
        while self.size_in_bytes > self.max_bytes:
            oldest = next(iter(self._entries.values()))
            if oldest.shed():
                self._account(oldest)
            elif oldest is loaded:
                break
            else:
                self.drop(oldest)

    def drop(self, loaded: "LoadedIndex") -> None:
        if self._entries.get(_key(loaded)) is loaded:
            self.size_in_bytes -= self._entries.pop(_key(loaded)).accounted_bytes

    async def notice(self, heads: list[Head]) -> None:
        """Drop what holds erased text now, without waiting for the next search."""
        raised = {
            head.profile.id: head
            for head in heads
            if head.generation != self._generations.get(head.profile.id, 0)
        }
        self._generations |= {id: head.generation for id, head in raised.items()}
        pacer = Pacer()  # a profile may have thousands
        for key in [key for key in self._entries if key[0] in raised] if raised else ():
            if (loaded := self._entries.get(key)) and loaded.is_void(raised[key[0]]):
                self.drop(loaded)
            if pacer.is_due:
                await pacer.pause()

    def _account(self, loaded: "LoadedIndex") -> None:
        size = loaded.size_in_bytes
        self.size_in_bytes += size - loaded.accounted_bytes
        loaded.accounted_bytes = size

    async def _once(
        self, key: Hashable, work: Callable[..., Coroutine[Any, Any, Any]], *arguments: object
    ) -> Any:
        """Concurrent searches share one task, which continues if they are cancelled."""

        async def run() -> Any:
            try:
                return await work(*arguments)
            finally:
                del self._running[key]

        if key not in self._running:
            self._running[key] = self.tasks.spawn(run())
        return await asyncio.shield(self._running[key])

    async def _loaded(self, head: Head, source: IndexSource) -> "LoadedIndex":
        loaded = self._entries.get(key := (head.profile.id, source))
        while loaded is None or loaded.is_void(head):
            if loaded:
                self.drop(loaded)
            loaded = await self._once(key, self._load, head, source)
        return loaded

    async def _load(self, head: Head, source: IndexSource) -> "LoadedIndex":
        from memory_es.search.loaded import LoadedIndex
        from memory_es.search.storage import Outdated

        noticed = self._generations.get(head.profile.id, 0)  # an erasure may come meanwhile
        async with self.lock(head.profile, source):
            for is_last_try in (False, False, True):
                try:
                    loaded = await LoadedIndex.load(self.db, head, source)
                    break
                except Outdated:
                    if is_last_try:
                        raise Unavailable("the search index keeps changing; try again") from None
        if self._generations.get(head.profile.id, 0) in (noticed, head.generation):
            self.put(loaded)
            if len(loaded.pages.lacking()) > 1:
                self.tasks.spawn(self._read_ahead(loaded))
        return loaded

    async def _read_ahead(self, loaded: "LoadedIndex") -> None:
        """Load the pages that no search has needed yet, while that pushes nothing out."""
        with suppress(Exception):  # a search that needs the page reports why it cannot be read
            for number in loaded.pages.lacking():
                await asyncio.sleep(READ_AHEAD_PAUSE_SECONDS)
                is_cached = self._entries.get(_key(loaded)) is loaded
                if not is_cached or self.size_in_bytes > READ_AHEAD_SHARE * self.max_bytes:
                    break
                await loaded.pages.load(number)
                if self._entries.get(_key(loaded)) is loaded:
                    self._account(loaded)

    async def _catch_up(self, head: Head, behind: "Sequence[LoadedIndex]") -> None:
        """Apply the next page of changes to each."""
        positions = {loaded.source: loaded.position for loaded in behind}
        pages = await stored.changes(self.db, head, positions) if behind else {}
        for loaded in behind:
            if (page := pages.get(loaded.source)) is None:
                loaded.is_lost = True
                self.drop(loaded)
            else:
                try:
                    await loaded.apply(head, page, is_last=len(page) < stored.PAGE)
                except BaseException:
                    loaded.is_lost = True  # it may hold a part of the page
                    raise
                if page:
                    self.touch(loaded)


def _key(loaded: "LoadedIndex") -> Key:
    return loaded.seen.profile.id, loaded.source
