"""The agent's echoes: its messages that say again what a fact or a typed line had told it.

An echo cites nothing. It is known by the rule that keeps it out of blocks once its source is
undone, unless it gives other figures: then the agent may have told the truth.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, NamedTuple, Self

from memory_es.domain.events import TEAM
from memory_es.domain.messages import Message
from memory_es.domain.profile import Profile
from memory_es.domain.validity import ECHO_WINDOW, PastStatements, Wording, says_the_same
from memory_es.store.injections import queries
from memory_es.store.postgres.database import Reader
from memory_es.store.postgres.statements import Statements, array, as_json, chunks
from memory_es.store.queries import log, messages, pins
from memory_es.store.queries.provenance import AtomRow, Provenance

sql = Statements(__file__)

MESSAGES_AT_ONCE = 200
MAX_COMPARED = 100  # claims for each clause, or a flood would cost its size squared
NEVER = datetime.max.replace(tzinfo=UTC)

_FIGURE = re.compile(r"\d+")


class Exposure(NamedTuple):
    """The agent was told something in a session, within a short time."""

    user: str
    session: str
    first: datetime
    last: datetime


class Claims:
    """Wordings of atoms and typed lines, to be looked for in the agent's messages."""

    def __init__(self, db: Reader, profile: Profile, rows: list[Any]) -> None:
        self._db, self._profile, self._rows = db, profile, rows

    def __bool__(self) -> bool:
        return bool(self._rows)

    @classmethod
    async def read(cls, db: Reader, profile: Profile, text_ids: Iterable[int]) -> Self:
        """Other texts than those of atoms and typed lines are left out."""
        rows = []
        for some in chunks(sorted(text_ids)):
            rows += await db.fetch(sql("claims"), {"profile": profile.id, "ids": array(some)})
        return cls(db, profile, rows)

    async def replies(self, texts: set[int], prompted: str | None) -> list[str]:
        """The agent's later messages in the claims' sessions, or after a prompt with the texts."""
        old = await pins.find(self._db, self._profile, 0, None, texts, (), {"user": prompted})
        exposures = [Exposure(pin.user, pin.session, pin.at, pin.at) for pin in old]
        new = await queries.carried_in(self._db, self._profile, texts, prompted)
        exposures += map(Exposure._make, new)
        params = {"profile": self._profile.id, "window": ECHO_WINDOW}
        sessions = dict[tuple[str, str], datetime]()
        own = ((row.user_id, row.session_id, row.said_at) for row in self._rows)
        for user, session, first, *_ in [*own, *exposures]:
            sessions[user, session] = min(first, sessions.get((user, session), first))
        found = []
        for some in chunks(sessions):
            given = as_json([{"user": u, "session": s, "first": sessions[u, s]} for u, s in some])
            found += await self._db.fetch(sql("in_sessions"), params | {"given": given})
        for near in chunks(exposures):
            found += await self._db.fetch(sql("soon_after"), params | {"given": as_json(near)})
        return [id for (id,) in found]

    async def cited_replies(self) -> list[str]:
        """The agent's messages that atoms have been drawn from since the first claim."""
        params = {"profile": self._profile.id, "first": min(row.number for row in self._rows)}
        return [id for (id,) in await self._db.fetch(sql("cited_since"), params)]

    async def echoes(self, message_ids: Iterable[str]) -> dict[str, list[str]]:
        """The echoes among these, each with the clauses that echo and the claims that they do."""
        found: dict[str, list[str]] = {}
        for some in chunks(message_ids, MESSAGES_AT_ONCE):
            page = await messages.ever_among(self._db, self._profile, some)
            found |= self._judge([m for m, _ in page])
        return found

    def _judge(self, page: list[Message]) -> dict[str, list[str]]:
        found = defaultdict[str, list[str]](list)
        for message in (m for m in page if m.role == "assistant"):
            for audience in self._by_audience.keys() & {TEAM, message.user}:
                claims = self._by_audience[audience]
                for span in claims.spans(message, message.content, NEVER, limit=MAX_COMPARED):
                    clause, claim = message.content[span.start : span.end], span.statement.text
                    own = _FIGURE.findall(clause) if _FIGURE.search(claim) else []
                    if not own or not self._figures.isdisjoint(own):
                        found[message.id] += (clause, claim)
        return found

    @cached_property
    def _figures(self) -> set[str]:
        return {figure for row in self._rows for figure in _FIGURE.findall(row.body)}

    @cached_property
    def _by_audience(self) -> dict[str, PastStatements]:
        """As they would stand if their source were undone."""
        worded = defaultdict(list)
        for row in self._rows:
            said = (row.session_id, row.said_at, row.said_at, None, NEVER)
            claim = Wording(str(row.id), row.body, (), *said, forged_at=row.at)
            worded[TEAM if row.shared else row.user_id].append(claim)
        found = {audience: PastStatements() for audience in worded}
        for audience, own in worded.items():
            found[audience].update((), own)
        return found


async def drawn_from(db: Reader, profile: Profile, echoes: dict[str, list[str]]) -> list[AtomRow]:
    """The versions of atoms that cite an echo and say what it echoes, not what else it says."""
    rows = await Provenance(db, profile).atoms(citing=echoes)
    texts = await log.texts(db, profile, (row.content for row in rows))

    def repeats(row: AtomRow) -> bool:
        own, said = texts.get(row.content, ""), (t for m in row.messages for t in echoes.get(m, ()))
        return any(says_the_same(own, text) or says_the_same(text, own) for text in said)

    return list(filter(repeats, rows))
