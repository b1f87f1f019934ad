"""The manifest: what the mirror last wrote to a folder, and what else it found there.

It lets the mirror tell its own files from a person's edits. It is stored as JSON, so the field
names of `Manifest`, `MirrorProgress` and `ErasureState`, and the order of the other classes'
fields, are a file format.
"""

import hashlib
from collections.abc import Mapping
from contextlib import suppress

import msgspec

from memory_es.domain.profile import Profile
from memory_es.files.names import Folder
from memory_es.files.storage import FileInfo, Storage
from memory_es.store.log.positions import START, LogPosition

NOTICES = "notices"

# Maps a line's fingerprint to the id of the text that it came from. After an erasure the log no
# longer has the text, so this is how the erased lines are found in a file.
LineSources = dict[int, int]
UNDONE = -1  # the id for a run's line that a restored log lacks, so that any erasure takes it


class MirroredFile(msgspec.Struct, frozen=True, array_like=True):
    """A file that the mirror wrote."""

    version: str = ""  # empty, as is the tag, while the file is being replaced
    tag: str = ""
    digests: tuple[str, ...] = ()  # the old and the new one, until it is known to be replaced
    revision: int = 0  # the event that made the scene or persona in it
    received: int = 0  # the last revision that did not come from an edit of this file
    sources: LineSources = {}
    by_people: tuple[int, ...] | None = None  # those of `sources` that no run wrote, if known


class UserFile(msgspec.Struct, frozen=True, array_like=True):
    """A file that somebody else wrote, whose text is not in the log."""

    tag: str
    note: str = ""  # shown by `memory-es status`
    sources: LineSources = {}
    unchecked: str = ""  # the request id of an erasure whose text could not be searched for in it


class ErasureState(msgspec.Struct, frozen=True):
    """The event numbers of the latest erasures."""

    last: int = 0
    of_scenes: int = 0  # the last requested erasure that removed lines of this folder's scenes
    of_persona: int = 0


class Manifest(msgspec.Struct):
    mark: str = ""  # the `state_token` of the last finished sync
    number: int = 0
    generation: int = 0
    erasures: ErasureState = ErasureState()  # those already applied to the files
    files: dict[str, MirroredFile] = {}
    typed: dict[str, UserFile] = {}
    hash: bytes = b""  # of the event `number`
    text_digests: dict[int, bytes] = {}  # by id; salted, so they say nothing about the words

    @property
    def position(self) -> LogPosition:
        return LogPosition(self.number, self.hash)

    def matches(self, listed: Mapping[str, FileInfo], ignoring: tuple[str, ...] = ()) -> bool:
        """Whether a listing shows exactly the recorded files, apart from ignored prefixes."""
        known: dict[str, MirroredFile | UserFile] = {**self.files, **self.typed}
        tags = {path: file.tag for path, file in known.items() if not path.startswith(ignoring)}
        return tags == {path: stamp.tag for path, stamp in listed.items()}


class MirrorProgress(msgspec.Struct, frozen=True):
    """How far all folders of a profile have followed the log."""

    mark: str = ""  # the `state_token` of the last sync, if that finished every folder
    rules: str = ""
    number: int = 0
    unfinished: tuple[str, ...] = ()  # the names of the folders that have not
    position: LogPosition = START  # no folder has gone beyond it


_decode = msgspec.json.Decoder(Manifest).decode


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def load(metadata: Storage, folder: Folder) -> Manifest:
    """A lost or damaged manifest counts as empty; files are then compared by content."""
    with suppress(msgspec.DecodeError):
        if stored := metadata.read_file(_name(folder)):
            return _decode(stored.content)
    return Manifest()


def save(metadata: Storage, folder: Folder, manifest: Manifest) -> None:
    """A user's manifest goes with their last file, since it bears their name."""
    if folder.name and not (manifest.files or manifest.typed):
        metadata.remove_file(_name(folder))
    else:
        metadata.write_file(_name(folder), msgspec.json.encode(manifest))


def users(metadata: Storage, profile: Profile) -> list[str]:
    """The names of the users' folders that have a manifest."""
    return list(metadata.list_files(f"{profile.id}.users"))


def _name(folder: Folder) -> str:
    return folder.profile.id + (f".users/{folder.name}" if folder.name else ".json")


def load_progress(metadata: Storage, profile: Profile) -> MirrorProgress:
    with suppress(msgspec.DecodeError):
        if stored := metadata.read_file(f"{profile.id}.progress"):
            return msgspec.json.decode(stored.content, type=MirrorProgress)
    return MirrorProgress()


def save_progress(metadata: Storage, profile: Profile, progress: MirrorProgress) -> None:
    metadata.write_file(f"{profile.id}.progress", msgspec.json.encode(progress))


def post_notices(metadata: Storage, folder: Folder, notices: dict[str, str]) -> None:
    """Store notices apart from the manifest, so that `status` finds all with one listing."""
    name = f"{NOTICES}/{folder.profile.id}" + (folder.name and f".{digest(folder.name.encode())}")
    content = msgspec.json.encode({folder.prefix + path: note for path, note in notices.items()})
    stored = metadata.read_file(name)
    if notices and not (stored and stored.content == content):
        metadata.write_file(name, content)
    elif stored and not notices:
        metadata.remove_file(name)


def read_notices(metadata: Storage, profile_id: str = "") -> dict[str, dict[str, str]]:
    """Notes by path within the profile's folder, by profile id."""
    found: dict[str, dict[str, str]] = {}
    for name in sorted(metadata.list_files(NOTICES)):
        is_wanted = name.startswith(profile_id) and not name.startswith(".")
        if is_wanted and (stored := metadata.read_file(f"{NOTICES}/{name}")):
            found.setdefault(name.partition(".")[0], {}).update(msgspec.json.decode(stored.content))
    return found
