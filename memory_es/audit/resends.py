"""Knowing an erased turn when a client sends it again, under whatever key.

An erasure leaves marks beside its receipt: short digests of its turns, made under a secret that is
neither in the database nor among the receipts. Without that secret no guess can be tried on them.

- A message is marked by its user, session and words: once alone, and once with the other half of
  its turn. Marks are counted, so a history that says it once more says something new.
- The proxy marks a question as it stores it, since only its request has the history before it.
"""

import asyncio
import hashlib
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from memory_es.audit.erasure_scope import ErasureScope
from memory_es.audit.receipts import MARKS, ReceiptFolder
from memory_es.domain.messages import NewMessage
from memory_es.domain.profile import Profile
from memory_es.domain.turns import DIGEST_CHARS, UserInput
from memory_es.store.cache import MAX_BYTES
from memory_es.store.postgres.statements import Statements, as_json, chunks
from memory_es.store.store import Store

sql = Statements(__file__)

LINE = DIGEST_CHARS + 1  # the bytes of a mark in a file
ALONE, UNKNOWN = "alone", ""  # in the place of the other half's digest


class Marks:
    def __init__(self, files: Iterable[bytes] = ()) -> None:
        self._sorted: Any = ()
        if lines := b"".join(file[: len(file) // LINE * LINE] for file in files):
            import numpy as np  # slow to load

            self._sorted = np.sort(np.frombuffer(lines, f"S{LINE}"))

    def __len__(self) -> int:
        return len(self._sorted)

    def count(self, mark: str) -> int:
        line = f"{mark}\n".encode()
        return bisect_right(self._sorted, line) - bisect_left(self._sorted, line)

    def erased_start(self, question: UserInput) -> int:
        """How much of it was erased. An unanswered question comes again in front of the next."""
        secret = question.anywhere if question.in_tool_round else question.in_place
        starts = question.starts(secret) if self else ()
        return max((length for mark, length in starts if self.count(mark)), default=0)


class ErasedTurns:
    def __init__(self, store: Store, folder: ReceiptFolder, secret: str) -> None:
        self._store, self._folder = store, folder
        self._secret = hashlib.sha256(secret.encode()).digest()

    def mark(self, *parts: str) -> str:
        whole = "\0".join(parts).encode(errors="replace")
        return hashlib.blake2b(whole, key=self._secret).hexdigest()[:DIGEST_CHARS]

    async def of(self, profile: Profile) -> Marks:
        """Only under the profile's lock are they complete.

        Ask before that too, so that no shared commit waits for the files to be read.
        """
        folder, key = self._folder, (profile.id, 0, "marks")
        if (stamp := folder.stamp(profile.id)) is None:
            return _NONE
        seen, causes, marks = self._store.cache.get(key) or (0, (), _NONE)
        if not stamp or stamp != seen:
            present = await asyncio.to_thread(folder.causes, profile.id, MARKS)
            if stamp or present != causes:  # a file that was being copied may have grown
                marks = await asyncio.to_thread(Marks, folder.marks(profile.id, present))
            size = min(len(marks) * LINE, MAX_BYTES // 2)  # the most that it keeps
            self._store.cache.put(key, (stamp, present, marks), size)
        return marks

    def resent(self, marks: Marks, where: Sequence[str], given: Sequence[NewMessage]) -> set[str]:
        """The ids of a history's erased turns. `where` is profile, user and session."""
        words = [hashlib.sha256(message.content.encode()).hexdigest() for message in given]
        found, seen = set[str](), Counter[tuple[str, ...]]()
        for n, half in enumerate(_other_halves([message.role for message in given])):
            others = [ALONE] if half is None else [words[half], UNKNOWN]
            own = tuple(self.mark(*where, given[n].role, words[n], other) for other in others)
            seen[own] += 1
            if seen[own] <= sum(map(marks.count, own)):
                found |= {given[n].id, given[n if half is None else half].id}
        return found

    async def marks_for(self, scope: ErasureScope) -> bytes:
        """The content of an erasure's file. Call it while the texts are still there."""
        db, profile, marks = scope.uow.db, scope.uow.head.profile.id, list[bytes]()
        for some in chunks({(row.user, row.session) for row in scope.messages.values()}):
            given = as_json([{"user": user, "session": session} for user, session in some])
            params = {"profile": profile, "sessions": given}
            said, asked = [await db.fetch(sql(name), params) for name in ("said", "asked")]
            marks.append(self._packed(scope, said, asked))
        return b"".join(marks)

    def _packed(self, scope: ErasureScope, said: list[Any], asked: list[Any]) -> bytes:
        profile, texts = scope.uow.head.profile.id, {r.content for r in said if _goes(scope, r)}
        marks = [mark for row in asked if not texts.isdisjoint(row.question) for mark in row.marks]
        for (user, session), rows in groupby(said, lambda row: (row.user_id, row.session_id)):
            marks += self._of_session(scope, (profile, user, session), list(rows))
        return "".join(f"{mark}\n" for mark in marks).encode()

    def _of_session(
        self, scope: ErasureScope, where: Sequence[str], rows: Sequence[Any]
    ) -> Iterator[str]:
        for row, half in zip(rows, _other_halves([row.role for row in rows]), strict=True):
            if _goes(scope, row):
                others = (ALONE, UNKNOWN if half is None else rows[half].words or UNKNOWN)
                yield from (self.mark(*where, row.role, row.words, other) for other in others)


_NONE = Marks()


def _goes(scope: ErasureScope, row: Any) -> bool:
    return bool(row.words) and row.id in scope.messages


def _other_halves(roles: Sequence[str]) -> list[int | None]:
    """For a user's message the reply that follows, and for a reply the user's message before it."""
    halves, start = list[int | None](), 0
    for role, run in groupby(roles):
        end = start + len(list(run))
        half = end if role == "user" else start - 1
        halves += [half if 0 <= half < len(roles) else None] * (end - start)
        start = end
    return halves
