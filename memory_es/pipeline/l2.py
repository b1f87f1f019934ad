"""L2: from new, corrected and deleted atoms to scenes."""

from collections.abc import Collection

from memory_es.domain.events import RunCompleted
from memory_es.domain.scenes import cited
from memory_es.domain.workbench import Workbench
from memory_es.pipeline.extractor import Extractor
from memory_es.pipeline.reading import citations, live_atoms, open_scenes
from memory_es.pipeline.run import Commit, Run
from memory_es.store import atoms as stored_atoms
from memory_es.store.transaction import Change


async def work(run: Run, extractor: Extractor) -> Commit | None:
    head, limit = run.head, extractor.limits.atoms
    after = head.state.l2.cursor
    changes = await stored_atoms.changes(run.store.db, head.profile, after, head.number, limit)
    if not changes:
        return None
    changed = dict.fromkeys(id for _, id in changes)
    shelf = await run.store.shelves(head).current()
    scenes = await open_scenes(run, shelf)
    atoms = await live_atoms(run, [*changed, *citations(scenes)])

    bench = Workbench(shelf, scenes, atoms, run.rules)
    orphaned = bench.withdraw(changed)
    new = [atoms[id] for id in [*orphaned, *changed] if id in atoms]
    new.sort(key=lambda atom: atom.said_at)
    asked = await extractor.consolidate(run, bench, new)

    async def commit(change: Change) -> RunCompleted:
        bench.commit(change, await change.shelf())
        return RunCompleted(
            run.id,
            "l2",
            inputs=tuple(changed),
            cursor=changes[-1][0],
            more=len(changes) >= limit,
            new_facts=len(new),
            persona_trigger=await _persona_trigger(run, change, asked, len(new), changed),
        )

    return commit


async def _persona_trigger(
    run: Run, change: Change, asked: bool, new_facts: int, changed: Collection[str]
) -> str | None:
    shelf = await change.shelf()
    persona = (await change.scene(shelf.persona)).blocks if shelf.persona else ()
    if any(atom in changed for atom in cited(persona)):
        return "correction"
    if not (shelf.scenes or change.scenes):
        return None
    if not any(block.text for block in persona):
        return "no_persona"
    if asked:
        return "requested"
    return "every_n" if change.state.new_facts + new_facts >= run.rules.persona_every_n else None
