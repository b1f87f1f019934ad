"""How the server and its profiles are doing."""

from typing import Any, Literal

from pydantic import Field
from typing_extensions import TypedDict

from memory_es import __version__
from memory_es.domain import schedule
from memory_es.domain.errors import Unavailable
from memory_es.domain.events import Fault, Layer
from memory_es.domain.profile import SYSTEM, Profile
from memory_es.domain.times import stamp, stamp_if
from memory_es.operations.call import Call
from memory_es.operations.fields import STRICT, Limit, Number, Request
from memory_es.operations.services import Services
from memory_es.operations.table import operation
from memory_es.pipeline.scheduler import LAYERS
from memory_es.store.heads import Head, all_heads


class Health(TypedDict):
    status: Literal["ok", "degraded"]
    version: str
    uptime: int
    stores: dict[str, bool]
    services: dict[str, Any]


async def health(services: Services) -> Health:
    """Open to anyone, so it holds no id and no memory."""
    try:
        database = bool(await services.store.head(SYSTEM))
    except Unavailable:
        database = False
    files = {"behind": len(services.mirror.behind), "failing": len(services.mirror.failures)}
    return {
        "status": "ok" if database and not files["failing"] else "degraded",
        "version": __version__,
        "uptime": int((services.store.clock() - services.started_at).total_seconds()),
        "stores": {"database": database, "vectorStore": database, "embeddingService": False},
        "services": {"files": files},
    }


class ProfileIds(TypedDict):
    team_id: str | None
    user_id: str | None
    agent_id: str


def profile_ids(profile: Profile) -> ProfileIds:
    """The ids by which a request names this profile."""
    team, user = (None, profile.team) if profile.personal else (profile.team, None)
    return {"team_id": team, "user_id": user, "agent_id": profile.agent}


async def visible_heads(call: Call) -> list[Head]:
    """The profiles of the instance that the key covers."""
    return [
        head
        async for page in all_heads(call.db)
        for head in page
        if head.profile.instance == call.instance and call.key.covers(head.profile)
    ]


class Failing(TypedDict):
    layer: Layer
    failures: int
    fault: Fault | None
    retry_at: str | None


class ProfileStatus(ProfileIds):
    events: int
    active_at: str | None
    next_l2_at: str | None
    running: list[Layer]
    failing: list[Failing]
    problem: str | None


class AskStatus(Request):
    model_config = STRICT

    limit: Limit = Field(20, description="How many profiles to list, those in trouble first.")
    offset: Number = 0


class ServerStatus(TypedDict):
    health: Health
    extractor: str
    extraction_enabled: bool
    total_profiles: int
    total_events: int
    profiles: list[ProfileStatus]


@operation("status", "read")
async def status(call: Call, request: AskStatus) -> ServerStatus:
    """The server's health, and the profiles that the key covers."""
    profiles = [_profile_status(call, head) for head in await visible_heads(call)]
    profiles.sort(
        key=lambda p: (bool(p["failing"] or p["problem"]), p["active_at"] or ""), reverse=True
    )
    return {
        "health": await health(call.services),
        "extractor": call.services.runner.extractor.name,
        "extraction_enabled": call.store.rules.extraction,
        "total_profiles": len(profiles),
        "total_events": sum(profile["events"] for profile in profiles),
        "profiles": profiles[request.offset :][: request.limit],
    }


def _profile_status(call: Call, head: Head) -> ProfileStatus:
    state = head.state
    due, layers = schedule.l2_due(state, call.store.rules), {n: state.layer(n) for n in LAYERS}
    problem = call.services.mirror.failures.get(head.profile)
    problem = problem and f"its files cannot be written: {problem}"
    return {
        **profile_ids(head.profile),
        "events": head.number,
        "active_at": stamp_if(state.active_at),
        "next_l2_at": due and stamp(due.at),
        "running": [name for name, layer in layers.items() if layer.running],
        "failing": [
            {
                "layer": name,
                "failures": layer.failures,
                "fault": layer.fault,
                "retry_at": stamp_if(layer.retry_at),
            }
            for name, layer in layers.items()
            if layer.failures
        ],
        "problem": problem if head.is_projected else "its tables lag its log; run replay",
    }
