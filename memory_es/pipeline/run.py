"""A run under way, as its layer and its extractor see it."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field

from memory_es.domain.events import Layer, RunCompleted
from memory_es.domain.rules import Rules
from memory_es.settings import Settings
from memory_es.store.heads import Head
from memory_es.store.store import Store
from memory_es.store.transaction import Change

# Emits a run's changes and returns its last event. Raises Conflict if what it read has changed.
Commit = Callable[[Change], Awaitable[RunCompleted]]


class Unusable(Exception):
    """An extractor's result breaks the rules. The message must not quote anyone's memory."""


@dataclass(frozen=True)
class Run:
    id: str
    layer: Layer
    trigger: str
    head: Head  # the profile when the run started; its input ends there
    store: Store
    rules: Rules
    settings: Settings
    scheduled: bool  # if not, it takes all input, due or not
    scope: Mapping[str, str] = field(default_factory=dict)  # L1 only: one `user` and `session`
