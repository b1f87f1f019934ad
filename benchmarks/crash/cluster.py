"""Two servers, a worker and their PostgreSQL. Only these processes are ever signalled."""

import asyncio
import json
import secrets
import shutil
import signal
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

import psutil
import psycopg
from psycopg.conninfo import make_conninfo

from benchmarks.crash.findings import Findings, Promise
from benchmarks.crash.relay import Relay
from benchmarks.crash.upstream import EchoingProvider, Prompts, SlowModel
from memory_es.datadir import DataDir
from memory_es.store.postgres import migrate
from memory_es.store.postgres.binaries import find_binaries
from memory_es.store.postgres.embedded import OWNER, EmbeddedPostgres
from tests.support.process import Installation

TIMERS = {
    "enableWarmup": True,
    "everyNConversations": 5,
    "l1IdleTimeoutSeconds": 0.5,
    "l2DelayAfterL1Seconds": 0.3,
    "l2MinIntervalSeconds": 1,
    "l2MaxIntervalSeconds": 2,
    "sessionActiveWindowHours": 3 / 3600,
}
START_SECONDS = 90
MODEL_TIMEOUT_MS = 5000  # a killed process keeps the next probe of the model back for twice that
HEADS = "SELECT team, profile_id, number, hash FROM log.streams WHERE number > 0"
HAS_EVENT = "SELECT FROM log.events WHERE (profile_id, number, hash) = (%s, %s, %s)"


class Node:
    """A `memory-es` process that reaches PostgreSQL through a relay of its own."""

    def __init__(
        self, name: str, command: list[str], env: dict[str, str], relay: Relay, findings: Findings
    ) -> None:
        self.name, self.relay = name, relay
        self.url: str | None = None  # while it is a running server
        self.kills = 0
        self.model: SlowModel | None = None  # without one, it has the built-in extractor
        self.data_dir = Path(env["MEMORY_ES_DATA_DIR"])
        self.log = self.data_dir.with_name(f"{name}.log")
        self.busy = asyncio.Lock()  # held by the fault that is aimed at it
        self._command, self._env, self._findings = command, env, findings
        self._process: asyncio.subprocess.Process | None = None

    def __str__(self) -> str:
        return self.name

    async def start(self) -> None:
        """Like a supervisor: a start fails while the database is away, and is tried again."""
        try:
            async with asyncio.timeout(START_SECONDS):
                while not await self._launch():
                    await asyncio.sleep(0.2)
        except TimeoutError:
            raise RuntimeError(f"{self} does not start: {self.log.read_text()[-1000:]}") from None

    async def _launch(self) -> bool:
        command = [sys.executable, "-m", "memory_es", *self._command]
        with self.log.open("a") as log:
            self._process = await asyncio.create_subprocess_exec(
                *command, env=self._env, stdout=asyncio.subprocess.PIPE, stderr=log
            )
        assert self._process.stdout
        async for line in self._process.stdout:
            if line.startswith((b"memory-es is listening", b"memory-es worker is running")):
                self.url = line.split()[-1].decode() if b"listening on" in line else None
                return True
        await self._process.wait()
        return False

    def kill(self) -> None:
        self.url = None  # the port may soon be another program's
        self.kills += 1
        self._signal(signal.SIGKILL)

    def pause(self) -> None:
        self._signal(signal.SIGSTOP)

    def resume(self) -> None:
        self._signal(signal.SIGCONT)

    async def gone(self) -> None:
        if self._process:
            await self._process.wait()

    def check_alive(self) -> None:
        status = self._process and self._process.returncode
        self._findings.expect(Promise.ANSWERS, status is None, f"{self} exited with {status}")

    def _signal(self, number: int) -> None:
        if self._process:
            with suppress(ProcessLookupError):
                self._process.send_signal(number)


class Postgres:
    def __init__(self, embedded: EmbeddedPostgres) -> None:
        self.conninfo = embedded.conninfo
        self.busy = asyncio.Lock()
        self.embedded = embedded
        self._backup = embedded.cluster.parent.with_name("backup")
        self._killed: list[psutil.Process] = []

    def kill(self, *, main: bool, children: bool) -> None:
        """The survivors notice: they either exit, or start crash recovery."""
        postmaster = self.embedded.postmaster()
        assert postmaster
        self._killed = [postmaster] * main + (postmaster.children() if children else [])
        for process in self._killed:
            with suppress(psutil.NoSuchProcess):
                process.kill()

    async def start(self) -> None:
        await asyncio.to_thread(psutil.wait_procs, self._killed[:1], START_SECONDS)
        await asyncio.to_thread(self.embedded.ensure_running)

    def relay(self) -> Relay:
        return Relay(f"{self.embedded.socket_dir}/.s.PGSQL.5432")

    async def back_up(self) -> None:
        cluster = self.embedded.cluster
        program = find_binaries(int((cluster / "PG_VERSION").read_text())) / "pg_basebackup"
        options = ["--checkpoint=fast", "--no-sync", "--no-manifest", "-D", self._backup]
        process = await asyncio.create_subprocess_exec(program, *options, "-d", self.conninfo)
        if await process.wait():
            raise RuntimeError("the backup failed")

    async def restore(self, meanwhile: Callable[[], None]) -> set[str]:
        """Put the backup in the cluster's place. Returns the teams that lose events by it."""
        async with await psycopg.AsyncConnection.connect(self.conninfo) as db:
            await db.execute("LOCK TABLE log.streams IN EXCLUSIVE MODE")
            heads = await (await db.execute(HEADS)).fetchall()
            self.kill(main=True, children=True)
            await db.close()
        meanwhile()
        await asyncio.to_thread(self._put_back)
        await self.start()
        with psycopg.connect(self.conninfo) as db:
            return {team for team, *head in heads if not db.execute(HAS_EVENT, head).rowcount}

    def _put_back(self) -> None:
        psutil.wait_procs(self._killed[:1], START_SECONDS)
        cluster = self.embedded.cluster
        owner = cluster.stat()
        for path in (self._backup, *self._backup.rglob("*")):
            shutil.chown(path, owner.st_uid, owner.st_gid)
        shutil.rmtree(cluster)
        self._backup.rename(cluster)


class Cluster:
    def __init__(
        self, postgres: Postgres, servers: list[Node], worker: Node, key: str, prompts: Prompts
    ) -> None:
        self.prompts = prompts
        self.postgres, self.servers, self.worker, self.key = postgres, servers, worker, key
        self.nodes = [*servers, worker]
        self.data_dirs = [server.data_dir for server in servers]


@asynccontextmanager
async def running(folder: Path, findings: Findings) -> AsyncIterator[Cluster]:
    """The first server and the worker share a data directory, and use a model.

    The second server has a directory of its own with the same `erasure.key`, and the built-in
    extractor.
    """
    key, home, prompts = secrets.token_urlsafe(), DataDir(folder / "postgres"), Prompts()
    home.create()
    async with AsyncExitStack() as stack:
        embedded = stack.enter_context(EmbeddedPostgres(home))
        postgres = Postgres(embedded)
        migrate.prepare(embedded.conninfo)
        # Without a port, since the processes of a data directory must name the same database.
        url = make_conninfo(
            host="127.0.0.1", dbname="postgres", user=OWNER, password=embedded.password
        )

        async def node(name: str, data_dir: str, *command: str) -> Node:
            relay, config = postgres.relay(), folder / f"{name}.json"
            port = await relay.open()
            stack.callback(relay.close)
            provider = EchoingProvider(prompts, relay.witness)
            stack.callback((await provider.open()).close)
            settings = {"pipeline": TIMERS, "persona": {"triggerEveryN": 10}} | provider.config
            env = Installation(folder / data_dir, url).env
            env |= {"MEMORY_ES_CONFIG": str(config), "MEMORY_ES_API_KEY": key, "PGPORT": str(port)}
            made = Node(name, list(command), env, relay, findings)
            DataDir(made.data_dir).create()
            (made.data_dir / "erasure.key").write_text(home.erasure_key())
            if data_dir == "a":
                made.model = SlowModel(relay.witness)
                await made.model.up()
                stack.push_async_callback(made.model.down)
                settings["llm"] = made.model.config(timeoutMs=MODEL_TIMEOUT_MS)["llm"]
            config.write_text(json.dumps(settings))
            stack.push_async_callback(made.gone)
            stack.callback(made.kill)
            return made

        servers = [await node(f"server-{n}", n, "serve", "--port", "0") for n in "ab"]
        worker = await node("worker", "a", "worker")
        cluster = Cluster(postgres, servers, worker, key, prompts)
        await asyncio.gather(*(node.start() for node in cluster.nodes))
        yield cluster
