"""Declaring a command: the options that all share, the event loop, and errors as one line."""

import inspect
import sys
from collections.abc import Callable, Coroutine
from contextlib import aclosing
from pathlib import Path
from typing import Annotated, Any

import typer
import uvloop

from memory_es.cli.context import Context
from memory_es.cli.output import printable
from memory_es.domain.errors import Refusal, SetupError

Command = Callable[..., Coroutine[Any, Any, None]]

app = typer.Typer(
    help="Long-term memory for LLM agents that can be audited, queried in SQL and rebuilt.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,  # its tracebacks show variables, and so memory and keys
    add_completion=False,
)


def _option(name: str, kind: Any, default: Any, *flags: str, **details: Any) -> inspect.Parameter:
    annotation = Annotated[kind, typer.Option(*flags, show_default=False, **details)]
    keyword = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, keyword, default=default, annotation=annotation)


_PLACE = [
    _option("data_dir", Path | None, None, envvar="MEMORY_ES_DATA_DIR", help="The data directory."),
    _option("config", Path | None, None, envvar="MEMORY_ES_CONFIG", help="JSON, YAML or TOML."),
]
_PROFILE = [
    _option("instance", str | None, None, "--instance", help="The service id, if not 'default'."),
    _option("team", str | None, None, "--team", help="Without it, the user's personal profile."),
    _option("agent", str | None, None, "--agent", help="The agent, if not 'default'."),
    _option("user", str | None, None, "--user", help="The user, if not 'default'."),
]
_JSON = [_option("as_json", bool, False, "--json", help="Print JSON.")]


def group(name: str, description: str) -> typer.Typer:
    commands = typer.Typer(help=description, no_args_is_help=True)
    app.add_typer(commands, name=name)
    return commands


def command(
    name: str, parent: typer.Typer = app, *, profile: bool = True, json: bool = True
) -> Callable[[Command], Command]:
    """Add `async def run(cli: Context, ...)`; its other parameters are Typer's as usual."""
    shared = [*(_PROFILE if profile else []), *(_JSON if json else []), *_PLACE]

    def add(function: Command) -> Command:
        async def run(options: dict[str, Any]) -> None:
            context = Context(**{option.name: options.pop(option.name) for option in shared})
            async with aclosing(context):
                await function(context, **options)

        def entry(**options: Any) -> None:
            try:
                uvloop.run(run(options))
            except (Refusal, SetupError) as error:
                sys.exit(f"memory-es: {printable(str(error))}")

        own = list(inspect.signature(function).parameters.values())[1:]
        entry.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
        entry.__annotations__ = {p.name: p.annotation for p in [*own, *shared]}
        parent.command(name, help=inspect.getdoc(function))(entry)
        return function

    return add
