"""The changes that take a run, a request or a source back."""

from collections.abc import Iterable, Sequence
from typing import cast

from memory_es.audit import impact
from memory_es.audit.catalog import TREATMENTS
from memory_es.audit.changes import Changes, MessagePair, messages_changed, scenes_changed
from memory_es.audit.quotations import quotations
from memory_es.audit.sources import Activity
from memory_es.audit.undo import spoken
from memory_es.audit.undo.atoms import AtomUndo
from memory_es.audit.undo.scenes import SceneUndo
from memory_es.domain import events as e
from memory_es.domain.scenes import Block
from memory_es.store.log.transaction import UnitOfWork
from memory_es.store.queries import log, messages
from memory_es.store.queries.provenance import Provenance

Commit = Sequence[e.RecordedEvent]


def is_irreversible(commit: Commit) -> bool:
    return any(TREATMENTS[type(recorded.event)].undo == "refused" for recorded in commit)


async def plan(uow: UnitOfWork, activity: Activity, *, derived: bool = False) -> Changes:
    """With `derived`, what runs made of it goes too; otherwise the next runs see to that."""
    commits = [commit for commit in activity.commits if not is_irreversible(commit)]
    left = [e.Leftover("irreversible", c[0].number) for c in activity.commits if is_irreversible(c)]

    present = dict[str, bool]()
    for commit in reversed(commits):
        present |= {id: not is_there for id, is_there in messages_changed(commit).items()}
    present |= {row.id: False for row in activity.messages}

    atoms = AtomUndo(uow)
    said = await spoken.versions(uow, atoms, activity.messages, present)
    await atoms.revert([*said, *_edited_atoms(commits, {row.id for row in activity.messages})])

    own_lines = impact.new_lines(activity)
    if derived:
        echoed = await spoken.echoed(uow, atoms, atoms.withdrawn_texts() | own_lines, present)
        await atoms.revert(await _traced(uow, atoms, activity, set(echoed) - said))
    scenes, db, profile = SceneUndo(uow, own_lines), uow.db, uow.head.profile
    for commit in reversed(commits):
        if done := await scenes_changed(db, profile, uow.scene_reader, commit):
            await scenes.revert(done, commit[-1].number)
    unfiled = await _drop_derived(uow, scenes, atoms, own_lines) if derived else []

    left = list(dict.fromkeys([*left, *atoms.left, *scenes.left]))
    said_pairs = await _messages(uow, present)
    return Changes(
        await scenes.changes(), atoms.changes(), said_pairs, unfiled, left, atoms.successors
    )


async def _traced(
    uow: UnitOfWork, atoms: AtomUndo, activity: Activity, echoed: set[tuple[str, int]]
) -> set[tuple[str, int]]:
    """Those that impact lists. For the others the agent may have had another source."""
    if not echoed:
        return echoed
    touched = impact.Impact(uow.db, uow.head.profile)
    await touched.add_activity(activity)
    await touched.add_echoes()
    for id, number in sorted(echoed):
        if id not in touched.atoms and atoms.histories[id][-1].atom:
            atoms.leave(id, "other_sources", number)
    return {(id, number) for id, number in echoed if id in touched.atoms}


async def _drop_derived(
    uow: UnitOfWork, scenes: SceneUndo, atoms: AtomUndo, own_lines: set[int]
) -> list[str]:
    """Returns the other atoms that shared a line with it, or that it crowded out of a scene."""
    db, profile = uow.db, uow.head.profile
    provenance, wordings = Provenance(db, profile), atoms.withdrawn()
    typed = await provenance.block_versions(text_ids=own_lines)
    quoting = await quotations(db, profile, typed)
    quoted = {line.text_id for line in quoting}

    def withdrawn(block: Block) -> list[str]:
        said = (wordings[id] for id in block.atoms if id in wordings)
        then = (next((t for n, t in reversed(each) if n <= block.number), "") for each in said)
        return [block.text] if block.text_id in quoted else list(filter(None, then))

    drawn = await provenance.block_versions(citing=wordings)
    unfiled = await scenes.drop([*drawn, *quoting], withdrawn)
    first = min((line.number for line in drawn), default=uow.head.number)
    audiences = {line.audience for line in drawn}
    async for page in log.pages(db, profile, first, uow.head.number, types=[e.BlocksRetired.type]):
        retirements = (cast(e.BlocksRetired, recorded.event) for recorded in page)
        unfiled.update(id for r in retirements if r.audience in audiences for id in r.atoms)
    return sorted(unfiled - atoms.gone())


def _edited_atoms(commits: Iterable[Commit], said: set[str]) -> Iterable[tuple[str, int]]:
    """An atom that was remembered is left to its message, since others may have repeated it."""
    for recorded in (recorded for commit in commits for recorded in commit):
        if isinstance(event := recorded.event, e.AtomsWritten):
            edited = (a for a in event.atoms if a.version or said.isdisjoint(a.messages))
            yield from ((atom.id, recorded.number) for atom in edited)
        elif isinstance(event, e.AtomsRemoved):
            yield from ((atom.id, recorded.number) for atom in event.atoms)


async def _messages(uow: UnitOfWork, present: dict[str, bool]) -> list[MessagePair]:
    found = await messages.ever_among(uow.db, uow.head.profile, present, content=False)
    return [(m, None) if live else (None, m) for m, live in found if live != present[m.id]]
