"""Splitting a statement into listed phrases, typed values and other words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from memory_es.pipeline.builtin.changes.lexicon import UNSPACED, Entry, Lexicon, vocabulary

MAX_CHARS = 600
DURATIONS = {"second", "minute", "hour", "day", "week", "month", "year"}

_NOTHING = Entry()
_PAUSE = Entry(marks={"clause", "filler"})
_IS_UNSPACED = re.compile(f"[{UNSPACED}]").match
_NUMBER_KINDS = re.compile(
    r"(?P<date>\d{4}-\d\d-\d\d)|(?P<time>\d\d?[:h]\d\d)|(?P<version>\d+(?:\.\d+){2,})|(?P<number>.+)"
)
_CODE_KINDS = re.compile(
    r"(?P<channel>#.+)|(?P<email>[^@]*+@.+)|(?P<path>.[^/]*+/[^./]*+[./].*|.+?\.\w\w.*)"
    r"|(?P<code>[^\d_]*+[\d_].*)",
    re.DOTALL,
)
_WITHOUT_MEANING = {"filler", "function", "me", "we", "negation", "now", "reason", "clause", "at"}
_WITHOUT_MEANING |= {"change", "drop", "dropped", "source", "target", "permit", "addition"}
_WITHOUT_MEANING |= {"unchanged", "require", "until", "new", "joke", "hypothetical", "unsure"}
_WITHOUT_MEANING |= {"stance", "idiom"}


@dataclass(slots=True)
class Word:
    text: str  # its stem, or a value in a standard spelling
    written: str
    entry: Entry  # by its exact form
    marks: set[str]  # the entry's, which are asked for too often to be a property
    sense: Entry  # by its stem
    weight: float = 0  # how much it says about the matter
    kind: str = ""  # the type of a number, day or code
    number: float = 0
    unit: str = ""
    is_name: bool = False

    def become(self, entry: Entry) -> None:
        self.entry, self.marks = entry, entry.marks


def words_in(text: str, lexicon: Lexicon) -> list[Word]:
    written = lexicon.tokens(text[:MAX_CHARS])
    stems = lexicon.stems(tokens := lexicon.folded(written))
    words: list[Word] = []
    run, at = "", 0  # `run` is unlisted text of a script without spaces
    while at < len(tokens):
        size, entry, sense = _longest(tokens, stems, at, lexicon)
        if entry.numeral is not None and lexicon.gram:  # it may be a part of a longer word
            following = at + size < len(tokens) and _longest(tokens, stems, at + size, lexicon)
            entry = entry if following and following[1].unit else _NOTHING
        is_stray_unit = entry.unit and (run or not words or words[-1].kind != "number")
        if (is_unspaced := _IS_UNSPACED(tokens[at])) and is_stray_unit and not entry.marks:
            entry = _NOTHING
        if is_unspaced and entry is sense is _NOTHING and not lexicon.is_grammar(tokens[at]):
            run, at = run + tokens[at], at + 1
            continue
        if run:
            words += _grams(run, lexicon.gram or 2)
            run = ""
        stem = sense.synonym or lexicon.join(stems[at : at + size])
        word = Word(stem, lexicon.join(written[at : at + size]), entry, entry.marks, sense)
        _classify(word, tokens[at], lexicon, is_first=not words or words[-1].written in ".!?")
        if not (words and _absorbs(words[-1], word)):
            words.append(word)
        at += size
    return [*words, *_grams(run, lexicon.gram or 2)]


def _longest(
    tokens: list[str], stems: list[str], at: int, lexicon: Lexicon
) -> tuple[int, Entry, Entry]:
    pairs = tuple(tokens[at : at + 2]), tuple(stems[at : at + 2])
    most = max(lexicon.longest.get(pairs[0], 1), lexicon.longest.get(pairs[1], 1))
    for size in range(min(most, len(tokens) - at), 0, -1):
        entry = lexicon.exact.get(tuple(tokens[at : at + size]), _NOTHING)
        sense = lexicon.by_stem.get(tuple(stems[at : at + size]), _NOTHING)
        if entry is _NOTHING and sense is not _NOTHING and not lexicon.gram:
            first = lexicon.exact.get((tokens[at],), _NOTHING)  # "moved to" is still a change
            entry = first if first.marks & {"change", "past", "new"} else entry
        if entry is not _NOTHING or sense is not _NOTHING:
            return size, entry, sense
    return 1, _NOTHING, _NOTHING


def _grams(run: str, size: int) -> Iterator[Word]:
    for at in range(max(len(run) - size + 1, bool(run))):
        gram = run[at : at + size]
        yield Word(
            gram,
            gram,
            _NOTHING,
            _NOTHING.marks,
            _NOTHING,
            weight=0.9 if len(run) == size else 1.3 / size,
        )


def _classify(word: Word, token: str, lexicon: Lexicon, is_first: bool) -> None:
    entry = word.entry
    if entry.weekday is not None:
        word.kind, word.number, word.text = "weekday", entry.weekday, f"weekday {entry.weekday}"
    elif entry.month and (token != "may" or (word.written == "May" and not is_first)):
        word.kind, word.number, word.text = "month", entry.month, f"month {entry.month}"
    elif entry.numeral is not None:
        word.kind, word.number, word.text = "number", entry.numeral, str(entry.numeral)
    elif token[0].isdecimal() and (found := _NUMBER_KINDS.fullmatch(token)):
        word.kind, word.text = found.lastgroup or "", token.replace(",", "").lstrip("0") or "0"
        word.number = int(token) if token.isdecimal() and len(token) < 9 else 0
    elif (
        entry is word.sense is _NOTHING
        and not token.isalpha()
        and (found := _CODE_KINDS.fullmatch(token))
    ):
        word.kind, word.text, word.weight = found.lastgroup or "", token, 1.0
    elif not token[0].isalnum():
        word.become(entry if entry.unit else _PAUSE)
    elif (
        (entry.marks & _WITHOUT_MEANING and not word.sense.contrasts & {"person"})
        or entry.period
        or lexicon.is_grammar(token)
    ):
        word.weight = 0
    elif "light" in entry.marks or "forbid" in entry.marks:
        word.weight = 0.3
    else:
        known = vocabulary().get(word.text) if lexicon.code == "en" else (0.8, "")
        is_listed = entry is not _NOTHING or word.sense is not _NOTHING
        word.weight = known[0] if known else 0.9 if is_listed else 1.0
        is_capital = word.written[0].isupper() and not (is_first or lexicon.has_capital_nouns)
        word.is_name = (is_capital and not word.written.isupper()) or not (known or is_listed)


def _absorbs(last: Word, word: Word) -> bool:
    """Join a number and its unit. A sign or "at" before it types it too."""
    if word.kind == "number" and last.entry.unit == "money" and not last.kind:
        word.kind = "money"
        last.become(_NOTHING)
        last.weight = 0
    elif word.kind == "number" and "at" in last.marks and 0 < word.number <= 24:
        word.unit = "clock"
    elif word.kind == "month" and last.kind == "number":
        last.unit = ""  # "by 6 May"
    if not (word.entry.unit and last.kind in ("number", "time") and last.unit in ("", "clock")):
        return False
    last.unit = unit = word.entry.unit
    last.written += word.written
    kinds = {"clock": "time", "ordinal": "date"}
    last.kind = "duration" if unit in DURATIONS else kinds.get(unit, unit)
    if unit in DURATIONS:
        last.text += f" {unit}"
    return True
