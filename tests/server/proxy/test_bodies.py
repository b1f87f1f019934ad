import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory_es.server.proxy.placing import Additions, with_memory
from memory_es.server.proxy.prompts import APIS, ProxiedRequest
from memory_es.server.proxy.replies import ReplyParser
from tests.server.proxy.agent import TOOL_ROUND, assistant, user
from tests.server.proxy.provider import SHAPES, Says, sse

BLOCK = '<memory-es>"星"\n</memory-es>'
CACHED = {"type": "text", "text": "Be kind.", "cache_control": {"type": "ephemeral"}}
TEXT, INPUT = {"type": "text", "text": BLOCK}, {"type": "input_text", "text": BLOCK}
SAID = [user([{"type": "image", "source": {}}]), *TOOL_ROUND]
JOINED = f"{BLOCK}\n\nBe kind."


def system(content):
    return {"role": "system", "content": content}


@pytest.mark.parametrize(
    ("api", "sent", "changed"),
    [
        ("messages", {"system": [CACHED]}, {"system": [TEXT, CACHED]}),
        ("messages", {"system": []}, {"system": [TEXT]}),
        ("messages", {"system": None}, {"system": BLOCK}),
        ("messages", {}, {"system": BLOCK}),
        ("chat/completions", {}, {"messages": [system(BLOCK), *SAID]}),
        ("chat/completions", {"messages": []}, {"messages": [system(BLOCK)]}),
        (
            "chat/completions",
            {"messages": [system([CACHED]), system("Two"), *SAID]},
            {"messages": [system([TEXT, CACHED]), system("Two"), *SAID]},
        ),
        ("responses", {"input": "Hi"}, {"instructions": BLOCK}),
        (
            "responses",
            {"instructions": "Be kind.", "input": [system("Two")]},
            {"instructions": JOINED},
        ),
        ("responses", {"input": [system("Be kind.")]}, {"input": [system(JOINED)]}),
        ("responses", {"input": [system([])]}, {"input": [system([INPUT])]}),
    ],
)
def test_memory_goes_at_the_start_of_the_system_prompt(api, sent, changed):
    body = {"unknown": {"system": "x"}, "messages": SAID} | sent
    for indent in (None, 2):
        prompt = ProxiedRequest.parse(api, json.dumps(body, indent=indent).encode())
        assert json.loads(with_memory(prompt, Additions(BLOCK))) == body | changed


def test_thinking_is_taken_out_wherever_it_stands():
    thought, text = {"type": "redacted_thinking", "data": "x"}, {"type": "text", "text": "a"}
    contents = [
        [thought],
        [thought, thought, text],
        [text, thought, text, thought],
        [thought, text],
    ]
    body = {"messages": [assistant(content) for content in contents]}
    for indent in (None, 2):
        prompt = ProxiedRequest.parse("messages", json.dumps(body, indent=indent).encode())
        kept = json.loads(with_memory(prompt, Additions(thinking_from=3)))["messages"]
        assert [message["content"] for message in kept] == [[text], [text, text], [thought, text]]


@pytest.mark.parametrize("other", [b'"x"', b'"xy"', b"[]", b'"a\\",\\"b\\":1"'])
def test_a_body_that_repeats_a_name_is_left_alone(other):
    assert (
        ProxiedRequest.parse("messages", b'{"system":"y","messages":[],"system":%s}' % other)
        is None
    )


NAMES = "role content type text choices delta message output system messages input response item"
WORDS = "user assistant system text message tool_result response.completed content_block_start"
VALUES = st.recursive(
    st.none() | st.integers(0, 1) | st.sampled_from(WORDS.split()),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(NAMES.split()), inner, max_size=3)
    ),
    max_leaves=8,
)


@settings(max_examples=100)
@given(st.lists(VALUES, max_size=3), VALUES)
def test_no_shape_of_request_or_reply_raises(messages, other):
    body = json.dumps({"messages": messages, "input": messages, "system": other}).encode()
    for api in APIS:
        prompt = ProxiedRequest.parse(api, body)
        assert prompt.question(*[lambda *parts: ""] * 2).text in ("", prompt.latest)
        turns = {turn.position: "TURN" for turn in prompt.turns("s", lambda *parts: "")}
        injected = json.dumps(json.loads(with_memory(prompt, Additions("BLOCK", turns, 3))))
        assert injected.count("BLOCK") <= 1 and injected.count("TURN") <= len(turns)
        listener = ReplyParser(api, {"content-type": "text/event-stream"})
        listener.feed(b"".join(sse(json.dumps(event)) for event in [other, *messages]))
        listener.end()
        assert isinstance(listener.reply.text, str)


@pytest.mark.parametrize("api", APIS)
def test_a_stream_reads_the_same_however_it_is_cut(api):
    events = SHAPES[api.rpartition("/")[2]](Says("星河 🧭\u2028ok"), "r")[1]
    for newline in (b"\n", b"\r\n"):
        stream = b"".join(map(sse, events)).replace(b"\n", newline)
        for size in (1, 2, 7, 100, len(stream)):
            listener = ReplyParser(api, {"content-type": "text/event-stream; charset=utf-8"})
            for start in range(0, len(stream), size):
                listener.feed(stream[start : start + size])
            assert listener.reply.text == "星河 🧭\u2028ok"
