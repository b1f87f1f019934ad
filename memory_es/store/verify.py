"""Checking a profile's hash chain and texts against what is stored."""

from typing import Any, NamedTuple

from memory_es.domain.events import TextsErased
from memory_es.domain.profile import Profile
from memory_es.store import chain
from memory_es.store.database import Database, Reader, sql

PAGE = 500


class Verdict(NamedTuple):
    number: int  # of the last good event
    hash: bytes
    problem: str | None = None  # with the event after it


async def verify(db: Database, profile: Profile) -> Verdict:
    async with db.transaction("ISOLATION LEVEL REPEATABLE READ READ ONLY") as snapshot:
        return await _Walk(snapshot, profile).run()


class _Walk:
    def __init__(self, db: Reader, profile: Profile) -> None:
        self._db, self._key = db, {"profile": profile.id}
        self._good = Verdict(0, chain.genesis(profile))
        self._last_text = 0
        self._missing: dict[int, Verdict] = {}  # texts that no erasure has named yet

    async def run(self) -> Verdict:
        problem = await self._events() or await self._end()
        if problem is None and self._missing:
            text, before = min(self._missing.items())
            return before._replace(problem=f"its text {text} is missing, and no erasure names it")
        return self._good._replace(problem=problem)

    async def _events(self) -> str | None:
        page = self._key | {"limit": PAGE}
        while rows := await self._db.fetch(sql("log.chain"), page | {"after": self._good.number}):
            span = {"after": self._last_text, "through": max(row[4] for row in rows)}
            found = await self._db.fetch(sql("log.salted_texts"), self._key | span)
            digests = {id: chain.text_digest(salt, body) for id, salt, body in found}
            for row in rows:
                if problem := self._event(row, digests):
                    return problem
        return None

    def _event(self, row: Any, found: dict[int, bytes]) -> str | None:
        envelope, (digests, stored_hash) = chain.Envelope(*row[:-2]), row[-2:]
        if envelope.number != self._good.number + 1:
            return "it is missing"
        if chain.link(self._good.hash, envelope, digests) != stored_hash:
            return "its hash does not match its content and the event before it"
        for start in range(0, len(digests), chain.DIGEST_BYTES):
            self._last_text += 1
            if self._last_text not in found:
                self._missing[self._last_text] = self._good
            elif found[self._last_text] != digests[start : start + chain.DIGEST_BYTES]:
                return f"its text {self._last_text} was changed"
        if envelope.type == TextsErased.type:
            for text in envelope.data["texts"]:
                self._missing.pop(text, None)
        self._good = Verdict(envelope.number, stored_hash)
        return None

    async def _end(self) -> str | None:
        for number, _, last_hash in await self._db.fetch(sql("log.stream"), self._key):
            if number and (number, last_hash) != self._good[:2]:
                return f"the log ends here, but its head is at event {number} or has another hash"
        return None
