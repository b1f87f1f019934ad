"""What an erasure finds, what it spares, and what a confirmation stands for."""

import asyncio
import threading

import pytest

from memory_es.audit import erasure_search, phrases
from memory_es.domain.messages import MAX_MESSAGE_CHARS
from memory_es.store.postgres import database
from memory_es.store.queries.provenance import Provenance
from tests.audit.helpers import assert_sound, edit, key_for, learn, on_disk, traces
from tests.audit.test_retention import DAY, swept


async def said(memory, **fields):
    found = await memory.call("conversation/query", limit=100, **fields)
    return [message["content"] for message in found["messages"]][::-1]


async def test_erasing_ann_in_bobs_profile_leaves_hers_unless_it_is_included(memory):
    ann, bob = (memory.but(team_id=None, user_id=user) for user in ("ann", "bob"))
    for caller in (ann, bob, memory.but(user_id="ann"), memory.but(team_id="b", user_id="ann")):
        await caller.say("Hello")
    her = {"whole_user": True, "user_id": "ann"}

    report = await bob.call("erase", **her)

    assert (report["texts"], len(report["other_profiles"])) == (0, 3)
    assert await said(ann) == await said(bob) == ["Hello"]
    bound = await key_for(memory, "admin", team_id="acme")
    assert (await bound.call("erase", **her, dry_run=True))["other_profiles"] == []
    assert (await bob.refusal("erase", text="Hello", include_other_profiles=True))[0] == 400

    her |= {"include_other_profiles": True}
    preview = await memory.call("erase", **her, dry_run=True)
    assert [other["erasure"]["messages"] for other in preview["other_profiles"]] == [1, 1]
    await ann.say("More")
    assert (await memory.refusal("erase", **her, expected_preview=preview["preview"]))[0] == 409
    assert await said(memory, user_id="ann") == ["Hello"]
    preview = await memory.call("erase", **her, dry_run=True)
    await memory.call("erase", **her, expected_preview=preview["preview"])
    assert await memory.call("erase/profiles", user_id="ann") == {"profiles": [], "erased_in": 3}
    assert await said(bob) == ["Hello"]


async def test_a_preview_confirms_only_what_it_showed(memory):
    ann, her = memory.but(user_id="ann"), {"whole_user": True, "user_id": "ann"}
    await ann.say("One", "Two")
    her["expected_preview"] = (await ann.call("erase", **her, dry_run=True))["preview"]
    await memory.say("Unrelated", user_id="bob")
    assert (await ann.call("erase", **her))["messages"] == 2
    await ann.say("Three", "Four")
    assert (await ann.refusal("erase", **her))[0] == 409
    assert await said(ann) == ["Three", "Four"]


async def test_a_phrase_is_found_in_every_place_that_holds_text(literal):
    memory, number = literal, "0171 555 0199"
    await learn(memory, f"Phone is {number}", "Phone book has 0171 and 0199")
    await memory.say("Labelled", metadata={"phone": "0171\n555\n0199"})
    await memory.say(
        "." * (MAX_MESSAGE_CHARS - 7) + "0171 55", "5 0199", "The next", role="assistant"
    )
    await memory.call("scenario/create", path="a.md", content="Keep\n0171\n\n555 0199\nthis")
    await memory.call("recall", query="Who has 0171-555-0199?")
    await memory.files()
    (memory.folder / "notes.txt").write_text("Milk\n(0171) 555\n0199\nEggs\n")

    preview = await memory.call("erase", text="01715550199", dry_run=True)
    report = await memory.call("erase", text="01715550199", expected_preview=preview["preview"])

    for answer in (preview, report):
        assert [answer[n] for n in ("messages", "queries", "file_lines")] == [3, 1, 2]
    assert await said(memory) == ["Phone book has 0171 and 0199", "Labelled", "The next"]
    assert (await memory.scenes())["a.md"].split() == ["Keep", "this"]
    assert "Milk\nEggs\n" in on_disk(memory)
    assert traces(memory, "0171 55", "0171-", "0171\\\\n", "5 0199", "(0171") == []
    await assert_sound(memory)


async def test_a_name_takes_no_longer_word_not_even_at_a_cut(memory):
    kept = ["Planning with Joanna", "Anns Tasche", "." * (MAX_MESSAGE_CHARS - 2) + "Jo", "ann"]
    await memory.say(*kept, "Ann's bag")
    assert (await memory.call("erase", text="Ann", dry_run=True))["similar_words"] == ["anns"]
    assert (await memory.call("erase", text="Ann"))["similar_words"] == ["anns"]
    assert await said(memory) == kept


async def test_other_words_of_the_same_letters_stay_and_are_named(memory):
    await memory.say("My therapist moved", "They caught the rapist")
    await memory.call("scenario/create", path="a.md", content="Keep this")
    await memory.files()
    (memory.folder / "notes.txt").write_text("Therapist at 5\nNews: the rapist is in court\n")
    preview = await memory.call("erase", text="therapist", dry_run=True)
    assert preview["similar_words"] == ["the rapist"]
    assert [file["lines"] for file in preview["unjudged_files"]] == [[2]]
    assert (await memory.call("erase", text="therapist"))["similar_words"] == ["the rapist"]
    assert await said(memory) == ["They caught the rapist"]
    assert "the rapist is in court" in on_disk(memory) and "herapist" not in on_disk(memory)


async def test_the_search_is_off_the_event_loop_in_small_pages_and_before_the_lock(
    memory, monkeypatch
):
    await memory.say("-" * 80, *["word " * 200] * 30)
    await memory.call("scenario/create", path="a.md", content="typed word")
    await memory.call("recall", query="a word")
    seen, pages, split = [], [], phrases.words
    compare = erasure_search.PhraseSearch._compare_each

    def words(text):
        is_locked = bool(memory.store.writer._isolated)
        seen.append((text, threading.current_thread() is threading.main_thread(), is_locked))
        return split(text)

    monkeypatch.setattr(phrases, "words", words)
    monkeypatch.setattr(erasure_search, "PAGE_BYTES", 3000)
    monkeypatch.setattr("memory_es.store.off_loop.SMALL_LENGTH", 1000)
    monkeypatch.setattr(
        erasure_search.PhraseSearch,
        "_compare_each",
        lambda search, page: pages.append(sum(len(t.body) for t in page)) or compare(search, page),
    )
    await memory.call("erase", text="- - - - - - - - - - Forwarded by Ann", dry_run=True)

    stored = [each for each in seen if "word" in each[0]]
    assert not any(on_loop for _, on_loop, _ in stored)
    assert [text for text, _, is_locked in stored if is_locked] == ["a word"]
    assert sum(pages) > 30_000 and max(pages) < 3000 + 1000


async def test_many_rows_are_decoded_in_turns_of_the_event_loop(memory, monkeypatch):
    await memory.say(*map(str, range(25)), user_id="ann")
    decoded, rows_as = [0], database.rows_as

    def counted(kind, rows):
        decoded[-1] += len(rows)
        asyncio.get_running_loop().call_soon(decoded.append, 0)
        return rows_as(kind, rows)

    monkeypatch.setattr(database, "ROWS_PER_TURN", 10)
    monkeypatch.setattr(database, "rows_as", counted)
    assert len(await Provenance(memory.store.db, memory.profile).messages(user="ann")) == 25
    assert max(decoded) == 10


async def test_what_is_said_during_the_search_goes_too(memory, monkeypatch):
    advance, loop = erasure_search.PhraseSearch.advance, asyncio.get_running_loop()

    async def then_more(search, db, head):
        await advance(search, db, head)
        if not memory.store.writer._isolated:  # the profile is not locked yet
            asyncio.run_coroutine_threadsafe(memory.say("Another quokka"), loop).result()

    await memory.say("A quokka")
    monkeypatch.setattr(erasure_search.PhraseSearch, "advance", then_more)
    assert (await memory.call("erase", text="quokka"))["messages"] == 2


async def test_a_remembered_atom_takes_the_message_that_was_written_for_it(memory):
    atom = (await memory.call("remember", content="The locker code is quokka"))["atom_id"]
    await memory.call("atomic/update", id=atom, content="The locker code is wombat")
    report = await memory.call("erase", atom_ids=[atom])
    assert (report["messages"], report["source_message_ids"]) == (1, [])
    assert "quokka" not in (await memory.call("recall", query="locker code"))["context"]
    assert traces(memory, "quokka", "wombat") == []


async def test_others_lines_and_questions_stay_and_those_in_doubt_are_named(literal):
    memory, hers = literal, "Billing needs make test before Ann merges it"
    await learn(memory, hers, user_id="ann", audience="team")
    await memory.call("recall", query="Billing needs make test?", user_id="bob")
    files = await memory.files()
    his = ["make test", "## Billing", "Buy milk", "Billing needs make lint before Bob merges it"]
    await memory.call("scenario/write", path="Billing.md", content="Other")
    typed = "\n".join([files["scene_blocks/Billing.md"].rstrip(), *his])
    (memory.folder / "scene_blocks/Billing.md").write_text(typed)
    (memory.folder / "todo.txt").write_text("# Billing\nmine")
    (memory.folder / "todo.db").write_bytes(f"\0\n{hers}\n\0".encode())

    report = await memory.call("erase", whole_user=True, user_id="ann")

    files = await memory.files()
    copy, database, todo = report["unjudged_files"]
    lines = files[copy["path"]].split("\n")
    assert lines[-4:] == his and hers not in files[copy["path"]]
    assert {his[0], his[1], his[3]} <= {lines[n - 1] for n in copy["lines"]} - {his[2]}
    assert (todo, files["todo.txt"]) == ({"path": "todo.txt", "lines": [1]}, "# Billing\nmine")
    assert (database, files["todo.db"]) == ({"path": "todo.db", "lines": []}, f"\0\n{hers}\n\0")
    assert report["queries"] == 0


@pytest.mark.parametrize("by", [{"whole_user": True, "user_id": "ann"}, {"text": "quokka"}])
async def test_a_line_typed_in_the_place_of_hers_goes_only_if_it_repeats_her(literal, by):
    memory, bob = literal, literal.but(user_id="bob")
    hers = ["Billing runs on quokka servers", "Billing closes with the quokka audit in May"]
    await learn(memory, *hers, user_id="ann", audience="team")
    await edit(bob, "Billing.md", hers[0], his := "Billing questions go to Carol")
    await edit(bob, "Billing.md", "quokka audit in May", "wombat audit in May")
    await edit(bob, "Billing.md", "closes with the wombat", "skips the wombat")

    report = await memory.call("erase", **by)

    ((path, body),) = (await bob.scenes()).items()
    assert (body.strip(), report["unjudged_scenes"]) == (f"- {his}", [path])
    assert his in (await bob.call("recall", query="billing questions"))["context"]
    assert traces(memory, "quokka", "wombat") == []
    assert "ann" not in (await memory.call("users/list"))["user_ids"]
    await assert_sound(memory)


async def test_a_retyped_line_whose_source_has_expired_is_named_and_stays_out_of_prompts(
    start, extractor, clock
):
    memory = await start({"retention": {"deletedDays": 1}}, extractor=extractor)
    await learn(memory, "Billing runs on quokka servers", user_id="ann", audience="team")
    await edit(memory, "Billing.md", "runs on quokka servers", "gives me migraines")
    await memory.call("atomic/delete", user_id="ann", ids=[(await memory.atoms())[0]["id"]])
    clock.advance(2 * DAY)
    await swept(memory)
    assert (await memory.call("erase", whole_user=True, user_id="ann"))["unjudged_scenes"]
    assert "migr" not in (await memory.call("recall", query="billing migraines"))["context"]


async def test_a_retyped_line_that_was_hidden_stays_hidden(literal):
    memory, ann = literal, literal.but(user_id="ann")
    await learn(ann, "Billing runs on quokka servers", audience="team")
    await edit(ann, "Billing.md", "runs on quokka servers", "gives me migraines")
    await ann.call("atomic/update", id=(await ann.atoms())[0]["id"], audience="user")
    assert (await memory.call("erase", whole_user=True, user_id="ann"))["unjudged_scenes"]
    assert "migraines" not in str(await memory.but(user_id="bob").scenes())


async def test_elsewhere_a_folder_goes_whole_only_while_its_user_is_erased(start, memory, tmp_path):
    other = await start(data_dir=tmp_path / "other")
    for ann in (memory.but(team_id=None, user_id="ann"), memory.but(user_id="ann")):
        await ann.call("scenario/create", path="a.md", content="Old", audience="user")
        await ann.files()
        await other.but(**{"team_id": None} | ann.ids).call("erase", whole_user=True, user_id="ann")
        await ann.say("I am back")
        draft = ann.folder / ("draft.txt" if ann.profile.personal else "users/ann/draft.txt")
        draft.write_text("Typed since")
        await ann.files()
        assert draft.read_text() == "Typed since"


async def test_an_erased_user_is_not_listed_until_they_are_back(literal):
    memory, own = literal, literal.but(team_id=None, user_id="zelda")

    async def listed():
        routes = [("status", {}), ("profiles/list", {}), ("users/list", {"limit": 2})]
        answers = [str(await memory.call(route, **fields)) for route, fields in routes]
        await memory.files(), await own.files()
        return ["zelda" in text for text in (*answers, str([*own.folder.parent.rglob("*")]))]

    await learn(own, "Tea is good")
    await learn(memory, "Tea is good", user_id="zelda")
    await memory.say("Hello", user_id="zed", session_id="s")
    await memory.call("conversation/delete", user_id="zed", session_ids=["s"])
    assert await listed() == [True] * 4

    await memory.call("erase", whole_user=True, user_id="zelda", include_other_profiles=True)

    assert await listed() == [False] * 4
    assert await memory.call("users/list", limit=1) == {"user_ids": ["zed"], "next_after": None}
    assert (await memory.call("status"))["unshared_profiles"] == []
    await assert_sound(own)
    await memory.say("Back", user_id="zelda")
    await own.say("Back")
    assert await listed() == [True, True, True, False]
