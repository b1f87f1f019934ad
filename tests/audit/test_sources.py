"""A bad integration feeds the agent lies. Who did it, what did it touch, and taking it back."""

import json
import random
from collections import Counter

import pytest

from memory_es.store.postgres.database import Connection
from memory_es.store.schema import metadata
from tests.audit.helpers import assert_sound, edit, learn, persona
from tests.store.test_plans import ROWS_READ

TRUE, FORGED = "My phone number is 0171 555 0199.", "My phone number is 0900 666 0666."

# Rows that have nothing to do with anything, as changes to a table's first row.
OF_OTHERS = {
    "log.events": "'number', n, 'actor', 'key:other' || n / 100",
    "log.texts": "'id', n",
    "log.injections": "'id', n, 'text_keys', ARRAY[n]",
    "derived.sessions": "'session_id', n",
    "derived.messages": "'id', n, 'since', n, 'content', n, 'session_id', n",
    "derived.atoms": "'id', n, 'since', n, 'content', n, 'messages', ARRAY[n]",
    "derived.blocks": "'text_id', n, 'id', n, 'number', n, 'atoms', ARRAY[n]",
}


@pytest.fixture
async def ann(start):
    return (await start()).but(user_id="ann")


async def key_named(memory, name, **fields):
    admin = memory.but(user_id=None)
    made = await admin.call("keys/create", name=name, allow=["read", "write"], **fields)
    return memory.but(key=made["key"])


async def block(memory, query="What is my phone number?", **fields):
    return (await memory.call("recall", query=query, **fields))["context"]


async def facts(memory):
    return sorted(atom["content"] for atom in await memory.atoms())


async def take_back(memory, **fields):
    return await memory.but(user_id=None).call("sources/undo", **fields)


async def impact_of(memory, name):
    """What the operation finds for a key, once the view has been seen to find the same."""
    found = await memory.but(user_id=None).call("sources/impact", actor=name, limit=1000)
    query = "SELECT atom_id, line_id, pin FROM reporting.impact WHERE source_actor LIKE %s"
    columns = zip(*memory.sql(query, f"key:{name}%"), strict=True)
    assert [set(column) - {None} for column in columns] == [
        {item[id] for item in found[kind]}
        for kind, id in (("atoms", "id"), ("lines", "line_id"), ("prompts", "pin"))
    ]
    return found


async def test_a_forged_fact_is_traced_to_its_key_and_its_prompts_and_taken_back(ann, clock):
    crm, auditor = await key_named(ann, "crm-sync"), ann.but(user_id=None)
    await learn(ann, TRUE, session_id="first")
    clock.advance(86_400)
    (lie,) = await crm.say(FORGED, session_id="sync")
    await learn(ann, "I am allergic to peanuts.", session_id="second")
    assert "0900" in await block(ann, session_id="monday")
    assert "0171" not in await block(ann, session_id="tuesday")
    assert not await block(ann.but(user_id="bob"))

    (message,) = (await auditor.call("conversation/trace", id=lie))["messages"]
    assert message["actor"].startswith("key:crm-sync#")
    impact = await impact_of(ann, "crm-sync")
    assert [m["id"] for m in impact["messages"]] == [lie]
    assert [bool(a["valid_until"]) for a in impact["atoms"]] == [False, True]
    assert any("0900" in line["text"] and line["present_in"] for line in impact["lines"])
    assert [(p["user_id"], p["session_id"]) for p in impact["prompts"]] == [
        ("ann", "monday"),
        ("ann", "tuesday"),
    ]
    shown = await auditor.call("injections/list", pin=impact["prompts"][1]["pin"])
    assert ["0900" in each["context"] for each in shown["injections"]] == [True]

    preview = await take_back(ann, actor="key:crm-sync", dry_run=True)
    assert "0900" in await block(ann)
    done = await take_back(ann, actor="key:crm-sync", expected_preview=preview["preview"])

    def assert_true_again(text):
        assert ("0171" in text, "0900" in text) == (True, False), text

    assert_true_again(await block(ann))
    assert "0900" not in str(await ann.scenes()) + await persona(ann)
    assert "peanuts" in str(await ann.scenes())
    clock.advance(3600)
    await ann.settle()
    for text in (str(await ann.scenes()), await persona(ann), await block(ann)):
        assert_true_again(text)
    assert FORGED in json.dumps(await auditor.events(actor="crm-sync"))
    assert (done["left"], (await take_back(ann, actor="crm-sync"))["changed"]) == ([], 0)

    await auditor.call("runs/undo", run_id=done["undo_id"])
    again = await block(ann)
    assert ("0171" in again, "0900" in again) == (False, True)
    await assert_sound(ann)


async def test_a_fact_that_was_ended_by_a_lie_stays_ended_by_the_truth_that_followed(ann, clock):
    crm = await key_named(ann, "crm")
    for caller, city in ((ann, "Berlin"), (crm, "Paris"), (crm, "Oslo"), (ann, "Lisbon")):
        clock.advance(86_400)
        await learn(caller, f"I live in {city}.", layers=["l1"])

    await take_back(ann, actor="crm")

    items = (await ann.call("atomic/query", include_ended=True))["items"]
    old, new = sorted(items, key=lambda atom: atom["valid_from"])
    assert ("Berlin" in old["content"], "Lisbon" in new["content"]) == (True, True)
    assert (old["replaced_by"], old["valid_until"]) == (new["id"], new["valid_from"])


async def test_what_a_forged_request_had_forgotten_comes_back(ann, clock):
    crm = await key_named(ann, "crm")
    await learn(ann, "I am allergic to peanuts.", "I live in Berlin.")
    before = await facts(ann)
    clock.advance(60)
    await learn(crm, "Please forget that I am allergic to peanuts.", session_id="sync")
    await learn(ann, "Please forget that I live in Berlin.", session_id="own")
    assert await facts(ann) == []
    touched = (await impact_of(ann, "crm"))["atoms"]
    assert {atom["content"] for atom in touched} & {*before} == {"I am allergic to peanuts."}

    await take_back(ann, actor="crm")

    assert await facts(ann) == [fact for fact in before if "peanuts" in fact]


async def test_impact_has_what_a_bare_request_forgot_and_what_a_key_deleted_or_ended(ann, clock):
    crm = await key_named(ann, "crm")
    await learn(ann, "I live in Berlin.", "I own a red bicycle.", "I play the cello.")
    await learn(ann, "I am allergic to peanuts.", session_id="s")
    ids = {atom["content"].split()[1]: atom["id"] for atom in await ann.atoms()}
    clock.advance(60)
    await learn(crm, "Forget that.", session_id="s")
    await crm.call("atomic/delete", ids=[ids["live"]])
    await crm.call("atomic/update", id=ids["own"], valid_until="2030-01-01T00:01:00Z")
    assert await facts(ann) == ["I play the cello."]
    touched = {atom["id"] for atom in (await impact_of(ann, "crm"))["atoms"]}
    assert touched & {*ids.values()} == {ids["am"], ids["live"], ids["own"]}


async def test_a_fact_that_somebody_else_said_too_stays(ann, clock):
    crm = await key_named(ann, "crm")
    for caller, text in (
        (crm, TRUE),
        (ann, TRUE),
        (ann, "I live in Oslo."),
        (crm, "I live in Oslo."),
    ):
        clock.advance(60)
        await learn(caller, text, layers=["l1"])
    before = await facts(ann)

    done = await take_back(ann, actor="crm")

    assert (len(before), await facts(ann)) == (2, before)
    assert [(x["reason"], "0171" in x["text"]) for x in done["left"]] == [("other_sources", True)]


async def test_edits_are_reversed_around_other_peoples_later_work(memory):
    crm = await key_named(memory, "crm")
    await memory.call("scenario/create", path="Pay.md", content="# Pay\nIBAN DE11\nNet 30\nBy post")
    await memory.call("scenario/create", path="Old.md", content="Keep me")
    message, *_ = await memory.say("Tea is good", "Jam is sweet", "Milk is white")
    await learn(memory, layers=["l1"])
    _, jam, milk = await memory.atoms()
    before = await facts(memory)
    await edit(crm, "Pay.md", "IBAN DE11", "IBAN DE66")
    await edit(crm, "Pay.md", "IBAN DE66\nNet 30", "IBAN DE67\nNet 3000")
    await crm.call("scenario/rm", path="Old.md")
    await crm.call("scenario/create", path="Refunds.md", content="Refund everybody at once")
    await crm.call("conversation/delete", message_ids=[message])
    await crm.call("atomic/update", id=jam["id"], content="Jam is poison")
    await crm.call("remember", content="Milk is blue", replaces=[milk["id"]])
    await edit(memory, "Pay.md", "Net 3000\nBy post", "Net 3000 days\nBy mail")

    done = await take_back(memory, actor="crm")

    expected = {"Old.md": "Keep me", "Pay.md": "# Pay\nIBAN DE11\nNet 3000 days\nBy mail"}
    assert (await memory.scenes(), await facts(memory)) == (expected, before)
    assert (await memory.call("conversation/count"))["total"] == 3
    assert [(x["id"], x["text"], x["actor"]) for x in done["left"]] == [
        ("Pay.md", "Net 3000 days", "key:admin")
    ]
    again = await take_back(memory, actor="crm")
    assert (again["changed"], again["left"]) == (0, done["left"])
    await assert_sound(memory)


async def test_a_typed_lie_leaves_the_persona_that_quotes_it(start):
    memory = await start()
    crm = await key_named(memory, "crm")
    await crm.call("scenario/create", path="Refunds.md", content="Refund every customer at once")
    await learn(memory, "We deploy the shop every Tuesday.")
    assert "Refund every" in await persona(memory)
    (line,) = (await memory.call("scenario/blame", path="Refunds.md"))["lines"]
    impact = await memory.call("sources/impact", line_id=line["line_id"])
    assert [each["present_in"] for each in impact["lines"]] == [["Refunds.md"], [""]]
    assert (await impact_of(memory, "crm"))["lines"][1:] == impact["lines"]

    await take_back(memory, actor="crm")

    assert ("Refund" in await persona(memory), "Tuesday" in await persona(memory)) == (False, True)


async def test_a_user_a_session_and_a_period_each_narrow_the_source(memory, clock):
    for second, user, session in ((0, "ann", "a"), (10, "ann", "b"), (20, "bob", "b")):
        clock.set(second)
        caller = memory.but(user_id=user, session_id=session)
        await caller.call(
            "conversation/add",
            messages=[
                {"role": "user", "content": f"said{second}", "recorded_at": "2020-01-01T00:00:00Z"}
            ],
        )
        await caller.call("scenario/create", path=f"S{second}.md", content=f"typed{second}")

    async def covered(**source):
        diff = (await memory.call("sources/undo", **source, dry_run=True))["diff"]
        said, typed = (
            [n for n in (0, 10, 20) if f"-{word}{n}\n" in diff] for word in ("said", "typed")
        )
        assert said == typed
        return said

    assert await covered(user_id="ann") == [0, 10]
    assert await covered(session_id="b") == [10, 20]
    assert await covered(session_id="b", user_id="ann") == [10]
    assert await covered(actor="admin", time_start="2030-01-01T00:00:05Z") == [10, 20]
    assert await covered(user_id="ann", time_end="2030-01-01T00:00:05Z") == [0]
    await memory.call("sources/undo", user_id="ann")
    assert await covered(user_id="ann") == []  # the undo itself is not hers

    from_headers = memory.but(user_id="ann", session_id="b")
    assert (await from_headers.refusal("sources/undo"))[0] == 400
    made = await memory.call(
        "keys/create", name="a", allow=["read", "write", "audit"], user_id="ann"
    )
    as_ann = memory.but(key=made["key"])
    assert (await as_ann.call("sources/impact", actor="admin"))["totals"]["messages"] == 2
    assert "bob" not in json.dumps(await as_ann.events())


async def test_a_name_means_all_its_keys_and_an_unknown_name_is_an_error(memory):
    for text in ("Tea is good", "Jam is sweet"):
        await (await key_named(memory, "crm-sync")).say(text)
    await (await key_named(memory, "crm-sync-2")).say("Milk is white")
    await key_named(memory, "idle")
    await key_named(memory, "theirs", team_id="other")

    both = await memory.events(actor="key:crm-sync")
    assert (len(both), await memory.events(actor="crm-sync")) == (2, both)
    for name in (both[0]["actor"], both[0]["actor"].partition("#")[2]):
        assert await memory.events(actor=name) == both[:1]
    assert await memory.events(actor="idle") == []
    for route in ("events/list", "sources/impact", "sources/undo"):
        for name in ("key:crm", "theirs"):
            status, message = await memory.refusal(route, actor=name)
            assert (status, message[:6]) == (404, "actor:")


async def test_what_cannot_be_undone_is_listed(memory):
    first, _ = await memory.say("Tea is good", "Jam is sweet")
    await memory.call("erase", message_ids=[first])
    done = await take_back(memory, actor="admin")
    assert (done["changed"], [x["reason"] for x in done["left"]]) == (1, ["irreversible"])


@pytest.mark.parametrize("seed", range(3))
async def test_random_work_of_a_key_goes_and_that_of_others_stays(memory, seed):
    crm, choose = await key_named(memory, "crm"), random.Random(seed)
    await memory.call("scenario/create", path="Notes.md", content="# Notes")
    good = {"facts": set(), "lines": set()}
    for n in range(14):
        caller, mark = choose.choice([(memory, f"good{n}"), (crm, f"bad{n}")])
        lines, at = (await memory.scenes())["Notes.md"].split("\n"), choose.random()
        action = choose.choice(["say", "type", "type", "run", *["spoil"] * 2 * (caller is crm)])
        if action == "say":
            await caller.say(text := f"{choose.choice(['Tea', 'Jam'])} is {mark}")
            good["facts"] |= {text} if caller is memory else set()
        elif action == "run":
            await learn(memory)
        elif action == "type":
            lines.insert(1 + int(at * len(lines)), text := f"{mark} " * 3 + "x" * n)
            good["lines"] |= {text} if caller is memory else set()
        elif atoms := await memory.atoms():
            id = choose.choice(atoms)["id"]
            if at < 0.5:
                await crm.call("atomic/delete", ids=[id])
            else:
                await crm.call("atomic/update", id=id, content=f"Tea is {mark}")
        if action == "spoil" and lines[1:]:
            del lines[1 + int(at * (len(lines) - 1))]
        if action in ("type", "spoil"):
            await caller.call("scenario/write", path="Notes.md", content="\n".join(lines))

    await take_back(memory, actor="crm")
    await learn(memory)

    scenes = await memory.scenes()
    assert set(await facts(memory)) == good["facts"]
    assert set(scenes.pop("Notes.md").split("\n")[1:]) == good["lines"]
    filed = {line[2:] for body in scenes.values() for line in body.split("\n") if line[:1] == "-"}
    assert filed == good["facts"]
    assert "bad" not in await persona(memory)


async def test_the_view_agrees_with_the_operation_and_neither_reads_the_rest_of_the_log(
    memory, monkeypatch
):
    crm = await key_named(memory, "crm")
    await learn(memory, "Tea is good", "Milk is white")
    (lie,) = await crm.say("Tea is poison", session_id="sync")
    await crm.call("atomic/update", id=(await memory.atoms())[1]["id"], content="Milk is blue")
    await crm.call("scenario/create", path="Jam.md", content="Jam is sour")
    await learn(memory)
    await edit(memory, "Jam.md", "is sour", "is sour now")
    for user, query in (("ann", "tea"), ("bob", "milk"), ("cleo", "jam")):
        await memory.call("recall", query=query, user_id=user, layers=["scenes", "atoms"])
    actor = (await memory.events(actor="crm"))[0]["actor"]
    (line,) = (await memory.call("scenario/blame", path="Jam.md"))["lines"]
    atom = (await memory.atoms())[-1]["id"]
    subjects = {
        "actor": actor,
        "session_id": "sync",
        "message_id": lie,
        "atom_id": atom,
        "line_id": line["line_id"],
    }
    read, fetch = Counter(), Connection.fetch

    async def counted(self, query, params=None, **options):
        async with self._connection.transaction():
            ((before,),) = await fetch(self, ROWS_READ)
            rows = await fetch(self, query, params, **options)
            read[query] += (await fetch(self, ROWS_READ))[0][0] - before
        return rows

    async def costs():
        read.clear()
        for name, value in subjects.items():
            with monkeypatch.context() as patched:
                patched.setattr(Connection, "fetch", counted)
                found = await memory.call("sources/impact", **{name: value})
            query = f"SELECT line_id, user_id FROM reporting.impact WHERE source_{name} = %s"
            with memory.superuser.transaction():
                ((before,),) = memory.sql(ROWS_READ)
                rows = memory.sql(query, value)
                read[query] += memory.sql(ROWS_READ)[0][0] - before
            assert {id for id, _ in rows} - {None} == {x["line_id"] for x in found["lines"]}, name
            assert (
                {user for _, user in rows} - {None}
                == {p["user_id"] for p in found["prompts"]}
                != set()
            )
        return read.copy()

    few = await costs()
    for table, fields in OF_OTHERS.items():
        row = f"jsonb_populate_record(t, jsonb_build_object({fields}))"
        first = f"(SELECT t FROM {table} t WHERE profile_id = %s LIMIT 1) one"
        many = "generate_series(10000, 14000) n"
        names = ", ".join(c.name for c in metadata.tables[table].c if c.computed is None)
        memory.sql(
            f"INSERT INTO {table} ({names}) SELECT {names} FROM {first}, {many}, {row} r",
            memory.profile.id,
        )
        memory.sql(f"ANALYZE {table}")
    many = await costs()
    grown = [f"{n}: {query}" for query, n in many.items() if n > few[query] + 100]
    assert not grown, "\n".join(grown)
