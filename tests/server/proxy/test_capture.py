import asyncio
import hashlib

import pytest

from tests.server.proxy.agent import TOOL_ROUND, assistant, until, user
from tests.server.proxy.provider import SHAPES, Says, as_json


async def test_only_what_the_user_typed_is_captured(agent, provider):
    block = await agent.chat("Hello")
    provider.will(Says(f"<think>Hmm.</think>{block}\nBooked."))
    await agent.chat(
        f"<tdai_profile_memory>Old.</tdai_profile_memory>{block}\n"
        "<system-reminder>Hurry.</system-reminder>Book the small room."
    )
    await agent.chat("<system-reminder>Nothing of the user's.</system-reminder>")
    assert await agent.texts() == ["Hello", "Noted.", "Book the small room.", "Booked."]


async def test_retries_at_once_through_two_processes_are_one_turn(agent, start_agent):
    other = await start_agent()
    await asyncio.gather(*(caller.chat("Hello") for caller in [agent, other] * 4))
    await other.chat("Hello", *TOOL_ROUND)
    assert await agent.texts() == ["Hello", "Noted."]
    assert len({seen.body for seen in agent.provider.seen[:8]}) == 1
    assert await agent.memory.differences() == []


async def test_the_same_words_later_are_a_new_turn(agent, clock):
    history = []
    for _ in range(3):
        history.append(user("yes"))
        await agent.chat(*history)
        await agent.chat(*history)
        history.append(assistant("Noted."))
    assert await agent.texts() == ["yes", "Noted."] * 3
    assert len({message["session_id"] for message in await agent.captured()}) == 1

    forgetful = agent.but(x_session_id="no history")
    for said in ("yes", "no", "yes", "yes"):
        await forgetful.chat(said)
    clock.advance(601)
    await forgetful.chat("yes")
    assert (await agent.texts(session_id="no history"))[::2] == ["yes", "no", "yes", "yes"]

    sliding = agent.but(x_session_id="window")
    for before in ("Shall I?", "Sure?"):
        await sliding.chat(assistant(before), "yes")
    assert len(await agent.texts(session_id="window")) == 4


async def test_a_turn_survives_side_requests_and_a_trimmed_history(agent, provider):
    agent = agent.but(x_session_id="s")
    provider.will(Says(tool=True), Says("A title"), Says(tool=True), Says("Done."))
    await agent.chat("Hi", assistant("Hello"), "Tidy up")
    await agent.chat("Name this chat")
    await agent.chat("Hi", assistant("Hello"), "Tidy up", *TOOL_ROUND)
    await agent.chat("Tidy up", *TOOL_ROUND, *TOOL_ROUND)
    assert await agent.texts() == ["Tidy up", "Name this chat", "A title", "Done."]


async def test_an_unanswered_question_is_not_captured_again_with_the_next(agent, provider):
    agent = agent.but(x_session_id="s")
    provider.will(Says(tool=True), Says(tool=True))
    await agent.chat("Tidy up")
    await agent.chat("Tidy up", "And the desk")
    await agent.chat("Tidy up", "And the desk", *TOOL_ROUND)
    assert await agent.texts() == ["Tidy up", "And the desk", "Noted."]


async def test_long_text_is_split_and_still_captured_once(agent, provider):
    long = "🧭 word " * 3000 + "end"
    provider.will(Says("r" * 8193))
    await agent.chat(long)
    await agent.chat(long)
    texts = await agent.texts()
    assert [len(text) for text in texts] == [8192, 8192, 4619, 8192, 1]
    assert "".join(texts[:3]) == long


async def test_nothing_of_an_erased_question_stays_or_comes_back(agent, provider):
    memory, secret = agent.memory, "My badge is 4711"
    provider.will(Says(tool=True), Says("So it is 4711."))
    await agent.chat(secret)
    await memory.call("erase", text=secret)
    await agent.chat(secret, *TOOL_ROUND)
    assert await agent.texts() == []
    stored = str(memory.sql("SELECT data::text, request_key FROM log.events"))
    assert "badge" not in stored and hashlib.sha256(secret.encode()).hexdigest()[:12] not in stored

    await (await agent.with_key("write")).chat(secret)
    sessions = [event["data"]["session"] for event in await memory.events(type="proxy.exchanged")]
    assert sessions[0] == sessions[1] != sessions[2]  # the digest depends on the caller's key


async def test_no_retry_brings_an_erased_question_back(agent, provider, clock):
    agent, secret = agent.but(x_session_id="s"), "My badge\nis 4711"
    provider.will(Says(tool=True))
    await agent.chat(secret)
    await agent.memory.call("erase", text="4711")
    clock.advance(3600)
    await agent.chat(secret)
    await agent.chat(secret, "Are you there?")
    await agent.chat("Something else")
    assert (await agent.texts())[::2] == ["Are you there?", "Something else"]
    assert "4711" not in str(agent.memory.sql("SELECT body FROM log.injection_queries"))


@pytest.mark.parametrize("headers", [{}, {"x_session_id": "s"}])
async def test_nor_does_a_retry_under_a_new_key(agent, provider, clock, headers):
    past, secret = ["Hi", assistant("Hello")], "My badge\nis 4711"
    await agent.but(**headers).chat(*past, secret)
    await agent.memory.call("erase", whole_user=True, user_id="default")
    clock.advance(86_400)
    provider.will(*[Says("So it is 4711.")] * 3)
    for retry in ([*past, secret], [*past, secret, *TOOL_ROUND], [secret, *TOOL_ROUND]):
        await (await agent.with_key("read", "write")).but(**headers).chat(*retry)
    new = (await agent.with_key("read", "write")).but(**headers)
    await new.chat(*past, secret, "Are you there?")
    await new.chat(*past, "Something else")
    assert (await agent.texts())[::2] == ["Are you there?", "Something else"]
    queries = str(agent.memory.sql("SELECT body FROM log.injection_queries"))
    assert "Something else" in queries and "4711" not in queries


@pytest.mark.parametrize("new_key", [False, True])
@pytest.mark.parametrize(
    ("headers", "past", "window"),
    [
        ({}, [], 600),
        ({"x_session_id": "s"}, [], 86_400),
        ({}, ["Hi", assistant("Hello")], 86_400),
        ({"x_session_id": "s"}, ["Hi", assistant("Hello")], 30 * 86_400),
    ],
)
async def test_erased_words_are_a_resend_only_for_a_while(
    agent, clock, new_key, headers, past, window
):
    await agent.but(**headers).chat(*past, "continue")
    await agent.memory.call("erase", whole_user=True, user_id="default")
    later = (await agent.with_key("write") if new_key else agent).but(**headers)
    for _ in range(2):
        clock.advance(window / 2 - 1)
        await later.chat(*past, "continue")
    assert await agent.texts() == []
    clock.advance(4)
    await later.chat(*past, "continue")
    assert await agent.texts() == ["continue", "Noted."]


async def test_an_erased_opening_costs_no_later_turn_and_no_other_user(agent, provider):
    await agent.chat("hi")
    await agent.chat("hi", assistant("Noted."), "continue")
    await agent.memory.call("erase", whole_user=True, user_id="default")
    provider.will(Says("Welcome"), Says(tool=True), Says("Done."))
    new = ["hi", assistant("Welcome"), "continue"]
    for sent in (new[:1], new, [*new, *TOOL_ROUND]):
        await agent.chat(*sent)
    assert await agent.texts() == ["continue", "Done."]
    await agent.but(x_tdai_user_id="bob").chat("hi")
    assert agent.memory.sql("SELECT id FROM log.texts WHERE body = 'hi'")


async def test_erased_words_are_new_after_another_history_or_in_another_session(agent):
    past, secret, new = ["Hi", assistant("Hello")], "I am 47", await agent.with_key("write")
    await agent.chat(*past, secret)
    await agent.memory.call("erase", text=secret)
    await new.chat("Hey", assistant("Hello"), secret)
    await new.chat(*past, secret, assistant("Noted."), secret)
    await new.but(x_session_id="s").chat(*past, secret)
    assert (await agent.texts()).count(secret) == 3


@pytest.mark.parametrize(
    ("erased", "kept"), [("seats four", []), ("unrelated", ["It seats four."])]
)
async def test_a_reply_under_way_does_not_bring_erased_memory_back(agent, provider, erased, kept):
    await agent.memory.say("Something unrelated", user_id="bob")
    answer = as_json(SHAPES["completions"](Says("It seats four."), "1")[0])
    answer.after = asyncio.Event()
    provider.will(answer)
    asking = asyncio.create_task(agent.chat("How big is it?"))
    await until(lambda: provider.seen)
    await agent.memory.call("erase", text=erased)
    answer.after.set()
    await asking
    assert await agent.texts() == ["How big is it?", *kept]


async def test_capture_can_be_turned_off(start_agent):
    agent = await start_agent(capture=False)
    await agent.chat("Hello")
    assert await agent.memory.events() == []
