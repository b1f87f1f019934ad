"""Saying each thing once: across layers, across days, and within a conversation."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from memory_es.domain.text import one_line
from memory_es.search.block import layout
from memory_es.search.block.candidates import (
    BY_WORTH,
    Candidate,
    DocumentSource,
    Precedence,
    Quotable,
)
from memory_es.search.block.references import MemoryBlock, Span

SAME_SHARE = 0.75  # of the terms of the shorter, for a text and what was drawn from it
MAX_HELD_CHARS = 200_000
MIN_HELD_CHARS = 20  # fewer may stand in another text by chance


class Held:
    """What a conversation holds already: earlier blocks, and texts such as its own turns."""

    def __init__(self, blocks: Sequence[MemoryBlock] = (), texts: Sequence[str] = ()) -> None:
        self._lines = {line.text_id for b in blocks for e in b.excerpts for line in e.lines}
        self._spans = defaultdict[tuple[int, int], list[Span]](list)
        for quote in (quote for block in blocks for quote in block.quotes):
            self._spans[quote.text_id, quote.section] += quote.spans
        self._text = one_line(_end_of(texts, MAX_HELD_CHARS)).casefold()

    def has(self, candidate: Candidate) -> bool:
        source, span = candidate.source, candidate.passage.span
        if isinstance(source, DocumentSource):
            if all(line.text_id in self._lines for line in source.outline.lines[slice(*span)]):
                return True
        else:
            shown = self._spans.get((source.quote.text_id, source.quote.section), ())
            if any(each[0] <= span[0] and span[-1] <= each[-1] for each in shown):
                return True
        text = text_of(candidate).casefold().strip(" -.!") if self._text else ""
        return len(text) >= MIN_HELD_CHARS and text in self._text


def _end_of(texts: Sequence[str], chars: int) -> str:
    last = []
    for text in reversed(texts):
        if chars <= 0:
            break
        last.append(text[-chars:])
        chars -= len(text) + 1
    return "\n".join(last[::-1])


def text_of(candidate: Candidate) -> str:
    """The passage on one line, masked."""
    source, span = candidate.source, candidate.passage.span
    if isinstance(source, Quotable):
        return one_line(layout.cut(source.text, span))
    lines = ((source.scene.blocks[n].text, source.outline.lines[n].span) for n in range(*span))
    return one_line(" ".join(layout.cut(text, part) if part else text for text, part in lines))


def mark_repeats(candidates: Sequence[Candidate], held: Held | None) -> None:
    """Give a fate to each candidate that another says better, or that the conversation holds."""
    for candidate in candidates if held else ():
        if held and held.has(candidate):
            candidate.fate = "held"
    said: dict[str, list[Candidate]] = {}  # by message
    by_wording: dict[int, list[Candidate]] = {}
    atoms = []
    for c in candidates:
        if isinstance(source := c.source, Quotable):
            if source.layer == "atoms":
                atoms.append((c, source))
            else:
                said.setdefault(source.quote.id, []).append(c)
        by_wording.setdefault(c.passage.wording, []).append(c)
    drawn: dict[tuple[Candidate, str], list[Candidate]] = {}  # atoms, by passage and message
    for c, atom in atoms:
        for id in filter(said.__contains__, atom.cites):
            own = frozenset(c.passage.terms)
            for other in said[id]:
                shared = len(own.intersection(other.passage.terms))
                if shared >= SAME_SHARE * len(own) or shared >= SAME_SHARE * other.passage.distinct:
                    drawn.setdefault((other, id), []).append(c)
    for (passage, id), its_atoms in drawn.items():
        _settle(passage, its_atoms, is_alone=len(said[id]) == 1)
    for same in by_wording.values():
        if len(same) > 1 and sum(not c.fate or c.fate == "held" for c in same) > 1:
            _keep_one(same)


def _settle(passage: Candidate, atoms: list[Candidate], *, is_alone: bool) -> None:
    """Between a message's passage and the atoms that came from it.

    The passage stands if it says more, or if its neighbours may be quoted with it. Those would
    otherwise read as fragments, or bring it in a second time.
    """
    if passage.fate == "held" or all(atom.fate == "held" for atom in atoms):
        for each in (passage, *atoms):
            each.fate = "held"
        return
    if not (atoms := [atom for atom in atoms if atom.fate != "copy"]):
        return
    best = max(atoms, key=BY_WORTH)
    own, of_atom = set(passage.passage.terms), set(best.passage.terms)
    is_reworded = len(of_atom - own) > 1  # by a model, so that it is understood by itself
    is_better = len(own - of_atom) > 1 or not (is_alone or is_reworded)
    if is_better and all(not atom.fate and atom.claim < Precedence.RULE for atom in atoms):
        for atom in atoms:
            _absorb(passage, atom)
    else:
        _absorb(best, passage)
        _take_later_day(best.source, passage.source)


def _take_later_day(atom: Quotable | DocumentSource, other: Quotable | DocumentSource) -> None:
    """What was said again must not look older than what was said in between."""
    if isinstance(atom, Quotable) and isinstance(other, Quotable) and other.said_at > atom.said_at:
        atom.said_at = other.said_at
        atom.quote = replace(atom.quote, day=max(atom.quote.day, other.quote.day))


def _keep_one(same: list[Candidate]) -> None:
    """A typed line stays, since it belongs to its document. Of one speaker's quotes, the newest."""
    kept: dict[object, Candidate] = {}
    is_held = any(c.fate == "held" for c in same)
    lines = [c for c in same if isinstance(c.source, DocumentSource) and not c.fate]
    typed = [c for c in lines if c.is_typed]
    quotes = [(c.source, c) for c in same if isinstance(c.source, Quotable) and not c.fate]
    quotes.sort(key=lambda pair: (pair[0].quote.day, pair[0].layer == "atoms"), reverse=True)
    for source, c in quotes:
        voice = (source.quote.speaker, source.quote.by_assistant, source.quote.section)
        if is_held:
            c.fate = "held"
        elif typed:
            _absorb(typed[0], c)
        elif (first := kept.setdefault(voice, c)) is not c:
            _absorb(first, c)
    for c in [c for c in lines if c not in typed][1:]:
        _absorb(lines[0], c)


def _absorb(kept: Candidate, repeat: Candidate) -> None:
    if not repeat.fate:
        kept.worth, kept.claim = max(kept.worth, repeat.worth), max(kept.claim, repeat.claim)
        repeat.fate = "copy"
        source, other = kept.source, repeat.source
        if isinstance(source, Quotable) and isinstance(other, Quotable) and other.layer == "atoms":
            source.implied += ((kept.number, other.quote),)
