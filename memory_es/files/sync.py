"""One sync of one audience's folder with the log, under the folder's lock.

- Hand edits are imported before anything is written. A file is replaced by compare-and-swap on its
  tag, and only once its text is in the log or in `.conflicts/`.
- The log is read after the files, so a file is never replaced by something older.
- Only files that are missing, or whose version has changed, are written.
- The manifest records a file's new digest before the file is replaced. After a crash, a file that
  only lags behind is therefore not mistaken for an edit.
- If the log lacks the manifest's last event, a backup was restored. Every document that differs
  from the log then goes to `.conflicts/`.
- An erasure also reaches people's files. They lose the lines that came from erased texts and, in
  the process that ran the erasure, those that hold its phrase. An erased user's folder goes whole.
- A folder that a person named otherwise than we would is emptied into the log, and gets no files.
"""

import asyncio
import logging

from msgspec.structs import replace

from memory_es.domain.events import RecordedEvent
from memory_es.files import history, manifest, scrub, tree
from memory_es.files.edits import FileEdit, WriteEdit
from memory_es.files.erasures import erasures_since, has_ground
from memory_es.files.manifest import Manifest, MirroredFile, UserFile, digest
from memory_es.files.mirror_storage import MirrorStorage
from memory_es.files.names import Folder
from memory_es.files.render import RenderedFile, render, state_token
from memory_es.files.scan import REPLACED, FolderScan
from memory_es.files.scrub import ErasureFilter, LineFilter
from memory_es.files.storage import ABSENT, FileChanged
from memory_es.store.log.heads import Head
from memory_es.store.queries import users
from memory_es.store.queries.provenance import Provenance
from memory_es.store.store import Store

EDITS_AT_ONCE = 100
MAX_DEBOUNCE_WAITS = 3
UNCHECKED = "it was here during an erasure that ran elsewhere; look it over, then save or delete it"

logger = logging.getLogger(__name__)


class FolderSync:
    def __init__(
        self,
        store: Store,
        storage: MirrorStorage,
        folder: Folder,
        audience: str,
        write_edit: WriteEdit,
    ) -> None:
        self._store, self._storage, self._write_edit = store, storage, write_edit
        self._profile, self._folder, self._audience = folder.profile, folder, audience

    async def run(self, *, thorough: bool, known: ErasureFilter | None, searched: int) -> bool:
        """Return False if a file is still being saved, so that another sync is needed.

        Up to the event `searched`, this folder has been synced for each erasure that concerned it.
        """
        store, profile = self._store, self._profile
        scan, head = await self._scan(), await store.head(profile)
        restores = store.heads.restores
        if await history.is_lost(store.db, head, scan.manifest):
            scan.discard_manifest(await history.sources_left(store.db, head, scan.manifest))
        before = scan.manifest
        if not (head.state.documents or scan.listed or before.number or scan.discarded):
            return True
        is_current = before.mark == state_token(head, store.rules)
        is_current &= before.erasures.last == head.state.erased
        if is_current and before.matches(scan.listed) and not (thorough or known):
            return True

        await asyncio.to_thread(scan.classify, thorough=thorough)
        if scan.edited:
            await self._import_edits(scan, head, searched)
        head = await store.head(profile)
        token = state_token(head, store.rules)
        erasures, requested = await erasures_since(
            store.db, head, self._audience, before.erasures, searched
        )
        is_whole = await self._is_erased_whole(scan, head, known, requested)
        if scan.typed and (known or erasures != before.erasures):
            await self._scrub(scan, known, requested, is_whole)

        is_trusted = not thorough and before.generation == head.generation
        intact = {
            path: replace(written, tag=scan.ours[path][0])
            for path, written in before.files.items()
            if is_trusted and written.version and path in scan.ours
            if written.digests == (scan.ours[path][1],)
        }
        backups = (path for path in before.files if path.startswith(tree.BACKUPS))
        complete = bool(before.mark) and all(path in intact for path in backups)
        kept, rendered = (
            await render(store, head, self._audience, erasures, intact, complete=complete)
            if self._folder == Folder.of(profile, self._audience)
            else ({}, {})
        )
        after = Manifest(
            mark=token,
            number=head.number,
            generation=head.generation,
            erasures=erasures,
            files=kept,
            typed=scan.typed,
            hash=head.hash,
        )
        after.text_digests = await history.text_digests(
            store.db, head, before, after, rendered.values()
        )
        await store.head(profile)
        if store.heads.restores != restores:  # an edit that was taken in may be gone again
            raise FileChanged
        await asyncio.to_thread(self._write, scan, after, rendered)
        if is_whole and self._storage.folder:
            await asyncio.to_thread(self._storage.folder.remove_empty, self._folder.path)
        return all(typed.tag or path not in after.files for path, typed in after.typed.items())

    async def _scan(self) -> FolderScan:
        """Scan the folder, waiting briefly if a file has only just been saved."""
        scan = await asyncio.to_thread(FolderScan, self._storage, self._folder)
        for _ in range(MAX_DEBOUNCE_WAITS):
            if (debounce_seconds := scan.debounce_seconds) > 0:
                await asyncio.sleep(debounce_seconds)
                scan = await asyncio.to_thread(FolderScan, self._storage, self._folder)
        return scan

    async def _import_edits(self, scan: FolderScan, head: Head, searched: int) -> None:
        files = scan.manifest.files
        erasures, _ = await erasures_since(
            self._store.db, head, self._audience, scan.manifest.erasures, searched
        )
        is_ahead = scan.discarded is not None
        edits = [
            FileEdit(self._audience, path, stored.content, files.get(path), erasures, is_ahead)
            for path, stored in sorted(scan.edited.items())
        ]
        for start in range(0, len(edits), EDITS_AT_ONCE):
            batch = edits[start : start + EDITS_AT_ONCE]
            imports = (edit.submit(self._store, self._profile, self._write_edit) for edit in batch)
            await asyncio.gather(*imports)
        await asyncio.to_thread(self._record_outcomes, scan, edits)

    def _record_outcomes(self, scan: FolderScan, edits: list[FileEdit]) -> None:
        for edit in edits:
            path, stored = edit.path, scan.edited[edit.path]
            if edit.refusal:
                scan.leave_alone(path, stored.tag, edit.refusal, stored.content)
                continue
            if edit.conflict:
                scan.keep_as_conflict(path, stored, edit.conflict, edit.sources)
            scan.release(path, stored)
            if edit.revision:
                old = edit.written or MirroredFile()
                received = old.received if old.revision == edit.previous else edit.previous
                digests = (digest(stored.content),)
                scan.manifest.files[path] = MirroredFile(
                    digests=digests, revision=edit.revision, received=received, sources=old.sources
                )

    async def _is_erased_whole(
        self,
        scan: FolderScan,
        head: Head,
        known: ErasureFilter | None,
        requested: list[RecordedEvent],
    ) -> bool:
        """Whether the user whose folder it is has been erased."""
        if known and known.whole_user == self._audience:
            return True
        # With no manifest, files may be newer than the erasure.
        if not (scan.manifest.number and any(has_ground(r, "user") for r in requested)):
            return False
        if not (self._folder.name or self._profile.personal):
            return False
        user = self._audience or self._profile.team
        return await users.is_erased(self._store.db, head, user)

    async def _scrub(
        self,
        scan: FolderScan,
        known: ErasureFilter | None,
        requested: list[RecordedEvent],
        is_whole: bool,
    ) -> None:
        ours, typed = scan.manifest.files, scan.typed
        every = scrub.all_sources(ours, typed)
        ids = {id for sources in every for id in sources.values()}
        remaining = await Provenance(self._store.db, self._profile).existing(ids)

        def forbidden(file: UserFile) -> LineFilter:
            lost = scrub.lost_lines(file.sources, every, remaining)
            recognised = known.forbidden if known else None
            return scrub.every_line if is_whole else scrub.with_lost(recognised, lost)

        await asyncio.to_thread(scan.scrub, forbidden)
        here = known.cause if known else ""
        elsewhere = next((r.cause for r in requested if r.cause != here), "")
        for path, file in typed.items():
            sources = {mark: id for mark, id in file.sources.items() if id in remaining}
            unchecked = elsewhere or ("" if file.unchecked == here else file.unchecked)
            typed[path] = replace(file, sources=sources, unchecked=unchecked)
        for path in scan.held & ours.keys():
            ours[path] = replace(ours[path], version="", tag="", digests=(), sources={})

    def _write(self, scan: FolderScan, after: Manifest, rendered: dict[str, RenderedFile]) -> None:
        files, metadata, before = self._storage.files, self._storage.metadata, scan.manifest
        for path in scan.held:
            rendered.pop(path, None)
            if path in before.files:
                after.files[path] = before.files[path]
        for path in (rendered.keys() | before.files.keys()) & scan.typed.keys() - scan.held:
            stored = files.read_file(scan.name(path))
            if stored is None or stored.tag != scan.typed[path].tag:
                raise FileChanged
            if path in rendered and stored.content == rendered[path].content:
                scan.release(path, stored)
            else:
                scan.keep_as_conflict(path, stored, REPLACED)

        in_progress = dict(before.files)
        for path, file in rendered.items():
            old, digests = in_progress.get(path, MirroredFile()), (digest(file.content),)
            present = (scan.ours[path][1],) if path in scan.ours else ()
            in_progress[path] = replace(old, version="", tag="", digests=present + digests)
        if rendered:
            pending = replace(before, mark="", files=in_progress, typed=after.typed)
            pending.number, pending.hash = after.position
            manifest.save(metadata, self._folder, pending)
        # Removals come first: on a disk that ignores case, an old name may be a new one's file.
        for path in scan.ours.keys() - after.files.keys() - rendered.keys():
            files.remove_file(scan.name(path), scan.ours[path][0])
        for path, file in rendered.items():
            old, new = in_progress[path], in_progress[path].digests[-1]
            tag, found = scan.ours.get(path, (ABSENT, ""))
            if found != new:
                tag = files.write_file(scan.name(path), file.content, tag)
            received = old.received if old.revision == file.revision else file.revision
            after.files[path] = MirroredFile(
                version=file.version,
                tag=tag,
                digests=(new,),
                revision=file.revision,
                received=received,
                sources=file.sources,
                by_people=file.by_people,
            )
        self._publish_notices(scan, after)
        if rendered or after != before or scan.discarded:
            manifest.save(metadata, self._folder, after)

    def _publish_notices(self, scan: FolderScan, after: Manifest) -> None:
        notices, previous = _notices(after), _notices(scan.manifest)
        if self._storage.folder:
            manifest.post_notices(self._storage.metadata, self._folder, notices)
        fully_saved = (path for path in notices if after.typed[path].tag)
        if new := sum(previous.get(path) != notices[path] for path in fully_saved):
            hint = "`memory-es status` names them" if self._storage.folder else "see .conflicts/"
            logger.warning(
                "typed files of %s are not in the log: %d new; %s", self._profile, new, hint
            )


def _notices(known: Manifest) -> dict[str, str]:
    notes = {path: UNCHECKED if t.unchecked else t.note for path, t in sorted(known.typed.items())}
    return {path: note for path, note in notes.items() if note}
