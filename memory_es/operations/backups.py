"""Numbered backups of the scenes and of the persona."""

from collections.abc import Sequence

from pydantic import Field
from typing_extensions import TypedDict

from memory_es.domain import revisions
from memory_es.domain.errors import Conflict, NotFound
from memory_es.domain.events import BackupKind, BackupRestored, BackupTaken
from memory_es.domain.scenes import EMPTY, Entry, Scene, Shelf
from memory_es.domain.text import folded
from memory_es.domain.times import stamp
from memory_es.operations.call import Call
from memory_es.operations.fields import STRICT, InProfile, Limit, Version, Writing
from memory_es.operations.table import operation
from memory_es.store.transaction import Change


class ListBackups(InProfile):
    model_config = STRICT

    kind: BackupKind | None = None
    limit: Limit = 20
    before: Version | None = Field(None, description="Only backups with a lower index.")


class BackupItem(TypedDict):
    kind: BackupKind
    index: int
    at: str
    event: int
    cause: str
    files: int


class BackupList(TypedDict):
    backups: list[BackupItem]


@operation("backups/list", "read")
async def list_backups(call: Call, request: ListBackups) -> BackupList:
    """List backups, newest first. The log keeps them all."""
    kinds: list[BackupKind] = [request.kind] if request.kind else ["scene_blocks", "persona"]
    newest = (2**31 if request.before is None else request.before) - 1
    found = [b for kind in kinds for b in await call.shelves.backups(kind, request.limit, newest)]
    return {
        "backups": [
            {
                "kind": backup.kind,
                "index": backup.index,
                "at": stamp(backup.at),
                "event": backup.number,
                "cause": backup.cause,
                "files": backup.size,
            }
            for backup in sorted(found, key=lambda backup: -backup.number)[: request.limit]
        ]
    }


class RestoreBackup(Writing):
    model_config = STRICT

    index: Version
    kind: BackupKind = "scene_blocks"


class Restored(TypedDict):
    changed: int
    undo_index: int | None


@operation("backups/restore", "write")
async def restore(call: Call, request: RestoreBackup) -> Restored:
    """Go back to a backup. The present state is backed up first, as `undo_index`.

    Scenes that people have written in, and that the backup does not know, stay.
    """
    call.key.require("audit")  # it brings removed content back into view

    async def decide(change: Change) -> None:
        found = await change.shelves.backups(request.kind, 1, request.index)
        if not found or found[0].index != request.index:
            raise NotFound(f"index: there is no {request.kind} backup {request.index}")
        saved = await change.shelves.scenes(await change.shelves.contents(found[0]))
        await _go_back(change, await change.shelf(), request, saved)

    events = [recorded.event for recorded in await call.write(decide, alone=True)]
    if not isinstance(first := next(iter(events), None), BackupTaken):
        return {"changed": 0, "undo_index": None}
    return {"changed": len(events) - 2, "undo_index": first.index}


async def _go_back(
    change: Change, shelf: Shelf, request: RestoreBackup, saved: Sequence[Scene]
) -> None:
    present = {e.path: await change.scene(e) for e in revisions.backed_up(shelf, request.kind)}
    paths, ids = {s.entry.path for s in saved}, {s.entry.id for s in saved}
    back = [scene for scene in saved if _differs(scene, present.get(scene.entry.path))]
    newer = [scene for path, scene in present.items() if path not in paths]
    doomed = [s.entry for s in newer if s.entry.id in ids or not _has_typed_text(s)]
    staying = {folded(s.entry.path) for s in newer if s.entry not in doomed}
    if clash := next((s.entry.path for s in back if folded(s.entry.path) in staying), None):
        raise Conflict(f"a newer scene differs from {clash} only in case; remove it first")
    if not (back or doomed):
        return
    revisions.back_up(change, shelf, request.kind)
    change.emit(BackupRestored(request.kind, request.index))
    for entry in doomed:
        _remove(change, shelf, entry)
    for scene in back:
        revisions.bring_back(change, shelf, scene)


def _differs(saved: Scene, present: Scene | None) -> bool:
    return not present or (saved.blocks, saved.entry.summary) != (
        present.blocks,
        present.entry.summary,
    )


def _has_typed_text(scene: Scene) -> bool:
    typed = scene.entry.by_person or any(block.by_person for block in scene.blocks)
    return typed and bool(scene.entry.path)


def _remove(change: Change, shelf: Shelf, entry: Entry) -> None:
    if entry.path:
        revisions.remove(change, entry)
    else:  # a persona is emptied, never removed
        revisions.write(change, shelf, EMPTY, [EMPTY], by_person=True, continuing=entry)
