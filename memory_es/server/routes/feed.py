"""The change feed as server-sent events. Every page is a call of `feed`, checked like any other."""

import asyncio
import time
from collections.abc import AsyncIterator, Hashable
from typing import NamedTuple

import msgspec
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from memory_es.domain.errors import Refusal
from memory_es.operations.audit.feed import FeedPage, ReadFeed, read_feed
from memory_es.operations.framework.dispatch import Caller, begin, new_request_id
from memory_es.operations.framework.services import Services
from memory_es.operations.framework.table import OPERATIONS
from memory_es.server.admission import Ticket, ticket_of
from memory_es.server.api import admit, failure, refused
from memory_es.server.feed_tail import FeedTail
from memory_es.store import pacing

KEEP_ALIVE_SECONDS = 15.0
HEADERS = {"cache-control": "no-store", "x-accel-buffering": "no"}  # the second is for nginx

# JSON leaves these as they are, but Python's `splitlines`, and so many clients, break at them.
_LINE_BREAKS = {sign.encode(): b"\\u%04x" % ord(sign) for sign in "\x85\u2028\u2029"}


class _StreamPage(NamedTuple):
    text: bytes  # empty if it has no events
    cursor: str
    has_more: bool
    instance: str | None  # that the stream is about; None for all


class _Streams:
    def __init__(self, services: Services) -> None:
        self._services, self._tail = services, FeedTail(services)
        self._reads: dict[Hashable, asyncio.Task[_StreamPage | Refusal]] = {}
        self._ending = asyncio.Lock()

    async def open(self, request: Request) -> Response:
        request_id, ticket = new_request_id(), ticket_of(request.scope)
        fields = dict(request.query_params)
        if cursor := request.headers.get("last-event-id"):
            fields["cursor"] = cursor
        try:
            caller = await admit(self._services, ticket, dict(request.headers.raw), request_id)
        except Refusal as refusal:
            return refused(refusal, request_id)
        ticket.takes_long()
        if isinstance(first := await self._read(ticket, caller, fields), Refusal):
            return refused(first, request_id)
        if request.method == "HEAD":
            return Response(headers=HEADERS, media_type=_EventStream.media_type)
        return _EventStream(self._messages(ticket, caller, fields, first), self._ending)

    async def _messages(
        self, ticket: Ticket, caller: Caller, fields: dict[str, str], page: _StreamPage | Refusal
    ) -> AsyncIterator[bytes]:
        keep_alive_at = float("-inf")
        while not isinstance(page, Refusal):
            if page.text or time.monotonic() >= keep_alive_at:
                yield page.text or _keep_alive(page.cursor)
                keep_alive_at = time.monotonic() + KEEP_ALIVE_SECONDS
            if self._services.stopping.is_set():
                return
            if page.has_more:
                page = await self._read_together(ticket, caller, fields | {"cursor": page.cursor})
            else:
                page = page._replace(text=b"")
                found = await self._tail.wait(caller.key, page.instance, page.cursor, keep_alive_at)
                page = _StreamPage(b"", *found, page.instance)
        yield b"event: end\ndata: %s\n\n" % failure(page, caller.request_id)

    async def _read_together(
        self, ticket: Ticket, caller: Caller, fields: dict[str, str]
    ) -> _StreamPage | Refusal:
        """A key's streams that want the same page at the same time share one read."""
        name = (caller.key.id, caller.instance, frozenset(fields.items()))
        if name not in self._reads:
            self._reads[name] = self._services.tasks.spawn(self._read(ticket, caller, fields))
            self._reads[name].add_done_callback(lambda _: self._reads.pop(name))
        return await asyncio.shield(self._reads[name])

    async def _read(
        self, ticket: Ticket, caller: Caller, fields: dict[str, str]
    ) -> _StreamPage | Refusal:
        try:
            async with ticket.turn("stream"):
                await ticket.make_room_for_answer()
                await pacing.give_way()
                call = await begin(self._services, OPERATIONS["feed"], caller, fields)
                assert isinstance(call.request, ReadFeed)
                page = await read_feed(call, call.request)
        except Refusal as refusal:
            return refusal
        instance = None if call.request.all_instances else call.instance
        return _StreamPage(_text(page), page["next_cursor"], page["has_more"], instance)


class _EventStream(StreamingResponse):
    media_type = "text/event-stream"

    def __init__(self, messages: AsyncIterator[bytes], ending: asyncio.Lock) -> None:
        super().__init__(messages, headers=HEADERS)
        self._ending = ending

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        streaming = asyncio.current_task()
        assert streaming
        listening = asyncio.create_task(self._end_at_disconnect(streaming, receive))
        try:
            await self.stream_response(send)
        except asyncio.CancelledError:  # or the server is stopping, which is no failure either
            await send({"type": "http.response.body", "body": b""})
        finally:
            listening.cancel()

    async def _end_at_disconnect(self, streaming: asyncio.Task[None], receive: Receive) -> None:
        await self.listen_for_disconnect(receive)
        async with self._ending:  # one in each turn of the event loop: hundreds may leave at once
            await pacing.pause()
        streaming.cancel()


def routes(services: Services) -> list[Route]:
    return [Route("/v3/feed/stream", _Streams(services).open)]


def _text(page: FeedPage) -> bytes:
    text = b"".join(
        b"id: %s\ndata: %s\n\n" % (event["cursor"].encode(), msgspec.json.encode(event))
        for event in page["events"]
    )
    for sign, escape in _LINE_BREAKS.items():
        text = text.replace(sign, escape)
    return text and text + _keep_alive(page["next_cursor"])


def _keep_alive(cursor: str) -> bytes:
    """Its id moves the client's cursor past hidden events."""
    return b": keep-alive\nid: %s\n\n" % cursor.encode()
