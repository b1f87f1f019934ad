"""L3: from the scenes to the persona."""

from memory_es.domain import persona, revisions
from memory_es.domain.errors import Conflict
from memory_es.domain.events import Revision, RunCompleted
from memory_es.domain.layout import without_navigation
from memory_es.domain.scenes import EMPTY, body_of
from memory_es.domain.workbench import line
from memory_es.pipeline.extractor import Extractor, Sources
from memory_es.pipeline.reading import citations, live_atoms, open_scenes
from memory_es.pipeline.run import Commit, Run, Unusable
from memory_es.store.transaction import Change


async def work(run: Run, extractor: Extractor) -> Commit | None:
    state, shelves = run.head.state, run.store.shelves(run.head)
    shelf = await shelves.current()
    entry = shelf.persona
    old = (await shelves.scene(entry)).blocks if entry else ()
    is_blank = not any(block.text for block in old)
    is_stale = state.persona_trigger or state.scenes > state.l3.cursor
    if not (shelf.scenes if is_blank else is_stale):
        return None

    scenes = sorted(await open_scenes(run, shelf), key=lambda scene: -scene.entry.heat)
    atoms = await live_atoms(run, citations(scenes, *old))
    lines = await extractor.portray(run, Sources(scenes, atoms, old)) if scenes else []
    proposed = [line(text, cites, atoms, required=False) for text, cites in lines]
    text = body_of(proposed).strip()
    if scenes and (not text or text != without_navigation(text)):
        raise Unusable("the proposed persona is blank, or imitates the navigation section")
    new = persona.rewrite(old, revisions.without_rejected(old, proposed, await shelves.rejected()))

    async def commit(change: Change) -> RunCompleted:
        current = await change.shelf()
        if current.persona != entry:
            raise Conflict("the persona was changed during the run")
        if tuple(new) != old or (entry and entry.by_person):
            revisions.back_up(change, current, "persona")
            revisions.write(change, current, EMPTY, new, by_person=False, continuing=entry)
        read = tuple(Revision(scene.entry.name.text_id, scene.entry.version) for scene in scenes)
        return RunCompleted(run.id, "l3", read=read, cursor=run.head.number)

    return commit
