"""Passages as arrays, so that those of many texts can be joined and appraised at once."""

from array import array
from collections.abc import Sequence
from functools import cache
from operator import attrgetter

from msgspec import Struct

from memory_es.search.block.passages import Passage
from memory_es.search.terms import Analyzer
from memory_es.search.words import LIGHT_WORDS

# The factors of a passage's worth that no question changes:
ASKS, OWN, CHANGE = 0.8, 1.2, 1.15
LENGTH_POWER, LABEL_CHARS = 0.4, 15
SUBSTANCE_POWER = 0.4  # of the share of its terms that are not light

_FORMS = ("joins", "continues", "is_heading", "is_code", "is_padding")
_FLAGS = (*_FORMS, "prefers", "proposes", "has_figure")
COLUMNS = ("terms", "factor", *_FLAGS)

_flags_of = attrgetter(*_FLAGS)


class PassageTable(Struct, frozen=True, gc=False):
    terms: bytes  # their hashes, as 64-bit integers
    rows: bytes  # the `COLUMNS` of each, as 32-bit floats
    count: int


def tabulate(passages: Sequence[Passage]) -> PassageTable:
    terms = array("q", [hash(term) for passage in passages for term in passage.terms])
    rows = array("f")
    for passage in passages:
        rows.extend((len(passage.terms), _factor(passage), *_flags_of(passage)))
    return PassageTable(terms.tobytes(), rows.tobytes(), len(passages))


@cache
def light_terms() -> frozenset[str]:
    return frozenset(Analyzer().terms(" ".join(LIGHT_WORDS)))


def _factor(passage: Passage) -> float:
    substance = (len(set(passage.terms) - light_terms()) + 1) / (len(passage.terms) + 1)
    factor: float = substance**SUBSTANCE_POWER / (passage.chars + LABEL_CHARS) ** LENGTH_POWER
    factor *= CHANGE if passage.tells_a_change else 1
    return factor * (ASKS if passage.asks else 1) * (OWN if passage.is_own else 1)
