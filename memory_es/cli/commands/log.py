from typing import Annotated, Any

import typer

from memory_es.cli.command import command
from memory_es.cli.context import Context
from memory_es.cli.output import count, say


@command("log")
async def log(
    cli: Context,
    limit: Annotated[int, typer.Option(min=1, max=1000, help="How many events to show.")] = 50,
    after: Annotated[
        int | None, typer.Option(help="Start after this event, not near the end.")
    ] = None,
) -> None:
    """Show the events of a profile, oldest first."""
    if after is None:
        after = max(0, (await cli.call("events/list", limit=1))["head"] - limit)

    def show(data: Any) -> None:
        for event in data["events"]:
            where = f"{event['number']:>6}  {event['at']}  {event['actor']:<10}"
            say(f"{where}  {event['type']:<16}  {_gist(event['type'], event['data'])}")
        if not data["head"]:
            say(f"{cli.profile} has no events.")

    cli.show(await cli.call("events/list", after=after, limit=limit), show)


def _gist(kind: str, data: Any) -> str:
    match kind.partition(".")[0]:
        case "messages":
            return (
                f"{count(len(data.get('messages') or data['ids']), 'message')} in {data['session']}"
            )
        case "atoms":
            return f"{count(len(data['atoms']), 'atom')} of {data['user']}"
        case "scene" | "persona":
            return f"{data['name']} version {data['version']}".strip()
        case "blocks":
            return count(len(data["atoms"]), "atom")
        case "backup":
            return f"{data['kind']} {data['index']}"
        case "run":
            return (
                f"{data['layer']} {data['run_id']} {data.get('trigger') or data.get('error') or ''}"
            )
    return ""
