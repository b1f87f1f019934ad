"""A message's paragraphs. The items of a list get the line that introduces them, if they need it.

    Our stack:           Never do any of this:              A release needs sign-off from both:
    - Redis              - Restart the database at noon     - Tom
                                                            - Ann

An item needs it if it is short or no sentence, or stands under a rule or a condition.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import attrgetter

from memory_es.domain.languages import START
from memory_es.pipeline.builtin import prose
from memory_es.pipeline.builtin.clauses import ASKING, clauses_of, is_rule
from memory_es.pipeline.builtin.cues import Cues, cues_of
from memory_es.pipeline.builtin.lexicon import language_of
from memory_es.pipeline.builtin.prose import Line, Sentence

SHORT_CHARS = 40
MAX_LEAD_CHARS = 160
ITEMS_PER_SENTENCE = 10


def paragraphs(text: str) -> Iterator[Iterator[Sentence]]:
    """The sentences of each paragraph or list item that is prose."""
    return map(prose.sentences, _with_leads(prose.lines(text)))


def _with_leads(lines: Iterable[Line]) -> Iterator[str]:
    last = ""
    for is_item, group in groupby(lines, attrgetter("is_item")):
        texts = [line.text for line in group]
        if is_item:
            yield from _list(last, texts)
            last = ""
        else:
            *others, last = texts
            yield from others
    if last:
        yield last


def _list(line: str, items: list[str]) -> list[str]:
    sentences = list(prose.sentences(line))
    if not sentences or not sentences[-1].own.endswith(":"):
        return [line, *items]
    lead, cues = sentences[-1], cues_of(language_of(line))
    clauses = clauses_of(lead, cues) if len(lead.text) <= MAX_LEAD_CHARS else []
    tells = bool(clauses) and not any(c.role in ASKING or cues.aside(c.cued) for c in clauses)
    governs = any(is_rule(c, cues) or cues.condition(c.cued) for c in clauses)
    led, names, others = [], [], []
    for item in items:
        is_short, needs_lead = len(item) <= SHORT_CHARS, tells and _is_fragment(item, cues)
        if is_short and needs_lead and len(line) > SHORT_CHARS:
            names.append(item.rstrip(".,;"))  # a long lead is not repeated for each
        elif needs_lead or (tells and governs) or (is_short and len(line) <= SHORT_CHARS):
            led.append(item)
        else:
            others.append(item)
    starts = range(0, len(names), ITEMS_PER_SENTENCE)
    led = [", ".join(names[at : at + ITEMS_PER_SENTENCE]) for at in starts] + led
    first = f"{line} {led[0]}" if led else line
    return [first, *(f"{lead.text} {item}" for item in led[1:]), *others]


def _is_fragment(item: str, cues: Cues) -> bool:
    cued = START + prose.without_quotations(item)
    return not (cues.subject(cued) or cues.verb(cued) or cues.rule(cued))
