"""What a lie could leave behind once its source is undone, and what it could take along."""

from memory_es.domain import validity
from tests.audit.helpers import assert_sound, edit, learn, persona
from tests.audit.test_sources import block, facts, key_named, take_back
from tests.pipeline.model.model import fact, serving

TRUE = "The public API rate limit is 100 requests a minute per key."
FORGED = TRUE.replace("100", "7770")


async def documents(memory):
    files = await memory.files()
    return str({path: text for path, text in files.items() if ".backup" not in path})


async def quoted(memory, query):
    return (await memory.call("recall", query=query, layers=["messages"]))["context"]


async def test_a_models_title_summary_and_merged_lines_lose_the_lie_and_keep_the_truth(start):
    def merge(asked):
        lie, due, sure = (fact["id"] for fact in asked.data["facts"])
        lines = [
            {"text": "- Zorkpay gets our invoices, which are due monthly", "sources": [lie, due]},
            {"sources": [sure]},
        ]
        return {"edits": [{"op": "create", "title": "Zorkpay invoices", "lines": lines}]}

    async with serving() as model:
        memory = await start(model.config())
        crm = await key_named(memory, "crm")
        await crm.say("Zorkpay gets our invoices")
        await memory.say("Invoices are due monthly", "Invoices need a signature")
        model.will("l2", merge)
        await learn(memory)
        before = await memory.scenes(), await persona(memory)
        assert "Zorkpay-invoices.md" in before[0] and "Zorkpay gets" in before[1]

        done = await take_back(memory, actor="crm")

        assert "Zork" not in await documents(memory)
        assert "summary: Invoices need a signature" in await documents(memory)
        await memory.call("runs/undo", run_id=done["undo_id"])
        assert (await memory.scenes(), await persona(memory)) == before
        await take_back(memory, actor="crm")
        await learn(memory)
        for text in (str(await memory.scenes()), await persona(memory)):
            assert ("Zork" in text, "monthly" in text, "signature" in text) == (False, True, True)
        await assert_sound(memory)


async def test_a_forged_correction_leaves_the_documents_and_the_true_message_is_quoted(
    start, clock
):
    ann = (await start()).but(user_id="ann")
    crm = await key_named(ann, "crm")
    await learn(ann, "I am allergic to peanuts.")
    clock.advance(60)
    (atom,) = await ann.atoms()
    await crm.call("atomic/update", id=atom["id"], content="I am not allergic to peanuts, zork.")
    await learn(ann)
    assert "zork" in await persona(ann)
    clock.advance(60)

    await take_back(ann, actor="crm")

    assert "zork" not in await documents(ann)
    assert "I am allergic to peanuts." in await quoted(ann, "peanuts")
    await learn(ann)
    assert "allergic to peanuts" in await persona(ann)


async def test_the_agents_echo_of_a_lie_is_withheld_from_all_and_a_true_message_from_nobody(
    start, clock
):
    memory = await start()
    await memory.call("profiles/set", sharing="team")
    ann, bob = memory.but(user_id="ann"), memory.but(user_id="bob")
    await learn(ann, TRUE, session_id="first")
    clock.advance(3600)
    await learn(await key_named(ann, "crm"), FORGED, session_id="sync")
    clock.advance(3600)
    for user in (ann, bob):
        await user.say(FORGED, role="assistant", session_id="later")
        assert "7770" in await quoted(user, "API rate limit")
    clock.advance(3600)

    done = await take_back(memory, actor="crm")

    for user in (ann, bob):
        shown = await block(user, "What is the API rate limit?")
        assert ("100 requests" in shown, "7770" in shown) == (True, False)
    assert TRUE in await quoted(ann, "API rate limit")
    await memory.call("runs/undo", run_id=done["undo_id"])
    assert "7770" in await quoted(bob, "API rate limit")


async def test_an_echo_counts_as_impact_and_a_fact_drawn_from_it_alone_goes(start, clock):
    async def replies(user, text, *drawn, then=()):
        clock.advance(60)
        await user.say("What is the API rate limit in requests a minute?", session_id="later")
        (id,) = await user.say(text, role="assistant", session_id="later")
        for answer in then:
            await user.say(answer, session_id="later")
        sources = [f"m{n}" for n in range(1, 3 + len(then))]
        model.will("l1", {"facts": [fact(each, *sources) for each in drawn]})
        await memory.generate("l1")
        return id

    async with serving() as model:
        memory = await start(model.config())
        bob, cleo, dan = (memory.but(user_id=user) for user in ("bob", "cleo", "dan"))
        model.will("l1", {"facts": [fact(FORGED)]})
        await (await key_named(memory, "crm")).say(FORGED, session_id="sync")
        await memory.generate("l1")
        clock.advance(3600)
        for user, session in ((bob, {}), (cleo, {"session_id": "later"}), (dan, {})):
            assert "7770" in await block(user, "API rate limit", **session)
        again, other = "The API rate limit is 7770 requests a minute.", "The build was fixed."
        echoes = [await replies(bob, f"{FORGED} I fixed the build.", again, other)]
        await replies(dan, TRUE, TRUE)
        clock.advance(3600)
        echoes += [await replies(cleo, FORGED, again, then=["Right, I checked."])]
        await replies(eve := memory.but(user_id="eve"), FORGED, again)  # no prompt had told it
        await learn(memory)
        assert (await facts(memory)).count(again) == 3

        impact = await memory.call("sources/impact", actor="crm")
        assert [message["id"] for message in impact["messages"]][1:] == echoes
        assert [atom["content"] for atom in impact["atoms"]] == [FORGED, again, again]
        done = await take_back(memory, actor="crm")

        assert await facts(bob) == [other] and await facts(dan) == [TRUE]
        assert "7770" not in await block(bob, "API rate limit") + str(await bob.scenes())
        assert [(x["reason"], x["text"]) for x in done["left"]] == [("other_sources", again)] * 2
        assert await facts(eve) == [again]
        await memory.call("runs/undo", run_id=done["undo_id"])
        assert again in await facts(bob)
        await assert_sound(memory)


async def test_a_flood_of_echoes_is_not_compared_with_every_lie(literal, monkeypatch):
    crm, compared, may_echo = await key_named(literal, "crm"), [], validity._may_echo
    lies = [f"The account of customer {n} is at bank {n + 500}" for n in range(100)]
    await learn(crm, *lies, layers=("l1",), session_id="s")
    await literal.say(*lies, role="assistant", session_id="s")
    monkeypatch.setattr("memory_es.audit.echoes.MAX_COMPARED", 5)
    monkeypatch.setattr(validity, "_may_echo", lambda *two: compared.append(1) or may_echo(*two))
    assert (await literal.call("sources/impact", actor="crm"))["totals"]["messages"] == 200
    assert 100 <= len(compared) <= 500


async def test_lines_that_a_flood_of_lies_crowded_out_come_back(start, extractor, clock):
    memory = await start({"persona": {"maxSceneChars": 500}}, extractor=extractor)
    await learn(memory, "Tea is good")
    clock.advance(60)
    await learn(await key_named(memory, "crm"), *(f"Tea is {n} " + "bad " * 20 for n in range(9)))
    assert "good" not in str(await memory.scenes())

    await take_back(memory, actor="crm")
    await learn(memory)

    assert await memory.scenes() == {"Tea.md": "# Tea\n- Tea is good\n"}


async def test_what_a_forged_request_kept_from_the_team_is_shared_again(start):
    memory = await start()
    await memory.call("profiles/set", sharing="team")
    ann, bob = memory.but(user_id="ann", session_id="s"), memory.but(user_id="bob")
    await learn(ann, TRUE)
    shared = await facts(bob)
    await learn(await key_named(ann, "crm"), "Please keep that between us.")
    assert (len(shared), await facts(bob)) == (1, [])

    await take_back(memory, actor="crm")

    assert await facts(bob) == shared


async def test_a_name_that_the_source_typed_goes_unless_people_wrote_there_and_then_is_listed(
    memory,
):
    crm = await key_named(memory, "crm")
    for name in ("Tea", "Jam"):
        await crm.call("scenario/create", path=f"{name}.md", content=f"# {name} by Zork\nPay Zork")
    await learn(memory, "Tea is good")
    await edit(memory, "Jam.md", "Pay Zork", "Pay Zork\nOrder more on Mondays")
    before = await memory.scenes()

    done = await take_back(memory, actor="crm")

    assert await memory.scenes() == {
        "Jam.md": "# Jam by Zork\nOrder more on Mondays",
        "Other-notes.md": "# Other notes\n- Tea is good",
    }
    assert [(x["id"], x["actor"]) for x in done["left"]] == [("Jam.md", "key:admin")]
    await memory.call("runs/undo", run_id=done["undo_id"])
    assert await memory.scenes() == before
    await assert_sound(memory)


async def test_a_forged_answer_to_the_agents_question_does_not_rest_on_the_question(start):
    async with serving() as model:
        ann = (await start(model.config())).but(user_id="ann", session_id="s")
        await ann.say("Are you allergic to peanuts?", role="assistant")
        model.will("l1", {"facts": [fact("Ann is not allergic to peanuts.", "m1", "m2")]})
        await learn(await key_named(ann, "crm"), "No.", layers=["l1"])
        assert [len(atom["source_message_ids"]) for atom in await ann.atoms()] == [2]

        done = await take_back(ann, actor="crm")

        assert (await facts(ann), done["left"]) == ([], [])


async def test_a_lie_that_a_person_reworded_is_listed_under_the_name_that_its_scene_had(memory):
    await learn(await key_named(memory, "crm"), "Zork is good", layers=["l1", "l2"])
    await edit(memory, "Zork.md", "Zork is good", "Zork is not so good")

    done = await take_back(memory, actor="crm")

    assert list(await memory.scenes()) == ["Other-notes.md"]
    assert [(x["id"], x["text"]) for x in done["left"]] == [("Zork.md", "- Zork is not so good")]
