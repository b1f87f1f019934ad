"""L2: from new, changed and ended atoms to scenes.

A run takes a fair share of the waiting atoms from each of the users who were served longest ago.
It then works in one step for each audience, and a step sees nothing of any other, nor is held up by
its failure. Runs follow each other at once until every waiting user has had a share; the timer then
waits as usual. Atoms that a run has no room for, and those of audiences that it did not get to,
are queued for the next.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import NamedTuple

from memory_es.domain.atoms import Atom
from memory_es.domain.editor import InvalidEdit, SceneEditor
from memory_es.domain.errors import Conflict
from memory_es.domain.events import TEAM, RunCompleted, Served
from memory_es.domain.scenes import Block, Scene, SceneRevision, cited
from memory_es.domain.times import EPOCH
from memory_es.domain.visibility import LineFilter
from memory_es.pipeline import bisection, bounds, refiling
from memory_es.pipeline.extractor import Extractor
from memory_es.pipeline.inputs import (
    Filing,
    blocks_of,
    going_through,
    holding_atoms,
    in_pieces,
    open_scenes,
)
from memory_es.pipeline.run import Commit, InvalidOutput, Run
from memory_es.store.log.transaction import UnitOfWork
from memory_es.store.queries import atoms as stored_atoms
from memory_es.store.queries import audiences, queue, validity
from memory_es.store.queries.audiences import AtomChange

MAX_USERS = 50  # in one run
MAX_AUDIENCES = 2 * MAX_USERS  # with those of atoms that were queued, or began or ended
MIN_SHARE = 10  # atoms of one user


class Input(NamedTuple):
    ids: list[str]  # of atoms: the queued ones, then those that changed, began or ended
    queued: list[str]
    revised: set[str]  # those that may have lines already
    sizes: dict[str, int]
    cursors: dict[str, int]  # by user, once these are taken in
    valid_at: datetime
    more: bool
    round_goes_on: bool


class Step(NamedTuple):
    editor: SceneEditor
    pending: list[str]  # the atoms that need a line
    persona: Sequence[Block]
    persona_is_stale: bool
    size: int  # of its scenes, and of the atoms that they cite
    has_more_to_withdraw: bool


class Proposal(NamedTuple):
    input: Input
    steps: list[Step]
    selection: bisection.InputSplit
    wanting_persona: set[str]  # the audiences for which the extractor asked


async def _input(run: Run, limit: int) -> Input:
    db, head, state = run.store.db, run.head, run.head.state
    queued = await queue.items(db, head.profile, "l2", "waiting", limit) if state.l2.waiting else []
    most = max(1, min(MAX_USERS, limit // MIN_SHARE))
    waiting = await audiences.waiting_for_l2(db, head.profile, state.l2.cursor, most + 1)
    users, passed_over = waiting[:most], waiting[most:]
    share = max(1, limit // max(1, len(users)))
    changes = await audiences.atom_changes(db, head.profile, users, head.number, share)
    turned = []
    if state.revised:
        turned = await validity.turned(db, head.profile, state.valid_at or EPOCH, run.now, limit)
    ids = dict.fromkeys([*queued, *(c.id for c in changes), *(id for _, id in turned)])
    found = await stored_atoms.sizes(db, head.profile, ids)
    sizes = {id: bounds.OVERHEAD + found.get(id, 0) for id in ids}
    cut_short = _cut_short(changes, sizes, share, bounds.ATOM_BYTES / max(1, len(users)))
    changes = [c for c in changes if c.number <= cut_short.get(c.user, c.number)]
    round_began = state.timer.round or head.number + 1
    return Input(
        ids=list(dict.fromkeys([*queued, *(c.id for c in changes), *(id for _, id in turned)])),
        queued=queued,
        revised={*queued, *(c.id for c in changes if c.version), *(id for _, id in turned)},
        sizes=sizes,
        cursors={user.user: head.number for user in users} | cut_short,
        valid_at=turned[-1][0] if len(turned) >= limit else run.now,
        more=bool(passed_over or cut_short) or len(turned) >= limit,
        round_goes_on=any(user.served < round_began for user in passed_over),
    )


def _cut_short(
    changes: Sequence[AtomChange], sizes: Mapping[str, int], atoms: int, size: float
) -> dict[str, int]:
    """For the users who may have more than their share, the event with which that ends."""
    by_user, cursors = defaultdict(list), {}
    for change in changes:
        by_user[change.user].append(change)
    for user, own in by_user.items():
        last = own[bounds.fitting((sizes[change.id] for change in own), size) - 1].number
        if len(own) >= atoms or last < own[-1].number:
            cursors[user] = last
    return cursors


async def propose(run: Run, extractor: Extractor, filing: Filing) -> Proposal | None:
    if not (given := await _input(run, extractor.limits.atoms)).ids:
        return None
    steps, unopened, postponed = await _open_steps(run, filing, given)
    given = given._replace(round_goes_on=given.round_goes_on or bool(unopened))
    proposal = await _consolidate(run, extractor, given, steps)
    parked = set(proposal.selection.parked)
    left = dict.fromkeys([*proposal.selection.left, *unopened, *postponed])
    waiting = tuple(id for id in left if id not in parked)
    return proposal._replace(selection=proposal.selection._replace(left=waiting))


async def _open_steps(
    run: Run, filing: Filing, given: Input
) -> tuple[list[Step], list[str], list[str]]:
    """Also gives the atoms of the audiences that find no room, and the others that find none."""
    statuses = await validity.read_statuses(run.store.db, run.head.profile, given.ids)
    by_audience: dict[str, list[str]] = defaultdict(list)
    for atom in (statuses[id] for id in given.ids if id in statuses):
        by_audience[filing.audience_of(atom)].append(atom.id)
        if atom.id in given.revised and atom.was_shared:  # its line may be with the other audience
            by_audience[atom.user if atom.shared else TEAM].append(atom.id)
    steps, unopened, postponed = list[Step](), list[str](), list[str]()
    atom_room, scene_room = 2 * bounds.ATOM_BYTES, bounds.SCENE_BYTES  # shares end with an event
    for audience, ids in by_audience.items():
        is_full = min(atom_room, scene_room) <= 0 or len(steps) >= MAX_AUDIENCES
        if is_full and len(steps) >= 2:  # the first atom may need two, and must get done
            unopened += ids
            continue
        own = [id for id in dict.fromkeys(ids) if filing.audience_of(statuses[id]) == audience]
        count = bounds.fitting((given.sizes[id] for id in own), min(atom_room, bounds.ATOM_BYTES))
        steps.append(await _open(run, filing, audience, own[:count], given.revised))
        postponed += own[count:]
        if steps[-1].has_more_to_withdraw:
            postponed += [id for id in ids if id in given.revised]
        atom_room -= sum(given.sizes[id] for id in own[:count])
        scene_room -= steps[-1].size
    return steps, unopened, postponed


async def _consolidate(run: Run, extractor: Extractor, given: Input, steps: list[Step]) -> Proposal:
    """The atoms of a step that fails wait for the next run. If no other step did anything, the
    run fails with it.
    """
    before, queued = run.head.state.l2.suspects, {id: n for n, id in enumerate(given.queued)}
    done, wanting, failures = list[Step](), set[str](), list[tuple[tuple[str, ...], Exception]]()
    taken, parked, left, suspects = list[str](), list[str](), list[str](), before
    for step in steps:
        editor = step.editor
        # The queue's order comes first: it is that in which a fault is being sought.
        ids = sorted(step.pending, key=lambda id: queued.get(id, len(queued)))
        is_suspect = before is not None and ids[:1] == [before.first]
        selection = bisection.select(run, ids)
        new = sorted((editor.atoms[id] for id in selection.taken), key=_said_at)
        run.scratch.audience = editor.audience
        try:
            if (new or editor.has_changes) and await extractor.consolidate(run, editor, new):
                wanting.add(editor.audience)
        except (InvalidOutput, InvalidEdit) as error:
            if not new:
                raise
            failures.insert(0 if is_suspect else len(failures), (selection.taken, error))
            left += ids
            continue
        done.append(step)
        taken += selection.taken
        parked += selection.parked
        left += selection.left
        suspects = selection.suspects if is_suspect else suspects
    if failures:
        run.scratch.inputs, failure = failures[0]
        if not (taken or parked or any(step.editor.has_changes for step in done)):
            raise failure
        suspects = bisection.after_failure(before, "input", run.scratch.inputs)
    selection = bisection.InputSplit(tuple(taken), tuple(parked), tuple(left), suspects)
    return Proposal(given, done, selection, wanting)


def _said_at(atom: Atom) -> datetime:
    return atom.said_at


async def _open(
    run: Run, filing: Filing, audience: str, ids: Sequence[str], revised: set[str]
) -> Step:
    reader = run.store.scene_reader(run.head)
    index = await reader.current(audience)
    scenes, passed_over = await open_scenes(run, index)
    outdated, has_more = await _with_stale_lines(run, filing, passed_over if revised else [])
    scenes = sorted([*scenes, *outdated], key=lambda scene: scene.revision.path)
    size = bounds.size_of_scenes(scenes)
    persona = (await reader.scene(index.persona)).blocks if index.persona else ()
    lines = await filing.filter_for(audience, [*blocks_of(scenes), *persona])
    is_stale = partial(_is_stale, filing, lines, audience)
    scenes = await going_through(scenes, partial(_open_to, lines, scenes))
    own = [id for id, atom in lines.atoms.items() if filing.audience_of(atom) == audience]
    atoms = await holding_atoms(run, [*ids, *own])
    mixed = audience == TEAM and filing.is_mixed(atoms.values())
    editor = SceneEditor(index, scenes, atoms, run.rules, mixed=mixed)
    orphaned = editor.withdraw(is_stale)
    current = (b for s in editor.scenes for b in s.blocks if not (b.is_heading or is_stale(b)))
    placed = await going_through(scenes, lambda: set(cited(current)))
    if has_more:  # these come again, and get their lines then
        placed |= revised.intersection(ids)
    pending = [id for id in dict.fromkeys([*orphaned, *ids]) if id in atoms and id not in placed]
    persona_is_stale = any(is_stale(block) for block in persona if not block.by_person)
    if persona and revised and not persona_is_stale:  # an undo takes such lines out at once
        persona_is_stale = not revised.isdisjoint(cited(await reader.rejected(audience)))
    size += bounds.size_of(*(atoms[id].content for id in own if id in atoms))
    return Step(editor, pending, persona, persona_is_stale, size, has_more)


def _is_stale(filing: Filing, lines: LineFilter, audience: str, block: Block) -> bool:
    cited_atoms = (lines.atoms[id] for id in block.atoms if id in lines.atoms)
    has_moved = any(filing.audience_of(atom) != audience for atom in cited_atoms)
    return has_moved or lines.is_stale(block)


def _open_to(lines: LineFilter, scenes: list[Scene]) -> list[Scene]:
    """A line that a person edited stays, so its scene is closed to a step that may not see it."""
    return [s for s in scenes if all(lines.may_see(b) for b in blocks_of([s]) if b.by_person)]


async def _with_stale_lines(
    run: Run, filing: Filing, revisions: list[SceneRevision]
) -> tuple[list[Scene], bool]:
    """The first of these scenes that have lines to withdraw, and whether others may have too."""
    async for scenes in in_pieces(run, revisions):
        audience = scenes[0].revision.audience
        lines = await filing.filter_for(audience, blocks_of(scenes))
        outdated = [
            scene
            for scene in await going_through(scenes, partial(_open_to, lines, scenes))
            if any(
                _is_stale(filing, lines, audience, block)
                for block in (scene.revision.summary, *scene.blocks)
                if not (block.by_person or block.is_heading)
            )
        ]
        if outdated:
            return outdated, scenes[-1].revision != revisions[-1]
    return [], False


async def work(run: Run, extractor: Extractor) -> Commit | None:
    filing = await Filing.of(run)
    if misfiled := await refiling.plan(run, filing):
        return misfiled.commit
    if (proposal := await propose(run, extractor, filing)) is None:
        return None
    given, selection = proposal.input, proposal.selection
    aside, taken = {*selection.left, *selection.parked}, set(selection.taken)
    inputs = tuple(id for id in given.ids if id not in aside)
    among = [step.editor.audience for step in proposal.steps]
    unseen = await audiences.facts_unseen(run.store.db, run.head.profile, among)

    async def commit(uow: UnitOfWork) -> RunCompleted:
        served = {user: Served(user, cursor) for user, cursor in given.cursors.items()}
        triggers, backups = [], await uow.scene_reader.next_backups("scene_blocks", among)
        for step in proposal.steps:
            editor, audience = step.editor, step.editor.audience
            index, written = await uow.scene_index(audience), len(uow.scenes)
            if editor.has_changes:
                write = partial(editor.commit, uow, index, backups[audience])
                await uow.compute(write, step.size if step.size > bounds.LARGE_BYTES else 0)
            new_facts = len(taken.intersection(step.pending))
            trigger = _persona_trigger(
                step,
                has_scenes=bool(index.scenes or uow.scenes[written:]),
                is_requested=audience in proposal.wanting_persona,
                is_due=unseen[audience] + new_facts >= run.rules.persona_every_n,
            )
            triggers += [trigger] if trigger else []
            cursor = given.cursors.get(audience, 0)
            served[audience] = Served(audience, cursor, new_facts, bool(trigger))
        await check_wordings(run, uow)
        waiting = await queue.update(
            uow, "l2", done=inputs, parked=selection.parked, waiting=selection.left
        )
        return RunCompleted(
            run.id,
            "l2",
            inputs=inputs,
            cursor=uow.state.l2.cursor if given.more else run.head.number,
            more=given.more or bool(waiting),
            new_facts=len(taken),
            persona_trigger=next(iter(triggers), None),
            suspects=selection.suspects,
            served=tuple(served.values()),
            round_goes_on=given.round_goes_on,
            valid_at=given.valid_at,
        )

    return commit


def _persona_trigger(
    step: Step, *, has_scenes: bool, is_requested: bool, is_due: bool
) -> str | None:
    if step.persona_is_stale:
        return "correction"
    if not has_scenes:
        return None
    if not any(block.text for block in step.persona):
        return "no_persona"
    return "requested" if is_requested else "every_n" if is_due else None


async def check_wordings(run: Run, uow: UnitOfWork) -> None:
    """A line that is stored after a correction must not have been drawn from the old wording."""
    if uow.state.revised > run.head.number:
        new = (b for b in blocks_of(uow.scenes) if b.number > uow.head.number)
        found = await validity.read_statuses(uow.db, uow.head.profile, cited(new))
        if any(atom.was_reworded_since(run.head.number) for atom in found.values()):
            raise Conflict("an atom was corrected during the run")
