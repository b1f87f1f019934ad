"""The parsers that we wrote, each with sample input and what must hold for any input.

A check raises if the parser crashes or breaks a rule. A refusal that callers handle is no fault.
"""

import json
import tempfile
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from memory_es.cli import times as typed_times
from memory_es.cli.connect import json_text
from memory_es.domain import layout, markdown, saved, validity
from memory_es.domain.errors import Refusal
from memory_es.domain.forgetting import requests_in, without_requests
from memory_es.domain.masking import MASK, mask
from memory_es.domain.messages import MAX_MESSAGE_CHARS, Message
from memory_es.domain.retyping import blocks_from_text
from memory_es.domain.scenes import Block, body_of
from memory_es.domain.text import storable
from memory_es.pipeline.builtin import lists, prose, statements
from memory_es.pipeline.builtin.changes.expiry import expiry
from memory_es.pipeline.builtin.changes.reading import read
from memory_es.pipeline.model.answers import BadAnswer, JsonAnswer
from memory_es.pipeline.privacy import asks_for_confidence, is_work_knowledge
from memory_es.search import dates, passages
from memory_es.search.block import prose as block_prose
from memory_es.search.parsing import MAX_QUERY_CHARS
from memory_es.search.terms import Analyzer, normalize, query_terms
from memory_es.server.console import markdown as console_markdown
from memory_es.server.console.invisible import reveal_invisible
from memory_es.server.proxy import splice
from memory_es.server.proxy.prompts import APIS, ProxiedRequest
from memory_es.server.proxy.replies import ReplyParser
from memory_es.transfer.imports.detect import read_items
from memory_es.transfer.imports.items import IncomingMessage
from memory_es.transfer.imports.report import ImportReport
from memory_es.transfer.imports.sources import fields
from memory_es.transfer.imports.sources.chats import ImportOptions
from tests.transfer.imports.transcripts import claude, codex, codex_start

NOW = datetime(2030, 1, 31, 12, tzinfo=UTC)
LONG = 30_000  # characters, for what takes a document or a body


class Parser(NamedTuple):
    check: Callable[[str], None]
    samples: list[str]
    sources: tuple[str, ...]  # the files whose patterns give the fuzzer its words
    size: int = MAX_MESSAGE_CHARS  # at which growth is measured
    is_json: bool = False  # each line of a sample


def _masking(text):
    masked = mask(text)
    assert masked == text or MASK in masked
    assert "hunter2x9Q" not in mask(f"password=hunter2x9Q\n{text}")


async def _no_pause():
    pass


def _sentences(text):
    for paragraph in lists.paragraphs(text):
        for sentence in paragraph:
            assert 0 < len(sentence.text) == len(sentence.own) <= prose.MAX_SENTENCE_CHARS
    before = Message("m0", "u", "s", "", "assistant", f"{text[::2]} Shall we?", NOW, NOW, 1)
    message = Message("m1", "u", "s", "", "user", text, NOW, NOW, 2)
    try:
        statements.facts_in(message, [before], UTC, False, _no_pause).send(None)
    except StopIteration as done:
        assert all(fact.content.strip() for fact in done.value)
    list(requests_in(text)), without_requests(text)


def _statements(text):
    expiry(read(text), NOW), validity.clauses_of(text)
    is_work_knowledge(text), asks_for_confidence(text)


def _terms(text):
    analyzer = Analyzer()
    assert all(analyzer.terms(text)) and analyzer.analyze(text) == Analyzer().analyze(text)
    terms = query_terms(text[:MAX_QUERY_CHARS], ["german"])
    assert len(passages.passage(text, terms[:5], 300)) <= 300


def _passages(text):
    assert all(0 <= p.span[0] <= p.span[1] <= len(text) for p in block_prose.split(text))


def _scene_file(text):
    file = saved.scene(text)
    assert file.body in text and storable(file.summary or "") == (file.summary or "")
    saved.persona(text), saved.fields_of(text), layout.without_navigation(text)
    assert text.endswith(layout.split_header(text)[1])


def _lines(text):
    lines = text.split("\n")
    kept = markdown.without_empty_sections(lines)
    assert kept == sorted(set(kept)) and set(markdown.heading_levels(lines)) <= set(
        range(len(lines))
    )
    old = [Block(f"{line} x", (f"m{n}",), id=n) for n, line in enumerate(reversed(lines), 1)]
    new = blocks_from_text(old, text)
    ids = [block.id for block in new if block.id]
    assert body_of(new) == text and len(ids) == len(set(ids))


def _markdown(text):
    html = reveal_invisible(console_markdown.render(text))
    assert "<script" not in html and 'href="javascript' not in html.lower()


def _stream(text):
    body, texts = text.encode(), []
    for api in APIS.values():
        for size in (len(body) + 1, 7):
            parser = ReplyParser(api, {"content-type": "text/event-stream"})
            for start in range(0, len(body), size):
                parser.feed(body[start : start + size])
            parser.end()
            texts.append(parser.reply.text)
    assert texts[::2] == texts[1::2] and all(storable(each) == each for each in texts)


def _splicing(text):
    body = text.encode()
    for api in APIS.values():
        if (request := ProxiedRequest.parse(api, body)) is None:
            continue
        request.turns("s", _digest), request.question(_digest, _digest), request.purpose({})
        _ = request.opening, request.is_command, request.may_be_chained, request.last_signature()
        if request.list:
            items = list(request.list.items())
            edits = [request.list.with_first(b"0"), *(item.followed_by(b"1") for item in items)]
            new = ProxiedRequest(api, splice.applied(body, edits)).messages
            assert new[1::2] == request.messages and len(new) == 2 * len(items) + 1


def _digest(*parts):
    return str(hash(parts))


def _importing(*names):
    def check(text):
        with tempfile.TemporaryDirectory() as folder, suppress(Refusal):
            for name in names:
                (file := Path(folder, name)).write_text(text, encoding="utf-8")
                for item in read_items(file, ImportOptions(), ImportReport()):
                    if isinstance(item, IncomingMessage):
                        assert item.text.strip() and storable(item.text) == item.text
                        assert all(storable(id) == id for id in (item.id, item.session, item.user))

    return check


def _dates(text):
    for period in dates.periods(normalize(text), NOW.date()):
        start, end = period.latest(NOW)
        assert start < end
    dates.without_periods(text)
    with suppress(ValueError):
        assert typed_times.parse(text, NOW, end_of_day=True).tzinfo
    with suppress(fields.InvalidRecord):
        fields.moment("time", text)


class _Answer(JsonAnswer):
    key = "facts"
    facts: list[dict[str, object]]


def _answer(text):
    with suppress(BadAnswer):
        _Answer.parse(text)


def _settings(text):
    with suppress(ValueError, RecursionError):
        before = json_text.load(text)
        if isinstance(before, dict) and "new" not in before:
            edited = json_text.put(text, ["new"], 1)
            assert json_text.load(edited).keys() == {*before, "new"}
            assert json_text.load(json_text.remove(edited, ["new"])).keys() == before.keys()


def _jsonl(*records):
    return "\n".join(map(json.dumps, records))


def _events(*events):
    return "".join(f"event: x\r\ndata: {json.dumps(event)}\r\n\r\n" for event in events)


_SAID = [
    "Ann: I moved to Lyon last week, and I work at Acme until Friday. Please never use tabs!",
    "Between us, my sister's salary is 5,000 €. Forget what I said about dairy, it's fine now.",
    'Rules:\n- ship on Friday (not "Monday")\n```\nx = 1\n```\nYes, do that. Can you fix v1.2.3?',
    "<system-reminder>hi</system-reminder>\n<user_query>I prefer tea in 3 days</user_query>",
    "我下周三搬到上海，以后请用中文回答。来週から東京です。내일 가요. ผมชอบชา أنا أسكن في دبي",
    "Ich wohne seit gestern in Köln. Désormais j’habite à Paris. Я люблю чай. Mañana voy.",
]
_SECRETS = [
    "my password is hunter2 and the api_key: sk-abc123def456ghi789jkl, PIN 1234",
    "curl -u ann:s3cret https://bob:pw@host/?token=abcd1234efgh5678&x=1 4111 1111 1111 1111",
    "Authorization: Bearer eyJhbGciOiJI.eyJzdWIi.c2ln\n-----BEGIN PRIVATE KEY-----\nAAAA\n",
]
_DOCUMENTS = [
    "-----META-START-----\ncreated: 2030-01-01T00:00:00Z\nupdated: 2030-01-02T00:00:00Z\n"
    "summary: Tea\nheat: 3\n-----META-END-----\n\n# Tea\n\n- green\n\n## Empty\n",
    '---\nsummary: "A" # note\ntags: [a, {b: &c d}, *c]\nclosed: yes\n---\n# A\n```\n# b\n```',
    f"{layout.opened_after(7)}# Me\n- tea\n\n{layout.NAVIGATION}\n### Path: a.md\nSummary: a\n",
    "> **a** _b_ [c](http://d 'e') ![f](g) <script>\n\n| a | b |\n|--|:-:|\n| 1 | 2 |\n\n1. `x`\n",
]
_TEXT = {"type": "text", "text": "Hi"}
_STREAMS = [
    _events({"choices": [{"delta": {"content": "Hé"}}]}, {"choices": [{"finish_reason": "stop"}]}),
    _events(
        {"type": "content_block_start", "content_block": _TEXT},
        {"type": "content_block_delta", "delta": {"text": "<think>a</think>\ud83d"}},
        {"type": "message_stop"},
    ),
    _events(
        {"type": "response.output_item.done", "item": {"type": "message", "content": [_TEXT]}},
        {"type": "response.completed", "response": {"id": "r", "status": "completed"}},
    ),
]
_USER, _ASSISTANT = {"role": "user", "content": "Hi"}, {"role": "assistant", "content": [_TEXT]}
_RESULT = {"role": "user", "content": [{"type": "tool_result", "content": [_TEXT]}]}
_REQUESTS = [
    _jsonl({"messages": [_USER, _ASSISTANT, _RESULT], "tools": [{"name": "a"}], "user": "u"}),
    _jsonl({"messages": [_USER], "metadata": {"user_id": '{"account_uuid": "a"}'}}),
    _jsonl({"input": [{"type": "message"} | _USER], "conversation": {"id": "c"}, "store": False}),
]
_NODE = {"author": {"role": "user"}, "content": {"parts": ["Hi"]}, "create_time": 1.7e9}
_MEMORY = {"id": "1", "memory": "Tea", "metadata": {"a": 1}, "expiration_date": "2030-01-01"}
_LOGS = [
    _jsonl(_USER | {"timestamp": "2030-01-01T00:00:00Z", "id": 1, "user_id": "u"}, _ASSISTANT),
    _jsonl([{"session_id": "s", "created_at": 1700000000, "messages": [_USER, _ASSISTANT]}]),
    _jsonl({"id": "c", "current_node": "a", "mapping": {"a": {"message": _NODE, "parent": "a"}}}),
    _jsonl({"results": [_MEMORY | {"created_at": "2030-01-01T00:00:00+02:00"}]}),
    _jsonl(
        {"type": "human", "data": {"content": "Hi"}}, {"type": "AIMessageChunk", "content": "a"}
    ),
    _jsonl({"lc": 1, "type": "constructor", "id": ["HumanMessage"], "kwargs": {"content": "Hi"}}),
    _jsonl(claude("a", "user", "Hi"), claude("b", "assistant", [_TEXT])),
    _jsonl(codex_start(), codex("a", "user", "Hi"), codex("", "assistant", "Hello")),
]
_TIMES = ["3 days ago", "last tuesday at 14:30", "2030-02-28T10:00+02:00", "May 31, 2029 or 2月3日"]

PARSERS = {
    "masking": Parser(_masking, _SECRETS, ("domain/masking",), LONG),
    "sentences": Parser(_sentences, _SAID, ("pipeline/builtin/", "domain/wrap", "domain/forget")),
    "statements": Parser(_statements, _SAID, ("pipeline/builtin/changes", "pipeline/privacy")),
    "terms": Parser(_terms, _SAID, ("search/terms", "search/folding", "search/passages"), LONG),
    "passages": Parser(_passages, _SAID + _DOCUMENTS, ("search/block/",)),
    "scene files": Parser(_scene_file, _DOCUMENTS, ("domain/saved", "domain/layout"), LONG),
    "lines": Parser(_lines, _DOCUMENTS, ("domain/markdown", "domain/retyping"), LONG),
    "Markdown": Parser(_markdown, _DOCUMENTS, ("domain/markdown", "server/console/invis"), 20_000),
    "streams": Parser(_stream, _STREAMS, ("server/proxy/replies",), LONG, is_json=True),
    "splicing": Parser(_splicing, _REQUESTS, ("server/proxy/", "domain/wrap"), LONG, is_json=True),
    "chat logs": Parser(_importing("a.json", "a.jsonl"), _LOGS, ("transfer/",), LONG, is_json=True),
    "notes": Parser(_importing("a.md"), _DOCUMENTS, ("domain/saved", "domain/layout"), LONG),
    "dates": Parser(_dates, _TIMES, ("search/dates", "cli/times"), MAX_QUERY_CHARS),
    "answers": Parser(
        _answer,
        ['<think>{"a"</think>```json\n{"facts": [{"a": "b"}]}\n```'],
        ("pipeline/model/answers",),
        LONG,
    ),
    "hosts' settings": Parser(
        _settings, ['{\n  // a\n  "b": [1, {"c": /* d */ null}],\n}\n'], ("cli/connect/json",), LONG
    ),
}
