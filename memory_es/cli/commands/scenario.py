import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from memory_es.cli.command import command, group
from memory_es.cli.context import Context
from memory_es.cli.output import say, table
from memory_es.cli.times import AsOf as AsOf
from memory_es.domain.errors import Invalid, NotFound

scenario = group("scenario", "List, read and write scenes.")
persona = group("persona", "Read and write the persona.")

ScenePath = Annotated[str, typer.Argument(help="Such as Release-Process.md.")]
Source = Annotated[Path | None, typer.Option("--file", "-f", help="By default, standard input.")]
Summary = Annotated[str | None, typer.Option(help="One line that describes the scene.")]
Expected = Annotated[int | None, typer.Option(help="Refuse unless it is at this version.")]


def _text(source: Path | None) -> str:
    try:
        content = source.read_bytes() if source else sys.stdin.buffer.read()
        return content.decode("utf-8-sig").replace("\r\n", "\n")
    except (OSError, UnicodeDecodeError) as error:
        raise Invalid(f"cannot read {source or 'standard input'} as UTF-8 text: {error}") from None


def _print_content(data: Any) -> None:
    if sys.stdout.isatty():
        say(data["content"].removesuffix("\n"))
    else:
        sys.stdout.buffer.write(data["content"].encode())


def _print_saved(data: Any) -> None:
    say(f"{data.get('path', 'The persona')} is at version {data['version']}.")


@command("ls", scenario)
async def ls(
    cli: Context, folder: Annotated[str, typer.Argument()] = "", as_of: AsOf = None
) -> None:
    """List scenes."""

    def show(data: Any) -> None:
        scenes = [entry for entry in data["entries"] if not entry["path"].endswith("/")]
        rows = ([s["path"], s["version"], s["heat"], s["summary"]] for s in scenes)
        table(["Path", "Version", "Heat", "Summary"], rows, f"{cli.profile} has no scenes here.")

    cli.show(await cli.call("scenario/ls", path_prefix=folder, as_of=as_of), show)


@command("count", scenario)
async def count(
    cli: Context, folder: Annotated[str, typer.Argument()] = "", as_of: AsOf = None
) -> None:
    """Count scenes."""
    cli.show(
        await cli.call("scenario/count", path_prefix=folder, as_of=as_of),
        lambda data: print(data["total"]),
    )


@command("read", scenario)
async def read(cli: Context, path: ScenePath, as_of: AsOf = None) -> None:
    """Print a scene with its header."""
    data = await cli.call("scenario/read", path=path, as_of=as_of)
    if data["content"] is None:
        raise NotFound(f"{cli.profile} has no scene {path}")
    cli.show(data, _print_content)


@command("create", scenario)
async def create(
    cli: Context, path: ScenePath, file: Source = None, summary: Summary = None
) -> None:
    """Create a scene."""
    saved = await cli.call("scenario/create", path=path, content=_text(file), summary=summary)
    cli.show(saved, _print_saved)


@command("write", scenario)
async def write(
    cli: Context,
    path: ScenePath,
    file: Source = None,
    summary: Summary = None,
    expected_version: Expected = None,
) -> None:
    """Replace the body of a scene."""
    fields = {"content": _text(file), "summary": summary, "expected_version": expected_version}
    cli.show(await cli.call("scenario/write", path=path, **fields), _print_saved)


@command("rm", scenario, json=False)
async def rm(cli: Context, path: ScenePath, expected_version: Expected = None) -> None:
    """Remove a scene, or with a trailing slash a folder. The log keeps its history."""
    await cli.call("scenario/rm", path=path, expected_version=expected_version)


@command("read", persona)
async def read_persona(cli: Context, as_of: AsOf = None) -> None:
    """Print the persona."""
    data = await cli.call("core/read", as_of=as_of)
    if data["content"] is None:
        raise NotFound(f"{cli.profile} has no persona yet")
    cli.show(data, _print_content)


@command("write", persona)
async def write_persona(
    cli: Context, file: Source = None, expected_version: Expected = None
) -> None:
    """Create or replace the persona."""
    saved = await cli.call("core/write", content=_text(file), expected_version=expected_version)
    cli.show(saved, _print_saved)
