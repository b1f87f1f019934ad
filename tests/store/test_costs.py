"""Work that must not grow with what is stored, counted in rows and commits rather than timed."""

import asyncio
import re

from memory_es.pipeline.scheduler import Scheduler
from memory_es.store.queries import atoms, messages
from tests.support.extractors import Literal
from tests.support.plans import explain


class Explaining:
    """A reader that notes how many rows each table's scans touch."""

    def __init__(self, db):
        self.db, self.rows = db, {}

    async def fetch(self, query, params):
        for node in await explain(self.db, query, params):
            if table := re.sub(r"_\d+$", "", node.get("Relation Name", "")):  # a shard's number
                rows = node["Actual Rows"] + node.get("Rows Removed by Filter", 0)
                self.rows[table] = self.rows.get(table, 0) + rows * node["Actual Loops"]
        return []


async def test_a_page_of_atoms_or_of_a_task_reads_no_more_than_it_shows(start):
    memory = await start(extractor=Literal())
    await memory.say("Task fact", task_id="t")
    await memory.say(*(f"Fact {n}" for n in range(100)))
    await memory.generate("l1")
    memory.sql("ANALYZE derived.messages")
    place = (memory.profile, (await memory.store.head(memory.profile)).number)

    await atoms.find(db := Explaining(memory.store.db), *place, 5, 50, user="default")
    assert db.rows["texts"] == 5
    await messages.find(db := Explaining(memory.store.db), *place, 5, user="default", task="t")
    assert db.rows["messages"] == 1


async def test_timers_that_are_due_together_start_together(xid, memory, clock):
    teams = [memory.but(team_id=f"team-{n}") for n in range(12)]
    await asyncio.gather(*(team.say("I prefer green tea.") for team in teams))
    await asyncio.gather(*(team.generate("l1") for team in teams))
    clock.advance(90)
    scheduler = Scheduler(memory.store, memory.services.runner)
    await scheduler.plan(await memory.heads())
    await scheduler._tasks.close(grace=60)
    ((runs, commits),) = memory.sql(
        f"SELECT count(*), count(DISTINCT {xid}) FROM log.events"
        " WHERE type = 'run.started' AND data->>'layer' = 'l2'"
    )
    assert runs == 12 and commits <= 2
