"""Long work gives way to other profiles' new requests, and no statement grows with a write."""

import asyncio

import pytest

from memory_es.store import pacing
from memory_es.store.log import rows
from memory_es.store.postgres.database import Connection
from tests.audit.helpers import assert_sound
from tests.support.extractors import Literal


class Waits:
    """Stands in for time. It stands still, or passes by `step` whenever work waits."""

    def __init__(self):
        self.now, self.step, self.count, self.began = 1.0, 0, 0, asyncio.Event()

    async def sleep(self, seconds):
        if seconds:
            self.now, self.count = self.now + self.step, self.count + 1
            self.began.set()
        await asyncio.sleep(0)


@pytest.fixture
def waits(monkeypatch):
    monkeypatch.setattr(pacing, "asyncio", waits := Waits())
    monkeypatch.setattr(pacing, "perf_counter", lambda: waits.now)
    monkeypatch.setattr(pacing, "_credit", pacing._Credit())
    monkeypatch.setattr(pacing, "_under_way", {})
    return waits


async def request_for(profile):
    async def begin():
        number = pacing.begin_request("a key")
        pacing.request_is_for(profile)
        return number

    return await asyncio.create_task(begin())


async def test_a_large_write_waits_for_anothers_request_but_holds_up_no_small_one(memory, waits):
    request = await request_for("another")
    large = asyncio.create_task(memory.but(team_id="busy").say(*["x" * 8000] * 20))
    await waits.began.wait()
    await memory.say("Tea is good")
    assert not large.done()
    pacing.end_request(request)
    assert len(await large) == 20


async def test_work_waits_for_no_request_of_its_own_profile(memory, waits, monkeypatch):
    monkeypatch.setattr(pacing, "SLICE_SECONDS", -1)
    waits.step = 0.01
    await memory.say(*(f"I prefer tea number {n}. " * 30 for n in range(20)))
    await request_for(memory.profile)
    await memory.generate("l1")
    assert waits.count == 0

    await memory.say(*(f"I prefer jam number {n}. " * 30 for n in range(20)))
    await request_for("another")
    await memory.generate("l1")
    assert waits.count > 0


async def test_work_waits_only_while_a_request_is_new_and_at_most_half_of_the_time(waits):
    pacing.work_for("busy")
    waits.step = 0.001
    await request_for("another")
    await pacing.give_way()
    assert waits.count == pytest.approx(30, abs=1)

    for _ in range(1000):
        await request_for("another")
        await pacing.give_way()
        waits.now += waits.step  # a slice of work
    assert 1000 <= waits.count <= 1250


async def test_urgent_work_takes_no_rest_and_makes_up_for_its_wait(waits, monkeypatch):
    monkeypatch.setattr(pacing, "_urgent", {"urgent"})

    async def busy_loop(seconds):
        waits.now += seconds or 0.01

    async def slice_after_a_pause(owner):
        pacing.work_for(owner)
        pacer, began = pacing.Pacer(), waits.now
        await pacer.pause(rest=1)
        resumed = waits.now
        while not pacer.is_due:
            waits.now += 0.00001
        return pytest.approx((resumed - began, waits.now - resumed), abs=0.00002)

    waits.sleep = busy_loop
    assert await slice_after_a_pause("ordinary") == (1.01, pacing.SLICE_SECONDS)
    assert await slice_after_a_pause("urgent") == (0.01, pacing.MAX_SLICE_SECONDS)


async def test_a_large_write_goes_in_statements_of_bounded_size(start, monkeypatch):
    memory, sizes, fetch = await start(extractor=Literal()), [], Connection.fetch

    async def measured(self, query, params=None, **options):
        if query.startswith("WITH step0"):
            sizes.append(sum(map(len, params.values())))
        return await fetch(self, query, params, **options)

    monkeypatch.setattr(Connection, "fetch", measured)
    monkeypatch.setattr(rows, "CHARS_PER_STATEMENT", 40_000)
    await memory.say(*["x" * 8000] * 50, user_id="ann")
    assert max(sizes) < 100_000 and sum(sizes) > 400_000

    monkeypatch.setattr(rows, "ROWS_PER_STATEMENT", 3)
    await memory.say(*(f"Tea {n}" for n in range(20)))
    await memory.generate("l1", "l2")
    await memory.call("scenario/write", path="Tea.md", content="Tea 1\nJam\nRye")
    await memory.call("atomic/delete", ids=[atom["id"] for atom in await memory.atoms()])
    await assert_sound(memory)
