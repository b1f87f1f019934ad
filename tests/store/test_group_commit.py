import asyncio
import re
import threading
from contextlib import suppress

import psycopg
import pytest

from memory_es.domain import messages
from memory_es.domain.audience import Viewer
from memory_es.domain.errors import Conflict, Unavailable
from memory_es.domain.messages import NewMessage
from memory_es.domain.profile import Profile
from memory_es.domain.retyping import blocks_from_text
from memory_es.operations.memory import documents
from memory_es.store.log.transaction import Origin
from memory_es.store.queries import messages as stored

ORIGIN = Origin("test", "test")


def adding(text):
    async def decide(change):
        messages.add(
            change, "default", "s", "", [NewMessage(f"msg-{change.last_text}", "user", text)]
        )

    return decide


async def write_scene(uow, body):
    target = await documents.locate(uow, Viewer("default"), "a.md", None)
    await documents.write_scene(uow, target, body, None)


def team(name):
    return Profile("default", name, "builder")


def transactions(memory, xid):
    query = f"SELECT count(DISTINCT {xid}) FROM log.events WHERE actor = 'test'"
    return memory.sql(query)[0][0]


async def test_writes_that_wait_together_commit_together(xid, memory):
    await asyncio.gather(
        *(memory.store.write(team(f"t{n % 7}"), ORIGIN, adding("x")) for n in range(50))
    )
    assert transactions(memory, xid) == 1


async def test_a_command_sees_the_earlier_commands_of_its_batch(xid, memory):
    seen = []

    async def append_a_line(change):
        scene_index = await change.scene_index()
        body = (await change.scene(scene_index.get("a.md"))).body if scene_index.get("a.md") else ""
        await write_scene(change, body + "line\n")

    async def count(change):
        seen.append(await stored.count(change.db, memory.profile, change.head.number))

    commands = [append_a_line, adding("x"), append_a_line, count, adding("y"), append_a_line, count]
    await asyncio.gather(*(memory.store.write(memory.profile, ORIGIN, c) for c in commands))

    assert (transactions(memory, xid), seen) == (1, [1, 2])
    assert await memory.scenes() == {"a.md": "line\n" * 3}


async def refuses_halfway(change):
    await adding("half")(change)
    raise Conflict("no")


@pytest.mark.parametrize(
    "bad", [refuses_halfway, adding("PostgreSQL refuses \0"), adding("\ud83e")]
)
async def test_one_bad_command_does_not_fail_its_neighbours(memory, bad):
    commands = [(memory.profile, adding("a")), (memory.profile, bad), (memory.profile, adding("b"))]
    commands.append((team("other"), adding("c")))
    writes = (memory.store.write(profile, ORIGIN, decide) for profile, decide in commands)
    outcomes = await asyncio.gather(*writes, return_exceptions=True)

    assert [isinstance(outcome, Exception) for outcome in outcomes] == [False, True, False, False]
    assert sorted(memory.sql("SELECT body FROM log.texts")) == [("a",), ("b",), ("c",)]
    assert await memory.differences() == []


async def test_a_rolled_back_batch_leaves_nothing_in_the_cache(memory):
    async def write_then_poison(change):
        await write_scene(change, "never stored")
        await adding("\0")(change)

    with pytest.raises(psycopg.DataError):
        await memory.store.write(memory.profile, ORIGIN, write_then_poison)
    await memory.call("scenario/create", path="b.md", content="stored")
    assert await memory.scenes() == {"b.md": "stored"}


async def test_a_locked_profile_holds_up_neither_other_writes_nor_its_own_reads(memory):
    await memory.say("Before")
    with memory.superuser.transaction():
        memory.sql("SELECT FROM log.streams WHERE profile_id = %s FOR UPDATE", memory.profile.id)
        blocked = memory.store.write(memory.profile, ORIGIN, adding("After"))
        await memory.store.write(team("other"), ORIGIN, adding("Meanwhile"))
        assert (await memory.call("conversation/count"))["total"] == 1
        assert not blocked.done()
    await blocked
    assert (await memory.call("conversation/count"))["total"] == 2


async def test_two_processes_that_write_the_same_profiles_never_deadlock(xid, start):
    first, second = await start(), await start()
    teams = [team(f"t{n}") for n in range(10)]
    for _ in range(10):
        await asyncio.gather(
            *(first.store.write(profile, ORIGIN, adding("x")) for profile in teams),
            *(second.store.write(profile, ORIGIN, adding("y")) for profile in reversed(teams)),
        )
    assert [head.number for head in await first.heads()] == [20] * 10
    assert transactions(first, xid) == 20  # a deadlock would have split a batch


async def test_a_commit_of_unknown_outcome_is_reported_and_not_repeated(memory):
    memory.sql("""
        CREATE SEQUENCE log.attempts;
        CREATE FUNCTION log.hang_up() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$ BEGIN
            PERFORM pg_terminate_backend(pg_backend_pid()) WHERE nextval('log.attempts') = 1;
            RETURN NULL;
        END $$;
        CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON log.events INITIALLY DEFERRED
        FOR EACH ROW EXECUTE FUNCTION log.hang_up()
    """)
    with pytest.raises(Unavailable, match="may or may not"):
        await memory.store.write(memory.profile, ORIGIN, adding("x"))
    assert await memory.events() == []
    await memory.say("The next write works")


async def test_a_connection_lost_before_the_commit_costs_no_write(memory):
    await memory.say("First")
    memory.sql("""
        SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
        WHERE datname = current_database() AND pid <> pg_backend_pid()
    """)
    await memory.store.write(memory.profile, ORIGIN, adding("Second"))
    assert (await memory.call("conversation/count"))["total"] == 2


async def test_a_failed_batch_is_logged_and_counted_without_its_text(memory, caplog):
    async def failed_batches():
        text = (await memory.http.get("/metrics", headers=memory.headers)).text
        return sum(map(float, re.findall(r"(?m)^memory_es_\w*batch\w*_total\S* (.+)$", text)))

    before = await failed_batches()
    with pytest.raises(psycopg.DataError):
        await memory.store.write(memory.profile, ORIGIN, adding("secret \0"))
    assert await failed_batches() == before + 1
    assert "a batch of 1 writes failed" in caplog.text and "secret" not in caplog.text


def commits(memory, xid):
    """The texts of each transaction."""
    query = "SELECT array_agg(left(body, 5)) FROM log.texts"
    return sorted(sorted(texts) for (texts,) in memory.sql(f"{query} GROUP BY {xid}"))


async def many_texts(uow):
    for _ in range(300):
        await adding("large")(uow)


async def many_queries(uow):
    with suppress(Exception):
        for _ in range(100):
            await uow.db.fetch("SELECT 1")
    await adding("large")(uow)


@pytest.mark.parametrize("large", [adding("large" * 30_000), many_texts, many_queries])
async def test_a_large_command_leaves_the_shared_commit_with_those_behind_it(xid, memory, large):
    commands = [("a", adding("first")), ("a", large), ("a", adding("last")), ("b", adding("other"))]
    await asyncio.gather(*(memory.store.write(team(t), ORIGIN, decide) for t, decide in commands))
    shared, own = commits(memory, xid)
    assert shared == ["first", "other"] and set(own) == {"large", "last"}
    assert memory.sql("SELECT body FROM log.texts ORDER BY id DESC LIMIT 1") == [("last",)]


async def test_many_profiles_together_cannot_swell_the_shared_commit(xid, memory):
    commands = [(f"t{n}", adding("large" * 20_000)) for n in range(15)] + [("b", adding("other"))]
    await asyncio.gather(*(memory.store.write(team(t), ORIGIN, decide) for t, decide in commands))
    *own, shared = commits(memory, xid)
    assert shared == ["large"] * 11 + ["other"] and own == [["large"]] * 4


async def test_others_commit_while_a_long_scene_is_matched(memory, monkeypatch):
    matching, may_end, calls = threading.Event(), threading.Event(), []

    def slow(old, body):
        calls.append(matching.set())
        assert may_end.wait(10)
        return blocks_from_text(old, body)

    monkeypatch.setattr(documents, "blocks_from_text", slow)
    large = memory.store.write(memory.profile, ORIGIN, lambda uow: write_scene(uow, "\n" * 3000))
    await asyncio.to_thread(matching.wait, 10)
    await memory.store.write(team("other"), ORIGIN, adding("Meanwhile"))
    may_end.set()
    assert await large and len(calls) == 1
