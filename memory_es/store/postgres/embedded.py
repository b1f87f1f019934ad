"""A private PostgreSQL in the data directory, shared by the processes that use that directory.

Each of them holds a shared lock on `users.lock`. The first starts the server, and the last to
leave stops it. A killed process leaves it running, and the next one takes it over.

It listens on a private socket. While there are reporting logins, it also listens on a loopback
port, for them alone.
"""

import fcntl
import hashlib
import logging
import os
import pwd
import random
import shutil
import signal
import socket
import stat
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Self

import psutil
from psycopg.conninfo import make_conninfo

from memory_es.datadir import DataDir
from memory_es.domain.errors import SetupError
from memory_es.store.postgres import outages
from memory_es.store.postgres.binaries import find_binaries
from memory_es.store.postgres.file_locks import exclusive, try_exclusive

OWNER = "memory_es_owner"
READERS = "memory_es_readers"  # the role whose members may come in by TCP
LOOPBACK = "127.0.0.1"
PG_HBA = f"""\
local all all scram-sha-256
host postgres +{READERS} {LOOPBACK}/32 scram-sha-256
"""
PORTS = range(15000, 32768)  # below those that the system hands out to other programs
START_SECONDS = 300  # crash recovery can take a while
STOP_SECONDS = 60
OPTIONS = {
    "listen_addresses": "",
    "port": "5432",
    "fsync": "on",
    "synchronous_commit": "on",
    "max_wal_size": "2GB",
    "random_page_cost": "1.1",
    "autovacuum_naptime": "15s",
    "log_checkpoints": "off",
    "log_error_verbosity": "terse",  # details and statements could quote someone's memory
    "log_min_error_statement": "panic",
}

log = logging.getLogger(__name__)


class EmbeddedPostgres:
    def __init__(self, data_dir: DataDir) -> None:
        self._data_dir = data_dir.path
        self.cluster = data_dir.cluster
        self.password = data_dir.secret("postgres.password")
        self._account = _server_account(self.cluster)
        # Socket paths are limited to about 100 bytes. The name is stable but cannot be guessed.
        tag = hashlib.sha256(os.fsencode(self._data_dir) + self.password.encode()).hexdigest()[:16]
        self.socket_dir = Path("/tmp") / f"memory-es-{tag}"
        self._port_file = self._data_dir / "postgres.port"
        self._log_file = self._data_dir / "postgres.log"
        self._users_lock: IO[str] | None = None
        self._child: subprocess.Popen[bytes] | None = None

    @property
    def conninfo(self) -> str:
        address = {"host": str(self.socket_dir), "port": OPTIONS["port"], "dbname": "postgres"}
        return make_conninfo(**address, user=OWNER, password=self.password)

    def __enter__(self) -> Self:
        with exclusive(self._data_dir / "control.lock"):
            self._users_lock = (self._data_dir / "users.lock").open("a")
            fcntl.flock(self._users_lock, fcntl.LOCK_SH)
        try:
            self.ensure_running()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        assert self._users_lock
        with exclusive(self._data_dir / "control.lock"), self._users_lock:
            if try_exclusive(self._users_lock):
                self._stop()

    def ensure_running(self) -> None:
        with exclusive(self._data_dir / "control.lock"):
            if not self.cluster.exists():
                self._create()
            deadline, attempts = time.monotonic() + START_SECONDS, 0
            while not (self.postmaster() and self._pid_file()[7:8] == ["ready"]):
                if time.monotonic() > deadline:
                    raise self._failure(f"did not start within {START_SECONDS} seconds")
                if not self.postmaster() and not (self._child and self._child.poll() is None):
                    # The backends of a killed server block a new one until they have noticed.
                    if attempts == 6:
                        raise self._failure("does not start")
                    time.sleep(0.2 * attempts)
                    attempts += 1
                    self._launch()
                time.sleep(0.005)

    @property
    def port(self) -> int | None:
        """The loopback port, which stays the same across restarts."""
        try:
            return int(self._port_file.read_text())
        except (FileNotFoundError, ValueError):
            return None

    def open_port(self, wanted: int | None = None) -> int:
        """Listen on loopback too. PostgreSQL takes a new address only by restarting."""
        with exclusive(self._data_dir / "control.lock"):
            port = wanted or self.port or _free_port()
            listening = self._pid_file()[3:6:2] == [str(port), LOOPBACK]
            if not (listening or _is_free(port)):
                raise SetupError(f"port {port} is in use; choose another with --port")
            self._port_file.write_text(f"{port}\n")
            if not listening:
                self._stop()
        self.ensure_running()
        return port

    def forget_port(self) -> None:
        """From the next start on, there is only the private socket."""
        self._port_file.unlink(missing_ok=True)

    def empty_log(self) -> None:
        """An error may quote a value. The server appends, so it goes on from the start."""
        self._log_file.write_bytes(b"")

    def postmaster(self) -> psutil.Process | None:
        """The running server. After a power cut the recorded id may be another program's."""
        with suppress(psutil.Error, OSError, ValueError, IndexError):
            process = psutil.Process(int(self._pid_file()[0]))
            if process.name() == "postgres" and self.cluster.samefile(process.cwd()):
                return process
        return None

    def _pid_file(self) -> list[str]:
        with suppress(FileNotFoundError):
            text = (self.cluster / "postmaster.pid").read_text(errors="replace")
            return [line.strip() for line in text.splitlines()]
        return []

    def _create(self) -> None:
        """Run initdb in a temporary folder and rename it, so that no half-made cluster is used."""
        initdb = find_binaries(None) / "initdb"
        building = self.cluster.with_suffix(".new")
        shutil.rmtree(building, ignore_errors=True)
        self._make_private(building)
        self._make_private(self.socket_dir)
        password_file = self.socket_dir / "password"
        password_file.write_text(self.password)
        password_file.chmod(0o644)  # in a folder that only the account can enter
        options = [
            "-U",
            OWNER,
            "-A",
            "scram-sha-256",
            "-E",
            "UTF8",
            "--locale=C",
            "--data-checksums",
            "--wal-segsize=2",  # in MB; every commit waits while a new segment is filled with zeros
        ]
        try:
            self._child = self._spawn(initdb, building, [*options, f"--pwfile={password_file}"])
            if self._child.wait():
                raise self._failure("could not be set up")
        finally:
            password_file.unlink()
        building.rename(self.cluster)

    def _launch(self) -> None:
        try:
            major = int((self.cluster / "PG_VERSION").read_text())
        except (OSError, ValueError) as error:
            raise SetupError(
                f"{self.cluster} is not a usable PostgreSQL cluster: {error}"
            ) from None
        self._make_private(self.socket_dir)
        (self.cluster / "postmaster.pid").unlink(missing_ok=True)
        self._remove_sockets()
        options = [f"--{name}={value}" for name, value in (OPTIONS | self._prepare_tcp()).items()]
        postgres = find_binaries(major) / "postgres"
        self._child = self._spawn(postgres, self.cluster, ["-k", str(self.socket_dir), *options])

    def _prepare_tcp(self) -> dict[str, str]:
        """Prepare to listen on the port, if there is one, and return the options for it."""
        if (port := self.port) is None:
            return {}
        if not _is_free(port):
            log.warning("port %d is in use, so reporting logins cannot connect", port)
            return {}
        (self.cluster / "pg_hba.conf").write_text(PG_HBA)
        if str(port) != OPTIONS["port"]:  # a socket is named after the port; ours keeps its name
            (self.socket_dir / f".s.PGSQL.{OPTIONS['port']}").symlink_to(f".s.PGSQL.{port}")
        return {"listen_addresses": LOOPBACK, "port": str(port)}

    def _remove_sockets(self) -> None:
        for stale in self.socket_dir.glob(".s.PGSQL.*"):
            stale.unlink()

    def _stop(self) -> None:
        if process := self.postmaster():
            process.send_signal(signal.SIGINT)  # PostgreSQL's fast, clean shutdown
            deadline = time.monotonic() + STOP_SECONDS
            while self.postmaster() and time.monotonic() < deadline:
                time.sleep(0.005)
        if self._child:
            self._child.send_signal(signal.SIGINT)  # after an interrupted start, no file names it
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(STOP_SECONDS)
        with suppress(OSError):
            self._remove_sockets()
            self.socket_dir.rmdir()

    def _spawn(self, program: Path, cluster: Path, args: list[str]) -> "subprocess.Popen[bytes]":
        account = self._account
        with (
            self._log_file.open("ab") as out,
            self._reachable_path(cluster) as (path, fds),
        ):
            return subprocess.Popen(
                [program, "-D", path, *args],
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=out,
                cwd="/",
                env={"PATH": os.defpath, "LC_ALL": "C"},
                pass_fds=fds,
                start_new_session=True,  # Ctrl-C is for us: other processes may still need it
                user=account and account.pw_uid,
                group=account and account.pw_gid,
                extra_groups=[] if account else None,
            )

    @contextmanager
    def _reachable_path(self, cluster: Path) -> Iterator[tuple[str, list[int]]]:
        """A path to the cluster that the server's account can open, and descriptors to pass on.

        If a parent folder is closed to that account, the path goes through /proc/self/fd, so that
        no permissions need to be loosened.
        """
        if self._account is None or all(p.stat().st_mode & stat.S_IXOTH for p in cluster.parents):
            yield str(cluster), []
            return
        if not Path("/proc/self/fd").is_dir():
            raise SetupError(
                f"as root, PostgreSQL runs as {self._account.pw_name}, who cannot reach {cluster}; "
                "choose another --data-dir"
            )
        descriptor = os.open(cluster, os.O_RDONLY | os.O_DIRECTORY)
        try:
            yield f"/proc/self/fd/{descriptor}", [descriptor]
        finally:
            os.close(descriptor)

    def _make_private(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, exist_ok=True)
        found, account = folder.lstat(), self._account
        owners = (os.geteuid(), account.pw_uid if account else None)
        if not stat.S_ISDIR(found.st_mode) or found.st_uid not in owners or found.st_mode & 0o077:
            raise SetupError(f"{folder} exists and is not a private folder of ours; remove it")
        if account:
            os.chown(folder, account.pw_uid, account.pw_gid)

    def _failure(self, what: str) -> SetupError:
        if outages.is_full(self._data_dir):  # its log could not be written either
            return SetupError(f"the embedded PostgreSQL {what}: {outages.DISK_FULL}")
        file = self._log_file
        last = file.read_text(errors="replace").strip().splitlines()[-3:]
        return SetupError(f"the embedded PostgreSQL {what}: {' / '.join(last)} (see {file})")


@contextmanager
def open_postgres(url: str, data_dir: DataDir) -> Iterator[tuple[str, EmbeddedPostgres | None]]:
    """How to reach the database at `url`, or without one the embedded one, which is started."""
    data_dir.create()
    if url:
        yield url, None
    else:
        with EmbeddedPostgres(data_dir) as embedded:
            yield embedded.conninfo, embedded


def _is_free(port: int) -> bool:
    with suppress(OSError), socket.create_server((LOOPBACK, port)):
        return True
    return False


def _free_port() -> int:
    """At random, since the cluster of another data directory may be stopped just now."""
    return next(filter(_is_free, random.sample(PORTS, len(PORTS))))


def _server_account(cluster: Path) -> pwd.struct_passwd | None:
    """The account that runs the server for root, since PostgreSQL refuses to run as root."""
    if os.geteuid() != 0:
        return None
    if cluster.exists() and (owner := cluster.stat().st_uid):
        return pwd.getpwuid(owner)
    with suppress(KeyError):
        return pwd.getpwnam("postgres")
    return pwd.getpwnam("nobody")
