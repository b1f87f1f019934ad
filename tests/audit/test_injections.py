"""Every block that leaves the server is on record."""

import asyncio
import io
from datetime import timedelta

import psycopg
import pytest

from memory_es.audit import retention
from memory_es.domain.errors import Invalid
from memory_es.store.injections import queries
from memory_es.store.injections.records import text_keys
from memory_es.transfer.archive.loading import load_archive
from memory_es.transfer.archive.writing import write_archive
from tests.transfer.exports.copies import opened

ALLERGY, HOME = "I'm allergic to penicillin.", "I live at 12 Juniper Lane in Bergen."


@pytest.fixture
async def ann(memory):
    ann = memory.but(user_id="ann")
    await ann.say(ALLERGY, HOME, session_id="monday")
    await ann.call("scenario/create", path="rooms.md", content="The small room seats four.")
    return ann


async def recall(memory, query, **fields):
    return (await memory.call("recall", query=query, **fields))["context"]


async def listed(memory, field="context", **filters):
    return [each[field] for each in (await memory.call("injections/list", **filters))["injections"]]


async def test_each_door_records_who_asked_what_and_the_very_block(ann, memory):
    await ann.generate()
    head, ids = await memory.heads(), ann.ids
    first = await recall(ann, "Where do I live?", session_id="one")
    early = {"query": "How big is the room?", "session_key": "two", **ids}
    second = (await ann.http.post("/recall", json=early, headers=ann.headers)).json()["context"]
    call = {"name": "recall", "arguments": {"query": "My allergies?"}}
    headers = {f"x-tdai-{name.replace('_', '-')}": id for name, id in ids.items()}
    answer = await ann.http.post(
        "/mcp",
        json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call},
        headers=ann.headers | headers | {"accept": "application/json, text/event-stream"},
    )
    third = answer.json()["result"]["content"][0]["text"]
    assert await memory.heads() == head

    await ann.call("atomic/update", id=(await ann.atoms())[1]["id"], content="I live in Tromsø.")
    await ann.call("scenario/rm", path="rooms.md")
    await ann.generate()
    assert await memory.differences() == []
    found = (await memory.call("injections/list"))["injections"]
    assert [(r["door"], r["session_id"], r["query"], r["context"]) for r in found] == [
        ("recall", "one", "Where do I live?", first),
        ("recall", "two", "How big is the room?", second),
        ("mcp", "", "My allergies?", third),
    ]
    assert {(r["actor"], r["user_id"]) for r in found} == {("key:admin", "ann")}
    assert "Juniper" in first and "seats four" in second and "penicillin" in third


async def test_records_are_found_by_what_they_showed_and_by_who_and_when(ann, memory, clock):
    quoting = await recall(ann, "Juniper Lane", layers=["messages"], limit=1, session_id="s")
    await ann.generate()
    atom = next(atom for atom in await ann.atoms() if atom["content"] == HOME)
    clock.advance(60)
    as_atom = await recall(ann, "Juniper Lane", layers=["atoms"])
    as_line = await recall(ann, "Juniper Lane", layers=["persona"])
    clock.advance(60)
    bobs = await recall(memory.but(user_id="bob"), "small room", layers=["scenes"], session_id="s")
    nothing = await recall(memory.but(user_id="cy"), "zebra", layers=["messages"])

    assert await listed(memory, message_id=atom["source_message_ids"][0]) == [quoting]
    assert await listed(memory, atom_id=atom["id"]) == [as_atom, as_line]
    assert atom["id"] in (await listed(memory, "atom_ids", atom_id=atom["id"]))[0]
    assert await listed(memory, path="rooms.md") == [bobs]
    assert await listed(ann, path="persona.md") == [as_line]
    assert await listed(memory, session_id="s") == [quoting, bobs]
    assert await listed(memory, user_id="cy") == [nothing] == [""]
    period = {"time_start": "2030-01-01T00:01:00Z", "time_end": "2030-01-01T00:01:30Z"}
    assert await listed(ann, **period) == [as_atom, as_line]
    page = await memory.call("injections/list", limit=3)
    assert await listed(memory, after=page["next_after"]) == [bobs, nothing]

    admin = memory.but(team_id=None, agent_id=None)
    made = await admin.call("keys/create", name="bob", allow=["audit"], user_id="bob")
    bob = memory.but(key=made["key"])
    assert await listed(bob) == await listed(bob, session_id="s") == [bobs]
    assert (await bob.refusal("injections/list", atom_id=atom["id"]))[0] == 404
    assert await listed(memory.but(agent_id="other")) == []


async def test_a_fact_is_on_record_also_if_its_message_was_quoted_in_its_place(ann):
    await ann.say("I moved the kiln into the garden studio, can you help me vent the kiln?")
    await ann.generate("l1")
    ids = [atom["id"] for atom in await ann.atoms() if "kiln" in atom["content"]]
    recalled = await ann.call("recall", query="venting the kiln")
    assert "studio, can you" in recalled["context"] and recalled["atom_ids"] == ids
    assert await listed(ann, "atom_ids", atom_id=ids[0]) == [ids]


async def test_processes_that_record_at_the_same_moment_lose_nothing(ann, start):
    other = (await start()).but(user_id="ann")
    asked = [f"question {n}" for n in range(40)]
    await asyncio.gather(*(recall([ann, other][n % 2], query) for n, query in enumerate(asked)))
    assert sorted(await listed(ann, "query", limit=100)) == sorted(asked)


@pytest.mark.parametrize(
    ("target", "left"),
    [
        ({"text": "locker 4711"}, [HOME, "Where do I live?", "Is it raining?"]),
        ({"session_ids": ["monday"]}, ["Is locker 4711 mine?", "Is it raining?"]),
        ({"whole_user": True, "user_id": "ann"}, ["Is it raining?"]),
    ],
)
async def test_erasure_reaches_queries_and_blocks(ann, memory, target, left):
    await recall(ann, HOME)
    block = await recall(ann, "Where do I live?", session_id="monday", layers=["messages"], limit=1)
    await recall(ann, "Is locker 4711 mine?")
    await recall(memory.but(user_id="bob"), "Is it raining?")
    assert (await ann.call("erase", dry_run=True, **target))["queries"] == 4 - len(left)
    assert None not in await listed(memory, "query")
    await ann.call("erase", **target)
    assert [query for query in await listed(memory, "query") if query] == left
    assert len(memory.sql("SELECT id FROM log.injection_queries")) == len(left)
    if "text" not in target:
        assert (await listed(memory))[1] == block.replace(HOME, "[erased]") != block


async def test_a_user_who_has_only_asked_can_be_erased(ann, memory):
    await recall(memory.but(user_id="bob"), "Is my rash serious?")
    admin = memory.but(team_id=None, agent_id=None)
    assert len((await admin.call("erase/profiles", user_id="bob"))["profiles"]) == 1


async def test_queries_do_not_outlast_the_messages_retention(start, clock):
    memory = await start({"capture": {"l0l1RetentionDays": 1}})
    await memory.say(HOME)
    await recall(memory, "Old question")
    clock.advance(86401)
    await recall(memory, "New question")
    await retention.sweep(memory.store, memory.services.settings)
    assert await listed(memory, "query") == [None, "New question"]


async def test_the_server_can_only_add_records_and_let_the_oldest_expire(ann, memory, clock):
    db = memory.store.db
    await recall(ann, "First")
    clock.advance(100)
    await recall(ann, "Second")
    for statement in (
        "UPDATE log.injections SET user_id = 'bob' RETURNING id",
        "DELETE FROM log.injections RETURNING id",
        "UPDATE log.injection_queries SET body = '' RETURNING id",
        "DELETE FROM log.injection_expiries RETURNING kept_from",
    ):
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            await db.fetch(statement)
    await queries.expire(db, clock() - timedelta(seconds=50))
    answer = await memory.call("injections/list")
    assert [each["query"] for each in answer["injections"]] == ["Second"]
    assert answer["expired_before"].startswith("2030-01-01T00:00:00")
    memory.sql("UPDATE log.injection_queries SET body = 'Forged'")
    assert await listed(memory, "query") == [None]


async def test_recording_can_be_turned_off(start):
    memory = await start({"recall": {"record": False}})
    await memory.say(HOME)
    assert await recall(memory, "Juniper") and await listed(memory) == []


async def test_sql_finds_the_same_keys(memory):
    for id in (0, 7, 2**31, 2**40):
        key = memory.sql("SELECT log.text_key(%s, %s)", memory.profile.id, id)
        assert [*key[0]] == text_keys(memory.profile, [id])


async def test_an_archive_carries_records_but_brings_no_erased_query_back(ann, memory, clock):
    async def archive():
        file = io.BytesIO()
        await write_archive(memory.store.db, file.write, clock())
        return file.getvalue()

    await recall(ann, "Where do I live?")
    await recall(ann, "Is locker 4711 mine?")
    before, older = await memory.call("injections/list"), await archive()
    memory.sql("TRUNCATE log.injections, log.injection_queries")
    for _ in range(2):
        await load_archive(memory.store.db, opened(older))
        assert await memory.call("injections/list") == before

    await ann.call("erase", text="locker 4711")
    assert b"locker 4711" not in await archive()
    await load_archive(memory.store.db, opened(older))
    assert await listed(memory, "query") == ["Where do I live?", None]
    with pytest.raises(Invalid, match="altered"):
        await load_archive(memory.store.db, opened(older.replace(b"locker 4711", b"locker 4712")))
