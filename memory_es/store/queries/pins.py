"""Reading what the proxy has logged."""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from memory_es.domain.events import MemoryPinned, RecordedEvent
from memory_es.domain.messages import MAX_MESSAGE_CHARS
from memory_es.domain.profile import Profile
from memory_es.domain.turns import Turn
from memory_es.store.postgres.database import Reader
from memory_es.store.postgres.statements import Statements, array, conditions
from memory_es.store.queries import log

sql = Statements(__file__)

RECENT_EXCHANGES = 128  # a turn is recognised until this many others have followed its last one

_FILTERS = {
    "user": "p.user_id = %(user)s",
    "session": "p.session_id = %(session)s",
    "start": "p.at >= %(start)s",
    "end": "p.at <= %(end)s",
    "before": "p.number < %(before)s",
}


class ProxySession(NamedTuple):
    profile: Profile
    user: str
    id: str

    @property
    def params(self) -> dict[str, object]:
        return {"profile": self.profile.id, "user": self.user, "session": self.id}


class Pin(NamedTuple):
    number: int
    user: str
    session: str
    at: datetime


class Uses(NamedTuple):
    requests: int
    last_at: datetime | None
    message_ids: list[str]


class CapturedTurn(NamedTuple):
    user: str
    text_id: int
    pin: int  # of its exchange; 0 if it did not come through the proxy


class Link(NamedTuple):
    """The exchange that a request goes on from."""

    is_own: bool
    session: str
    pin: int


async def read(db: Reader, profile: Profile, number: int) -> tuple[RecordedEvent, MemoryPinned]:
    (recorded,) = await log.events(db, profile, number - 1, number)
    assert isinstance(recorded.event, MemoryPinned)
    return recorded, recorded.event


async def last_pin(db: Reader, session: ProxySession) -> tuple[int, datetime | None]:
    """What the session's last exchange cites, and when it was; 0 if there is none."""
    rows = await db.fetch(sql("last_pin"), session.params)
    return rows[0] if rows else (0, None)


async def find(
    db: Reader,
    profile: Profile,
    after: int,
    limit: int | None,
    texts: Collection[int] | None,
    numbers: Collection[int],
    filters: Mapping[str, Any],
    *,
    newest: bool = False,
) -> list[Pin]:
    """Pins of release 0.1. With `texts`, those that show one of them or are among `numbers`."""
    shows = "" if texts is None else sql("shows")
    params = {"profile": profile.id, "after": after, "limit": limit, **filters}
    params |= {"texts": array(texts or ()), "numbers": array(numbers)}
    query = sql("find", filters=conditions(_FILTERS, filters), shows=shows, order="DESC" * newest)
    return [Pin(*row) for row in await db.fetch(query, params)]


async def of_message(db: Reader, profile: Profile, id: str) -> CapturedTurn | None:
    rows = await db.fetch(sql("of_message"), {"profile": profile.id, "id": id})
    return CapturedTurn(*rows[0]) if rows else None


async def uses(db: Reader, session: ProxySession, after: int, pins: Collection[int]) -> Uses:
    """The exchanges after the event `after` that cite one of `pins`."""
    params = session.params | {"after": after, "pins": array(pins)}
    ((count, last_at, numbers),) = await db.fetch(sql("uses"), params)
    rows = await db.fetch(sql("added_by"), session.params | {"numbers": array(numbers)})
    return Uses(count, last_at, [id for (id,) in rows])


async def intervened(
    db: Reader, profile: Profile, after: int, through: int, harmless: list[str]
) -> bool:
    """Whether anyone but a run did more than add new atoms or events of the `harmless` types."""
    params = {"profile": profile.id, "after": after, "through": through, "harmless": harmless}
    return bool(await db.fetch(sql("intervened"), params))


async def said_elsewhere(db: Reader, session: ProxySession, after: int) -> bool:
    """Whether the user has had a message in another session since that event."""
    return bool(await db.fetch(sql("said_elsewhere"), session.params | {"after": after}))


async def of_response(db: Reader, profile: Profile, user: str, response: str) -> Link | None:
    """The exchange that gave this response. If there are several, the user's own comes first."""
    params = {"profile": profile.id, "user": user, "id": response}
    rows = await db.fetch(sql("of_response"), params)
    return Link(*rows[0]) if rows else None


async def of_conversation(db: Reader, profile: Profile, user: str, id: str) -> Link | None:
    """Its last exchange that was shown memory, or else its last."""
    rows = await db.fetch(sql("of_conversation"), {"profile": profile.id, "user": user, "id": id})
    return Link(*rows[0]) if rows else None


async def edits(db: Reader, profile: Profile, numbers: Collection[int]) -> list[Any]:
    """What people have done to the documents of these revisions since, oldest first."""
    return await db.fetch(sql("edits"), {"profile": profile.id, "numbers": array(numbers)})


async def turns(db: Reader, session: ProxySession, question: str) -> list[Turn]:
    """Recent turns that begin as the question does, or were erased. Newest first."""
    params = session.params | {"start": question[:MAX_MESSAGE_CHARS], "depth": RECENT_EXCHANGES}
    return [Turn(*row) for row in await db.fetch(sql("turns"), params)]
