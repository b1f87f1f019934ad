"""Runs and the timer."""

from datetime import datetime
from typing import Literal

from memory_es.domain.events.base import Event, Part, TextId
from memory_es.domain.events.memory import Revision

Layer = Literal["l1", "l2", "l3"]
Fault = Literal[
    "endpoint",  # the model could not be reached: nothing is wrong with the input
    "input",  # no usable result came of this input
    "interrupted",  # the worker died, or what it had read changed: the run is done again
]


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


class ModelCalled(Event, frozen=True):
    """One answer of a model, recorded with the end of its run. Erasure follows its inputs."""

    type = "model.called"
    run_id: str
    layer: Layer
    purpose: str
    model: str
    prompt_version: str  # of the built-in instructions
    prompt_mode: str
    answer: TextId
    milliseconds: int
    input_tokens: int | None = None
    output_tokens: int | None = None
    guidance_id: str | None = None  # the memory prompt in effect, if any
    guidance_version: int = 0
    guidance_source: str = "system"
    prompt_sha256: str = ""  # of instructions and guidance, without the input
    user: str | None = None  # if it was shown one user's memory only
    messages: tuple[str, ...] = ()  # all that it was shown
    atoms: tuple[str, ...] = ()
    blocks: tuple[int, ...] = ()
