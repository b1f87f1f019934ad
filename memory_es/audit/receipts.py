"""Receipts of erasures. They lie outside the database, so that no restored backup undoes one.

- A receipt lists what went, and not what was asked for. So it holds no text, and takes nothing that
  was said later.
- It is on disk before its erasure commits. An erasure that a crash interrupts is thus completed.
- A log has honoured a receipt if it has an erasure whose cause is the receipt's name.
"""

import os
import time
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Literal

import msgspec

from memory_es.domain import events as e
from memory_es.domain.errors import Unavailable
from memory_es.files.disk import LocalFolder

SUFFIX, MARKS = ".json", ".marks"
SETTLED_NS = 2 * 10**9  # file times are coarse, so a newer one may hide a further change


class ErasedMessage(msgspec.Struct, frozen=True, array_like=True, gc=False):
    id: str
    user: str
    session: str
    role: e.Role
    said_at: datetime


class Receipt(msgspec.Struct, frozen=True):
    """Its fields are a file format.

    A regrown log gives the same ids to other texts, so each comes with a digest of its random salt.
    That tells rows apart, and says nothing about their words.
    """

    format: Literal[1]
    profile: str
    by: tuple[e.Ground, ...]
    texts: dict[int, bytes]
    queries: dict[int, bytes]
    messages: list[ErasedMessage]
    atoms: dict[str, str]  # with their users


class ReceiptFolder:
    """`<profile id>/<cause>.json` and `.marks`. Files are only added, so folders merge by copy."""

    def __init__(self, root: Path) -> None:
        self._root, self._prefix = root, f"{root}/"

    def profiles(self) -> list[str]:
        return [path.name for path in self._root.glob("????????-????-????-????-????????????")]

    def stamp(self, profile_id: str) -> int | None:
        """It changes with the profile's receipts. None if there are none; 0 if it cannot tell."""
        try:
            changed = os.stat(self._prefix + profile_id).st_ctime_ns  # noqa: PTH116 (every request)
        except FileNotFoundError:
            return None
        return changed if abs(time.time_ns() - changed) > SETTLED_NS else 0

    def causes(self, profile_id: str, suffix: str = SUFFIX) -> Collection[str]:
        names = (path.name for path in (self._root / profile_id).iterdir())
        return {n.removesuffix(suffix) for n in names if n.endswith(suffix) and n[0] != "."}

    def marks(self, profile_id: str, causes: Iterable[str]) -> Iterator[bytes]:
        return ((self._root / profile_id / f"{cause}{MARKS}").read_bytes() for cause in causes)

    def read(self, profile_id: str, cause: str) -> Receipt:
        name = f"{profile_id}/{cause}{SUFFIX}"
        try:
            return msgspec.json.decode((self._root / name).read_bytes(), type=Receipt)
        except (OSError, msgspec.DecodeError):
            raise Unavailable(
                f"the receipt {self._root.name}/{name} cannot be read. Put a good copy in its "
                "place, or remove it and repeat that erasure"
            ) from None

    def write(self, profile_id: str, cause: str, receipt: Receipt, marks: bytes) -> None:
        write = LocalFolder(self._root).write_file
        if marks:
            write(f"{profile_id}/{cause}{MARKS}", marks)
        write(f"{profile_id}/{cause}{SUFFIX}", msgspec.json.encode(receipt))
        for folder in (self._root / profile_id, self._root, self._root.parent):
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
