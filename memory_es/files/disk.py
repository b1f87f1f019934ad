"""A folder on local disk. Files are replaced atomically, and no link is followed out of it."""

import os
from contextlib import suppress
from pathlib import Path


class Folder:
    def __init__(self, root: Path) -> None:
        self._root = root

    def read(self, name: str) -> bytes | None:
        with suppress(FileNotFoundError):
            return self._path(name).read_bytes()
        return None

    def exists(self, name: str) -> bool:
        return (self._root / name).is_file()

    def names(self, under: str) -> set[str]:
        top = self._root / under
        return {str(path.relative_to(top)) for path in top.rglob("*") if path.is_file()}

    def write(self, name: str, content: bytes) -> None:
        """One writer at a time: the temporary name is fixed, so that a crash leaves no litter."""
        path, temporary = self._path(name), self._path(".writing")
        self._root.mkdir(mode=0o700, exist_ok=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        with temporary.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)

    def remove(self, name: str) -> None:
        path = self._path(name)
        path.unlink(missing_ok=True)
        with suppress(OSError):  # stops at the first folder that is not empty
            for parent in path.relative_to(self._root).parents[:-1]:
                (self._root / parent).rmdir()

    def _path(self, name: str) -> Path:
        path = self._root / name
        if os.path.realpath(path) != os.path.join(os.path.realpath(self._root), name):  # noqa: PTH118
            raise PermissionError(f"{path} leads through a symbolic link")
        return path
