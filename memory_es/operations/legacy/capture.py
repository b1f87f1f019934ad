"""The early routes that write."""

import asyncio
import hashlib
import hmac
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Annotated, Any

from msgspec.structs import replace
from pydantic import Field
from typing_extensions import TypedDict

from memory_es.domain import messages
from memory_es.domain.events import MessagesAdded, Role
from memory_es.domain.messages import NewMessage
from memory_es.domain.text import storable
from memory_es.domain.times import EPOCH, MILLISECOND
from memory_es.operations.framework.call import Call
from memory_es.operations.framework.fields import STORABLE, Id, InProfile, Request, Writing
from memory_es.operations.framework.table import operation
from memory_es.operations.legacy.writers import as_only_writer
from memory_es.operations.memory.keyed_messages import message_id
from memory_es.operations.memory.messages import new_message_id
from memory_es.pipeline.on_demand import OnDemandRuns
from memory_es.store.log.transaction import ROW_WORK, UnitOfWork
from memory_es.store.postgres.statements import Statements, as_json
from memory_es.store.queries import backlog

sql = Statements(__file__)

MAX_MESSAGES = 10_000  # hosts send a session's whole history
MAX_LEAD = timedelta(seconds=1)  # of a host's clock over ours, for it to be believed
RESEND_WINDOW = timedelta(days=1)  # for an erased turn that comes alone
YEAR_9000_MS = 221_845_392_000_000

Text = Annotated[str, Field(min_length=1), STORABLE]


class HostMessage(Request):
    """Only the text of user and assistant messages is kept."""

    role: str = ""
    content: str | list[Any] = Field(
        default="", description="Text, or parts with `type` and `text`."
    )
    timestamp: float | None = Field(default=None, ge=0, lt=YEAR_9000_MS, description="Epoch ms.")

    @property
    def said_at(self) -> datetime | None:
        return None if self.timestamp is None else EPOCH + int(self.timestamp) * MILLISECOND

    @property
    def text(self) -> str:
        if isinstance(self.content, str):
            return storable(self.content)
        parts = (part for part in self.content if isinstance(part, dict))
        texts = (part.get("text") for part in parts if part.get("type") == "text")
        return storable("\n".join(text for text in texts if isinstance(text, str)))


class Capture(Writing):
    user_content: Text
    assistant_content: Text
    session_key: Id
    messages: Annotated[list[HostMessage], Field(max_length=MAX_MESSAGES)] | None = Field(
        None, description="Recorded in place of the two texts."
    )

    def new_messages(self, secret: bytes) -> list[NewMessage]:
        given = self.messages or [
            HostMessage(role="user", content=self.user_content),
            HostMessage(role="assistant", content=self.assistant_content),
        ]
        roles: dict[str, Role] = {"user": "user", "assistant": "assistant"}
        said = [
            NewMessage(new_message_id(), role, text, one.said_at)
            for one in given
            if (role := roles.get(one.role)) and (text := one.text).strip()
        ]
        return [
            replace(message, id=id if n == 1 else f"{id}~{n}", content=piece)
            for message, id in zip(
                said, _ids(said, secret) if self.messages else (m.id for m in said), strict=True
            )
            for n, piece in enumerate(messages.split_into_contents(message.content), 1)
        ]


def _ids(said: list[NewMessage], secret: bytes) -> Iterator[str]:
    """A message without a time is known again by its words and those of the other half of its turn.

    The id outlasts an erasure, so it is made under a secret, which keeps anyone from guessing them.
    """
    texts, seen = ["", *(message.content for message in said), ""], Counter[bytes]()
    for n, message in enumerate(said, 1):
        other = texts[n + 1 if message.role == "user" else n - 1]
        words = f"{message.role}\0{message.content}\0{other}".encode()
        seen[digest := hmac.digest(secret, words, "sha256")] += 1
        yield message.id if message.said_at else message_id("", digest.hex(), repeat=seen[digest])


class Captured(TypedDict):
    l0_recorded: int
    scheduler_notified: bool


@operation("capture", "write", early=True)
async def capture(call: Call, request: Capture) -> Captured:
    """Store a turn. Of a history in `messages`, what was sent before is skipped."""
    session = request.session_key
    given = request.new_messages(
        f"{call.secret}\0{call.profile.id}\0{call.user}\0{session}".encode()
    )
    erased, where = call.services.receipts.turns, (call.profile.id, call.user, session)
    await erased.of(call.profile)

    async def decide(uow: UnitOfWork) -> None:
        since = EPOCH if _is_history(given) else uow.now - RESEND_WINDOW
        new = await _newer(uow, call.user, session, given)
        new = await _unknown(uow, call, session, new) if request.messages else new
        if new and (marks := await erased.of(call.profile)):
            work = sum(ROW_WORK + len(message.content) for message in given)
            resent = await uow.compute(lambda: erased.resent(marks, where, given, since), work)
            new = [message for message in new if message.said_at or message.id not in resent]
        if new:
            if audience := call.viewer.for_speech(None, uow.state.sharing):
                new = [replace(message, audience=audience) for message in new]
            messages.add(uow, call.user, session, request.task_id or "", new)

    added = [r.event for r in await call.write(decide) if isinstance(r.event, MessagesAdded)]
    return {
        "l0_recorded": sum(len(event.messages) for event in added),
        "scheduler_notified": call.store.rules.extraction and any(e.extract for e in added),
    }


def _is_history(given: list[NewMessage]) -> bool:
    return ("assistant", "user") in pairwise(message.role for message in given)


async def _newer(
    uow: UnitOfWork, user: str, session: str, given: list[NewMessage]
) -> list[NewMessage]:
    """Less those stamped no later than the session's last, unless that lay in the future."""
    if not (times := [message.said_at for message in given if message.said_at]):
        return given
    key = {"profile": uow.head.profile.id, "user": user, "session": session}
    params = key | {"oldest": min(times), "times": times, "lead": MAX_LEAD}
    ((latest, ahead),) = await uow.db.fetch(sql("latest"), params)
    known = set(ahead or ())
    return [
        message
        for message in given
        if not ((at := message.said_at) and (at in known or (latest and at <= latest)))
    ]


async def _unknown(
    uow: UnitOfWork, call: Call, session: str, given: list[NewMessage]
) -> list[NewMessage]:
    """A turn that comes alone may well be said twice, so it is new unless it may be a resend."""
    if not (ids := [message.id for message in given if not message.said_at]):
        return given
    params = {"profile": uow.head.profile.id, "ids": as_json(ids), "since": uow.now - RESEND_WINDOW}
    known: dict[str, bool] = dict(await uow.db.fetch(sql("is_erased"), params))
    is_history = _is_history(given)
    if is_history and given[0].id == ids[0] and ids[0] not in known:
        given = given[await _sent_under_another_key(uow, call, session, given) :]
    if is_history or any(known.values()):
        return [message for message in given if message.id not in known]
    return [replace(m, id=new_message_id()) if m.id in known else m for m in given]


async def _sent_under_another_key(
    uow: UnitOfWork, call: Call, session: str, given: list[NewMessage]
) -> int:
    """How far a history follows the session's messages, where any fits the place of an erased one.

    Places alone prove nothing, so one message at least must be the same.
    """
    key = {"profile": uow.head.profile.id, "user": call.user, "session": session}
    stored, same = await uow.db.fetch(sql("first"), key | {"limit": len(given)}), []
    for row, message in zip(stored, given, strict=False):
        digest = hashlib.sha256(message.content.encode()).digest()
        if row.role != message.role or row.digest not in (None, digest):
            break
        same.append(row)
    return len(same) if any(row.digest for row in same) else 0


class EndSession(InProfile):
    session_key: Id


class Flushed(TypedDict):
    flushed: bool


@operation("session/end", "write", early=True)
async def end_session(call: Call, request: EndSession) -> Flushed:
    """Extract a session's unread turns now. `flushed` is false if that failed; it is retried."""
    call = await as_only_writer(call, request, request.session_key)
    rules, scope = call.store.rules, {"user": call.user, "session": request.session_key}
    if not (rules.extraction and await backlog.sessions(call.db, rules, call.profile, 1, **scope)):
        return {"flushed": True}
    on_demand = OnDemandRuns(
        call.services.runner, call.profile, "l1", call.key.actor, "session_end", scope
    )
    outcome = await asyncio.shield(call.services.tasks.spawn(on_demand.run_all()))
    return {"flushed": outcome.status != "failed"}
