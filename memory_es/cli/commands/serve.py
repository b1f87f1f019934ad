import asyncio
import gc
import signal
from typing import Annotated

import typer

from memory_es.cli import neighbour
from memory_es.cli.command import command
from memory_es.cli.context import Context
from memory_es.cli.output import say
from memory_es.datadir import ADMIN_KEY


def stop_signal() -> asyncio.Event:
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN or number != signal.SIGHUP:  # nohup
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
    return stop


@command("serve", profile=False, json=False)
async def serve(
    cli: Context,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8420,
) -> None:
    """Run the server, its timers and, unless another is configured, PostgreSQL."""
    gc.disable()  # imports make much, and no garbage
    from memory_es.program import open_program
    from memory_es.server.serve import listen, serving

    settings, data_dir = cli.settings, cli.data_dir
    with listen(host, port) as listener:
        async with (
            open_program(settings, data_dir, background=True, sets_rules=True) as services,
            serving(services, listener) as url,
        ):
            gc.freeze()  # so that collections, and with them the slowest answers, stay short
            gc.set_threshold(20_000, 20, 50)
            gc.enable()
            stop = stop_signal()
            with neighbour.announce(data_dir, url, cli.database_url):
                say(f"The admin key is in {data_dir.path / ADMIN_KEY}")
                say(f"Scene files are in {data_dir.files}")
                say(f"memory-es is listening on {url}")
                await stop.wait()


@command("migrate", profile=False, json=False)
async def migrate(
    cli: Context,
    server_role: Annotated[
        str | None, typer.Option(help="Give the server's rights to this existing role.")
    ] = None,
) -> None:
    """Bring the database up to date. The other commands do so too, if their login may."""
    from memory_es.program import postgres
    from memory_es.store.migrate import REVISIONS, prepare

    with postgres(cli.settings, cli.data_dir) as (conninfo, _):
        prepare(conninfo, server_role)
    say(f"The database is at revision {REVISIONS[-1]}.")
