"""The operations over HTTP, as a bare ASGI application: this is the hot path."""

import asyncio
import logging
import os
from time import perf_counter

import msgspec
from psycopg.errors import OperationalError, UndefinedTable
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from memory_es import metrics
from memory_es.domain.errors import TABLES_DROPPED, Invalid, Refusal, Unavailable
from memory_es.domain.text import storable
from memory_es.operations.framework.dispatch import (
    Caller,
    authenticate,
    begin,
    cached_answer,
    encoded_answer,
    new_request_id,
)
from memory_es.operations.framework.fields import ID_FIELDS
from memory_es.operations.framework.services import Services
from memory_es.operations.framework.table import OPERATIONS, Operation
from memory_es.server.admission import Ticket, ticket_of
from memory_es.server.bodies import STEP_BYTES, parse_object, parse_query, read_body

_ID_HEADERS = {f"x-tdai-{name.replace('_', '-')}".encode(): name for name in ID_FIELDS}

log = logging.getLogger(__name__)


class Api:
    """Serves the table of operations, and hands every other request to `fallback`."""

    def __init__(self, services: Services, fallback: ASGIApp) -> None:
        self._services, self._fallback = services, fallback
        strict = os.environ.get("V3_STRICT_ISOLATION", "")  # named and spelt as in the reference
        self._strict = strict.strip().lower() in ("1", "true", "on", "yes")
        self._routes = {
            (method, path): operation
            for operation in OPERATIONS.values()
            for path in operation.paths
            for method in (("POST", "GET") if operation.get else ("POST",))
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        operation = self._routes.get((scope.get("method", ""), scope.get("path", "")))
        if operation is None:
            return await self._fallback(scope, receive, send)
        request_id, began = new_request_id(), perf_counter()
        try:
            data = await self._perform(operation, request_id, scope, receive)
        except Refusal as error:
            refusal = error.with_traceback(None)  # a cycle would keep the body until a collection
        except UndefinedTable:
            refusal = Unavailable(TABLES_DROPPED)
        except OperationalError as error:
            refusal = self._services.store.db.unavailable(error)
        except asyncio.CancelledError:  # the shutdown's grace period is over
            refusal = Unavailable("the server is stopping; a write may or may not be stored")
        except Exception:
            log.exception("%s failed", operation.name, extra={"request_id": request_id})
            refusal = Refusal("unexpected error; the server's log has it under the request id")
        else:
            metrics.answered(operation.name, 200, began, request_id)
            return await _answer(send, data if operation.early else _success(request_id, data))
        metrics.answered(operation.name, refusal.code, began, request_id)
        return await refused(refusal, request_id, early=operation.early)(scope, receive, send)

    async def _perform(
        self, operation: Operation, request_id: str, scope: Scope, receive: Receive
    ) -> bytes:
        ticket, headers = ticket_of(scope), dict(scope["headers"])
        caller = await admit(self._services, ticket, headers, request_id)
        if self._strict and scope["path"].startswith("/v3/"):
            caller = caller._replace(strict=True)
        if scope["method"] == "GET":
            payload = parse_query(scope["query_string"])
        else:
            body = await read_body(ticket, receive, headers)
            payload = await parse_object(body)
            if len(body) > STEP_BYTES:
                caller = caller._replace(sends_much=True)
            del body
        call = await begin(self._services, operation, caller, payload)
        del payload  # its unknown fields may be large
        only_reads = operation.permission in ("read", "audit") or operation.name.endswith("/list")
        if not only_reads or operation.for_prompt:
            return await encoded_answer(operation, call)
        if operation.cached and (kept := cached_answer(call)):
            await ticket.make_room_for_answer()
            return kept
        async with ticket.turn(operation.permission, (call.instance, call.profile.team)):
            await ticket.make_room_for_answer()
            return await encoded_answer(operation, call)


async def admit(
    services: Services, ticket: Ticket, headers: dict[bytes, bytes], request_id: str
) -> Caller:
    scheme, _, secret = headers.get(b"authorization", b"").decode(errors="replace").partition(" ")
    secret = secret.strip() if scheme.lower() == "bearer" else ""
    key = await authenticate(services, secret)
    ticket.admit(key)
    try:
        instance = headers.get(b"x-tdai-service-id", b"").decode() or None
        ids = {
            _ID_HEADERS[name]: id.decode()
            for name, id in headers.items()
            if name in _ID_HEADERS and id
        }
    except UnicodeDecodeError:
        raise Invalid("the x-tdai-* headers must be UTF-8") from None
    return Caller(key, request_id, instance, ids, secret=secret)


async def _answer(send: Send, body: bytes) -> None:
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    await send({"type": "http.response.body", "body": body})


def _success(request_id: str, data: bytes) -> bytes:
    head = b'{"code":0,"message":"ok","request_id":"%s"' % request_id.encode()
    return head + b"}" if data == b"null" else b'%s,"data":%s}' % (head, data)


def failure(refusal: Refusal, request_id: str, *, early: bool = False) -> bytes:
    message = storable(str(refusal))
    if early:
        return msgspec.json.encode({"error": message})
    return msgspec.json.encode({"code": refusal.code, "message": message, "request_id": request_id})


def refused(refusal: Refusal, request_id: str, *, early: bool = False) -> Response:
    body = failure(refusal, request_id, early=early)
    return Response(body, refusal.code, retry_headers(refusal), "application/json")


def retry_headers(refusal: Refusal) -> dict[str, str]:
    return {"retry-after": str(refusal.retry_after)} if refusal.retry_after else {}
