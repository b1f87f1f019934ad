"""Issuing receipts, and carrying out again those that a log lacks."""

import asyncio
import logging
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import groupby

from memory_es.audit import erasure
from memory_es.audit.erasure import Erasure, Targets
from memory_es.audit.erasure_scope import ErasureScope
from memory_es.audit.receipts import ErasedMessage, Receipt, ReceiptFolder
from memory_es.audit.resends import ErasedTurns
from memory_es.domain import events as e
from memory_es.domain.errors import Unavailable
from memory_es.store.log.heads import Head, read_heads
from memory_es.store.log.transaction import Decide, Origin, UnitOfWork
from memory_es.store.postgres.database import Reader
from memory_es.store.postgres.statements import Statements, array, chunks
from memory_es.store.store import Store

sql = Statements(__file__)

ACTOR = "receipt"
PLACEHOLDER = "-"  # for a text that is erased in the commit that stores it

logger = logging.getLogger(__name__)


class ReceiptKeeper:
    """As the store's `Arrears`, it is asked before each read and write of a profile."""

    def __init__(self, store: Store, folder: ReceiptFolder, secret: str) -> None:
        self._store, self._folder = store, folder
        self.turns = ErasedTurns(store, folder, secret)
        self._honoured: dict[str, tuple[int, int]] = {}  # the folder's stamp, and the restores

    async def apply(self, plan: Erasure, cause: str) -> None:
        """Apply the plan, and write its receipt while the commit is still to come."""
        if not (plan.texts or plan.scope.queries):
            return
        scope, uow = plan.scope, plan.scope.uow
        params = {"profile": uow.head.profile.id}
        messages = [
            ErasedMessage(*row[:-1])
            for ids in chunks(scope.messages)
            for row in await uow.db.fetch(sql("messages"), params | {"ids": ids})
        ]
        receipt = Receipt(
            format=1,
            profile=str(uow.head.profile),
            by=plan.erased.by,
            texts=await _salt_digests(uow, "texts", plan.texts),
            queries=await _salt_digests(uow, "injection_queries", scope.queries),
            messages=messages,
            atoms={id: rows[0].user for id, rows in scope.atoms.items()},
        )
        marks = await self.turns.marks_for(scope)
        await plan.apply()
        self._folder.write(uow.head.profile.id, cause, receipt, marks)

    def may_be_due(self, head: Head) -> bool:
        id = head.profile.id
        stamp = self._folder.stamp(id)
        return stamp is not None and self._honoured.get(id) != (stamp, self._store.heads.restores)

    async def due(self, db: Reader, head: Head) -> list[tuple[Origin, Decide]]:
        id = head.profile.id
        stamp, restores = self._folder.stamp(id), self._store.heads.restores
        causes = set(self._folder.causes(id))
        rows = await db.fetch(sql("erasures"), {"ids": array([id])})
        causes -= {row.cause for row in rows if row.number <= head.number}
        if stamp and not causes:
            self._honoured[id] = (stamp, restores)
        return [(Origin(ACTOR, c), partial(self._redo, c)) for c in sorted(causes)]

    async def honour_all(self) -> None:
        """For whatever reads across profiles."""
        store, failures = self._store, []
        for ids in chunks(await asyncio.to_thread(self._folder.profiles)):
            wanted = await asyncio.to_thread(self._causes_of, ids)
            rows = await store.db.fetch(sql("erasures"), {"ids": array(ids)})
            lacking = {id for id, _ in wanted - {row[:2] for row in rows}}
            for head in (await read_heads(store.db, lacking)).values():
                try:
                    await store.head(head.profile)
                except Unavailable as refusal:
                    failures.append(refusal)
        if failures:
            raise failures[0]

    async def honour_all_if_possible(self) -> None:
        """A profile for which it fails is refused until it succeeds."""
        try:
            await self.honour_all()
        except (Unavailable, OSError) as error:
            logger.warning("not all erasures could be carried out again: %s", error)

    def _causes_of(self, ids: Iterable[str]) -> set[tuple[str, str]]:
        return {(id, cause) for id in ids for cause in self._folder.causes(id)}

    async def _redo(self, cause: str, uow: UnitOfWork) -> None:
        await uow.off_loop(partial(self._carry_out, cause))

    async def _carry_out(self, cause: str, uow: UnitOfWork) -> None:
        receipt = self._folder.read(uow.head.profile.id, cause)
        scope = ErasureScope(uow)
        ids = [message.id for message in receipt.messages]
        scope.add_messages(await scope.provenance.messages(ids=ids))
        await scope.add_atoms(receipt.atoms)
        await scope.add_texts(await _still_there(uow, "texts", receipt.texts))
        scope.queries = await _still_there(uow, "injection_queries", receipt.queries)
        plan = await erasure.complete(scope, Targets(e.TEAM), receipt.by)
        # Once the log knows the ids that the backup is too old for, no import stores them again.
        first = uow.last_text + 1
        _enter_messages(uow, [m for m in receipt.messages if m.id not in scope.messages])
        _enter_atoms(uow, {id: user for id, user in receipt.atoms.items() if id not in scope.atoms})
        plan.texts += range(first, uow.last_text + 1)
        await plan.apply()
        logger.warning("%s lacked the erasure %s; carrying it out again", uow.head.profile, cause)


async def _salt_digests(uow: UnitOfWork, table: str, ids: Iterable[int]) -> dict[int, bytes]:
    query, params = sql("salt_digests", table=table), {"profile": uow.head.profile.id}
    pages = [await uow.db.fetch(query, params | {"ids": array(some)}) for some in chunks(ids)]
    return {id: digest for page in pages for id, digest in page}


async def _still_there(uow: UnitOfWork, table: str, erased: dict[int, bytes]) -> set[int]:
    found = await _salt_digests(uow, table, erased)
    return {id for id, digest in found.items() if digest == erased[id]}


def _enter_messages(uow: UnitOfWork, messages: Sequence[ErasedMessage]) -> None:
    for (user, session), own in groupby(messages, lambda m: (m.user, m.session)):
        for some in chunks(own):
            stored = tuple(
                e.StoredMessage(m.id, m.role, uow.store_text(PLACEHOLDER), uow.now, m.said_at)
                for m in some
            )
            uow.emit(e.MessagesAdded(user, session, stored, extract=False))
            uow.emit(e.MessagesDeleted(user, session, tuple(m.id for m in some)))


def _enter_atoms(uow: UnitOfWork, users: Mapping[str, str]) -> None:
    def blank(id: str) -> e.AtomVersion:
        text, now = uow.store_text(PLACEHOLDER), uow.now
        return e.AtomVersion(id, 0, "episodic", 0, text, (), "", now, now, now)

    for user, ids in groupby(sorted(users, key=users.__getitem__), users.__getitem__):
        for some in chunks(ids):
            uow.emit(e.AtomsImported(user, tuple(map(blank, some))))
            uow.emit(e.AtomsExpired(user, tuple(e.AtomRemoval(id, 1) for id in some)))
