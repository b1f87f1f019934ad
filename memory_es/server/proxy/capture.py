"""Logging one exchange, with whatever of its turn has not been captured yet.

It is decided under the profile's lock, so two processes cannot both take a turn for new.
"""

from collections.abc import Iterator

from msgspec.structs import replace

from memory_es.domain import messages
from memory_es.domain.events import Exchanged, Role
from memory_es.domain.messages import NewMessage
from memory_es.domain.turns import Question, new_part, same_turn
from memory_es.operations.conversation import new_message_id
from memory_es.store import pins
from memory_es.store.pins import Session
from memory_es.store.transaction import Change


async def capture(
    change: Change, exchange: Exchanged, task: str, question: Question, reply: str
) -> None:
    session = Session(change.head.profile, exchange.user, exchange.session)
    turns = await pins.turns(change.db, session, question.text)
    if turn := same_turn(question, turns, change.now):
        known, asked = turn.text_ids, []
        answer = [] if turn.answered or turn.is_erased else list(_split("assistant", reply))
    elif question.text:
        known, rest = new_part(question, turns)
        asked, answer = list(_split("user", rest)), list(_split("assistant", reply))
    else:
        return change.emit(exchange)

    first_text = change.last_text + 1
    if asked or answer:
        messages.add(change, session.user, session.id, task, asked + answer)
    if turn:
        return change.emit(replace(exchange, turn=turn.number, answered=bool(answer)))
    opened = replace(
        exchange,
        turn=change.next_number,
        question=(*known, *range(first_text, first_text + len(asked))),
        position=question.position,
        history=question.history,
        answered=bool(answer),
    )
    return change.emit(opened)


def _split(role: Role, text: str) -> Iterator[NewMessage]:
    for piece in messages.pieces(text):
        yield NewMessage(new_message_id(), role, piece)
