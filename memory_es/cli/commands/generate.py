from enum import StrEnum
from typing import Annotated, Any

import typer

from memory_es.cli.command import command
from memory_es.cli.context import Context
from memory_es.cli.output import say


class LayerName(StrEnum):
    l1 = "l1"
    l2 = "l2"
    l3 = "l3"


@command("generate")
async def generate(
    cli: Context,
    layer: Annotated[
        LayerName | None,
        typer.Argument(case_sensitive=False, help="By default, all three in turn."),
    ] = None,
) -> None:
    """Run L1, L2 or L3 now, on all that is pending."""
    runs = []
    for name in [layer] if layer else LayerName:
        runs.append({"layer": name.value} | await cli.call(f"{name.value}/generate"))
        if runs[-1]["status"] == "failed":
            break
    cli.show({"runs": runs}, _print_runs)
    if runs[-1]["status"] == "failed":
        raise typer.Exit(1)


def _print_runs(data: Any) -> None:
    for run in data["runs"]:
        note = run["error"] or ("nothing was pending" if run["status"] == "skipped" else "")
        say(f"{run['layer']}  {run['run_id']}  {run['status']}{note and ': '}{note}")


@command("timer")
async def timer(cli: Context) -> None:
    """Show when the next L2 run is due, and why."""
    cli.show(await cli.call("l2/timer"), _print_timer)


def _print_timer(data: Any) -> None:
    if data["armed"]:
        say(f"Next L2 run: {data['next_fire_at']} (in {data['next_fire_in_seconds']:,.0f} seconds)")
    say(data["reason"])
