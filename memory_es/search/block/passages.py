"""A passage: the least part of a stored text that a block takes or leaves."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from functools import cache

from msgspec import Struct

from memory_es.domain.masking import MASK
from memory_es.search.block import cues
from memory_es.search.block.references import Span
from memory_es.search.terms import ANALYZER, Analyzer
from memory_es.search.words import STOP_WORDS
from memory_es.store.cache import OVERHEAD

BYTES_PER_TERM = 24  # with its hash; most are the analyzer's own strings


_DIGIT = re.compile(r"\d")


class Passage(Struct, gc=False):
    span: Span  # in a document: its first line, and the one after its last
    chars: int  # the most that it adds to a block
    terms: tuple[str, ...]  # in order, and without stop words
    distinct: int  # how many of them differ
    wording: int  # the same for texts that differ only in case, spacing and the last stop
    needs: tuple[int, ...] = ()  # the passages without which it would be misread
    joins: bool = False  # it may be quoted in one piece with the passage before it
    is_code: bool = False
    is_heading: bool = False
    asks: bool = False
    prefers: bool = False
    proposes: bool = False
    has_figure: bool = False
    continues: bool = False  # the sentence of the passage before it
    is_padding: bool = False  # a pleasantry, or it only announces code
    tells_a_change: bool = False
    is_own: bool = False  # it is about its speaker


def describe(text: str, span: Span, chars: int, *, is_code: bool = False) -> Passage:
    """`text` is the passage as it is shown, so a masked credential is never a term."""
    stop_terms = _stop_terms()
    terms = [term for term in ANALYZER.terms(text.replace(MASK, " ")) if term not in stop_terms]
    wording = text if is_code else " ".join(text.casefold().split()).strip(" -*.,;!。！")
    passage = Passage(
        span,
        chars,
        tuple(dict.fromkeys(terms) if is_code else terms),
        len(set(terms)),
        hash(wording),
        is_code=is_code,
    )
    if not is_code:
        spaced = cues.spaced(wording)
        passage.asks = text.endswith(cues.QUESTION_MARKS) or bool(cues.ASKS.match(text))
        passage.is_padding = bool(cues.PLEASANTRY.match(text))
        passage.has_figure = bool(_DIGIT.search(text))
        passage.prefers = bool(cues.PREFERS.search(spaced))
        passage.proposes = bool(cues.PROPOSES.search(spaced))
        passage.tells_a_change = bool(cues.CHANGES.search(spaced))
        passage.is_own = bool(cues.OWN.search(spaced))
    return passage


def size_in_bytes(passages: Iterable[Passage]) -> int:
    return sum(OVERHEAD + BYTES_PER_TERM * len(p.terms) for p in passages)


def locate(shown: str, stored: str, start: int = 0) -> Span:
    """Where the stored text has `shown`, which is a part of it after masking.

    A piece may be found elsewhere than it came from. That does no harm, since it reads the same.
    """
    span: list[int] = []
    pieces = shown.split(MASK)[::-1]
    while pieces:
        piece = pieces.pop()
        if (at := stored.find(piece, start)) >= 0 or (at := stored.find(piece)) >= 0:
            start = at + len(piece)
            span += (at, start)
        else:  # something was taken out of its middle
            end = _longest_prefix(piece, stored)
            pieces += [piece[end:], piece[:end]] if end else [piece[1:]]
    return tuple(span)


def _longest_prefix(piece: str, stored: str) -> int:
    return bisect_left(range(len(piece)), True, key=lambda n: piece[: n + 1] not in stored)


@cache
def _stop_terms() -> frozenset[str]:
    return frozenset(Analyzer().terms(" ".join(word for word in STOP_WORDS if word.isascii())))
