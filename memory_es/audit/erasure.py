"""Erasure on request: find the targets and all that derives from them, and erase their texts.

It is one commit. The current state is first changed by ordinary events, such as deletions and new
revisions, so replay never needs an erased text. Its work has no bound, so callers plan and apply it
off the event loop.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from memory_es.audit.erasure_queries import add_queries, add_repeating_queries
from memory_es.audit.erasure_scope import ErasureScope
from memory_es.audit.erasure_search import PhraseSearch
from memory_es.domain import atoms, messages, paths, revisions
from memory_es.domain import events as e
from memory_es.domain.audience import Viewer
from memory_es.domain.keys import Key
from memory_es.domain.profile import DEFAULT
from memory_es.domain.scenes import (
    EMPTY,
    PERSONA,
    Block,
    Scene,
    SceneIndex,
    cited,
    without_empty_sections,
)
from memory_es.domain.text import case_folded
from memory_es.store.log.transaction import UnitOfWork
from memory_es.store.postgres.statements import array, chunks
from memory_es.store.queries import atoms as stored_atoms
from memory_es.store.queries import queue


@dataclass(frozen=True)
class Targets:
    user: str  # whose sessions are meant, or who is to be forgotten
    messages: Sequence[str] = ()
    sessions: Sequence[str] = ()
    atoms: Sequence[str] = ()
    text: PhraseSearch | None = None
    whole_user: bool = False

    @property
    def grounds(self) -> tuple[e.Ground, ...]:
        given: dict[e.Ground, object] = {
            "messages": self.messages,
            "sessions": self.sessions,
            "atoms": self.atoms,
            "text": self.text,
            "user": self.whole_user,
        }
        return tuple(ground for ground, value in given.items() if value)


@dataclass
class Erasure:
    """A planned erasure. Nothing changes until `apply` is called."""

    scope: ErasureScope
    targets: Targets
    erased: e.Erased
    texts: list[int]
    indexes: list[SceneIndex]  # of the audiences that it may concern
    scenes: list[tuple[Scene, Scene | None]] = field(default_factory=list)

    @property
    def not_found(self) -> list[str]:
        scope, targets = self.scope, self.targets
        sessions = {row.session for row in scope.messages.values() if row.user == targets.user}
        return [
            *(id for id in targets.messages if id not in scope.messages),
            *(id for id in targets.sessions if id not in sessions),
            *(id for id in targets.atoms if id not in scope.atoms),
        ]

    @property
    def outline(self) -> str:
        """A digest of what a preview stands for."""
        digest = hashlib.sha256()
        for some in [*chunks(self.texts), [], *chunks(sorted(self.scope.queries))]:
            digest.update(array(some).encode())
        return digest.hexdigest()

    @property
    def remaining_sources(self) -> list[str]:
        """The messages that the named atoms came from. They stay unless they are named too."""
        rows = (row for id in self.targets.atoms for row in self.scope.atoms.get(id, ()))
        return sorted({id for row in rows for id in row.messages} - self.scope.messages.keys())

    @property
    def needs_review(self) -> list[str]:
        """Paths (after the erasure) with hand-written lines that may concern the targets."""
        scenes = {line.scene for line in self.scope.retyped.values()}
        if self.targets.grounds != ("text",):  # whose search has covered every other line
            scenes |= self.scope.needs_review
        by_age = sorted(
            (r for index in self.indexes for r in index.paths.values()),
            key=lambda revision: revision.number,
        )
        by_id = {revision.id: revision for revision in by_age}
        by_id |= {new.revision.id: new.revision for _, new in self.scenes if new}
        names = (by_id[id].name for id in scenes if id in by_id)
        gone = self.scope.lines
        return sorted(
            (revisions.erased_name(n.text_id) if n.text_id in gone else n).text for n in names
        )

    def forbids(self, lines: Sequence[str]) -> set[int]:
        """The lines of a person's file that hold the phrase, or are copies of erased texts."""
        if _is_everything(self.scope.uow, self.targets):
            return set(range(len(lines)))
        found = self.targets.text.phrase.holders(lines) if self.targets.text else set()
        return found | {n for n, line in enumerate(lines) if self.scope.matcher.is_copy(line)}

    def may_concern(self, line: str) -> bool:
        """Whether a person should look at a line of a file that stays."""
        search = self.targets.text
        return self.scope.matcher.resembles(line) or bool(search and search.phrase.respacings(line))

    async def apply(self) -> None:
        scope, uow = self.scope, self.scope.uow
        db, profile, number = uow.db, uow.head.profile, uow.head.number
        live = (row for row in scope.messages.values() if row.live)
        messages.delete(uow, live)
        atoms.remove(uow, await stored_atoms.among(db, profile, number, scope.atoms))
        orphans = await stored_atoms.among(
            db, profile, number, self._atoms_losing_their_lines() - scope.atoms.keys()
        )
        await queue.update(uow, "l2", waiting=[atom.id for atom in orphans])
        await uow.put(self.scenes)
        await scope.emit(self.erased, self.texts)

    def _atoms_losing_their_lines(self) -> set[str]:
        """The atoms that lose their last line in a scene."""
        scenes = [(old, new) for old, new in self.scenes if old.revision.path != PERSONA]
        before = cited(b for old, _ in scenes for b in old.blocks if not b.is_heading)
        after = cited(b for _, new in scenes if new for b in new.blocks if not b.is_heading)
        return set(before) - set(after)


async def plan(uow: UnitOfWork, key: Key, targets: Targets) -> Erasure:
    scope = ErasureScope(uow)
    await _add_targets(scope, key, targets)
    return await complete(scope, targets, targets.grounds)


async def complete(scope: ErasureScope, targets: Targets, by: tuple[e.Ground, ...]) -> Erasure:
    """The erasure of a scope, and of all that derives from it."""
    uow = scope.uow
    await scope.expand()
    await scope.add_run_records(uow.head.number)
    await _add_queries(scope, targets)
    erased, texts = await scope.count(by)
    retyped = await scope.provenance.containing(scope.retyped.values())
    concerned = scope.revisions | {holder.number for holder in retyped}
    audiences = sorted({e.TEAM, targets.user, *scope.audiences, *(h.audience for h in retyped)})
    erasure = Erasure(scope, targets, erased, texts, [await uow.scene_index(a) for a in audiences])
    for index in erasure.indexes:
        taken = {case_folded(path) for path in index.paths}
        for revision in index.paths.values():
            if revision.number in concerned and not revision.removed:
                old = await uow.scene(revision)
                if (new := _without_erased(await _unlinked(old, scope), scope, taken)) != old:
                    erasure.scenes.append((old, new))
    return erasure


async def _add_targets(scope: ErasureScope, key: Key, targets: Targets) -> None:
    provenance = scope.provenance
    scope.add_messages(await provenance.messages(user=key.user, ids=list(targets.messages)))
    scope.add_messages(
        await provenance.messages(user=targets.user, sessions=list(targets.sessions))
    )
    named = await provenance.atoms(user=key.user, ids=list(targets.atoms))
    await scope.add_atoms((row.id for row in named), ancestors=True)
    await scope.add_remembered_messages()
    if _is_everything(scope.uow, targets):
        await scope.add_texts(await provenance.all_texts())
    elif targets.whole_user:
        scope.add_messages(await provenance.messages(user=targets.user))
        await scope.add_atoms(row.id for row in await provenance.atoms(user=targets.user))
        await scope.add_lines(await provenance.block_versions(audience=targets.user))
    if targets.text:
        await targets.text.advance(scope.uow.db, scope.uow.head)
        await scope.add_texts(targets.text.texts)


async def _add_queries(scope: ErasureScope, targets: Targets) -> None:
    if targets.whole_user:
        await add_queries(scope, user=targets.user)
    if targets.sessions:
        await add_queries(scope, user=targets.user, sessions=list(targets.sessions))
    if targets.text:
        await add_queries(scope, targets.text.phrase.is_in)
    await add_repeating_queries(scope, but=targets.user if targets.whole_user else "")


def _is_everything(uow: UnitOfWork, targets: Targets) -> bool:
    """Erasing the user of a personal profile erases all of it, cited or not."""
    profile = uow.head.profile
    return targets.whole_user and profile.personal and profile.team == targets.user


async def _unlinked(scene: Scene, scope: ErasureScope) -> Scene:
    """The retyped lines stop citing the erased atoms, which would keep them out of prompts.

    Not so one that they hide from the team, or whose atoms have no words left to judge it by.
    """
    uow, revision, linked = scope.uow, scene.revision, []
    for block in (revision.summary, *scene.blocks):
        if block.text_id in scope.retyped:
            wordings = (row.content for id in block.atoms for row in scope.atoms.get(id, ()))
            linked += [block] if await scope.provenance.existing(wordings) else []
    if linked and revision.audience == e.TEAM and not uow.head.profile.personal:
        linked = list(filter((await uow.view(Viewer(DEFAULT)).filter_for(linked)).may_see, linked))
    new = {
        b.text_id: Block(b.text, tuple(a for a in b.atoms if a not in scope.atoms), by_person=True)
        for b in linked
    }
    summary, *blocks = (new.get(b.text_id, b) for b in (revision.summary, *scene.blocks))
    return Scene(replace(revision, summary=summary), tuple(blocks)) if new else scene


def _without_erased(scene: Scene, scope: ErasureScope, taken: set[str]) -> Scene | None:
    """The scene without the lines to erase, or None if nothing is left of it."""
    revision, gone = scene.revision, scope.lines
    blocks = [block for block in scene.blocks if block.text_id not in gone]
    summary = EMPTY if revision.summary.text_id in gone else revision.summary
    is_unchanged = tuple(blocks) == scene.blocks and summary == revision.summary
    if is_unchanged and revision.name.text_id not in gone:
        return scene
    blocks = without_empty_sections(blocks)
    is_empty = not (summary.by_person or any(block.text.strip() for block in blocks))
    if revision.path == PERSONA:
        return Scene(revision, (EMPTY,) if is_empty else tuple(blocks))
    if is_empty and (not revision.by_person or revision.name.text_id in gone):
        return None
    if revision.name.text_id in gone:
        name = paths.generated_name(f"scene-{revision.id}", taken)
        revision = replace(revision, name=Block(name))
    return Scene(replace(revision, summary=summary), tuple(blocks))
