"""Splitting a message or an atom into passages: fenced blocks, sentences and long ones' clauses.

A request at the end of a statement ("…, can you help me with that?") becomes a passage of its own,
which a block will seldom want. A condition, a contrast or a reason for doubt is never cut off.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate

from msgspec.structs import replace

from memory_es.domain import markdown
from memory_es.domain.amendments import amends
from memory_es.domain.forgetting import asks_to_forget
from memory_es.domain.masking import mask
from memory_es.domain.wrappers import strip_wrappers
from memory_es.search.block import cues, layout
from memory_es.search.block.passages import Passage, describe, locate

MAX_PASSAGE_CHARS = 500  # of prose
LONG_SENTENCE_CHARS = 120
MIN_CLAUSE_CHARS = 30
SHORT_TEXT_CHARS = 200
SHORT_LIST_CHARS = 320
MAX_AMENDED = 3  # passages

_MARKER = re.compile(r"\s*+(?>(?:(?:[-*+•>]|#{1,6}|\d{1,3}[.)])\s++)*)")
_SENTENCE_BREAK = re.compile(
    r"""(?<=[.!?؟])(?<!\b[A-Z]\.)(?<!\b(?:Dr|Mr|Ms|St|vs)\.)(?<!\bMrs\.)(?<!\bProf\.)
        (?<!\b[a-z]\.[a-z]\.)\s++
    |(?<=[.!?]["”)])\s++(?=[A-Z])
    |(?<=[。！？])(?![。！？”」）])\s*+
    |[A-Za-z0-9+/=]{120,}+  # encoded bytes say nothing to a reader""",
    re.VERBOSE,
)
_BEFORE_REQUEST = re.compile(
    rf"(?:(?:[,;:]| [-–—]) (?:(?:so|but|and) )?| (?:so|but|and) )(?={cues.ASKING})"
    "|，(?=请问|帮我|能不能)",
    re.IGNORECASE,
)
_BEFORE_CLAUSE = re.compile(
    r"(?:[,;]| [-–—]) (?:(?:and|so|(?:especially )?since|considering|given that) )?(?=(?:I|we)\b)"
    r"| and (?=I['’](?:m|ve|ll)\b)|, but (?=(?:I|we)\b)|, (?=which )|, and (?=(?:the|my|our) )"
)
_PIECE = re.compile(rf"(?s)\S.{{0,{MAX_PASSAGE_CHARS - 1}}}(?!\S)|\S{{{MAX_PASSAGE_CHARS}}}")
_HEADING = re.compile(r"#{1,6} .*|[\s\d.*+)-]{0,12}\*\*[^*\d]{1,80}\*\*:?")
_BOLD = re.compile(r"[\s\d.*+)-]{0,12}\*\*[^*]{1,80}\*\*:?")
_RULE = re.compile(r"\r?\n\| ?:?-")
_INNER_ITEM = re.compile(r"\r?\n {2,12}[-*+•] ")
_LIST = re.compile(r"[:：](?:\s{0,4}\n[ \t]{0,12}(?:[-*+•]|\d{1,3}[.)]) [^\n]*)+")
_SPEAKER = re.compile(r"[A-Z][a-z]{1,20}: (?=\S)")  # of a transcript with several people

Range = tuple[int, int]


def split(stored: str, whole_chars: int = 0) -> list[Passage]:
    """A text of up to `whole_chars` is one passage, unless it has code."""
    text = mask(strip_wrappers(stored))
    if asks_to_forget(text):  # such a request tends to repeat what is to be forgotten
        return []
    ranges = list(_ranges(text))
    if len(text) <= whole_chars and not any(code for _, code in ranges):
        ranges = [((0, len(text)), False)] if text else []
    passages: list[Passage] = []
    previous_end = stored_end = 0
    for (start, end), is_code in ranges:
        shown, gap = text[start:end], text[previous_end:start]
        span = (start, end) if text == stored else locate(shown, stored, stored_end)
        chars = len(layout.passage(stored, span)) + len(layout.GAP)
        passage = describe(shown, span, chars, is_code=is_code)
        passage.is_heading = len(ranges) > 1 and _is_heading(text, start, end)
        if passages and not passages[-1].is_code:
            if is_code:  # the sentence that introduces code says what it is for
                _add_terms(passage, passages[-1])
                passages[-1].is_padding |= text.endswith((":", "："), 0, previous_end)
            elif len(gap) <= MIN_CLAUSE_CHARS and stored[stored_end : span[0]] == gap:
                passage.joins = stored_end <= span[0] and "<" not in gap
                passage.chars += max(0, len(gap) - len(layout.GAP))
            passage.continues = passage.joins and bool(gap.strip()) and "\n" not in gap
            is_tail = passage.asks and bool(gap.strip()) and "\n" not in gap
            if gap.endswith("but ") and not is_tail:
                passages[-1].needs += (len(passages),)
            elif is_tail or cues.REFERS_BACK.match(shown):
                passage.needs = (len(passages) - 1,)
        passages.append(passage)
        previous_end, stored_end = end, span[-1]
    if len(text) <= SHORT_TEXT_CHARS:
        _keep_fragments_together(passages)
    _keep_short_lists_whole(passages, text, [end for (_, end), _ in ranges])
    _keep_amendments(passages, text, [place for place, _ in ranges])
    if any(passage.is_heading for passage in passages):
        _put_under_headings(passages, text, [start for (start, _), _ in ranges])
    if len(ranges) > 1 and ranges[0][0] == (0, text.find(":") + 1):
        passages[0].is_heading = True
        for passage in passages[1:]:
            passage.needs += (0,)
            _add_terms(passage, passages[0])
    return passages


def _is_heading(text: str, start: int, end: int) -> bool:
    """A line of Markdown that only names what follows."""
    if not text.startswith(("\n", "\r"), end):
        return False
    line = text[text.rfind("\n", 0, start) + 1 : end]
    is_above_a_list = _INNER_ITEM.match(text, end) and _BOLD.fullmatch(line)
    return bool(_HEADING.fullmatch(line) or is_above_a_list or _RULE.match(text, end))


def within(passages: list[Passage], stored: str, places: Iterable[Range]) -> list[Passage]:
    """The passages as far as they lie in these ranges of the stored text, which are in order."""
    kept: list[Passage] = []
    for start, end in places:
        numbers = dict[int, int]()  # the new ones, by the old
        for number, passage in enumerate(passages):
            if part := _clipped(passage, stored, start, end):
                numbers[number] = len(kept)
                kept.append(part)
        for number, new in numbers.items():
            needs = tuple(numbers[n] for n in passages[number].needs if n in numbers)
            kept[new] = replace(
                kept[new], needs=needs, joins=kept[new].joins and number - 1 in numbers
            )
    return kept


def _add_terms(passage: Passage, other: Passage) -> None:
    passage.terms += other.terms
    passage.distinct = len(set(passage.terms))


def _clipped(passage: Passage, stored: str, start: int, end: int) -> Passage | None:
    if passage.span[0] >= end or passage.span[-1] <= start:
        return None
    pairs = zip(passage.span[::2], passage.span[1::2], strict=True)
    span = tuple(n for a, b in pairs if a < end and b > start for n in (max(a, start), min(b, end)))
    if span == passage.span:
        return passage
    shown = layout.cut(stored, span).strip() if span else ""
    if passage.is_code or not any(map(str.isalnum, shown)):
        return None
    return describe(shown, span, len(layout.passage(stored, span)) + len(layout.GAP))


def _keep_fragments_together(passages: list[Passage]) -> None:
    """A few words after a terse remark are part of it: "Aisle seat. Never window." """
    for number, passage in enumerate(passages[1:], 1):
        if passage.chars < MIN_CLAUSE_CHARS and not passage.asks:
            _tie(passages, range(number - 1, number + 1))


def _keep_amendments(passages: list[Passage], text: str, places: list[Range]) -> None:
    """Whatever brings in a sentence also brings its exception or correction."""
    first, groups = 0, dict[int, range]()
    for number, (passage, (start, end)) in enumerate(zip(passages, places, strict=True)):
        if passage.joins and not passage.asks and amends(text[start:end]):
            group = range(max(first, number - MAX_AMENDED), number + 1)
            groups |= dict.fromkeys(group, group)
        elif not passage.continues:
            first = number
    for number, passage in enumerate(passages if groups else ()):
        own = {number, *passage.needs}
        passage.needs += tuple({n for each in own for n in groups.get(each, ())} - own)


def _keep_short_lists_whole(passages: list[Passage], text: str, ends: list[int]) -> None:
    """The line that announces a list, with only some of the items, would read as all of it."""
    for found in _LIST.finditer(text):
        numbers = range(bisect_right(ends, found.start()), bisect_right(ends, found.end()))
        if numbers and len(found[0]) <= SHORT_LIST_CHARS and not passages[numbers[0]].is_heading:
            _tie(passages, numbers)


def _tie(passages: list[Passage], numbers: range) -> None:
    for number in numbers:
        passages[number].needs += tuple(n for n in numbers if n != number)


def _put_under_headings(passages: list[Passage], text: str, starts: list[int]) -> None:
    """A row needs its table's header, and an item of a list a heading with a figure or a date."""
    above = None
    for number, (passage, start) in enumerate(zip(passages, starts, strict=True)):
        first = text[text.rfind("\n", 0, start) + 1]
        if passage.is_heading:
            above = number
        elif not (first in "|-*+• \t" or first.isdigit()):
            above = None
        elif above is not None and (first == "|" or passages[above].has_figure):
            passage.needs += (above,)


def _ranges(text: str) -> Iterator[tuple[Range, bool]]:
    """Each passage's place, and whether it is code. An unclosed fence is left out."""
    lines = text.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    bare = [line.strip() for line in lines]  # a fence in a list is indented
    fences = {fence.start: fence for fence in markdown.fences(bare)}
    if speaker := _SPEAKER.match(text):
        starts[0] = speaker.end()
        yield (0, speaker.end() - 1), False
    number = 0
    while number < len(lines):
        if fence := fences.get(number):
            if len(fence) > 1 and bare[fence[-1]].startswith(bare[number][:3]):
                yield (starts[number], starts[fence.stop] - 1), True
            number = fence.stop
            continue
        first, number = number, number + 1
        while number < len(lines) and _is_wrapped(bare[number - 1], bare[number]):
            number += 1
        for place in _prose(text, starts[first], starts[number] - 1):
            yield place, False


def _is_wrapped(line: str, following: str) -> bool:
    """Whether an editor or a mail program broke a sentence here."""
    return len(line) > 55 and following[:1].islower()


def _prose(text: str, start: int, end: int) -> Iterator[Range]:
    if text.startswith("|", start) and end - start <= MAX_PASSAGE_CHARS:  # a table's row
        if any(map(str.isalnum, row := text[start:end].rstrip())):
            yield start, start + len(row)
        return
    marker = _MARKER.match(text, start, end)
    for sentence in _between(_SENTENCE_BREAK, text, marker.end() if marker else start, end):
        for part in _clauses(_BEFORE_REQUEST, text, sentence, 8):
            is_long = part[1] - part[0] > LONG_SENTENCE_CHARS
            for clause in _clauses(_BEFORE_CLAUSE, text, part) if is_long else [part]:
                for piece in _PIECE.finditer(text, *clause):
                    if any(map(str.isalnum, piece[0])):
                        yield piece.start(), piece.start() + len(piece[0].rstrip())


def _between(separator: re.Pattern[str], text: str, start: int, end: int) -> Iterator[Range]:
    for found in separator.finditer(text, start, end):
        yield start, found.start()
        start = found.end()
    yield start, end


def _clauses(
    separator: re.Pattern[str], text: str, place: Range, min_chars: int = MIN_CLAUSE_CHARS
) -> Iterator[Range]:
    start, end = place
    for found in separator.finditer(text, start, end):
        last_part = max(start, text.rfind(", ", start, found.start()) + 2)
        is_open = cues.CONDITION.match(text, start) or cues.CONDITION.match(text, last_part)
        if found.start() - start >= min_chars and not is_open:
            yield start, found.start()
            start = found.end()
    yield start, end
