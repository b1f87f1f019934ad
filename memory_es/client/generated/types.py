# Written by scripts/generate_clients.py. Do not edit.
# fmt: off
# ruff: noqa
"""The fields of requests and answers."""

from __future__ import annotations

from datetime import datetime
from typing import Any, Literal, NotRequired, TypeAlias, TypedDict


class Ids(TypedDict, total=False):
    team_id: str | None
    agent_id: str | None
    user_id: str | None
    session_id: str | None
    task_id: str | None


class WriteOptions(Ids, total=False):
    idempotency_key: str | None
    """A retry with the same key stores nothing new and gets the same answer."""


class ReadOptions(Ids, total=False):
    as_of: int | datetime | str | None
    """Answer as at this time or event number."""


class CountAtomsOptions(ReadOptions, total=False):
    time_start: datetime | str | None
    time_end: datetime | str | None
    type: str | None


class Deleted(TypedDict):
    deleted_count: int


class QueryAtomsOptions(ReadOptions, total=False):
    limit: int
    """Default: 20."""
    offset: int
    """Default: 0."""
    time_start: datetime | str | None
    time_end: datetime | str | None
    type: str | None


class AtomPage(TypedDict):
    items: list[AtomItem]
    total: int


class AtomItem(TypedDict):
    id: str
    type: str
    content: str
    background: NotRequired[str]
    version: int
    priority: int
    source_message_ids: list[str]
    team_id: str
    user_id: str
    agent_id: str
    task_id: str
    created_at: str
    updated_at: str


class SearchAtomsOptions(ReadOptions, total=False):
    limit: int
    """Default: 5."""
    time_start: datetime | str | None
    time_end: datetime | str | None
    type: str | None


class AtomHits(TypedDict):
    items: list[AtomHit]


class AtomHit(TypedDict):
    id: str
    type: str
    content: str
    background: NotRequired[str]
    version: int
    priority: int
    source_message_ids: list[str]
    team_id: str
    user_id: str
    agent_id: str
    task_id: str
    created_at: str
    updated_at: str
    score: float


class UpdateAtomOptions(WriteOptions, total=False):
    background: str | None
    expected_version: int | None


class AtomUpdated(TypedDict):
    id: str
    version: str
    updated_at: str


class ListBackupsOptions(Ids, total=False):
    kind: Literal['scene_blocks', 'persona'] | None
    limit: int
    """Default: 20."""
    before: int | None
    """Only backups with a lower index."""


class BackupList(TypedDict):
    backups: list[BackupItem]


class BackupItem(TypedDict):
    kind: Literal['scene_blocks', 'persona']
    index: int
    at: str
    event: int
    cause: str
    files: int


class RestoreBackupOptions(WriteOptions, total=False):
    kind: Literal['scene_blocks', 'persona']
    """Default: scene_blocks."""


class Restored(TypedDict):
    changed: int
    undo_index: int | None


class Said(TypedDict):
    role: Literal['user', 'assistant']
    content: str
    timestamp: NotRequired[datetime | str | None]
    """When it was said."""
    recorded_at: NotRequired[datetime | str | None]
    """When it was recorded; by default, now."""


class Accepted(TypedDict):
    accepted_ids: list[str]
    accepted_versions: list[str]
    total_count: int


class CountMessagesOptions(ReadOptions, total=False):
    time_start: datetime | str | None
    time_end: datetime | str | None


class DeleteMessagesOptions(WriteOptions, total=False):
    message_ids: list[str] | None
    session_ids: list[str] | None


class QueryMessagesOptions(ReadOptions, total=False):
    limit: int
    """Default: 20."""
    offset: int
    """Default: 0."""
    time_start: datetime | str | None
    time_end: datetime | str | None


class MessagePage(TypedDict):
    messages: list[MessageItem]
    total: int


class MessageItem(TypedDict):
    id: str
    session_id: str
    team_id: str
    user_id: str
    agent_id: str
    task_id: str
    role: Literal['user', 'assistant']
    content: str
    timestamp: str
    recorded_at: str


class SearchMessagesOptions(ReadOptions, total=False):
    limit: int
    """Default: 5."""
    time_start: datetime | str | None
    time_end: datetime | str | None


class MessageHits(TypedDict):
    messages: list[MessageHit]


class MessageHit(TypedDict):
    id: str
    session_id: str
    team_id: str
    user_id: str
    agent_id: str
    task_id: str
    role: Literal['user', 'assistant']
    content: str
    timestamp: str
    recorded_at: str
    score: float


class Content(TypedDict):
    content: str | None
    created_at: str | None
    updated_at: str | None
    version: NotRequired[int]
    team_id: NotRequired[str]
    agent_id: NotRequired[str]


class WritePersonaOptions(WriteOptions, total=False):
    expected_version: int | None


class Written(TypedDict):
    team_id: NotRequired[str]
    agent_id: str
    version: int
    updated_at: str


class ListEventsOptions(Ids, total=False):
    time_start: datetime | str | None
    time_end: datetime | str | None
    after: int
    """Start after this event number. Default: 0."""
    limit: int
    """Default: 100."""
    type: str | None
    actor: str | None
    run_id: str | None


class EventList(TypedDict):
    events: list[EventItem]
    next_after: int | None
    head: int


class EventItem(TypedDict):
    number: int
    type: str
    at: str
    actor: str
    cause: str
    data: dict[str, Any]


class FileContent(TypedDict):
    path: str
    content: str
    version: int | None


class WriteFileOptions(WriteOptions, total=False):
    expected_version: int | None
    """0 if the file must be new."""


class SceneSaved(TypedDict):
    team_id: NotRequired[str]
    agent_id: str
    version: int
    updated_at: str
    path: str


class CreateKeyOptions(TypedDict, total=False):
    instance: str | None
    """Without it, the key reaches every instance."""
    team_id: str | None
    agent_id: str | None
    user_id: str | None


class NewKey(TypedDict):
    id: str
    name: str
    actor: str
    allow: list[Literal['read', 'write', 'audit', 'admin']]
    instance: str | None
    team_id: str | None
    agent_id: str | None
    user_id: str | None
    created_at: str
    revoked_at: str | None
    key: str


class ListKeysOptions(TypedDict, total=False): ...


class KeyList(TypedDict):
    keys: list[KeyItem]


class KeyItem(TypedDict):
    id: str
    name: str
    actor: str
    allow: list[Literal['read', 'write', 'audit', 'admin']]
    instance: str | None
    team_id: str | None
    agent_id: str | None
    user_id: str | None
    created_at: str
    revoked_at: str | None


class RevokeKeyOptions(TypedDict, total=False): ...


class GenerateOptions(Ids, total=False):
    wait: bool
    """If false, answer at once, while the run goes on. Default: true."""


class Generated(TypedDict):
    run_id: str
    status: Literal['running', 'completed', 'skipped', 'failed'] | Literal['queued']
    error: str | None


class TimerInfo(TypedDict):
    armed: bool
    running: bool
    next_fire_at: str | None
    next_fire_in_seconds: float | None
    reason: str


class RunDetails(TypedDict):
    run_id: str
    layer: Literal['l1', 'l2', 'l3']
    status: Literal['running', 'completed', 'skipped', 'failed']
    trigger: str
    extractor: str
    started_at: str
    ended_at: str | None
    fault: Literal['endpoint', 'input', 'interrupted'] | None
    error: str | None
    events: list[EventItem] | None


class ListRunsOptions(Ids, total=False):
    limit: int
    """Default: 20."""
    offset: int
    """Default: 0."""
    layer: Literal['l1', 'l2', 'l3'] | None
    status: Literal['running', 'completed', 'skipped', 'failed'] | None


class RunList(TypedDict):
    runs: list[RunItem]


class RunItem(TypedDict):
    run_id: str
    layer: Literal['l1', 'l2', 'l3']
    status: Literal['running', 'completed', 'skipped', 'failed']
    trigger: str
    extractor: str
    started_at: str
    ended_at: str | None
    fault: Literal['endpoint', 'input', 'interrupted'] | None
    error: str | None


class ListScenesOptions(ReadOptions, total=False):
    path_prefix: str
    """A folder; by default, all scenes."""


class CreateSceneOptions(WriteOptions, total=False):
    summary: str | None


class SceneList(TypedDict):
    entries: list[SceneEntry]
    total: int


class SceneEntry(TypedDict):
    team_id: NotRequired[str]
    agent_id: str
    path: str
    filename: str
    title: str
    summary: str
    heat: int
    version: int
    created_at: str
    updated_at: str


class SceneContent(TypedDict):
    content: str | None
    created_at: str | None
    updated_at: str | None
    version: NotRequired[int]
    team_id: NotRequired[str]
    agent_id: NotRequired[str]
    path: str


class RemoveSceneOptions(WriteOptions, total=False):
    expected_version: int | None


class WriteSceneOptions(WriteOptions, total=False):
    summary: str | None
    expected_version: int | None


class AskStatusOptions(TypedDict, total=False):
    limit: int
    """How many profiles to list, those in trouble first. Default: 20."""
    offset: int
    """Default: 0."""


class ServerStatus(TypedDict):
    health: Health
    extractor: str
    extraction_enabled: bool
    total_profiles: int
    total_events: int
    profiles: list[ProfileStatus]


class Health(TypedDict):
    status: Literal['ok', 'degraded']
    version: str
    uptime: int
    stores: dict[str, bool]
    services: dict[str, Any]


class ProfileStatus(TypedDict):
    team_id: str | None
    user_id: str | None
    agent_id: str
    events: int
    active_at: str | None
    next_l2_at: str | None
    running: list[Literal['l1', 'l2', 'l3']]
    failing: list[Failing]
    problem: str | None


class Failing(TypedDict):
    layer: Literal['l1', 'l2', 'l3']
    failures: int
    fault: Literal['endpoint', 'input', 'interrupted'] | None
    retry_at: str | None
