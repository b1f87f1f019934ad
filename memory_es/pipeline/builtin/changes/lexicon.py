"""The word lists that tell what a statement is about, and how it bears on earlier ones.

`languages/` has a file for each language, and `names.toml` what they share. Each list is of
phrases, separated by commas:

    marks      what a phrase does in a sentence: "now", "negation", "joke" and so on
    values     rival answers to one question, such as editors or cities
    topics     words that point to the same matter
    contrasts  words that tell two matters apart, such as "staging" and "production"
    periods, units, weekdays, months, numerals

A language without spaces between words has `gram`: unlisted text is cut into pieces of that length.
"""

import math
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

from memory_es.domain.languages import fold, phrases

MAX_OTHER_WORDS = 30  # a longer list, such as that of cities, is not searched for
UNSPACED = "\u0e01-\u0e4e\u3005\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3"
_TOKEN = re.compile(
    rf"[{UNSPACED}]|\d{{4}}-\d\d-\d\d|\d\d?(?::\d\d|h\d\d\b)|\d++(?>(?:[.,]\d++)*)"
    rf"|[#@]?[^\W\d{UNSPACED}][^\W{UNSPACED}]*+"
    rf"(?>(?:(?:[./@]|(?<=\w)-(?=\d))[^\W{UNSPACED}]++)*)[+#]{{0,2}}"
    r"|[$€£¥₹₽₩฿%°,;.!?()。；—–]|(?<= )-(?=[ \d])|(?<=\d)-(?=\d)"
)
_CHANNEL = re.compile(r"#[\w-]++")
_POSSESSIVE = re.compile(r"'s\b(?<!\b[Ii]t's)(?<!\b[Tt]hat's)(?<!\b[Ll]et's)")
_CONTRACTED_ARE = re.compile(r"'(?<=\b[Ww][Ee]')[Rr][Ee]\b")
_STEMMED = ("values", "topics", "contrasts")


@dataclass
class Entry:
    """What is known of a phrase."""

    marks: set[str] = field(default_factory=set)
    topics: set[str] = field(default_factory=set)
    contrasts: set[str] = field(default_factory=set)
    kinds: set[str] = field(default_factory=set)  # of which it is a value
    unit: str = ""
    period: str = ""
    weekday: int | None = None
    month: int | None = None
    numeral: int | None = None
    synonym: str = ""


class Lexicon:
    def __init__(self, code: str) -> None:
        from Stemmer import Stemmer

        data, names = _toml(f"languages/{code}.toml"), _toml("names.toml")
        self.code = code
        self.gram: int = data.get("gram", 0)
        self.has_elision: bool = data.get("elision", False)
        self.has_capital_nouns: bool = data.get("capital_nouns", False)
        self.is_grammar = re.compile(f"[{data.get('grammar', ' ')}]").match
        self._stemmer = Stemmer(data.get("stemmer", "english"), 0)  # a cache would keep user text
        self.exact: dict[tuple[str, ...], Entry] = {}
        self.by_stem: dict[tuple[str, ...], Entry] = {}
        self.longest: dict[tuple[str, ...], int] = {}  # of the phrases, by their first two words
        self.other_words: dict[str, str] = {}  # for a topic, a kind of value or a synonym
        self._add_lists(names)
        self._add_lists(data)
        for group in map(phrases, data.get("synonyms", ())):
            for entry in self._entries(", ".join(group), self.by_stem):
                entry.synonym = self.join(self.stems(self.folded(self.tokens(group[0]))))
                self.other_words[f"={entry.synonym}"] = " ".join(group)
        self._share_among_synonyms()

    def tokens(self, text: str) -> list[str]:
        """In the case in which they were written."""
        text = _CHANNEL.sub(lambda found: found[0].replace("-", "_"), text.replace("’", "'"))
        text = _CONTRACTED_ARE.sub(" are", text)  # else "we're" would be "were"
        text = text.replace("'", " ") if self.has_elision else _POSSESSIVE.sub("", text)
        return _TOKEN.findall(
            text.replace("'", "").replace("，", ",").replace("،", ",").replace("？", "?")
        )

    def folded(self, tokens: list[str]) -> list[str]:
        return fold(" ".join(tokens)).split()

    def stems(self, folded: list[str]) -> list[str]:
        stems: list[str] = self._stemmer.stemWords(folded)
        return stems

    def join(self, tokens: list[str]) -> str:
        return ("" if self.gram else " ").join(tokens)

    def _add_lists(self, data: dict[str, Any]) -> None:
        for table, name in (
            ("marks", "marks"),
            ("values", "kinds"),
            *((t, t) for t in _STEMMED[1:]),
        ):
            for key, listed in data.get(table, {}).items():
                if table in ("values", "topics") and listed.count(",") < MAX_OTHER_WORDS:
                    self.other_words[key] = f"{self.other_words.get(key, '')} {listed}"
                for entry in self._entries(
                    listed, self.by_stem if table in _STEMMED else self.exact
                ):
                    getattr(entry, name).add(key)
        for table in ("units", "periods"):
            for key, listed in data.get(table, {}).items():
                for entry in self._entries(listed, self.exact):
                    setattr(entry, table.removesuffix("s"), key)
        for table, first in (("weekdays", 0), ("months", 1), ("numerals", 0)):
            for number, listed in enumerate(data.get(table, ()), first):
                for entry in self._entries(listed, self.exact):
                    setattr(entry, table.removesuffix("s"), number)

    def _entries(self, listed: str, table: dict[tuple[str, ...], Entry]) -> Iterator[Entry]:
        for tokens in map(self.folded, map(self.tokens, phrases(listed))):
            key = tuple(tokens if table is self.exact else self.stems(tokens))
            self.longest[key[:2]] = max(self.longest.get(key[:2], 0), len(key))
            yield table.setdefault(key, Entry())

    def _share_among_synonyms(self) -> None:
        heads = {self.join(list(key)): entry for key, entry in self.by_stem.items()}
        for entry in self.by_stem.values():
            if head := heads.get(entry.synonym):
                entry.topics |= head.topics
                entry.contrasts |= head.contrasts
                entry.kinds |= head.kinds


@cache
def lexicon(code: str) -> Lexicon:
    return Lexicon(code)


@cache
def vocabulary() -> dict[str, tuple[float, str]]:
    """English stems, each with its rarity (up to 1) and the stems that are near it in meaning."""
    lines = files(__package__).joinpath("vocabulary.txt").read_text(encoding="utf-8").splitlines()
    return {
        stem: (min(1.0, 0.45 + 0.14 * math.log1p(rank / 100)), related)
        for rank, (stem, _, related) in enumerate(line.partition(" ") for line in lines)
    }


def _toml(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(name).read_text(encoding="utf-8"))
