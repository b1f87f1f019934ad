"""What a list costs follows what it shows, counted in rows and bytes."""

import pytest

from memory_es.operations.admin import keys, prompt_settings, status
from memory_es.operations.audit import reports
from memory_es.store.postgres.database import Connection
from tests.operations.keys import with_key
from tests.operations.test_prompts import apply, create, items


@pytest.fixture
def fetched(monkeypatch):
    """The rows of the statements that have these words."""
    seen, fetch = [], Connection.fetch

    async def noting(self, query, *args, **options):
        seen.append((query, rows := await fetch(self, query, *args, **options)))
        return rows

    def take(words):
        found = [rows for query, rows in seen if words in query]
        seen.clear()
        return found

    monkeypatch.setattr(Connection, "fetch", noting)
    return take


@pytest.mark.parametrize("route", ["status", "profiles/list"])
async def test_a_bound_key_reads_only_its_own_heads_a_page_at_a_time(
    memory, clock, fetched, monkeypatch, route
):
    monkeypatch.setattr(status, "HEADS_AT_ONCE", 2)
    for n in range(5):
        clock.advance(1)
        await memory.but(agent_id=f"a{n}").say("Tea")
        await memory.but(team_id=f"t{n}").say("Jam")
    await memory.but(team_id=None, user_id="acme").say("Rye")
    own = await with_key(memory, "read", team_id="acme")
    fetched("")
    found = await own.call(route, offset=1, limit=2)
    assert [profile["agent_id"] for profile in found["profiles"]] == ["a3", "a2"]
    assert found["total_events"] == 5
    assert list(map(len, fetched("ORDER BY s.profile_id"))) == [2, 2, 1, 0]


async def test_keys_come_in_pages_and_none_is_left_out_in_silence(memory, monkeypatch):
    made = [await memory.call("keys/create", name=f"K{n % 2}", allow=["read"]) for n in range(5)]
    ids = [key["id"] for key in made]
    monkeypatch.setattr(keys, "MAX_LISTED", 4)
    monkeypatch.setattr(keys, "MAX_ITEMS_ON_LOOP", 1)
    assert [key["id"] for key in (await memory.call("keys/list"))["keys"]] == ids
    first = await memory.call("keys/list", limit=3)
    rest = await memory.call("keys/list", limit=3, after=first["next_after"])
    assert [key["id"] for key in first["keys"] + rest["keys"]] == ids
    assert rest["next_after"] is None
    assert [key["id"] for key in (await memory.call("keys/list", query="k1"))["keys"]] == ids[1::2]
    bound = await with_key(memory, "admin", team_id="acme")
    assert (await bound.refusal("keys/list", after=ids[0]))[0] == 404


@pytest.mark.parametrize("order", ["asc", "desc"])
async def test_the_log_of_prompts_is_read_only_as_far_as_its_page(
    memory, fetched, monkeypatch, order
):
    monkeypatch.setattr(prompt_settings, "PAGE_BYTES", 1)
    id, agents = await create(memory), [f"a{n}" for n in range(20)]
    for n in range(0, 20, 2):
        await apply(memory, id, team_id="acme", agent_ids=agents[n : n + 2])
    fetched("")
    found = await items(memory, "log", team_id="acme", offset=1, limit=3, time_order=order)
    assert [item["agent_id"] for item in found] == agents[:: 1 if order == "asc" else -1][1:4]
    assert sum(row.data is not None for rows in fetched("log.events") for row in rows) == 2


async def test_the_database_cuts_a_reports_texts_once_the_answer_is_full(
    memory, clock, fetched, monkeypatch
):
    monkeypatch.setattr(reports, "MAX_ANSWER_BYTES", 2500)
    monkeypatch.setattr(reports, "MAX_ITEMS_ON_LOOP", 0)
    for text in (texts := [letter * 1000 for letter in "abcde"]):
        clock.advance(1)
        await memory.call("remember", content=text)
    fetched("")
    found = (await memory.call("reports/run", name="never-shown-facts"))["rows"]
    assert [row["content"] for row in found] == [*texts[:2], *(f"{t[:200]}…" for t in texts[2:])]
    (rows,) = fetched("AS report")
    assert sum(len(row[6]) for row in rows) < 2700
