"""What a search index is made from."""

import re
from collections.abc import Mapping
from datetime import datetime
from functools import cache
from typing import Literal, NamedTuple, cast

from msgspec import Struct

from memory_es.domain.events import Audience, Role
from memory_es.domain.messages import Message
from memory_es.domain.text import one_line
from memory_es.domain.times import EPOCH, MICROSECOND
from memory_es.store.log.heads import Head
from memory_es.store.postgres.database import Reader
from memory_es.store.postgres.statements import Statements

sql = Statements(__file__)

PAGE = 500
EVERYONE = ""


class IndexSource(NamedTuple):
    """The rows of one index. `atoms` are those that are not shared."""

    layer: Literal["messages", "atoms", "shared", "scenes"]
    user: str = EVERYONE


class IndexChange(Struct, gc=False):
    """A row that began with the event `number`, or ended with it if that is after `since`."""

    number: int
    since: int
    id: str
    text_id: int
    text: str | None = None  # None if the row ends, or its text was erased
    metadata_id: int | None = None
    metadata: str | None = None
    microseconds: int = 0
    group: str = ""  # a message's session, or an atom's type
    task: str = ""
    kind: str = ""  # a message's role, or an atom's background
    user: str = ""  # of an atom
    kind_id: int = 0  # the text id of an atom's background
    start: int = -(2**62)  # when an atom holds, in microseconds too
    end: int = 2**62
    recorded_at: datetime = EPOCH  # these three only complete a message
    utc_offset: int | None = None
    audience: Audience | None = None

    def as_message(self, user: str) -> Message:
        return Message(
            id=self.id,
            user=user,
            session=self.group,
            task=self.task,
            role=cast(Role, self.kind),
            content=self.text or "",
            said_at=EPOCH + self.microseconds * MICROSECOND,
            recorded_at=self.recorded_at,
            text_id=self.text_id,
            utc_offset=self.utc_offset,
            audience=self.audience,
            metadata=self.metadata or "",
            metadata_id=self.metadata_id or 0,
        )


class IndexPosition(NamedTuple):
    """How far an index has come."""

    number: int
    seen: Head  # the newest head under which it read the log


async def changes(
    db: Reader, head: Head, positions: Mapping[IndexSource, IndexPosition]
) -> dict[IndexSource, list[IndexChange]]:
    """The next page for each source, in one round trip. One shorter than `PAGE` is the last.

    A source is left out if the log no longer has the head that it saw: a backup was restored.
    """
    sources, pages = list(positions), dict[IndexSource, list[IndexChange]]()
    params: dict[str, object] = {"profile": head.profile.id, "through": head.number}
    for n, (source, (number, seen)) in enumerate(positions.items()):
        params |= {f"user{n}": source.user, f"after{n}": number}
        params |= {f"seen{n}": seen.number, f"hash{n}": seen.hash}
        pages[source] = []
    query = _statement(tuple((source.layer, bool(source.user)) for source in sources), PAGE)
    for n, *row in await db.fetch(query, params):
        if row[0] is None:  # these come last
            del pages[sources[n]]
        else:
            pages[sources[n]].append(IndexChange(*row))
    return pages


@cache
def _statement(shapes: tuple[tuple[str, bool], ...], page: int) -> str:
    parts = []
    for n, (layer, has_user) in enumerate(shapes):
        everyone = "AND since >= 0" if layer == "messages" else "AND content > 0"  # see the schema
        whose = f"AND user_id = %(user{n})s" if has_user else everyone
        if layer == "messages":
            table, labels = "messages", sql("message_labels")
        else:
            table, labels = "atoms", sql("atom_labels")
            whose += " AND shared" if layer == "shared" else " AND NOT shared"
        names = {"n": str(n), "table": table, "whose": whose, "page": str(page)}
        parts.append(sql("changes", labels=labels, **names))
    # psycopg parses a statement of more than 4 kB anew for every call.
    whole = one_line(re.sub("--.*", "", f"{' UNION ALL '.join(parts)} ORDER BY 2, 5"))
    return re.sub(" ?([,=]) ", r"\1", whole)
