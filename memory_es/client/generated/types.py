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


class CaptureOptions(WriteOptions, total=False):
    messages: list[HostMessage] | None
    """Recorded in place of the two texts."""


class HostMessage(TypedDict, total=False):
    role: str
    content: str | list[Any]
    """Text, or parts with `type` and `text`."""
    timestamp: float | None
    """Epoch ms."""


class Captured(TypedDict):
    l0_recorded: int
    scheduler_notified: bool


class EarlyRecalled(TypedDict):
    context: str
    strategy: str
    memory_count: int
    code: int
    message: str
    retryable: bool


class EarlySearchMessagesOptions(Ids, total=False):
    limit: int
    """Default: 5."""
    session_key: str | None


class Results(TypedDict):
    results: str
    total: int
    strategy: str


class EarlySearchAtomsOptions(Ids, total=False):
    limit: int
    """Default: 5."""
    type: str | None
    scene: str | None
    """Only atoms with this `background`."""
    session_key: str | None
    """Without a user, its only writer is meant."""


class Flushed(TypedDict):
    flushed: bool


class CountAtomsOptions(ReadOptions, total=False):
    valid_at: datetime | str | None
    """Give what held then; by default, now."""
    time_start: datetime | str | None
    time_end: datetime | str | None
    where: dict[str, str | int | float | bool | list[str | int | float | bool]] | None
    """The metadata to have. A list means any of its values."""
    type: str | None
    include_ended: bool
    """Also those that have ended or not yet begun. Default: false."""
    only_own: bool
    """Only the user's own, shared or not. Default: false."""
    replaced_by: list[str] | None
    """With `include_ended`: only those that one of these atoms ended."""


class DeleteAtomsOptions(WriteOptions, total=False):
    dry_run: bool
    """Show what would change, and change nothing. Default: false."""
    expected_preview: str | None
    """The `preview` of a dry run. If anything else would be done, it is 409."""


class DeletedAtoms(TypedDict):
    deleted_count: int
    preview: NotRequired[str]
    typed_lines: list[TypedLine]


class TypedLine(TypedDict):
    audience: Literal['user', 'team']
    user_id: NotRequired[str]
    path: str
    line: int
    text: str


class CompareAtomOptions(Ids, total=False):
    audience: Literal['user', 'team'] | None
    """The user's own, or the team's."""
    from_version: int | None
    to_version: int | None
    from_as_of: int | datetime | str | None
    """A time or an event number."""
    to_as_of: int | datetime | str | None
    """A time or an event number."""
    from_event: int | None
    """The `event` of a revision in its history."""
    to_event: int | None
    """The `event` of a revision in its history."""


class Diff(TypedDict):
    changes: list[ChangeItem]
    changed: int
    diff: str


class ChangeItem(TypedDict):
    kind: Literal['scene', 'persona', 'atom', 'message']
    id: str
    scene_id: NotRequired[int]
    renamed_from: str | None
    user_id: str | None
    from_version: int | None
    to_version: int | None
    diff: str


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
    audience: Literal['user', 'team']
    valid_from: str
    valid_until: str | None
    replaced_by: str | None
    end_reason: Literal['replaced', 'lifted', 'period'] | None
    metadata: NotRequired[dict[str, str | int | float | bool]]


class ListAtomRevisionsOptions(ReadOptions, total=False):
    audience: Literal['user', 'team'] | None
    """The user's own, or the team's."""
    limit: int
    """Default: 100."""
    before: int | None
    """Only revisions before this event."""


class AtomHistory(TypedDict):
    revisions: list[AtomRevision]
    next_before: int | None
    supersedes: list[str]
    replaces: list[str]


class AtomRevision(TypedDict):
    event: int
    at: str
    actor: str
    cause: str
    reverts: str | None
    version: int
    change: Literal['created', 'written', 'ended', 'superseded', 'deleted', 'expired']
    content: str | None
    background: str | None
    successor: str | None
    audience: Literal['user', 'team'] | None
    valid_until: str | None
    replaced_by: str | None
    end_reason: Literal['replaced', 'lifted', 'period'] | None


class QueryAtomsOptions(ReadOptions, total=False):
    limit: int
    """Default: 20."""
    offset: int
    """Default: 0."""
    valid_at: datetime | str | None
    """Give what held then; by default, now."""
    time_start: datetime | str | None
    time_end: datetime | str | None
    where: dict[str, str | int | float | bool | list[str | int | float | bool]] | None
    """The metadata to have. A list means any of its values."""
    type: str | None
    include_ended: bool
    """Also those that have ended or not yet begun. Default: false."""
    only_own: bool
    """Only the user's own, shared or not. Default: false."""
    replaced_by: list[str] | None
    """With `include_ended`: only those that one of these atoms ended."""


class AtomPage(TypedDict):
    items: list[AtomItem]
    total: int


class RestoreAtomOptions(WriteOptions, total=False):
    dry_run: bool
    """Show what would change, and change nothing. Default: false."""
    expected_preview: str | None
    """The `preview` of a dry run. If anything else would be done, it is 409."""
    version: int | None
    """By default, the last before its removal."""
    expected_version: int | None


class VersionRestored(TypedDict):
    changes: list[ChangeItem]
    changed: int
    diff: str
    left: list[LeftItem]
    dry_run: bool
    preview: str | None
    undo_id: str | None
    version: int | None


class LeftItem(TypedDict):
    kind: Literal['scene', 'persona', 'atom', 'event']
    id: str
    user_id: str | None
    text: str | None
    reason: Literal['changed', 'removed', 'superseded', 'restored', 'other_sources', 'irreversible']
    event: int
    actor: str
    cause: str
    message: str


class SearchAtomsOptions(ReadOptions, total=False):
    limit: int
    """Default: 5."""
    valid_at: datetime | str | None
    """Give what held then; by default, now."""
    time_start: datetime | str | None
    time_end: datetime | str | None
    where: dict[str, str | int | float | bool | list[str | int | float | bool]] | None
    """The metadata to have. A list means any of its values."""
    type: str | None
    include_ended: bool
    """Also those that have ended or not yet begun. Default: false."""
    only_own: bool
    """Only the user's own, shared or not. Default: false."""
    replaced_by: list[str] | None
    """With `include_ended`: only those that one of these atoms ended."""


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
    audience: Literal['user', 'team']
    valid_from: str
    valid_until: str | None
    replaced_by: str | None
    end_reason: Literal['replaced', 'lifted', 'period'] | None
    metadata: NotRequired[dict[str, str | int | float | bool]]
    score: float


class Derived(TypedDict):
    atoms: list[SourceAtom]
    messages: list[SourceMessage]
    abridged: bool
    lines: list[DerivedLine]


class SourceAtom(TypedDict):
    id: str
    user_id: str
    content: str | None
    version: int
    state: Literal['present', 'superseded', 'deleted', 'erased']
    run_id: str
    actor: str
    message_ids: list[str]
    audience: Literal['user', 'team']
    valid_until: str | None
    replaced_by: str | None
    end_reason: Literal['replaced', 'lifted', 'period'] | None
    replaces: list[str]


class SourceMessage(TypedDict):
    id: str
    user_id: str
    session_id: str
    role: Literal['user', 'assistant']
    content: str
    timestamp: str
    actor: str
    state: Literal['present', 'superseded', 'deleted', 'erased']


class DerivedLine(TypedDict):
    text: str
    line_id: int | None
    path: str | None
    scene_id: int | None
    version: int | None
    event: int | None
    at: str | None
    actor: str | None
    cause: str | None
    by_person: bool
    atom_ids: list[str]
    message_ids: list[str]
    present_in: list[str]
    user_id: str | None


class UpdateAtomOptions(WriteOptions, total=False):
    audience: Literal['user', 'team'] | None
    """The user's own, or the team's."""
    valid_from: datetime | str | None
    """When it began to hold."""
    valid_until: datetime | str | None
    """When it stops holding."""
    replaces: list[str]
    """Atoms that end where this one begins."""
    metadata: dict[str, str | int | float | bool | None] | None
    """Flat labels, for `where` to select by."""
    content: str | None
    background: str | None
    expected_version: int | None


class AtomUpdated(TypedDict):
    id: str
    version: str
    updated_at: str
    audience: Literal['user', 'team']
    typed_lines: list[TypedLine]


class ListBackupsOptions(Ids, total=False):
    audience: Literal['user', 'team'] | None
    """The user's own, or the team's."""
    kind: Literal['scene_blocks', 'persona'] | None
    limit: int
    """Default: 20."""
    before: int | None
    """Only backups before this event."""


class BackupList(TypedDict):
    backups: list[BackupItem]
    next_before: int | None


class BackupItem(TypedDict):
    audience: Literal['user', 'team']
    user_id: NotRequired[str]
    kind: Literal['scene_blocks', 'persona']
    index: int
    at: str
    event: int
    cause: str
    files: int


class RestoreBackupOptions(WriteOptions, total=False):
    dry_run: bool
    """Show what would change, and change nothing. Default: false."""
    expected_preview: str | None
    """The `preview` of a dry run. If anything else would be done, it is 409."""
    audience: Literal['user', 'team'] | None
    """The user's own, or the team's."""
    kind: Literal['scene_blocks', 'persona']
    """Default: scene_blocks."""


class RestoredBackup(TypedDict):
    changes: list[ChangeItem]
    changed: int
    diff: str
    left: list[LeftItem]
    dry_run: bool
    preview: str | None
    undo_id: str | None
    undo_index: int | None


class AddMessagesOptions(WriteOptions, total=False):
    audience: Literal['user', 'team'] | None
    """The user's own, or the team's."""
    metadata: dict[str, str | int | float | bool | None] | None
    """Flat labels, for `where` to select by."""


class Said(TypedDict):
    metadata: NotRequired[dict[str, str | int | float | bool | None] | None]
    """Flat labels, for `where` to select by."""
    role: Literal['user', 'assistant']
    content: str | list[str | dict[str, Any]]
    timestamp: NotRequired[datetime | str | None]
    """When it was said, in the speaker's zone."""
    recorded_at: NotRequired[datetime | str | None]
    """When it was recorded; by default, now."""


class ProviderItem(TypedDict, total=False):
    role: Literal['user', 'assistant', 'tool', 'function', 'system', 'developer']
    type: str | None
    content: Any
    tool_calls: Any
    tool_call_id: str


class Accepted(TypedDict):
    accepted_ids: list[str]
    accepted_versions: list[str]
    total_count: int
    skipped_count: int


class AroundOptions(ReadOptions, total=False):
    reach: int
    """How many on each side. Default: 10."""


class Excerpt(TypedDict):
    messages: list[MessageItem]
    has_earlier: bool
    has_later: bool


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
    metadata: NotRequired[dict[str, str | int | float | bool]]


class CountMessagesOptions(ReadOptions, total=False):
    time_start: datetime | str | None
    time_end: datetime | str | None
    where: dict[str, str | int | float | bool | list[str | int | float | bool]] | None
    """The metadata to have. A list means any of its values."""


class DeleteMessagesOptions(WriteOptions, total=False):
    dry_run: bool
    """Show what would change, and change nothing. Default: false."""
    expected_preview: str | None
    """The `preview` of a dry run. If anything else would be done, it is 409."""
    message_ids: list[str] | None
    session_ids: list[str] | None


class Deleted(TypedDict):
    deleted_count: int
    preview: NotRequired[str]


class ListDeletedOptions(Ids, total=False):
    limit: int
    """Default: 20."""
    offset: int
    """Default: 0."""
    text: str
    """Only those that hold it, in any case."""


class DeletedMessages(TypedDict):
    messages: list[MessageItem]
    has_more: bool


class KeyedMessage(TypedDict):
    key: str
    """Unique among the user's messages, and not made from its text."""
    role: Literal['user', 'assistant']
    content: str
    timestamp: NotRequired[datetime | str | None]


class Imported(TypedDict):
    accepted_ids: list[str]


class QueryMessagesOptions(ReadOptions, total=False):
    limit: int
    """Default: 20."""
    offset: int
    """Default: 0."""
    time_start: datetime | str | None
    time_end: datetime | str | None
    where: dict[str, str | int | float | bool | list[str | int | float | bool]] | None
    """The metadata to have. A list means any of its values."""


class MessagePage(TypedDict):
    messages: list[MessageItem]
    total: int


class RestoreMessagesOptions(WriteOptions, total=False):
    dry_run: bool
    """Show what would change, and change nothing. Default: false."""
    expected_preview: str | None
    """The `preview` of a dry run. If anything else would be done, it is 409."""
    message_ids: list[str] | None
    session_ids: list[str] | None


class Restored(TypedDict):
    changes: list[ChangeItem]
    changed: int
    diff: str
    left: list[LeftItem]
    dry_run: bool
    preview: str | None
    undo_id: str | None


class SearchMessagesOptions(ReadOptions, total=False):
    limit: int
    """Default: 5."""
    time_start: datetime | str | None
    time_end: datetime | str | None
    where: dict[str, str | int | float | bool | list[str | int | float | bool]] | None
    """The metadata to have. A list means any of its values."""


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
    metadata: NotRequired[dict[str, str | int | float | bool]]
    score: float


class BlameDocumentOptions(ReadOptions, total=False):
    audience: Literal['user', 'team'] | None
    """The user's own, or the team's."""
    version: int | None


class Blame(TypedDict):
    atoms: list[SourceAtom]
    messages: list[SourceMessage]
    abridged: bool
    path: str
    version: int
    summary: BlameLine | None
    lines: list[BlameLine]


class BlameLine(TypedDict):
    text: str
    line_id: int | None
    path: str | None
    scene_id: int | None
    version: int | None
    event: int | None
    at: str | None
    actor: str | None
    cause: str | None
    by_person: bool
    atom_ids: list[str]
    message_ids: list[str]


class CompareOptions(Ids, total=False):
    audience: Literal['user', 'team'] | None
    """The user's own, or the team's."""
    from_version: int | None
    to_version: int | None
    from_as_of: int | datetime | str | None
    """A time or an event number."""
    to_as_of: int | datetime | str | None
    """A time or an event number."""
    from_event: int | None
    """The `event` of a revision in its history."""
    to_event: int | None
    """The `event` of a revision in its history."""


class ListRevisionsOptions(ReadOptions, total=False):
    audience: Literal['user', 'team'] | None
    """The user's own, or the team's."""
    limit: int
    """Default: 100."""
    before: int | None
    """Only revisions before this event."""


class History(TypedDict):
    audience: Literal['user', 'team']
    user_id: NotRequired[str]
    scene_id: int
    revisions: list[RevisionItem]
    next_before: int | None


class RevisionItem(TypedDict):
    event: int
    at: str
    actor: str
    cause: str
    reverts: str | None
    scene_id: int
    version: int
    path: str
    change: Literal['created', 'written', 'renamed', 'merged', 'removed']
    successor: str | None
    merged_from: list[str]


class ReadDocumentOptions(ReadOptions, total=False):
    audience: Literal['user', 'team'] | None
    """The user's own, or the team's."""
    version: int | None
    """An earlier one needs the audit permission."""


class Content(TypedDict):
    content: str | None
    created_at: str | None
    updated_at: str | None
    version: NotRequired[int]
    team_id: NotRequired[str]
    agent_id: NotRequired[str]
    audience: NotRequired[Literal['user', 'team']]
    user_id: NotRequired[str]


class RestorePersonaOptions(WriteOptions, total=False):
    dry_run: bool
    """Show what would change, and change nothing. Default: false."""
    expected_preview: str | None
    """The `preview` of a dry run. If anything else would be done, it is 409."""
    audience: Literal['user', 'team'] | None
    """The user's own, or the team's."""
    expected_version: int | None


class WritePersonaOptions(WriteOptions, total=False):
    audience: Literal['user', 'team'] | None
    """The user's own, or the team's."""
    expected_version: int | None


class Written(TypedDict):
    team_id: NotRequired[str]
    agent_id: str
    audience: Literal['user', 'team']
    user_id: NotRequired[str]
    version: int
    updated_at: str


class EraseOptions(Ids, total=False):
    dry_run: bool
    """Show what would change, and change nothing. Default: false."""
    expected_preview: str | None
    """The `preview` of a dry run. If anything else would be done, it is 409."""
    message_ids: list[str] | None
    session_ids: list[str] | None
    atom_ids: list[str] | None
    text: str | None
    """Whatever holds these words, in any case, spacing and punctuation."""
    whole_user: bool
    """All of `user_id`, which must be given. Default: false."""
    include_other_profiles: bool
    """With `whole_user`: erase the user in `other_profiles` too. Default: false."""
    idempotency_key: str | None
    """Not kept: erasing twice does no harm."""


class ErasureReport(TypedDict):
    event: int | None
    messages: int
    atoms: int
    scene_lines: int
    persona_lines: int
    model_answers: int
    queries: int
    texts: int
    file_lines: int
    scenes_changed: int
    unjudged_scenes: list[str]
    unjudged_persona: bool
    unjudged_files: list[UnjudgedFile]
    source_message_ids: list[str]
    not_found: list[str]
    ids_remaining: Remaining
    samples: list[str]
    similar_words: list[str]
    dry_run: bool
    preview: str
    other_profiles: list[OtherProfile]


class UnjudgedFile(TypedDict):
    path: str
    lines: list[int]


class Remaining(TypedDict):
    user_ids: list[str]
    session_ids: list[str]
    message_ids: int
    atom_ids: int


class OtherProfile(TypedDict):
    team_id: NotRequired[str]
    agent_id: str
    erasure: NotRequired[ProfileErasure]


class ProfileErasure(TypedDict):
    event: int | None
    messages: int
    atoms: int
    scene_lines: int
    persona_lines: int
    model_answers: int
    queries: int
    texts: int
    file_lines: int
    scenes_changed: int
    unjudged_scenes: list[str]
    unjudged_persona: bool
    unjudged_files: list[UnjudgedFile]
    source_message_ids: list[str]
    not_found: list[str]
    ids_remaining: Remaining
    samples: list[str]
    similar_words: list[str]


class FindUserOptions(TypedDict, total=False): ...


class UserProfiles(TypedDict):
    profiles: list[Owner]
    erased_in: int


class Owner(TypedDict):
    team_id: NotRequired[str]
    agent_id: str


class ListEventsOptions(Ids, total=False):
    time_start: datetime | str | None
    time_end: datetime | str | None
    after: int
    """Start after this event number. Default: 0."""
    before: int | None
    """End before this event number."""
    limit: int
    """Default: 100."""
    newest: bool
    """Give the last events that match, not the first. Default: false."""
    type: str | None
    """Such as `scene.written`, or `scene` for all of its kind."""
    actor: str | None
    """A key's name or id, or such as `pipeline`."""
    run_id: str | None
    """Or the id of a request that changed something."""
    path: str | None
    """Only this scene's, across renames."""


class EventList(TypedDict):
    events: list[EventItem]
    next_after: int | None
    next_before: int | None
    head: int


class EventItem(TypedDict):
    number: int
    type: str
    at: str
    actor: str
    cause: str
    data: dict[str, Any]


class AskPositionOptions(ReadOptions, total=False):
    scene_id: int | None
    """Count only this document's changes."""


class LogPosition(TypedDict):
    event: int
    at: str | None
    head: int
    previous: int | None
    earlier: int | None
    later: int | None


class ReadFeedOptions(TypedDict, total=False):
    cursor: str | None
    """The last `next_cursor`, or an event's `cursor`."""
    start: Literal['beginning', 'now']
    """If there is no cursor. Default: beginning."""
    back: int
    """With `start` now: begin so many moves of any profile earlier. Default: 0."""
    limit: int
    """Default: 100."""
    all_instances: bool
    """Every instance that the key covers. Default: false."""


class FeedPage(TypedDict):
    events: list[FeedEvent]
    start_cursor: str
    next_cursor: str
    has_more: bool


class FeedEvent(TypedDict):
    number: int
    type: str
    at: str
    actor: str
    cause: str
    data: dict[str, Any]
    team_id: str | None
    user_id: str | None
    agent_id: str
    instance: str
    cursor: str


class FileContent(TypedDict):
    path: str
    content: str
    version: int | None
    audience: Literal['user', 'team'] | None


class WriteFileOptions(WriteOptions, total=False):
    audience: Literal['user', 'team'] | None
    """The user's own, or the team's."""
    closed: bool | None
    """No run changes it. By default, as it was."""
    expected_version: int | None
    """0 if the file must be new."""


class DocumentSaved(TypedDict):
    team_id: NotRequired[str]
    agent_id: str
    audience: Literal['user', 'team']
    user_id: NotRequired[str]
    version: int
    updated_at: str
    path: str


class ListInjectionsOptions(Ids, total=False):
    time_start: datetime | str | None
    time_end: datetime | str | None
    message_id: str | None
    """Blocks that quote it, and those that the proxy showed in its turn."""
    atom_id: str | None
    """Blocks that show it, or a line that cites it."""
    path: str | None
    """Blocks with that scene, or `persona.md`."""
    pin: int | None
    """Only this block, with its `origins`."""
    after: int
    """Go on after this `pin`. Default: 0."""
    time_order: Literal['asc', 'desc']
    """Default: asc."""
    limit: int
    """Default: 20."""


class Injections(TypedDict):
    injections: list[Injection]
    next_after: int | None
    expired_before: str | None


class Injection(TypedDict):
    pin: int
    at: str
    door: Literal['recall', 'search', 'mcp', 'proxy']
    actor: str
    request_id: str
    user_id: str
    session_id: str
    query: str | None
    context: str
    documents: list[InjectedDocument]
    atom_ids: list[str]
    erased_lines: int
    requests: int
    last_used_at: str | None
    message_ids: list[str]
    origins: NotRequired[list[LineOrigin]]


class InjectedDocument(TypedDict):
    path: str | None
    version: int
    abridged: bool


class LineOrigin(TypedDict):
    line: int
    kind: Literal['atom', 'message', 'line']
    id: str | int


class CreateKeyOptions(TypedDict, total=False):
    instance: str | None
    """Without it, the key reaches every instance."""
    team_id: str | None
    agent_id: str | None
    user_id: str | None
    expires_at: datetime | str | None
    """From then on, the key gets 401."""
    requests_per_minute: int | None
    """Beyond this rate, the key gets 429."""


class NewKey(TypedDict):
    id: str
    name: str
    actor: str
    allow: list[Literal['read', 'write', 'audit', 'metrics', 'admin']]
    instance: str | None
    team_id: str | None
    agent_id: str | None
    user_id: str | None
    requests_per_minute: int | None
    created_at: str
    expires_at: str | None
    revoked_at: str | None
    key: str


class ListKeysOptions(TypedDict, total=False):
    query: str
    """Words that its name, id and bindings must hold, in any case."""
    after: str | None
    """Start after the key with this id."""
    limit: int | None
    """All, if not given."""


class KeyList(TypedDict):
    keys: list[KeyItem]
    next_after: str | None


class KeyItem(TypedDict):
    id: str
    name: str
    actor: str
    allow: list[Literal['read', 'write', 'audit', 'metrics', 'admin']]
    instance: str | None
    team_id: str | None
    agent_id: str | None
    user_id: str | None
    requests_per_minute: int | None
    created_at: str
    expires_at: str | None
    revoked_at: str | None


class RevokeKeyOptions(TypedDict, total=False): ...


class GenerateAtomsOptions(Ids, total=False):
    wait: bool
    """If false, answer at once, while the run goes on. Default: true."""
    reextract: bool
    """Also read the old messages again, and supersede their atoms. Default: false."""


class Generated(TypedDict):
    run_id: str
    status: Literal['running', 'completed', 'skipped', 'failed'] | Literal['queued']
    error: str | None


class GenerateScenesOptions(Ids, total=False):
    wait: bool
    """If false, answer at once, while the run goes on. Default: true."""
    dry_run: bool
    """Return the changes instead of making them. Default: false."""


class GeneratedScenes(TypedDict):
    run_id: str
    status: Literal['running', 'completed', 'skipped', 'failed'] | Literal['queued']
    error: str | None
    changes: list[SceneChange] | None
    more: bool


class SceneChange(TypedDict):
    path: str
    change: Literal['created', 'updated', 'removed']
    renamed_from: str | None
    summary: str
    diff: str


class L2Schedule(TypedDict):
    armed: bool
    running: bool
    next_fire_at: str | None
    next_fire_in_seconds: float | None
    reason: str
    now: str
    delay: L2Wait
    min_interval: L2Wait
    heartbeat: L2Wait
    idle: L2Wait


class L2Wait(TypedDict):
    seconds: float
    since: str | None
    until: str | None


class TimerInfo(TypedDict):
    armed: bool
    running: bool
    next_fire_at: str | None
    next_fire_in_seconds: float | None
    reason: str


class GenerateOptions(Ids, total=False):
    wait: bool
    """If false, answer at once, while the run goes on. Default: true."""


class GetGenerationOptions(TypedDict, total=False):
    log_id: str | None
    memory_id: str | None
    """An id from `output_refs`; it needs `layer`."""
    layer: Literal['l1', 'l2', 'l3'] | None


class GenerationLog(TypedDict):
    schema_version: Literal[1]
    log_id: str
    generation_id: str
    instance_id: str
    layer: Literal['l1', 'l2', 'l3']
    status: Literal['succeeded', 'failed']
    team_id: NotRequired[str]
    agent_id: str
    user_id: NotRequired[str]
    session_id: NotRequired[str]
    task_id: NotRequired[str]
    prompt: PromptRef
    anchor_memory_id: NotRequired[str]
    input_refs: list[Ref]
    output_refs: list[Ref]
    removed_refs: list[Ref]
    extractor: str
    model: NotRequired[str]
    prompt_mode: str
    started_at_ms: int
    finished_at_ms: int
    latency_ms: int
    error_code: NotRequired[str]
    error_message: NotRequired[str]


class PromptRef(TypedDict):
    memory_prompt_id: str
    version: int
    source: str
    prompt_sha256: str


class Ref(TypedDict):
    layer: Literal['l0'] | Literal['l1', 'l2', 'l3']
    record_id: str


class ListGenerationsOptions(TypedDict, total=False):
    start_time: datetime | str | None
    """With `end_time`; at most 90 days before it."""
    end_time: datetime | str | None
    layer: Literal['l1', 'l2', 'l3'] | None
    status: Literal['succeeded', 'failed'] | None
    limit: int
    """Default: 20."""
    cursor: str | None


class GenerationList(TypedDict):
    items: list[GenerationItem]
    next_cursor: NotRequired[str]


class GenerationItem(TypedDict):
    log_id: str
    layer: Literal['l1', 'l2', 'l3']
    status: Literal['succeeded', 'failed']
    anchor_memory_id: NotRequired[str]
    finished_at_ms: int
    size: int
    key: str


class CreatePromptOptions(TypedDict, total=False):
    idempotency_key: str | None
    """A retry with the same key stores nothing new and gets the same answer."""


class PromptCreated(TypedDict):
    memory_prompt_id: str
    version: int
    created_at_ms: int


class DeletePromptsOptions(TypedDict, total=False):
    idempotency_key: str | None
    """A retry with the same key stores nothing new and gets the same answer."""


class DeletedPrompts(TypedDict):
    deleted_prompt_ids: list[str]
    cleared_settings: ClearedSettings


class ClearedSettings(TypedDict):
    instance: int
    team: int
    agent: int


class GetPromptsOptions(TypedDict, total=False):
    limit: int
    """Default: 20."""
    offset: int
    """Default: 0."""
    time_order: Literal['desc', 'asc']
    """Default: desc."""
    memory_prompt_id: str | None
    team_id: str | None
    agent_id: str | None
    layer: Literal['l1', 'l2', 'l3'] | None


class PromptItem(TypedDict):
    memory_prompt_id: str
    name: str
    layer: Literal['l1', 'l2', 'l3']
    prompt: str
    version: int
    status: Literal['active']
    created_by: str
    updated_by: str
    created_at_ms: int
    updated_at_ms: int


class PromptInEffect(TypedDict):
    memory_prompt_id: str
    prompt: str
    layer: Literal['l1', 'l2', 'l3']
    version: int
    source: Literal['instance', 'team', 'agent'] | Literal['system']


class PromptList(TypedDict):
    items: list[PromptItem]


class ListSettingChangesOptions(TypedDict, total=False):
    start_time: datetime | str | None
    """With `end_time`; at most 90 days before it."""
    end_time: datetime | str | None
    limit: int
    """Default: 20."""
    offset: int
    """Default: 0."""
    time_order: Literal['desc', 'asc']
    """Default: desc."""
    memory_prompt_id: str | None
    team_id: str | None
    agent_id: str | None
    action: Literal['apply', 'replace', 'clear'] | None


class SettingChangeList(TypedDict):
    items: list[SettingChange]


class SettingChange(TypedDict):
    target_type: Literal['instance', 'team', 'agent']
    team_id: NotRequired[str]
    agent_id: NotRequired[str]
    layer: Literal['l1', 'l2', 'l3']
    setting_log_id: str
    action: Literal['apply', 'replace', 'clear']
    reason: Literal['explicit', 'prompt_deleted']
    before_memory_prompt_id: NotRequired[str]
    after_memory_prompt_id: NotRequired[str]
    operator_id: str
    operated_at_ms: int


class SetPromptOptions(TypedDict, total=False):
    idempotency_key: str | None
    """A retry with the same key stores nothing new and gets the same answer."""
    memory_prompt_id: str | None
    team_id: str | None
    """Without it, the whole instance."""
    agent_ids: list[str] | None


class Affected(TypedDict):
    affected: int


class ListSettingsOptions(TypedDict, total=False):
    limit: int
    """Default: 20."""
    offset: int
    """Default: 0."""
    time_order: Literal['desc', 'asc']
    """Default: desc."""
    memory_prompt_id: str | None
    team_id: str | None
    agent_id: str | None
    target_type: Literal['instance', 'team', 'agent'] | None
    layer: Literal['l1', 'l2', 'l3'] | None


class SettingList(TypedDict):
    items: list[SettingItem]


class SettingItem(TypedDict):
    target_type: Literal['instance', 'team', 'agent']
    team_id: NotRequired[str]
    agent_id: NotRequired[str]
    layer: Literal['l1', 'l2', 'l3']
    setting_id: str
    memory_prompt_id: str
    updated_by: str
    updated_at_ms: int


class UpdatePromptOptions(TypedDict, total=False):
    idempotency_key: str | None
    """A retry with the same key stores nothing new and gets the same answer."""
    name: str | None
    prompt: str | None


class PromptUpdated(TypedDict):
    memory_prompt_id: str
    version: int
    updated_at_ms: int


class AskPipelineOptions(TypedDict, total=False): ...


class PipelineStatus(TypedDict):
    l1: LayerStatus
    l2: LayerStatus
    l3: LayerStatus


class LayerStatus(TypedDict):
    queued: int
    running: int
    queued_sessions: list[str]
    running_sessions: list[str]
    idle: bool


class ProfileStatus(TypedDict):
    team_id: str | None
    user_id: str | None
    agent_id: str
    events: int
    active_at: str | None
    next_l2_at: str | None
    running: list[Literal['l1', 'l2', 'l3']]
    failing: list[Failing]
    queued_messages: int
    parked_messages: int
    parked_atoms: int
    problem: str | None
    sharing: Literal['private', 'team'] | None


class Failing(TypedDict):
    layer: Literal['l1', 'l2', 'l3']
    failures: int
    fault: Literal['endpoint', 'input', 'interrupted'] | None
    retry_at: str | None


class ListProfilesOptions(TypedDict, total=False):
    limit: int
    """Default: 20."""
    offset: int
    """Default: 0."""
    query: str
    """Words that the ids of team, agent and one user must hold, in any case."""
    in_trouble: bool
    """Only those with a failure or parked input. Default: false."""


class ProfileList(TypedDict):
    profiles: list[ProfileItem]
    total: int
    total_events: int
    total_in_trouble: int
    activity: list[int]
    first_day: str
    instances: list[str]
    paused: list[Paused]


class ProfileItem(TypedDict):
    team_id: str | None
    user_id: str | None
    agent_id: str
    events: int
    active_at: str | None
    next_l2_at: str | None
    running: list[Literal['l1', 'l2', 'l3']]
    failing: list[Failing]
    queued_messages: int
    parked_messages: int
    parked_atoms: int
    problem: str | None
    sharing: Literal['private', 'team'] | None
    messages: int
    atoms: int
    scenes: int
    activity: list[int]


class Paused(TypedDict):
    layers: list[Literal['l1', 'l2', 'l3']]
    reason: str
    failures: int
    since: str
    retry_at: str


class SetProfileOptions(WriteOptions, total=False):
    dry_run: bool
    """Show what would change, and change nothing. Default: false."""
    expected_preview: str | None
    """The `preview` of a dry run. If anything else would be done, it is 409."""
    include_past: bool
    """With `team`: also what was said before. Default: false."""


class ProfileSet(TypedDict):
    sharing: Literal['private', 'team']
    atoms_changed: int
    atoms: NotRequired[list[AtomItem]]
    preview: NotRequired[str]


class RecallOptions(ReadOptions, total=False):
    valid_at: datetime | str | None
    """Give what held then; by default, now."""
    where: dict[str, str | int | float | bool | list[str | int | float | bool]] | None
    """The metadata to have. A list means any of its values."""
    budget_chars: int | None
    """By default, `recall.budgetChars`."""
    layers: list[Literal['persona', 'scenes', 'atoms', 'messages']] | None
    """By default, all."""
    limit: int | None
    """The most atoms, and the most messages. By default, as many as fit."""
    held: str
    """Text that the prompt has already. It is not given again."""
    explain: bool
    """Say why each line is there, and what just missed. Default: false."""


class Recalled(TypedDict):
    context: str
    persona: RecalledDocument | None
    scenes: list[RecalledScene]
    atom_ids: list[str]
    message_ids: list[str]
    explanation: NotRequired[Explanation]


class RecalledDocument(TypedDict):
    version: int
    abridged: bool
    audience: Literal['user', 'team']


class RecalledScene(TypedDict):
    version: int
    abridged: bool
    audience: Literal['user', 'team']
    path: str


class Explanation(TypedDict):
    included: list[Included]
    missed: list[Missed]


class Included(TypedDict):
    text: str
    layer: Literal['persona', 'scenes', 'atoms', 'messages']
    id: str | None
    path: str | None
    outdated: bool
    words: list[str]
    worth: float
    why: Literal['rule', 'persona', 'trait', 'match', 'heading', 'period', 'context', 'recent', 'filler']


class Missed(TypedDict):
    text: str
    layer: Literal['persona', 'scenes', 'atoms', 'messages']
    id: str | None
    path: str | None
    outdated: bool
    words: list[str]
    worth: float
    why_not: Literal['no room', 'too weak', 'over the limit', 'repeat', 'held']


class RememberOptions(WriteOptions, total=False):
    audience: Literal['user', 'team'] | None
    """The user's own, or the team's."""
    valid_from: datetime | str | None
    """When it began to hold."""
    valid_until: datetime | str | None
    """When it stops holding."""
    replaces: list[str]
    """Atoms that end where this one begins."""
    metadata: dict[str, str | int | float | bool | None] | None
    """Flat labels, for `where` to select by."""
    kind: Literal['fact', 'preference', 'rule', 'event']
    """Default: fact."""


class Remembered(TypedDict):
    atom_id: str
    created: bool
    audience: Literal['user', 'team']
    redacted: bool


class ListReportsOptions(TypedDict, total=False): ...


class ReportList(TypedDict):
    reports: list[ReportItem]


class ReportItem(TypedDict):
    name: str
    description: str
    columns: list[str]


class RunReportOptions(TypedDict, total=False):
    all_instances: bool
    """Every instance that the key covers. Default: false."""
    team_id: str | None
    """Only this team."""
    agent_id: str | None
    """Only this agent."""
    user_id: str | None
    """Only what this user may see; without team_id, their own profiles."""
    days: float
    """How far to look back. Default: 30."""
    limit: int
    """Default: 100."""
    input_price: float | None
    output_price: float | None


class ReportResult(TypedDict):
    name: str
    description: str
    columns: list[str]
    rows: list[dict[str, Any]]
    has_more: bool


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
    next_after: int | None


class RunInput(TypedDict):
    messages: list[MessageItem]
    atoms: list[AtomItem]
    scenes: list[SceneRead]
    has_more: bool


class SceneRead(TypedDict):
    scene_id: int
    path: str
    version: int


class ListRunsOptions(ReadOptions, total=False):
    limit: int
    """Default: 20."""
    offset: int
    """Default: 0."""
    layer: Literal['l1', 'l2', 'l3'] | None
    status: Literal['running', 'completed', 'skipped', 'failed'] | None


class RunList(TypedDict):
    runs: list[RunItem]
    parked: dict[str, list[str]]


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


class RetryOptions(Ids, total=False):
    wait: bool
    """If false, answer at once, while the run goes on. Default: true."""
    layer: Literal['l1', 'l2', 'l3'] | None
    run_id: str | None


class Retried(TypedDict):
    run_id: str | None
    status: Literal['running', 'completed', 'skipped', 'failed'] | Literal['queued']
    error: str | None
    unparked: int


class UndoOptions(WriteOptions, total=False):
    dry_run: bool
    """Show what would change, and change nothing. Default: false."""
    expected_preview: str | None
    """The `preview` of a dry run. If anything else would be done, it is 409."""


class BlameSceneOptions(ReadOptions, total=False):
    audience: Literal['user', 'team'] | None
    """The user's own, or the team's."""
    version: int | None
    scene_id: int | None
    """Instead of `path`. It outlasts renames."""


class ListScenesOptions(ReadOptions, total=False):
    audience: Literal['user', 'team'] | None
    """The user's own, or the team's."""
    where: dict[str, str | int | float | bool | list[str | int | float | bool]] | None
    """The metadata to have. A list means any of its values."""
    path_prefix: str
    """A folder; by default, all scenes."""


class CreateSceneOptions(WriteOptions, total=False):
    audience: Literal['user', 'team'] | None
    """The user's own, or the team's."""
    closed: bool | None
    """No run changes it. By default, as it was."""
    summary: str | None


class SceneSaved(TypedDict):
    team_id: NotRequired[str]
    agent_id: str
    audience: Literal['user', 'team']
    user_id: NotRequired[str]
    version: int
    updated_at: str
    path: str
    scene_id: int


class CompareSceneOptions(Ids, total=False):
    audience: Literal['user', 'team'] | None
    """The user's own, or the team's."""
    from_version: int | None
    to_version: int | None
    from_as_of: int | datetime | str | None
    """A time or an event number."""
    to_as_of: int | datetime | str | None
    """A time or an event number."""
    from_event: int | None
    """The `event` of a revision in its history."""
    to_event: int | None
    """The `event` of a revision in its history."""
    scene_id: int | None
    """Instead of `path`. It outlasts renames."""


class ListSceneRevisionsOptions(ReadOptions, total=False):
    audience: Literal['user', 'team'] | None
    """The user's own, or the team's."""
    limit: int
    """Default: 100."""
    before: int | None
    """Only revisions before this event."""
    scene_id: int | None
    """Instead of `path`. It outlasts renames."""


class SceneList(TypedDict):
    entries: list[SceneEntry]
    total: int


class SceneEntry(TypedDict):
    team_id: NotRequired[str]
    agent_id: str
    audience: Literal['user', 'team']
    user_id: NotRequired[str]
    scene_id: int | None
    path: str
    filename: str
    title: str
    summary: str
    heat: int
    closed: bool
    version: int
    created_at: str
    updated_at: str


class ReadSceneOptions(ReadOptions, total=False):
    audience: Literal['user', 'team'] | None
    """The user's own, or the team's."""
    version: int | None
    """An earlier one needs the audit permission."""
    scene_id: int | None
    """Instead of `path`. It outlasts renames."""


class SceneContent(TypedDict):
    content: str | None
    created_at: str | None
    updated_at: str | None
    version: NotRequired[int]
    team_id: NotRequired[str]
    agent_id: NotRequired[str]
    audience: NotRequired[Literal['user', 'team']]
    user_id: NotRequired[str]
    path: str
    scene_id: NotRequired[int]
    closed: NotRequired[bool]


class RestoreSceneOptions(WriteOptions, total=False):
    dry_run: bool
    """Show what would change, and change nothing. Default: false."""
    expected_preview: str | None
    """The `preview` of a dry run. If anything else would be done, it is 409."""
    version: int | None
    """By default, the last before its removal."""
    expected_version: int | None
    audience: Literal['user', 'team'] | None
    """The user's own, or the team's."""
    scene_id: int | None
    """Instead of `path`. It outlasts renames."""
    event: int | None
    """Instead of `version`: that of a revision."""


class RemoveSceneOptions(WriteOptions, total=False):
    audience: Literal['user', 'team'] | None
    """The user's own, or the team's."""
    scene_id: int | None
    """Instead of `path`. It outlasts renames."""
    expected_version: int | None


class SearchScenesOptions(ReadOptions, total=False):
    limit: int
    """Default: 5."""
    audience: Literal['user', 'team'] | None
    """The user's own, or the team's."""
    where: dict[str, str | int | float | bool | list[str | int | float | bool]] | None
    """The metadata to have. A list means any of its values."""
    path_prefix: str
    """A folder; by default, all scenes."""


class SceneHits(TypedDict):
    entries: list[SceneHit]


class SceneHit(TypedDict):
    audience: Literal['user', 'team']
    user_id: NotRequired[str]
    scene_id: int
    path: str
    title: str
    summary: str
    heat: int
    closed: bool
    version: int
    updated_at: str
    score: float
    lines: list[MatchingLine]


class MatchingLine(TypedDict):
    line: int
    text: str


class SetSceneOptions(WriteOptions, total=False):
    audience: Literal['user', 'team'] | None
    """The user's own, or the team's."""
    scene_id: int | None
    """Instead of `path`. It outlasts renames."""
    expected_version: int | None


class WriteSceneOptions(WriteOptions, total=False):
    audience: Literal['user', 'team'] | None
    """The user's own, or the team's."""
    closed: bool | None
    """No run changes it. By default, as it was."""
    scene_id: int | None
    """Instead of `path`. It outlasts renames."""
    summary: str | None
    expected_version: int | None


class FindImpactOptions(Ids, total=False):
    time_start: datetime | str | None
    time_end: datetime | str | None
    actor: str | None
    """A key's name or id, or `file` or `import`."""
    atom_id: str | None
    message_id: str | None
    line_id: int | None
    """As `blame` gives it."""
    limit: int
    """Of each list. Default: 100."""
    offset: int
    """Default: 0."""


class Touched(TypedDict):
    atoms: list[SourceAtom]
    messages: list[SourceMessage]
    abridged: bool
    lines: list[DerivedLine]
    prompts: list[CarryingPrompt]
    totals: ImpactTotals


class CarryingPrompt(TypedDict):
    pin: int
    at: str
    door: Literal['recall', 'search', 'mcp', 'proxy']
    actor: str
    user_id: str
    session_id: str


class ImpactTotals(TypedDict):
    messages: int
    atoms: int
    lines: int
    prompts: int


class UndoSourceOptions(WriteOptions, total=False):
    time_start: datetime | str | None
    time_end: datetime | str | None
    dry_run: bool
    """Show what would change, and change nothing. Default: false."""
    expected_preview: str | None
    """The `preview` of a dry run. If anything else would be done, it is 409."""
    actor: str | None
    """A key's name or id, or `file` or `import`."""


class AskStatusOptions(TypedDict, total=False):
    limit: int
    """How many profiles to list, those in trouble first. Default: 20."""
    offset: int
    """Default: 0."""
    check: bool
    """Try the configured models. It needs an admin key. Default: false."""


class ServerStatus(TypedDict):
    health: Health
    storage: str | None
    typed_files: list[TypedFile]
    extractor: str
    extraction_enabled: bool
    total_profiles: int
    total_events: int
    profiles: list[ProfileStatus]
    unshared_profiles: list[ProfileIds]
    tokens: Tokens | None
    checks: list[Checked] | None
    scrub_due_since: str | None
    webhooks: list[WebhookItem]


class Health(TypedDict):
    status: Literal['ok', 'degraded']
    version: str
    uptime: int
    stores: dict[str, bool]
    services: dict[str, Any]


class TypedFile(TypedDict):
    team_id: str | None
    user_id: str | None
    agent_id: str
    path: str
    note: str


class ProfileIds(TypedDict):
    team_id: str | None
    user_id: str | None
    agent_id: str


class Tokens(TypedDict):
    today: int
    budget: int | None


class Checked(TypedDict):
    name: str
    problem: str | None


class WebhookItem(TypedDict):
    id: str
    url: str
    types: list[str]
    instance: str | None
    team_id: str | None
    agent_id: str | None
    user_id: str | None
    key_id: str
    created_at: str
    state: Literal['ok', 'failing', 'stopped']
    error: str | None
    failures: int
    retry_at: str | None
    lag_seconds: int
    delivered: int
    delivered_at: str | None


class ListUsersOptions(Ids, total=False):
    query: str
    """Only those whose id holds it, in any case."""
    after: str | None
    """Start after this user."""
    limit: int
    """Default: 100."""


class UserList(TypedDict):
    user_ids: list[str]
    next_after: str | None


class VerifyOptions(Ids, total=False):
    against: list[str]
    """Earlier checkpoints, which the log must continue. An item may also be the whole output of `memory-es verify`; those of other profiles are left aside."""


class ProfileVerification(TypedDict):
    ok: bool
    events: int
    first_bad_event: int | None
    problem: str | None
    checkpoint: str | None
    against: int


class CreateWebhookOptions(TypedDict, total=False):
    types: list[str]
    """Types of event, or groups such as `run.*`; else all."""
    start: Literal['now', 'beginning']
    """Default: now."""
    instance: str | None
    """Without it, the events of every instance."""
    team_id: str | None
    agent_id: str | None
    user_id: str | None


class NewWebhook(TypedDict):
    id: str
    url: str
    types: list[str]
    instance: str | None
    team_id: str | None
    agent_id: str | None
    user_id: str | None
    key_id: str
    created_at: str
    state: Literal['ok', 'failing', 'stopped']
    error: str | None
    failures: int
    retry_at: str | None
    lag_seconds: int
    delivered: int
    delivered_at: str | None
    secret: str


class DeleteWebhookOptions(TypedDict, total=False): ...


class ListWebhooksOptions(TypedDict, total=False): ...


class WebhookList(TypedDict):
    webhooks: list[WebhookItem]


class RetryWebhookOptions(TypedDict, total=False):
    skip: bool
    """Give up the event that fails, and go on with the next. Default: false."""
