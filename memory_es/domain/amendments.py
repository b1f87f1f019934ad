"""Recognising a sentence that limits or corrects the one before, which would mislead without it."""

import re
from functools import cache

from memory_es.domain.languages import START, fold, languages, phrases

MAX_OPENING_CHARS = 100
MAX_LEAD_IN_CHARS = 8  # "Sorry, "


def amends(sentence: str) -> bool:
    """True for "Except on Fridays." and "Sorry, make that 10:15.", in any language."""
    opening = fold(sentence[:MAX_OPENING_CHARS])
    lead_in = opening.find(", ", 0, MAX_LEAD_IN_CHARS)
    match = _pattern().match
    return bool(match(START + opening) or (lead_in > 0 and match(START + opening[lead_in + 2 :])))


@cache
def _pattern() -> re.Pattern[str]:
    each = (lang.pattern(phrases(lang.cues.get("amends", ""))) for lang in languages().values())
    return re.compile(f" ?(?:{'|'.join(each)})")
