"""Loading the scenes and atoms that runs work on."""

from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

from memory_es.domain import metadata
from memory_es.domain.atom_editor import AtomEditor
from memory_es.domain.atoms import Atom
from memory_es.domain.audience import Viewer
from memory_es.domain.events import TEAM
from memory_es.domain.profile import DEFAULT
from memory_es.domain.scenes import Block, Scene, SceneIndex, SceneRevision, cited
from memory_es.domain.validity import AtomStatus
from memory_es.domain.visibility import LineFilter
from memory_es.pipeline import bounds
from memory_es.pipeline.run import Run
from memory_es.search import similar_atoms
from memory_es.store.queries import atoms, audiences, validity
from memory_es.store.tasks import in_thread_if

# A profile may have very many scenes written only by people. A run loads just the newest.
MAX_HANDWRITTEN = 30

T = TypeVar("T")


@dataclass(frozen=True)
class Filing:
    """Whose documents an atom belongs in."""

    run: Run
    # Nobody has ever named a user. What `default` said before there were audiences then stays in
    # the team's documents, where such a program looks for it, and is hidden there from others.
    is_anonymous: bool

    @classmethod
    async def of(cls, run: Run) -> Self:
        return cls(run, await audiences.is_only_user(run.store.db, run.head.profile, DEFAULT))

    def audience_of(self, atom: AtomStatus) -> str:
        stays = self.is_anonymous and not atom.is_requested
        return TEAM if atom.shared or stays or self.run.head.profile.personal else atom.user

    def is_mixed(self, atoms: Iterable[Atom]) -> bool:
        """Whether the team's step sees what is not the team's."""
        return self.is_anonymous and not all(atom.shared for atom in atoms)

    async def filter_for(self, audience: str, blocks: Iterable[Block]) -> LineFilter:
        """What that audience may see of these lines, and which of them are stale."""
        run = self.run
        user = DEFAULT if audience == TEAM and self.is_anonymous else audience
        viewer = Viewer(user, is_alone=run.head.profile.personal, for_prompt=True)
        found = await validity.statuses(
            run.store.db, run.store.cache, run.head, viewer.user, cited(blocks)
        )
        return LineFilter(viewer, found, run.now, is_only_user=self.is_anonymous)


async def open_scenes(run: Run, index: SceneIndex) -> tuple[list[Scene], list[SceneRevision]]:
    """The scenes that runs have contributed to, and the newest of those written by people.

    Also gives those of the first kind that find no room, since people have typed so much into them.
    L3 changes no scene, so it also gets closed ones with facts that the persona must not lose.
    """
    scenes = [r for r in index.scenes if not r.closed or (r.cites and run.layer == "l3")]
    drawn = [revision for revision in scenes if revision.cites or not revision.by_person]
    handwritten = [revision for revision in scenes if revision.by_person and not revision.cites]
    handwritten = sorted(handwritten, key=lambda each: -each.number)[:MAX_HANDWRITTEN]
    weights = await _weights(run, [*drawn, *handwritten])
    drawn.sort(key=lambda each: (each.by_person, weights[each.number]))
    taken, passed_over = _within(drawn, weights, bounds.room_for_scenes(run.rules))
    taken += _within(handwritten, weights, bounds.HANDWRITTEN_BYTES)[0]
    reader = run.store.scene_reader(run.head)
    return await reader.scenes(sorted(taken, key=lambda each: each.path)), passed_over


async def in_pieces(run: Run, revisions: Sequence[SceneRevision]) -> AsyncIterator[list[Scene]]:
    """All these scenes, only so many bytes at a time."""
    weights, reader = await _weights(run, revisions), run.store.scene_reader(run.head)
    while revisions:
        count = bounds.fitting((weights[r.number] for r in revisions), bounds.SCENE_BYTES)
        yield await reader.scenes(revisions[:count])
        revisions = revisions[count:]


async def _weights(run: Run, revisions: Sequence[SceneRevision]) -> dict[int, int]:
    sizes = await run.store.scene_reader(run.head).sizes(revisions)
    return {r.number: bounds.weight(size) for r, size in zip(revisions, sizes, strict=True)}


def _within(
    revisions: Iterable[SceneRevision], weights: Mapping[int, int], room: int
) -> tuple[list[SceneRevision], list[SceneRevision]]:
    """Each that still fits, and the others."""
    taken, left = list[SceneRevision](), list[SceneRevision]()
    for revision in revisions:
        fits = weights[revision.number] <= room
        (taken if fits else left).append(revision)
        room -= weights[revision.number] * fits
    return taken, left


async def going_through(scenes: Iterable[Scene], work: Callable[[], T]) -> T:
    return await in_thread_if(bounds.size_of_scenes(scenes) > bounds.LARGE_BYTES, work)


def blocks_of(scenes: Iterable[Scene]) -> list[Block]:
    """Their names, summaries and lines."""
    return [b for s in scenes for b in (s.revision.name, s.revision.summary, *s.blocks)]


async def live_atoms(run: Run, ids: Iterable[str]) -> dict[str, Atom]:
    """Those of the atoms that still exist, in the order of `ids`."""
    ids = list(dict.fromkeys(ids))
    found = await atoms.among(run.store.db, run.head.profile, run.head.number, ids)
    by_id = {atom.id: atom for atom in found}
    return {id: by_id[id] for id in ids if id in by_id}


async def holding_atoms(run: Run, ids: Iterable[str]) -> dict[str, Atom]:
    return {id: a for id, a in (await live_atoms(run, ids)).items() if a.holds_at(run.now)}


async def similar(run: Run, editor: AtomEditor, atom: Atom, limit: int) -> Sequence[Atom]:
    """The stored atoms most like this one that its user sees and that held when it was said.

    They come as the editor has left them. Those of this run are `editor.new`.
    """
    found = await similar_atoms(run.indexes, run.head, atom.user, atom.content, limit, atom.start)
    if where := metadata.filter_for(atom.metadata):  # only these can be ended or repeated
        own = await similar_atoms(
            run.indexes, run.head, atom.user, atom.content, limit, atom.start, where
        )
        found = list({old.id: old for old in [*own, *found]}.values())
    return [old for old in map(editor.latest, found) if old and old.holds_at(atom.start)]
