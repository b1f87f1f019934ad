"""One of our processes goes silent while it has a profile locked."""

import asyncio
from contextlib import asynccontextmanager, suppress

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from memory_es.store.log import writer
from memory_es.store.postgres import migrate, silence
from memory_es.store.postgres.database import Database

LONG = 8 << 20  # more than the sockets' buffers take


@asynccontextmanager
async def relay(info):
    """Yields its port, and for each direction how many more bytes it carries."""
    left, writers, never = {"to": 1 << 40, "from": 1 << 40}, [], asyncio.Event()

    async def pump(direction, source, sink):
        while data := await source.read(4096):
            sink.write(data[: left[direction]])
            if (rest := left[direction] - len(data)) < 0:
                await never.wait()
                break
            left[direction] = rest

    async def carry(requests, client):
        if info.host.startswith("/"):
            ends = await asyncio.open_unix_connection(f"{info.host}/.s.PGSQL.{info.port}")
        else:
            ends = await asyncio.open_connection(info.host, info.port)
        writers.extend([client, ends[1]])
        with suppress(ConnectionError):
            await asyncio.gather(pump("to", requests, ends[1]), pump("from", ends[0], client))

    listener = await asyncio.start_server(carry, "127.0.0.1", 0)
    try:
        yield listener.sockets[0].getsockname()[1], left
    finally:
        listener.close()
        never.set()
        for each in writers:
            each.transport.abort()


@pytest.mark.parametrize(
    ("direction", "after", "query", "params"),
    [
        pytest.param("to", 0, "SELECT 1", None, id="between statements"),
        pytest.param("to", 1000, "SELECT %(x)s", {"x": "x" * 5000}, id="sending"),
        pytest.param("from", 1000, f"SELECT repeat('x', {LONG})", None, id="reading"),
    ],
)
async def test_its_locks_are_taken_from_it(
    memory, superuser, database_url, monkeypatch, direction, after, query, params
):
    monkeypatch.setattr(silence, "SECONDS", 0.3)
    monkeypatch.setattr(writer, "ISOLATED_LOCK_TIMEOUT", "200ms")
    await memory.say("before")
    login, silent = migrate.prepare(database_url), asyncio.Event()

    async def lock_and_go_silent():
        async with db.transaction() as connection:
            own = {"id": memory.profile.id}
            await connection.run("UPDATE log.streams SET at = at WHERE profile_id = %(id)s", own)
            left[direction] = after
            silent.set()
            await connection.fetch(query, params)

    async with relay(superuser.info) as (port, left):
        await (db := Database(make_conninfo(login, host="127.0.0.1", port=port))).open()
        await db._pool.wait()
        holding = asyncio.create_task(lock_and_go_silent())
        await silent.wait()
        said = [{"role": "user", "content": "after"}]
        for _ in range(5):
            if (answer := await memory.post("conversation/add", messages=said)).is_success:
                break
    with pytest.raises(psycopg.Error):
        await holding
    await db.close()
    assert answer.is_success, answer.text


async def test_a_statement_that_is_only_slow_keeps_its_locks(memory, monkeypatch):
    monkeypatch.setattr(silence, "SECONDS", 0)
    async with memory.store.db.transaction() as connection:
        await connection.run("UPDATE log.streams SET at = at")
        memory.superuser.execute("SELECT pg_advisory_lock(1)")
        slow = asyncio.create_task(connection.fetch("SELECT pg_advisory_xact_lock(1)"))
        waiting = "SELECT FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
        while not await memory.store.db.fetch(waiting):
            pass
        assert await memory.store.db.fetch(*silence.ending_silent_sessions()) == []
        memory.superuser.execute("SELECT pg_advisory_unlock(1)")
        await slow


async def test_postgres_watches_for_a_machine_that_is_gone(memory):
    found = await memory.store.db.fetch(
        "SELECT name FROM pg_settings WHERE starts_with(name, 'tcp_') AND source = 'session'"
    )
    assert len(found) == 4
