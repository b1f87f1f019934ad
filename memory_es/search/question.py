"""A query, analysed once for all the layers that it is put to."""

from memory_es.search.dates import periods
from memory_es.search.terms import plain, query_terms


class Question:
    def __init__(self, text: str) -> None:
        self.text = text
        self.terms = query_terms(text)
        self.periods = periods(plain(text))
        self.vector: bytes | None = None  # once the embedding model has been asked; b"" if in vain

    @property
    def has_meaning(self) -> bool:
        """To a model all identifiers look alike, so a lone one is looked up by its letters only."""
        if not self.terms:
            return False
        return not (
            self.terms[0].is_identifier and self.text.isascii() and len(self.text.split()) == 1
        )
