"""Sharding. All but the first two tests need a Citus coordinator in TEST_DATABASE_URL."""

import asyncio
import json
import random
import re

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from memory_es import metrics
from memory_es.domain.errors import SetupError
from memory_es.domain.profile import SYSTEM
from memory_es.reporting import logins
from memory_es.store.postgres import database, migrate
from memory_es.store.postgres.database import Connection
from memory_es.store.postgres.statements import Statements
from tests.store.test_group_commit import ORIGIN, adding, team
from tests.support.memory import open_memory


def test_a_marked_line_goes_to_one_kind_of_database(tmp_path):
    lines = ("-- name: a", "SELECT {x}", "+ 2  -- only on Citus", "+ 3  -- not on Citus", "+ 4;")
    (tmp_path / "module.sql").write_text("\n".join(lines))
    statement = Statements(str(tmp_path / "module.py"))("a", x="1")
    assert re.findall(r"\d", statement) == ["1", "3", "4"]
    assert re.findall(r"\d", statement.on_citus) == ["1", "2", "4"]


def test_without_citus_distributing_is_refused(database_url, citus):
    if citus:
        pytest.skip("this is Citus")
    with pytest.raises(SetupError, match="needs the extension citus"):
        migrate.prepare(database_url, distribute=True)


async def use_a_profile(memory):
    ids = await memory.say("I prefer tea.", "I live in Zanzibar.", idempotency_key="one")
    await memory.generate()
    await memory.call("scenario/create", path="a.md", content="# A\n- one")
    await memory.call("scenario/write", path="a.md", content="# A\n- two")
    atom = (await memory.atoms())[0]["id"]
    await memory.call("atomic/update", id=atom, content="I prefer green tea.")
    for route in ("conversation/search", "atomic/search", "recall"):
        await memory.call(route, query="tea")
    for route in ("scenario/read", "scenario/history", "scenario/blame"):
        await memory.call(route, path="a.md")
    lists = ("conversation/query", "conversation/count", "scenario/ls", "core/read", "l2/timer")
    for route in (*lists, "runs/list", "events/list", "backups/list", "users/list"):
        await memory.call(route)
    await memory.call("conversation/query", as_of=2)
    await memory.call("conversation/delete", message_ids=ids[:1])
    await memory.call("erase", text="Zanzibar")


async def test_the_operations_of_a_profile_touch_its_shard_alone(
    cluster_of_shards, start, superuser, monkeypatch
):
    asked, sent, adapt, fetch = [], [], database._configure, Connection.fetch

    async def overheard(connection):
        await adapt(connection)
        connection.add_notice_handler(lambda notice: sent.append(notice.message_primary))
        await connection.execute("SET citus.log_remote_commands = on")

    async def noted(self, query, params=None, **options):
        asked.append((query, params))
        return await fetch(self, query, params, **options)

    def places(text):
        """Shards that hold the same profiles have the same place."""
        ids = [int(id) for id in re.findall(r"[a-z0-9]_(1\d{5,})\b", text)]
        query = "SELECT shardminvalue FROM pg_dist_shard WHERE shardid = ANY (%s)"
        return {row[0] for row in superuser.execute(query, [ids])}

    def place_of(profile):
        query = "SELECT get_shard_id_for_distribution_column('log.streams', %s::uuid)"
        return places(f"shard_{memory.sql(query, profile.id)[0][0]}")

    monkeypatch.setattr(database, "_configure", overheard)
    memory = await start()
    teams = (memory.but(team_id=f"team{n}") for n in range(100))
    memory = next(each for each in teams if place_of(each.profile) != place_of(SYSTEM))
    own, system = place_of(memory.profile), place_of(SYSTEM)
    monkeypatch.setattr(Connection, "fetch", noted)
    sent.clear()
    await use_a_profile(memory)

    # Keys and settings are in the system stream, whose head is read along with the profile's.
    superuser.execute("SET citus.explain_all_tasks = on")
    routed = set()
    for query, params in asked:
        (plan,) = superuser.execute(
            f"EXPLAIN (FORMAT JSON) {getattr(query, 'on_citus', query)}", params
        )
        allowed = own | system if SYSTEM.id in str(params) else own
        planned = places(json.dumps(plan))
        assert planned <= allowed, query
        routed |= {query} if planned else set()
    assert len(routed) > 25

    # An insert's plan leaves the shards open until the rows are there, so see what was sent.
    writes = [command for command in sent if re.search("COPY|INSERT|UPDATE|DELETE", command)]
    assert places(" ".join(writes)) == own
    assert places(" ".join(sent)) == own | system


async def test_a_database_in_use_is_sharded_with_its_rows(cluster_of_shards, clock, tmp_path):
    with cluster_of_shards.empty() as name, cluster_of_shards.connect(dbname=name) as superuser:
        url = make_conninfo(cluster_of_shards.url, dbname=name)
        async with open_memory({"databaseUrl": url}, superuser, tmp_path, clock=clock) as memory:
            for id in ("acme", "rival"):
                await memory.but(team_id=id).say(f"I prefer Zanzibar, says {id}.")
                await memory.but(team_id=id).generate()
            with logins.as_owner(url) as db:
                reader = make_conninfo(url, **logins.create(db, "acme", None, "acme"))

            def seen():
                views = memory.sql("SELECT viewname FROM pg_views WHERE schemaname = 'reporting'")
                with psycopg.connect(reader) as db:
                    rows = {v: db.execute(f"TABLE reporting.{v}").fetchall() for (v,) in views}
                return {view: sorted(rows[view], key=str) for view in rows}

            before, events = seen(), await memory.events()
            for _ in range(2):
                migrate.prepare(url, distribute=True)
            assert seen() == before and "acme" in str(before) and "rival" not in str(before)
            assert await memory.events() == events
            assert await memory.differences() == []
            assert memory.sql("SELECT pg_relation_size('log.texts')") == [(0,)]  # no copy stays
            for query in ("TABLE log.texts", "SELECT scoping.messages_of(gen_random_uuid())"):
                with (
                    psycopg.connect(reader) as db,
                    pytest.raises(psycopg.errors.InsufficientPrivilege),
                ):
                    db.execute(query)


def test_a_login_that_the_workers_refuse_is_named(cluster_of_shards, database_url, superuser):
    server = migrate.prepare(database_url)
    superuser.execute("DELETE FROM pg_dist_authinfo WHERE rolename <> current_user")
    with pytest.raises(SetupError, match="pg_dist_authinfo"):
        migrate.prepare(server)


async def test_a_shard_can_move_to_another_worker_under_a_running_server(
    cluster_of_shards, memory, superuser
):
    await memory.say("Before")
    find = """
        SELECT shardid, nodename, nodeport FROM pg_dist_shard_placement
        WHERE shardid = get_shard_id_for_distribution_column('log.streams', %s::uuid)
    """
    ((shard, *source),) = memory.sql(find, memory.profile.id)
    target = next(node for node in cluster_of_shards.nodes[1:] if list(node) != source)
    move = "SELECT citus_move_shard_placement(%s, %s, %s::int, %s, %s::int, 'auto')"
    memory.sql(move, shard, *source, *target)
    assert memory.sql(find, memory.profile.id) == [(shard, *target)]
    await memory.say("After")
    assert (await memory.call("conversation/count"))["total"] == 2
    assert len((await memory.call("feed"))["events"]) == 2
    assert await memory.differences() == []


async def test_a_restart_of_the_workers_costs_no_request(cluster_of_shards, memory, superuser):
    def hang_up():
        for node in cluster_of_shards.nodes[1:]:
            with cluster_of_shards.connect(node, dbname=superuser.info.dbname) as worker:
                worker.execute("""
                    SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
                    WHERE datname = current_database() AND usename <> current_user
                """)

    await memory.say("I prefer tea.")
    await memory.generate()
    await memory.settle()
    hang_up()
    for _ in range(4):  # each connection of the pool has its own to the workers
        assert "tea" in (await memory.call("recall", query="tea"))["context"]
    hang_up()
    await memory.say("I live in Zanzibar.")
    assert (await memory.call("conversation/count"))["total"] == 2


async def test_batches_that_span_workers_never_deadlock(cluster_of_shards, start, monkeypatch):
    monkeypatch.setattr(
        "memory_es.store.log.writer.BATCH_LOCK_TIMEOUT", "30s"
    )  # for a slow machine
    servers, dice = [await start() for _ in range(3)], random.Random(3)

    async def write(server):
        for _ in range(10):
            teams = [team(f"t{n}") for n in dice.sample(range(16), 8)]
            await asyncio.gather(*(server.store.write(t, ORIGIN, adding("x")) for t in teams))

    batches = metrics.REGISTRY.get_sample_value("memory_es_commit_writes_count")
    await asyncio.gather(*map(write, servers))
    assert sum(head.number for head in await servers[0].heads()) == 240
    assert (
        metrics.REGISTRY.get_sample_value("memory_es_commit_writes_count") - batches == 30
    )  # a deadlock would have split one
