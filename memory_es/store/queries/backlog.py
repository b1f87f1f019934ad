"""The messages that L1 has not read yet, when they are due, and what came of the others."""

from collections.abc import AsyncIterator, Iterable, Sequence
from datetime import datetime
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from memory_es.domain.messages import Message, is_extracted
from memory_es.domain.profile import Profile
from memory_es.domain.rules import Rules
from memory_es.store.postgres.database import Reader, fetch_as
from memory_es.store.postgres.statements import Statements, array, as_json, chunks, conditions
from memory_es.store.queries import log

sql = Statements(__file__)

LONG_BACKLOG = 100  # unread turns of one user
OVERRULED_AT_ONCE, WORDINGS_AT_ONCE = 1000, 100

_FILTERS = {
    "due_by": "due <= %(due_by)s",
    "user": "user_id = %(user)s",
    "session": "session_id = %(session)s",
}


class PendingSession(Struct, frozen=True):
    user: str
    session: str
    cursor: int  # the last message read
    goal: int  # the last message waiting
    trigger: str


class UnreadMessage(Message, frozen=True):
    """Without its texts."""

    size: int = 0  # of those, in bytes; 0 if it was deleted


def _params(rules: Rules, profiles: Iterable[Profile]) -> dict[str, Any]:
    return {
        "profiles": array(profile.id for profile in profiles),
        "idle": float(rules.l1_idle),
        "warmup": rules.warmup,
        "every": rules.every_n_turns,
    }


async def due_times(db: Reader, rules: Rules, profiles: Iterable[Profile]) -> dict[str, datetime]:
    """By profile id, for those that have unread turns."""
    query = sql("due_times", pending=sql("pending"))
    return dict(await db.fetch(query, _params(rules, profiles)))


async def sessions(
    db: Reader, rules: Rules, profile: Profile, limit: int, **filters: datetime | str | None
) -> list[PendingSession]:
    """The sessions with unread turns, those furthest behind first."""
    where = conditions(_FILTERS, filters)
    query = sql("sessions", pending=sql("pending"), filters=where)
    params = _params(rules, [profile]) | {"limit": limit, "long": LONG_BACKLOG} | filters
    return await fetch_as(PendingSession, db, query, params)


async def unread(
    db: Reader, profile: Profile, of: Sequence[PendingSession], limit: int
) -> list[UnreadMessage]:
    """Up to `limit` messages of each session, in order of arrival."""
    params = {"profile": profile.id, "sessions": as_json(of), "limit": limit}
    return await fetch_as(UnreadMessage, db, sql("unread"), params)


async def with_texts(db: Reader, profile: Profile, of: Sequence[UnreadMessage]) -> list[Message]:
    """Deleted ones stay without content."""
    ids = {id for message in of if message.size for id in (message.text_id, message.metadata_id)}
    texts = await log.texts(db, profile, ids)
    return [
        replace(m, content=texts.get(m.text_id, ""), metadata=texts.get(m.metadata_id, ""))
        for m in of
    ]


async def before(db: Reader, profile: Profile, message: Message, limit: int) -> list[Message]:
    """The last messages of the session before this one, in order of arrival."""
    params = {"profile": profile.id, "user": message.user, "session": message.session}
    bounds = {"content": message.text_id, "limit": limit}
    return (await fetch_as(Message, db, sql("before"), params | bounds))[::-1]


async def read_ids(db: Reader, profile: Profile) -> list[str]:
    """The messages that L1 has passed or that were imported as read, by session, oldest first."""
    rows = await db.fetch(sql("read_ids"), {"profile": profile.id})
    return [id for id, session in rows if is_extracted(session)]


async def overruled(
    db: Reader, profile: Profile, user: str
) -> AsyncIterator[tuple[set[str], list[str]]]:
    """The messages and wordings of the user's atoms that were corrected, deleted or forgotten.

    They come a few at a time.
    """
    params = {"profile": profile.id, "user": user, "after": "", "limit": OVERRULED_AT_ONCE}
    while ids := [id for (id,) in await db.fetch(sql("overruled"), params)]:
        found = await db.fetch(sql("wordings"), {"profile": profile.id, "ids": ids})
        for rows in chunks(found, WORDINGS_AT_ONCE):
            texts = await log.texts(db, profile, {row.content for row in rows if row.content})
            yield {id for row in rows for id in row.messages}, list(texts.values())
        params["after"] = ids[-1]


async def drawn_from(db: Reader, profile: Profile, messages: list[str]) -> list[str]:
    """The live atoms that rest on these messages alone."""
    params = {"profile": profile.id, "messages": messages}
    return [row[0] for row in await db.fetch(sql("drawn_from"), params)]
