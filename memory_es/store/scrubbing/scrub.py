"""A scrub: the tables that held erased text are written anew, and then the WAL is overwritten.

It needs the owner's login. Only when all is done does it record which erasures it has covered, so
after a crash it is still due, and starts again.
"""

import asyncio
import logging
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import timedelta
from typing import NamedTuple

import psycopg

from memory_es.domain.errors import SetupError, Unavailable
from memory_es.store import schema
from memory_es.store.postgres import migrate, outages, silence
from memory_es.store.postgres.embedded import EmbeddedPostgres
from memory_es.store.postgres.statements import Statements, array
from memory_es.store.scrubbing import due, rewrite, wal
from memory_es.store.scrubbing.rewrite import Session, fetch
from memory_es.store.store import Store

sql = Statements(__file__)

# Those that hold text, or its terms or vectors, each with the rows to copy at a time.
TABLES = {
    schema.texts: 2000,
    schema.injection_queries: 2000,
    schema.vectors: 2000,
    schema.segments: 4,
}
WAIT = timedelta(hours=20)  # gathers a day's erasures, and leaves time to try again
CHECK_SECONDS = 300
ROOM_FACTOR = 4  # a table's copy, and the WAL of both
LEFT_OUTSIDE = "the write-ahead log until it is reused, its archives, replicas and the server's log"
LEFT_IN_STATISTICS = "old samples of vectors in pg_statistic, which needs the database's owner"

log = logging.getLogger(__name__)


class Scrubbed(NamedTuple):
    profiles: int  # that had erasures since the last scrub
    left: list[str]  # where erased text may still be


async def scrub(
    conninfo: str, embedded: EmbeddedPostgres | None, *, blocking: bool = False
) -> Scrubbed:
    """With `blocking`, VACUUM FULL rewrites the tables, and stops everybody meanwhile."""
    async with _alone(conninfo) as db:
        return await _scrub(db, embedded, blocking)


async def keep_scrubbing(store: Store, embedded: EmbeddedPostgres) -> None:
    while True:
        try:
            await scrub_if_due(store, embedded)
        except Exception as error:
            is_ours = isinstance(error, SetupError | Unavailable)  # another may quote memory
            log.warning("cannot scrub: %s", error if is_ours else type(error).__name__)
        await asyncio.sleep(CHECK_SECONDS)


async def scrub_if_due(store: Store, embedded: EmbeddedPostgres) -> None:
    async def is_due() -> bool:
        ages = (store.clock() - each.since for each in await due.unscrubbed(store.db))
        return any(age >= WAIT for age in ages) or await due.is_unfinished(store.db)

    if await is_due():
        async with _alone(embedded.conninfo) as db:
            if await is_due():  # or another process has just done it
                await _scrub(db, embedded, blocking=False)
                log.info("erased text was scrubbed from the database's files")


@asynccontextmanager
async def _alone(conninfo: str) -> AsyncIterator[Session]:
    """The owner's session, once no other scrub is under way."""
    url = migrate.libpq_url(conninfo)
    try:
        async with await Session.connect(url, autocommit=True, prepare_threshold=None) as db:
            await db.execute(f"{sql('session')}; {silence.tcp_settings()}")
            if await fetch(db, migrate.sql("is_owner")) != [(True,)]:
                raise SetupError(
                    "this login may not rewrite tables, so erased text stays in their pages and "
                    "the write-ahead log until those are reused; scrub with the owner's URL"
                )
            # Waiting inside the database would hold a snapshot, for which the other one waits.
            while await fetch(db, sql("try_lock")) != [(True,)]:
                await asyncio.sleep(rewrite.PAUSE_SECONDS)
            yield db
    except psycopg.OperationalError as error:
        cause = outages.cause_of(error) or type(error).__name__
        raise Unavailable(f"the database failed during the scrub: {cause}; run it again") from None


async def _scrub(db: Session, embedded: EmbeddedPostgres | None, blocking: bool) -> Scrubbed:
    covered = [due.Unscrubbed(*row) for row in await fetch(db, due.sql("unscrubbed"))]
    await rewrite.begin(db)
    try:
        await _rewrite_tables(db, embedded, blocking)
        left = await _rewrite_statistics(db)
        if embedded:
            await wal.overwrite(db)
            embedded.empty_log()
        ids, numbers = array(c.profile_id for c in covered), array(c.number for c in covered)
        await db.execute(sql("record"), {"profiles": ids, "numbers": numbers})
    finally:
        with suppress(psycopg.Error, Unavailable):  # the next scrub drops what is left
            await rewrite.end(db)
    return Scrubbed(len(covered), left if embedded else [LEFT_OUTSIDE, *left])


async def _rewrite_tables(db: Session, embedded: EmbeddedPostgres | None, blocking: bool) -> None:
    names = [table.fullname for table in TABLES]
    ((size,),) = await fetch(db, sql("largest"), {"tables": names})
    needed = ROOM_FACTOR * size + outages.MIN_FREE_BYTES * 4
    if embedded and shutil.disk_usage(embedded.cluster).free < needed:
        raise Unavailable(f"a scrub needs {needed >> 20:,} MB of free disk")
    if blocking:
        await _wait_for_horizon(db)
        await db.execute(f"VACUUM FULL {', '.join(names)}")
        return
    for table in TABLES:
        if obstacle := await rewrite.obstacle(db, table):
            raise SetupError(
                f"{obstacle}, so it cannot be rewritten while in use, and erased text stays in its "
                "pages. `memory-es scrub --blocking` rewrites it, and stops all requests meanwhile"
            )
    for table, batch_rows in TABLES.items():
        await rewrite.rewrite(db, table, batch_rows)


async def _rewrite_statistics(db: Session) -> list[str]:
    """Release 0.1 let PostgreSQL sample vectors and salts. The samples went with their tables."""
    if await fetch(db, sql("owns_database")) != [(True,)]:
        return [LEFT_IN_STATISTICS]
    await _wait_for_horizon(db)
    await rewrite.without_holding_up(db, "VACUUM FULL pg_statistic")
    return []


async def _wait_for_horizon(db: Session) -> None:
    """VACUUM keeps a deleted row for older transactions, and for snapshots taken during those."""
    for _ in range(2):
        await rewrite.wait_for_older_transactions(db)
