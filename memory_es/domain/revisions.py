"""The events that write, remove and back up scenes and the persona."""

from collections.abc import Sequence

from msgspec.structs import replace

from memory_es.domain import events as e
from memory_es.domain.draft import Draft
from memory_es.domain.errors import Conflict
from memory_es.domain.scenes import EMPTY, PERSONA, Block, Entry, Scene, Shelf, first_heading


def check_version(what: str, current: int, expected: int | None) -> None:
    if expected is not None and expected != current:
        raise Conflict(f"expected_version is {expected}, but {what} is at version {current}")


def write(
    draft: Draft,
    shelf: Shelf,
    name: Block,
    blocks: Sequence[Block],
    *,
    by_person: bool,
    summary: Block = EMPTY,
    heat: int = 0,
    continuing: Entry | None = None,
) -> None:
    """Put a new revision at the path `name`: of the scene `continuing`, or else of a new one."""
    new: list[e.NewBlock] = []

    def stored(block: Block) -> Block:
        if block.text_id or not block.text:
            return block
        text_id = draft.keep(block.text)
        new.append(e.NewBlock(text_id, block.atoms, block.by_person, block.id))
        return replace(block, id=block.id or text_id, text_id=text_id)

    former = shelf.paths.get(name.text)
    name, summary = former.name if former else stored(name), stored(summary)
    lines = tuple([stored(block) for block in blocks])
    heading = first_heading(lines)
    is_persona = name.text == PERSONA
    entry = Entry(
        id=continuing.id if continuing else draft.next_number,
        name=name,
        version=max(former.version if former else 0, continuing.version if continuing else 0) + 1,
        number=draft.next_number,
        created_at=continuing.created_at if continuing else draft.now,
        updated_at=draft.now,
        summary=summary,
        heading=heading.text,
        heat=heat,
        by_person=continuing.by_person if continuing and not is_persona else by_person,
        cites=any(block.atoms for block in lines),
    )
    draft.emit(
        (e.PersonaWritten if is_persona else e.SceneWritten)(
            scene=entry.id,
            name=name.text_id,
            version=entry.version,
            lines=tuple([block.text_id for block in lines]),
            created_at=entry.created_at,
            updated_at=entry.updated_at,
            blocks=tuple(new),
            summary=summary.text_id,
            heading=heading.text_id,
            heat=heat,
            by_person=entry.by_person,
            cites=entry.cites,
        )
    )
    draft.scenes.append(Scene(entry, lines))


def remove(draft: Draft, entry: Entry, successor: int | None = None) -> None:
    version, now = entry.version + 1, draft.now
    tombstone = Entry(entry.id, entry.name, version, draft.next_number, now, now, removed=True)
    draft.emit(e.SceneRemoved(entry.id, entry.name.text_id, version, successor))
    draft.scenes.append(Scene(tombstone, ()))


def bring_back(draft: Draft, shelf: Shelf, scene: Scene) -> None:
    """Make an old revision the newest one. Its lines keep their authors and citations."""
    old = scene.entry
    write(
        draft,
        shelf,
        old.name,
        scene.blocks,
        by_person=old.by_person,
        summary=old.summary,
        heat=old.heat,
        continuing=old,
    )


def backed_up(shelf: Shelf, kind: e.BackupKind) -> list[Entry]:
    """What a backup of this kind would hold."""
    if kind == "persona":
        return [shelf.persona] if shelf.persona else []
    return shelf.scenes


def back_up(draft: Draft, shelf: Shelf, kind: e.BackupKind) -> None:
    revisions = (e.Revision(entry.name.text_id, entry.version) for entry in backed_up(shelf, kind))
    draft.emit(e.BackupTaken(kind, draft.state.backups(kind), tuple(revisions)))
