"""What the mirror has written for a profile, so that it can tell its own text from a person's."""

import hashlib

import msgspec

from memory_es.domain.profile import Profile
from memory_es.files.disk import Folder


class Written(msgspec.Struct, frozen=True, array_like=True):
    version: str  # empty while the file is being replaced
    digests: tuple[str, ...]  # the old and the new one, until the replacement is known to be done


class Ledger(msgspec.Struct):
    mark: str = ""  # of the state that all files were last in step with
    generation: int = 0
    files: dict[str, Written] = {}


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def load(folder: Folder, profile: Profile) -> Ledger:
    """A lost or damaged ledger is an empty one: files are then compared by their content."""
    try:
        return msgspec.json.decode(folder.read(f"{profile.id}.json") or b"{}", type=Ledger)
    except msgspec.DecodeError:
        return Ledger()


def save(folder: Folder, profile: Profile, ledger: Ledger) -> None:
    folder.write(f"{profile.id}.json", msgspec.json.encode(ledger))
