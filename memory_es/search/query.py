"""A search's input: the parsed query, and the filters that limit its scope."""

import re
from collections.abc import Set
from datetime import datetime
from functools import cached_property

from msgspec import Struct

from memory_es.domain import metadata
from memory_es.domain.times import EPOCH, MICROSECOND
from memory_es.search.dates import Period, periods
from memory_es.search.entries import tag
from memory_es.search.folding import normalize
from memory_es.search.terms import query_terms

_LONE_CODE = re.compile(r"(?=.*?[\d_])[!-~]+")


class ParsedQuery:
    """A query's terms, dates and vector, computed once and used for every layer."""

    def __init__(
        self, text: str, now: datetime | None = None, languages: Set[str] = frozenset()
    ) -> None:
        """`now` is the time on the speaker's clock, which gives "yesterday" its meaning."""
        self.text = text
        self.terms = query_terms(text, languages)
        self._today = now and now.date()
        # The start and end of each period whose conversations it asks about.
        self.times_asked: list[tuple[datetime, datetime]] = []
        self.vector: bytes | None = None  # None until it is embedded; b"" if that failed
        self._languages = set(languages)

    @cached_property
    def periods(self) -> list[Period]:
        return periods(normalize(self.text), self._today)

    def asks_about(self, moment: datetime) -> bool:
        return any(start <= moment < end for start, end in self.times_asked)

    def inflect(self, languages: set[str]) -> None:
        """Add the words' stems in these languages to `terms`. A search does so for its index."""
        if not languages <= self._languages:
            self._languages |= languages
            self.terms[:] = query_terms(self.text, self._languages)

    @property
    def is_semantic(self) -> bool:
        """Whether to use models. A lone code such as E404 is not: to a model, all look alike."""
        return bool(self.terms) and not _LONE_CODE.fullmatch(self.text.strip())


class Quota(Struct, frozen=True):
    """So many of the best hits of one kind."""

    limit: int
    kind: str | None = None  # a message's role
    max_length: int = 0  # in terms


class SearchScope(Struct, frozen=True):
    """The filters of a search. None means that the field is not filtered."""

    number: int  # the last event to take into account
    group: str | None = None  # a message's session, or an atom's type
    task: str | None = None
    kind: str | None = None  # a message's role, or an atom's background
    start: datetime | None = None
    end: datetime | None = None
    valid_at: datetime | None = None  # only atoms that hold then
    user: str | None = None  # only that user's atoms
    where: str | None = None  # a filter on metadata
    may_rerank: bool = True  # which takes a hundred times as long as the search

    @property
    def tags(self) -> list[str]:
        return [each for choice in self.choices for each in choice]

    @property
    def choices(self) -> list[list[str]]:
        """Lists of tags. A hit must have one of each."""
        wanted = {"group": self.group, "task": self.task, "kind": self.kind, "user": self.user}
        choices = [[tag(name, value)] for name, value in wanted.items() if value is not None]
        for labels in metadata.choices(self.where) if self.where else ():
            choices.append([tag("label", label) for label in labels])
        return choices

    @property
    def microseconds(self) -> tuple[int, int]:
        start = (self.start - EPOCH) // MICROSECOND if self.start else -(2**62)
        return start, (self.end - EPOCH) // MICROSECOND if self.end else 2**62
