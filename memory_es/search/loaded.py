"""One index as a process holds it: with its pages of postings, its vectors and its recent hits."""

import asyncio
from collections import deque
from itertools import islice
from typing import Any, Self

from memory_es.domain.atoms import Atom
from memory_es.domain.messages import Message
from memory_es.search.entries import entries_of
from memory_es.search.index import Index
from memory_es.search.pages import PageReader
from memory_es.search.storage import SegmentStorage, off_the_loop
from memory_es.search.vectors import Vectors
from memory_es.store.log.heads import Head
from memory_es.store.pacing import Pacer
from memory_es.store.postgres.database import Database
from memory_es.store.queries.search import IndexChange, IndexPosition, IndexSource

KNOWN_HEADS = 32
FEW_TURNS = 20
BYTES_PER_HIT = 900
MAX_HIT_BYTES = 16 << 20
MAX_RECENT_POSTINGS = 200_000  # or a sixteenth of the stored ones; they take more memory


class LoadedIndex:
    """It has applied all events up to `number`."""

    def __init__(self, head: Head, source: IndexSource, index: Index, pages: PageReader) -> None:
        self.source, self.index, self.pages = source, index, pages
        self.vectors: Vectors | None = None
        self.hits: dict[int, Any] = {}  # the messages or atoms that were loaded, by item
        self.number, self.seen = head.number, head
        self.accounted_bytes = 0
        self.is_lost = False  # it cannot follow the log from where it is
        self._hit_bytes = 0
        self._applying = asyncio.Lock()
        self._loaded_under = head
        self._known = deque([head.hash], KNOWN_HEADS)  # of the history that it follows

    @classmethod
    async def load(cls, db: Database, head: Head, source: IndexSource) -> Self:
        storage = SegmentStorage(db, head, source)
        await storage.load(segments := await storage.complete())
        items = [segment.items for segment in segments if segment.items is not None]
        turns, size = source.layer == "messages", sum(map(len, items))
        index = await off_the_loop(size, lambda: Index(items, turns=turns))
        return cls(head, source, index, PageReader(db, head.profile, segments))

    @property
    def size_in_bytes(self) -> int:
        vectors = self.vectors.size_in_bytes if self.vectors else 0
        return self.index.size_in_bytes + self.pages.size_in_bytes + vectors + self._hit_bytes

    @property
    def position(self) -> IndexPosition:
        return IndexPosition(self.number, self.seen)

    def serves(self, head: Head) -> bool:
        """Whether it is known to have all that this head has. Numbers alone cannot tell."""
        return head.hash in self._known

    def is_void(self, head: Head) -> bool:
        """Whether it may hold what the log does not, or has grown enough to be loaded again."""
        under = self._loaded_under
        is_older = under.generation < head.generation or under.state.erased < head.state.erased
        return self.is_lost or is_older or self.is_overgrown

    @property
    def is_overgrown(self) -> bool:
        return self.index.recent_postings > max(MAX_RECENT_POSTINGS, self.pages.total_bytes // 64)

    async def apply(self, head: Head, rows: list[IndexChange], *, is_last: bool) -> None:
        """Take a page of changes up to `head`. Others may be applying the same ones."""
        async with self._applying:
            if head.number > self.seen.number:
                self.seen = head
            # Searches may run meanwhile, since none looks beyond `number`.
            pacer = Pacer()
            # The last few turns are the likeliest hits, and this spares reading them again.
            keeps_messages = self.index.turns and self.source.user and len(rows) <= FEW_TURNS
            for entry in await entries_of(row for row in rows if row.number > self.number):
                self.index.apply(entry)
                if keeps_messages and entry.row.number == entry.row.since:
                    self.keep_hit(len(self.index), entry.row.as_message(self.source.user))
                if pacer.is_due:
                    await pacer.pause()
            self.number = max(self.number, head.number if is_last else rows[-1].number)
            if is_last:
                self._known.append(head.hash)

    def keep_hit(self, item: int, hit: Message | Atom) -> None:
        if item not in self.hits:
            self.hits[item] = hit
            self._hit_bytes += _size_of(hit)
        while self._hit_bytes > MAX_HIT_BYTES:
            self._drop_older_hits()

    def shed(self) -> bool:
        """Let go of something that can be read again in one round trip, if there is any."""
        if not self.hits:
            return self.pages.shed()
        self._drop_older_hits()
        return True

    def _drop_older_hits(self) -> None:
        for item in list(islice(self.hits, len(self.hits) // 4 + 1)):
            self._hit_bytes -= _size_of(self.hits.pop(item))


def _size_of(hit: Message | Atom) -> int:
    return BYTES_PER_HIT + hit.content.__sizeof__()
