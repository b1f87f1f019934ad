"""What the log says about a profile as a whole: a fold over its events, small at any size."""

from datetime import datetime
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from memory_es.domain import events as e


class ActiveRun(Struct, frozen=True):
    id: str
    trigger: str
    extractor: str
    number: int
    started_at: datetime


class LayerState(Struct, frozen=True, omit_defaults=True):
    running: ActiveRun | None = None
    cursor: int = 0
    failures: int = 0  # since the last run that did not fail
    fault: e.Fault | None = None
    retry_at: datetime | None = None
    suspects: e.Suspects | None = None
    waiting: int = 0  # in the queue
    parked: int = 0


class Timer(Struct, frozen=True, omit_defaults=True):
    """The facts from which `schedule` derives the next L2 run."""

    unserved: datetime | None = None  # the end of the first L1 run that no L2 run has served
    unserved_next: datetime | None = None  # the same, among those after the running L2 began
    last_start: datetime | None = None  # set from the first real run on
    last_end: datetime | None = None  # cleared when the timer stops
    stopped_at: datetime | None = None
    round: int = 0  # the event that began a round of runs which has yet to reach all users


class State(Struct, frozen=True, omit_defaults=True):
    number: int = 0
    documents: int = 0  # the last event that changed a scene or the persona
    user_documents: int = 0  # the same, among those of single users
    atoms: int = 0  # the last event that wrote or removed an atom
    revised: int = 0  # the last event that changed or removed an atom, or gave one a period
    erased: int = 0  # the last erasure
    urgent: int = 0  # the last request to forget, until an L1 run that began after it has ended
    active_at: datetime | None = None  # the last message or L1 run
    stamped_until: datetime | None = None
    timer: Timer = Timer()
    l1: LayerState = LayerState()
    l2: LayerState = LayerState()
    l3: LayerState = LayerState()
    valid_at: datetime | None = None  # until when L2 has followed the periods of atoms
    persona_trigger: str | None = None  # why some audience wants a new persona
    persona_wanted: int = 0  # the event that set `persona_trigger`
    persona_until: datetime | None = None  # when the first persona goes out of date
    scene_backups: int = 0  # of all audiences
    persona_backups: int = 0
    sharing: e.Sharing = "private"
    shared_after: int = 0  # the last text id from before `sharing` was set
    narrowed: int = 0  # the last event that set it to private

    def layer(self, layer: e.Layer) -> LayerState:
        found: LayerState = getattr(self, layer)
        return found

    def backups(self, kind: e.BackupKind) -> int:
        return self.persona_backups if kind == "persona" else self.scene_backups


def evolve(state: State, recorded: e.RecordedEvent) -> State:
    return replace(state, number=recorded.number, **_changes(state, recorded))


def _changes(state: State, recorded: e.RecordedEvent) -> dict[str, Any]:
    number, at = recorded.number, recorded.at
    match event := recorded.event:
        case e.MessagesAdded():
            return {
                "active_at": at,
                "stamped_until": event.stamped_until or state.stamped_until,
                "urgent": number if event.urgent else state.urgent,
            }
        case e.SharingChanged():
            narrowed = number if event.sharing == "private" else state.narrowed
            return {
                "sharing": event.sharing,
                "shared_after": event.last_text,
                "narrowed": narrowed,
                "revised": number,
            }
        case e.DocumentWritten() | e.SceneRemoved():
            of_users = state.user_documents if event.audience == e.TEAM else number
            return {"documents": number, "user_documents": of_users}
        case e.TextsErased():
            return {"erased": number, "documents": state.documents and number}
        case e.DocumentsImported(portrayed=True):
            return {"l3": replace(state.l3, cursor=number)}
        case e.AtomsWritten() | e.AtomsEnded():
            # A correction is input for L2, like a new fact.
            arms = type(event) in (e.AtomsWritten, e.AtomsRemoved) and not _by_l1(state, recorded)
            return {
                "timer": _await_l2(state, at) if arms else state.timer,
                "atoms": number,
                "revised": number if any(map(_is_revision, event.atoms)) else state.revised,
            }
        case e.BackupTaken(kind="persona"):
            return {"persona_backups": state.persona_backups + 1, "documents": number}
        case e.BackupTaken():
            return {"scene_backups": state.scene_backups + 1, "documents": number}
        case e.TimerStopped():
            return {"timer": replace(state.timer, last_end=None, stopped_at=at)}
        case e.QueueChanged():
            layer = replace(state.layer(event.layer), waiting=event.waiting, parked=event.parked)
            arms = isinstance(event, e.InputQueued) and event.layer == "l2" and not layer.running
            return {event.layer: layer, "timer": _await_l2(state, at) if arms else state.timer}
        case e.RunStarted():
            run = ActiveRun(event.run_id, event.trigger, event.extractor, number, at)
            return {event.layer: replace(state.layer(event.layer), running=run)}
        case e.RunEvent():
            ended = {event.layer: _ended(state.layer(event.layer), event)} | _after(state, recorded)
            l1 = state.l1.running if event.layer == "l1" else None
            return ended | {"urgent": 0} if l1 and l1.number > state.urgent else ended
    return {}


def _is_revision(atom: e.AtomVersion | e.AtomRemoval) -> bool:
    return isinstance(atom, e.AtomRemoval) or bool(
        atom.version or atom.valid_from or atom.valid_until
    )


def _by_l1(state: State, recorded: e.RecordedEvent) -> bool:
    return state.l1.running is not None and state.l1.running.id == recorded.cause


def _await_l2(state: State, at: datetime) -> Timer:
    timer = state.timer
    during_run = (timer.unserved_next or at) if state.l2.running else None
    return replace(timer, unserved=timer.unserved or at, unserved_next=during_run, stopped_at=None)


def _ended(layer: LayerState, event: e.RunEvent) -> LayerState:
    idle = LayerState(cursor=layer.cursor, waiting=layer.waiting, parked=layer.parked)
    if isinstance(event, e.RunFailed):
        failed = replace(idle, failures=layer.failures + 1, fault=event.fault)
        return replace(failed, retry_at=event.retry_at, suspects=event.suspects)
    if isinstance(event, e.RunCompleted):
        return replace(idle, cursor=event.cursor, suspects=event.suspects)
    return idle


def _after(state: State, recorded: e.RecordedEvent) -> dict[str, Any]:
    """What the end of a run means for the other layers."""
    match event := recorded.event:
        case e.RunCompleted(layer="l1"):
            return {"timer": _await_l2(state, recorded.at), "active_at": recorded.at}
        case e.RunCompleted(layer="l2"):
            wanted = recorded.number if event.persona_trigger else state.persona_wanted
            # One audience's failing persona must not make the others wait.
            has_news = state.l3.fault == "input" and any(s.wants_persona for s in event.served)
            return {
                "l3": replace(state.l3, retry_at=None) if has_news else state.l3,
                "timer": _timer_after_l2(state, recorded),
                "valid_at": event.valid_at or state.valid_at,
                "persona_trigger": event.persona_trigger or state.persona_trigger,
                "persona_wanted": wanted,
            }
        case e.RunEvent(layer="l2"):
            return {"timer": _timer_after_l2(state, recorded)}
        case e.RunCompleted(layer="l3"):
            trigger = state.persona_trigger if event.more else _unserved_trigger(state)
            return {"persona_trigger": trigger, "persona_until": event.persona_until}
        case e.RunSkipped(layer="l3"):
            assert state.l3.running
            until = state.persona_until
            is_ahead = until and until > state.l3.running.started_at
            return {
                "persona_trigger": _unserved_trigger(state),
                "persona_until": until if is_ahead else None,
            }
    return {}


def _unserved_trigger(state: State) -> str | None:
    assert state.l3.running
    return None if state.persona_wanted < state.l3.running.number else state.persona_trigger


def _timer_after_l2(state: State, recorded: e.RecordedEvent) -> Timer:
    timer, event = state.timer, recorded.event
    assert state.l2.running
    if isinstance(event, e.RunFailed) and event.fault == "interrupted":
        return replace(timer, unserved_next=None)  # as if it had never begun
    started = state.l2.running.started_at
    if isinstance(event, e.RunSkipped):
        return Timer(timer.unserved_next, None, timer.last_start and started, recorded.at)
    if isinstance(event, e.RunCompleted) and event.round_goes_on:
        first = timer.round or state.l2.running.number
        return replace(timer, unserved=timer.unserved or started, unserved_next=None, round=first)
    if isinstance(event, e.RunCompleted) and not event.more:
        return Timer(timer.unserved_next, None, started, recorded.at)
    return Timer(timer.unserved or started, None, started, recorded.at)
