"""Authenticating a proxy request, and choosing the headers that may go to the provider."""

import hmac
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from urllib.parse import unquote_to_bytes

import msgspec

from memory_es.audit.resends import ErasedTurns
from memory_es.domain import keys, metadata
from memory_es.domain.audience import Viewer
from memory_es.domain.errors import Forbidden, Invalid, Unauthenticated
from memory_es.domain.keys import Key
from memory_es.domain.profile import DEFAULT, MAX_ID_CHARS, Profile
from memory_es.domain.turns import UserInput
from memory_es.operations.framework.dispatch import authenticate
from memory_es.operations.framework.services import Services
from memory_es.server.proxy.paths import ProxyPath
from memory_es.server.proxy.prompts import ProxiedRequest
from memory_es.server.proxy.providers import Headers, Provider
from memory_es.server.proxy.users import user_id

SESSION_HEADERS = (
    b"x-conversation-id",
    b"x-session-id",
    b"x-claude-code-session-id",
    b"x-deepseek-harness-session-id",
    b"x-chat-id",
    b"x-thread-id",
    b"x-tdai-session-id",
    b"session-id",  # Codex, whose subagents share it
    b"thread-id",
)
_CREDENTIALS = (b"authorization", b"x-api-key", b"api-key")
_ACCOUNT = (*_CREDENTIALS, b"openai-organization", b"openai-project")
_INTERNAL_HEADER = re.compile(
    rb"x-tdai-.*|x-memory-.*|x-(?:user|team|agent|task)-id|cookie|forwarded|x-forwarded-.*"
    rb"|x-real-ip|x-(?:http-)?method(?:-override)?|x-(?:original|rewrite)-url"
)
_ISSUED_KEY = re.compile(rb"\bmes_[\w-]{20}")
# Calls that may use the server's provider key. Others could reach data in its account.
_STATELESS = re.compile(
    r"POST (?:(?:chat/)?completions|responses(?:/input_tokens|/compact)?|messages(?:/count_tokens)?"
    r"|embeddings|moderations)|(?:GET|HEAD) models(?:/.+)?"
)


@dataclass(frozen=True, slots=True)
class ProxyCaller:
    key: Key
    secret: bytes = field(repr=False)
    request_id: str
    instance: str
    team: str | None
    agent: str
    named_user: str | None
    session: str | None
    task: str
    metadata: str  # for its turns
    where: str  # for its blocks
    headers: dict[bytes, bytes] = field(repr=False)
    erased_turns: ErasedTurns

    @property
    def user(self) -> str:
        return self.named_user or DEFAULT

    @property
    def profile(self) -> Profile:
        return Profile.of(self.instance, self.team, self.agent, self.user)

    @property
    def viewer(self) -> Viewer:
        return Viewer.of(self.key, self.profile, self.named_user, for_prompt=True)

    def or_user(self, user: str | None) -> "ProxyCaller":
        """With the user of the body, unless the key or a header has named one."""
        return replace(self, named_user=self.named_user or user)

    def digest(self, *parts: str) -> str:
        """An HMAC keyed by the caller's secret.

        The database does not have that secret, so a stored digest cannot be used to guess erased
        text.
        """
        whole = "\0".join([self.profile.id, self.user, *parts]).encode(errors="replace")
        return hmac.digest(self.secret, whole, "sha256")[:12].hex()

    async def question_in(self, prompt: ProxiedRequest) -> UserInput:
        given = self.digest, self._erasure_digest, bool(self.session)
        return await prompt.going_through(prompt.question, *given)

    def _erasure_digest(self, *parts: str) -> str:
        """The same under `erasure.key`: all keys share it, but other machines may not."""
        return self.erased_turns.digest(self.profile.id, self.user, self.session or "", *parts)


async def authorize(
    services: Services, target: ProxyPath, headers: dict[bytes, bytes], request_id: str
) -> ProxyCaller:
    key, secret = await _authenticate(services, headers)
    if not (key.allows("read") or key.allows("write")):
        raise Forbidden("this key has neither the read nor the write permission")
    instance = keys.bound("x-tdai-service-id", key.instance, _id(headers, b"x-tdai-service-id"))
    team = None if target.team is None else _checked("the team", target.team)
    agent = _checked("the agent", target.agent)
    keys.bound("the agent", key.agent, agent)
    return ProxyCaller(
        key,
        secret,
        request_id,
        instance or DEFAULT,
        keys.bound("the team", key.team, team),
        agent,
        named_user=key.user or _user(headers),
        session=_id(headers, *SESSION_HEADERS),
        task=_id(headers, b"x-task-id", b"x-tdai-task-id") or "",
        metadata=_labels(headers, b"x-memory-metadata", metadata.parse),
        where=_labels(headers, b"x-memory-where", metadata.parse_filter),
        headers=headers,
        erased_turns=services.receipts.turns,
    )


async def _authenticate(services: Services, headers: dict[bytes, bytes]) -> tuple[Key, bytes]:
    """Some clients fill two credential headers, one of them from their environment."""
    names = (b"x-memory-key",) if b"x-memory-key" in headers else _CREDENTIALS
    for secret in filter(None, (_token(headers.get(name, b"")) for name in names)):
        try:
            return await authenticate(services, secret.decode(errors="replace")), secret
        except Unauthenticated:
            continue
    raise Unauthenticated("send a valid memory-es key, as the API key or in x-memory-key")


def _token(value: bytes) -> bytes:
    return value[7:].strip() if value[:7].lower() == b"bearer " else value.strip()


def _user(headers: dict[bytes, bytes]) -> str | None:
    name = headers.get(b"x-user-id", b"").strip() or headers.get(b"x-tdai-user-id", b"").strip()
    return user_id(name.decode(errors="surrogateescape")) if name else None


def _id(headers: dict[bytes, bytes], *names: bytes) -> str | None:
    for name in names:
        if value := headers.get(name, b"").strip():
            try:
                return _checked(name.decode(), value.decode())
            except UnicodeDecodeError:
                raise Invalid(f"{name.decode()}: must be UTF-8") from None
    return None


def _labels(headers: dict[bytes, bytes], name: bytes, parse: Callable[[object], str]) -> str:
    try:
        return parse(msgspec.json.decode(headers[name])) if headers.get(name) else ""
    except (msgspec.DecodeError, RecursionError):
        raise Invalid(f"{name.decode()}: must be a JSON object") from None
    except ValueError as error:
        raise Invalid(f"{name.decode()}: {error}") from None


def _checked(what: str, id: str) -> str:
    if not 0 < len(id) <= MAX_ID_CHARS or "\0" in id:
        raise Invalid(f"{what}: must have 1 to {MAX_ID_CHARS} characters, and no NUL")
    return id


def outgoing(
    services: Services, caller: ProxyCaller, provider: Provider, action: str, headers: Headers
) -> Headers:
    """The headers for the provider: with its credential, and without any of memory-es's own."""
    kept = [
        (name, value)
        for name, value in headers
        if not _INTERNAL_HEADER.fullmatch(name) and not _is_key(services, caller, name, value)
    ]
    names = {name for name, _ in headers}
    if b"x-memory-key" in names and any(name in _CREDENTIALS and value for name, value in kept):
        return kept
    if not provider.credential and provider.base_url.startswith("https:"):
        raise Unauthenticated(
            f"this server has no proxy.{provider.name}ApiKey; send your provider's key as the API "
            "key, and the memory-es key in x-memory-key"
        )
    if not (_STATELESS.fullmatch(action) or caller.key == keys.ADMIN):
        raise Forbidden(
            "the server's provider key serves only model calls, token counts and the model list; "
            "for this path send your own, and the memory-es key in x-memory-key"
        )
    return [(name, value) for name, value in kept if name not in _ACCOUNT] + provider.credential


def _is_key(services: Services, caller: ProxyCaller, name: bytes, value: bytes) -> bool:
    if name in _CREDENTIALS:
        digest = keys.digest(_token(value).decode(errors="replace"))
        if digest in services.admin_digests or digest in services.store.system.keys:
            return True
    return _contains_key(caller, value)


def _contains_key(caller: ProxyCaller, value: bytes) -> bool:
    """A short admin key could be an ordinary word, so it matches only as the whole value."""
    secret = caller.secret
    found = secret in value if len(secret) >= 16 else secret == _token(value)
    return found or bool(_ISSUED_KEY.search(value))


def check_query(caller: ProxyCaller, query: bytes) -> None:
    if any(_contains_key(caller, unquote_to_bytes(part)) for part in re.split(b"[&=]", query)):
        raise Invalid("the query string holds a memory-es key, which must not reach the provider")
