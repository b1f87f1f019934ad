"""Taking out of the team's documents what the team may not see.

Such lines are hidden from the moment an atom is narrowed, or a database from before audiences is
opened. This brings the documents into line, by ordinary events. A run's lines are dropped, and
their atoms filed anew for their own audience. Lines that cannot be made again, because a person
has edited them or their atoms have expired, move to their user's documents as they are.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial

from msgspec.structs import replace

from memory_es.domain import paths, revisions
from memory_es.domain.errors import Conflict
from memory_es.domain.events import TEAM, RunCompleted, Served
from memory_es.domain.scenes import EMPTY, PERSONA, Block, Scene, without_empty_sections
from memory_es.domain.text import case_folded
from memory_es.domain.visibility import LineFilter
from memory_es.pipeline.inputs import Filing, blocks_of, going_through, in_pieces
from memory_es.pipeline.run import Run
from memory_es.store.log.transaction import UnitOfWork
from memory_es.store.queries import queue

KEPT_LINES = "Kept-lines.md"  # where a user's lines go that stood in the team's scenes
TYPED_LINES = "Typed lines"  # the new name of a scene whose own gave away a user's atoms


@dataclass
class Refiling:
    run: Run
    line_filter: LineFilter
    taken: set[str]  # the team's paths, case-folded
    changes: list[tuple[Scene, Scene | None]] = field(default_factory=list)
    moved: dict[tuple[str, str], list[Block]] = field(default_factory=lambda: defaultdict(list))
    unfiled: list[str] = field(default_factory=list)

    def take_apart_all(self, scenes: list[Scene]) -> None:
        for scene in scenes:
            self._take_apart(scene)

    def _take_apart(self, scene: Scene) -> None:
        revision, may_see = scene.revision, self.line_filter.may_see
        is_persona = revision.path == PERSONA
        hidden = [block for block in blocks_of([scene]) if not may_see(block)]
        # Where only a run's lines were narrowed, the ordinary step withdraws them.
        if not any(self._needs_refiling(block, scene) for block in hidden):
            return
        is_dissolved = not may_see(revision.name) or any(block.mixed for block in hidden)
        kept = []
        for block in scene.blocks:
            is_made_again = not self._is_irreplaceable(block)
            if block.text and is_made_again and (is_dissolved or not may_see(block)):
                self.unfiled += () if is_persona or block.is_heading else block.atoms
            elif not may_see(block) and (owner := self._owner(block)):
                self.moved[owner, PERSONA if is_persona else KEPT_LINES].append(block)
            else:
                kept.append(block)
        summary = revision.summary
        if not may_see(summary) and summary.by_person and (owner := self._owner(summary)):
            self.moved[owner, KEPT_LINES].append(summary)
        if not may_see(summary) or (is_dissolved and not summary.by_person):
            summary = EMPTY
        kept = _without_gaps(without_empty_sections(kept))
        name = revision.name
        if not may_see(name):
            name = Block(paths.generated_name(TYPED_LINES, self.taken))
            self.taken |= {case_folded(name.text)} if kept else set()
        new = Scene(replace(revision, name=name, summary=summary), tuple(kept) or (EMPTY,))
        is_empty = not (kept or summary.text or (revision.by_person and name.by_person))
        if new != scene:
            self.changes.append((scene, None if is_empty else new))

    async def commit(self, uow: UnitOfWork) -> RunCompleted:
        team = await uow.scene_index(TEAM)
        if any(team.paths[old.revision.path] != old.revision for old, _ in self.changes):
            raise Conflict("a document was changed during the run")
        changed = {old.revision.path for old, _ in self.changes}
        if changed - {PERSONA}:
            await uow.back_up(TEAM, "scene_blocks")
        if PERSONA in changed:
            await uow.back_up(TEAM, "persona")
        await uow.put(self.changes)
        for (user, path), blocks in self.moved.items():
            index = await uow.scene_index(user)
            old = index.get(path)
            before = (await uow.scene(old)).blocks if old else ()
            name = Block(path, by_person=True) if path else EMPTY
            summary = old.summary if old else EMPTY
            lines = [*before, *blocks]
            revisions.write(
                uow, index, name, lines, by_person=True, summary=summary, continuing=old
            )
        await queue.update(uow, "l2", waiting=list(dict.fromkeys(self.unfiled)))
        rewritten = [user for user, path in self.moved if path == PERSONA]
        rewritten += [TEAM] if PERSONA in changed else []
        return RunCompleted(
            self.run.id,
            "l2",
            cursor=uow.state.l2.cursor,
            more=True,
            round_goes_on=True,
            served=tuple(Served(audience, wants_persona=True) for audience in rewritten),
            persona_trigger="correction" if rewritten else None,
        )

    def _needs_refiling(self, block: Block, scene: Scene) -> bool:
        if self._is_irreplaceable(block) and block is not scene.revision.summary:
            return self._owner(block) is not None
        return block.mixed or block.by_person or block.is_heading or block is scene.revision.name

    def _is_irreplaceable(self, block: Block) -> bool:
        statuses = self.line_filter.atoms
        has_expired = any(statuses[id].change == "expired" for id in block.atoms if id in statuses)
        return block.by_person or (has_expired and not block.is_heading)

    def _owner(self, block: Block) -> str | None:
        """The one user who may see it. A line of several stays, and only auditors see it."""
        statuses = self.line_filter.atoms
        users = {
            statuses[id].user for id in block.atoms if id in statuses and not statuses[id].shared
        }
        return users.pop() if len(users) == 1 else None


async def plan(run: Run, filing: Filing) -> Refiling | None:
    if run.head.profile.personal or filing.is_anonymous:
        return None
    index = await run.store.scene_reader(run.head).current(TEAM)
    drawn = [
        r for r in [*index.scenes, *index.personas] if r.cites or not r.by_person or not r.path
    ]
    taken = set(map(case_folded, index.paths))
    async for scenes in in_pieces(run, drawn):
        refiling = Refiling(run, await filing.filter_for(TEAM, blocks_of(scenes)), taken)
        await going_through(scenes, partial(refiling.take_apart_all, scenes))
        if refiling.changes:  # another run follows at once
            return refiling
    return None


def _without_gaps(blocks: list[Block]) -> list[Block]:
    before = [EMPTY, *blocks]
    return [block for block, above in zip(blocks, before, strict=False) if block.text or above.text]
