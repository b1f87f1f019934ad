"""Limits on connections, and on what they may send or leave unread before a door sees them.

uvicorn has no option for these: it takes a head of any size at any pace, and its bound on
connections lets silent ones shut everybody out. But it takes a protocol class.
"""

import asyncio
import resource
from typing import Any

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from memory_es.domain.errors import Invalid, Refusal, Unavailable
from memory_es.operations.framework.dispatch import new_request_id
from memory_es.server.admission import HAS_ARRIVED, SMALL_BYTES, TICKET
from memory_es.server.api import failure

MAX_CONNECTIONS = 4096
MAX_HEAD_BYTES = 64 << 10
MAX_HEADERS = 100
MAX_UNFINISHED_HEADS = 256
MAX_PIPELINED = 64
HEAD_SECONDS = 10
IDLE_SECONDS = 75
UNREAD_SECONDS = 60
DISCARDED_BYTES_PER_SECOND = 64 << 20  # of all refused bodies together
OTHER_FILES = 256

_ASK_TO_UPGRADE = (b"connection", b"proxy-connection")  # the parser takes either


class HeadTooLarge(Refusal):
    code = 431


def connections_allowed() -> int:
    """Raises the limit on open files if it can. A proxied request needs two."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 2 * MAX_CONNECTIONS + OTHER_FILES
    if 0 <= soft < wanted:
        soft = min(wanted, hard) if hard >= 0 else wanted
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
        return max(soft - OTHER_FILES, soft // 2) // 2
    return MAX_CONNECTIONS


class Connections:
    """Those of one process. The dicts are sets that keep their order, oldest first."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.open: dict[HttpConnection, None] = {}
        self.strangers: dict[HttpConnection, None] = {}  # not yet known to have a key
        self.in_head: dict[HttpConnection, None] = {}
        self.discard_at = 0.0

    def add(self, new: "HttpConnection") -> None:
        """At the limit, one that does nothing for a key makes way, and rather a stranger."""
        if len(self.open) >= self.limit:
            # A few strangers are just newcomers, whose first request is on its way.
            strangers = self.strangers if len(self.strangers) > self.limit // 8 else {}
            spare = next((each for each in strangers if not each.has_key), None)
            spare = spare or next((each for each in self.open if not each.is_answering), None)
            if spare is None:
                return new.refuse(Unavailable("the server has too many connections; try again"))
            spare.drop()
        self.open[new] = self.strangers[new] = None
        return None

    def note_unfinished_head(self, connection: "HttpConnection") -> None:
        self.in_head[connection] = None
        if len(self.in_head) > MAX_UNFINISHED_HEADS:
            next(iter(self.in_head)).drop()

    def remove(self, connection: "HttpConnection") -> None:
        for group in (self.open, self.strangers, self.in_head):
            group.pop(connection, None)

    def count_second(self) -> None:
        for connection in list(self.open):
            connection.count_second()

    async def keep_counting(self) -> None:
        """One timer for all is cheaper than one for each request."""
        while True:
            await asyncio.sleep(1)
            self.count_second()


class HttpConnection(HttpToolsProtocol):
    def __init__(self, others: Connections, **options: Any) -> None:
        super().__init__(**options)
        self._others = others
        self._head_bytes = 0  # since the last head or piece of body ended, so trailers count too
        self._is_between_requests = False
        self._ends_with_body = False  # the client has asked to close, but is still sending
        self._takes_no_more = False
        self._waited = 0  # seconds, for the client to send
        self._unsent, self._unread_for = 0, 0

    @property
    def is_answering(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete

    @property
    def has_key(self) -> bool:
        scope: Any = self.cycle.scope if self.cycle else {}
        return TICKET in scope and bool(scope[TICKET].owner)

    def drop(self) -> None:
        self._others.remove(self)
        self.transport.abort()

    def refuse(self, refusal: Refusal) -> None:
        if self.is_answering and not self.cycle.more_body:  # it would pass for that one's answer
            self.cycle.keep_alive, self._takes_no_more = False, True
            return
        if not (self.is_answering and (self.cycle.response_started or self.pipeline)):
            body = failure(refusal, new_request_id())
            head = f"HTTP/1.1 {refusal.code} \r\ncontent-type: application/json\r\n"
            head += f"retry-after: {refusal.retry_after}\r\n" * bool(refusal.retry_after)
            head += f"content-length: {len(body)}\r\nconnection: close\r\n\r\n"
            self.transport.write(head.encode() + body)
        self.transport.close()

    def count_second(self) -> None:
        unsent = self.transport.get_write_buffer_size()
        self._unread_for = self._unread_for + 1 if 0 < unsent == self._unsent else 0
        self._waited = 0 if self.is_answering or unsent else self._waited + 1
        self._unsent = unsent
        patience = IDLE_SECONDS if self._is_between_requests else HEAD_SECONDS
        if self._waited > patience or self._unread_for > UNREAD_SECONDS:
            self.drop()

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        transport.set_write_buffer_limits(SMALL_BYTES)
        self._others.add(self)

    def connection_lost(self, exc: Exception | None) -> None:
        self._others.remove(self)
        super().connection_lost(exc)

    def resume_writing(self) -> None:
        self._unread_for = 0
        super().resume_writing()

    def data_received(self, data: bytes | memoryview) -> None:
        if self._is_between_requests:
            self._is_between_requests, self._waited = False, 0
        self._unset_keepalive_if_required()
        while data and not self.transport.is_closing():
            if self._takes_no_more:
                return self._discard(len(data))
            room = MAX_HEAD_BYTES - self._head_bytes
            piece, data = data[:room], data[room:]
            self._head_bytes += len(piece)
            try:
                self.parser.feed_data(piece)
            except httptools.HttpParserUpgrade as upgrade:
                data = b"".join([self._head_without_upgrade(), piece[upgrade.args[0] :], data])
            except httptools.HttpParserError as error:
                cause = error.__context__
                self.refuse(cause if isinstance(cause, Refusal) else _not_http())
                continue
            if self._head_bytes >= MAX_HEAD_BYTES or len(self.headers or ()) > MAX_HEADERS:
                self.refuse(_head_too_large())
        if self._head_bytes and not self.is_answering and not self.transport.is_closing():
            self._others.note_unfinished_head(self)
        return None

    def _head_without_upgrade(self) -> bytes:
        """The parser skips the body of a request that offers HTTP/2, as Java's do by default."""
        version = self.parser.get_http_version().encode()
        lines = [b"%s %s HTTP/%s" % (self.parser.get_method(), self.url, version)]
        lines += [b"%s: %s" % each for each in self.headers if each[0] not in _ASK_TO_UPGRADE]
        return b"\r\n".join([*lines, b"", b""])

    def on_headers_complete(self) -> None:
        self._head_bytes = self._waited = 0
        self._is_between_requests = False
        self._others.in_head.pop(self, None)
        if len(self.headers) > MAX_HEADERS or len(self.pipeline) >= MAX_PIPELINED:
            raise _head_too_large()  # which stops the parser
        if not self.parser.should_upgrade():
            super().on_headers_complete()
            # To close on a client that is still sending would reset it, and destroy a refusal.
            self._ends_with_body, self.cycle.keep_alive = not self.cycle.keep_alive, True
        elif self.parser.get_method() == b"CONNECT":
            raise _not_http()

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        if self.cycle.response_complete:
            self._discard(len(body))
        else:
            super().on_body(body)

    def on_message_complete(self) -> None:
        if self.parser.should_upgrade():
            return
        if self._ends_with_body:
            self.cycle.keep_alive = False
            if self.cycle.response_complete:
                self.transport.close()
        self._head_bytes, self._is_between_requests = 0, True
        self.scope[HAS_ARRIVED] = True  # type: ignore[literal-required]
        super().on_message_complete()

    def on_response_complete(self) -> None:
        if self in self._others.strangers and self.has_key:
            del self._others.strangers[self]
        if self.cycle.response_complete:
            self.cycle.body.clear()  # what had come of a refused body
        super().on_response_complete()

    def _discard(self, size: int) -> None:
        """Many clients see a refusal only once they have sent all. That must not fill the loop."""
        if size > SMALL_BYTES:
            others, now = self._others, self.loop.time()
            others.discard_at = max(others.discard_at, now) + size / DISCARDED_BYTES_PER_SECOND
            self.flow.pause_reading()
            self.loop.call_at(others.discard_at, self.flow.resume_reading)


def _not_http() -> Refusal:
    return Invalid("this is not a valid HTTP request")


def _head_too_large() -> Refusal:
    return HeadTooLarge(
        f"a request's head may have {MAX_HEAD_BYTES} bytes, in {MAX_HEADERS} headers"
    )
