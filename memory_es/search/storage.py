"""Keeping an index's segments in the database, where every process finds them.

- Whoever needs segments builds those that are missing, and stores them. So a gap that an erasure,
  a replay or a new version leaves is filled like the end of the log.
- A few rows are not worth storing: they are analysed when they are needed.
- The last segments are merged until they are full, so each row is rewritten only a few times.
"""

import unicodedata
import uuid
from collections.abc import Callable, Sequence
from functools import cache
from typing import TypeVar

import msgspec
import Stemmer

from memory_es.search import terms
from memory_es.search.postings import Postings
from memory_es.search.segments import Segment, SegmentBuilder, SegmentItems, merge
from memory_es.store.log.heads import Head
from memory_es.store.postgres.database import Database
from memory_es.store.queries import search as rows
from memory_es.store.queries import segments as stored
from memory_es.store.queries.search import IndexPosition, IndexSource
from memory_es.store.tasks import in_thread_if

MIN_ROWS = 128
FULL_SIZE = 400_000  # tokens, which take about a third of a second to index again
LOADED_AT_ONCE = 4  # segments
MIN_SIZE_FOR_THREAD = 20_000

T = TypeVar("T")


class Outdated(Exception):
    """What an index was built from has changed under it, so it must be loaded again."""


@cache
def version() -> str:
    """All that decides which terms a text gives."""
    return f"{terms.VERSION}/{Stemmer.version()}/{unicodedata.unidata_version}"


async def off_the_loop(size: int, work: Callable[[], T]) -> T:
    return await in_thread_if(size >= MIN_SIZE_FOR_THREAD, work)


class SegmentStorage:
    def __init__(self, db: Database, head: Head, source: IndexSource) -> None:
        self._db, self._head, self._source = db, head, source
        self.has_failed = False  # to store a segment
        self.stored_size = 0

    async def complete(self, *, one_step: bool = False) -> list[Segment]:
        """Segments for all events up to the head, or with `one_step` up to the first new one."""
        head = self._head
        found = await stored.listed(self._db, head.profile, self._source, version())
        known = [Segment(*row) for row in found if row.through <= head.number]
        is_ahead = len(known) < len(found)  # another process is, and its work must stand
        chain = list[Segment]()
        for following in [*known, Segment(head.number, head.number, 0)]:
            while (number := chain[-1].through if chain else 0) < following.after:
                segment, count = await self._build(number, following.after)
                segment.is_final = segment.size >= FULL_SIZE or following.is_final
                is_worth_storing = count >= MIN_ROWS or segment.is_final or following.id
                if is_worth_storing and not is_ahead:
                    segment = await self._merged(chain, segment)
                    await self._store(segment)
                chain.append(segment)
                if one_step and segment.through < head.number:
                    return chain
            if following.id and following.after == number:
                chain.append(following)
        return chain

    async def load(self, segments: Sequence[Segment]) -> None:
        """Fill in their items, and the postings of those that a merge may take away."""
        lacking = [segment for segment in segments if segment.items is None]
        for first in range(0, len(lacking), LOADED_AT_ONCE):
            by_id = {segment.id: segment for segment in lacking[first : first + LOADED_AT_ONCE]}
            found = await stored.contents(self._db, self._head.profile, by_id)
            if len(found) < len(by_id):
                raise Outdated
            for row in found:
                by_id[row.id].items = msgspec.msgpack.decode(row.items, type=SegmentItems)
                if row.terms is not None:
                    by_id[row.id].postings = Postings.decode(row.terms, row.postings)

    async def _build(self, after: int, through: int) -> tuple[Segment, int]:
        """A segment of the events that follow, as many as fit, and its number of rows."""
        source, until = self._source, msgspec.structs.replace(self._head, number=through)
        builder, number = SegmentBuilder(turns=source.layer == "messages"), after
        while number < through and builder.size < FULL_SIZE:
            pages = await rows.changes(self._db, until, {source: IndexPosition(number, self._head)})
            if (page := pages.get(source)) is None:
                raise Outdated
            await builder.add(page)
            number = page[-1].number if len(page) >= rows.PAGE else through
        return await off_the_loop(builder.size, lambda: builder.build(after, number)), builder.rows

    async def _merged(self, chain: list[Segment], segment: Segment) -> Segment:
        """The segment, with those at the end of the chain that are not much larger."""
        parts, size = [segment], segment.size
        while chain and not chain[-1].is_final and (segment.is_final or chain[-1].size <= 2 * size):
            parts.insert(0, chain.pop())
            size += parts[0].size
        if len(parts) == 1:
            return segment
        await self.load(parts)
        merged = await off_the_loop(size, lambda: merge(parts))
        merged.is_final = segment.is_final or size >= FULL_SIZE
        return merged

    async def _store(self, segment: Segment) -> None:
        """If that fails, the segment still serves this process."""
        assert segment.items is not None and segment.postings is not None
        new = stored.NewSegment(
            str(uuid.uuid4()),
            version(),
            segment.after,
            segment.through,
            segment.size,
            segment.is_final,
            segment.items.text_ranges(),
            msgspec.msgpack.encode(segment.items),
            *segment.postings.encode(),
        )
        if await stored.keep(self._db, self._head, self._source, new):
            segment.id = new.id
            self.stored_size += segment.size
            if segment.is_final:
                segment.postings = None
        else:
            self.has_failed = True
