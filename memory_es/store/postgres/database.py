"""Connections to PostgreSQL."""

from collections import namedtuple
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol, Self, TypeVar

import msgspec
import psycopg
from psycopg.types.json import set_json_loads
from psycopg.types.string import TextLoader
from psycopg_pool import AsyncConnectionPool, PoolTimeout

from memory_es.domain.errors import DatabaseUnavailable
from memory_es.store import pacing
from memory_es.store.postgres import outages, silence
from memory_es.store.postgres.statements import SqlStatement

Params = Mapping[str, Any]
T = TypeVar("T")

MAX_CONNECTIONS = 16
ROWS_PER_TURN = 500  # of the event loop, when a large answer is decoded
WAIT_SECONDS = 2
OUTAGE_WAIT_SECONDS = 0.05  # requests fail fast once a wait has timed out

# Every statement here is a look-up by key. A plan made while a table was small would otherwise
# go on scanning it. A weaker default must not lose commits.
# Compressing long texts with pglz would take most of the time of writing them.
SESSION = """
    SET jit = off;
    SET enable_seqscan = off;
    SET TimeZone = 'UTC';
    SET DateStyle = 'ISO';
    SET default_transaction_isolation = 'read committed';
    SELECT set_config(name, 'lz4', false) FROM pg_settings
    WHERE name = 'default_toast_compression' AND 'lz4' = ANY (enumvals);
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off'
"""
# `SET LOCAL` then reaches the workers. Any other setting stays on the coordinator.
CITUS_SESSION = """
    SELECT set_config('citus.propagate_set_commands', 'local', false)
    FROM pg_extension WHERE extname = 'citus'
"""


class Reader(Protocol):
    async def fetch(self, query: str, params: Params | None = None) -> list[Any]: ...


def rows_as(kind: type[T], rows: Sequence[Any]) -> list[T]:
    """Each row as a struct, whose fields are filled from the columns of the same names."""
    return msgspec.convert([row._asdict() for row in rows], list[kind])  # type: ignore[valid-type]


async def fetch_as(kind: type[T], db: Reader, query: str, params: Params | None = None) -> list[T]:
    rows = await db.fetch(query, params)
    found = rows_as(kind, rows[:ROWS_PER_TURN])
    for start in range(ROWS_PER_TURN, len(rows), ROWS_PER_TURN):
        await pacing.pause()
        found += rows_as(kind, rows[start : start + ROWS_PER_TURN])
    return found


def _named_rows(cursor: psycopg.AsyncCursor[Any]) -> Callable[[Sequence[Any]], Any]:
    result = cursor.pgresult
    return _row_maker(tuple(map(result.fname, range(result.nfields))) if result else ())


@lru_cache(maxsize=512)
def _row_maker(names: tuple[bytes, ...]) -> Callable[[Sequence[Any]], Any]:
    """Unlike psycopg's `namedtuple_row`, this allows a name to repeat: the first one counts."""
    return namedtuple("Row", [name.decode() for name in names], rename=True)._make  # type: ignore


class _PooledConnection(psycopg.AsyncConnection[Any]):
    is_citus = False

    @classmethod
    async def connect(cls, conninfo: str = "", **options: Any) -> Self:
        """The pool keeps to itself why it cannot connect, so each attempt is reported."""
        report = options.pop("report")
        try:
            connection = await super().connect(conninfo, **options)
        except psycopg.Error as error:
            report(error)
            raise
        report(None)
        return connection


class Connection:
    def __init__(self, connection: _PooledConnection) -> None:
        self._connection = connection
        self._cursor = connection.cursor(row_factory=_named_rows)  # one is reused, for speed

    async def fetch(
        self, query: str, params: Params | None = None, *, binary: bool = False
    ) -> list[Any]:
        await self._cursor.execute(self._worded(query), params, binary=binary)
        rows = await self._cursor.fetchmany(ROWS_PER_TURN)
        for _ in range(ROWS_PER_TURN, self._cursor.rowcount, ROWS_PER_TURN):
            await pacing.pause()
            rows += await self._cursor.fetchmany(ROWS_PER_TURN)
        return rows

    async def run(self, query: str, params: Params | None = None) -> None:
        await self._cursor.execute(self._worded(query), params, prepare=None if params else False)

    async def begin(self, mode: str = "", **settings: str) -> None:
        """Begin a transaction, with settings that last until its end."""
        steps = [f"BEGIN {mode}", *(f"SET LOCAL {k} = '{v}'" for k, v in settings.items())]
        # Citus would pass on to its workers the whole of a message that holds a `SET LOCAL`.
        for message in steps if self._connection.is_citus else ["; ".join(steps)]:
            await self.run(message)

    def _worded(self, query: str) -> str:
        if self._connection.is_citus and isinstance(query, SqlStatement):
            return query.on_citus
        return query


class Database:
    def __init__(self, conninfo: str, folder: Path | None = None) -> None:
        """`folder` holds the database's files, if they are on this machine."""
        self.was_full = False  # a write found the disk full, and none was committed since
        self._folder, self._lent = folder, 0
        self._connect_error: psycopg.Error | None = None
        self._wait: float = WAIT_SECONDS
        self._pool = AsyncConnectionPool(
            conninfo,
            connection_class=_PooledConnection,
            kwargs={
                "autocommit": True,
                "client_encoding": "utf8",
                "connect_timeout": WAIT_SECONDS,
                "tcp_user_timeout": 10_000,
                "keepalives_idle": 10,
                "application_name": "memory-es",
                "report": self._note_attempt,
            },
            configure=_configure,
            min_size=2,
            max_size=MAX_CONNECTIONS,
            max_idle=30,
            timeout=WAIT_SECONDS,
            reconnect_timeout=1,  # give up soon, so that demand and not a back-off reconnects
            open=False,
        )

    async def open(self) -> None:
        await self._pool.open()

    async def close(self) -> None:
        await self._pool.close(timeout=1)

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Connection]:
        """A connection in autocommit mode. A transaction left open is rolled back."""
        try:
            connection = await self._pool.getconn(self._wait)
        except PoolTimeout:
            self._wait = OUTAGE_WAIT_SECONDS
            if self._connect_error:
                raise self.unavailable(self._connect_error) from None
            is_busy = self._lent >= MAX_CONNECTIONS
            raise DatabaseUnavailable(outages.BUSY if is_busy else outages.NO_ANSWER) from None
        self._wait = WAIT_SECONDS
        self._lent += 1
        try:
            yield Connection(connection)
        except (psycopg.errors.DiskFull, psycopg.errors.InternalError_) as error:
            if outages.is_worker_lost(error):
                await self._pool.drain()  # each of them keeps its own connections to the workers
                raise psycopg.OperationalError("the connection is lost") from error
            if outages.cause_of(error) != outages.DISK_FULL:
                raise
            self.was_full = True
            raise DatabaseUnavailable(outages.DISK_FULL) from None
        except psycopg.errors.ReadOnlySqlTransaction:
            await self._pool.drain()  # after a failover, only new connections reach the primary
            raise DatabaseUnavailable(outages.READ_ONLY) from None
        finally:
            self._lent -= 1
            try:
                if connection.closed:
                    await self._pool.drain()  # after a restart the others are dead too
                elif connection.info.transaction_status in _IN_TRANSACTION:
                    await connection.rollback()
            finally:
                await self._pool.putconn(connection)

    @asynccontextmanager
    async def transaction(self, mode: str = "", **settings: str) -> AsyncIterator[Connection]:
        async with self.connect() as connection:
            await connection.begin(mode, **settings)
            yield connection
            await connection.run("COMMIT")

    async def fetch(
        self, query: str, params: Params | None = None, *, binary: bool = False
    ) -> list[Any]:
        """Run a statement that is safe to repeat: a lost connection gets one more try."""
        for _ in range(2):
            try:
                async with self.connect() as connection:
                    return await connection.fetch(query, params, binary=binary)
            except psycopg.OperationalError as error:
                cause = error
        raise self.unavailable(cause) from cause

    def unavailable(self, error: psycopg.Error) -> DatabaseUnavailable:
        return DatabaseUnavailable(
            outages.DISK_FULL if self._is_out_of_room() else outages.cause_of(error)
        )

    async def write_obstacle(self) -> str | None:
        """What keeps a database that answers from taking writes."""
        if self.was_full or self._is_out_of_room():
            return outages.DISK_FULL
        ((read_only,),) = await self.fetch("SHOW transaction_read_only")
        return outages.READ_ONLY if read_only == "on" else None

    def _is_out_of_room(self) -> bool:
        return self._folder is not None and outages.is_full(self._folder)

    def _note_attempt(self, error: psycopg.Error | None) -> None:
        self._connect_error = error


class DedicatedConnection:
    """A connection that one task keeps, so that it neither waits for the pool nor pays for it."""

    def __init__(self, db: Database) -> None:
        self._db, self._held = db, AsyncExitStack()
        self._connection: Connection | None = None

    async def fetch(self, query: str, params: Params | None = None) -> list[Any]:
        self._connection = self._connection or await self._held.enter_async_context(
            self._db.connect()
        )
        try:
            return await self._connection.fetch(query, params)
        except psycopg.OperationalError:
            await self.close()
            return await self._db.fetch(query, params)

    async def close(self) -> None:
        self._connection = None
        await self._held.aclose()


_IN_TRANSACTION = (psycopg.pq.TransactionStatus.INTRANS, psycopg.pq.TransactionStatus.INERROR)


async def _configure(connection: _PooledConnection) -> None:
    connection.adapters.register_loader("uuid", TextLoader)
    set_json_loads(msgspec.json.decode, connection)
    await connection.execute(f"{SESSION}; {silence.timeout_setting()}; {silence.tcp_settings()}")
    connection.is_citus = bool(await (await connection.execute(CITUS_SESSION)).fetchone())
