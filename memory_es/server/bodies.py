"""Reading a request's body within the limits. A large one is worked on in steps."""

import asyncio
import json
import zlib
from collections.abc import Iterator
from itertools import accumulate
from time import monotonic
from typing import Any, NoReturn
from urllib.parse import parse_qsl

from starlette.types import Message, Receive

from memory_es.domain.errors import Invalid, TooLarge
from memory_es.server.admission import SMALL_BYTES, Ticket
from memory_es.store import pacing

MAX_BODY_BYTES = 8 << 20  # a hundred messages of full length fit, in any script
MAX_NESTING = 32
MAX_VALUES = 400_000  # parsed, each takes far more memory than its text
STALL_SECONDS = 30
MIN_BYTES_PER_SECOND = 4096
STEP_BYTES = 64 << 10
UNPACK_BYTES = 1 << 20

_NOT_SYNTAX = bytes(set(range(256)) - set(b'"[]{},'))
_DEPTH_CHANGE = {ord("["): 1, ord("{"): 1, ord("]"): -1, ord("}"): -1}


def _too_large(limit: int) -> TooLarge:
    return TooLarge(f"the body is larger than {limit} bytes")


async def read_body(
    ticket: Ticket, receive: Receive, headers: dict[bytes, bytes], limit: int = MAX_BODY_BYTES
) -> bytes:
    encoding = headers.get(b"content-encoding", b"identity").lower()
    if encoding not in (b"identity", b"gzip"):
        raise Invalid("Content-Encoding: only gzip is accepted")
    if (declared := int(headers.get(b"content-length", 0))) > limit:
        raise _too_large(limit)
    if declared > SMALL_BYTES:
        await ticket.make_room_for_body(declared)
    body = await _receive_all(ticket, receive, limit)
    return await unpack(ticket, _from_gzip(body), limit) if encoding == b"gzip" else body


async def _receive_all(ticket: Ticket, receive: Receive, limit: int) -> bytes:
    """A body that stalls or only trickles is given up, so that its room is free again."""
    body, patience = bytearray(), float(STALL_SECONDS)
    while True:
        began = monotonic()
        message = await (receive() if ticket.has_arrived else _within(patience, receive))
        if message["type"] != "http.request":
            raise Invalid("the connection was closed before the body had arrived")
        body += (chunk := message.get("body", b""))
        if len(body) > limit:
            raise _too_large(limit)
        ticket.hold_body(len(body))
        if not message.get("more_body"):
            return bytes(body)
        patience += len(chunk) / MIN_BYTES_PER_SECOND - (monotonic() - began)
        patience = min(patience, STALL_SECONDS)
        await pacing.give_way()


async def _within(seconds: float, receive: Receive) -> Message:
    try:
        async with asyncio.timeout(seconds):
            return await receive()
    except TimeoutError:
        raise Invalid("the rest of the body did not come in time") from None


async def unpack(ticket: Ticket, pieces: Iterator[bytes], limit: int) -> bytes:
    body = bytearray()
    while piece := await asyncio.to_thread(next, pieces, b""):
        body += piece
        if len(body) > limit:
            raise _too_large(limit)
        ticket.hold_body(len(body))
    return bytes(body)


def _from_gzip(packed: bytes) -> Iterator[bytes]:
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 16)
    try:
        while not inflater.eof and (piece := inflater.decompress(packed, UNPACK_BYTES)):
            packed = inflater.unconsumed_tail
            yield piece
    except zlib.error:
        raise Invalid("the body is not valid gzip") from None
    if not inflater.eof or inflater.unused_data:
        raise Invalid("the body is not one whole gzip stream")


def parse_query(query: bytes) -> dict[str, Any]:
    try:
        return dict(parse_qsl(query.decode(), errors="strict"))
    except UnicodeDecodeError:
        raise Invalid("the query string must be UTF-8") from None


def _not_a_number(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


# The standard parser, since the faster ones refuse half a surrogate pair, which clients do send.
_decode = json.JSONDecoder(parse_constant=_not_a_number).decode


async def parse_object(body: bytes) -> dict[str, Any]:
    await check_shape(body)
    try:
        payload = _decode(body.decode().removeprefix("\ufeff"))
    except ValueError as error:
        raise Invalid(f"the body is not valid JSON in UTF-8: {str(error)[:200]}") from None
    if not isinstance(payload, dict):
        raise Invalid("the body must be a JSON object")
    return payload


async def check_shape(
    body: bytes, max_values: int = MAX_VALUES, max_nesting: int = MAX_NESTING
) -> int:
    """Refuse JSON by its commas and brackets, before a parser builds anything from it.

    Returns about how many values it has, or 0 if it is small.
    """
    if len(body) <= SMALL_BYTES and body.count(b"{") + body.count(b"[") <= max_nesting:
        return 0
    values = depth = 0
    for step, signs in enumerate(_signs_outside_strings(body)):
        if step:
            await pacing.pause()
        values += len(signs) - signs.count(b"]") - signs.count(b"}")
        if values > max_values:
            raise TooLarge(f"the body holds more than {max_values} values")
        changes = map(_DEPTH_CHANGE.__getitem__, signs.replace(b",", b""))
        depths = list(accumulate(changes, initial=depth))
        if max(depths) > max_nesting:
            raise Invalid(f"the body is nested more than {max_nesting} levels deep")
        depth = depths[-1]
    return values


def _signs_outside_strings(body: bytes) -> Iterator[bytes]:
    in_string, escape = False, b""
    for start in range(0, len(body), STEP_BYTES):
        text = escape + body[start : start + STEP_BYTES]
        if b"\\" in text:
            text = text.replace(b"\\\\", b"").replace(b'\\"', b"")
        escape = b"\\" * text.endswith(b"\\")
        parts = text.translate(None, _NOT_SYNTAX).split(b'"')
        yield b"".join(parts[in_string::2])
        in_string ^= len(parts) % 2 == 0
