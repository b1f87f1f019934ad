"""Finding a whole phrase, whatever its case, accents and punctuation, and however it is spaced.

Both sides are reduced to their letters and digits, and compared by plain search: no pattern is made
from input. A match begins and ends at the edge of a word, so `Ann` is not found in `Joanna`.

Only two kinds of gap count, since they make other words by chance: a space beside a common word
(`Anna`, `give Ann a call`), and a gap in a short number (`250`, `2.50`). Such a text is only named.
"""

import html
import json
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import accumulate, islice
from urllib.parse import unquote

from memory_es.search.folding import normalize
from memory_es.search.words import STOP_WORDS

MIN_BYTES = 3
MIN_CODE_CHARS = 6  # from here on, a word also ends where letters meet digits, as in `tel0171…`
MIN_NUMBER_DIGITS = 5  # from here on, it is a number that people group as they like
MAX_ENDING_CHARS = 3
MAX_RESPACINGS = 10  # of one text
GAP, TELLING_GAP = 0b01, 0b11  # as bits, so that two spacings are compared in one step

# Thai, Lao, Tibetan, Burmese, Khmer, Japanese and Chinese put no spaces between words, and Korean
# none before a particle. There, a word may end anywhere.
_UNSPACED = (
    "\u0e00-\u109f\u1780-\u17ff\u3005-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
    "\U00020000-\U0003ffff"
)
_PART = re.compile(f"[{_UNSPACED}]|[^ {_UNSPACED}]+")
_PART_OF_CODE = re.compile(rf"[{_UNSPACED}]|\d+|[^ \d{_UNSPACED}]+")
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]")
_WORD_OR_SYMBOL = re.compile(r"\w+|\S")
_ASCII_SPACED = {code: chr(code).lower() if chr(code).isalnum() else " " for code in range(128)}
_ESCAPE = re.compile(r"\\(?:[\\bfnrt]|u[0-9a-fA-F]{4})")
_ENTITY = re.compile(r"&#?\w{1,10};")


class Phrase:
    def __init__(self, text: str) -> None:
        # Without its symbols, `C++` would be any "c".
        self._split = words if len("".join(words(text)).encode()) >= MIN_BYTES else _with_symbols
        self._text = text
        self._spaced = " ".join(self._split(text))
        self._key = self._spaced.replace(" ", "")
        self._part = _PART_OF_CODE if len(self._key) >= MIN_CODE_CHARS else _PART
        is_number = sum(map(str.isdigit, self._key)) >= MIN_NUMBER_DIGITS
        self._any_gap = 0 if is_number else int.from_bytes([GAP] * len(self._key))

    @property
    def is_too_short(self) -> bool:
        return len(self._key.encode()) < MIN_BYTES

    def may_be_in(self, text: str) -> bool:
        """A quick test that ignores where words end."""
        return any(self._key in "".join(self._split(each)) for (each,) in _readings([text]))

    def is_in(self, text: str) -> bool:
        return bool(self.holders([text]))

    def holders(self, parts: Sequence[str], between: str = "\n") -> set[int]:
        """The positions of those lines, or pieces of a text, over which the phrase runs."""
        return {n for reading in _readings(parts) for n in self._holders(reading, between)}

    def inflections(self, text: str) -> set[str]:
        """Where the text has the phrase with a short ending, such as a genitive's."""
        rests = " ".join(["", *self._split(text)]).split(f" {self._spaced}")[1:]
        endings = (rest.partition(" ")[0] for rest in rests)
        return {self._spaced + end for end in endings if 0 < len(end) <= MAX_ENDING_CHARS}

    def respacings(self, text: str) -> set[str]:
        """Where the text has the phrase's letters as other words."""
        found = self._split(text)
        ends = [0, *accumulate(map(len, found))]
        others = (start for start, is_same in self._matches(text, found) if not is_same)
        return {
            " ".join(found[bisect_right(ends, at) - 1 : bisect_left(ends, at + len(self._key))])
            for at in islice(others, MAX_RESPACINGS)
        }

    def _holders(self, parts: Sequence[str], between: str) -> Iterator[int]:
        matches = self._matches(text := between.join(parts), self._split(text))
        if not (starts := [start for start, is_same in matches if is_same]):
            return
        sizes = [sum(map(len, self._split(part))) for part in parts]
        ends, done = list(accumulate(sizes)), 0
        for start in starts:
            first = max(done, bisect_right(ends, start))
            done = min(bisect_left(ends, start + len(self._key)) + 1, len(parts))
            yield from (n for n in range(first, done) if sizes[n])

    def _matches(self, text: str, found: list[str]) -> Iterator[tuple[int, bool]]:
        """Where the phrase's letters start in a text's words, and whether they mean the same."""
        if self._key not in (bare := "".join(found)):
            return
        edges = {0, *accumulate(map(len, self._part.findall(" ".join(found))))}
        gaps = self._gaps(text)
        for start in sorted(edges):
            if (end := start + len(self._key)) in edges and bare.startswith(self._key, start):
                own, other = self._own_gaps, int.from_bytes(gaps[start + 1 : end])
                yield start, not (own >> 1 & ~other | other >> 1 & ~own) & self._any_gap

    @cached_property
    def _own_gaps(self) -> int:
        return int.from_bytes(self._gaps(self._text)[1:])

    def _gaps(self, text: str) -> bytes:
        """A byte for each letter: 0 within a word, else `GAP` or `TELLING_GAP`."""
        gaps, before = bytearray(), " "
        for typed in text.split():
            for n, word in enumerate(self._split(typed)):
                gaps.append(TELLING_GAP if _tells(before, word, is_space=not n) else GAP)
                gaps += bytes(len(before := word) - 1)
        return bytes(gaps)


def _tells(before: str, word: str, *, is_space: bool) -> bool:
    """Whether these would mean something else if they were joined."""
    if (meeting := before[-1] + word[0]).isdigit():
        return len(word) != 3  # thousands
    if is_space and meeting.isascii() and meeting.isalpha():
        return before in STOP_WORDS or word in STOP_WORDS
    return before in STOP_WORDS and word in ("ll", "d")  # she'll, I'd


def words(text: str) -> list[str]:
    """Its runs of letters and digits, without case or accents."""
    if text.isascii():
        return text.translate(_ASCII_SPACED).split()
    kept = " ".join(_word().findall(text))  # first, or ™ would become two letters of its word
    return _word().findall(normalize(kept).casefold().replace("_", " "))


def _with_symbols(text: str) -> list[str]:
    return _WORD_OR_SYMBOL.findall(normalize(text).casefold())


@cache
def _word() -> re.Pattern[str]:
    """Marks belong to words: they are the vowels of Indic scripts."""
    marks = (c for c in map(chr, range(0x300, 0x10000)) if unicodedata.category(c)[0] == "M")
    return re.compile(rf"[\w{''.join(marks)}]+")


def _readings(parts: Sequence[str]) -> Iterator[Sequence[str]]:
    """As they stand, as they look, and as JSON (like metadata), a URL or HTML means them."""
    yield parts
    if any("\\" in part or "%" in part for part in parts):
        yield [_ESCAPE.sub(lambda found: json.loads(f'"{found[0]}"'), unquote(p)) for p in parts]
    if not all(map(str.isascii, parts)) and any(map(_INVISIBLE.search, parts)):
        yield [_INVISIBLE.sub("", part) for part in parts]
    if any(map(_ENTITY.search, parts)):
        yield [_ENTITY.sub(lambda found: html.unescape(found[0]), part) for part in parts]
