"""What grows with one caller's data is not done on the event loop."""

import asyncio
import sys
import threading
from collections import Counter

import pytest

from memory_es.store.off_loop import SMALL_LENGTH, SMALL_ROWS, Load, off_loop
from memory_es.store.tasks import in_thread_if
from tests.audit.helpers import learn

WATCHED = ("/audit/", "/queries/provenance.py", "/domain/messages.py", "/domain/atoms.py")


async def lines_on_the_loop(request):
    """How often each function's lines run in this thread."""
    counts, before = Counter(), sys.gettrace()

    def count(frame, event, _):
        counts[frame.f_code.co_qualname] += event == "line"
        return count

    def enter(frame, *_):
        file = frame.f_code.co_filename
        return count if "/tests/" not in file and any(part in file for part in WATCHED) else None

    sys.settrace(enter)
    try:
        return await request, counts
    finally:
        sys.settrace(before)


async def test_no_step_of_impact_undo_or_erasure_grows_with_the_data(literal, monkeypatch):
    monkeypatch.setattr("memory_es.store.off_loop.SMALL_ROWS", 2)

    async def steps(team, size):
        memory = literal.but(team_id=team, user_id="ann")
        await learn(memory, *(f"Tea number {n} is good" for n in range(size)))
        await memory.call("recall", query="tea")
        done, total = await lines_on_the_loop(memory.call("sources/undo", actor="admin"))
        for route, fields in (
            ("runs/diff", {"run_id": done["undo_id"]}),
            ("runs/undo", {"run_id": done["undo_id"]}),
            ("sources/impact", {"actor": "admin"}),
            ("erase", {"text": "is good", "dry_run": True}),
            ("erase", {"whole_user": True, "user_id": "ann"}),
        ):
            answer, counts = await lines_on_the_loop(memory.call(route, **fields))
            total += counts
        assert answer["messages"] == size
        return total

    few, many = await steps("small", 3), await steps("large", 60)
    assert few and not {name: n for name, n in many.items() if n > few[name] + 30}


@pytest.mark.parametrize(
    "much",
    [
        f"generate_series(0, {SMALL_ROWS})",
        f"repeat('x', {SMALL_LENGTH})",
        f"jsonb_build_object('a', ARRAY(SELECT generate_series(0, {SMALL_ROWS})))",
    ],
)
async def test_work_moves_to_a_thread_once_it_has_read_much(memory, much):
    async def work(db):
        threads = []
        for what in ("1", much, "1"):
            await db.fetch(f"SELECT {what}")
            threads.append(await in_thread_if(True, threading.current_thread))
        return [thread is threading.main_thread() for thread in threads]

    assert await off_loop(memory.store.db, work, Load()) == [True, False, False]


async def test_errors_cross_over_both_ways(memory):
    async def work(db):
        assert threading.current_thread() is not threading.main_thread()
        with pytest.raises(Exception, match="division by zero"):
            await db.fetch("SELECT 1 / 0")
        raise LookupError((await db.fetch("SELECT 7"))[0][0])

    with pytest.raises(LookupError, match="7"):
        await off_loop(memory.store.db, work)


async def test_cancelled_work_ends_and_makes_no_further_query():
    asked, is_asked, has_ended = [], asyncio.Event(), threading.Event()

    class Silent:
        async def fetch(self, query, _):
            asked.append(query)
            is_asked.set()
            await asyncio.Future()

    async def work(db):
        try:
            await db.fetch("first")
        finally:
            with pytest.raises(asyncio.CancelledError):
                await db.fetch("second")
            has_ended.set()

    task = asyncio.create_task(off_loop(Silent(), work))
    await is_asked.wait()
    task.cancel()
    assert await asyncio.to_thread(has_ended.wait, 20)
    assert asked == ["first"]
