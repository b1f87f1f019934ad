import json
import random
import re
from datetime import timedelta
from importlib.resources import files

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

from memory_es.domain.audience import TEAM
from memory_es.domain.events import BlocksRetired
from memory_es.domain.scenes import body_of, cited
from memory_es.pipeline.builtin.formatting import escape_markdown
from tests.pipeline.builtin.in_memory import START, InMemoryProfile

LEDGER = [
    "Ledgerline sends the statements.",
    "Ledgerline is owned by Priya.",
    "Ledgerline has 40 tenants.",
]
VOCABULARY = "the Ledgerline Orion puppy deploy invoice run harbor 对账 数据库 it # <b> C++"
MARKUP = [
    "# Not a heading",
    "1. not a list",
    "> not a quote",
    "---",
    "![x](http://example.com/x.png) and [y](z)",
    "<script>alert(1)</script> </user-persona> `<b>`",
    "**a** _b_ ~~c~~ &amp; \\* ``` snake_case",
    "[ref]: http://example.com",
]


def home(profile, words):
    (path,) = [path for path, body in profile.bodies.items() if words in body]
    return path


def everything(profile):
    return " ".join(
        f"{path} {s.revision.summary.text} {s.body}" for path, s in profile.scenes.items()
    )


@pytest.mark.parametrize("step_by_step", [True, False])
async def test_the_demo_gives_the_same_main_scenes_however_it_arrives(step_by_step):
    profile = InMemoryProfile()
    demo = json.loads(files("memory_es").joinpath("cli/demo_conversation.json").read_bytes())
    for session in demo["sessions"]:
        for said in session["messages"]:
            if said["role"] == "user":
                await profile.say(said["content"], at=START - timedelta(days=session["days_ago"]))
            if step_by_step and profile.changed:
                await profile.consolidate()
    await profile.consolidate()

    assert home(profile, "Deploys happen on Thursdays") == "Deploys-and-releases.md"
    assert home(profile, "We chose Alembic") == "Databases.md"
    assert home(profile, "goes live next Tuesday") == "Billing-service.md"
    assert home(profile, "We picked Stripe") == "Stripe.md"
    assert home(profile, "对账服务每天凌晨两点运行") == "对账服务.md"
    assert all(scene.revision.summary.atoms for scene in profile.scenes.values())
    assert "sk-demo" not in everything(profile)
    persona = body_of(await profile.persona())
    assert len(persona) <= 2000
    assert all(words in persona for words in ("Never store money", "vegetarian", "goes live"))


async def test_a_scene_reads_as_a_dated_list():
    profile = InMemoryProfile()
    profile.add_atom("I adopted a puppy yesterday.", "episodic")
    profile.add_atom("The vet comes on Fridays.")
    await profile.consolidate()
    assert profile.bodies == {
        "Pets.md": "# Pets\n\n- 2025-03-09: I adopted a puppy yesterday.\n"
        "- 2025-03-09: The vet comes on Fridays.\n"
    }


async def test_a_topic_emerges_and_its_lines_keep_their_origin():
    profile = InMemoryProfile()
    profile.add_atom(LEDGER[0])
    await profile.consolidate()
    before = profile.scenes["Other-notes.md"]
    for text in LEDGER[1:]:
        profile.add_atom(text)
    await profile.consolidate()
    (after,) = profile.scenes.values()
    assert (after.revision.path, after.revision.id, after.revision.heat) == (
        "Ledgerline.md",
        before.revision.id,
        2,
    )
    assert before.blocks[2] in after.blocks
    assert "Ledgerline" in profile.atoms[after.blocks[0].atoms[0]].content


async def test_other_scenes_are_left_as_they_are():
    profile = InMemoryProfile()
    await profile.say("I have two cats.", "Deploys happen on Thursdays.")
    await profile.consolidate()
    pets = profile.scenes["Pets.md"]
    await profile.say("The rollback takes two minutes.")
    await profile.consolidate()
    assert profile.scenes["Pets.md"] == pets


async def test_scenes_and_persona_keep_the_users_language():
    profile = InMemoryProfile()
    await profile.say("我每周三去游泳", "不要在周五上线", "账单服务下周迁移到新机房")
    await profile.consolidate()
    text = everything(profile).replace(".md", "") + body_of(await profile.persona())
    assert "我每周三去游泳" in text
    assert not re.search("[A-Za-z]", text)


@pytest.mark.parametrize("typed", [(), ("My own line.",)])
async def test_a_corrected_or_deleted_atom_leaves_title_summary_and_body(typed):
    profile = InMemoryProfile()
    first, *others = [profile.add_atom(text) for text in LEDGER]
    await profile.consolidate()
    if typed:
        profile.type_into("Ledgerline.md", *typed)
    profile.correct(first, "The statements go out by post.")
    for id in others:
        profile.delete(id)
    await profile.consolidate()
    assert "Ledgerline" not in everything(profile)
    assert "by post" in profile.scenes[home(profile, "by post")].revision.summary.text


async def test_a_handwritten_scene_gets_the_lines_on_its_topic_and_keeps_its_text():
    profile = InMemoryProfile()
    profile.type_into("ledgerline.md", "Ask Priya first.")
    profile.type_into("notes.md", "# Notes", "Mine.")
    profile.add_atom(LEDGER[0])
    profile.add_atom("The kettle is broken.")
    await profile.consolidate()
    assert profile.bodies["ledgerline.md"] == f"Ask Priya first.\n\n- 2025-03-09: {LEDGER[0]}"
    assert profile.bodies["notes.md"] == "# Notes\nMine."


async def test_a_full_profile_keeps_learning():
    profile = InMemoryProfile(max_scenes=1, max_scene_chars=300)
    profile.add_atom("Never deploy on Fridays.", "instruction", -1)
    for n in range(20):
        profile.add_atom(f"We chose vendor number {n} for the warehouse.", "episodic", 89)
    await profile.consolidate()
    profile.add_atom("The kettle is broken.", priority=55)
    await profile.consolidate()
    (body,) = profile.bodies.values()
    assert "Never deploy" in body
    assert "kettle" in body
    assert any(isinstance(event, BlocksRetired) for event in profile.events)


async def test_scenes_that_a_model_wrote_are_only_added_to():
    profile = InMemoryProfile(max_scenes=1)
    id, editor = profile.add_atom(LEDGER[0]), profile.editor()
    editor.add(editor.create("How statements go out", [id]), "They come from Ledgerline.", [id])
    profile.commit(editor)
    (before,), profile.changed = profile.bodies.values(), []
    profile.add_atom("I have two cats.")
    await profile.consolidate()
    assert list(profile.bodies.values()) == [f"{before}\n- 2025-03-09: I have two cats.\n"]


async def test_a_lower_limit_merges_scenes_and_loses_no_line():
    profile = InMemoryProfile()
    await profile.say("I have two cats.", "Deploys happen on Thursdays.", "We chose PostgreSQL.")
    await profile.consolidate()
    assert len(profile.scenes) == 3
    profile.rules = replace(profile.rules, max_scenes=1)
    profile.add_atom("The kettle is broken.")
    await profile.consolidate()
    (scene,) = profile.scenes.values()
    assert (set(cited(scene.blocks)), scene.revision.heat) == (set(profile.atoms), 4)


async def test_lines_name_their_user_once_there_are_several():
    profile = InMemoryProfile()
    profile.add_atom("I have two cats.", priority=70, user="ann")
    await profile.consolidate()
    profile.add_atom("I have a dog.", priority=70, user="bob")
    await profile.consolidate()
    for text in (profile.bodies["Pets.md"], body_of(await profile.persona())):
        assert "ann: I have two cats." in text
        assert "bob: I have a dog." in text


@pytest.mark.parametrize("text", MARKUP)
async def test_an_atom_stays_text(text):
    profile = InMemoryProfile()
    profile.add_atom(text)
    await profile.consolidate()
    (body,) = profile.bodies.values()
    markdown = MarkdownIt().enable("strikethrough")
    for scene in (body, body_of(await profile.persona()), escape_markdown(text, 200)):
        *_, last = [token for token in markdown.parse(scene) if token.type == "inline"]
        assert [child.type for child in last.children] == ["text"]
        assert last.children[0].content.endswith(text)
        assert "<" not in scene


async def test_the_persona_is_asked_for_by_what_belongs_in_it():
    profile = InMemoryProfile()
    await profile.say("I saw a heron in the park yesterday.")
    assert not await profile.consolidate()
    await profile.say("Always answer in French.")
    assert await profile.consolidate()


async def test_handwritten_scenes_alone_give_a_persona():
    profile = InMemoryProfile()
    profile.type_into("billing.md", "# Billing", "", "Priya owns it.")
    profile.type_into("empty.md")
    persona = body_of(await profile.persona())
    assert "- Billing: Priya owns it." in persona
    assert "- empty" in persona


@pytest.mark.parametrize("seed", range(12))
async def test_any_history_keeps_the_limits_the_citations_and_peoples_lines(seed):
    rng = random.Random(seed)
    profile = InMemoryProfile(
        max_scenes=rng.choice([1, 2, 4, 15]), max_scene_chars=rng.choice([200, 600, 4000])
    )
    words = VOCABULARY.split()
    typed = []

    def sentence():
        return " ".join(rng.choices(words, k=rng.choice([1, 3, 6, 150])))

    for step in range(25):
        for _ in range(rng.choice([1, 1, 2, 12])):
            kind = rng.choice(["persona", "episodic", "instruction", "work_fact"])
            profile.add_atom(
                sentence(), kind, rng.choice([-1, 40, 60, 85]), rng.choice(["ann", "bob"])
            )
        if rng.random() < 0.3:
            profile.correct(rng.choice(list(profile.atoms)), sentence())
        for id in rng.sample(list(profile.atoms), rng.choice([0, 0, 1, len(profile.atoms) - 1])):
            profile.delete(id)
        if rng.random() < 0.15:
            typed.append(f"Typed in step {step}.")
            profile.type_into(rng.choice([*profile.scenes, "orion.md"]), typed[-1])
        await profile.consolidate()

        scenes = list(profile.scenes.values())
        assert sum(not scene.revision.by_person for scene in scenes) <= profile.rules.max_scenes
        assert sorted(b.text for s in scenes for b in s.blocks if b.by_person) == sorted(typed)
        lines = [b for s in scenes for b in s.blocks if b.text.startswith("- ")]
        assert len(cited(lines)) == len(lines)
        for scene in scenes:
            made = [block for block in scene.blocks if block.text and not block.by_person]
            assert sum(len(block.text) + 1 for block in made) <= profile.rules.max_scene_chars
            assert set(cited([scene.revision.summary, *made])) <= profile.atoms.keys()
            assert scene.revision.summary.text or not any(b in lines for b in made)
        if scenes:
            assert 20 < len(body_of(await profile.persona())) <= 2000


async def test_the_current_focus_holds_nothing_stale_or_trivial():
    profile = InMemoryProfile()
    await profile.say(
        "We chose Alembic for schema migrations.",
        "I am rehearsing the billing migration on the staging cluster.",
        "The Stripe audit in Frankfurt is tomorrow.",
        "My sister Ana is getting married in Porto in 8 weeks.",
        "someone microwaved fish",
        "We met at the Ghent jazz festival in 2011.",
    )
    await profile.consolidate()

    async def focus(days):
        persona = body_of(await profile.persona(START + timedelta(days=days)))
        assert "Alembic" in persona
        lines = persona.partition("## Current focus")[2]
        return [w for w in ("rehearsing", "audit", "married", "fish", "jazz") if w in lines]

    assert await focus(1) == ["rehearsing", "audit", "married"]
    assert await focus(2) == ["rehearsing", "married"]
    assert await focus(40) == ["married"]
    assert await focus(60) == []


async def test_a_teams_persona_is_about_the_team():
    profile = InMemoryProfile()
    await profile.say("We prefer PostgreSQL for new services.")
    await profile.consolidate()
    assert body_of(await profile.persona(audience=TEAM)).startswith("# Team\n\n## Background")
    assert body_of(await profile.persona()).startswith("# Persona\n\n## Traits")


async def test_a_verb_is_no_title():
    profile = InMemoryProfile()
    for thing in ("odds", "mean", "variance", "median", "spread"):
        profile.add_atom(f"Calculate the {thing} by hand.")
    await profile.consolidate()
    assert list(profile.scenes) == ["Other-notes.md"]
