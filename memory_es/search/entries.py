"""What an index keeps of a message, an atom or a scene: its terms, and tags for the filters."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from memory_es.domain import metadata
from memory_es.search.fingerprints import fingerprint
from memory_es.search.terms import ANALYZER
from memory_es.store.pacing import Pacer
from memory_es.store.queries.search import IndexChange

CHUNK_CHARS = 10_000
_CHUNK = re.compile(rf"(?s).{{1,{CHUNK_CHARS}}}\w{{0,200}}[!-~]{{0,200}}")  # ends between words


class IndexEntry(NamedTuple):
    row: IndexChange
    terms: list[str]  # with stems and tags; none if the row ends
    length: int = 0  # without those
    languages: frozenset[str] = frozenset()

    @property
    def is_question(self) -> bool:
        ending = (self.row.text or "")[-80:]
        return "?" in ending or "？" in ending


def tag(name: str, value: str) -> str:
    """A term that no text gives."""
    return f"{name}={value}"


def wording_tag(key: bytes) -> str:
    return tag("wording", key.hex())


async def entries_of(rows: Iterable[IndexChange]) -> list[IndexEntry]:
    """Rows whose text was erased are left out."""
    entries, pacer = [], Pacer()
    for row in rows:
        if pacer.is_due:
            await pacer.pause()
        if row.number > row.since:
            entries.append(IndexEntry(row, []))
        elif (text := row.text) is not None:
            terms, length, languages = _tags(row, text), 0, frozenset[str]()
            for chunk in [text] if len(text) < CHUNK_CHARS else _CHUNK.findall(text):
                if pacer.is_due:
                    await pacer.pause()
                found = ANALYZER.analyze(chunk)
                terms += found.terms
                length += len(found.terms)
                if found.languages:
                    terms += found.stems
                    languages = languages.union(found.languages)
            entries.append(IndexEntry(row, terms, length, languages))
    return entries


def _tags(row: IndexChange, text: str) -> list[str]:
    tags = [tag("group", row.group), tag("task", row.task), tag("kind", row.kind)]
    if row.metadata:
        tags += (tag("label", label) for label in metadata.labels(row.metadata))
    if row.user:
        tags += tag("user", row.user), wording_tag(fingerprint(text))
    return tags
