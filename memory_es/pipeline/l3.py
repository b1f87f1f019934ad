"""L3: from each audience's scenes to its persona."""

from datetime import datetime
from typing import NamedTuple

from memory_es.domain import persona, revisions
from memory_es.domain.editor import InvalidEdit, line
from memory_es.domain.errors import Conflict
from memory_es.domain.events import TEAM, RunCompleted, Served
from memory_es.domain.layout import without_navigation
from memory_es.domain.scenes import (
    EMPTY,
    Block,
    Scene,
    SceneRevision,
    body_of,
    cited,
    without_empty_sections,
)
from memory_es.domain.times import NEVER
from memory_es.domain.visibility import exists_for_viewer
from memory_es.pipeline import bounds
from memory_es.pipeline.extractor import Extractor, PersonaInput
from memory_es.pipeline.inputs import Filing, blocks_of, going_through, holding_atoms, open_scenes
from memory_es.pipeline.l2 import check_wordings
from memory_es.pipeline.run import Commit, InvalidOutput, Run
from memory_es.store.log.transaction import UnitOfWork
from memory_es.store.queries import audiences
from memory_es.store.queries.audiences import PersonaProgress

MAX_AUDIENCES = 50  # in one run
MAX_AUDIENCES_WITH_MODEL = 5


class Rewrite(NamedTuple):
    progress: PersonaProgress
    revision: SceneRevision | None
    blocks: list[Block] | None  # None if it stays as it is
    read: list[Scene]
    mixed: bool
    until: datetime | None  # when the first of its lines goes out of date


async def work(run: Run, extractor: Extractor) -> Commit | None:
    db, profile = run.store.db, run.head.profile
    most = MAX_AUDIENCES_WITH_MODEL if extractor.limits.call_seconds else MAX_AUDIENCES
    # Each failure in a row moves on to the next in line, so those that fail block nobody.
    reach = most * (1 + run.head.state.l3.failures)
    waiting = await audiences.persona_progress(db, profile, reach + 1, wanting_persona=True)
    if not (run.scheduled and waiting):
        waiting = await audiences.persona_progress(db, profile, reach + 1, stale_at=run.now)
    filing, rewrites, failures = await Filing.of(run), [], []
    room = bounds.SCENE_BYTES
    for progress in waiting[:reach][-most:]:
        if room <= 0:
            break
        try:
            rewrites.append(await _rewrite(run, extractor, filing, progress))
            room -= bounds.size_of_scenes(rewrites[-1].read)
        except (InvalidOutput, InvalidEdit) as error:  # it fails a run that serves nobody else
            failures.append(error)
    if failures and not rewrites:
        raise failures[0]
    if not rewrites:
        return None

    async def commit(uow: UnitOfWork) -> RunCompleted:
        served = [rewrite.progress.audience for rewrite in rewrites]
        backups = await uow.scene_reader.next_backups("persona", served)
        for rewrite in rewrites:
            index = await uow.scene_index(rewrite.progress.audience)
            if index.persona != rewrite.revision:
                raise Conflict("the persona was changed during the run")
            if rewrite.blocks is not None:
                revisions.back_up(uow, index, "persona", backups[index.audience])
                revisions.write(
                    uow,
                    index,
                    EMPTY,
                    rewrite.blocks,
                    by_person=False,
                    continuing=rewrite.revision,
                    mixed=rewrite.mixed,
                )
        await check_wordings(run, uow)
        of_others = await audiences.first_outdated_persona(uow.db, profile, but=served)
        soonest = min(filter(None, [NEVER, of_others, *(r.until for r in rewrites)]))
        return RunCompleted(
            run.id,
            "l3",
            read=tuple(scene.revision.ref for rewrite in rewrites for scene in rewrite.read),
            cursor=run.head.number,
            more=len(rewrites) < len(waiting),
            served=tuple(
                Served(r.progress.audience, run.head.number, -r.progress.new_facts, until=r.until)
                for r in rewrites
            ),
            persona_until=soonest if soonest < NEVER else None,
        )

    return commit


async def _rewrite(
    run: Run, extractor: Extractor, filing: Filing, progress: PersonaProgress
) -> Rewrite:
    audience, reader = progress.audience, run.store.scene_reader(run.head)
    index = await reader.current(audience)
    revision = index.persona
    old = (await reader.scene(revision)).blocks if revision else ()
    stored, _ = await open_scenes(run, index)
    stored.sort(key=lambda scene: -scene.revision.heat)
    rejected = await reader.rejected(audience)
    lines = await filing.filter_for(audience, [*blocks_of(stored), *old, *rejected])
    scenes = await going_through(
        stored, lambda: [*filter(exists_for_viewer, map(lines.scene, stored))]
    )
    visible = [b for b in old if (lines.shows_title if b.is_heading else lines.shows)(b)]
    own = (lines.atoms[id] for id in cited([*blocks_of(scenes), *visible]) if id in lines.atoms)
    atoms = await holding_atoms(run, (a.id for a in own if filing.audience_of(a) == audience))

    run.scratch.audience, run.scratch.persona_until = audience, None
    sources = PersonaInput(scenes, atoms, visible, audience)
    written = await extractor.write_persona(run, sources) if scenes else []
    proposed = [line(text, cites, atoms, required=False) for text, cites in written]
    text = body_of(proposed).strip()
    if scenes and (not text or text != without_navigation(text)):
        raise InvalidOutput("the proposed persona is blank, or imitates the navigation section")
    # A line that went for a withdrawn fact must not keep the others that it cited out too.
    rejected = [block for block in rejected if not lines.is_stale(block)]
    new = persona.rewrite(old, revisions.without_rejected(old, proposed, rejected))
    if stale := [b for b in new if b.text_id and not b.by_person and not lines.shows(b)]:
        new = without_empty_sections([block for block in new if block not in stale])
    is_blank = not any(block.text for block in [*old, *new])
    is_same = is_blank or (tuple(new) == old and not (revision and revision.by_person))
    mixed = audience == TEAM and filing.is_mixed(atoms.values())
    until = run.scratch.persona_until or (progress.until and NEVER)  # None would keep the old time
    return Rewrite(progress, revision, None if is_same else new, scenes, mixed, until)
