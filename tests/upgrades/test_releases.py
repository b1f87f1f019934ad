"""What a release stored opens whole. The expected values are that release's own answers."""

import json

import pytest

from memory_es.store.log import checkpoints
from memory_es.store.log.transaction import Origin
from memory_es.store.log.verify import verify
from memory_es.store.postgres import migrate
from memory_es.store.queries import pins
from tests.server.proxy.provider import open_provider
from tests.upgrades import sample
from tests.upgrades.catalog import catalog


def known_fields(found, wanted):
    """`found` without the fields that later releases have added."""
    if isinstance(found, dict) and isinstance(wanted, dict):
        return {key: known_fields(found[key], wanted[key]) for key in wanted if key in found}
    if isinstance(found, list) and isinstance(wanted, list) and len(found) == len(wanted):
        return list(map(known_fields, found, wanted))
    return found


async def test_old_keys_get_the_same_messages_atoms_and_history(stored, release, start_upgraded):
    upgraded = await start_upgraded()
    for asked in release.answers:
        found = await upgraded.caller(asked["key"]).call(asked["route"], **asked["request"])
        if asked["route"] == "verify":  # check digits now follow the released word
            found["checkpoint"] = found["checkpoint"].rpartition(":")[0]
        assert asked | {"answer": known_fields(found, asked["answer"])} == asked

    assert (await upgraded.caller("revoked").refusal("scenario/ls"))[0] == 401
    assert (await upgraded.caller("bob").refusal("atomic/query", user_id="alice"))[0] == 403
    assert (await upgraded.caller("audit").refusal("remember", content="Tea"))[0] == 403


async def test_old_checkpoints_verify_and_a_replay_finds_no_difference(
    stored, release, start_upgraded
):
    memory = (await start_upgraded()).memory
    await memory.say("We moved the office to Bergen.", user_id="alice")
    assert await memory.generate("l1", "l2") == ["completed", "completed"]

    earlier = checkpoints.found_in(release.read("checkpoints.txt"))
    assert len(earlier) == 4
    for checkpoint in earlier:
        verdict = await verify(memory.store.db, checkpoint.profile_id, [checkpoint])
        assert verdict.problem is None
    assert await memory.differences() == []
    assert sample.ERASED not in str((memory.sql("TABLE log.texts"), await memory.files()))


@pytest.mark.parametrize("session", sample.PROXY_REQUESTS)
async def test_a_pinned_session_keeps_its_bytes_unless_they_are_anothers(
    stored, release, start_upgraded, session
):
    pin = release.pins[session]
    async with open_provider() as provider:
        proxy = {"openaiBaseUrl": f"{provider.url}/v1", "openaiApiKey": "unused"}
        caller = (await start_upgraded({"proxy": proxy})).caller(pin["key"])
        for headers in (pin["headers"], {"x-session-id": "new"}):
            await caller.http.post(pin["path"], json=pin["body"], headers=caller.headers | headers)
        pinned, new = (seen.body.decode() for seen in provider.seen)
    if session == "bob":  # his pin holds lines of Alice's
        assert "penicillin" in pin["forwarded"] and "penicillin" not in pinned
        assert "walnuts" in pinned
    else:
        assert pinned == pin["forwarded"] != new


async def test_the_old_files_are_not_taken_for_edits(upgraded, released_data_dir):
    memory, root = upgraded.memory, released_data_dir / "files"
    assert await memory.differences() == []  # the mirror has now looked at every profile
    for ids, edits in ((sample.TEAM, 1), (sample.PERSONAL, 0), (sample.NO_USERS, 0)):
        assert len(await upgraded.caller("audit", **ids).events(actor="file")) == edits
    assert list(root.rglob(".conflicts")) == []
    for path, text in upgraded.release.files.items():
        if "/ops|builder/" in path:
            assert (released_data_dir / path).read_bytes().decode() == text


async def test_an_edit_made_between_the_releases_is_taken_in(released_data_dir, start_upgraded):
    file = released_data_dir / "files/default/profiles/ops|builder/scene_blocks/Money.md"
    file.write_text(file.read_text().rstrip() + "\n- Round half to even.\n")
    memory = (await start_upgraded()).memory.but(**sample.NO_USERS)
    await memory.files()
    assert "- Round half to even." in (await memory.scenes())["Money.md"]
    assert len(await memory.events(actor="file")) == 1


def test_an_upgraded_database_has_the_schema_of_a_new_one(
    request, superuser, database_url, release
):
    new = catalog(superuser)
    request.getfixturevalue("released_data_dir")
    migrate.prepare(database_url)
    assert catalog(superuser) == new


async def test_impact_counts_all_of_the_releases_pins_and_so_does_its_view(upgraded):
    memory = upgraded.memory
    (pin, *_) = (await memory.call("injections/list", user_id="bob"))["injections"]
    (pin,) = (await memory.call("injections/list", pin=pin["pin"]))["injections"]
    line = {"line_id": pin["origins"][-1]["id"]}
    before = (await memory.call("sources/impact", **line))["totals"]["prompts"]
    _, event = await pins.read(memory.store.db, memory.profile, pin["pin"])

    async def pin_again(uow):
        for _ in range(1001):
            uow.emit(event)

    last = (await memory.store.write(memory.profile, Origin("key:admin", "old"), pin_again))[-1]
    found = await memory.call("sources/impact", **line, offset=before + 1000)
    assert found["totals"]["prompts"] == before + 1001 > 1001
    assert [prompt["pin"] for prompt in found["prompts"]] == [last.number]
    query = """SELECT count(DISTINCT pin) FROM reporting.impact
               WHERE profile_id = %s AND source_line_id = %s"""
    assert memory.sql(query, memory.profile.id, line["line_id"]) == [(before + 1001,)]


def test_the_upgrade_ends_the_sampling_of_salts(released_data_dir, database_url, superuser, citus):
    def is_sampled():
        superuser.execute("ANALYZE log.texts")
        query = "SELECT count(*) FROM pg_stats WHERE tablename ~ '^texts' AND attname = 'salt'"
        if citus:
            query = f"SELECT sum(result::int) FROM run_command_on_workers($${query}$$)"
        return superuser.execute(query).fetchone()[0] > 0

    superuser.execute("CREATE VIEW public.mine AS TABLE work.vectors")  # which is no obstacle
    assert is_sampled()
    migrate.prepare(database_url)
    assert not is_sampled()


def test_a_worker_can_join_after_the_upgrade(
    cluster_of_shards, released_data_dir, database_url, superuser
):
    migrate.prepare(database_url)
    with cluster_of_shards.turn():
        superuser.execute("SELECT citus_activate_node(%s, %s::int)", cluster_of_shards.nodes[1])


async def test_the_releases_pins_stay_listed(upgraded):
    forwarded = json.loads(upgraded.release.pins["bob"]["forwarded"])["messages"][0]["content"]
    auditor = upgraded.caller("audit", **sample.TEAM)
    await auditor.call("recall", query="deploy", user_id="bob")
    atoms = (await auditor.call("atomic/query", user_id="alice"))["items"]
    allergy = next(atom["id"] for atom in atoms if "penicillin" in atom["content"])
    for filters in ({"session_id": "proxied"}, {"atom_id": allergy}, {"path": "notes/Handbook.md"}):
        pin = (await auditor.call("injections/list", **filters))["injections"][0]
        assert (pin["context"], pin["user_id"], pin["requests"]) == (forwarded, "bob", 1)
    listed = (await auditor.call("injections/list", user_id="bob"))["injections"]
    assert [each["door"] for each in listed] == ["proxy", "recall"]
    newest = await auditor.call("injections/list", user_id="bob", time_order="desc", limit=1)
    rest = {"user_id": "bob", "time_order": "desc", "after": newest["next_after"]}
    assert (
        newest["injections"] + (await auditor.call("injections/list", **rest))["injections"]
        == listed[::-1]
    )

    (pin,) = (await auditor.call("injections/list", pin=pin["pin"]))["injections"]
    number = next(n for n, line in enumerate(forwarded.split("\n"), 1) if "penicillin" in line)
    (origin,) = (each for each in pin["origins"] if each["line"] == number)
    assert (
        allergy
        in (await auditor.call("sources/impact", line_id=origin["id"]))["lines"][0]["atom_ids"]
    )
