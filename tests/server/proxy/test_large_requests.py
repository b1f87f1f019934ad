import threading

import pytest

from memory_es.server.proxy import app, prompts
from memory_es.server.proxy.splice import JsonSpan
from tests.server.proxy.agent import assistant


@pytest.mark.parametrize("limit", ["LARGE_BYTES", "MANY_VALUES"])
async def test_a_large_request_is_gone_through_off_the_loop_a_message_at_a_time(
    agent, monkeypatch, limit
):
    on_loop, decoded = [], []

    def watch(owner, name):
        work = getattr(owner, name)

        def watched(*args):
            on_loop.append(threading.current_thread() is threading.main_thread())
            return work(*args)

        monkeypatch.setattr(owner, name, watched)

    for name in ("turns", "question"):
        watch(prompts.ProxiedRequest, name)
    watch(prompts, "item_of")
    watch(JsonSpan, "items")
    raw = JsonSpan.raw.fget
    monkeypatch.setattr(JsonSpan, "raw", property(lambda s: decoded.append(len(raw(s))) or raw(s)))
    monkeypatch.setattr(app, limit, 100)

    history = [each for n in range(100) for each in (f"Question {n}", assistant("x" * 200))]
    assert "short answers" in await agent.chat(*history, "Which room is free?")
    assert (await agent.texts())[0] == "Which room is free?"
    assert len(on_loop) > 200 and not any(on_loop) and max(decoded) < 300
