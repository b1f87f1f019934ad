"""Ranking the items of some indexes for a query.

An item is a hit if it contains a query term or, with embeddings, has a similar vector. Its base
score is BM25 among the user's visible items, plus a bonus for vector similarity.

A turn of a conversation is boosted by the turns around it, by its session, and by a date that the
query names. Whatever the boosts, an item with a rare query term comes first.
"""

from collections.abc import Sequence
from datetime import timedelta
from functools import reduce
from typing import NamedTuple

import numpy as np
from msgspec import Struct, field

from memory_es.domain.times import EPOCH, MICROSECOND
from memory_es.search.dates import Period
from memory_es.search.index import Index, Items, Mask, Scores
from memory_es.search.matches import K1, Matches, Stored, distinct
from memory_es.search.query import ParsedQuery, Quota, SearchScope
from memory_es.search.scoring import BY_RANK, ScoredItem
from memory_es.search.terms import Term

# The shares of other turns' scores that a turn gains. An answer seldom repeats its question.
OF_QUESTION_BEFORE, OF_BEFORE, OF_AFTER, OF_SECOND_NEIGHBOURS, OF_SESSION = 0.7, 0.1, 0.4, 0.25, 0.5
QUESTION_FACTOR = 0.9  # a question holds fewer facts than an answer

DATE_WEIGHT = 2.0
EARLY, LATE = timedelta(days=1), timedelta(days=7)  # time zones differ, and things are told later
MAX_YEARS = 10  # that a date without a year is tried in

SIMILARITY_WEIGHT = 1.3  # for each standard deviation above the mean similarity
MAX_VECTOR_HITS = 200  # the most items that are hits without holding a term

MAX_RARE_COUNT = 3  # a term is rare if at most this many items contain it
RARITY_FACTOR = 5  # how many times rarer than the other terms it must be to take precedence

MAX_SORTED = 200  # of more hits, the best are picked out before they are sorted


class IndexPart(Struct):
    """One of the indexes that are searched together."""

    index: Index
    stored: Stored = field(default_factory=dict)
    cosines: Scores | None = None  # by item number; NaN for an item without a vector


class _Statistics(NamedTuple):
    """Of all parts, so that their scores compare."""

    size: int
    mean_length: float
    document_counts: list[int]
    weights: Scores
    cosines: tuple[float, float]  # mean and standard deviation


def rank(
    parts: Sequence[IndexPart],
    query: ParsedQuery,
    scope: SearchScope,
    quotas: Sequence[Quota],
    *,
    min_similarity: float = 1,
    rare_first: bool = True,
) -> list[list[ScoredItem]]:
    """The best hits for each quota, best first. Ties go to the newest item."""
    best: list[list[ScoredItem]] = [[] for _ in quotas]
    if not parts:
        return best
    terms = [term for term in query.terms if not term.form_of]
    found = [Matches(part.index, part.stored, query.terms, scope) for part in parts]
    statistics = _statistics(parts, found, terms)
    rare = _rare_terms(query, terms, statistics) if rare_first else {}
    for n, (part, matches) in enumerate(zip(parts, found, strict=True)):
        index, base = part.index, part.index.columns["scratch"]  # so no search pays for all items
        gains = matches.gains(statistics.weights, statistics.mean_length, quotas, list(rare))
        items = distinct(matches.items)
        try:
            np.add.at(base, matches.items, gains)
            first = _with_rare_term(rare, matches, base)
            if part.cosines is not None:
                items, gains = _vector_hits(
                    matches, part.cosines, statistics, min_similarity, items
                )
                base[items] += gains
            if not len(items):
                continue
            raw_scores = base.take(items)
            if index.turns:
                raw_scores = _with_conversation_boosts(index, query, items, raw_scores, base)
        finally:
            base[items] = 0
        order = _lifted(items, raw_scores, first)
        for quota, own in zip(quotas, best, strict=True):
            places = _best(order, matches.of_kind(items, quota), quota.limit)
            hits = zip(items.take(places).tolist(), raw_scores.take(places).tolist(), strict=True)
            own += [ScoredItem(n, item, raw_score, first.get(item, 0)) for item, raw_score in hits]
    for quota, own in zip(quotas, best, strict=True) if len(parts) > 1 else ():
        own[:] = sorted(own, key=BY_RANK, reverse=True)[: quota.limit]
    return best


def _statistics(parts: Sequence[IndexPart], found: list[Matches], terms: list[Term]) -> _Statistics:
    size = sum(matches.view.size for matches in found)
    mean_length = max(1, sum(matches.view.total_length for matches in found) / max(size, 1))
    counts = reduce(np.add, (matches.document_counts for matches in found))
    weights = np.log((size + 1) / (counts + 0.5)) * [term.weight * (1 + K1) for term in terms]
    spread = (0.0, 1.0)
    if visible := [
        part.cosines[part.index.items(matches.view)]
        for part, matches in zip(parts, found, strict=True)
        if part.cosines is not None
    ]:
        cosines = np.concatenate(visible)
        if len(cosines := cosines[~np.isnan(cosines)]):
            spread = (cosines.mean(), max(cosines.std(), 0.01))
    return _Statistics(size, mean_length, counts.tolist(), weights, spread)


def _lifted(items: Items, raw_scores: Scores, first: dict[int, int]) -> Scores:
    """Raise the scores of those that come first. Returns what to order all items by."""
    if not first:
        return raw_scores
    order, places = raw_scores.copy(), items.searchsorted(list(first))
    lift = raw_scores.max()
    order[places] += lift * (np.array(list(first.values())) + 1)
    # Precedence 0 must lead by raw score alone, so that a reranker can still overrule it.
    raw_scores[places] = lift + raw_scores[places] / 100
    return order


def _best(order: Scores, keep: Mask | None, limit: int) -> Items:
    places = np.arange(len(order)) if keep is None else keep.nonzero()[0]
    order = order if keep is None else order.take(places)
    if len(order) > max(limit, MAX_SORTED):
        high = (order >= np.partition(order, -limit)[-limit]).nonzero()[0]
        places, order = places.take(high), order.take(high)
    return places.take(order.argsort(kind="stable")[: -limit - 1 : -1])


def _rare_terms(query: ParsedQuery, terms: list[Term], statistics: _Statistics) -> dict[int, int]:
    """The positions of the terms whose items rank first, each with its precedence.

    An exact identifier gives 2. The query's rarest word gives 1 if it is much rarer than the other
    terms. Otherwise it may be an accident of phrasing, so it gives 0, and only to items whose BM25
    score is already the highest.
    """
    counts, rare = statistics.document_counts, {}
    rarest, *others = sorted(filter(None, counts)) or [0]
    if 0 < rarest <= MAX_RARE_COUNT:
        precedence = int(not others or others[0] >= RARITY_FACTOR * rarest)
        rare = {n: precedence for n, count in enumerate(counts) if count == rarest}
    # With more items than this, an identifier counts as an ordinary word.
    most = min(max(MAX_RARE_COUNT, statistics.size // 20), 200)
    most = most if len(query.text.split(maxsplit=1)) > 1 else 2000
    return rare | {n: 2 for n, t in enumerate(terms) if t.is_identifier and 0 < counts[n] <= most}


def _with_rare_term(rare: dict[int, int], matches: Matches, base: Scores) -> dict[int, int]:
    """The items that rank first, each with its precedence."""
    holding = {n: matches.items[slice(*matches.terms.searchsorted([n, n + 1]))] for n in rare}
    first = dict[int, int]()
    if doubtful := [holding[n] for n in rare if not rare[n]]:
        items = np.concatenate(doubtful)
        raw_scores = base[items]
        base[items] = 0
        rival = base.take(matches.items).max(initial=0)
        base[items] = raw_scores
        first = dict.fromkeys(items[raw_scores > rival].tolist(), 0)
    for n in sorted(filter(rare.__getitem__, rare), key=rare.__getitem__):
        first |= dict.fromkeys(holding[n].tolist(), rare[n])
    return first


def _vector_hits(
    matches: Matches, cosines: Scores, statistics: _Statistics, minimum: float, hits: Items
) -> tuple[Items, Scores]:
    """The keyword hits together with the vector hits, and the similarity bonus of each."""
    index, (mean, spread) = matches.index, statistics.cosines
    every, base = index.items(matches.view), index.columns["scratch"]
    every = every[~np.isnan(cosines[every])]
    if not len(every):
        return hits, np.zeros(len(hits))
    close = every[cosines[every] >= minimum]
    if (keep := matches.within(close)) is not None:
        close = close[keep]
    close = close[cosines[close].argsort(kind="stable")[-MAX_VECTOR_HITS:]]
    items = distinct(np.concatenate([hits, index.placed(close)]))
    gains = SIMILARITY_WEIGHT * ((cosines[items] - mean) / spread).clip(0) + 0.01
    # For a hit that has no vector yet, estimate the similarity from its keyword score.
    if (missing := np.isnan(gains)).any():
        gains[missing] = base[items[missing]] / base[hits].max() * gains[~missing].max(initial=0)
    return items, gains


def _with_conversation_boosts(
    index: Index, query: ParsedQuery, items: Items, raw_scores: Scores, base: Scores
) -> Scores:
    is_question, before, after = (
        index.columns[name] for name in ("is_question", "before", "after")
    )
    earlier, later = before.take(items), after.take(items)
    total = raw_scores + base.take(earlier) * np.where(
        is_question.take(earlier), OF_QUESTION_BEFORE, OF_BEFORE
    )
    total += OF_AFTER * base.take(later)
    total += OF_SECOND_NEIGHBOURS * (base.take(before.take(earlier)) + base.take(after.take(later)))
    # The items' own scores have served, so `base` takes each session's best, by first turn.
    sessions, base[items] = index.columns["first"].take(items).astype(np.intp), 0
    np.maximum.at(base, sessions, raw_scores)
    total += OF_SESSION * base.take(sessions)
    base[sessions] = 0
    if query.periods:
        dated = _dated(index.columns["time"].take(items), query.periods)
        total[dated] += DATE_WEIGHT * np.log((len(items) + 1) / (dated.sum() + 0.5))
    total[is_question.take(items)] *= QUESTION_FACTOR
    return total


def _dated(times: Items, periods: list[Period]) -> Mask:
    first, last = (EPOCH + int(time) * MICROSECOND for time in (times.min(), times.max()))
    years = range(max(2, first.year - 1, last.year - MAX_YEARS), min(last.year, 9997) + 1)
    dated = np.zeros(len(times), np.bool_)
    for period in periods:
        for start, end in map(period.span, [period.year] if period.year else years):
            if start - EARLY <= last and first < end + LATE:
                earliest, latest = ((t - EPOCH) // MICROSECOND for t in (start - EARLY, end + LATE))
                dated |= (earliest <= times) & (times < latest)
    return dated
