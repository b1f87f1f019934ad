"""Release 0.1 recorded the proxy's blocks as events. Here they become records like any other."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from memory_es.domain.events import DocumentWritten, Shown, TextId
from memory_es.domain.profile import Profile
from memory_es.domain.scenes import EMPTY, Block, Scene
from memory_es.search.block import first_layout, layout
from memory_es.search.block.references import DocumentExcerpt, ExcerptLine, MemoryBlock
from memory_es.store.cache import Cache
from memory_es.store.injections.records import FIRST_ID, InjectionRecord
from memory_es.store.log.heads import Head
from memory_es.store.postgres.database import Reader
from memory_es.store.queries import log, pins
from memory_es.store.queries.scenes import SceneReader

FIRST_LAYOUT = 1


async def read(db: Reader, profile: Profile, number: int) -> tuple[InjectionRecord, str]:
    """A pin as a record, and its text. The references say what it showed, but cannot write it."""
    recorded, pin = await pins.read(db, profile, number)
    scenes = await _scenes(db, profile, pin.documents)
    pairs = [(scene, shown.lines) for scene, shown in zip(scenes, pin.documents, strict=True)]
    record = InjectionRecord(
        id=number,
        at=recorded.at,
        as_of=pin.as_of,
        door="proxy",
        actor=recorded.actor,
        request_id=recorded.cause,
        user_id=pin.user,
        session_id=pin.session,
        block=MemoryBlock(FIRST_LAYOUT, excerpts=tuple(_excerpt(*pair) for pair in pairs)).pack(),
    )
    return record, first_layout.render(pairs)


async def find(
    db: Reader,
    profile: Profile,
    after: int,
    limit: int,
    texts: Collection[int] | None,
    numbers: Collection[int],
    filters: Mapping[str, Any],
    *,
    newest: bool = False,
) -> list[InjectionRecord]:
    """Those that pass the filters, and show one of `texts` or are among `numbers`."""
    if after >= FIRST_ID:
        return []
    found = await pins.find(db, profile, after, limit, texts, numbers, filters, newest=newest)
    return [(await read(db, profile, pin.number))[0] for pin in found]


async def _scenes(db: Reader, profile: Profile, documents: Sequence[Shown]) -> list[Scene]:
    """A revision is read without its erased lines, but a pin counts them."""
    reader = SceneReader(db, Cache(), Head(profile))
    revisions = {(r.name.text_id, r.version): r for r in await reader.revisions(documents)}
    scenes = []
    for scene in await reader.scenes([revisions[d.name, d.version] for d in documents]):
        number = scene.revision.number
        (recorded,) = await log.events(db, profile, number - 1, number)
        assert isinstance(recorded.event, DocumentWritten)
        kept: dict[int, Block] = {block.text_id: block for block in (EMPTY, *scene.blocks)}
        lines = (
            kept.get(id) or Block(layout.ERASED, text_id=TextId(id)) for id in recorded.event.lines
        )
        scenes.append(Scene(scene.revision, tuple(lines)))
    return scenes


def _excerpt(scene: Scene, positions: Sequence[int] | None) -> DocumentExcerpt:
    revision, blocks = scene.revision, scene.blocks
    shown = blocks if positions is None else [blocks[n] for n in positions if n < len(blocks)]
    return DocumentExcerpt(
        number=revision.number,
        version=revision.version,
        path=ExcerptLine(revision.name.text_id),
        lines=tuple(ExcerptLine(block.text_id) for block in shown),
        is_abridged=positions is not None,
        is_shared=False,
        is_unnamed=False,
    )
