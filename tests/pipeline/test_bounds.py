"""A run takes on only so many bytes and atoms, and later runs do the rest."""

from asyncio import Event
from collections import Counter

import pytest

from memory_es.domain import atoms
from memory_es.pipeline import bounds, l2
from memory_es.pipeline.extractor import Fact
from memory_es.pipeline.scheduler import Scheduler
from memory_es.store import pacing
from memory_es.store.queries import backlog
from tests.audit.helpers import assert_sound
from tests.support.extractors import Literal


class Observed(Literal):
    """Each part of a message is a fact. It notes what each run was given."""

    def __init__(self, **limits):
        super().__init__(**limits)
        self.given = {"l1": {}, "l2": {}, "l3": {}}

    def _note(self, run, texts):
        self.given[run.layer].setdefault(run.id, []).extend(texts)

    def runs(self, layer):
        return list(self.given[layer].values())

    async def extract(self, run, messages):
        self._note(run, (message.content for message in messages))
        await self._interlude(run)
        return [Fact(p, "episodic", 50, (m.id,)) for m in messages for p in m.content.split("; ")]

    async def consolidate(self, run, bench, new):
        self._note(run, (atom.content for atom in new))
        return await super().consolidate(run, bench, new)

    async def write_persona(self, run, sources):
        self._note(run, (scene.revision.path for scene in sources.scenes))
        return await super().write_persona(run, sources)


@pytest.fixture
def extractor():
    return Observed()


def facts(name, count, length=100):
    return [f"{name} {n} ".ljust(length, "x") for n in range(count)]


async def stored(memory):
    return sorted(atom["content"] for atom in await memory.atoms())


async def test_l1_reads_so_many_bytes_and_shares_them_among_sessions(
    literal, extractor, monkeypatch
):
    monkeypatch.setattr(bounds, "MESSAGE_BYTES", 600)
    monkeypatch.setattr(bounds, "MIN_SESSION_BYTES", 200)
    said = {name: facts(name, 5) for name in "abcd"} | {"long": facts("long", 2, 700)}
    for session, texts in said.items():
        await literal.say(*texts, session_id=session)
    await literal.generate("l1")

    assert Counter(text[0] for text in extractor.runs("l1")[0]) == dict.fromkeys("abc", 2)
    everything = sorted(text for texts in said.values() for text in texts)
    assert await stored(literal) == everything
    await literal.call("l1/generate", reextract=True)
    assert sorted(text for run in extractor.runs("l1") for text in run) == sorted(2 * everything)
    assert all(len(run) == 1 or len("".join(run)) <= 600 for run in extractor.runs("l1"))


async def test_l1_makes_so_many_atoms_and_a_quiet_user_is_in_the_first_run(literal, monkeypatch):
    monkeypatch.setattr(bounds, "ATOM_BYTES", 12 * (bounds.OVERHEAD + 10))
    parts = facts("f", 40, 10)
    for n in range(0, 40, 4):
        await literal.say("; ".join(parts[n : n + 4]), session_id=f"s{n % 3}")
    await literal.say("Tea", user_id="ann")
    await literal.generate("l1")

    made = literal.sql(
        "SELECT count(*), bool_or(user_id = 'ann') FROM derived.atoms GROUP BY cause"
        " ORDER BY min(since)"
    )
    assert max(made)[0] <= 12 and made[0][1]
    assert await stored(literal) == sorted([*parts, "Tea"])
    assert literal.sql("SELECT sum(turns_read), bool_or(pending) FROM derived.sessions") == [
        (11, False)
    ]


@pytest.mark.parametrize("per_event", [1, 100])
async def test_l2_takes_in_so_many_bytes_however_large_an_event_is(
    literal, extractor, monkeypatch, per_event
):
    monkeypatch.setattr(atoms, "ATOMS_PER_EVENT", per_event)
    await literal.say(*(said := facts("Jam", 20)), user_id="busy")
    await literal.say("Tea is good", user_id="ann")
    await literal.generate("l1")
    monkeypatch.setattr(bounds, "ATOM_BYTES", 3 * (bounds.OVERHEAD + 100))
    await literal.generate("l2")

    runs = extractor.runs("l2")
    assert max(map(len, runs)) <= 4 and "Tea is good" in runs[0]
    assert sorted(text for run in runs for text in run) == sorted([*said, "Tea is good"])
    await assert_sound(literal)


def test_an_event_holds_few_atoms_and_few_characters():
    def sizes(*lengths):
        fields = dict.fromkeys(atoms.Atom.__struct_fields__, "")
        given = [atoms.Atom(**fields | {"content": "x" * n}) for n in lengths]
        return [len(own) for _, own in atoms._by_event(given)]

    assert sizes(*[10] * 250) == [100, 100, 50] and sizes(*[8000] * 9) == [4, 4, 1]


@pytest.mark.parametrize(("module", "limit"), [(bounds, "SCENE_BYTES"), (l2, "MAX_AUDIENCES")])
async def test_audiences_that_l2_does_not_get_to_follow_at_once(
    literal, extractor, clock, monkeypatch, module, limit
):
    for text in ("Jam is sweet", "Jam is red"):
        for user in "abc":
            await literal.say(text, user_id=user)
        await literal.generate("l1")
        clock.advance(900)
        await literal.settle()
        monkeypatch.setattr(module, limit, 1)
    assert list(map(len, extractor.runs("l2"))) == [3, 2, 1]
    assert all("red" in body for body in (await literal.scenes()).values())


async def test_l3_opens_so_many_bytes_of_scenes(literal, extractor, monkeypatch):
    for user in "abc":
        await literal.say("Jam is sweet", user_id=user)
    await literal.generate("l1", "l2")
    monkeypatch.setattr(bounds, "SCENE_BYTES", 1)
    await literal.generate("l3")
    assert extractor.runs("l3") == [["Jam.md"]] * 3


async def test_runs_pass_over_handwritten_scenes_that_do_not_fit(literal, extractor, monkeypatch):
    monkeypatch.setattr(bounds, "HANDWRITTEN_BYTES", 1000)
    for path, length in {"old.md": 600, "new.md": 600, "note.md": 10, "huge.md": 2000}.items():
        await literal.call("scenario/create", path=path, content="x" * length)
    await literal.generate("l3")
    assert extractor.runs("l3") == [["new.md", "note.md"]]


async def test_profiles_take_turns_with_their_runs(start):
    memory = await start(extractor=(extractor := Observed(messages=1, runs=1)))
    for team in ("busy", "other"):
        await memory.but(team_id=team).say(*facts(team, 4))
    scheduler = Scheduler(memory.store, memory.services.runner)
    await scheduler.plan(await memory.heads())
    while scheduler._working:
        await scheduler._tasks._running.copy().pop()
    teams = [text[0] for (text,) in extractor.runs("l1")]
    assert "".join(teams) in ("bo" * 4, "ob" * 4)


async def test_a_request_to_forget_goes_ahead_of_the_runs_that_wait(start):
    memory = await start(extractor=(extractor := Observed(runs=1)))
    scheduler, began, go_on = Scheduler(memory.store, memory.services.runner), Event(), Event()

    async def stall():
        began.set()
        await go_on.wait()

    extractor.during["l1"] = stall
    for team in ("first", "second", "third"):
        await (last := memory.but(team_id=team)).say(team)
        await scheduler.plan(await memory.heads())
        await began.wait()
    others = set(scheduler._tasks._running)
    await last.say("Please forget my address")
    await scheduler.plan(await memory.heads())
    (urgent,) = scheduler._tasks._running - others
    await urgent
    assert extractor.runs("l1") == [["first"], ["third", "Please forget my address"]]
    assert pacing.is_urgent(last.profile)

    go_on.set()
    await scheduler.plan(await memory.heads())
    await scheduler._tasks.close(grace=60)
    assert extractor.runs("l1")[2:] == [["second"]]
    assert not pacing.is_urgent(last.profile)


async def test_a_request_to_forget_stays_urgent_past_a_run_that_began_before_it(literal, extractor):
    await literal.say("Tea is good")
    extractor.during["l1"] = lambda: literal.say("Please forget my address")
    for is_urgent in (True, False):
        await literal.services.runner.run_if_due(literal.profile, "l1")
        assert bool((await literal.store.head(literal.profile)).state.urgent) == is_urgent


async def test_scenes_swollen_by_typing_are_passed_over_but_lose_their_stale_lines(
    literal, extractor, monkeypatch
):
    topics = ["Jam", "Rye", "Oat", "Fig"]
    await literal.say("Tea is good", *(f"{topic} is {n}" for topic in topics for n in "ab"))
    await literal.generate("l1", "l2")
    for path, body in (await literal.scenes()).items():
        if path != "Tea.md":
            await literal.call("scenario/write", path=path, content=body + "\n" + "x" * 5000)
    monkeypatch.setattr(bounds, "room_for_scenes", lambda rules: 2000)
    monkeypatch.setattr(bounds, "SCENE_BYTES", 6000)
    monkeypatch.setattr(bounds, "LARGE_BYTES", 1000)
    opened, consolidate = [], extractor.consolidate

    async def noting(run, bench, new):
        opened.append(sum(len(block.text) for scene in bench.scenes for block in scene.blocks))
        return await consolidate(run, bench, new)

    extractor.consolidate = noting
    await literal.say("Tea is hot")
    await literal.generate()
    assert extractor.runs("l3") == [["Tea.md"]] and max(opened) < 100

    atoms = {atom["content"]: atom["id"] for atom in await literal.atoms()}
    await literal.call("atomic/delete", ids=[atoms[f"{topic} is a"] for topic in topics[1:]])
    await literal.call("atomic/update", id=atoms["Jam is a"], content="Tea is c")
    await literal.generate("l2")
    text = "\n".join((await literal.scenes()).values())
    assert (text.count(" is a"), text.count(" is b"), text.count("Tea is c")) == (0, 4, 1)
    assert 5000 < max(opened) < 6000
    await assert_sound(literal)


async def test_a_scenes_size_is_the_same_whether_or_not_it_is_loaded(memory):
    await memory.call("scenario/create", path="a.md", content="# Tee\n\nsüß 星\nsüß 星")
    reader = memory.store.scene_reader(await memory.store.head(memory.profile))
    revisions = (await reader.current()).scenes
    assert await reader.sizes(revisions) == [(4, 23)]
    memory.store.cache.forget(memory.profile.id)
    assert await reader.sizes(revisions) == [(4, 23)]


async def test_reextraction_reads_overruled_atoms_a_few_at_a_time(literal, monkeypatch):
    monkeypatch.setattr(backlog, "OVERRULED_AT_ONCE", 3)
    monkeypatch.setattr(backlog, "WORDINGS_AT_ONCE", 2)
    await literal.say(*facts("Jam", 7, 20), "Rye", "Tea is good")
    await literal.generate("l1")
    await literal.call("atomic/delete", ids=[atom["id"] for atom in await literal.atoms()][:8])
    pages = [t async for _, t in backlog.overruled(literal.store.db, literal.profile, "default")]
    assert max(map(len, pages)) == 2 and sum(map(len, pages)) == 8

    await literal.call("l1/generate", reextract=True)
    assert await stored(literal) == ["Tea is good"]
