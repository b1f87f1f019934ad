"""What a connection may send, and how long it may do nothing. Seconds are counted, not slept."""

import asyncio
import urllib.error
import urllib.request

import pytest

from memory_es.server import connections
from tests.server.raw import head, request, shrink_buffers, until


@pytest.fixture
async def memory(limits, start, monkeypatch):
    monkeypatch.setattr(connections.Connections, "keep_counting", lambda _: asyncio.sleep(0))
    return await start()


def let_pass(limits, seconds):
    """How many connections are open after that."""
    for _ in range(seconds):
        limits.connections.count_second()
    return len(limits.connections.open)


async def test_a_head_is_limited_in_bytes_and_in_headers(memory, connect):
    def of_size(size):
        short = head(memory, content_length=2, padding="")
        return head(memory, content_length=2, padding="x" * (size - len(short))) + b"{}"

    def with_headers(count):
        return head(memory, content_length=2, **{f"x{n}": n for n in range(count - 4)}) + b"{}"

    for sent, status in [
        (of_size(65_536), 200),
        (of_size(65_537), 431),
        (with_headers(100), 200),
        (with_headers(101), 431),
        (b"GET /" + b"x" * 65_536, 431),
        (b"GET / HTTP/1.1\r\n" + b"a: b\r\n" * 102, 431),
    ]:
        assert await (await connect(memory, sent)).status() == status


async def test_trailers_and_pipelined_requests_are_limited_too(memory, connect):
    chunked = head(memory, transfer_encoding="chunked") + b"2\r\n{}\r\n0\r\n"
    assert await (await connect(memory, chunked + b"a: " + b"b" * 140_000)).status() == 431
    assert (await (await connect(memory, request(memory) * 70)).read()).count(b"200 OK") == 65
    last = head(memory, content_length=2, connection="close") + b"{}"
    few = await connect(memory, request(memory) * 9 + last)
    assert (await few.read()).count(b"200 OK") == 10


async def test_a_request_keeps_its_answer_whatever_follows_it(memory, connect):
    answers = await (await connect(memory, request(memory) + b"not HTTP\r\n\r\n")).read()
    assert answers.startswith(b"HTTP/1.1 200") and answers.count(b"HTTP/1.1") == 1
    for sent in (b"not HTTP\r\n\r\n", head(memory, "localhost:1", "CONNECT")):
        assert await (await connect(memory, sent)).status() == 400


async def test_a_client_that_asks_to_close_can_send_all_and_then_read_its_refusal(memory):
    def post(key):
        headers = memory.but(key=key).headers
        sent = urllib.request.Request(f"{memory.url}/v3/core/read", b" " * 9_000_000, headers)
        with pytest.raises(urllib.error.HTTPError) as refusal:
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(sent)
        with refusal.value:
            return refusal.value.code

    assert [await asyncio.to_thread(post, key) for key in (memory.key, "wrong")] == [413, 401]


async def test_it_is_closed_once_the_refused_body_has_come(memory, connect):
    refused = await connect(memory, head(memory.but(key="x"), content_length=2, connection="close"))
    assert await refused.status() == 401
    await refused.send(b"{}")
    assert await refused.read() == b""


@pytest.mark.parametrize("at_once", [True, False])
async def test_an_offer_of_http2_is_ignored(memory, connect, at_once):
    offer = {"connection": "Upgrade, HTTP2-Settings", "upgrade": "h2c", "http2_settings": "AAEA"}
    sent = head(memory, content_length=2, **offer) + b"{}"
    client = await connect(memory)
    for _ in range(2):
        for piece in [sent] if at_once else [sent[:30], sent[30:-2], sent[-2:]]:
            await client.send(piece)
            await memory.call("core/read")  # so that the server has read it
        assert await client.status() == 200


async def test_the_head_of_a_stream_is_answered_and_done(memory, connect):
    client = await connect(memory, head(memory, "/v3/feed/stream", "HEAD") + request(memory))
    assert (await client.read(b"request_id")).count(b"200 OK") == 2


async def test_silent_slow_and_idle_connections_are_closed(memory, connect, limits):
    idle, slow = await connect(memory, request(memory)), await connect(memory, b"POST /")
    await connect(memory)
    refused = await connect(memory, head(memory.but(key="wrong"), content_length=100))
    stream = await connect(memory, head(memory, "/v3/feed/stream", "GET"))
    assert [await idle.status(), await refused.status()] == [200, 401]
    await stream.read(b"keep-alive")

    assert let_pass(limits, 10) == 5
    await slow.send(b"more-of-the-head-buys-no-time")
    await until(lambda: next(iter(limits.connections.in_head))._head_bytes > 6)
    assert let_pass(limits, 1) == 2
    assert let_pass(limits, 64) == 2
    assert let_pass(limits, 1) == 1
    assert await idle.read() == b""


async def test_a_connection_that_does_not_read_its_answer_is_closed(memory, connect, limits):
    reader = await connect(memory)
    await until(lambda: limits.connections.open)
    (served,) = limits.connections.open
    shrink_buffers(limits.connections)
    await memory.call("core/write", content="x" * 200_000, team_id="default", agent_id="default")
    await reader.send(request(memory))
    await until(lambda: limits.admission.answers.total > 200_000)

    let_pass(limits, 60)
    assert served in limits.connections.open
    let_pass(limits, 2)
    assert served not in limits.connections.open
    await until(lambda: limits.admission.answers.total == limits.admission.requests.total == 0)


async def test_strangers_make_way_and_nobody_is_shut_out(memory, connect, limits):
    limits.connections.limit = 8
    known = await connect(memory, request(memory))
    assert await known.status() == 200
    silent = [await connect(memory) for _ in range(30)]

    assert await (await connect(memory, request(memory))).status() == 200
    await known.send(request(memory))
    assert await known.status() == 200
    assert len(limits.connections.open) == 8 and await silent[0].read() == b""

    for _ in range(8):
        await (await connect(memory, head(memory, "/v3/feed/stream", "GET"))).read(b"keep-alive")
    assert await (await connect(memory)).status() == 503


async def test_only_so_many_unfinished_heads_are_kept(memory, connect, limits, monkeypatch):
    monkeypatch.setattr(connections, "MAX_UNFINISHED_HEADS", 3)
    for _ in range(10):
        await connect(memory, b"GET / HTTP/1.1\r\ncookie: ")
    assert await (await connect(memory, request(memory))).status() == 200
    assert len(limits.connections.open) == 4
