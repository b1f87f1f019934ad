"""Rebuilding a profile's tables from its log, or finding where they differ from it."""

from collections.abc import AsyncIterator, Callable

import sqlalchemy as sa

from memory_es.domain.profile import Profile
from memory_es.domain.state import State
from memory_es.projections.tables import project
from memory_es.store import log, schema
from memory_es.store.database import Connection, Database, as_json, sql
from memory_es.store.rows import Rows

FLUSH_ROWS = 5000
MAX_DIFFERENCES = 1000  # named per table

Progress = Callable[[int], None]  # is told of each number of events done


async def rebuild(db: Database, profile: Profile, progress: Progress) -> None:
    """One transaction: reads see the old rows until it ends; only this profile's writes wait."""
    key = {"profile": profile.id}
    async with db.transaction() as connection:
        ((number,),) = await connection.fetch(sql("log.next_generation"), key)
        for table in schema.DERIVED:
            await connection.run(
                f"DELETE FROM {table.fullname} WHERE profile_id = %(profile)s", key
            )
        await _project_all(connection, profile, number, Rows(), progress)
        # Followers have skipped this profile while its tables lagged.
        moved = Rows()
        moved.insert(schema.moves, {"profile_id": profile.id, "first": number + 1, "last": number})
        await moved.flush(connection)


async def differences(
    db: Database, profiles: list[Profile], progress: Progress
) -> AsyncIterator[tuple[Profile, list[str]]]:
    """Rebuild into temporary tables and compare, each profile within one snapshot."""
    async with db.connect() as connection:
        for table in schema.DERIVED:
            like = f"(LIKE {table.fullname} INCLUDING GENERATED INCLUDING INDEXES)"
            await connection.run(f"CREATE TEMP TABLE IF NOT EXISTS {table.name} {like}")
        for profile in profiles:
            await connection.run("BEGIN ISOLATION LEVEL REPEATABLE READ")
            ((number, _, _),) = await connection.fetch(sql("log.stream"), {"profile": profile.id})
            await _project_all(connection, profile, number, Rows("pg_temp"), progress)
            found = [d for t in schema.DERIVED for d in await _compare(connection, profile, t)]
            await connection.run("ROLLBACK")
            yield profile, found
        await connection.run("DISCARD TEMP")


async def _project_all(
    connection: Connection, profile: Profile, number: int, rows: Rows, progress: Progress
) -> None:
    state = State()
    async for page in log.pages(connection, profile, 0, number):
        state = project(rows, profile, state, page)
        if len(rows) >= FLUSH_ROWS:
            await rows.flush(connection)
        progress(len(page))
    await rows.flush(connection)


async def _compare(connection: Connection, profile: Profile, table: sa.Table) -> list[str]:
    key = table.primary_key.columns.keys()
    query = sql("replay.differences", table=table.name, key=", ".join(key))
    rows = await connection.fetch(query, {"profile": profile.id, "limit": MAX_DIFFERENCES + 1})
    found = []
    for stored, rebuilt in rows[:MAX_DIFFERENCES]:
        if stored and rebuilt:
            problem = "differs in " + ", ".join(c for c in stored if stored[c] != rebuilt[c])
        else:
            problem = "is not in the log" if stored else "is missing"
        which = " ".join(f"{c}={as_json((stored or rebuilt)[c])}" for c in key[1:]) or "its row"
        found.append(f"{profile}: table {table.name}: {which} {problem}")
    if len(rows) > MAX_DIFFERENCES:
        found.append(f"{profile}: table {table.name}: more rows differ")
    return found
