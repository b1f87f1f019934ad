"""Which memory prompts a key may see and change.

It sees those made within its bindings, and those set for something that it shares in. It changes
a prompt only if it could have made it and could have set it wherever it is set.
"""

from memory_es.domain.errors import Forbidden, Invalid
from memory_es.domain.keys import Key
from memory_es.domain.prompts import Prompt, Prompts, Target


def whole(target: Target) -> Target:
    if target.agent and not target.team:
        raise Invalid("team_id: is required with an agent")
    return target


def holds(key: Key, target: Target) -> bool:
    """Whether the key reaches all of the target."""
    ids_fit = key.team in (None, target.team) and key.agent in (None, target.agent)
    return ids_fit and key.user is None


def touches(key: Key, instance: str, target: Target) -> bool:
    """Whether the key reaches any of the target."""
    pairs = ((key.team, target.team), (key.agent, target.agent))
    return target.instance == instance and all(None in ids or ids[0] == ids[1] for ids in pairs)


def visible(key: Key, instance: str, prompts: Prompts) -> dict[str, Prompt]:
    shared = {s.prompt for (to, _), s in prompts.settings.items() if touches(key, instance, to)}
    return {
        id: prompt
        for id, prompt in prompts.by_id.items()
        if id in shared
        or (prompt.latest.owner.instance == instance and holds(key, prompt.latest.owner))
    }


def check_writer(key: Key) -> None:
    if key.user is not None:
        raise Forbidden("a prompt applies to all users, and this key is bound to one")


def check_setter(key: Key, target: Target) -> None:
    if not holds(key, target):
        raise Forbidden("this prompt is in effect beyond what this key is bound to")
    if target.type == "instance":
        key.require("admin")


def check_editor(key: Key, prompts: Prompts, prompt: Prompt) -> None:
    if not holds(key, prompt.latest.owner):
        raise Forbidden("this prompt was made by a key that reaches further than this one")
    for (target, _), setting in prompts.settings.items():
        if setting.prompt == prompt.latest.id:
            check_setter(key, target)
