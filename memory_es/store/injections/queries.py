"""Finding records, and taking away what may be taken: queries, and the oldest records."""

from collections.abc import AsyncIterator, Collection, Iterable, Sequence
from datetime import datetime
from typing import Any

from memory_es.domain.profile import Profile
from memory_es.store.injections.records import InjectionRecord, Query, id_at, row_of, text_keys
from memory_es.store.postgres.database import Reader, fetch_as
from memory_es.store.postgres.statements import Statements, array, as_json, conditions
from memory_es.store.queries.pins import ProxySession

sql = Statements(__file__)

PAGE = 1000
KEYS_PER_PROBE = 100  # GIN's time grows with the square of a query's keys

_FILTERS = {
    "user": "i.user_id = %(user)s",
    "session": "i.session_id = %(session)s AND i.session_id <> ''",
    "sessions": "i.session_id = ANY (%(sessions)s) AND i.session_id <> ''",
    "start": "i.id >= %(first)s AND i.at >= %(start)s",
    "end": "i.id <= %(last)s AND i.at <= %(end)s",
    "before": "i.id < %(before)s",
    "ids": "i.id = ANY (%(ids)s::bigint[])",
    "keys": "i.text_keys && %(keys)s::int[]",
    "given": "(i.block <> '' OR i.place IS NULL OR i.place ? 'notices')",
}
_MAX_ID_LEAD = 3_600_000_000  # of an id over its time, where the clocks of processes disagree


def _params(profile: Profile, filters: dict[str, Any]) -> dict[str, Any]:
    start, end = filters.get("start"), filters.get("end")
    bounds = {"first": start and id_at(start), "last": end and id_at(end) + _MAX_ID_LEAD}
    return {"profile": profile.id, **bounds, **filters}


async def find(
    db: Reader,
    profile: Profile,
    after: int = 0,
    limit: int | None = None,
    *,
    texts: Iterable[int] | None = None,
    newest: bool = False,
    **filters: Any,
) -> list[InjectionRecord]:
    """By id. `texts` keeps those that showed any of these text ids; 0 is a persona."""
    filters["keys"] = None if texts is None else array(text_keys(profile, texts))
    name = "find" if texts is None else "find_by_text"
    query = sql(name, filters=conditions(_FILTERS, filters), order="DESC" * newest)
    params = _params(profile, filters) | {"after": after, "limit": limit}
    return await fetch_as(InjectionRecord, db, query, params)


async def carrying(
    db: Reader, profile: Profile, texts: Iterable[int], user: str | None, start: int, stop: int
) -> tuple[list[InjectionRecord], int]:
    """A slice of the records that showed any of any number of texts, and how many there are."""
    params = _showing(profile, texts, user) | {"start": start + 1, "stop": stop}
    columns = "(array_agg(DISTINCT id ORDER BY id))[%(start)s::int:%(stop)s::int]"
    columns += ", count(DISTINCT id)"
    ((ids, total),) = await db.fetch(sql("carrying", columns=columns, grouping=""), params)
    return await find(db, profile, ids=array(ids or ())), total


async def carried_in(
    db: Reader, profile: Profile, texts: Iterable[int], user: str | None
) -> list[Any]:
    """The user, session, first and last time of those records, for each ten minutes."""
    grouping = "GROUP BY user_id, session_id, date_bin('10 minutes', at, 'epoch')"
    query = sql("carrying", columns="user_id, session_id, min(at), max(at)", grouping=grouping)
    return await db.fetch(query, _showing(profile, texts, user))


def _showing(profile: Profile, texts: Iterable[int], user: str | None) -> dict[str, object]:
    keys = text_keys(profile, texts)
    probes = [array(keys[n : n + KEYS_PER_PROBE]) for n in range(0, len(keys), KEYS_PER_PROBE)]
    return {"profile": profile.id, "probes": probes, "user": user}


async def of_conversation(
    db: Reader, session: ProxySession, histories: Sequence[str]
) -> list[InjectionRecord]:
    """The last few records at each of these points, and the session's last turn. Newest first."""
    params = session.params | {"histories": array(histories)}
    return await fetch_as(InjectionRecord, db, sql("of_conversation"), params)


async def chain(db: Reader, profile: Profile, id: int, depth: int) -> list[InjectionRecord]:
    """A turn's record and those of the turns before it, oldest first."""
    params = {"profile": profile.id, "id": id, "depth": depth}
    return await fetch_as(InjectionRecord, db, sql("chain"), params)


async def opened_by(db: Reader, session: ProxySession, opening: int) -> list[int]:
    """The records of the turns under an opening block."""
    return [id for (id,) in await db.fetch(sql("opened_by"), session.params | {"id": opening})]


async def queries(
    db: Reader, profile: Profile, records: Sequence[InjectionRecord]
) -> dict[int, Query]:
    """By id, less those that were erased, or are not what was recorded."""
    params = {"profile": profile.id, "ids": array(record.id for record in records)}
    found = {row.id: Query(row.salt, row.body) for row in await db.fetch(sql("queries"), params)}
    return {
        r.id: found[r.id] for r in records if r.id in found and found[r.id].digest == r.query_digest
    }


async def query_pages(
    db: Reader, profile: Profile, **filters: Any
) -> AsyncIterator[list[tuple[int, str]]]:
    query, after = sql("query_page", filters=conditions(_FILTERS, filters)), 0
    while page := await db.fetch(
        query, _params(profile, filters) | {"after": after, "limit": PAGE}
    ):
        yield page
        after = page[-1][0]


async def erase_queries(db: Reader, profile: Profile, ids: Collection[int] | None) -> None:
    """None stands for all."""
    chosen = "" if ids is None else "AND id = ANY (%(ids)s::bigint[])"
    params = {"profile": profile.id, "ids": array(ids or ())}
    await db.fetch(sql("erase_queries", chosen=chosen), params)


async def restore(
    db: Reader, profile: Profile, records: Sequence[tuple[InjectionRecord, Query | None]]
) -> None:
    """Store records and queries as they are, unless they are there or have expired."""
    rows = as_json([row_of(profile, *each) for each in records])
    await db.fetch(sql("restore"), {"rows": rows, "kept_from": await kept_from(db, profile)})


async def kept_from(db: Reader, profile: Profile) -> int:
    """The id below which records have expired, or 0."""
    rows = await db.fetch(sql("kept_from"), {"profile": profile.id})
    return int(rows[0][0]) if rows else 0


async def expire(db: Reader, before: datetime) -> None:
    """In all profiles, a few at a time, so that no transaction is long."""
    for (profile_id,) in await db.fetch(sql("expiring"), {"before": id_at(before)}):
        params = {"profile": profile_id, "before": id_at(before), "limit": 10 * PAGE}
        while (await db.fetch(sql("expire"), params))[0][0]:
            pass


async def atoms_worded(db: Reader, profile: Profile, text_ids: Iterable[int]) -> dict[int, str]:
    """The atom that has or had each of these texts."""
    params = {"profile": profile.id, "ids": array(text_ids)}
    return dict(await db.fetch(sql("atoms_worded"), params))
