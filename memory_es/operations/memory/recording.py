"""Putting on record what a model is given, before it leaves."""

import asyncio
from collections.abc import Awaitable

from memory_es.audit.injections import references
from memory_es.domain.errors import Conflict
from memory_es.operations.framework.call import Call
from memory_es.search.block import MemoryBlock, answers
from memory_es.store.injections.records import Door, InjectionRecord, Query
from memory_es.store.queries import log


def _is_on(call: Call) -> bool:
    """A profile without a log has nothing to show."""
    return call.services.settings.recall.record and call.head.number > 0


def record(
    call: Call,
    door: Door,
    block: MemoryBlock,
    query: str | None,
    session: str | None,
    *,
    matched: bool | None,
) -> Awaitable[None]:
    if not _is_on(call):
        return asyncio.sleep(0)
    packed, keys = references(call.profile, block)
    new = InjectionRecord(
        at=call.store.now(call.head),
        as_of=call.number,
        door=door,
        actor=call.key.actor,
        request_id=call.request_id,
        user_id=call.user,
        session_id=session or "",
        block=packed,
        text_keys=keys,
        matched=matched,
    )
    return call.store.recorder.add(call.profile, new, Query.of(query) if query else None)


async def recorded(
    call: Call, door: Door, marked: str, query: str | None, session: str | None
) -> str:
    """The plain text of an answer in which stored text is marked with `answers.cited`."""
    if _is_on(call):
        ids = answers.text_ids(marked) - {0}
        if len(texts := await log.texts(call.db, call.profile, ids)) < len(ids):
            raise Conflict("part of the answer was erased just now; ask again")
        block = await asyncio.to_thread(answers.as_block, marked, texts)
        await record(call, door, block, query, session, matched=bool(ids) if query else None)
    return answers.plain(marked)
