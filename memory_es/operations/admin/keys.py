"""Issuing and revoking API keys. A bound admin key manages only keys within its own bindings."""

import secrets
from itertools import islice
from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from memory_es.audit.answer_size import MAX_ITEMS_ON_LOOP
from memory_es.domain import keys
from memory_es.domain.errors import Invalid, NotFound
from memory_es.domain.keys import PERMISSIONS, Key, Permission
from memory_es.domain.system import IssuedKey, KeyCreated, KeyRevoked, System
from memory_es.domain.times import stamp, stamp_if
from memory_es.operations.framework.call import Call
from memory_es.operations.framework.fields import NUMERIC, STRICT, Id, Request, Time
from memory_es.operations.framework.table import operation
from memory_es.store.log.transaction import UnitOfWork
from memory_es.store.tasks import in_thread_if

MAX_NAME_CHARS = 100
MAX_REQUESTS_PER_MINUTE = 1_000_000
MAX_LISTED = 20_000


class CreateKey(Request):
    """An empty id is refused and none is read from a header, so no key is wider than meant."""

    model_config = STRICT

    name: Annotated[str, Field(min_length=1, max_length=MAX_NAME_CHARS, pattern=r"^[^\x00-\x1f]*$")]
    allow: Annotated[list[Permission], Field(min_length=1, max_length=16)]
    instance: Id | None = Field(None, description="Without it, the key reaches every instance.")
    team_id: Id | None = None
    agent_id: Id | None = None
    user_id: Id | None = None
    expires_at: Time | None = Field(None, description="From then on, the key gets 401.")
    requests_per_minute: Annotated[int, Field(ge=1, le=MAX_REQUESTS_PER_MINUTE), NUMERIC] | None = (
        Field(None, description="Beyond this rate, the key gets 429.")
    )


class KeyItem(TypedDict):
    id: str
    name: str
    actor: str
    allow: list[Permission]
    instance: str | None
    team_id: str | None
    agent_id: str | None
    user_id: str | None
    requests_per_minute: int | None
    created_at: str
    expires_at: str | None
    revoked_at: str | None


class NewKey(KeyItem):
    key: str


class KeyList(TypedDict):
    keys: list[KeyItem]
    next_after: str | None


def _item(issued: IssuedKey) -> KeyItem:
    key = issued.key
    return {
        "id": key.id,
        "name": key.name,
        "actor": key.actor,
        "allow": list(key.allow),
        "instance": key.instance,
        "team_id": key.team,
        "agent_id": key.agent,
        "user_id": key.user,
        "requests_per_minute": key.requests_per_minute,
        "created_at": stamp(issued.created_at),
        "expires_at": stamp_if(key.expires_at),
        "revoked_at": stamp_if(issued.revoked_at),
    }


def _find(call: Call, system: System, field: str, id: str) -> IssuedKey:
    found = next((issued for issued in system.keys.values() if issued.key.id == id), None)
    if not (found and call.key.includes(found.key)):
        raise NotFound(f"{field}: there is no such key")
    return found


@operation("keys/create", "admin")
async def create(call: Call, request: CreateKey) -> NewKey:
    """Issue a key. Only this answer shows it; the server keeps its hash."""
    if request.expires_at and request.expires_at <= call.store.clock():
        raise Invalid("expires_at: must be in the future")
    own, secret = call.key, f"mes_{secrets.token_urlsafe(32)}"
    key = Key(
        id=secrets.token_hex(6),
        name=request.name,
        allow=tuple(permission for permission in PERMISSIONS if permission in request.allow),
        instance=keys.bound("instance", own.instance, request.instance),
        team=keys.bound("team_id", own.team, request.team_id),
        agent=keys.bound("agent_id", own.agent, request.agent_id),
        user=keys.bound("user_id", own.user, request.user_id),
        expires_at=keys.capped("expires_at", own.expires_at, request.expires_at),
        requests_per_minute=keys.capped(
            "requests_per_minute", own.requests_per_minute, request.requests_per_minute
        ),
    )

    async def decide(uow: UnitOfWork, system: System) -> None:
        system.check_live(own)
        uow.emit(KeyCreated(key, keys.digest(secret)))

    (recorded,) = await call.store.write_system(call.origin, decide)
    return {"key": secret, **_item(IssuedKey(key, recorded.at))}


class ListKeys(Request):
    model_config = STRICT

    query: Annotated[str, Field(max_length=1000)] = Field(
        "", description="Words that its name, id and bindings must hold, in any case."
    )
    after: Id | None = Field(None, description="Start after the key with this id.")
    limit: Annotated[int, Field(ge=1, le=MAX_LISTED), NUMERIC] | None = Field(
        None, description="All, if not given."
    )


@operation("keys/list", "admin")
async def list_keys(call: Call, request: ListKeys) -> KeyList:
    """List keys, oldest first, revoked and expired ones too."""
    system = call.store.system
    limit = request.limit or len(system.keys)
    words = request.query.casefold().split()

    def is_wanted(issued: IssuedKey) -> bool:
        return call.key.includes(issued.key) and all(w in _searched(issued.key) for w in words)

    def page() -> KeyList:
        issued = iter(system.keys.values())
        if request.after:
            last = _find(call, system, "after", request.after)
            next(each for each in issued if each is last)
        found = list(islice(filter(is_wanted, issued), limit + 1))
        following = found[-2].key.id if len(found) > limit else None
        return {"keys": list(map(_item, found[:limit])), "next_after": following}

    return await in_thread_if(len(system.keys) > MAX_ITEMS_ON_LOOP, page)


def _searched(key: Key) -> str:
    return " ".join(getattr(key, name) or "" for name in ("actor", *keys.BINDINGS)).casefold()


class RevokeKey(Request):
    model_config = STRICT

    id: Id


@operation("keys/revoke", "admin")
async def revoke(call: Call, request: RevokeKey) -> KeyItem:
    """Revoke a key, at once and in every process. Revoking it again changes nothing."""

    async def decide(uow: UnitOfWork, system: System) -> None:
        _find(call, system, "id", request.id)
        if request.id not in system.revoked:
            uow.emit(KeyRevoked(request.id))

    await call.store.write_system(call.origin, decide)
    return _item(_find(call, call.store.system, "id", request.id))
