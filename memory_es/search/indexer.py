"""Storing the segments of indexes in the background, so that no first search has to build them."""

import asyncio
import logging
from collections.abc import Iterable
from datetime import timedelta

from memory_es.domain.profile import Profile
from memory_es.search.indexes import IndexCache
from memory_es.store import pacing
from memory_es.store.log.heads import Head
from memory_es.store.queries import segments as stored
from memory_es.store.queries.segments import IndexProgress
from memory_es.store.store import Store

MIN_NEW_TEXTS = 128  # in a profile, before it is looked at again
EVENTS_PER_STEP = 2000
LEASE = timedelta(seconds=30)  # if a step outlasts it, the worst is that work is done twice
PAUSE_SECONDS = 1  # between rounds, so that a stream of writes gives few segments

log = logging.getLogger(__name__)


def _is_due(head: Head, progress: IndexProgress) -> bool:
    is_voided = head.generation != progress.generation and head.last_text >= MIN_NEW_TEXTS
    return is_voided or abs(head.last_text - progress.last_text) >= MIN_NEW_TEXTS


class Indexer:
    def __init__(self, store: Store, indexes: IndexCache) -> None:
        self._store, self._indexes = store, indexes
        self._waiting = dict[Profile, Head]()  # served round-robin, a segment at a time
        self._reached = dict[str, IndexProgress]()
        self._wake = asyncio.Event()
        store.heads.on_restore.append(self._reached.clear)

    def notice(self, heads: Iterable[Head]) -> None:
        for head in heads:
            if _is_due(head, self._reached.get(head.profile.id, IndexProgress())):
                self._waiting[head.profile] = head
                self._wake.set()

    async def run(self) -> None:
        while True:
            await self._wake.wait()
            try:
                await self.catch_up()
            except Exception as error:
                log.warning("cannot store a search index: %s", type(error).__name__)
                await asyncio.sleep(LEASE.seconds)
            if not self._waiting:
                self._wake.clear()
            await asyncio.sleep(PAUSE_SECONDS)

    async def catch_up(self) -> None:
        """Store what is due. What another process is at work on goes on waiting."""
        if not self._waiting:
            return
        from memory_es.search.storage import version

        ids = [profile.id for profile in self._waiting]
        found = await stored.progress(self._store.db, version(), ids)
        self._reached |= {id: found.get(id, IndexProgress()) for id in ids}
        resting = set[Profile]()
        while profiles := [profile for profile in self._waiting if profile not in resting]:
            for profile in profiles:
                self._waiting[profile] = self._waiting.pop(profile)  # last in line, should it fail
                if not await self._step(profile):
                    resting.add(profile)

    async def _step(self, profile: Profile) -> bool:
        """Returns False if this profile should wait for the next round."""
        from memory_es.search.storage import Outdated, version

        pacing.work_for(profile)
        db, goal, now = self._store.db, self._waiting[profile], self._store.clock()
        if not _is_due(goal, self._reached.get(profile.id, IndexProgress())):
            del self._waiting[profile]
            return True
        if (progress := await stored.claim(db, profile, version(), now, now + LEASE)) is None:
            return False
        try:
            head = await self._store.heads.of(profile)
            if not head.is_projected:  # its replay brings it up again
                del self._waiting[profile]
                return False
            progress = await self._store_next(head, progress)
        except Outdated:
            return False
        finally:
            await stored.release(db, profile, progress)
        self._reached[profile.id] = progress
        if progress.number == head.number and self._waiting.get(profile) is goal:
            self._waiting[profile] = head
        return progress.number < head.number or progress.generation != head.generation

    async def _store_next(self, head: Head, progress: IndexProgress) -> IndexProgress:
        from memory_es.search.storage import FULL_SIZE, MIN_ROWS, Outdated, SegmentStorage, version

        db, after = self._store.db, progress.number if progress.number <= head.number else 0
        through = min(head.number, after + EVENTS_PER_STEP)
        sources = await stored.lagging(db, head.profile, version(), after, through, MIN_ROWS)
        room = FULL_SIZE
        for source in sources:
            if room <= 0:
                return progress
            storage = SegmentStorage(db, head, source)
            async with self._indexes.lock(head.profile, source):
                chain = await storage.complete(one_step=True)
            if storage.has_failed:
                raise Outdated
            if chain[-1].through < head.number:
                return progress
            await stored.drop_emptied(db, head, source)
            room -= storage.stored_size
        last_text = head.last_text if through == head.number else progress.last_text
        generation = head.generation if through == head.number else progress.generation
        return IndexProgress(through, last_text, generation)
