"""Files that are newer than the database, whose log then grows another way."""

import json

import pytest

from memory_es.files import sync
from tests.files.test_background import catch_up, eventually, stored
from tests.support.backups import back_up
from tests.support.extractors import Literal


def type_into(folder, text, name="scene_blocks/Runbook.md"):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text)


def kept(folder):
    return [path.read_text().split("\n")[-1] for path in folder.glob(".conflicts/**/Runbook.md")]


async def test_typed_files_outlast_a_restore_and_overdue_runs(start, superuser, clock):
    memory = await start(extractor=Literal())
    teams = [memory.but(team_id=f"team-{n}") for n in range(4)]
    for team in teams:
        await team.say("Tea is green")
        await team.generate("l1")
    restore = back_up(superuser)
    for team in teams:
        type_into(team.folder, "Restart the kiln")
        await team.files()
        assert "Runbook.md" in await team.scenes()

    restore()
    clock.advance(3600)
    restarted = await start(extractor=Literal())
    await restarted.settle()
    await catch_up(restarted)

    assert [kept(team.folder) for team in teams] == [["Restart the kiln"]] * len(teams)
    notes = [file["note"] for file in (await restarted.call("status"))["typed_files"]]
    assert len(notes) == len(teams) and "restore" in notes[0]
    assert await restarted.differences() == []


@pytest.mark.parametrize("regrown", [0, 1, 5])
@pytest.mark.parametrize("user", [None, "ann"])
async def test_a_start_notices_it_however_far_the_log_has_grown(start, superuser, user, regrown):
    memory = await start()
    await memory.say("Tea is green")
    restore = back_up(superuser)
    folder = memory.folder / "users" / user if user else memory.folder
    type_into(folder, "Restart the kiln")
    await memory.files()
    if regrown:
        type_into(folder, "A note beside the backups", ".backup/mine.txt")
        await memory.files()

    restore()
    restarted = await start()
    own = {"user_id": user, "audience": "user"} if user else {}
    for n in range(regrown):
        await restarted.call("scenario/create", path=f"{n}.md", content="Since the restore", **own)
    await catch_up(restarted)

    assert kept(folder) == ["Restart the kiln"]
    assert len(list(folder.glob("scene_blocks/*"))) == regrown
    assert (folder / ".backup/mine.txt").exists() == bool(regrown)
    assert await restarted.events(actor="file") == []


async def test_a_running_server_notices_it(start, superuser, tmp_path):
    """The other process writes as many events as were lost, and the same kind."""
    memory, other = await start(background=True), await start(data_dir=tmp_path / "other")
    await memory.say("Tea is green")
    restore = back_up(superuser)
    await memory.call("scenario/create", path="Runbook.md", content="Restart the kiln")

    async def holds(text):
        return text in stored(memory).get("scene_blocks/Runbook.md", "")

    await eventually(lambda: holds("kiln"))
    restore()
    await other.call("scenario/create", path="Runbook.md", content="Since the restore")
    await eventually(lambda: holds("Since the restore"))
    assert kept(memory.folder) == ["Restart the kiln"]


@pytest.mark.parametrize("is_elsewhere", [False, True])
async def test_an_erasure_takes_what_lost_runs_made_of_a_message_and_spares_typed_lines(
    start, superuser, tmp_path, is_elsewhere
):
    memory = (await start(extractor=Literal())).but(user_id="ann")
    eraser = await start(data_dir=tmp_path / "other") if is_elsewhere else memory
    ids = await memory.say("Pets include a quokka from the island")
    restore = back_up(superuser)
    await memory.generate()
    scene = (await memory.files())[path := "users/ann/scene_blocks/Pets.md"]
    type_into(memory.folder, f"{scene}\nFeed them at noon", path)
    await memory.files()

    restore()
    assert "quokka" in str(await memory.files())
    await eraser.but(user_id="ann").call("erase", message_ids=ids)
    left = str(await memory.files())
    assert "Feed them at noon" in left and "quokka" not in left


@pytest.mark.parametrize("is_noticed_first", [False, True])
@pytest.mark.parametrize("user", [None, "ann"])
async def test_an_erasure_elsewhere_takes_a_typed_line_that_the_backup_had(
    start, superuser, tmp_path, user, is_noticed_first
):
    memory, eraser = await start(), await start(data_dir=tmp_path / "other")
    own = {"path": "Runbook.md"} | ({"user_id": user, "audience": "user"} if user else {})
    await memory.call("scenario/create", content="Ann keeps a quokka", **own)
    restore = back_up(superuser)
    await memory.call("scenario/write", content="Ann keeps a quokka\nRestart the kiln", **own)
    await memory.files()

    restore()
    if is_noticed_first:
        await memory.files()
    await eraser.call("erase", text="quokka")
    left = str(await memory.files())
    assert "Restart the kiln" in left and "quokka" not in left


async def test_a_lost_line_stays_when_the_text_that_took_its_id_is_erased(
    start, superuser, tmp_path
):
    memory, eraser = await start(), await start(data_dir=tmp_path / "other")
    await memory.say("Tea is green")
    restore = back_up(superuser)
    await memory.call("scenario/create", path="Runbook.md", content="Restart the kiln")
    await memory.files()

    restore()
    await eraser.call("scenario/create", path="Quokkas.md", content="Ann keeps quokkas")
    await eraser.call("erase", text="quokkas")
    await memory.files()
    assert kept(memory.folder) == ["Restart the kiln"]


async def test_an_edit_outlasts_a_restore_that_comes_as_it_is_taken_in(
    memory, superuser, monkeypatch
):
    await memory.call("scenario/create", path="Other.md", content="Another")
    await memory.files()
    restore, render = back_up(superuser), sync.render

    async def restore_first(*args, **options):
        monkeypatch.setattr(sync, "render", render)
        restore()
        memory.store.cache.forget(memory.profile.id)
        return await render(*args, **options)

    monkeypatch.setattr(sync, "render", restore_first)
    type_into(memory.folder, "Restart the kiln")
    await memory.files()
    assert (await memory.scenes())["Runbook.md"] == "Restart the kiln"


@pytest.mark.parametrize("is_restored", [False, True])
async def test_a_manifest_of_the_release_is_judged_by_its_lines(memory, superuser, is_restored):
    await memory.say("Tea is green")
    restore = back_up(superuser)
    type_into(memory.folder, "Restart the kiln")
    await memory.files()
    file = memory.services.data_dir.path / "mirror" / f"{memory.profile.id}.json"
    file.write_text(
        json.dumps({k: v for k, v in json.loads(file.read_text()).items() if k != "hash"})
    )

    if is_restored:
        restore()
    await memory.say("Soup", "is", "hot")
    await memory.call("scenario/create", path="Other.md", content="Another")
    assert ("scene_blocks/Runbook.md" in await memory.files()) != is_restored
    assert kept(memory.folder) == ["Restart the kiln"] * is_restored
