"""One sync of a profile: of its folders that lag the log, and of any others that are asked for.

Each folder has its own lock, so thousands of users' folders never hold up one of them. A folder
that cannot be written does not stop the others. Syncs of many folders take turns, a folder at a
time, and leave room for all short ones.
"""

import asyncio
import errno
from collections.abc import Collection
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field

from memory_es.domain.profile import Profile
from memory_es.files import folders, history, manifest
from memory_es.files.edits import WriteEdit
from memory_es.files.folders import Owners
from memory_es.files.manifest import MirrorProgress
from memory_es.files.mirror_storage import MirrorStorage
from memory_es.files.names import Folder
from memory_es.files.render import rules_token, state_token
from memory_es.files.scrub import ErasureFilter
from memory_es.files.storage import FileChanged, StorageUnreachable
from memory_es.files.sync import FolderSync
from memory_es.store import pacing
from memory_es.store.store import Store

CONCURRENT_FOLDERS = 4
MANY_FOLDERS = 16
MAX_ATTEMPTS = 3  # if a file changes while it is being replaced


class LongSyncs:
    """What the syncs of many folders share."""

    def __init__(self) -> None:
        self.turns = asyncio.Semaphore(CONCURRENT_FOLDERS)
        self.profiles: list[Profile] = []


@dataclass
class ProfileSync:
    store: Store
    storage: MirrorStorage
    profile: Profile
    write_edit: WriteEdit
    long_syncs: LongSyncs
    thorough: bool = False
    known: ErasureFilter | None = None

    _before: MirrorProgress = field(default_factory=MirrorProgress)
    _searched: int = 0  # up to this event, finished folders have followed every erasure
    _unfinished: set[str] = field(default_factory=set)
    _failures: list[OSError] = field(default_factory=list)

    async def run(self, also: Collection[Folder] | None) -> bool:
        """Return whether the files are now current. With `also` None, every folder is looked at."""
        store, storage, profile = self.store, self.storage, self.profile
        storage.check_claim()
        self._before = await asyncio.to_thread(manifest.load_progress, storage.metadata, profile)
        if self._before.number and not await history.is_lost(
            store.db, await store.head(profile), self._before
        ):
            self._searched = self._before.number
        asked = await folders.with_owners(
            store, storage, await self._all() if also is None else also
        )
        # What was saved in a folder that a person named goes to the proper one in the same sync.
        misnamed = {f: user for f, user in asked.items() if f != Folder.of(profile, user)}
        await self._sync_each(misnamed)
        head = await store.head(profile)
        due = asked | await folders.behind(store, storage, head, self._before)
        await self._sync_each({f: audience for f, audience in due.items() if f not in misnamed})
        rules, unfinished = rules_token(store.rules), tuple(sorted(self._unfinished))
        mark = "" if unfinished else state_token(head, store.rules)
        last = await store.head(profile)  # edits may have been taken in since
        after = MirrorProgress(mark, rules, head.number, unfinished, last.position)
        if (last.state.user_documents or self._before.number) and after != self._before:
            async with storage.lock(Folder(profile)):
                await asyncio.to_thread(manifest.save_progress, storage.metadata, profile, after)
        if self._failures:
            raise self._failures[0]
        return not unfinished

    async def _all(self) -> set[Folder]:
        storage, profile = self.storage, self.profile
        if self.thorough:
            stored = await asyncio.to_thread(folders.in_storage, storage, profile)
            return stored | set(await folders.in_log(self.store, profile))
        or_typed = self.known is not None
        found = await asyncio.to_thread(folders.touched, storage, profile, or_typed=or_typed)
        return found | {Folder(profile)}

    async def _sync_each(self, owners: Owners) -> None:
        waiting = iter(sorted(owners, key=lambda folder: folder.name))
        is_long = len(owners) >= MANY_FOLDERS
        turn = self.long_syncs.turns if is_long else nullcontext()

        async def worker() -> None:
            pacing.work_for(self.profile)
            for folder in waiting:
                self._unfinished.add(folder.name)
                try:
                    async with turn:
                        if await self._sync(folder, owners[folder]):
                            self._unfinished.discard(folder.name)
                except StorageUnreachable:
                    raise
                except OSError as error:
                    self._failures.append(error)

        workers = (worker() for _ in range(min(CONCURRENT_FOLDERS, len(owners))))
        listed = self.long_syncs.profiles if is_long else []
        listed.append(self.profile)
        try:
            errors = await asyncio.gather(*workers, return_exceptions=True)
        finally:
            listed.remove(self.profile)
        for error in filter(None, errors):
            raise error

    async def _sync(self, folder: Folder, audience: str) -> bool:
        known = self.known if self.known and self.known.reaches(audience) else None
        searched = 0 if folder.name in self._before.unfinished else self._searched
        async with self.storage.lock(folder):
            for _ in range(MAX_ATTEMPTS):
                # Another folder's sync may remove an empty parent just as it is entered.
                with suppress(FileChanged, FileNotFoundError):
                    sync = FolderSync(self.store, self.storage, folder, audience, self.write_edit)
                    return await sync.run(thorough=self.thorough, known=known, searched=searched)
        raise BlockingIOError(errno.EAGAIN, "another program keeps changing them")
