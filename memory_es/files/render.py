"""Rendering the files of a folder that are missing or out of date."""

from functools import partial
from typing import NamedTuple

from memory_es.domain import layout
from memory_es.domain.events import TEAM
from memory_es.domain.rules import Rules
from memory_es.domain.scenes import Block
from memory_es.files import scrub, tree
from memory_es.files.manifest import ErasureState, LineSources, MirroredFile
from memory_es.store.log.heads import Head
from memory_es.store.store import Store
from memory_es.store.tasks import in_thread_if

LAYOUT = 2  # raise it when the same log gives other files, so that all are looked over
MANY_LINES = 2000


class RenderedFile(NamedTuple):
    """A file that is ready to be written."""

    version: str
    content: bytes
    revision: int
    sources: LineSources
    by_people: tuple[int, ...]


def state_token(head: Head, rules: Rules) -> str:
    """A value that changes whenever the profile's files have to change."""
    if not head.state.documents:
        return ""
    return f"{head.state.documents} {head.generation} {rules_token(rules)}"


def rules_token(rules: Rules) -> str:
    return f"{LAYOUT} {rules.scene_backups} {rules.persona_backups}"


async def render(
    store: Store,
    head: Head,
    audience: str,
    erasures: ErasureState,
    intact: dict[str, MirroredFile],
    *,
    complete: bool,
) -> tuple[dict[str, MirroredFile], dict[str, RenderedFile]]:
    """Return the files that can stay as they are, and the content of all others.

    `intact` are the files unchanged since the mirror wrote them; `complete` says that no backup
    file is missing among them.
    """
    view, kept = store.view(head, tree.ON_DISK, head.at).of(audience), dict[str, MirroredFile]()
    scene_index = await view.current()
    backups = await tree.kept_backups(view, store.rules) if _has_backups(head) else []
    names_a_user = audience != TEAM or (head.profile.personal and head.state.erased)
    if names_a_user and await tree.is_blank(view, scene_index, backups):
        return {}, {}
    expected = tree.current_files(view, scene_index, backups)
    for backup in backups:
        folder = tree.backup_folder(backup)
        written = {path: entry for path, entry in intact.items() if path.startswith(folder)}
        if complete and written:  # a backup never changes
            kept |= written
        else:
            expected |= await tree.backup_files(view, backup)
    kept |= {
        p: intact[p] for p, f in expected.items() if p in intact and intact[p].version == f.version
    }
    expected = {path: file for path, file in expected.items() if path not in kept}
    revisions = {file.revision.number: file.revision for file in expected.values() if file.revision}
    scenes = dict(zip(revisions, await view.scenes(list(revisions.values())), strict=True))
    rendered = {}
    for path, file in expected.items():
        text, revision, blocks = await file.render(), 0, list[Block]()
        if file.revision and not path.startswith(tree.READ_ONLY_FOLDERS):
            revision = file.revision.number
            blocks += (file.revision.name, file.revision.summary, *scenes[revision].blocks)
        if path == tree.PERSONA_FILE and file.revision:
            blocks += (b for scene in scene_index.scenes for b in (scene.name, scene.summary))
            if file.revision.version > 1 or erasures.of_persona:  # else no editor has an older one
                text = layout.opened_after(max(revision, erasures.of_persona)) + text
        marks = await in_thread_if(len(blocks) > MANY_LINES, partial(_marks, blocks))
        rendered[path] = RenderedFile(file.version, text.encode(), revision, *marks)
    return kept, rendered


def _marks(blocks: list[Block]) -> tuple[LineSources, tuple[int, ...]]:
    marked = [(scrub.fingerprint(block.text), block) for block in blocks if block.text.strip()]
    by_people = tuple(mark for mark, block in marked if block.by_person)
    return {mark: block.text_id for mark, block in marked}, by_people


def _has_backups(head: Head) -> bool:
    return bool(head.state.scene_backups or head.state.persona_backups)
