"""Knowing an erased turn when a client sends it again, under whatever key.

An erasure leaves marks beside its receipt: short digests of its turns, made under a secret that is
neither in the database nor among the receipts. Without that secret no guess can be tried on them.

- A message is marked by its user, session and words: once alone, and once with the other half of
  its turn. Marks are counted, so a history that says it once more says something new.
- The proxy marks a question as it stores it, since only its request has the history before it.
- People repeat themselves. So a mark has the time of its turn, and counts only for a while, except
  within a history, which a host sends again for as long as its session lasts.
"""

import asyncio
import hashlib
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import groupby
from typing import Any

from memory_es.audit.erasure_scope import ErasureScope
from memory_es.audit.receipts import MARKS, ReceiptFolder
from memory_es.domain.messages import NewMessage
from memory_es.domain.profile import Profile
from memory_es.domain.times import EPOCH
from memory_es.domain.turns import DIGEST_CHARS, UserInput
from memory_es.store.cache import MAX_BYTES
from memory_es.store.postgres.statements import Statements, as_json, chunks
from memory_es.store.store import Store

sql = Statements(__file__)

LINE = DIGEST_CHARS + 12  # the bytes of a mark in a file
ALONE, ANY = "alone", ""  # in the place of the other half's digest


class Marks:
    def __init__(self, files: Iterable[bytes] = ()) -> None:
        self._sorted: Any = ()
        files = (file.replace(b"\r", b"") for file in files)
        if lines := b"".join(file[: len(file) // LINE * LINE] for file in files):
            import numpy as np  # slow to load

            self._sorted = np.sort(np.frombuffer(lines, f"S{LINE}"))

    def __len__(self) -> int:
        return len(self._sorted)

    def count(self, mark: str, since: datetime) -> int:
        first = bisect_left(self._sorted, _line(mark, since))
        return bisect_left(self._sorted, f"{mark}~".encode(), first) - first

    def erased_start(self, question: UserInput, now: datetime) -> int:
        """How much of it was erased. An unanswered question comes again in front of the next."""
        secret = question.anywhere if question.in_tool_round else question.in_place
        starts, since = question.starts(secret) if self else (), now - question.resend_window
        return max((length for mark, length in starts if self.count(mark, since)), default=0)


class ErasedTurns:
    def __init__(self, store: Store, folder: ReceiptFolder, secret: str) -> None:
        self._store, self._folder = store, folder
        self._secret = hashlib.sha256(secret.encode()).digest()

    def digest(self, *parts: str) -> str:
        """Long enough to be a secret itself: the log has digests of known texts under it."""
        whole = "\0".join(parts).encode(errors="replace")
        return hashlib.blake2b(whole, key=self._secret, digest_size=32).hexdigest()

    def _mark(self, *parts: str) -> str:
        return self.digest(*parts)[:DIGEST_CHARS]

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

    def resent(
        self, marks: Marks, where: Sequence[str], given: Sequence[NewMessage], since: datetime
    ) -> set[str]:
        """The ids of a history's erased turns. `where` is profile, user and session."""
        words = [hashlib.sha256(message.content.encode()).hexdigest() for message in given]
        found, seen = set[str](), Counter[tuple[str, ...]]()
        for n, half in enumerate(_other_halves([message.role for message in given])):
            others = [ALONE] if half is None else [words[half], ANY]
            own = tuple(self._mark(*where, given[n].role, words[n], other) for other in others)
            seen[own] += 1
            if seen[own] <= sum(marks.count(mark, since) for mark in own):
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
        erased = (row for row in asked if not texts.isdisjoint(row.question))
        marks = [_line(mark, row.at) for row in erased for mark in row.marks]
        for (user, session), rows in groupby(said, lambda row: (row.user_id, row.session_id)):
            marks += self._of_session(scope, (profile, user, session), list(rows))
        return b"".join(marks)

    def _of_session(
        self, scope: ErasureScope, where: Sequence[str], rows: Sequence[Any]
    ) -> Iterator[bytes]:
        for row, half in zip(rows, _other_halves([row.role for row in rows]), strict=True):
            if _goes(scope, row):
                # A half that was erased before has marked the turn. An open question may yet get
                # any reply, but a reply that stood alone says nothing of later questions.
                others = [ALONE, ANY] if half is None and row.role == "user" else [ALONE]
                others += [rows[half].words] if half is not None and rows[half].words else []
                for other in others:
                    yield _line(self._mark(*where, row.role, row.words, other), row.recorded_at)


_NONE = Marks()


def _line(mark: str, at: datetime) -> bytes:
    return f"{mark} {int((at - EPOCH).total_seconds()):010}\n".encode()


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
