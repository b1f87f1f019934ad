"""Taking erased text out of the files that people typed, which the log cannot write again."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from memory_es.files.disk import Folder
from memory_es.files.ledger import digest

CONFLICTS = ".conflicts/"

Forbidden = Callable[[str], bool]  # whether a line or a file name has to go


class Known(NamedTuple):
    """An erasure whose text this process still knows."""

    cause: str
    forbidden: Forbidden


def everything(_: str) -> bool:
    return True


def scrub(files: Folder, folder: str, ours: Collection[str], forbidden: Forbidden) -> int:
    """Returns how many files it changed.

    What is left of a file moves to a new place, since its old one tells its name or digest.
    """
    changed = 0
    for path in files.names(folder).difference(ours):
        try:
            content = files.read(f"{folder}/{path}") or b""
        except PermissionError:
            continue  # a link: what it points to is not ours to change
        lines = content.splitlines(keepends=True)
        kept = b"".join(line for line in lines if not forbidden(line.decode(errors="replace")))
        name = path.split("/", 2)[-1] if path.startswith(CONFLICTS) else path
        if any(map(forbidden, name.removesuffix(".md").split("/"))):
            name = "erased.md"
        elif kept == content:
            continue
        if kept.strip():
            files.write(f"{folder}/{CONFLICTS}{digest(kept)[:12]}/{name}", kept)
        files.remove(f"{folder}/{path}")
        changed += 1
    return changed
