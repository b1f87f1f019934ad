"""Reading a statement: its matter, its values, and what it says no longer holds."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from memory_es.pipeline.builtin.changes.lexicon import lexicon
from memory_es.pipeline.builtin.changes.words import Word, words_in
from memory_es.pipeline.builtin.dates import without_dates
from memory_es.pipeline.builtin.lexicon import language_of

REASON_WEIGHT = 0.4  # of the words in "because …"
SPAN_WORDS = 4  # that "no longer" or "not" reaches

_PREVENTS_SPAN = {"clause", "condition"}
_ENDS_SPAN = _PREVENTS_SPAN | {"reason", "target", "now"}


@dataclass
class Reading:
    words: list[Word]
    code: str  # of its language
    marks: set[str] = field(default_factory=set)
    terms: dict[str, float] = field(default_factory=dict)  # with their weights, in order
    values: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # by kind
    names: set[str] = field(default_factory=set)
    topics: set[str] = field(default_factory=set)
    contrasts: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    modifiers: dict[str, str] = field(default_factory=dict)  # "audit" for "logs" in "audit logs"
    subject: str = ""  # its first word, unless it starts with a verb of change or the like
    attribute: tuple[str, ...] = ()  # "favourite fruit" in "my favourite fruit is …"
    labels: dict[str, str] = field(default_factory=dict)  # "4" for "room" in "room 4 has …"
    scopes: set[str] = field(default_factory=set)  # "invoices" in "for invoices"
    denied: set[str] = field(default_factory=set)  # what comes after "not"
    retired: dict[str, float] = field(default_factory=dict)  # and after "no longer", "from" …

    @cached_property
    def all_values(self) -> set[str]:
        return set[str]().union(*self.values.values())

    @cached_property
    def figures(self) -> set[str]:
        """Also those that are no values, as they stand in a reason or after "no"."""
        return {word.text for word in self.words if word.kind}

    @cached_property
    def gist(self) -> list[str]:
        """Without fillers. A number stays as written: "1,5" is not "15", nor "5 pm" "5 am"."""
        kept = (word for word in self.words if _has_meaning(word, word is self.words[0]))
        return [w.written.casefold() if w.kind or not w.weight else w.text for w in kept]

    @cached_property
    def keys(self) -> set[str]:
        """A statement that bears on this one shares at least one of these."""
        kinds = (f"kind:{kind}" for kind in self.values)
        topics = (f"kind:{topic}" for topic in self.topics)
        days = self.values.get("weekday", ())
        return {*self.terms, *self.retired, *self.denied, *days, *kinds, *topics}


def read(text: str, like: str = "") -> Reading:
    """`like` is a longer text in the same language."""
    text = without_dates(text)
    code = language_of(like or text).code
    reading = Reading(words := words_in(text, lexicon(code)), code)
    reading.marks = {mark for word in words for mark in word.marks}
    if "change" in reading.marks and not any(map(_is_change, words, [None, *words])):
        reading.marks.remove("change")
    if "?" in [word.written for word in words]:
        reading.marks.add("question")
    if code == "en" and any(map(_is_past_tense, words, [None, *words])):
        reading.marks.add("past")
    retired, denied = _reach(words, reading.marks)
    _add_subject(reading)
    _add_labels(reading)
    factor, previous, is_scope = 1.0, None, False
    for at, word in enumerate(words):
        if "reason" in word.marks and reading.terms:
            factor = REASON_WEIGHT
        reading.topics |= word.sense.topics
        if at in retired:
            if word.weight or word.kind:
                reading.retired[word.text] = word.weight or 0.8
            reading.topics |= word.sense.kinds
            continue
        if at in denied and (word.weight or word.kind):
            reading.denied.add(word.text)
        elif factor == 1 or not reading.values:
            _add_values(reading, word)
        if "is" in word.marks and "single" in reading.marks and not reading.attribute:
            reading.attribute = tuple(w.text for w in words[:at] if w.weight)
        if word.weight:
            reading.terms.setdefault(word.text, word.weight * factor)
            for name in word.sense.contrasts if factor == 1 else ():
                reading.contrasts[name].add(word.text)
            if previous and previous.weight > 0.3 and not previous.written.endswith(("ed", "ly")):
                reading.modifiers.setdefault(word.text, previous.text)
            if is_scope and factor == 1:
                reading.scopes.add(word.text)
        if "filler" not in word.marks or "clause" in word.marks:
            is_scope = "scope" in word.marks or (is_scope and bool(word.weight))
        previous = word
    return reading


def _has_meaning(word: Word, is_first: bool) -> bool:
    is_letter = len(word.written) == 1 and word.written.isupper() and not is_first
    return bool(word.kind) or "filler" not in word.marks or is_letter or word.written == "-"


def _add_subject(reading: Reading) -> None:
    start = [word for word in reading.words if not word.marks & {"filler", "function", "we"}][:3]
    if start and start[0].written in ("I", "i", "我"):
        reading.subject = "I"
    elif start and start[0].weight > 0.3:
        reading.subject = start[0].text
        if len(start) == 3 and start[1].kind == "number" and _are_adjacent(reading, *start[:2]):
            reading.labels[start[0].text] = start[1].text


def _add_labels(reading: Reading) -> None:
    """Which one is meant, in "my order 12 is late" and "a refund for order 12"."""
    words = [None, *reading.words, None]
    for before, thing, label, after in zip(words, words[1:], words[2:], words[3:], strict=False):
        if not (thing and label) or thing.weight <= 0.3 or thing.kind or thing.sense.kinds:
            continue
        is_figure = label.kind in ("number", "code") and not label.unit
        is_purpose = before and before.written == "for" and not thing.is_name
        if (is_figure and after and "is" in after.marks) or (
            is_purpose and (is_figure or label.is_name)
        ):
            reading.labels.setdefault(thing.text, label.text)


def _are_adjacent(reading: Reading, first: Word, second: Word) -> bool:
    return any(a is first and b is second for a, b in pairwise(reading.words))


def _add_values(reading: Reading, word: Word) -> None:
    if word.kind:
        is_time = word.kind == "number" and word.unit == "clock"
        reading.values["time" if is_time else word.kind].add(word.text)
    for kind in word.sense.kinds:
        reading.values[kind].add(word.text)
    if word.is_name:
        reading.names.add(word.text)


def _is_change(word: Word, before: Word | None) -> bool:
    """Unlike "never moved" or "without changing"."""
    is_denied = before and "negation" in before.marks and before.text != "no"
    return "change" in word.marks and not is_denied


def _is_past_tense(word: Word, before: Word | None) -> bool:
    """A regular verb straight after "I" or "we", or at the start."""
    has_subject = not before or bool(before.marks & {"me", "we"}) or before.text == "just"
    return has_subject and word.written.endswith("ed") and not word.written.endswith("eed")


def _reach(words: list[Word], marks: set[str]) -> tuple[set[int], set[int]]:
    """The positions of the words that are said to hold no longer, and of those that are denied."""
    retired, denied, start = set[int](), set[int](), 0
    is_change = bool(marks & {"change", "handover"})
    if not marks & {"drop", "dropped", "negation", "source"}:
        return retired, denied
    undone = {  # "I won't quit" neither denies nor retires anything
        at + step
        for at, (word, following) in enumerate(pairwise(words))
        if "negation" in word.marks and "drop" in following.marks
        for step in (0, 1)
    }
    for at, word in enumerate(words):
        is_remainder = word.text == "left" and any(
            each.kind == "number" for each in words[max(at - 3, 0) : max(at - 1, 0)]
        )
        if at in undone or is_remainder:  # as in "3 seats left"
            continue
        if "drop" in word.marks or (is_change and "source" in word.marks):
            retired.update(after := _span(words, at + 1))
            if after:
                continue
        if "dropped" in word.marks:
            retired.update(range(start, at))
        elif "negation" in word.marks:
            denied.update(_span(words, at + 1))
        elif word.marks & {"clause", "reason"}:
            start = at
    return retired, denied


def _span(words: list[Word], start: int) -> list[int]:
    span = list[int]()
    for at in range(start, len(words)):
        word = words[at]
        if len(span) == SPAN_WORDS or word.marks & (_ENDS_SPAN if span else _PREVENTS_SPAN):
            break
        if word.weight or word.kind:
            span.append(at)
    return span
