"""Filling a budget of characters with the best passages.

Standing rules and vital traits take a share first. Then come the passages that are worth most for
their length, from whichever layer. What is left goes only to those with a claim, so a block is as
long as there is something to say.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from memory_es.domain.scenes import Scene
from memory_es.search.block import layout
from memory_es.search.block.candidates import (
    BY_WORTH,
    Candidate,
    DocumentSource,
    Precedence,
    Quotable,
)
from memory_es.search.block.question import Question
from memory_es.search.block.references import DocumentExcerpt, MemoryBlock, Quote, Span

RULE_SHARE, VITAL_SHARE, ADVICE_SHARE = 0.25, 0.06, 0.15  # of the budget
MAX_UNASKED_CHARS = 900  # of rules and background together, unless the share for rules is more
MAX_RECENT_CHARS = 1200
MIN_WORTH = 0.15  # as a share of the best passage's
MAX_WEAK_CHARS = 700  # if no passage holds more than one term of a longer question
MIN_ROOM = 20
REPETITION = 0.3  # what a passage loses if better ones hold all its words
ECHO = 0.6  # with this share of them, the assistant's or a run's words are a mere repeat

Source = Quotable | DocumentSource


class Selection:
    """It counts the most that each passage can add, so the block never exceeds the budget."""

    def __init__(self, budget_chars: int, asker: str, limit: int | None) -> None:
        self.room = budget_chars - len(layout.opening(asker) + layout.CLOSING)
        self._asker, self._limit = asker, limit
        self._taken: dict[Source, set[int]] = {}
        self._sections: set[int] = set()
        self._counts = Counter[str]()

    def fill(self, candidates: Iterable[Candidate], max_chars: float) -> int:
        """Take those that fit, in order. Returns the characters used."""
        start = self.room
        floor = max(0, start - max_chars)
        for candidate in candidates:
            if candidate.fate in ("", "no room", "too weak"):
                candidate.fate = "no room"
                if self.room - floor >= min(MIN_ROOM, candidate.passage.chars):
                    self._take(candidate, self.room - floor)
        return start - self.room

    def _take(self, candidate: Candidate, room: float) -> None:
        source = candidate.source
        taken = self._taken.get(source, set())
        if candidate.passage.chars > room and candidate.number not in taken:
            return
        numbers, chars = {candidate.number, *candidate.passage.needs} - taken, 0
        for number in numbers:
            chars += source.passages[number].chars
        if not taken:
            is_counted = self._limit and isinstance(source, Quotable)
            if is_counted and self._counts[source.layer] == self._limit:
                candidate.fate = "over the limit"
                return
            chars += self._frame(source) if chars <= room else 0
        if chars <= room:
            self.room -= chars
            self._counts[source.layer] += not taken
            self._taken[source] = taken | numbers
            if isinstance(source, Quotable):
                self._sections.add(source.quote.section)
            candidate.fate = "chosen"

    def _frame(self, source: Source) -> int:
        """What the source's first passage brings with it."""
        if isinstance(source, DocumentSource):
            return layout.frame_chars(layout.tag(source.excerpt, source.scene.revision.path))
        quote = source.quote
        chars = source.label_chars
        if quote.section not in self._sections:
            chars += layout.frame_chars(layout.TAGS[quote.section])
        return chars + len("\n") - len(layout.GAP)

    def block(self) -> tuple[MemoryBlock, dict[int, str], list[Scene]]:
        """The references, the texts that they name, and the document of each excerpt."""
        documents = [source for source in self._taken if isinstance(source, DocumentSource)]
        documents.sort(key=lambda d: (d.layer != "persona", d.excerpt.is_shared))
        quoted = [source for source in self._taken if isinstance(source, Quotable)]
        quoted.sort(key=lambda q: (q.quote.day, q.said_at, q.quote.text_id), reverse=True)
        texts = {source.quote.text_id: source.text for source in quoted}
        for document in documents:
            texts[document.excerpt.path.text_id] = document.scene.revision.path
            for n in self._positions(document):
                texts[document.scene.blocks[n].text_id] = document.scene.blocks[n].text
        excerpts, quotes = map(self._excerpt, documents), map(self._quote, quoted)
        block = MemoryBlock(layout.LAYOUT, self._asker, tuple(excerpts), tuple(quotes))
        return block, texts, [document.scene for document in documents]

    def _positions(self, document: DocumentSource) -> list[int]:
        spans = (document.passages[number].span for number in sorted(self._taken[document]))
        return [position for start, end in spans for position in range(start, end)]

    def _excerpt(self, document: DocumentSource) -> DocumentExcerpt:
        lines = tuple([document.outline.lines[n] for n in self._positions(document)])
        is_abridged = len(self._taken[document]) < len(document.passages)
        return replace(document.excerpt, lines=lines, is_abridged=is_abridged)

    def _quote(self, source: Quotable) -> Quote:
        spans: list[Span] = []
        taken = self._taken[source]
        for number in sorted(taken):
            passage = source.passages[number]
            if passage.joins and number - 1 in taken:
                spans[-1] = spans[-1][:-1] + passage.span[1:]
            else:
                spans.append(passage.span)
        implied = tuple([atom.text_id for atom in self._implied(source)]) if source.implied else ()
        return replace(source.quote, spans=tuple(spans), implied=implied)

    def _implied(self, source: Quotable) -> list[Quote]:
        return [atom for number, atom in source.implied if number in self._taken[source]]

    def implied_atom_ids(self) -> list[str]:
        quoted = (source for source in self._taken if isinstance(source, Quotable))
        return [atom.id for source in quoted if source.implied for atom in self._implied(source)]


def choose(
    candidates: Sequence[Candidate],
    question: Question,
    is_weak: bool,
    budget_chars: int,
    selection: Selection,
) -> None:
    """Give every candidate its fate."""
    open_ones = [c for c in candidates if not c.fate]
    claiming = sorted((c for c in open_ones if c.claim), key=BY_WORTH, reverse=True)

    def with_claim(*claims: Precedence) -> list[Candidate]:
        return [c for c in claiming if c.claim in claims]

    unasked = selection.fill(
        with_claim(Precedence.RULE, Precedence.TYPED), RULE_SHARE * budget_chars
    )
    share = VITAL_SHARE if question.looks_up else ADVICE_SHARE
    unasked += selection.fill(with_claim(Precedence.VITAL), share * budget_chars)

    least = MIN_WORTH * max(map(BY_WORTH, open_ones), default=0)
    matches = _diversified([c for c in open_ones if c.worth > least and c.fate != "chosen"])
    selection.fill(matches, MAX_WEAK_CHARS if is_weak else budget_chars)

    selection.fill([*with_claim(Precedence.TYPED), *with_claim(Precedence.FILLER)], budget_chars)
    rest = [
        c
        for claim in (Precedence.RULE, Precedence.VITAL, Precedence.BACKGROUND)
        for c in with_claim(claim)
    ]
    selection.fill(rest, MAX_UNASKED_CHARS - unasked)
    selection.fill(with_claim(Precedence.RECENT), MAX_RECENT_CHARS)
    for candidate in open_ones:
        candidate.fate = candidate.fate or "too weak"


def _diversified(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Best first, where a passage counts less for what the better ones say already."""
    seen, ranks = set[str](), {}
    for c in sorted(candidates, key=BY_WORTH, reverse=True):
        terms = c.passage.terms
        if c.is_second_hand and _is_echo(terms, seen):
            c.fate = "repeat"
        else:
            before = len(seen)
            seen.update(terms)
            new = (len(seen) - before) / c.passage.distinct if terms else 1
            ranks[c] = c.worth * (1 - REPETITION * (1 - new))
    return sorted(ranks, key=ranks.__getitem__, reverse=True)


def _is_echo(terms: tuple[str, ...], seen: set[str]) -> bool:
    new = set(terms) - seen
    is_mostly_seen = bool(terms) and len(new) <= (1 - ECHO) * len(set(terms))
    return is_mostly_seen and not any(term[0].isdigit() for term in new)
