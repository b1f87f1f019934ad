"""An error and `/health` say why the database fails, and nothing about where or whose it is."""

import socket

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from memory_es.domain.errors import DatabaseUnavailable
from memory_es.store.postgres import database, outages
from memory_es.store.postgres.database import Database

HELLO = [{"role": "user", "content": "hello"}]


async def refusal(conninfo, folder=None):
    db = Database(conninfo, folder)
    await db.open()
    try:
        for _ in range(100):  # until an attempt to connect has ended
            with pytest.raises(DatabaseUnavailable) as raised:
                await db.fetch("SELECT 1")
            if raised.value.cause != outages.NO_ANSWER:
                break
        return str(raised.value)
    finally:
        await db.close()


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(database, "WAIT_SECONDS", 0.05)


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"password": "stale"}, "it refuses the login of the server's role"),
        ({"dbname": "gone"}, "it has no database of that name"),
        ({"host": "/nowhere", "hostaddr": ""}, "nothing listens at its address"),
    ],
)
async def test_a_failed_connection_names_its_cause(database_url, impatient, wrong, cause):
    message = await refusal(make_conninfo(database_url, **wrong))
    assert message == f"the database is not available: {cause}; try again"


def test_an_unknown_host_is_named(monkeypatch):
    def unknown(*_, **__):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", unknown)
    with pytest.raises(psycopg.OperationalError) as raised:
        psycopg.connect("host=db.invalid")
    assert outages.cause_of(raised.value) == "its host name is unknown"


async def test_a_stopped_embedded_database_is_blamed_on_a_full_disk(
    impatient, monkeypatch, tmp_path
):
    monkeypatch.setattr(outages, "MIN_FREE_BYTES", 1 << 62)
    assert "its disk is full" in await refusal(f"host={tmp_path}", tmp_path)


async def state(memory):
    answer = await memory.http.get("/health")
    return answer.status_code, answer.json()["status"], answer.json()["services"]["database"]


async def test_a_full_disk_is_named_until_a_write_succeeds(memory):
    await memory.say("before")
    memory.superuser.execute("""
        CREATE FUNCTION no_room() RETURNS boolean LANGUAGE plpgsql
        AS 'BEGIN RAISE disk_full USING MESSAGE = ''base/5: No space left on device''; END'
    """)
    memory.sql("ALTER TABLE log.events ADD CONSTRAINT no_room CHECK (no_room()) NOT VALID")
    assert await memory.refusal("conversation/add", messages=HELLO) == (
        503,
        "the database is not available: its disk is full; try again",
    )
    assert await state(memory) == (200, "degraded", {"error": "its disk is full"})
    memory.sql("DROP FUNCTION no_room CASCADE")
    await memory.say("after")
    assert await state(memory) == (200, "ok", {"error": None})


async def test_a_read_only_database_is_named_and_still_read(memory):
    await memory.say("before")
    alter = f'ALTER DATABASE "{memory.superuser.info.dbname}"'
    memory.sql(f"{alter} SET default_transaction_read_only = on")
    await memory.services.store.db._pool.drain()

    assert await state(memory) == (200, "degraded", {"error": "it is read-only"})
    assert await memory.call("conversation/count") == {"total": 1}
    memory.sql(f"{alter} RESET default_transaction_read_only")  # open sessions keep it
    assert await memory.refusal("conversation/add", messages=HELLO) == (
        503,
        "the database is not available: it is read-only; try again",
    )
    await memory.say("after")
    assert await state(memory) == (200, "ok", {"error": None})
