"""Reading a model request in any of the three APIs: its turns, and what the user typed."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from itertools import dropwhile, pairwise, takewhile
from typing import Any, Literal, NamedTuple, TypeVar

from memory_es.domain.text import storable
from memory_es.domain.turns import UserInput
from memory_es.server.proxy import coding_agents
from memory_es.server.proxy.coding_agents import Purpose
from memory_es.server.proxy.items import Item, item_of
from memory_es.server.proxy.splice import JsonSpan
from memory_es.server.proxy.users import user_in
from memory_es.store.tasks import in_thread_if

T = TypeVar("T")

Api = Literal["chat/completions", "responses", "messages"]
APIS: dict[str, Api] = {api: api for api in ("chat/completions", "responses", "messages")}

DIGEST_CHARS = 24
NOWHERE = -1  # the position of the one turn of a request that has no message of the user's


class PromptMessage(NamedTuple):
    """A message that can carry a block. The digests leave out what hosts change in passing."""

    position: int
    digest: str
    history: str  # a digest of the conversation up to and with it


class ProxiedRequest:
    def __init__(self, api: Api, body: bytes, *, is_large: bool = False) -> None:
        self.api, self._is_large = api, is_large
        self.root = JsonSpan(body, body.index(b"{"), len(body))
        self.fields = self.root.members
        listed = self.fields.get("input" if api == "responses" else "messages")
        self.list = listed if listed and listed.begins(b"[") else None
        if not self.list and api != "responses":
            raise ValueError("no messages")
        self.user = user_in(self.fields)
        if not self.list:
            self.messages: list[Any] = [{"role": "user", "content": self._field("input")}]
        else:  # the decoder holds the GIL until it is done
            self.messages = [m.value for m in self.list.items()] if is_large else self.list.value
        self.items = list(map(item_of, self.messages))

    @classmethod
    def parse(cls, api: Api, body: bytes, *, is_large: bool = False) -> "ProxiedRequest | None":
        """Return None if the body cannot be parsed. It is then forwarded unchanged."""
        try:
            return cls(api, body, is_large=is_large)
        except (ValueError, RecursionError):
            return None

    def _field(self, name: str) -> Any:
        return self.fields[name].value if name in self.fields else None

    async def going_through(self, work: Callable[..., T], *args: object) -> T:
        """For work that grows with the request."""
        return await in_thread_if(self._is_large, lambda: work(*args))

    @property
    def previous_response(self) -> str | None:
        return _provider_id(self._field("previous_response_id") if self.api == "responses" else "")

    @property
    def conversation(self) -> str | None:
        """The id under which the provider holds the history."""
        match self._field("conversation") if self.api == "responses" else None:
            case {"id": id} | id:
                return _provider_id(id)

    @property
    def may_be_chained(self) -> bool:
        is_stored = self._field("store") is not False or bool(self.conversation)
        return self.api == "responses" and is_stored

    @property
    def opening(self) -> str:
        """The user's first text. Later requests repeat it, so it identifies the conversation."""
        items = dropwhile(lambda item: not item.user_text, self.items)
        return _user_text(takewhile(lambda item: item.is_input, items))

    def turns(self, session: str, digest: Callable[..., str]) -> list[PromptMessage]:
        """Never empty. Of several messages in a row, each is one: any may have been the last."""
        start = digest(session, self.previous_response or self.conversation or "")
        so_far, alone, turns = hashlib.sha256(start.encode()), digest("turn").encode(), []
        for position, item in enumerate(self.items):
            said = "".join(item.texts) if item.role == "assistant" else item.user_text
            so_far.update(own := said.encode(errors="replace") + b"\0" * item.is_turn)
            if item.is_turn:
                digests = (hashlib.sha256(alone + own).hexdigest(), so_far.hexdigest())
                turns.append(
                    PromptMessage(position, digests[0][:DIGEST_CHARS], digests[1][:DIGEST_CHARS])
                )
        return turns or [PromptMessage(NOWHERE, "", so_far.hexdigest()[:DIGEST_CHARS])]

    def last_signature(self) -> tuple[int, str] | None:
        """That of the last message with thinking, and its position."""
        found = ((n, item.signature) for n, item in reversed(list(enumerate(self.items))))
        return next(((n, each) for n, each in found if each is not None), None)

    @cached_property
    def _last_user_messages(self) -> range:
        """Positions of the user's last consecutive messages. Empty if a summary follows them."""
        end = len(self.items)
        while end and not (item := self.items[end - 1]).user_text:
            end = 0 if item.role == "summary" else end - 1
        start = end
        while start and self.items[start - 1].is_input:
            start -= 1
        return range(start, end)

    @cached_property
    def latest(self) -> str:
        return _user_text(self.items[position] for position in self._last_user_messages)

    def purpose(self, headers: Mapping[bytes, bytes]) -> Purpose:
        last = next((item for item in reversed(self.items) if item.role != "system"), None)
        texts = last.texts if last and last.role == "user" else []
        if any(text.startswith(coding_agents.HOUSEKEEPING_PROMPTS) for text in texts):
            return "housekeeping"
        if self.api != "messages":
            return coding_agents.codex_purpose(headers)
        tools = self._field("tools")
        tools = tools if isinstance(tools, list) else []
        return coding_agents.claude_code_purpose(headers, self.messages, tools)

    def question(
        self, digest: Callable[..., str], mark: Callable[..., str], names_session: bool = False
    ) -> UserInput:
        """The user's latest input. The history omits system messages, which may hold the time."""
        before = self.items[: self._last_user_messages.start]
        after = self.items[self._last_user_messages.stop :]
        past = [self.previous_response or "", *(text for item in before for text in item.texts)]
        if self.latest:  # an assistant message alone is the start of the reply, given by the caller
            goes_on = any(item.role in ("user", "tool") for item in _until_more_input(after))
        else:
            goes_on = any(item.has_tool_output for item in after)
        secrets = digest("question"), mark(self.conversation or "", *past), mark()
        ties = sum(item.role == "assistant" for item in before)
        ties += names_session + bool(self.conversation) + 2 * bool(self.previous_response)
        return UserInput(self.latest, len(before), digest(*past), goes_on, *secrets, ties)

    @property
    def is_command(self) -> bool:
        """Whether the turn under way holds nothing that the user typed, though earlier ones do."""
        after = self.items[self._last_user_messages.stop :]
        is_asked = (b.is_turn and a.role == "assistant" for a, b in pairwise(after))
        return bool(self.latest) and any(is_asked)


def _until_more_input(after: Iterable[Item]) -> Iterable[Item]:
    """Without what a host put right behind the user's words, such as a skill."""
    return dropwhile(lambda item: item.is_input and not item.has_tool_output, after)


def _provider_id(value: object) -> str | None:
    return storable(value)[:1000] if isinstance(value, str) and value else None


def _user_text(items: Iterable[Item]) -> str:
    return storable("\n".join(filter(None, (item.user_text for item in items))))
