"""Indexes as a stored projection: shared, rebuilt, erased from, and never trusted blindly."""

import asyncio
import itertools
import random

import pytest
from psycopg._queries import MAX_CACHED_STATEMENT_LENGTH

from memory_es.projections.replay import rebuild
from memory_es.search import entries, indexer, pages, storage, terms
from memory_es.search.postings import hash_of
from memory_es.search.query import ParsedQuery, SearchScope
from memory_es.store.queries import messages, segments
from memory_es.store.queries import search as rows
from tests.search.helpers import erase, found
from tests.support.extractors import Literal

WORDS = ["kiln", "clay", "glaze", "wheel?", "oslo", "mug"]


@pytest.fixture(autouse=True)
def small_segments(monkeypatch):
    monkeypatch.setattr(storage, "MIN_ROWS", 3)
    monkeypatch.setattr(storage, "FULL_SIZE", 150)
    monkeypatch.setattr(indexer, "MIN_NEW_TEXTS", 1)
    monkeypatch.setattr(pages, "PAGE_BYTES", 100)
    monkeypatch.setattr(rows, "PAGE", 4)


@pytest.fixture
def analysed(monkeypatch):
    """The texts that any index has split into terms."""
    texts, analyze = [], entries.ANALYZER.analyze
    monkeypatch.setattr(entries.ANALYZER, "analyze", lambda t: texts.append(t) or analyze(t))
    return texts


@pytest.fixture
def trips(monkeypatch):
    """Count the round trips of a program from now on, apart from those for its head."""

    def count(memory):
        made, fetch = [], memory.store.db.fetch
        monkeypatch.setattr(
            memory.store.db, "fetch", lambda *a, **k: made.append(a) or fetch(*a, **k)
        )
        return made

    return count


async def fill(memory, count=40, word="kiln"):
    ids = []
    for n in range(0, count, 4):
        ids += await memory.say(*(f"{word} number{n + m}x" for m in range(4)))
    return ids


async def index(memory):
    await memory.services.search.store_indexes()


def is_stored(memory, term):
    hashed = hash_of(term).to_bytes(8, "little")
    return memory.sql("SELECT 1 FROM work.segments WHERE position(%s IN terms) > 0", hashed) != []


async def test_a_new_process_analyses_no_text_that_is_stored(start, analysed):
    memory = await start(extractor=Literal())
    await fill(memory)
    await memory.generate("l1")
    await index(memory)
    await memory.say("kiln number7x")
    analysed.clear()

    other = await start(extractor=Literal())
    assert len(await found(other, "kiln", limit=100)) == 41
    assert len((await other.call("atomic/search", query="number7x"))["items"]) > 0
    await other.generate("l1")
    assert len(await other.atoms()) == 40  # the repeat was known
    assert set(analysed) == {"kiln number7x"}


async def test_a_server_stores_indexes_that_nobody_has_searched(start):
    memory = await start({"extraction": {"enabled": False}}, background=True)
    await memory.say("kiln", "clay", "zanzibar")
    async with asyncio.timeout(30):
        while not is_stored(memory, "zanzibar"):
            await asyncio.sleep(0.02)


async def test_small_segments_are_merged_and_small_users_have_none(memory, monkeypatch):
    monkeypatch.setattr(storage, "FULL_SIZE", 10**6)
    await memory.say("kiln", user_id="small")
    for _ in range(32):
        await memory.say("kiln", "clay", "mug")
        await index(memory)
    assert 1 <= len(memory.sql("SELECT user_id FROM work.segments")) <= 5
    assert memory.sql("SELECT DISTINCT user_id FROM work.segments") == [("default",)]
    assert len(await found(memory, "mug", limit=100)) == 32


async def test_stored_and_followed_indexes_answer_like_one_built_from_the_log(start, monkeypatch):
    memory, other = await start(extractor=Literal()), await start()
    chance, ids = random.Random(1), []

    async def answers(server, *, anew=False):
        head, indexes = await server.store.head(server.profile), server.services.indexes
        for loaded in list(indexes._entries.values()) if anew else ():
            indexes.drop(loaded)
        return [
            await server.call(route, query="kiln clay oslo", as_of=as_of, limit=100, **only)
            for route, only in [
                ("conversation/search", {}),
                ("conversation/search", {"session_id": "a"}),
                ("atomic/search", {}),
            ]
            for as_of in (head.number // 2, head.number)
        ]

    async def check():
        await index(memory)
        followed = await answers(memory)
        assert followed == await answers(other, anew=True)
        with monkeypatch.context() as patch:
            patch.setattr(storage, "version", lambda: "another")
            patch.setattr(storage, "MIN_ROWS", 10**6)
            patch.setattr(storage, "FULL_SIZE", 10**6)
            assert followed == await answers(other, anew=True)
        assert all(any(answer.values()) for answer in followed[1::2])

    for _ in range(4):
        for session in "aba":
            texts = [" ".join(chance.choices(WORDS, k=chance.randint(1, 6))) for _ in range(4)]
            ids += await memory.say(*texts, session_id=session)
        await memory.generate("l1")
        deleted = chance.sample(ids, 3)
        await memory.call("conversation/delete", message_ids=deleted)
        await memory.call("conversation/restore", message_ids=deleted[:2])
        await check()
        await memory.call("erase", message_ids=(doomed := [deleted[0], deleted[2], ids[-1]]))
        ids = [id for id in ids if id not in doomed]
        await check()
    assert memory.sql("SELECT 1 FROM work.segments WHERE is_final")


async def test_an_erasure_takes_a_text_out_of_the_segments_in_its_own_commit(start, analysed):
    memory, other = await start(extractor=Literal()), await start()
    await fill(memory)
    (secret,) = await memory.say("kiln in Zanzibar")
    await fill(memory, word="clay")
    await fill(memory.but(user_id="bob"), 8)
    await memory.generate("l1")
    await index(memory)
    assert is_stored(memory, "zanzibar") and await found(other, "zanzibar")

    await memory.call("erase", message_ids=[secret])

    assert not is_stored(memory, "zanzibar")
    assert "Zanzibar" not in terms.ANALYZER._terms
    await other.services.search.notice(await other.heads())
    assert len(other.services.indexes) == 0
    analysed.clear()
    await index(memory)
    assert "kiln number39x" in analysed and analysed.count("kiln number0x") <= 1  # as an atom
    assert memory.sql("SELECT 1 FROM work.segments WHERE items IS NULL") == []
    analysed.clear()
    assert len(await found(other, "kiln zanzibar", limit=100)) == 40
    assert analysed == [] and not is_stored(memory, "zanzibar")


async def test_an_erased_user_leaves_no_posting_and_can_start_again(start):
    ann = (await start(extractor=Literal())).but(user_id="ann")
    await fill(ann)
    await ann.generate("l1")
    await index(ann)
    await ann.call("erase", whole_user=True, user_id="ann")
    for _ in range(2):
        assert ann.sql("SELECT 1 FROM work.segments WHERE length(postings) > 0") == []
        await index(ann)
    await fill(ann, 4, "clay")
    await index(ann)
    assert len(await found(ann, "kiln clay", limit=100)) == 4
    assert (await ann.call("atomic/search", query="kiln"))["items"] == []


async def test_searches_beside_writes_each_see_all_that_was_acknowledged(start):
    one, other, count = await start(), await start(), 0

    async def agent(memory):
        nonlocal count
        for _ in range(8):
            await memory.say("kiln", "a kiln")
            count = least = count + 2
            hits = (await memory.call("conversation/search", query="kiln", limit=100))["messages"]
            assert least <= len(hits) == len({hit["id"] for hit in hits})
            await index(memory)

    await asyncio.gather(*map(agent, [one, other] * 3))
    assert len(await found(await start(), "kiln", limit=100)) == 96


async def test_a_segment_that_was_built_before_an_erasure_is_not_stored(memory, monkeypatch):
    await memory.say("kiln", "clay", "mug", "zanzibar")
    keep = segments.keep

    async def too_late(*arguments):
        await erase(memory, "zanzibar")
        monkeypatch.setattr(segments, "keep", keep)
        return await keep(*arguments)

    monkeypatch.setattr(segments, "keep", too_late)
    await index(memory)
    assert not is_stored(memory, "zanzibar")
    await index(memory)
    assert is_stored(memory, "kiln") and not is_stored(memory, "zanzibar")


async def test_an_erased_background_leaves_the_segments(start):
    memory = await start(extractor=Literal())
    await fill(memory, 4)
    await memory.generate("l1")
    atom, *_ = await memory.atoms()
    await memory.call("atomic/update", id=atom["id"], content="Tea", background="Elm Street")
    await index(memory)
    assert is_stored(memory, entries.tag("kind", "Elm Street"))
    await erase(memory, "Elm Street")
    assert not is_stored(memory, entries.tag("kind", "Elm Street"))


async def test_replay_builds_damaged_segments_again(start):
    memory = await start()
    await fill(memory)
    await index(memory)
    memory.sql("UPDATE work.segments SET terms = '', postings = ''")
    await rebuild(memory.store.db, memory.profile, lambda _: None)
    assert memory.sql("SELECT 1 FROM work.segments") == []
    await index(memory)
    assert is_stored(memory, "kiln")
    assert len(await found(await start(), "kiln", limit=100)) == 40


@pytest.mark.parametrize("regrown", [4, 20, 40])
async def test_no_index_is_trusted_in_a_log_that_has_grown_another_way(start, regrown):
    """The segments and the running process both outlive the restore."""
    memory = await start()
    await fill(memory, 8, "clay")
    tables = ["log.streams", "log.events", "log.texts", "derived.profiles", "derived.messages"]
    for n, table in enumerate(tables):
        memory.sql(f"CREATE TEMP TABLE backup{n} AS SELECT * FROM {table}")
    await fill(memory, 20, "lost")
    await index(memory)
    assert len(await found(memory, "lost", limit=100)) == 20

    for n, table in enumerate(tables):
        memory.sql(f"DELETE FROM {table}")
        memory.sql(f"INSERT INTO {table} SELECT * FROM backup{n}")
    await fill(memory, regrown, "new")

    for process in (memory, await start()):
        counts = [len(await found(process, word, limit=100)) for word in ("clay", "lost", "new")]
        assert counts == [8, 0, regrown]


async def test_a_search_survives_losing_the_connection_that_stores_a_segment(memory, monkeypatch):
    await fill(memory)
    sql, end = segments.sql, "SELECT pg_terminate_backend(pg_backend_pid())"
    monkeypatch.setattr(segments, "sql", lambda name: end if name == "keep" else sql(name))
    assert len(await found(memory, "kiln", limit=100)) == 40
    assert memory.sql("SELECT 1 FROM work.segments") == []


async def test_a_search_survives_that_its_segments_are_replaced(start):
    memory = await start({"recall": {"maxIndexMegabytes": 0.001}})
    await fill(memory)
    assert await found(memory, "number3x") != []
    memory.sql("DELETE FROM work.segments")
    assert len(await found(memory, "kiln", limit=100)) == 40


async def test_a_large_index_gives_up_its_pages_to_stay_within_the_limit(memory):
    await fill(memory, 200)
    await found(memory, "kiln", limit=100)
    indexes = memory.services.indexes
    await indexes.tasks.close(grace=60)
    indexes.max_bytes = indexes.size_in_bytes // 2
    for n in range(0, 200, 9):
        assert (await found(memory, f"number{n}x"))[0] == f"kiln number{n}x"
        assert 0 < indexes.size_in_bytes <= indexes.max_bytes


async def test_a_turn_costs_one_round_trip_and_a_repeated_search_none(start, trips):
    memory = (await start(extractor=Literal())).but(user_id="ann")
    await memory.say("kiln one", "kiln two")
    await memory.generate("l1")

    async def search():
        assert len(await found(memory, "kiln")) == 2
        assert len((await memory.call("atomic/search", query="kiln"))["items"]) == 2

    await search()
    await memory.services.indexes.tasks.close(grace=60)
    made = trips(memory)
    await search()
    assert made == []
    await memory.say("clay")
    await search()
    assert await found(memory, "clay") and len(made) == 1


async def test_a_user_analyses_neither_the_private_nor_again_the_shared_atoms_of_others(
    start, analysed
):
    memory = await start(extractor=Literal())
    await memory.say("kiln of the team")
    for user in "abc":
        await memory.say(f"kiln of {user}", user_id=user)
    await memory.generate("l1")
    other = await start()
    analysed.clear()
    for user in "ab":
        hits = (await other.but(user_id=user).call("atomic/search", query="kiln"))["items"]
        assert {hit["content"] for hit in hits} == {"kiln of the team", f"kiln of {user}"}
    assert sorted(analysed) == ["kiln of a", "kiln of b", "kiln of the team"]


async def test_profiles_take_turns_at_the_indexer(memory, analysed):
    await fill(memory.but(team_id="busy"), 120)
    await fill(memory.but(team_id="other"), 120, "clay")
    await index(memory)
    turns = [word for word, _ in itertools.groupby(text[:4] for text in analysed)]
    assert len(analysed) == 240 and len(turns) >= 6


async def test_a_message_that_came_with_the_catching_up_equals_the_stored_one(memory):
    ann = memory.but(user_id="ann")
    await ann.say("clay")
    await found(ann, "clay")
    said = {"role": "user", "content": "kiln", "timestamp": "2029-05-01T10:00:00.123456+02:00"}
    labels = {"task_id": "t", "audience": "team", "metadata": {"room": 4}}
    await ann.call("conversation/add", messages=[said], **labels)
    head = await memory.store.head(memory.profile)
    scope = SearchScope(head.number)
    ((hit, _),) = await memory.services.search.messages(head, "ann", ParsedQuery("kiln"), scope, 5)
    assert [hit] == await messages.find(memory.store.db, head.profile, head.number, ids=[hit.id])


def test_the_statement_of_a_turn_is_short_enough_for_psycopg_to_keep_it_parsed():
    statement = rows._statement((("messages", True), ("atoms", True), ("shared", False)), 500)
    assert len(statement) <= MAX_CACHED_STATEMENT_LENGTH
