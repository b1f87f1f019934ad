"""Recording a block that leaves the server, writing it again, and letting its record expire."""

import asyncio
import logging
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta

from msgspec.structs import replace

from memory_es.domain.profile import Profile
from memory_es.domain.scenes import Block
from memory_es.search.block import MemoryBlock, answers, layout
from memory_es.search.block.layout import Piece
from memory_es.store.injections import queries
from memory_es.store.injections.records import InjectionRecord, Notice, text_keys
from memory_es.store.queries.scene_view import SceneView
from memory_es.store.store import Store

EMPTY = MemoryBlock(layout.LAYOUT)
PERSONA_TEXT = 0  # stands for a persona's name, which has no text
ALL_WITHDRAWN = Notice(0, 0, (0, 0), 0, is_withdrawn=True)
MAX_EXPIRY_INTERVAL = timedelta(hours=6)

# Recorded blocks must come out byte for byte, so these words can never change.
_NOTICES = "<memory-es>\nMemory has changed since the blocks above. Of their passages:\n"
_WITHDRAWN = "was deleted or corrected. Do not use or repeat it."
_OUTDATED = "no longer holds."

logger = logging.getLogger(__name__)


def references(profile: Profile, block: MemoryBlock) -> tuple[bytes, list[int]]:
    """A record's `block` and `text_keys`."""
    if not (block.excerpts or block.quotes or block.answer):
        return b"", []
    has_persona = any(excerpt.path.text_id == PERSONA_TEXT for excerpt in block.excerpts)
    ids = block.text_ids.union(block.implied_texts, [PERSONA_TEXT] * has_persona)
    return block.pack(), text_keys(profile, ids)


def without_ids(block: MemoryBlock) -> MemoryBlock:
    """The random ids of atoms and messages would double its size. Text ids say as much."""
    return replace(block, quotes=tuple([replace(quote, id="") for quote in block.quotes]))


def block_of(record: InjectionRecord) -> MemoryBlock:
    return MemoryBlock.unpack(record.block) if record.block else EMPTY


def notices_of(record: InjectionRecord) -> Sequence[Notice]:
    return record.place.notices if record.place else ()


def text_ids(block: MemoryBlock, notices: Sequence[Notice]) -> set[int]:
    return block.text_ids | {notice.text_id for notice in notices} - {0}


async def may_see(view: SceneView, blocks: Sequence[MemoryBlock], atoms: Iterable[str]) -> bool:
    """Whether the viewer may now see all their lines and names, and the atoms that they quote."""
    if view.viewer.sees_all:
        return True
    excerpts = [excerpt for block in blocks for excerpt in block.excerpts]
    ids = {line.text_id for excerpt in excerpts for line in excerpt.lines}
    ids |= {excerpt.path.text_id for excerpt in excerpts if not excerpt.is_unnamed}
    ids.update(id for block in blocks for id in block.cut_texts)
    lines = [*await view.stored.blocks(ids - {0}), Block("", tuple(atoms))]
    return all(map((await view.filter_for(lines)).may_see, lines))


def render(block: MemoryBlock, notices: Sequence[Notice], texts: Mapping[int, str]) -> str:
    return "".join([text for _, text in pieces(block, notices, texts)])


def pieces(block: MemoryBlock, notices: Sequence[Notice], texts: Mapping[int, str]) -> list[Piece]:
    if block.layout == answers.LAYOUT:
        return list(answers.pieces(block, texts))
    lines = [(notice.text_id, _notice(notice, texts.get(notice.text_id))) for notice in notices]
    body = layout.pieces(block, texts)
    return (
        [(0, _NOTICES), *lines, (0, layout.CLOSING + "\n" * bool(body)), *body] if lines else body
    )


def _notice(notice: Notice, text: str | None) -> str:
    if notice == ALL_WITHDRAWN:
        return "- All were withdrawn. Do not use or repeat them.\n"
    words = layout.ERASED if text is None else " ".join(layout.passage(text, notice.words).split())
    which = (
        f"Number {notice.ordinal} of those that begin" if notice.ordinal else "The one that begins"
    )
    return f'- {which} "{words}…" {_WITHDRAWN if notice.is_withdrawn else _OUTDATED}\n'


async def keep_expiring(store: Store, days: float) -> None:
    """Now and then at intervals. Returns at once if records are kept for ever."""
    while period := timedelta(days=days):
        try:
            await queries.expire(store.db, store.clock() - period)
        except Exception as error:
            logger.warning("the record of blocks cannot expire: %s", type(error).__name__)
        await asyncio.sleep(max(1, min(MAX_EXPIRY_INTERVAL, period / 4).total_seconds()))
