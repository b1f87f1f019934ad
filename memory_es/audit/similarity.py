"""Comparing lines with erased texts, to find copies that no citation leads to.

Only a copy is proof. What merely resembles a text may be somebody else's work.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property

from memory_es.audit.phrases import Phrase, words
from memory_es.domain import validity

MIN_COPY_CHARS = 12  # shorter lines are the same by chance
MIN_WORD_OVERLAP = 0.6  # the share of the shorter text's words that two must have in common

_WORD = re.compile(r"[^ \u3400-\u9fff]+|[\u3400-\u9fff]")
_DATE_AND_SPEAKER = re.compile(
    r"\A(?:- )?\d{4}-\d\d-\d\d(?:, [^:]{1,256})?: "
)  # as runs write them


class TextMatcher:
    """Compares single lines with a set of texts."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = list(texts)

    def is_copy(self, line: str) -> bool:
        """Whether the line equals one of the texts, as a `Phrase` would be found in it."""
        alike = self._by_letters.get("".join(_words(line)), ())
        return any(Phrase(text).is_in(line) for text in alike)

    def resembles(self, line: str) -> bool:
        """Whether the line shares enough words with one of the texts to be an edit of it."""
        own = set(_words(line))
        sizes, texts_by_word = self._index
        shared = Counter(text for word in own for text in texts_by_word.get(word, ()))
        return any(n >= MIN_WORD_OVERLAP * min(len(own), sizes[text]) for text, n in shared.items())

    @cached_property
    def _by_letters(self) -> dict[str, set[str]]:
        found = defaultdict[str, set[str]](set)
        for text in self._texts:
            if len((bare := "".join(_words(text))).encode()) >= MIN_COPY_CHARS:
                found[bare].add(text)
        return found

    @cached_property
    def _index(self) -> tuple[list[int], dict[str, list[int]]]:
        sizes, texts_by_word = list[int](), defaultdict(list)
        for position, text in enumerate(self._texts):
            own = set(_words(text))
            sizes.append(len(own))
            for word in own:
                texts_by_word[word].append(position)
        return sizes, texts_by_word


def repeats_any(texts: Iterable[str], min_common: int) -> Callable[[str], bool]:
    """Tells whether a line has most telling words of one of the texts, or mostly has its words."""
    whole = {text.strip() for text in texts}
    by_word = defaultdict[str, list[frozenset[str]]](list)
    for own in set(map(_telling_words, whole)):
        for word in own:
            by_word[word].append(own)

    def repeats(line: str) -> bool:
        said = _telling_words(line)
        common = Counter(own for word in said for own in by_word.get(word, ()))
        return line.strip() in whole or any(
            n >= max(min(min_common, len(own)), MIN_WORD_OVERLAP * min(len(own), len(said)))
            for own, n in common.items()
        )

    return repeats


def _telling_words(text: str) -> frozenset[str]:
    return validity.words(_DATE_AND_SPEAKER.sub("", text))


def _words(text: str) -> list[str]:
    return _WORD.findall(" ".join(words(text)))
