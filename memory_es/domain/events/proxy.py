"""What came of the proxy's requests. These events bring no text."""

from typing import ClassVar

from memory_es.domain.events.base import Event
from memory_es.domain.events.memory import RevisionRef


class Shown(RevisionRef, frozen=True):
    lines: tuple[int, ...] | None = None  # their positions, if some were left out


class MemoryPinned(Event, frozen=True):
    """The block that release 0.1 gave a session. Blocks are now recorded beside the log."""

    type = "proxy.pinned"
    user: str
    session: str
    as_of: int  # the last event that the block takes in
    documents: tuple[Shown, ...]


class Exchanged(Event, frozen=True):
    """A provider accepted a request. The messages captured from it are the event before this."""

    type = "proxy.exchanged"
    schema_version: ClassVar[int] = 2
    user: str
    session: str
    pin: int = 0  # the record of its turn's block, or an event of release 0.1; 0 if there is none
    turn: int = 0  # the event that opened the turn, which may be this one; 0 if none is captured
    question: tuple[int, ...] = ()  # text ids; this and the next four only where a turn opens
    position: int = 0  # of the question among the request's messages
    history: str = ""  # a digest of what came before it, under the caller's key
    asked: str = ""  # the same of the question, by which a retry is known once that is erased
    marks: tuple[str, ...] = ()  # digests under `erasure.key`, for a retry under another key
    answered: bool = False  # the turn's reply was captured here
    # By which a later request goes on: the response's id, or a digest of its thinking's signature.
    response: str | None = None
    conversation: str | None = None  # the id under which the provider holds the history
