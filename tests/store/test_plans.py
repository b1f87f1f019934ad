"""Look-ups touch what they need, whatever the planner's statistics know."""

import asyncio
from collections import Counter

import msgspec

from memory_es.store.postgres.database import Connection
from memory_es.store.queries import backlog
from tests.support.plans import explain

ROWS = """
    INSERT INTO derived.messages (profile_id, id, content, since, said_at, recorded_at,
                                  extractable, user_id, session_id, task_id, role)
    SELECT %s, repeat(md5(n::text), 4), n, n / 100 + 1, to_timestamp(n), to_timestamp(n),
           true, 'default', 'default', '', 'user'
    FROM generate_series(1, 6000) n
"""
ROWS_READ = """
    SELECT sum(pg_stat_get_xact_tuples_fetched(oid))::int FROM pg_class
    WHERE relnamespace::regnamespace::text IN ('log', 'derived')
"""


async def pages(memory, statement, **params):
    found = await explain(memory.store.db, statement, {"profile": memory.profile.id} | params)
    plans = [each["Plan"] for each in found if "Plan" in each]
    return sum(plan["Shared Hit Blocks"] + plan["Shared Read Blocks"] for plan in plans)


async def test_a_long_session_of_a_profile_that_is_newer_than_the_statistics(memory):
    memory.sql("ALTER TABLE derived.messages SET (autovacuum_enabled = false)")
    memory.sql(ROWS, memory.but(team_id="older").profile.id)
    memory.sql("ANALYZE derived.messages")
    memory.sql(ROWS, memory.profile.id)

    session = {"user": "default", "session": "default"}
    sessions = msgspec.json.encode([session | {"cursor": 1000, "goal": 6000}]).decode()
    assert await pages(memory, backlog.sql("unread"), sessions=sessions, limit=5) < 300
    assert await pages(memory, backlog.sql("before"), **session, content=5900, limit=5) < 300


async def test_a_users_turn_reads_no_rows_of_the_others(literal, monkeypatch):
    """Plans are made while the tables are nearly empty, and are kept while they grow."""
    read, fetch = Counter(), Connection.fetch

    async def planned_once(self, query, params=None, **options):
        if (connection := self._connection).prepare_threshold:
            connection.prepare_threshold = 0
            await connection.execute("SET plan_cache_mode = force_generic_plan")
        return await fetch(self, query, params, **options)

    async def counted(self, query, params=None, **options):
        async with self._connection.transaction():  # which keeps the counts from being reset
            ((before,),) = await fetch(self, ROWS_READ)
            rows = await planned_once(self, query, params, **options)
            read[query] += (await fetch(self, ROWS_READ))[0][0] - before
        return rows

    async def turn(user):
        read.clear()
        monkeypatch.setattr(Connection, "fetch", counted)
        own = literal.but(user_id=user)
        await own.say("Tea is good")
        await own.generate("l1", "l2")
        await literal.settle()
        await own.call("scenario/ls")
        assert "Tea is good" in (await own.call("recall", query="tea"))["context"]
        monkeypatch.setattr(Connection, "fetch", planned_once)
        return read.copy()

    await turn("ann")
    among_few = await turn("bob")
    await asyncio.gather(*(literal.say("Jam is sweet", user_id=f"u{n}") for n in range(60)))
    await literal.generate()
    among_many = await turn("cleo")
    grown = [f"{n}: {query}" for query, n in among_many.items() if n > among_few[query] + 30]
    assert not grown, "\n".join(grown)
    assert among_many.total() > 30
