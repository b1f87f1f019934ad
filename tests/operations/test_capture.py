import shutil

import pytest

from memory_es.pipeline.run import InvalidOutput
from tests.operations.keys import with_key
from tests.support.backups import back_up

TURN = {"user_content": "question", "assistant_content": "answer", "session_key": "s"}
NOW_MS = 1_893_456_000_000  # the test clock's time


async def early(memory, route, **fields):
    headers = {"authorization": f"Bearer {memory.key}"}
    response = await memory.http.post(route, json=fields, headers=headers)
    assert response.status_code == 200, response.text
    return response.json()


async def capture(memory, *messages, **fields):
    fields = TURN | fields | ({"messages": messages} if messages else {})
    return (await early(memory, "/capture", **fields))["l0_recorded"]


async def texts(memory, **ids):
    caller = memory.but(**{"team_id": None, "agent_id": None} | ids)
    page = await caller.call("conversation/query", session_id="s")
    return [message["content"] for message in reversed(page["messages"])]


def stamped(text, ms):
    return {"role": "user", "content": text, "timestamp": NOW_MS + ms}


async def test_a_history_that_is_sent_again_is_stored_once(memory):
    history = [stamped("one", 0), stamped("two", 5.5), stamped("three", 9)]
    assert await capture(memory, *history[:1]) == 1
    assert await capture(memory, *history[:2]) == 1
    await memory.but(team_id=None, agent_id=None).call("conversation/delete", session_id="s")
    assert await capture(memory, *history) == 1
    assert await capture(memory, stamped("late", 7)) == 0
    assert await texts(memory) == ["three"]


async def test_the_servers_clock_never_makes_a_stamped_message_look_old(memory):
    assert await capture(memory) == 2
    assert await capture(memory, stamped("from a slow clock", -60_000)) == 1


async def test_a_stamp_from_the_future_hides_no_later_turn(memory, clock):
    history = [stamped("an hour ahead", 3_600_000), stamped("now", 5000), stamped("next", 10_000)]
    for n in (1, 2, 3):
        assert await capture(memory, *history[:n]) == 1
        clock.advance(5)
    assert await capture(memory, *history) == 0


def turns(*said):
    return [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(said)]


async def test_a_history_without_times_brings_no_erased_text_back(memory):
    admin, first = memory.but(team_id=None, agent_id=None), ("My quokka " * 900, "Nice")
    assert await capture(memory, *turns(*first)) == 3
    await admin.call("erase", text="quokka")
    assert await capture(memory, *turns(*first)) == 0
    assert await capture(memory, *turns(*first, "yes", "Done")) == 2
    assert await capture(memory, *turns(*first, "yes", "Done", "yes", "Done")) == 2
    assert await capture(memory, *turns("yes", "Done")) == 2  # a host that sends single turns
    assert await texts(memory) == ["Nice", *["yes", "Done"] * 3]

    await admin.call("erase", session_ids=["s"])
    assert await capture(memory, *turns(*first, "yes", "Done", "yes", "Good")) == 2
    assert await texts(memory) == ["yes", "Good"]


async def test_the_database_and_the_receipts_confirm_no_guess(memory, start, tmp_path):
    assert await capture(memory, *turns("a", "b")) == 2
    await memory.but(team_id=None, agent_id=None).call("erase", session_ids=["s"])
    own, copy = memory.services.data_dir.path, tmp_path / "copy"
    shutil.copytree(own / "erasures", copy / "erasures")
    without_the_secret = await start(data_dir=copy)
    assert await capture(await with_key(memory), *turns("a", "b")) == 0
    assert await capture(await with_key(without_the_secret), *turns("a", "b")) == 2


HISTORY = ["Hi", "Hello", "My quokka", "A quokka!", "Tea", "Yes"]
RESENDS = {
    "two texts": ([], {"user_content": "My quokka", "assistant_content": "A quokka!"}),
    "one turn": (turns(*HISTORY)[2:4], {}),
    "the question": (turns(*HISTORY)[2:3], {}),
    "trimmed": (turns(*HISTORY, "More", "Good")[2:], {}),
    "trimmed within a turn": (turns(*HISTORY)[3:], {}),
    "whole": (turns(*HISTORY), {}),
}


@pytest.mark.parametrize("erased", [{"text": "quokka"}, {"whole_user": True, "user_id": "default"}])
async def test_no_resend_brings_an_erased_turn_back(memory, start, clock, erased):
    await capture(memory, *turns(*HISTORY))
    await memory.but(team_id=None, agent_id=None).call("erase", **erased)
    clock.advance(86_400)
    (memory.services.data_dir.path / "admin.key").unlink()
    restarted = await start()
    assert restarted.key != memory.key
    for name, (history, fields) in RESENDS.items():
        for caller in (memory, restarted):
            await capture(caller, *history, **fields)
        assert "quokka" not in str(await texts(memory)), name
    assert "More" in await texts(memory)


async def test_nor_after_a_restore_of_a_backup_that_never_had_it(memory, superuser):
    restore = back_up(superuser)
    await capture(memory)
    await memory.but(team_id=None, agent_id=None).call("erase", text="question")
    restore()
    assert await capture(memory) == 0


async def test_what_is_said_again_is_new(memory):
    turn, new = ("My quokka", "Nice"), await with_key(memory)
    await capture(memory, *turns(*turn))
    await memory.but(team_id=None, agent_id=None).call("erase", session_ids=["s"])
    assert await capture(new, *turns(*turn), session_key="another") == 2
    assert await capture(new, *turns(*turn), user_id="bob") == 2
    assert await capture(new, *turns(*turn, *turn)) == 2
    assert await capture(new, *turns("My quokka", "Again?")) == 2
    assert await capture(new, stamped("My quokka", 5)) == 1


@pytest.mark.parametrize("alone", [[], turns("question", "answer")])
async def test_a_turn_alone_is_a_resend_for_a_day_and_in_a_history_always(memory, clock, alone):
    await capture(memory, *alone)
    await memory.but(team_id=None, agent_id=None).call("erase", session_ids=["s"])
    clock.advance(86_000)
    assert await capture(memory, *alone) == 0
    clock.advance(1000)
    assert await capture(await with_key(memory), *turns("question", "answer", "a", "b")) == 2
    assert await capture(memory, *alone) == 2


async def test_halves_that_were_erased_apart_take_no_other_turn(memory):
    await capture(memory, *turns("My quokka", "Done", "continue", "A wombat"))
    for target in ({"text": "quokka"}, {"text": "wombat"}, {"session_ids": ["s"]}):
        await memory.but(team_id=None, agent_id=None).call("erase", **target)
    new = await with_key(memory)
    assert await capture(new, *turns("My quokka", "Done", "continue", "A wombat")) == 0
    assert await capture(new, *turns("Book the room", "Done", "continue", "Booked")) == 4


async def test_the_key_and_the_marks_may_be_saved_with_crlf(memory, start):
    await capture(memory)
    await memory.but(team_id=None, agent_id=None).call("erase", session_ids=["s"])
    own = memory.services.data_dir.path
    for file in (own / "erasure.key", *own.glob("erasures/*/*.marks")):
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert await capture(await start()) == 0


async def test_another_history_in_the_place_of_an_erased_one_is_stored(memory):
    await capture(memory, *turns("a", "b"))
    await memory.but(team_id=None, agent_id=None).call("erase", session_ids=["s"])
    assert await capture(await with_key(memory), *turns("c", "d", "e", "f")) == 4


@pytest.mark.parametrize(
    ("erased", "kept"), [({"text": "quokka"}, ["Nice", "Tea", "Yes"]), ({"session_ids": ["s"]}, [])]
)
async def test_a_history_goes_on_under_a_new_key(memory, erased, kept):
    history, new = ["My quokka", "Nice", "Tea", "Yes"], await with_key(memory)
    await capture(memory, *turns(*history))
    await memory.but(team_id=None, agent_id=None).call("erase", **erased)
    for more in (["a", "b"], ["a", "b", "c", "d"]):
        assert await capture(new, *turns(*history, *more)) == 2
    assert await capture(new, *turns("Another", "start", "goes", "on")) == 4
    assert (await texts(memory))[:-4] == [*kept, "a", "b", "c", "d"]


async def test_only_text_is_kept_and_all_of_it(memory):
    parts = [{"type": "text", "text": "a"}, {"type": "image"}, "?", {"type": "text", "text": "b"}]
    messages = [
        {"role": "system", "content": "rules"},
        {"role": "user", "content": parts},
        {"role": "assistant", "content": None, "tool_calls": []},
        {"role": "assistant", "content": "🧭" * 8193},
    ]
    assert await capture(memory, *messages) == 3
    assert await texts(memory) == ["a\nb", "🧭" * 8192, "🧭"]


async def test_the_key_names_the_user_then_the_header_then_the_body(memory):
    await capture(memory, user_id="ann", user_content="body")
    await capture(memory, user_id="ann", team_id="acme", user_content="in a team")
    headers = memory.headers | {"x-tdai-user-id": "bob"}
    await memory.http.post("/capture", json=TURN | {"user_id": "ann"}, headers=headers)
    await capture(await with_key(memory, user_id="cy"), user_id="ann", user_content="key")
    assert await texts(memory) == []
    assert await texts(memory, team_id="acme", user_id="ann") == ["in a team", "answer"]
    for user, said in [("ann", "body"), ("bob", "question"), ("cy", "key")]:
        assert await texts(memory, user_id=user) == [said, "answer"]


@pytest.mark.parametrize("place", [{}, {"team_id": "acme"}])
async def test_a_read_without_a_user_is_that_of_the_sessions_only_writer(literal, place):
    async def reads(caller=literal, **fields):
        routes = ("/recall", "/search/memories", "/search/conversations")
        asked = {"query": "every morning", "session_key": "s"} | place | fields
        return ["insulin" in str(await early(caller, route, **asked)) for route in routes]

    await capture(literal, user_id="ann", user_content="I take insulin every morning.", **place)
    for elsewhere in ({"team_id": "rival"}, place | {"agent_id": "other"}):
        await capture(literal, user_id="eve", **elsewhere)
    await early(literal, "/session/end", session_key="s", **place)
    assert await reads() == [True] * 3

    assert not any(await reads(user_id="bob"))
    assert not any(await reads(user_id="default"))
    assert not any(await reads(session_key="new"))
    assert not any(await reads(await with_key(literal, user_id="bob")))
    assert not any(await reads(await with_key(literal, team_id="default"), team_id=None))
    assert (await early(literal, "/search/memories", query="insulin", **place))["total"] == 0
    await capture(literal, user_id="bob", **place)
    assert not any(await reads())


async def test_the_searches_name_teammates_and_leave_out_what_was_deleted(literal):
    ids = literal.ids | {"user_id": "ann"}
    ann = literal.but(**ids)
    await ann.say("Deploys are on Tuesdays. Lunch is at noon.")
    told = await ann.call("remember", content="Deploys are on Tuesdays.", audience="team")
    found = await early(literal, "/search/memories", query="deploys", **ids | {"user_id": "bob"})
    assert "speaker: ann" in found["results"]

    await ann.call("atomic/delete", ids=[told["atom_id"]])
    for route in ("/search/memories", "/search/conversations"):
        assert (await early(literal, route, query="deploys", **ids))["total"] == 0
    rest = await early(literal, "/search/conversations", query="lunch", **ids)
    assert rest["results"].endswith("\n  Lunch is at noon.")


async def test_a_failed_flush_is_not_reported_as_one(memory, extractor):
    async def fail():
        raise InvalidOutput("no usable answer")

    assert await early(memory, "/session/end", session_key="s") == {"flushed": True}
    assert await memory.heads() == []
    await capture(memory)
    extractor.during["l1"] = fail
    assert await early(memory, "/session/end", session_key="s") == {"flushed": False}
