"""What one key's requests may hold, at every door, and that others are served meanwhile."""

import asyncio
import gc
import gzip
import json
import socket
import tracemalloc
from types import SimpleNamespace
from urllib.parse import urlencode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory_es.audit import event_pages
from memory_es.domain.errors import Invalid, TooLarge
from memory_es.server import admission, bodies, budgets, forms
from tests.operations.keys import with_key
from tests.server.raw import head, request, shrink_buffers, until

PROXY = "/proxy/acme/builder/v1/chat/completions"
DOORS = ["/v3/core/read", "/capture", "/mcp", PROXY]
LARGE = 100_000


@pytest.fixture
async def memory(limits, start, monkeypatch):
    """There is room for eight large bodies. No request gets as far as the provider."""
    monkeypatch.setattr(admission, "MAX_BODY_BYTES_IN_ALL", 8 * LARGE)
    monkeypatch.setattr(admission, "MAX_WAITING_BODIES", 6)
    with socket.socket() as provider:
        provider.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{provider.getsockname()[1]}"
        yield await start({"proxy": {"openaiBaseUrl": url, "maxBodyMegabytes": 2}})


async def test_no_body_is_asked_for_without_a_valid_key(memory, connect):
    for door in DOORS:
        sent = head(memory.but(key="wrong"), door, content_length=LARGE, expect="100-continue")
        assert await (await connect(memory, sent)).status() == 401


async def test_unfinished_bodies_take_only_their_keys_share(memory, connect, limits):
    greedy, other, held = await with_key(memory), await with_key(memory), limits.admission
    begun = [head(greedy, door, content_length=LARGE) + b"{}" for door in DOORS[:3]]
    stalled = [await connect(memory, begun[n % 3]) for n in range(4)]
    await until(lambda: held.bodies.total == 4 * LARGE)
    waiting = [await connect(memory, begun[0] + b" " * (LARGE - 2)) for _ in range(3)]
    await until(lambda: held.waiting_bodies.total == 3)

    refused = await (await connect(memory, begun[0])).read(b"}")
    assert b" 429 " in refused and b"retry-after: 1" in refused
    assert held.bodies.total == 4 * LARGE
    await other.call("core/write", content="x" * LARGE)
    await greedy.say("small requests go on")

    stalled[0].socket.close()
    assert [await connection.status() for connection in waiting] == [200] * 3
    for connection in stalled:
        connection.socket.close()
    await until(lambda: held.bodies.total == held.requests.total == 0)


async def test_the_proxys_bodies_have_a_share_of_their_own(memory, connect, limits, monkeypatch):
    monkeypatch.setattr(budgets, "WAIT_SECONDS", 0)
    begun = head(memory, PROXY, content_length=2 << 20, expect="100-continue")
    for _ in range(2):
        assert b"100 Continue" in await (await connect(memory, begun)).read(b"\n")
    assert await (await connect(memory, begun)).status() == 429
    await memory.call("core/write", content="x" * LARGE)


async def test_a_bodys_wait_includes_that_behind_others(memory, connect, limits, monkeypatch):
    monkeypatch.setattr(budgets, "WAIT_SECONDS", 0)
    async with limits.admission.queues.of(("admin", limits.admission.bodies), 1):
        assert await (await connect(memory, head(memory, content_length=LARGE))).status() == 429


async def test_a_body_of_unknown_size_counts_as_it_grows(memory, limits):
    async def in_chunks(body):
        yield body

    packed = memory.headers | {"content-encoding": "gzip"}
    for size, status in ((4 * LARGE, 200), (4 * LARGE + 1, 429)):
        body = b"{}".ljust(size)
        for content, headers in ((in_chunks(body), memory.headers), (gzip.compress(body), packed)):
            answer = await memory.http.post("/v3/core/read", content=content, headers=headers)
            assert answer.status_code == status
    await until(lambda: limits.admission.bodies.total == 0)


async def test_a_body_that_never_begins_or_stops_is_given_up(memory, connect, monkeypatch):
    monkeypatch.setattr(bodies, "STALL_SECONDS", 0.01)
    for door in [*DOORS, "/console/sign-in"]:
        for begun in (b"", b"{"):
            stalled = await connect(memory, head(memory, door, content_length=9) + begun)
            assert b" 400 " in await stalled.read(b"did not come in time")


async def test_a_refused_body_is_freed_at_once(memory, connect, limits):
    begun = [head(memory, door, content_length=3 * LARGE) + b" " * 2 * LARGE for door in DOORS]
    gc.disable()
    tracemalloc.start()
    try:
        for sent in begun * 3:
            abandoned = await connect(memory, sent)
            await until(lambda: limits.admission.requests.total)
            abandoned.socket.close()
            await until(lambda: not limits.admission.requests.total)
        held = tracemalloc.take_snapshot().filter_traces(
            [tracemalloc.Filter(True, bodies.__file__)]
        )
    finally:
        tracemalloc.stop()
        gc.enable()
    assert sum(trace.size for trace in held.traces) < LARGE


async def test_a_body_that_trickles_is_given_up(monkeypatch):
    now, received = [0], []

    async def receive():
        now[0] += 20
        received.append(b" ")
        if len(received) > 2:
            await asyncio.sleep(0.01)
        return {"type": "http.request", "body": b" ", "more_body": len(received) < 10}

    monkeypatch.setattr(bodies, "monotonic", lambda: now[0])
    with pytest.raises(Invalid, match="in time"):
        await bodies.read_body(SimpleNamespace(hold_body=id, has_arrived=False), receive, {})


async def test_too_many_values_are_refused_before_any_parser_sees_them(memory, limits, monkeypatch):
    monkeypatch.setattr(bodies, "_decode", None)
    limits.admission.bodies.capacity *= 2
    lists = b'{"messages":[' + b"[]," * 200_000 + b"[]]}"
    packed = memory.headers | {"content-encoding": "gzip"}
    for door in DOORS:
        for content, headers in ((lists, memory.headers), (gzip.compress(lists), packed)):
            answer = await memory.http.post(door, content=content, headers=headers)
            assert answer.status_code == 413 and "values" in answer.text


async def test_requests_beyond_a_keys_share_are_shed_and_others_served(memory, limits):
    limits.admission.requests.capacity = 16
    other, hello = await with_key(memory), [{"role": "user", "content": "hello"}]
    await memory.say("first")
    with memory.superuser.transaction():
        lock = "SELECT 1 FROM log.streams WHERE profile_id = %s FOR UPDATE"
        memory.sql(lock, memory.profile.id)  # writes now wait
        sent = [memory.post("conversation/add", messages=hello) for _ in range(20)]
        answers = asyncio.as_completed(sent)
        shed = [await next(answers) for _ in range(12)]
        assert await other.call("conversation/count") == {"total": 1}
    served = [await answer for answer in answers]

    assert {(answer.status_code, answer.headers["retry-after"]) for answer in shed} == {(429, "1")}
    assert [answer.status_code for answer in served] == [200] * 8
    assert await memory.call("conversation/count") == {"total": 9}


async def test_unread_answers_hold_up_only_their_own_keys_reads(memory, connect, limits):
    held, greedy = limits.admission, await with_key(memory, team_id="acme", agent_id="builder")
    held.answers.capacity = 10 * LARGE
    await memory.call("core/write", content="x" * 2 * LARGE)
    await greedy.call("core/read")
    readers = [await connect(memory) for _ in range(20)]
    await until(lambda: len(limits.connections.open) > 20)
    shrink_buffers(limits.connections)
    for reader in readers:
        await reader.send(request(greedy))
    await until(lambda: held.requests.total == 20 and held.answers.total > 6 * LARGE)

    assert (await memory.call("core/count"))["total"] == 1
    assert held.answers.total < 7 * LARGE
    for reader in readers[:-1]:
        reader.socket.close()
    assert await readers[-1].status() == 200


async def test_an_unread_stream_holds_one_page(memory, connect, limits, monkeypatch):
    monkeypatch.setattr(event_pages, "PAGE_BYTES", LARGE)
    for _ in range(6):
        await memory.say(*["x " * 4000] * 13)
    reader = await connect(memory)
    await until(lambda: len(limits.connections.open) == 2)
    shrink_buffers(limits.connections)
    await reader.send(head(memory, "/v3/feed/stream", "GET"))
    await until(lambda: limits.admission.answers.total)
    await memory.say("the stream has had time to read on")

    assert LARGE < limits.admission.answers.total < 1.2 * LARGE
    reader.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 20)
    assert (await reader.read(b"time to read on")).count(b"\ndata: ") == 7


TRICKY = st.text('\\"[]{},é x%+&=')
JSON = st.recursive(
    TRICKY | st.integers(), lambda x: st.lists(x) | st.dictionaries(TRICKY, x), max_leaves=6
)


def shape(value):
    """Its commas and opening brackets, and its depth."""
    if not isinstance(value, list | dict):
        return 0, 0
    inner = [shape(item) for item in (value.values() if isinstance(value, dict) else value)]
    return max(len(inner), 1) + sum(n for n, _ in inner), 1 + max((d for _, d in inner), default=0)


@settings(max_examples=60)
@given(st.lists(JSON, max_size=3), st.integers(1, 9))
async def test_the_shape_is_exact_wherever_the_steps_fall(value, step):
    body, (values, depth) = json.dumps(value).encode(), shape(value)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bodies, "STEP_BYTES", step)
        patch.setattr(bodies, "SMALL_BYTES", 0)
        await bodies.check_shape(body, values, depth)
        with pytest.raises(TooLarge):
            await bodies.check_shape(body, values - 1, depth)
        with pytest.raises(Invalid):
            await bodies.check_shape(body, values, depth - 1)


@given(st.dictionaries(TRICKY, TRICKY), st.integers(3, 9))
async def test_a_form_is_the_same_wherever_the_steps_fall(form, step):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(forms, "STEP_BYTES", step)
        assert await forms.parse_form(urlencode(form).encode(), 100) == form
