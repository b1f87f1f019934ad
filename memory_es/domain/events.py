"""Everything that can happen to a profile.

An event holds structure only. What people or models wrote is kept apart and named by a `TextId`,
so that it can be erased while the event and its hash stay.

To change an event's shape, raise its `schema_version`, override `upcast`, and add a frozen
sample of the new version to the tests.
"""

from datetime import datetime
from typing import Any, ClassVar, Literal, NewType

from msgspec import Struct

TextId = NewType("TextId", int)
NO_TEXT = TextId(0)

Role = Literal["user", "assistant"]
Layer = Literal["l1", "l2", "l3"]
BackupKind = Literal["scene_blocks", "persona"]
Fault = Literal[
    "endpoint",  # the model could not be reached: nothing is wrong with the input
    "input",  # no usable result came of this input
    "interrupted",  # the worker died, or what it had read changed: the run is done again
]

EVENT_TYPES: dict[str, type["Event"]] = {}


class Part(Struct, frozen=True, omit_defaults=True):
    """A piece of an event. Defaults are not stored, so changing one is a change of shape."""


class Event(Part, frozen=True):
    type: ClassVar[str]
    schema_version: ClassVar[int] = 1

    def __init_subclass__(cls) -> None:
        if "type" in vars(cls):
            EVENT_TYPES[cls.type] = cls

    @classmethod
    def upcast(cls, version: int, data: dict[str, Any]) -> dict[str, Any]:
        """Turn data of `version` into data of the next version."""
        raise ValueError(f"{cls.type} has no version {version}")


class Recorded(Struct, frozen=True):
    """An event in its place in the log."""

    number: int
    at: datetime
    actor: str
    cause: str  # the id of a request or of a run
    event: Event


# L0


class Message(Part, frozen=True):
    id: str
    role: Role
    content: TextId  # text ids only grow, so this is also the order of arrival
    recorded_at: datetime
    said_at: datetime | None = None


class MessagesAdded(Event, frozen=True):
    type = "messages.added"
    user: str
    session: str
    messages: tuple[Message, ...]
    task: str = ""
    extract: bool = True
    stamped_until: datetime | None = None  # the last recorded time that the server chose


class MessagesDeleted(Event, frozen=True):
    type = "messages.deleted"
    user: str
    session: str
    ids: tuple[str, ...]


# L1


class AtomVersion(Part, frozen=True):
    id: str
    version: int
    type: str
    priority: int
    content: TextId
    messages: tuple[str, ...]
    session: str
    said_at: datetime  # when its newest source was said
    created_at: datetime
    updated_at: datetime
    background: TextId = NO_TEXT
    task: str = ""


class AtomsWritten(Event, frozen=True):
    type = "atoms.written"
    user: str
    atoms: tuple[AtomVersion, ...]


class AtomRemoval(Part, frozen=True):
    id: str
    version: int
    successor: str | None = None


class AtomsRemoved(Event, frozen=True):
    type = "atoms.removed"
    user: str
    atoms: tuple[AtomRemoval, ...]


# L2 and L3


class NewBlock(Part, frozen=True):
    """A line, name or summary that first appears in this event."""

    text: TextId
    atoms: tuple[str, ...] = ()
    by_person: bool = False
    edits: int = 0  # the id of the block that this is a new wording of


class DocumentWritten(Event, frozen=True):
    scene: int
    name: TextId
    version: int
    lines: tuple[int, ...]  # the text id of every line; 0 for an empty one
    created_at: datetime
    updated_at: datetime
    blocks: tuple[NewBlock, ...] = ()
    summary: TextId = NO_TEXT
    heading: int = 0  # the line that gives the title
    heat: int = 0
    by_person: bool = False  # who made the scene, or who wrote the persona last
    cites: bool = False  # whether any line cites an atom


class SceneWritten(DocumentWritten, frozen=True):
    type = "scene.written"


class PersonaWritten(DocumentWritten, frozen=True):
    type = "persona.written"


class SceneRemoved(Event, frozen=True):
    type = "scene.removed"
    scene: int
    name: TextId
    version: int
    successor: int | None = None  # the scene it was merged into; itself if it was renamed


class BlocksRetired(Event, frozen=True):
    """A full scene gave up these lines. Their atoms stay."""

    type = "blocks.retired"
    scene: int
    lines: tuple[int, ...]
    atoms: tuple[str, ...]


class Revision(Part, frozen=True):
    name: TextId
    version: int


class BackupTaken(Event, frozen=True):
    type = "backup.taken"
    kind: BackupKind
    index: int
    revisions: tuple[Revision, ...]


class BackupRestored(Event, frozen=True):
    type = "backup.restored"
    kind: BackupKind
    index: int


# Runs


class RunEvent(Event, frozen=True):
    run_id: str
    layer: Layer


class RunStarted(RunEvent, frozen=True):
    type = "run.started"
    trigger: str
    extractor: str


class Progress(Part, frozen=True):
    """How far an L1 run came in one session."""

    user: str
    session: str
    cursor: int  # the last message that it read
    turns: int  # how many of those were the user's
    goal: int  # the last message that was waiting


class RunCompleted(RunEvent, frozen=True):
    type = "run.completed"
    inputs: tuple[str, ...] = ()  # message ids (L1) or atom ids (L2)
    read: tuple[Revision, ...] = ()  # the scenes that L3 read
    sessions: tuple[Progress, ...] = ()
    cursor: int = 0  # the last event whose changes L2 or L3 has now taken in
    more: bool = False  # input was left for another run
    new_facts: int = 0
    persona_trigger: str | None = None  # why L3 should follow


class RunSkipped(RunEvent, frozen=True):
    type = "run.skipped"


class RunFailed(RunEvent, frozen=True):
    type = "run.failed"
    fault: Fault
    error: TextId
    retry_at: datetime | None = None


class TimerStopped(Event, frozen=True):
    type = "timer.stopped"


# The log itself


class TextsErased(Event, frozen=True):
    """The only way for a text to leave the log."""

    type = "texts.erased"
    texts: tuple[int, ...]


class RequestNoted(Event, frozen=True):
    """Holds the idempotency key of a request that changed nothing, so its retry won't either."""

    type = "request.noted"
