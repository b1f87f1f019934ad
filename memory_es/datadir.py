"""The data directory: the embedded database, the files and the local secrets."""

import os
import secrets
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from memory_es.domain.errors import SetupError

ADMIN_KEY = "admin.key"


def default_path() -> Path:
    dirs = platformdirs.PlatformDirs("memory-es")
    # Root runs PostgreSQL under another account, which outside Linux cannot enter root's home.
    shared = os.geteuid() == 0 and sys.platform != "linux"
    return dirs.site_data_path if shared else dirs.user_data_path


@contextmanager
def temporary_path(purpose: str) -> Iterator[Path]:
    """A place for a data directory that is removed afterwards."""
    with tempfile.TemporaryDirectory(prefix=f"memory-es-{purpose}-", dir="/tmp") as folder:
        Path(folder).chmod(0o711)  # for the account that runs root's PostgreSQL
        yield Path(folder) / "data"


class DataDir:
    def __init__(self, path: Path | None = None) -> None:
        self.path = (path or default_path()).expanduser().resolve()
        self.files = self.path / "files"
        self.cluster = self.path / "postgres"
        self.receipts = self.path / "erasures"
        self.held = self.path / "held"  # the proxy's turns, between a stop and the next start
        self.server_file = self.path / "server.url"  # locked while that server runs

    def create(self) -> None:
        passable = os.geteuid() == 0 and sys.platform != "linux"
        try:
            self.path.mkdir(mode=0o711 if passable else 0o700, parents=True, exist_ok=True)
            self.files.mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise SetupError(
                f"cannot use the data directory {self.path}: {error.strerror}"
            ) from None

    def drop_held(self, profile_id: str) -> None:
        for file in self.held.glob(f"{profile_id}.*"):
            file.unlink(missing_ok=True)

    def secret(self, name: str, prefix: str = "") -> str:
        """The secret in the file `name`, made with mode 0600 on first use."""
        path = self.path / name
        if not path.exists():
            with tempfile.NamedTemporaryFile("w", dir=self.path) as file:
                print(prefix + secrets.token_urlsafe(32), file=file, flush=True)
                os.fsync(file.fileno())
                with suppress(FileExistsError):  # another process was first; its secret counts
                    os.link(file.name, path)
        if not (secret := path.read_text(encoding="utf-8-sig").strip()):
            raise SetupError(f"{path} is empty")
        return secret

    def admin_key(self) -> str:
        return self.secret(ADMIN_KEY, prefix="mes_")

    def erasure_key(self) -> str:
        return self.secret("erasure.key")
