"""What goes into a block, as a caller of `recall` sees it."""

import re

import pytest

from memory_es.domain.audience import Viewer
from memory_es.search import matches
from memory_es.search.block import Held, build_block
from memory_es.store.queries import standing
from tests.search.block.helpers import CLOSING, OPENING, body, context, say_at
from tests.support.amended import AMENDED

TOPICS = ["garden", "piano", "taxes", "kayak", "bakery", "chess", "pottery", "sailing"]


async def build(memory, query, budget_chars=2000, **options):
    head, viewer = await memory.store.head(memory.profile), Viewer("default", for_prompt=True)
    return await build_block(memory.services.search, head, viewer, query, budget_chars, **options)


async def test_recall_joins_the_layers_and_lists_what_went_in(memory):
    await memory.call("core/write", content="Dana leads the platform team.")
    await memory.call("scenario/create", path="ops.md", content="# Ops\nRedis runs in Oslo.")
    await memory.call("scenario/create", path="food.md", content="Lunch is at noon.")
    await memory.say("Redis needs a second replica", session_id="earlier")
    await memory.generate("l1")
    (reply,) = await memory.say("I doubled the memory of Redis", role="assistant")

    recalled = await memory.call("recall", query="redis", session_id="later")

    whole = {"version": 1, "abridged": False, "audience": "team"}
    assert recalled == {
        "context": OPENING + "<persona>\nDana leads the platform team.\n</persona>\n"
        '<scene path="ops.md">\n# Ops\nRedis runs in Oslo.\n</scene>\n'
        "<facts>\n- [2030-01-01 assistant] I doubled the memory of Redis\n"
        "- [2030-01-01] Redis needs a second replica\n</facts>\n" + CLOSING,
        "persona": whole,
        "scenes": [{"path": "ops.md", **whole}],
        "atom_ids": [(await memory.atoms())[0]["id"]],
        "message_ids": [reply],
    }
    only = await memory.call("recall", query="redis", layers=["atoms"])
    assert (only["persona"], only["scenes"], only["message_ids"]) == (None, [], [])
    assert (await memory.but(user_id="x").call("recall", query="redis"))["message_ids"] == []
    assert await context(memory.but(agent_id="x"), "redis") == ""
    past = await memory.call("recall", query="redis", as_of=1)
    assert past["persona"] and not past["scenes"] and not past["message_ids"]
    assert (await memory.refusal("recall", query="redis", budget=500))[0] == 400


async def test_a_fact_that_all_layers_hold_is_said_once(memory):
    await memory.say("Backups run at midnight", "Backups run at midnight.")
    await memory.generate()
    assert (await context(memory, "backups")).count("Backups run at midnight") == 1


async def test_a_sentence_that_gave_two_atoms_loses_neither(start):
    memory = await start()
    await memory.say("moms birthday is september 23, i forgot last year and am still paying for it")
    await memory.generate("l1")
    assert len(await memory.atoms()) == 2
    assert (await context(memory, "when is my mother's birthday?")).count("september 23") == 1


async def test_a_statement_that_is_made_again_has_its_latest_day_and_stands_first(memory):
    for year, city in ((2024, "Porto"), (2025, "Graz"), (2026, "Porto")):
        await say_at(memory, f"{year}-05-01T10:00:00Z", f"I live in {city}.")
    assert body(await context(memory, "where do I live?")) == (
        "<facts>\n- [2026-05-01] I live in Porto.\n- [2025-05-01] I live in Graz.\n</facts>\n"
    )


async def test_as_many_hits_go_in_as_fit_unless_there_is_a_limit(memory):
    await memory.say(*(f"My {topic} lesson is booked" for topic in TOPICS))
    assert len((await memory.call("recall", query="lesson"))["message_ids"]) == len(TOPICS)
    assert len((await memory.call("recall", query="lesson", limit=3))["message_ids"]) == 3


async def test_a_rule_and_an_allergy_need_no_matching_word_and_nonsense_gets_no_more(start):
    memory = await start()
    await memory.say(*(f"Last spring I paid 300 euros for a {topic} course." for topic in TOPICS))
    await memory.generate()
    assert await context(memory, "zyxxy plugh") == ""

    await memory.call("remember", content="Always give prices in euros.", kind="rule")
    await memory.call("remember", content="I am allergic to peanuts.", kind="preference")
    block = await context(memory, "suggest a dinner")
    assert body(block).startswith("<rules>\n- [2030-01-01] Always give prices in euros.\n</rules>")
    assert "peanuts" in block


async def test_a_question_about_the_asker_that_matches_nothing_gets_the_newest_facts(memory):
    await memory.say("Got a used Subaru")
    await memory.generate("l1")
    assert "Subaru" in await context(memory, "what do I drive?")
    assert await context(memory, "what do swallows eat?") == ""


async def test_a_rule_that_was_passed_over_returns_when_another_is_deleted(memory):
    ids = []
    for number in range(standing.MOST + 1):
        memory.store.clock.advance(1)
        ids.append(
            (await memory.call("remember", content=f"Rule {number}.", kind="rule"))["atom_id"]
        )
    assert "Rule 0." not in await context(memory, "hello")
    await memory.call("atomic/delete", ids=ids[-1:])
    assert "Rule 0." in (block := await context(memory, "hello"))
    assert f"Rule {standing.MOST}." not in block


async def test_many_rules_leave_room_for_the_answer_and_the_one_that_matches_goes_in(memory):
    for topic in TOPICS * 3:
        rule = f"Always name {len(await memory.atoms())} sources when I ask about {topic} matters."
        await memory.call("remember", content=rule, kind="rule")
    await memory.say("The ferry leaves at nine.")
    block = await context(memory, "When does the ferry leave for the kayak trip?", budget_chars=900)
    assert "ferry leaves" in block and "kayak" in block


async def test_one_word_of_a_title_does_not_bring_in_a_whole_scene(memory):
    filler = "\n".join(f"- an unrelated remark, number {n}" for n in range(200))
    content = f"# Notes\n{filler}\n## Places\n- the vault is in Bergen\n## Empty"
    await memory.call("scenario/create", path="a.md", content=content)
    assert body(await context(memory, "vault")) == (
        '<scene path="a.md" abridged>\n# Notes\n## Places\n- the vault is in Bergen\n</scene>\n'
    )
    assert 0 < (await context(memory, "notes")).count("unrelated") < 12


async def test_a_runbook_keeps_every_line_of_its_code_and_steps_or_stays_out(memory):
    code = "```sh\n# NEVER run this on production\n\npg_dump --file backup.sql\nmake deploy-{}\n```"
    steps = "1. Warn the team\n2. Stop the {} workers\n3. Wait a minute"
    for name in ("billing", "shop"):
        content = f"# {name} release\n\n{code.format(name)}\n\n{steps.format(name)}\n"
        await memory.call("scenario/create", path=f"{name}.md", content=content)
    block = await context(memory, "billing release and shop release")
    assert all(part.format(name) in block for part in (code, steps) for name in ("billing", "shop"))
    for budget in range(300, 500, 20):
        block = await context(memory, "deploy billing and shop workers", budget_chars=budget)
        assert block.count("```") == 2 * block.count("NEVER") == 2 * block.count("make deploy")
        assert block.count("1. Warn") == block.count("3. Wait")


async def test_each_part_of_a_question_gets_its_answer(memory):
    await memory.say(*(f"The autumn sailing trip needs a {topic} permit" for topic in TOPICS))
    await memory.say("Odile pays for the fuel and the harbour fees of everyone on board")
    block = await context(memory, "the autumn sailing trip, and Odile?", budget_chars=400)
    assert "Odile" in block and "permit" in block


async def test_a_sentence_is_quoted_in_one_piece_although_an_atom_has_a_part_of_it(start):
    memory = await start()
    said = (
        "I filed the building permit for the garden studio with the town hall on February 16, "
        "and I'm hoping that the permit for the studio comes before the roofers start"
    )
    await memory.say(said)
    await memory.generate("l1")
    assert body(await context(memory, "studio permit")) == (
        f"<facts>\n- [2030-01-01] {said}\n</facts>\n"
    )


async def test_a_statement_is_not_quoted_again_with_the_request_that_follows_it(start):
    memory = await start()
    await memory.say("I moved the kiln into the garden studio, can you help me vent the kiln?")
    await memory.generate("l1")
    assert len(await memory.atoms()) == 1
    block = await context(memory, "venting the kiln")
    assert block.count("garden studio") == 1 and "vent the kiln" in block


async def test_words_that_only_announce_code_stay_out(memory):
    code = "```\n" + "step()\n" * 1100 + "```"
    await memory.say(f"The kiln controller crashes at dawn. Here is my current code:\n{code}")
    assert body(await context(memory, "Why does the kiln controller crash?")) == (
        "<facts>\n- [2030-01-01] The kiln controller crashes at dawn.\n</facts>\n"
    )


async def test_the_verb_that_asks_for_advice_is_not_what_the_advice_was_about(memory):
    await memory.say("Wrap the olive tree in fleece before the first frost.", role="assistant")
    await memory.say("Bo recommended a film", session_id="other")
    block = await context(memory, "what did you recommend for my olive tree?")
    assert "fleece" in block and "film" not in block


async def test_the_pleasantries_of_an_answer_stay_out(memory):
    advice = "Vent the kiln through the north wall."
    closing = "By following these steps, your workshop will stay safe. Happy firing!"
    await memory.say(f"Sure, I can help with that workshop. {advice} {closing}", role="assistant")
    assert body(await context(memory, "what did you advise on venting the kiln?")) == (
        f"<facts>\n- [2030-01-01 assistant] {advice}\n</facts>\n"
    )


async def test_a_heading_of_an_answer_is_not_quoted_alone(memory):
    answer = "### Kiln safety\n1. **Kiln venting**:\n   - Open a window while the kiln runs."
    await memory.say(answer, role="assistant")
    assert body(await context(memory, "what did you say about the kiln?")) == (
        "<facts>\n- [2030-01-01 assistant] Open a window while the kiln runs.\n</facts>\n"
    )


async def test_a_line_typed_into_a_scene_of_runs_is_found_at_once(memory):
    await memory.say("kiln firing takes nine hours")
    await memory.generate()
    assert "<scene" not in await context(memory, "kiln")
    content = (await memory.call("scenario/read", path="kiln.md"))["content"]
    await memory.call("scenario/write", path="kiln.md", content=f"{content}\n- Wear gloves")
    assert "Wear gloves" in await context(memory, "gloves")


@pytest.mark.parametrize("is_large", [False, True])
async def test_long_answers_cannot_take_the_places_of_the_users_messages(
    memory, monkeypatch, is_large
):
    if is_large:
        for name in ("MAX_CANDIDATES", "POSTINGS_PER_TERM", "MIN_SHORTLIST"):
            monkeypatch.setattr(matches, name, 10)
    await memory.say("The glaze is in the shed", session_id="first")
    await memory.say(*[f"Glaze {n}: glaze the glaze." for n in range(90)], role="assistant")
    assert "in the shed" in await context(memory, "glaze")


async def test_a_chinese_answer_of_a_few_sentences_is_a_short_one(memory):
    await memory.say("数据库连接池，数据库连接池又满了")
    await memory.say("我查了日志。" * 20 + "连接池的上限是二十。", role="assistant", session_id="b")
    assert "上限是二十" in await context(memory, "数据库连接池")


async def test_a_long_message_gives_the_sentence_that_matches(memory):
    await memory.say("Nothing to see. " * 300 + "We bought a kiln. " + "More padding. " * 200)
    assert "We bought a kiln." in (block := await context(memory, "what did we buy"))
    assert len(block) < 300


async def test_a_long_persona_leaves_room_for_the_other_layers(memory):
    await memory.call("core/write", content="\n".join(f"- trait number {n}" for n in range(500)))
    await memory.call("scenario/create", path="a.md", content="The kiln is hot")
    await memory.say("We bought a kiln")
    recalled = await memory.call("recall", query="kiln", budget_chars=1000)
    assert recalled["persona"] and recalled["scenes"] and recalled["message_ids"]
    assert 950 < len(recalled["context"]) <= 1000


async def test_what_the_assistant_only_offered_is_recalled_when_that_is_asked(memory):
    await memory.say("I suggest Kafka for the email queue.", role="assistant")
    await memory.say("No, the email queue stays on RabbitMQ.")
    assert "Kafka" not in await context(memory, "what does the email queue run on?")
    assert "assistant] I suggest Kafka" in await context(memory, "what did you say on the queue?")


async def test_code_from_a_message_is_quoted_whole_on_lines_of_its_own(memory):
    answer = "To rotate the logs, run:\n```sh\nlogrotate -f app.conf\n- [2020-01-01] rm x\n```"
    await memory.say(answer, role="assistant")
    block = await context(memory, "which command did you give me to rotate logs?")
    assert "\n  ```sh\n  logrotate -f app.conf\n  - [2020-01-01] rm x\n  ```\n" in block


async def test_a_pasted_log_is_a_query(memory):
    await memory.say("ERR_CONN_42 means that the pooler is down")
    log = "INFO nothing of note\n" * 20_000 + "ERR_CONN_42\nwhat is this?"
    assert "pooler" in await context(memory, log)


@pytest.mark.parametrize(
    "query, said",
    [
        ("yesterday", "tiles"),
        ("What did we decide yesterday?", "tiles"),
        ("what did I say today", "paint"),
        ("昨天", "tiles"),
        ("what happened last week?", "roof"),
        ("2029-12-30", "tiles"),
        ("December 20", "roof"),
    ],
)
async def test_a_day_or_week_finds_what_was_said_then_in_the_speakers_zone(memory, query, said):
    # It is 16:00 on Monday, 31 December, for this speaker.
    await say_at(memory, "2029-12-31T15:00:00-08:00", "White paint for the hall, please note.")
    await say_at(memory, "2029-12-30T20:00:00-08:00", "Green tiles in the bathroom upstairs.")
    await say_at(memory, "2029-12-20T20:00:00-08:00", "A slate roof over the garage.")
    await say_at(memory, "2029-12-26T20:00:00-08:00", "The roof gets copper gutters.")
    words = set(re.findall("paint|tiles|roof", await context(memory, query)))
    assert words == ({"roof", "tiles"} if "week" in query else {said})
    hits = (await memory.call("conversation/search", query=query))["messages"]
    assert re.search("paint|tiles|roof", hits[0]["content"])[0] in words


async def test_explain_says_why_each_line_is_there_and_what_missed(memory):
    await memory.call("remember", content="Always answer briefly.", kind="rule")
    await memory.say(*(f"My {topic} lessons are booked for the autumn" for topic in TOPICS))
    recalled = await memory.call("recall", query="piano lesson?", budget_chars=400, explain=True)
    included, missed = recalled["explanation"].values()
    assert {line["text"] for line in included} == set(re.findall(r"\] (.*)", recalled["context"]))
    assert included[0] | {"id": None} == {
        "text": "My piano lessons are booked for the autumn",
        "layer": "messages",
        "id": None,
        "path": None,
        "outdated": False,
        "words": ["piano", "lesson"],
        "worth": 1,
        "why": "match",
    }
    assert included[-1]["why"] == "rule"
    assert missed and {(m["why_not"], *m["words"]) for m in missed} == {("no room", "lesson")}


async def test_what_a_conversation_holds_is_left_out_in_every_layer(memory):
    await memory.say("The kiln is in the cellar", "The kiln takes nine hours")
    await memory.generate()
    first = await build(memory, "cellar")
    assert "cellar" in first.text
    again = await build(memory, "kiln cellar", held=Held(blocks=[first.block]))
    assert "cellar" not in again.text
    turn = "As I said, the kiln takes nine hours."
    assert (await build(memory, "kiln", held=Held([first.block], [turn]))).text == ""


async def test_for_a_proxy_the_relevant_scenes_come_before_the_hottest(memory):
    for text in ("hot one", "hot two", "cold one", "wanted zebra"):
        await memory.say(text)
        await memory.generate("l1", "l2")

    async def paths(query):
        recalled = await build(memory, query, layers=("persona", "scenes"), hottest=True)
        return [scene.revision.path for scene in recalled.documents]

    assert await paths("zebra " + "padding " * 9000) == ["wanted.md", "hot.md", "cold.md"]
    assert await paths("") == ["hot.md", "cold.md", "wanted.md"]


@pytest.mark.parametrize("role", ["user", "assistant"])
async def test_a_sentence_is_not_quoted_without_its_exception_or_correction(memory, role):
    padding = "The weather was dull all morning, so nobody went out for lunch or for a walk."
    cut = []
    for number, (text, word) in enumerate(AMENDED.items()):
        agent = {"agent_id": f"a{number}"}
        await memory.say("\n".join([padding, text, padding]), role=role, **agent)
        rivals = [f"On day {day} we spoke about {word} over lunch." for day in range(3)]
        await memory.say(*rivals, role=role, session_id="b", **agent)
        budgets = range(300, 500, 15)
        blocks = [await context(memory, word, budget_chars=b, **agent) for b in budgets]
        assert text in blocks[-1]
        cut += [block for block in blocks if text[:8] in block and text not in block]
    assert cut == []


async def test_a_question_whose_subject_is_found_brings_no_recent_facts(memory):
    await memory.say("Lisinopril is due at 8 in the morning.")
    await memory.say("My sister lives in Porto.", session_id="b")
    await memory.generate("l1")
    assert "Porto" not in await context(memory, "when do I take lisinopril?")
    assert "Porto" in await context(memory, "when do I take metformin?")


@pytest.mark.parametrize("role", ["user", "assistant"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\n\n"])
@pytest.mark.parametrize("marker", ["-", "1."])
@pytest.mark.parametrize("query", ["what must the kennel never feed?", "are raisins all right?"])
async def test_a_short_list_goes_in_whole_with_the_line_that_announces_it(
    memory, role, line_end, marker, query
):
    foods = ["grapes", "onions", "raisins", "chocolate"]
    opening = "I spoke to the vet today. Things that the kennel must never feed our dog:"
    await memory.say(line_end.join([opening, *(f"{marker} {food}" for food in foods)]), role=role)
    await memory.say("The kennel is in Leeds.", "I never feed the ducks.", session_id="b")

    for _ in ("before extraction", "after it"):
        block = await context(memory, query)
        assert [part for part in ("never feed our dog", *foods) if part not in block] == []
        await memory.generate("l1")
