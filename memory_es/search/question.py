"""A query, analysed once for all the layers that it is put to."""

import re

from memory_es.search.dates import periods
from memory_es.search.terms import plain, query_terms

_LONE_CODE = re.compile(r"(?=.*?[\d_])[!-~]+")


class Question:
    def __init__(self, text: str) -> None:
        self.text = text
        self.terms = query_terms(text)
        self.periods = periods(plain(text))
        self.vector: bytes | None = None  # once the embedding model has been asked; b"" if in vain

    @property
    def has_meaning(self) -> bool:
        """To a model all codes look alike, so a lone one is looked up by its letters only."""
        return bool(self.terms) and not _LONE_CODE.fullmatch(self.text.strip())
