import io
import json
import zipfile

import pytest
from msgspec.structs import replace

from memory_es.domain.errors import Forbidden, NotFound
from memory_es.domain.keys import ADMIN
from memory_es.transfer.whole_user import sections
from memory_es.transfer.whole_user.writing import whole_user_zip
from tests.upgrades.conftest import (  # noqa: F401
    release,
    released_data_dir,
    start_upgraded,
    upgraded,
)

ACME = "1-acme-builder"


async def exported(memory, user="ben", key=ADMIN):
    content = b"".join(await whole_user_zip(memory.services, key, "default", user))
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def records(files, section, folder=ACME):
    return [json.loads(line) for line in files[f"{folder}/{section}.jsonl"].splitlines()]


async def test_it_holds_all_of_a_user_and_nothing_that_is_hidden_from_them(literal, monkeypatch):
    monkeypatch.setattr(sections, "SMALL_PAGE", 2)
    ben, ann = literal.but(user_id="ben"), literal.but(user_id="ann")
    await ben.say("Soup is at noon", session_id="lunch", metadata={"app": "canteen"})
    await ben.say("Deploys are on Mondays", audience="team")
    await ben.say("Locker code is marmot")
    await ann.say("Deploys need zebra", audience="team")
    await ann.say("Soup makes zebra ill")
    await literal.generate()
    atoms = {atom["content"]: atom["id"] for atom in await literal.atoms()}
    await ben.call("atomic/update", id=atoms["Soup is at noon"], content="Soup is at one")
    await literal.generate()
    assert "zebra" in (await ben.call("recall", query="Deploys"))["context"]
    await ann.call("atomic/update", id=atoms["Deploys need zebra"], audience="user")
    shown = [(await ben.call("recall", query=q))["context"] for q in ("Soup", "Lunch", "Tea")]
    await ann.call("recall", query="zebra")
    await ben.call("conversation/delete", message_ids=await ben.say("Regret\n2030 \x1b[2J"))
    await ben.call("scenario/create", path="Gone.md", content="A draft", audience="user")
    await ben.call("scenario/rm", path="Gone.md")
    await ben.call("erase", text="marmot")
    await ben.but(team_id=None).say("In my own profile")
    await ben.but(team_id="ops").call("core/write", content="Only a persona", audience="user")
    await ben.but(instance="eu").say("Another ben, a zebra")
    await ann.but(team_id="others").say("zebra")

    files = await exported(literal)

    assert "zebra" not in str(files) and "marmot" not in str(files)
    folders = [profile["folder"] for profile in json.loads(files["index.json"])["profiles"]]
    assert folders == [ACME, "2-ops-builder", "3-personal-builder"]
    assert [
        (m["content"][:7], m["metadata"], m["deleted"]) for m in records(files, "messages")
    ] == [
        ("Soup is", {"app": "canteen"}, False),
        ("Deploys", {}, False),
        ("Regret\n", {}, True),
    ]
    assert [[v["content"] for v in atom["history"]] for atom in records(files, "atoms")] == [
        ["Soup is at noon", "Soup is at one"],
        ["Deploys are on Mondays"],
    ]
    lines = {(n["text"], n["path"], n["audience"], n["current"]) for n in records(files, "lines")}
    assert lines >= {
        ("- Soup is at noon", "Soup.md", "user", False),
        ("- Soup is at one", "Soup.md", "user", True),
        ("- Deploys are on Mondays", "Deploys.md", "team", True),
    }
    documents = records(files, "documents")
    present = {d["path"]: d["content"] for d in documents if d["current"]}
    assert present["Soup.md"] == (await ben.scenes())["Soup.md"] and present[None]
    assert [d["content"] for d in documents if d["path"] == "Gone.md"] == ["A draft", ""]
    recalls = records(files, "recalls")
    assert [r["query"] for r in recalls] == ["Deploys", "Soup", "Lunch", "Tea"]
    assert recalls[0]["context"] is None
    assert all("Soup is at one" in text for text in (shown[0], recalls[1]["context"]))
    assert records(files, "documents", folders[1])[0]["content"] == "Only a persona"

    assert (
        "user, session lunch, app: canteen\n    Soup is at noon\n" in files[f"{ACME}/messages.txt"]
    )
    assert "deleted\n    Regret\n    2030 \\x1b[2J\n" in files[f"{ACME}/messages.txt"]
    assert "changed, app: canteen\n    Soup is at one\n" in files[f"{ACME}/atoms.txt"]
    assert "you may no longer see" in files[f"{ACME}/recalls.txt"]
    assert "3 messages, 2 atoms" in files["README.txt"]


async def test_a_key_exports_only_what_it_covers(memory):
    for team in ("acme", "../../rival", None):
        await memory.but(user_id="ben", team_id=team).say(f"Said in {team}")
    assert "1-_rival-builder/messages.txt" in await exported(memory)
    for binding, said in (({"team": "acme"}, 1), ({"user": "ben"}, 3)):
        assert str(await exported(memory, key=replace(ADMIN, **binding))).count("Said") == 2 * said
    for binding in ({"user": "ann"}, {"instance": "eu"}, {"allow": ("read", "write")}):
        with pytest.raises(Forbidden):
            await exported(memory, key=replace(ADMIN, **binding))
    with pytest.raises(NotFound):
        await exported(memory, "nobody")


async def test_the_releases_mixed_scenes_give_each_user_their_own_lines(upgraded):  # noqa: F811
    alices = await exported(upgraded.memory, "alice")
    assert any("penicillin" in text for name, text in alices.items() if "lines" in name)
    assert "penicillin" not in str(await exported(upgraded.memory, "bob"))


async def test_the_command(memory, installation, tmp_path):
    await memory.but(user_id="ben").say("Soup is at noon")
    await memory.but(user_id="ben", instance="eu").say("Tea is at four")
    plain = installation.run("export", tmp_path / "plain", "--user", "ben", check=False)
    assert (
        plain.returncode == 1 and "acme|builder" in plain.stderr and "--whole-user" in plain.stderr
    )

    done = installation.run("export", tmp_path / "ben", "--user", "ben", "--whole-user")
    assert "1 profile" in done.stdout and "--instance eu" in done.stderr
    file = tmp_path / "ben" / ACME / "messages.txt"
    assert "Soup is at noon" in file.read_text() and file.stat().st_mode & 0o777 == 0o600


async def test_what_was_erased_leaves_no_empty_entries(literal):
    ben = literal.but(user_id="ben")
    await ben.say("Soup is at noon")
    await literal.generate()
    await ben.call("scenario/create", path="Typed.md", content="A draft", audience="user")
    await ben.call("recall", query="Soup")
    await ben.call("erase", whole_user=True, user_id="ben")
    with pytest.raises(NotFound):
        await exported(literal)

    await ben.call("scenario/create", path="New.md", content="Afterwards", audience="user")
    await ben.call("scenario/rm", path="New.md")
    listed = records(await exported(literal), "documents")
    assert [(r["path"], r["removed"]) for r in listed] == [("New.md", False), ("New.md", True)]
