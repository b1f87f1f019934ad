"""From a caller's words to an operation's answer: key, validation, profile, permission."""

import os
from collections.abc import Hashable, Mapping
from datetime import datetime
from functools import lru_cache, partial
from typing import Any, NamedTuple

import msgspec
from pydantic import TypeAdapter, ValidationError

from memory_es.domain import keys
from memory_es.domain.audience import Viewer
from memory_es.domain.errors import Invalid, Refusal, Unauthenticated
from memory_es.domain.keys import Key
from memory_es.domain.profile import DEFAULT, SYSTEM, Profile
from memory_es.domain.times import through
from memory_es.operations.framework.call import Call
from memory_es.operations.framework.fields import Id, InProfile, Request
from memory_es.operations.framework.services import Services
from memory_es.operations.framework.table import Operation
from memory_es.store import pacing
from memory_es.store.queries import log
from memory_es.store.tasks import in_thread_if

MAX_PROBLEMS = 5
MAX_FIELDS = 1000
LAYER_ROUTES = ("conversation/", "atomic/", "scenario/", "core/")

_check_id = lru_cache(TypeAdapter[str](Id).validate_python)


class Unisolated(Refusal):
    code = 422


class Caller(NamedTuple):
    key: Key
    request_id: str
    instance: str | None = None
    ids: Mapping[str, str] = {}  # stand-ins for `team_id` and the like, from headers
    strict: bool = False  # the four layers need a team, an agent and a user
    for_prompt: bool = False  # a model reads the answer
    sends_much: bool = False  # so that checking it on the event loop would hold others up
    secret: str = ""  # of the key, where the door has it


def new_request_id() -> str:
    return f"req-{os.urandom(8).hex()}"


async def authenticate(services: Services, secret: str) -> Key:
    """Revocation is checked again when the request reads or locks its profile's head."""
    return await key_of(services, secret and keys.digest(secret))


async def key_of(services: Services, digest: str) -> Key:
    """Every door calls this once for each request, which counts against the key's rate limit."""
    store = services.store
    # An issued key that was left in the server's MEMORY_ES_API_KEY keeps its own limits.
    if digest in services.admin_digests and digest not in store.system.keys:
        return keys.ADMIN
    if digest and digest not in store.system.keys:
        await store.head(SYSTEM)
    if (issued := store.system.keys.get(digest)) is None or issued.revoked_at:
        raise Unauthenticated("the API key is missing, wrong or revoked")
    issued.key.check_unexpired(store.clock())
    store.rate_limits.spend(issued.key)
    return issued.key


async def begin(
    services: Services, operation: Operation, caller: Caller, payload: Mapping[str, Any]
) -> Call:
    key, store = caller.key, services.store
    instance = _instance(operation, caller)
    key.check_unexpired(store.clock())
    key.require(operation.permission)
    if operation.early and (named := key.user or caller.ids.get("user_id")):
        payload = {**payload, "user_id": named}  # hosts put ids of their own in the body
    validate = partial(_validate, operation.request, payload, caller.ids)
    request = await in_thread_if(caller.sends_much, validate)
    profile, team, user = SYSTEM, key.team, key.user
    if isinstance(request, InProfile):
        if caller.strict and operation.name.startswith(LAYER_ROUTES):
            _check_isolated(key, request)
        team = keys.bound("team_id", key.team, request.team_id)
        user = keys.bound("user_id", key.user, request.user_id)
        agent = keys.bound("agent_id", key.agent, request.agent_id) or DEFAULT
        profile = (
            Profile.of(instance, team, agent, user or DEFAULT) if request.reads_head else SYSTEM
        )
    pacing.request_is_for(profile)
    head = as_of = None
    if not operation.write_only:
        head = await store.head(profile)
        store.system.check_live(key)
    if (asked := vars(request).get("as_of")) is not None:
        key.require("audit")
        as_of = await log.resolve(store.db, profile, asked)
    if (valid_at := vars(request).get("valid_at")) is None and as_of is not None:
        last_event = await log.time_of(store.db, profile, as_of)
        valid_at = through(asked) if isinstance(asked, datetime) else last_event
    for_prompt = caller.for_prompt or operation.for_prompt or operation.early
    return Call(
        services=services,
        key=key,
        request_id=caller.request_id,
        operation=operation.name,
        request=request,
        instance=instance,
        team=team,
        viewer=Viewer.of(key, profile, user, for_prompt=for_prompt),
        profile=profile,
        secret=caller.secret,
        _head=head,
        _as_of=as_of,
        _valid_at=valid_at,
    )


async def perform(
    services: Services, operation: Operation, caller: Caller, payload: Mapping[str, Any]
) -> Any:
    """The answer's data."""
    call = await begin(services, operation, caller, payload)
    return await operation.handler(call, call.request)


def cached_answer(call: Call) -> bytes | None:
    """The answer's data as JSON, if it was given before and the profile has not moved since."""
    kept: tuple[object, bytes] | None = call.store.cache.get(_cache_slot(call))
    return kept[1] if kept and kept[0] == (call.head.number, call.number) else None


async def encoded_answer(operation: Operation, call: Call) -> bytes:
    if operation.cached and (kept := cached_answer(call)):
        return kept
    answer = msgspec.json.encode(await operation.handler(call, call.request))
    if operation.cached:
        slot, version = _cache_slot(call), (call.head.number, call.number)
        call.store.cache.put(slot, (version, answer), len(answer) + len(str(slot[-1])))
    return answer


def _cache_slot(call: Call) -> tuple[Hashable, ...]:
    head, asked = call.head, tuple(vars(call.request).values())
    return head.profile.id, head.generation, call.operation, call.key.id, asked


def _instance(operation: Operation, caller: Caller) -> str:
    instance = keys.bound("x-tdai-service-id", caller.key.instance, caller.instance)
    if instance is None and not operation.early:
        raise Unauthenticated("the header x-tdai-service-id is missing; it is usually 'default'")
    try:
        return _check_id(instance or DEFAULT)
    except ValidationError as error:
        raise Invalid(f"x-tdai-service-id: {error.errors()[0]['msg']}") from None


def _check_isolated(key: Key, request: InProfile) -> None:
    ids = {
        "team_id": key.team or request.team_id,
        "agent_id": key.agent or request.agent_id,
        "user_id": key.user or request.user_id,
    }
    if missing := [name for name, id in ids.items() if not (id and id.strip())]:
        raise Unisolated(f"{', '.join(missing)}: required, since V3_STRICT_ISOLATION is on")


def _validate(model: type[Request], payload: Mapping[str, Any], ids: Mapping[str, str]) -> Request:
    """Validators learn from their context which ids the body did not give itself."""
    if len(payload) > MAX_FIELDS:  # each unknown one would become an error of its own
        raise Invalid(f"a request has at most {MAX_FIELDS} fields")
    wanted = []
    if ids and issubclass(model, InProfile):
        wanted = [
            name for name in ids.keys() & model.from_headers if payload.get(name) in (None, "")
        ]
        payload = {**payload, **{name: ids[name] for name in wanted}}
    try:
        return model.model_validate(payload, context={"from_headers": wanted, "ids": ids})
    except ValidationError as error:
        problems = []
        for problem in error.errors(include_url=False)[:MAX_PROBLEMS]:
            field = ".".join(map(str, problem["loc"]))[:100]
            message = problem["msg"].removeprefix("Value error, ")
            problems.append(f"{field}: {message}" if field else message)
        raise Invalid("; ".join(problems)) from None
