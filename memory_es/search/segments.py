"""A segment: the part of an index that a span of events made. It never changes once it is built."""

from array import array
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from memory_es.search.entries import entries_of
from memory_es.search.postings import Postings, hash_of
from memory_es.store.pacing import Pacer
from memory_es.store.queries.search import IndexChange

TOKENS_PER_ROW = 5  # what a row weighs beside its terms

_SHARED = {"since": "<i8", "text_id": "<i8", "time": "<i8", "length": "<f4", "id_length": "<u2"}
TURN_COLUMNS = _SHARED | {"group": "<u8", "is_question": "?"}
OTHER_COLUMNS = _SHARED | {"start": "<i8", "end": "<i8", "kind_id": "<i8"}


class SegmentItems(Struct):
    """All of a segment but its postings."""

    columns: dict[str, bytes]
    ids: bytes
    ends: bytes  # for each row that ended: the event, and the row's `since` and `text_id`
    languages: set[str]
    page_bounds: bytes
    metadata_ids: bytes  # no column, since most items have none

    def __len__(self) -> int:
        return len(self.columns["since"]) // 8

    def column(self, name: str) -> NDArray[Any]:
        return np.frombuffer(self.columns.get(name, b""), (TURN_COLUMNS | OTHER_COLUMNS)[name])

    def text_ranges(self) -> list[tuple[int, int]]:
        """The texts that it was made from, as runs of ids."""
        ids = np.union1d(self.column("text_id"), self.column("kind_id"))
        ids = np.union1d(ids, np.frombuffer(self.metadata_ids, "<i8"))
        firsts, lasts = ids[np.diff(ids, prepend=-2) > 1], ids[np.diff(ids, append=2**62) > 1]
        return list(zip(firsts.tolist(), lasts.tolist(), strict=True))


class Segment(Struct):
    after: int  # event numbers
    through: int
    size: int  # in tokens
    is_final: bool = False  # it is never merged, so its postings can stay in the database
    id: str = ""  # once it is stored
    items: SegmentItems | None = None  # these two are None until they are loaded
    postings: Postings | None = None


class _Codes(dict[str, int]):
    def __missing__(self, term: str) -> int:
        self[term] = code = len(self)
        return code


class SegmentBuilder:
    def __init__(self, *, turns: bool) -> None:
        self.rows = 0  # with those whose text was erased
        self._turns = turns
        self._codes, self._tokens, self._lengths = _Codes(), array("I"), array("I")
        self._values: list[tuple[Any, ...]] = []
        self._ids, self._ends, self._languages = bytearray(), array("q"), set[str]()
        self._hash_of, self._metadata_ids = cache(hash_of), array("q")

    @property
    def size(self) -> int:
        return len(self._tokens) + TOKENS_PER_ROW * self.rows

    async def add(self, rows: Sequence[IndexChange]) -> None:
        self.rows += len(rows)
        entries, pacer = await entries_of(rows), Pacer()
        for entry in entries:
            if pacer.is_due:
                await pacer.pause()
            row = entry.row
            if row.number > row.since:
                self._ends.extend((row.number, row.since, row.text_id))
                continue
            self._tokens.extend(map(self._codes.__getitem__, entry.terms))
            self._lengths.append(len(entry.terms))
            self._ids += (id := row.id.encode())
            self._languages |= entry.languages
            if row.metadata_id:
                self._metadata_ids.append(row.metadata_id)
            values = (row.since, row.text_id, row.microseconds, entry.length, len(id))
            if self._turns:
                self._values.append((*values, self._hash_of(row.group), entry.is_question))
            else:
                self._values.append((*values, row.start, row.end, row.kind_id))

    def build(self, after: int, through: int) -> Segment:
        kinds = TURN_COLUMNS if self._turns else OTHER_COLUMNS
        table = np.array(self._values, list(kinds.items()))
        postings = Postings.of(list(self._codes), self._tokens, self._lengths)
        items = SegmentItems(
            columns={name: table[name].tobytes() for name in kinds},
            ids=bytes(self._ids),
            ends=np.array(self._ends, "<i8").tobytes(),
            languages=self._languages,
            page_bounds=postings.page_bounds(),
            metadata_ids=np.array(self._metadata_ids, "<i8").tobytes(),
        )
        return Segment(after, through, self.size, items=items, postings=postings)


def merge(segments: Sequence[Segment]) -> Segment:
    """Loaded segments that follow each other, as one."""
    parts = [segment.items for segment in segments if segment.items is not None]
    offsets = [0, *accumulate(map(len, parts[:-1]))]
    postings = Postings.join([s.postings for s in segments if s.postings is not None], offsets)
    items = SegmentItems(
        columns={name: b"".join(p.columns[name] for p in parts) for name in parts[0].columns},
        ids=b"".join(part.ids for part in parts),
        ends=b"".join(part.ends for part in parts),
        languages=set().union(*(part.languages for part in parts)),
        page_bounds=postings.page_bounds(),
        metadata_ids=b"".join(part.metadata_ids for part in parts),
    )
    size = sum(segment.size for segment in segments)
    return Segment(segments[0].after, segments[-1].through, size, items=items, postings=postings)
