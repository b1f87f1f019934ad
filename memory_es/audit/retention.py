"""Retention: erasing expired and long-deleted texts. Current scenes keep all their lines.

Each erasure records the last event that was old enough. That is the next sweep's cursor.
"""

import asyncio
import logging
import secrets
from collections import defaultdict
from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta

from memory_es.audit.erasure_queries import add_queries, add_repeating_queries
from memory_es.audit.erasure_scope import ErasureScope
from memory_es.domain import events as e
from memory_es.domain import messages
from memory_es.domain.profile import Profile
from memory_es.settings import Settings
from memory_es.store.log.heads import all_heads
from memory_es.store.log.transaction import Origin, UnitOfWork
from memory_es.store.queries import history, log
from memory_es.store.store import Store

ACTOR = "retention"
# An erasure forces a rebuild of the profile's search index, so sweeps are kept infrequent.
MAX_INTERVAL = timedelta(hours=6)
MIN_INTERVAL = timedelta(seconds=1)

Selector = Callable[[ErasureScope, datetime, int, int], Awaitable[None]]

logger = logging.getLogger(__name__)


def _periods(settings: Settings) -> list[tuple[e.Ground, timedelta, Selector]]:
    days: list[tuple[e.Ground, float, Selector]] = [
        ("expired", settings.capture.l0l1_retention_days, _select_expired),
        ("deleted", settings.retention.deleted_days, _select_deleted),
    ]
    return [(ground, timedelta(days=n), select) for ground, n, select in days if n]


async def keep_sweeping(store: Store, settings: Settings) -> None:
    """Sweep now and then at intervals. Returns at once if no period is set."""
    while periods := [period for _, period, _ in _periods(settings)]:
        try:
            await sweep(store, settings)
        except Exception as error:
            logger.warning("retention cannot sweep: %s", type(error).__name__)
        await asyncio.sleep(max(MIN_INTERVAL, min(MAX_INTERVAL, min(periods) / 4)).total_seconds())


async def sweep(store: Store, settings: Settings) -> None:
    async for heads in all_heads(store.db):
        for head in heads:
            try:
                for ground, period, select in _periods(settings):
                    await _sweep(store, head.profile, ground, period, select)
            except Exception as error:
                logger.warning("retention skips %s: %s", head.profile, type(error).__name__)


async def _sweep(
    store: Store, profile: Profile, ground: e.Ground, period: timedelta, select: Selector
) -> None:
    async def decide(uow: UnitOfWork) -> None:
        scope, cutoff = ErasureScope(uow), uow.now - period
        through = await log.resolve(uow.db, profile, cutoff)
        await select(scope, cutoff, await _swept_through(uow, ground), through)
        await scope.add_run_records(through)
        erased, texts = await scope.count((ground,), through)
        if texts or scope.queries:
            await scope.emit(erased, texts)

    origin = Origin(ACTOR, f"sweep-{secrets.token_hex(8)}")
    await store.write(profile, origin, lambda uow: uow.off_loop(decide), alone=True)


async def _swept_through(uow: UnitOfWork, ground: e.Ground) -> int:
    """The last event that an earlier sweep on this ground has covered."""
    erasures = await log.events(
        uow.db, uow.head.profile, 0, uow.head.number, 50, newest=True, types=[e.Erased.type]
    )
    for r in reversed(erasures):
        if isinstance(r.event, e.Erased) and r.event.by == (ground,):
            return r.event.through
    return 0


async def _select_expired(scope: ErasureScope, cutoff: datetime, after: int, _: int) -> None:
    """Messages recorded, and atoms last updated, before the cutoff."""
    scope.add_messages(await scope.provenance.messages(before=cutoff, present_after=after))
    await scope.add_atoms(await scope.provenance.stale_atoms(cutoff, after))
    messages.delete(scope.uow, (row for row in scope.messages.values() if row.live))
    await add_queries(scope, end=cutoff)
    by_user = defaultdict(list)
    for rows in scope.atoms.values():
        if (row := rows[-1]).live:
            by_user[row.user].append(e.AtomRemoval(row.id, row.version + 1))
    for user, removals in by_user.items():
        scope.uow.emit(e.AtomsExpired(user, tuple(removals)))


async def _select_deleted(scope: ErasureScope, _: datetime, after: int, through: int) -> None:
    """Select what was deleted up to event `through` and has not been restored."""
    uow, provenance = scope.uow, scope.provenance
    message_ids, atom_ids, scene_ids = set[str](), set[str](), set[int]()
    types = [e.MessagesDeleted.type, e.AtomsRemoved.type, e.SceneRemoved.type]
    async for page in log.pages(uow.db, uow.head.profile, after, through, types=types):
        for recorded in page:
            match event := recorded.event:
                case e.MessagesDeleted():
                    message_ids.update(event.ids)
                case e.AtomsRemoved():
                    atom_ids.update(atom.id for atom in event.atoms)
                case e.SceneRemoved():
                    scene_ids.add(event.scene)
    rows = await provenance.messages(ids=message_ids)
    scope.add_messages(r for r in rows if not r.live and (r.deleted or 0) <= through)

    last = {row.id: row for row in await provenance.atoms(ids=atom_ids)}.values()
    deleted_ids = [r.id for r in last if not (r.live or r.successor) and r.number <= through]
    await scope.add_atoms(deleted_ids, ancestors=True)
    scope.atoms = {id: rows for id, rows in scope.atoms.items() if not rows[-1].live}
    await scope.add_remembered_messages()
    messages.delete(uow, (row for row in scope.messages.values() if row.live))
    await add_repeating_queries(scope)

    lines = await history.lines_of_removed(uow.db, uow.head.profile, scene_ids, through)
    found = await provenance.block_versions(citing=scope.atoms) + await provenance.block_versions(
        text_ids=lines
    )
    if found:
        present = await _current_text_ids(uow)
        scope.lines = {w.text_id: w for w in found if w.text_id not in present}


async def _current_text_ids(uow: UnitOfWork) -> set[int]:
    indexes = (await uow.scene_reader.all_current()).values()
    current = [r for index in indexes for r in index.paths.values() if not r.removed]
    scenes = await uow.scene_reader.scenes(current)
    return {b.text_id for s in scenes for b in (s.revision.name, s.revision.summary, *s.blocks)}
