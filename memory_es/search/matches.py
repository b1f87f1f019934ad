"""The postings of a query's terms in one index, cut down to a bounded number.

With few postings, all are scored. With many, the rarest terms name the candidates, and each further
term is only looked up for those and halves them. A term that is too common to be read whole gives
its newest items. Filters apply before any of this, so they never cost a hit.
"""

from collections.abc import Mapping, Sequence
from functools import reduce
from operator import and_, or_
from typing import Any

import numpy as np

from memory_es.domain.times import EPOCH, MICROSECOND
from memory_es.search.entries import tag
from memory_es.search.index import Index, Items, Mask, Scores
from memory_es.search.postings import COUNT_BITS, MAX_COUNT, NO_POSTINGS, Packed
from memory_es.search.query import Quota, SearchScope
from memory_es.search.terms import Term

K1, B = 0.7, 0.5

MAX_CANDIDATES = 20_000
POSTINGS_PER_TERM = 6000  # scoring so many takes as long as looking the term up for a shortlist
MIN_SHORTLIST = 300
ENOUGH_CANDIDATES = 10  # for each place on the shortlist; with these, no list is read in part
SAMPLE = 2000  # of a long list's postings, from which its share of deleted items is estimated

Stored = Mapping[str, memoryview]  # the postings that an index's segments have for some terms


class Matches:
    """Use it without pausing, since the index must not move meanwhile."""

    terms: Items  # these three have an entry for each posting; `terms` are positions in the query
    items: Items
    _counts: Packed

    def __init__(
        self, index: Index, stored: Stored, terms: Sequence[Term], scope: SearchScope
    ) -> None:
        self.index, self.view = index, index.view(scope.number)
        self._stored, self._scope = stored, scope
        self._tagged = [self._with_any(tags) for tags in scope.choices]
        lists = {term.text: self._postings(term.text) for term in terms if not term.form_of}
        for term in terms:
            if term.form_of and len(more := self._postings(term.text)):
                lists[term.form_of] = _union(lists[term.form_of], more)
        self._lists = list(lists.values())
        self.is_cut = sum(map(len, self._lists)) > MAX_CANDIDATES + POSTINGS_PER_TERM * len(lists)
        if self.is_cut:
            self.document_counts = np.array([self._count(np.asarray(p)) for p in self._lists])
        else:
            self._unpack(self._lists)
            self.document_counts = np.bincount(self.terms, minlength=len(lists))

    def gains(
        self, weights: Scores, mean_length: float, quotas: Sequence[Quota], keep: list[int]
    ) -> Scores:
        """Each posting's BM25 score, after filtering `terms` and `items`, which go with them.

        The items of the terms in `keep` are never cut.
        """
        if self.is_cut:
            lists = [np.asarray(postings) for postings in self._lists]
            best = [self._shortlist(lists, weights, mean_length, quota) for quota in quotas]
            chosen = distinct(np.concatenate([*best, *(_items(lists[term]) for term in keep)]))
            self._unpack([postings[_find(postings, chosen)[1]].data for postings in lists])
        self._keep(self.within(self.items))
        gains = weights.take(self.terms) * self._saturated(self.items, self._counts, mean_length)
        self.items = self.index.placed(self.items)
        return gains

    def every(self) -> list[int]:
        """All items that hold a term and pass the filters."""
        self._unpack(self._lists)
        self._keep(self.within(self.items))
        return list(self.items.tolist())

    def within(self, items: Items) -> Mask | None:
        """Which of the items pass the filters; None if there are no filters."""
        scope, columns = self._scope, self.index.columns
        tests = [mask.take(items) for mask in self._tagged]
        if scope.start or scope.end:
            times, (start, end) = columns["time"].take(items), scope.microseconds
            tests += start <= times, times <= end
        if scope.valid_at and not self.index.turns:
            moment = (scope.valid_at - EPOCH) // MICROSECOND
            tests += columns["start"].take(items) <= moment, moment < columns["end"].take(items)
        return reduce(and_, tests) if tests else None

    def of_kind(self, items: Items, quota: Quota) -> Mask | None:
        """Which of the items count towards the quota; None if all do."""
        if quota.kind is None:
            return None
        keep = self._with_any([tag("kind", quota.kind)]).take(items)
        if quota.max_length:
            keep &= self.index.columns["length"].take(items) <= quota.max_length
        return keep

    def _with_any(self, tags: list[str]) -> Mask:
        if not tags:
            return np.zeros(len(self.index.columns["since"]), np.bool_)
        return reduce(or_, (self.index.tagged(tag, self._stored.get(tag)) for tag in tags))

    def _postings(self, term: str) -> Any:
        stored, recent = self._stored.get(term, NO_POSTINGS), self.index.recent.get(term)
        if recent is None:
            return stored
        return memoryview(b"".join([stored, recent])).cast("I") if stored else recent[:]

    def _unpack(self, lists: list[Any]) -> None:
        packed = np.frombuffer(b"".join(lists), np.uint32)
        self.terms = np.arange(len(lists)).repeat([len(postings) for postings in lists])
        self.items, self._counts = _items(packed), packed & MAX_COUNT
        self._keep(self.index.visible(self.items, self.view))

    def _keep(self, keep: Mask | None) -> None:
        if keep is not None and not keep.all():
            self.terms, self.items = self.terms[keep], self.items[keep]
            self._counts = self._counts[keep]

    def _saturated(self, items: Items, counts: Packed, mean_length: float) -> Scores:
        damping = self.index.columns["length"].take(items) * (K1 * B / mean_length) + K1 * (1 - B)
        saturated: Scores = counts / (counts + damping)
        return saturated

    def _count(self, postings: Packed) -> int:
        count = int(postings.searchsorted(np.uint32((self.view.last + 1) << COUNT_BITS)))
        if self.view.hidden is None or not count:
            return count
        sample = _items(postings[: count : count // SAMPLE + 1])
        return count - round(count * float(self.view.hidden.take(sample).mean()))

    def _shortlist(
        self, lists: list[Packed], weights: Scores, mean_length: float, quota: Quota
    ) -> Items:
        """The items that score best by their own terms, and the turns around them."""
        waiting = sorted(range(len(lists)), key=lambda term: -len(lists[term]))
        taken, gains, room = [], [], MAX_CANDIDATES
        size = max(MIN_SHORTLIST, 3 * quota.limit)
        while waiting and room > 0:
            postings, is_whole = self._newest(lists[waiting[-1]], room, quota)
            if not is_whole and MAX_CANDIDATES - room >= ENOUGH_CANDIDATES * size:
                break
            taken.append(items := _items(postings))
            weight = weights[waiting.pop()] if is_whole else 0
            gains.append(weight * self._saturated(items, postings & MAX_COUNT, mean_length))
            room -= len(postings)
        every, scratch = np.concatenate(taken), self.index.columns["scratch"]
        np.add.at(scratch, every, np.concatenate(gains))
        items = distinct(every)
        scores, scratch[items] = scratch.take(items) + items * 1e-12, 0  # ties go to the newest
        for term in reversed(waiting):
            found, places = _find(lists[term], items)
            counts = lists[term][places] & MAX_COUNT
            scores[found] += weights[term] * self._saturated(items[found], counts, mean_length)
            items, scores = _best(items, scores, max(4 * size, len(items) // 2))
        items, _ = _best(items, scores, size)
        if not self.index.turns:
            return items
        before, after = self.index.columns["before"], self.index.columns["after"]
        earlier, later = before.take(items), after.take(items)
        return np.concatenate([items, earlier, later, before.take(earlier), after.take(later)])

    def _newest(self, postings: Packed, wanted: int, quota: Quota) -> tuple[Packed, bool]:
        """The last postings that pass all filters, and whether that is all of them."""
        parts, end, step = [postings[:0]], len(postings), wanted
        while end > 0 and sum(map(len, parts)) < wanted:
            part = postings[max(0, end - step) : end]
            if (keep := self.index.visible(_items(part), self.view)) is not None:
                part = part[keep]
            if (keep := self.within(_items(part))) is not None:
                part = part[keep]
            if (keep := self.of_kind(_items(part), quota)) is not None:
                part = part[keep]
            parts.append(part)
            end, step = end - step, 2 * step
        kept = np.concatenate(parts[::-1])
        return kept[-wanted:], end <= 0 and len(kept) <= wanted


def distinct(items: Items) -> Items:
    """Like `np.unique`, but several times faster on small arrays."""
    ordered = np.sort(items)
    is_new = np.ones(len(ordered), np.bool_)
    np.not_equal(ordered[1:], ordered[:-1], out=is_new[1:])
    return ordered[is_new]


def _items(postings: Packed) -> Items:
    return (postings >> COUNT_BITS).astype(np.intp)


def _find(postings: Packed, items: Items) -> tuple[Mask, Items]:
    """Which of the items have a posting in the list, and where those are."""
    if not len(postings):
        return np.zeros(len(items), np.bool_), items[:0]
    places = postings.searchsorted((items << COUNT_BITS).astype(np.uint32))
    found = postings.take(places, mode="clip") >> COUNT_BITS == items
    return found, places[found]


def _best(items: Items, scores: Scores, count: int) -> tuple[Items, Scores]:
    if len(items) <= count:
        return items, scores
    keep = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return items.take(keep), scores.take(keep)


def _union(one: Any, other: Any) -> Any:
    """An item that is in both lists keeps its higher count."""
    if not len(one):
        return other
    packed = np.sort(np.frombuffer(b"".join([one, other]), np.uint32), kind="stable")
    return packed[np.append(np.diff(packed >> COUNT_BITS) > 0, True)].data
