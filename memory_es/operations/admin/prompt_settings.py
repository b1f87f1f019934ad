"""Where memory prompts are in effect, and how that came about."""

from collections.abc import AsyncIterator
from typing import Annotated, Literal, NotRequired, Self

from pydantic import Field, model_validator
from typing_extensions import TypedDict

from memory_es.domain import keys, prompt_access
from memory_es.domain.errors import Invalid
from memory_es.domain.events import Layer, RecordedEvent
from memory_es.domain.profile import SYSTEM
from memory_es.domain.prompts import Prompts, PromptsSet, PromptSwitch, Target, TargetType
from memory_es.domain.times import epoch_ms
from memory_es.operations.admin.prompts import PromptQuery, find, switches, target_named, write
from memory_es.operations.framework.call import Call
from memory_es.operations.framework.fields import STRICT, Id, Idempotent, Window
from memory_es.operations.framework.table import operation
from memory_es.store import pacing
from memory_es.store.log.transaction import UnitOfWork
from memory_es.store.queries import log

Action = Literal["apply", "replace", "clear"]

PAGE_BYTES = 64 << 10


class SetPrompt(Idempotent):
    model_config = STRICT

    action: Literal["apply", "clear"]
    layer: Layer
    memory_prompt_id: Id | None = None
    team_id: Id | None = Field(None, description="Without it, the whole instance.")
    agent_ids: Annotated[list[Id], Field(min_length=1, max_length=100)] | None = None

    @model_validator(mode="after")
    def _names_a_prompt(self) -> Self:
        if self.action == "apply" and not self.memory_prompt_id:
            raise ValueError("memory_prompt_id is required to apply a prompt")
        return self


class Affected(TypedDict):
    affected: int


@operation("memory-prompt/set", "write")
async def set_prompt(call: Call, request: SetPrompt) -> Affected:
    """Apply or clear the prompt of agents, a team or, with the admin permission, the instance."""
    agents: list[str | None] = [*dict.fromkeys(request.agent_ids or ())] or [None]
    targets = [prompt_access.whole(target_named(call, request.team_id, id)) for id in agents]
    for target in targets:
        prompt_access.check_setter(call.key, target)
    layer, after = request.layer, request.memory_prompt_id if request.action == "apply" else None

    async def decide(uow: UnitOfWork, prompts: Prompts) -> None:
        if after and find(call, prompts, after).latest.layer != layer:
            raise Invalid("layer: the prompt is for another layer")
        changed = []
        for target in targets:
            setting = prompts.settings.get((target, layer))
            if (before := setting.prompt if setting else None) != after:
                changed.append(PromptSwitch(target, layer, before, after))
        if changed:
            uow.emit(PromptsSet(tuple(changed)))

    return {"affected": len(switches(await write(call, decide)))}


class SettingTarget(TypedDict):
    target_type: TargetType
    team_id: NotRequired[str]
    agent_id: NotRequired[str]
    layer: Layer


def _setting_target(target: Target, layer: Layer) -> SettingTarget:
    fields: SettingTarget = {"target_type": target.type, "layer": layer}
    if target.team:
        fields["team_id"] = target.team
    if target.agent:
        fields["agent_id"] = target.agent
    return fields


def _is_wanted(call: Call, request: PromptQuery, target: Target) -> bool:
    return (
        prompt_access.touches(call.key, call.instance, target)
        and request.team_id in (None, target.team)
        and request.agent_id in (None, target.agent)
    )


class ListSettings(PromptQuery):
    target_type: TargetType | None = None
    layer: Layer | None = None


class SettingItem(SettingTarget):
    setting_id: str
    memory_prompt_id: str
    updated_by: str
    updated_at_ms: int


class SettingList(TypedDict):
    items: list[SettingItem]


@operation("memory-prompt/setting/list", "read", get=True)
async def list_settings(call: Call, request: ListSettings) -> SettingList:
    """List which prompt is set where."""
    target_named(call, request.team_id, request.agent_id)  # refuses ids beyond the key's
    found = [
        (target, layer, setting)
        for (target, layer), setting in call.store.system.prompts.settings.items()
        if _is_wanted(call, request, target)
        and request.memory_prompt_id in (None, setting.prompt)
        and request.target_type in (None, target.type)
        and request.layer in (None, layer)
    ]
    return {
        "items": [
            {
                "setting_id": _setting_id(target, layer),
                **_setting_target(target, layer),
                "memory_prompt_id": setting.prompt,
                "updated_by": setting.updated_by,
                "updated_at_ms": epoch_ms(setting.updated_at),
            }
            for target, layer, setting in request.page(found)
        ]
    }


def _setting_id(target: Target, layer: Layer) -> str:
    """As the reference makes it, so that an imported setting keeps its id."""
    ids = "\0".join(filter(None, [target.team, target.agent]))
    return f"mps:{target.type[0]}:{keys.digest(ids)[:32]}:{layer}" if ids else f"mps:i:{layer}"


class ListSettingChanges(PromptQuery, Window):
    action: Action | None = None


class SettingChange(SettingTarget):
    setting_log_id: str
    action: Action
    reason: Literal["explicit", "prompt_deleted"]
    before_memory_prompt_id: NotRequired[str]
    after_memory_prompt_id: NotRequired[str]
    operator_id: str
    operated_at_ms: int


class SettingChangeList(TypedDict):
    items: list[SettingChange]


@operation("memory-prompt/log", "read", get=True)
async def list_changes(call: Call, request: ListSettingChanges) -> SettingChangeList:
    """List the changes of settings for a prompt or a team; by default, of the last seven days."""
    named = target_named(call, request.team_id, request.agent_id)
    if not (request.memory_prompt_id or named.team):
        raise Invalid("memory_prompt_id or team_id is required")
    items, skipped = list[SettingChange](), 0
    async for recorded, event, position in _switches(call, request):
        switch = event.switches[position]
        if (
            _is_wanted(call, request, switch.target)
            and request.memory_prompt_id in (None, switch.before, switch.after)
            and request.action in (None, _action(switch))
        ):
            if (skipped := skipped + 1) > request.offset:
                items.append(_change(recorded, event, position))
            if len(items) == request.limit:
                break
    return {"items": items}


async def _switches(
    call: Call, request: ListSettingChanges
) -> AsyncIterator[tuple[RecordedEvent, PromptsSet, int]]:
    """In the order that was asked for, reading only as far as they are taken."""
    filters = {"types": [PromptsSet.type], **request.window(call.store.clock())}
    after, last, has_more, newest = 0, call.number, True, request.time_order == "desc"
    while has_more:
        page, has_more = await log.events_within(
            call.db, SYSTEM, after, last, log.PAGE, PAGE_BYTES, newest=newest, **filters
        )
        for recorded, _ in page:
            assert isinstance(recorded.event, PromptsSet)
            for position in range(len(recorded.event.switches))[:: -1 if newest else 1]:
                yield recorded, recorded.event, position
            after, last = (after, recorded.number - 1) if newest else (recorded.number, last)
        await pacing.give_way()


def _action(switch: PromptSwitch) -> Action:
    return "clear" if not switch.after else "replace" if switch.before else "apply"


def _change(recorded: RecordedEvent, event: PromptsSet, position: int) -> SettingChange:
    switch = event.switches[position]
    change: SettingChange = {
        "setting_log_id": f"mpsl-{recorded.cause.removeprefix('req-')}-{position}",
        **_setting_target(switch.target, switch.layer),  # type: ignore[typeddict-item]
        "action": _action(switch),
        "reason": event.reason,
        "operator_id": recorded.actor,
        "operated_at_ms": epoch_ms(recorded.at),
    }
    if switch.before:
        change["before_memory_prompt_id"] = switch.before
    if switch.after:
        change["after_memory_prompt_id"] = switch.after
    return change
