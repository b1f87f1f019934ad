"""Searching all of a profile's texts for a phrase.

The comparing is done here, so that the phrase reaches neither the database nor its logs. Most is
done before the profile is locked.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from memory_es.audit.phrases import Phrase
from memory_es.domain.messages import MAX_MESSAGE_CHARS
from memory_es.store.log import positions
from memory_es.store.log.heads import Head
from memory_es.store.postgres.database import Reader
from memory_es.store.postgres.statements import Statements, array, as_json
from memory_es.store.queries import log

sql = Statements(__file__)

PAGE_TEXTS = 4000
PAGE_BYTES = 1 << 20
PAGE_PIECES = 50
PAGE_REVISIONS = 10
MAX_SIMILAR = 1000


class PhraseSearch:
    def __init__(self, phrase: Phrase) -> None:
        self.phrase = phrase
        self.texts: set[int] = set()
        self.similar = Counter[str]()  # words in the texts that stay
        self._searched: Head | None = None

    async def advance(self, db: Reader, head: Head) -> None:
        """Search what the profile has gained since the last call."""
        searched = self._searched
        if not searched or await positions.lost(db, {head.profile.id: searched.position}):
            searched, self.texts = Head(head.profile), set()
        if cut := await self._search_each(db, head, searched.last_text):
            await self._search_across_cuts(db, head, cut)
        await self._search_across_lines(db, head, searched.number)
        self._searched = head

    async def _search_each(self, db: Reader, head: Head, after: int) -> list[int]:
        """Returns the texts that may go on in another."""
        params = {"profile": head.profile.id, "last": head.last_text, "bytes": PAGE_BYTES}
        cut = []
        while page := await db.fetch(sql("texts"), params | {"after": after, "limit": PAGE_TEXTS}):
            cut += self._compare_each(page)
            after = page[-1].id
        return cut

    def _compare_each(self, page: list[Any]) -> list[int]:
        for id, body in page:
            if not self.phrase.may_be_in(body):
                continue
            if self.phrase.is_in(body):
                self.texts.add(id)
            elif len(self.similar) < MAX_SIMILAR:
                self.similar.update(self.phrase.inflections(body) | self.phrase.respacings(body))
        return [id for id, body in page if _may_be_cut(body)]

    async def _search_across_cuts(self, db: Reader, head: Head, cut: list[int]) -> None:
        """An over-long message is stored as several, and each is judged between its neighbours."""
        params = {"profile": head.profile.id, "first": cut[0], "ids": as_json(cut)}
        following: dict[int, int] = dict(await db.fetch(sql("following"), params))
        before = {second: first for first, second in following.items()}
        pieces = sorted({*following, *before})
        for start in range(0, len(pieces), PAGE_PIECES):
            page = pieces[start : start + PAGE_PIECES]
            windows = [(before.get(id, 0), id, following.get(id, 0)) for id in page]
            texts = await log.texts(db, head.profile, set(chain(*windows)))
            self._compare_pieces(windows, texts)

    def _compare_pieces(self, windows: Iterable[Sequence[int]], texts: Mapping[int, str]) -> None:
        for window in windows:
            self.texts.discard(window[1])  # the cut may have fallen within a longer word
            if window[1] in self._holders(window, texts, between=""):
                self.texts.add(window[1])

    async def _search_across_lines(self, db: Reader, head: Head, after: int) -> None:
        """A document is stored by lines, and a person may have typed the phrase over several."""
        params = {"profile": head.profile.id, "after": after}
        numbers = [number for (number,) in await db.fetch(sql("typed_revisions"), params)]
        for start in range(0, len(numbers), PAGE_REVISIONS):
            page = array(numbers[start : start + PAGE_REVISIONS])
            found = [lines for (lines,) in await db.fetch(sql("lines"), params | {"numbers": page})]
            texts = await log.texts(db, head.profile, set(chain(*found)))
            self._compare_lines(found, texts)

    def _compare_lines(self, documents: Iterable[Sequence[int]], texts: Mapping[int, str]) -> None:
        for lines in documents:
            self.texts.update(self._holders(lines, texts, between="\n"))

    def _holders(self, ids: Sequence[int], texts: Mapping[int, str], between: str) -> Iterator[int]:
        return (ids[n] for n in self.phrase.holders([texts.get(id, "") for id in ids], between))


def _may_be_cut(text: str) -> bool:
    """The reference's proxy counts in UTF-16, and leaves a unit free rather than split a pair."""
    if not MAX_MESSAGE_CHARS // 2 - 1 <= len(text) <= MAX_MESSAGE_CHARS:
        return False
    units = len(text.encode("utf-16-le")) // 2
    return len(text) == MAX_MESSAGE_CHARS or MAX_MESSAGE_CHARS - units in (0, 1)
