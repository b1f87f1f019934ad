"""One proxied request from start to end, as a bare ASGI application."""

import asyncio
import io
import logging
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from starlette.responses import Response
from starlette.types import Message, Receive, Scope, Send

from memory_es import metrics
from memory_es.domain.errors import Refusal
from memory_es.operations.framework.dispatch import new_request_id
from memory_es.operations.framework.services import Services
from memory_es.server.admission import Ticket, ticket_of
from memory_es.server.api import retry_headers
from memory_es.server.bodies import MAX_VALUES, UNPACK_BYTES, check_shape, read_body, unpack
from memory_es.server.budgets import Budget
from memory_es.server.proxy import access, providers
from memory_es.server.proxy.backlog import Backlog
from memory_es.server.proxy.exchange import ProxyExchange
from memory_es.server.proxy.paths import parse_path
from memory_es.server.proxy.prompts import APIS, ProxiedRequest
from memory_es.server.proxy.providers import Headers, Name
from memory_es.server.proxy.upstream import BadGateway, Upstream, response_headers
from memory_es.store.tasks import in_thread_if

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

LARGEST_BODIES_AT_ONCE = 4
LARGE_BYTES, MANY_VALUES = 1 << 20, 10_000  # either takes some milliseconds to go through
COUNT_TOKENS = "messages/count_tokens"

log = logging.getLogger(__name__)


class NoWebSockets(Refusal):
    code = 426  # on which Codex turns to HTTP at once


class Proxy:
    def __init__(self, services: Services) -> None:
        self._services, self._settings = services, services.settings.proxy
        self._backlog = Backlog(services)
        self._upstreams: dict[Name, Upstream] = {}
        self._limit = self._settings.max_body_megabytes << 20
        # A budget of its own, since a body is held for as long as the model answers.
        self._bodies = Budget("bytes of bodies", self._limit * LARGEST_BODIES_AT_ONCE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request_id, response_started = new_request_id(), False
        headers = dict(scope["headers"])
        name = providers.provider_name(scope["raw_path"], headers)

        async def tracking_send(message: Message) -> None:
            nonlocal response_started
            response_started = True
            await send(message)

        try:
            return await self._serve(scope, headers, name, request_id, receive, tracking_send)
        except BadGateway as error:
            metrics.PROXY_UPSTREAM_FAILURES.inc()
            log.warning("proxy: %s (%s)", error, request_id)
            refusal: Refusal = error.with_traceback(None)
        except Refusal as error:
            refusal = error.with_traceback(None)  # a cycle would keep the body until a collection
        except Exception:
            log.exception("proxy: a request failed (%s)", request_id)
            refusal = Refusal(f"unexpected error; the server's log has it under {request_id}")
        if response_started:
            return None  # dropping the connection tells the client that the response is incomplete
        body = providers.error_body(name, refusal, request_id)
        response = Response(body, refusal.code, retry_headers(refusal), "application/json")
        return await response(scope, receive, send)

    async def _serve(
        self,
        scope: Scope,
        headers: dict[bytes, bytes],
        name: Name,
        request_id: str,
        receive: Receive,
        send: Send,
    ) -> None:
        services, method, query = self._services, scope["method"], scope["query_string"]
        target = parse_path(scope["raw_path"])
        if headers.get(b"upgrade", b"").lower() == b"websocket":
            raise NoWebSockets("the proxy serves no WebSockets; send the request over HTTP")
        caller = await access.authorize(services, target, headers, request_id)
        ticket = ticket_of(scope)
        ticket.admit(caller.key)
        ticket.bodies = self._bodies
        upstream, action = self._upstream(name), f"{method} {target.path}"
        outgoing = access.outgoing(services, caller, upstream.provider, action, scope["headers"])
        access.check_query(caller, query)

        counts = target.path == COUNT_TOKENS  # which checks the prefix of thinking too
        api = APIS.get("messages" if counts else target.path) if method == "POST" else None
        encoding = headers.pop(b"content-encoding", b"").lower()
        if api and encoding == b"gzip":
            headers[b"content-encoding"] = encoding
        body = await read_body(ticket, receive, headers, self._limit)
        is_zstd = api and encoding == b"zstd"
        unpacked = await _from_zstd(ticket, body, self._limit) if is_zstd else None
        if unpacked or b"content-encoding" in headers:
            body, outgoing = unpacked or body, _without(b"content-encoding", outgoing)
        prompt = None
        if api:
            outgoing = [*_without(b"accept-encoding", outgoing), (b"accept-encoding", b"identity")]
            values = await check_shape(body, max_nesting=MAX_VALUES)  # if too deep, it passes on
            is_large = len(body) > LARGE_BYTES or values > MANY_VALUES
            parse = partial(ProxiedRequest.parse, api, body, is_large=is_large)
            prompt = await in_thread_if(is_large, parse)

        caller = caller.or_user(prompt.user if prompt else None)
        exchange = ProxyExchange(services, self._backlog, caller, prompt, only_counts=counts)
        try:
            body = await exchange.prepare() or body
            ticket.takes_long()
            metrics.PROXY_REQUESTS.inc()
            async with (
                _cancel_on_disconnect(receive),
                upstream.request(method, target.path, query, outgoing, body) as response,
            ):
                start = {"status": response.status_code, "headers": response_headers(response)}
                await send({"type": "http.response.start", **start})
                if api and not counts and response.is_success:
                    exchange.accepted(response.headers)
                async for chunk in response.aiter_raw():
                    await exchange.feed(chunk)
                    await send({"type": "http.response.body", "body": chunk, "more_body": True})
                await exchange.feed(None)
            await send({"type": "http.response.body"})
        finally:
            log_task = exchange.finish()
        if log_task:
            await asyncio.wait([log_task])  # so that a graceful shutdown waits for the capture

    def _upstream(self, name: Name) -> Upstream:
        if name not in self._upstreams:
            provider = providers.provider(name, self._settings)
            timeout = self._settings.upstream_timeout_ms / 1000
            self._upstreams[name] = Upstream(provider, timeout, self._services.tasks)
        return self._upstreams[name]


async def _from_zstd(ticket: Ticket, body: bytes, limit: int) -> bytes | None:
    """None if it is damaged. The provider is then the one to say so."""
    try:
        with zstd.open(io.BytesIO(body)) as file:
            return await unpack(ticket, iter(lambda: file.read(UNPACK_BYTES), b""), limit)
    except (zstd.ZstdError, EOFError):
        return None


def _without(unwanted: bytes, headers: Headers) -> Headers:
    return [(name, value) for name, value in headers if name != unwanted]


@asynccontextmanager
async def _cancel_on_disconnect(receive: Receive) -> AsyncIterator[None]:
    async def watch() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        deadline.reschedule(0)

    try:
        async with asyncio.timeout(None) as deadline:
            watcher = asyncio.create_task(watch())
            try:
                yield
            finally:
                watcher.cancel()
    except TimeoutError:
        if not deadline.expired():
            raise
