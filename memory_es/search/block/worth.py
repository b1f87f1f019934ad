"""What each passage is worth to a question, for the room that it takes.

A passage scores by the question's terms that it or its sentence holds, the rarer the more, and by
those that stand side by side as they do in the question. It gains from the score of its whole text,
which knows the neighbouring turns and any embeddings. The first passages to hold a term gain most
from it, so that each part of a question gets its answer.

All passages are appraised at once: an array has a row for each, and a matrix also has a column for
each of the question's terms.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memory_es.search.block.candidates import Candidate, DocumentSource, Precedence, Quotable
from memory_es.search.block.matching import Offer, offers_of
from memory_es.search.block.question import Question
from memory_es.search.block.tables import COLUMNS, light_terms

# Added to the share of the best passage's terms that a passage holds:
OF_PAIRS, OF_FIRST_MENTION, PREFERENCE = 0.2, 0.4, 0.2
OF_SUBJECT, SUBJECT_PASSAGES = 0.1, 10

# Factors:
FIGURE, WANTED_FIGURE, PREFERS, CODE, PADDING = 1.1, 1.5, 1.5, 0.6, 0.2
LIGHT = 0.6  # for a word of the question such as "help" or "suggest"
OF_SENTENCE = 0.6  # for a term in the clause before or after
OF_NEIGHBOUR = 0.6  # the least for a passage, as a share of the one before or after it

MIN_TERMS = 3  # of a passage that holds none of the question's
CANDIDATES, CHARS_PER_CANDIDATE = 25, 90  # one more for so much budget; the rest have no chance
SIEVE_SIZE = 1024

_OF_OFFERS = ("base", "weight", "claim", "least", "is_second_hand", "is_quote")
_values_of = attrgetter(*_OF_OFFERS)

Floats = NDArray[np.float32]
Rows = NDArray[np.intp]


class Appraisal(NamedTuple):
    candidates: list[Candidate]  # the best first
    most_matched: int = 0  # of the question's terms that are not light, in any one passage
    most_held: int = 0  # of all its terms, with those in the passage's headings


class _Passages(dict[str, Floats]):
    """The columns of the offers' tables, and the offers' own values for each of their passages."""

    def __init__(self, offers: Sequence[Offer]) -> None:
        tables = [offer.table for offer in offers]
        counts = np.array([table.count for table in tables])
        self.offers, self.starts = offers, counts.cumsum() - counts
        self.terms = np.frombuffer(b"".join([table.terms for table in tables]), np.int64)
        self._owners = np.arange(len(offers)).repeat(counts)
        rows = np.frombuffer(b"".join([table.rows for table in tables]), np.float32)
        self.update(zip(COLUMNS, rows.reshape(-1, len(COLUMNS)).T.copy(), strict=True))
        rows = np.fromiter(chain.from_iterable(map(_values_of, offers)), np.float32)
        by_offer = rows.reshape(-1, len(_OF_OFFERS)).T
        self.update(zip(_OF_OFFERS, by_offer.repeat(counts, axis=1), strict=True))

    def places(self, rows: Rows) -> Iterable[tuple[Offer, int]]:
        """Each with its number in its offer."""
        owners = self._owners.take(rows)
        numbers = (rows - self.starts.take(owners)).tolist()
        return zip(map(self.offers.__getitem__, owners.tolist()), numbers, strict=True)

    def terms_of(self, rows: Rows) -> list[tuple[str, ...]]:
        return [o.source.passages[o.first + n].terms for o, n in self.places(rows)]


class _Matches:
    """Where the question's terms stand."""

    def __init__(self, passages: _Passages, question: Question) -> None:
        terms, light = list(question.weights) or [""], light_terms()
        places, hashes = {term: n for n, term in enumerate(terms)}, np.array([*map(hash, terms)])
        weights = [question.weights.get(t, 1) * (LIGHT if t in light else 1) for t in terms]
        self.weights = np.array(weights, np.float32)
        self.is_telling = np.array([term not in light for term in terms], np.float32)
        in_order = [places[term.text] for term in question.query.terms if not term.form_of]
        self._following = np.full(len(terms), -1)
        self._following[in_order[:-1]] = in_order[1:]

        sieve, order = np.zeros(SIEVE_SIZE, np.bool_), hashes.argsort()
        sieve[hashes % SIEVE_SIZE] = True  # it spares most terms the binary search
        at = sieve.take(passages.terms & (SIEVE_SIZE - 1)).nonzero()[0]
        sieved = passages.terms.take(at)
        columns = order.take(hashes.take(order).searchsorted(sieved), mode="clip")
        is_equal = hashes.take(columns) == sieved
        self._at, self._columns = at[is_equal], columns[is_equal]
        ends = passages["terms"].astype(np.intp).cumsum()
        self._rows = ends.searchsorted(self._at, "right")
        self.held = np.zeros((len(ends), len(terms)), np.float32)  # under 1 if in a heading
        for start, offer in zip(passages.starts.tolist(), passages.offers, strict=True):
            for term in offer.borrowed:
                for row in range(start, start + offer.table.count):
                    self.held[row, places[term]] = offer.share
        self.held[self._rows, self._columns] = 1

    def pair_scores(self, weights: Floats) -> Floats:
        at, rows, columns = self._at, self._rows, self._columns
        is_pair = (self._following.take(columns[:-1]) == columns[1:]) & (at[:-1] + 1 == at[1:])
        firsts = (is_pair & (rows[:-1] == rows[1:])).nonzero()[0]
        is_first = np.zeros(self.held.shape, np.float32)
        is_first[rows.take(firsts), columns.take(firsts)] = 1
        return is_first @ (weights + weights.take(self._following))


def appraise(
    question: Question, sources: Iterable[Quotable | DocumentSource], budget_chars: int
) -> Appraisal:
    """The passages that might go in, each with its worth."""
    offers = [offer for offer in offers_of(sources, question, budget_chars) if offer.table.count]
    if not offers:
        return Appraisal([])
    passages = _Passages(offers)
    matches = _Matches(passages, question)
    own, any_way, ones = np.floor(matches.held), np.ceil(matches.held), np.sign(matches.weights)
    matched, held = own @ ones, any_way @ ones
    is_open = _may_go_in(passages, matched, held)
    weights = matches.weights * np.log1p((is_open.sum() + 1) / (is_open @ any_way + 0.5))
    weights /= (own @ weights * is_open).max() or weights.max()
    worth = _worth(passages, matches, question, weights, is_open)

    order = (-worth).argsort(kind="stable")
    is_kept = passages["claim"].take(order) > 0
    is_kept[: CANDIDATES + budget_chars // CHARS_PER_CANDIDATE] = True
    rows = order[is_kept & (is_open.take(order) > 0)]
    candidates = [
        Candidate(
            o.source,
            o.first + n,
            o.source.passages[o.first + n],
            o.claim,
            o.is_second_hand,
            o.borrowed,
            its_worth,
        )
        for (o, n), its_worth in zip(passages.places(rows), worth.take(rows).tolist(), strict=True)
    ]
    telling = own @ matches.is_telling
    return Appraisal(candidates, int((telling * is_open).max()), int((held * is_open).max()))


def _may_go_in(passages: _Passages, matched: Floats, held: Floats) -> Floats:
    """What the assistant only offered may have been declined. If it was accepted, it is an atom."""
    is_offer = passages["proposes"] * passages["is_second_hand"] * passages["is_quote"]
    is_open = (passages["is_heading"] + is_offer == 0) & (matched >= passages["least"])
    is_open &= (held + passages["claim"] > 0) | (passages["terms"] >= MIN_TERMS)
    return np.asarray(is_open, np.float32)


def _worth(
    passages: _Passages, matches: _Matches, question: Question, weights: Floats, is_open: Floats
) -> Floats:
    held = matches.held * is_open[:, None]
    scores = _spread(held, OF_SENTENCE * passages["continues"][1:, None]) @ weights
    scores += _subject_scores(passages, scores * is_open)
    scores += OF_PAIRS * matches.pair_scores(weights) + passages["base"]

    figure = WANTED_FIGURE if question.wants_a_figure else FIGURE
    factors = is_open * passages["factor"] * passages["weight"]
    factors *= 1 + (figure - 1) * passages["has_figure"]
    factors *= 1 + (CODE - 1) * passages["is_code"] * passages["is_quote"]
    if not question.looks_up:
        prefers = passages["prefers"] * (np.sign(scores) > passages["is_second_hand"])
        scores += PREFERENCE * prefers
        factors *= 1 + (PREFERS - 1) * prefers

    order = (-scores * factors).argsort(kind="stable")
    ranked = held.take(order, axis=0)
    scores[order] += OF_FIRST_MENTION * (ranked / (ranked.cumsum(axis=0) + 1e-6) @ weights)
    worth = _spread(scores * factors, OF_NEIGHBOUR * passages["joins"][1:]) * is_open
    worth *= 1 + (PADDING - 1) * passages["is_padding"]
    return worth


def _spread(values: Floats, shares: Floats) -> Floats:
    """Each row has at least these shares of the rows before and after it."""
    spread = values.copy()
    np.maximum(values[1:], shares * values[:-1], out=spread[1:])
    np.maximum(spread[:-1], shares * values[1:], out=spread[:-1])
    return spread


def _subject_scores(passages: _Passages, scores: Floats) -> Floats:
    """A rule or trait seldom shares a word with the question, but may with its answer."""
    gains, claims = np.zeros(len(scores), np.float32), passages["claim"]
    standing = ((claims > int(Precedence.RECENT)) & (claims <= int(Precedence.RULE))).nonzero()[0]
    if not len(standing):
        return gains
    scores = scores * (claims + passages["is_code"] == 0)
    best = (-scores).argsort(kind="stable")[:SUBJECT_PASSAGES]
    in_best = Counter(chain.from_iterable(map(set, passages.terms_of(best[scores.take(best) > 0]))))
    shared = list(map(frozenset(in_best).intersection, passages.terms_of(standing)))
    counts = Counter(chain.from_iterable(shared))
    weigh = {term: OF_SUBJECT * math.sqrt(in_best[term]) / n for term, n in counts.items()}
    gains[standing] = [math.fsum(map(weigh.__getitem__, terms)) for terms in shared]
    return gains
