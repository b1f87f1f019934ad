"""What a request may hold in this process, whichever door it comes through.

Every request has a ticket. A door admits it with its key before it reads any of the body, and the
ticket then counts the request, its body and its unsent answer against that key until it is done.

- A body that does not fit waits, unread, behind those of its key. Small ones never wait.
- An answer's size is known only once it is made. So a key's reads of one team take turns, and a
  turn waits while too much of the key's earlier answers is unread.
"""

import asyncio
from collections.abc import Awaitable, Hashable

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memory_es.domain.keys import Key
from memory_es.server.budgets import Budget, Queues
from memory_es.store import pacing

MAX_BODY_BYTES_IN_ALL = 64 << 20
MAX_ANSWER_BYTES_IN_ALL = 32 << 20
MAX_WAITING_BODIES = 64  # the connection of each may have read 320 KiB of it
SMALL_BYTES = 16 << 10
SLICE_BYTES = 64 << 10
# The pool has 16 connections.
READS_AT_ONCE = {"read": 8, "audit": 4, "admin": 2, "console": 8, "stream": 1}

ANONYMOUS = ""
TICKET = "memory_es.ticket"
HAS_ARRIVED = "memory_es.has_arrived"  # in the scope, once the connection has the whole request


class Admission:
    """The outermost ASGI application."""

    def __init__(self, app: ASGIApp, max_requests: int) -> None:
        self._app = app
        self.requests = Budget("requests", max_requests)
        self.bodies = Budget("bytes of bodies", MAX_BODY_BYTES_IN_ALL)
        self.waiting_bodies = Budget("large bodies", MAX_WAITING_BODIES)
        self.answers = Budget("bytes of unread answers", MAX_ANSWER_BYTES_IN_ALL)
        self.queues = Queues()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        ticket = scope[TICKET] = Ticket(self, send, HAS_ARRIVED in scope)
        try:
            await self._app(scope, receive, ticket.send)
        finally:
            ticket.release()


class Ticket:
    __slots__ = ("_admission", "_body_bytes", "_number", "_send", "bodies", "has_arrived", "owner")

    def __init__(self, admission: Admission, send: Send, has_arrived: bool) -> None:
        self._admission, self._send, self.has_arrived = admission, send, has_arrived
        self.owner, self.bodies, self._body_bytes = ANONYMOUS, admission.bodies, 0
        self._number = 0

    def admit(self, key: Key) -> None:
        self._admission.requests.take(key.id, 1)
        self.owner = key.id
        self._number = pacing.begin_request(key.id)

    def takes_long(self) -> None:
        """Other work need not give way to this request."""
        pacing.end_request(self._number)

    def release(self) -> None:
        if self.owner:
            pacing.end_request(self._number)
            self._admission.requests.add(self.owner, -1)
        if self._body_bytes:
            self.bodies.add(self.owner, -self._body_bytes)

    async def make_room_for_body(self, size: int) -> None:
        """Wait until a body of this size may be read."""
        self.takes_long()
        admission, owner, bodies = self._admission, self.owner, self.bodies
        queue = admission.queues.of((owner, bodies), 1)
        if queue.locked() or not bodies.fits(owner, size):
            admission.waiting_bodies.take(owner, 1)
            try:
                async with bodies.patience(owner), queue:
                    await bodies.wait_until(lambda: bodies.fits(owner, size))
            finally:
                admission.waiting_bodies.add(owner, -1)
        self.hold_body(size)

    def hold_body(self, size: int) -> None:
        """The body has grown to this size. It cannot wait: two might wait for each other."""
        if size > max(self._body_bytes, SMALL_BYTES):
            self.bodies.take(self.owner, size - self._body_bytes)
            self._body_bytes = size

    def turn(self, kind: str, team: Hashable = None) -> asyncio.Semaphore:
        """Make an answer while holding this, after `make_room_for_answer`."""
        return self._admission.queues.of((self.owner, kind, team), READS_AT_ONCE[kind])

    async def make_room_for_answer(self) -> None:
        answers, owner = self._admission.answers, self.owner
        if answers.held(owner):
            async with answers.patience(owner):
                await answers.wait_until(lambda: answers.fits(owner, 0) or not answers.held(owner))

    def send(self, message: Message) -> Awaitable[None]:
        is_small = len(message.get("body", b"")) <= SMALL_BYTES
        return self._send(message) if is_small else self._send_in_slices(message)

    async def _send_in_slices(self, message: Message) -> None:
        """Each send waits for the one before, so the body counts until the client has taken it."""
        body = message["body"]
        self._admission.answers.add(self.owner, len(body))
        try:
            for start in range(0, len(body), SLICE_BYTES):
                part = body[start : start + SLICE_BYTES]
                await self._send({**message, "body": part, "more_body": True})
            await self._send({**message, "body": b""})
        finally:
            self._admission.answers.add(self.owner, -len(body))


def ticket_of(scope: Scope) -> Ticket:
    ticket: Ticket = scope[TICKET]
    return ticket
