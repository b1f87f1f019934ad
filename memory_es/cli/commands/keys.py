from typing import Annotated, Any

import typer

from memory_es.cli import times
from memory_es.cli.command import command, group
from memory_es.cli.context import CliContext
from memory_es.cli.output import say, table
from memory_es.domain.errors import Invalid

keys = group("keys", "Create, list and revoke API keys.")


def _binding(flag: str) -> Any:
    return typer.Option(f"--{flag}", show_default=False, help=f"Bind the key to this {flag}.")


@command("create", keys, profile=False, effect="creates")
async def create(
    cli: CliContext,
    name: Annotated[str, typer.Option(help="Who or what uses the key; events show it.")],
    allow: Annotated[str, typer.Option(help="Any of read,write,audit,metrics,admin.")],
    instance: Annotated[str | None, _binding("instance")] = None,
    team: Annotated[str | None, _binding("team")] = None,
    agent: Annotated[str | None, _binding("agent")] = None,
    user: Annotated[str | None, _binding("user")] = None,
    expires: Annotated[
        str | None,
        typer.Option(parser=times.deadline, metavar="TIME", help=f"Such as {times.TO_COME}."),
    ] = None,
    requests_per_minute: Annotated[
        int | None, typer.Option(min=1, help="Beyond this rate, the key gets 429.")
    ] = None,
) -> None:
    """Create a key and print it, this one time."""

    def show(data: Any) -> None:
        say(data["key"])
        typer.echo(f"This is key {data['id']}. It cannot be shown again.", err=True)

    permissions = allow.lower().replace(",", " ").split()
    bindings = {"instance": instance, "team_id": team, "agent_id": agent, "user_id": user}
    limits = {"expires_at": expires, "requests_per_minute": requests_per_minute}
    cli.show(
        await cli.call("keys/create", name=name, allow=permissions, **bindings, **limits), show
    )


@command("list", keys, profile=False)
async def list_keys(cli: CliContext) -> None:
    """List keys, revoked and expired ones too."""

    def show(data: Any) -> None:
        headings = ["Id", "Name", "Allow", "Instance", "Team", "Agent", "User"]
        headings += ["Per minute", "Expires", "Revoked"]
        rest = ["instance", "team_id", "agent_id", "user_id"]
        rest += ["requests_per_minute", "expires_at", "revoked_at"]
        rows = (
            [key["id"], key["name"], ",".join(key["allow"]), *(key[field] for field in rest)]
            for key in data["keys"]
        )
        table(headings, rows, "No key has been created.")

    cli.show(await cli.call("keys/list"), show)


@command("revoke", keys, profile=False, effect="changes")
async def revoke(
    cli: CliContext, key: Annotated[str, typer.Argument(help="The key's id, or its name.")]
) -> None:
    """Revoke a key, at once and in every process."""
    issued = (await cli.call("keys/list"))["keys"]
    named = [item["id"] for item in issued if item["name"] == key and not item["revoked_at"]]
    is_id = any(item["id"] == key for item in issued)
    if len(named) > 1 and not is_id:
        raise Invalid(f"several keys have that name; give one of the ids {', '.join(named)}")
    revoked = await cli.call("keys/revoke", id=named[0] if named and not is_id else key)
    cli.show(revoked, lambda data: say(f"Revoked key {data['id']} ({data['name']})."))
