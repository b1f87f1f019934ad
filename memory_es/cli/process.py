"""Starting and stopping a long-running process: a server or a worker."""

import asyncio
import ctypes
import gc
import logging
import platform
import signal
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import typer

from memory_es import __version__
from memory_es.cli.log_format import Format, Level, LogOptions
from memory_es.datadir import DataDir

if TYPE_CHECKING:
    from memory_es.settings import Settings

LogFormat = Annotated[
    Format | None,
    typer.Option(envvar="MEMORY_ES_LOG_FORMAT", help="By default, text only on a terminal."),
]
LogLevel = Annotated[
    Level,
    typer.Option(envvar="MEMORY_ES_LOG_LEVEL", help="debug adds every request and run."),
]

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8  # from glibc's malloc.h

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ProcessConfig:
    settings: "Settings"
    data_dir: DataDir
    log_options: LogOptions
    api: bool = True
    runs: bool = True
    sets_rules: bool = True
    stop_seconds: int = 1  # grace period for requests in flight


def stop_signal() -> asyncio.Event:
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN or number != signal.SIGHUP:  # nohup
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
    return stop


def _limit_fragmentation() -> None:
    """glibc would keep a heap for each thread, and the room of every freed body in it."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_ARENA_MAX, 1)
        mallopt(M_MMAP_THRESHOLD, 2 << 20)
        mallopt(M_TRIM_THRESHOLD, 8 << 20)


@asynccontextmanager
async def running(config: ProcessConfig, listener: socket.socket | None) -> AsyncIterator[None]:
    _limit_fragmentation()
    gc.disable()  # imports allocate a lot and leave no garbage
    from memory_es.program import open_program
    from memory_es.settings import Settings

    async with AsyncExitStack() as stack:
        program = open_program(
            config.settings,
            config.data_dir,
            background=True,
            runs=config.runs,
            sets_rules=config.sets_rules,
        )
        services = await stack.enter_async_context(program)
        if not config.api and config.settings.rules not in (services.store.rules, Settings().rules):
            log.warning("a worker obeys the logged pipeline settings, not its own")
        if listener:
            from memory_es.server.serve import serving

            server = serving(services, listener, api=config.api, stop_seconds=config.stop_seconds)
            await stack.enter_async_context(server)
        gc.freeze()  # shortens garbage collections, and so tail latency
        gc.set_threshold(5000, 4, 1000)
        gc.enable()
        sys.setswitchinterval(0.00005)  # the event loop waits this long whenever a thread computes
        log.info("started", extra={"version": __version__, "api": config.api, "runs": config.runs})
        yield
        log.info("stopping")
    log.info("stopped")
