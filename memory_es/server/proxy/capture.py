"""Logging one proxied request, with any messages of its turn that are not captured yet.

This runs inside the profile's write, so two processes cannot both capture the same turn.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from msgspec.structs import replace

from memory_es.audit.erasure_watch import ErasureWatch
from memory_es.audit.resends import Marks
from memory_es.domain import messages
from memory_es.domain.audience import Viewer
from memory_es.domain.events import NO_TEXT, Erased, Exchanged, MessagesDeleted, Role
from memory_es.domain.messages import NewMessage
from memory_es.domain.turns import UserInput, new_part, same_turn
from memory_es.operations.framework.services import Services
from memory_es.operations.memory.messages import new_message_id
from memory_es.server.proxy.chains import Chain
from memory_es.store.log.transaction import LINE_WORK, Origin, UnitOfWork
from memory_es.store.queries import log, pins
from memory_es.store.queries.pins import ProxySession
from memory_es.store.queries.provenance import Provenance

LATE = timedelta(seconds=5)  # a turn that is stored later than this keeps the time of its reply


@dataclass(frozen=True, slots=True)
class UnstoredTurn:
    viewer: Viewer
    task: str
    metadata: str
    question: UserInput
    reply: str
    at: datetime
    began: datetime
    after: int  # the last event known then


async def store_exchange(
    services: Services,
    session: ProxySession,
    origin: Origin,
    exchange: Exchanged,
    said: UnstoredTurn | None,  # None if the request was no turn of the user's
    chain: Chain,
    erasures: ErasureWatch | None,  # None if it has waited where nobody told it of them
) -> None:
    """Safe to repeat: a turn that is there already counts as retried."""
    if chain.steps:  # a record that was held may have got another id
        exchange = replace(exchange, pin=chain.steps[-1].record.id)
    marks = partial(services.receipts.turns.of, session.profile)

    async def decide(uow: UnitOfWork) -> None:
        if said is None:
            return uow.emit(exchange)
        if await _is_overtaken(uow, session, said, erasures):
            return uow.emit(_opening(uow, exchange, said.question, (NO_TEXT,)))  # as if erased
        is_erased = erasures and erasures.takes(session.user, session.id, said.reply)
        is_erased = is_erased or await _is_erased(uow, chain)  # which it may quote
        reply = "" if is_erased else said.reply
        return await _capture(uow, session, await marks(), exchange, said, reply)

    await marks()
    await services.store.write(session.profile, origin, decide)


async def _is_overtaken(
    uow: UnitOfWork, session: ProxySession, said: UnstoredTurn, erasures: ErasureWatch | None
) -> bool:
    """Whether an erasure that came while the turn was under way, or held, would have taken it."""
    if erasures and erasures.takes(session.user, session.id, said.question.text):
        return True
    if uow.state.erased <= said.after:
        return False
    # Of another process's erasure, the log shows whose messages it took.
    start = None if said.after else said.began
    read = partial(log.events, uow.db, session.profile, said.after, uow.head.number, start=start)
    for recorded in await read(types=[Erased.type]):
        erased = recorded.event
        assert isinstance(erased, Erased)
        if not (erasures or erased.is_by_age):
            return True
        if erased.by in (("user",), ("sessions",)):
            for each in await read(types=[MessagesDeleted.type], cause=recorded.cause):
                deleted = each.event
                assert isinstance(deleted, MessagesDeleted)
                is_whole = erased.by == ("user",)
                if deleted.user == session.user and (is_whole or deleted.session == session.id):
                    return True
    return False


async def _is_erased(uow: UnitOfWork, chain: Chain) -> bool:
    """Whether any of the memory that the reply may quote has gone since."""
    if uow.head.generation == chain.generation:
        return False
    ids = {id for added in chain.blocks for id in added.text_ids}
    return await Provenance(uow.db, uow.head.profile).existing(ids) != ids


async def _capture(
    uow: UnitOfWork,
    session: ProxySession,
    marks: Marks,
    exchange: Exchanged,
    said: UnstoredTurn,
    reply: str,
) -> None:
    question, audience = said.question, said.viewer.for_speech(None, uow.state.sharing)
    at = said.at if uow.now - said.at > LATE else None

    def split(role: Role, text: str) -> list[NewMessage]:
        pieces = messages.split_into_contents(text)
        return [
            NewMessage(new_message_id(), role, p, at, None, audience, said.metadata) for p in pieces
        ]

    turns = await pins.turns(uow.db, session, question.text)
    if turn := same_turn(question, turns, uow.now):
        known, asked = turn.text_ids, []
        answer = [] if turn.answered or turn.is_erased else split("assistant", reply)
    elif question.text:
        known, rest = new_part(question, turns, uow.now)
        work = LINE_WORK * question.text.count("\n") if marks else 0
        erased = await uow.compute(lambda: marks.erased_start(question, uow.now), work)
        if erased > len(question.text) - len(rest):
            known, rest = [NO_TEXT], question.text[erased:].strip()
        asked, answer = split("user", rest), split("assistant", reply if rest else "")
    else:
        return uow.emit(exchange)

    first_text = uow.last_text + 1
    if asked or answer:
        messages.add(uow, session.user, session.id, said.task, asked + answer)
    if turn:
        return uow.emit(replace(exchange, turn=turn.number, answered=bool(answer)))
    texts = (*known, *range(first_text, first_text + len(asked)))
    opening = replace(_opening(uow, exchange, question, texts), answered=bool(answer))
    return uow.emit(opening if asked else replace(opening, asked=""))  # a resend prolongs nothing


def _opening(
    uow: UnitOfWork, exchange: Exchanged, question: UserInput, texts: tuple[int, ...]
) -> Exchanged:
    return replace(
        exchange,
        turn=uow.next_number,
        question=texts,
        position=question.position,
        history=question.history,
        asked=question.digest,
        marks=question.marks,
    )
