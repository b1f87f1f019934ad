from typing import Annotated, Any

import typer

from memory_es.cli.command import command
from memory_es.cli.context import Context
from memory_es.cli.output import count, say, table


@command("status", profile=False)
async def status(
    cli: Context,
    instance: Annotated[str | None, typer.Option(help="The service id, if not 'default'.")] = None,
    limit: Annotated[int, typer.Option(help="How many profiles to list.")] = 20,
) -> None:
    """Show how the server and the profiles are doing."""
    cli.instance = instance
    place = {"server": cli.server and cli.server.url, "data_dir": str(cli.data_dir.path)}
    cli.show(place | await cli.call("status", limit=limit), _print)


def _print(data: Any) -> None:
    health = data["health"]
    say(f"memory-es {health['version']}: {health['status']}")
    say(f"Server:     {data['server'] or 'not running'}")
    say(f"Data:       {data['data_dir']}")
    say(f"Extractor:  {data['extractor'] if data['extraction_enabled'] else 'switched off'}")
    if behind := health["services"]["files"]["behind"]:
        say(f"Files:      behind for {count(behind, 'profile')}")
    profiles = count(data["total_profiles"], "profile")
    say(f"Log:        {count(data['total_events'], 'event')} in {profiles}\n")
    table(
        ["Team", "Agent", "Events", "Last active", "Next L2", "State"],
        map(_row, data["profiles"]),
        "Nothing is stored yet. Post messages to /v3/conversation/add.",
    )


def _row(profile: Any) -> list[object]:
    notes = [f"{layer} running" for layer in profile["running"]]
    notes += [f"{f['layer']} failed {count(f['failures'], 'time')}" for f in profile["failing"]]
    notes += filter(None, [profile["problem"]])
    team = profile["team_id"] or f"(personal: {profile['user_id']})"
    times = [profile["active_at"], profile["next_l2_at"]]
    return [team, profile["agent_id"], profile["events"], *times, "; ".join(notes) or "ok"]
