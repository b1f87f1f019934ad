# Written by scripts/generate_clients.py. Do not edit.
# fmt: off
# ruff: noqa
# mypy: disable-error-code="no-any-return"
from __future__ import annotations

from collections.abc import AsyncIterator, Iterator
from datetime import datetime
from typing import Any, Literal, Unpack

from memory_es.client.connection import Asynchronous, Blocking
from memory_es.client.generated import types as t


class MemoryClient(Blocking):
    """A memory-es server. Threads may share one client."""

    def early_capture(self, user_content: str, assistant_content: str, session_key: str, **options: Unpack[t.CaptureOptions]) -> t.Captured:
        """Store a turn. Of a history in `messages`, what was sent before is skipped."""
        return self._call('/capture', {'user_content': user_content, 'assistant_content': assistant_content, 'session_key': session_key, **options})

    def early_recall(self, query: str, session_key: str, **options: Unpack[t.Ids]) -> t.EarlyRecalled:
        """The block of `/v3/recall` with the default budget. `memory_count` counts its atoms."""
        return self._call('/recall', {'query': query, 'session_key': session_key, **options})

    def early_search_conversations(self, query: str, **options: Unpack[t.EarlySearchMessagesOptions]) -> t.Results:
        """Find messages, as one readable text, less what no longer holds."""
        return self._call('/search/conversations', {'query': query, **options})

    def early_search_memories(self, query: str, **options: Unpack[t.EarlySearchAtomsOptions]) -> t.Results:
        """Find atoms that hold, as one readable text. A teammate's has the speaker's name."""
        return self._call('/search/memories', {'query': query, **options})

    def early_session_end(self, session_key: str, **options: Unpack[t.Ids]) -> t.Flushed:
        """Extract a session's unread turns now. `flushed` is false if that failed; it is retried."""
        return self._call('/session/end', {'session_key': session_key, **options})

    def count_atomic(self, **options: Unpack[t.CountAtomsOptions]) -> int:
        """Count the user's and the team's atoms that hold."""
        return self._call('atomic/count', options, 'total')

    def delete_atomic(self, ids: list[str], **options: Unpack[t.DeleteAtomsOptions]) -> t.DeletedAtoms:
        """Hide atoms. They leave prompts at once, with their lines and the sentences they came from."""
        return self._call('atomic/delete', {'ids': ids, **options})

    def diff_atomic(self, id: str, **options: Unpack[t.CompareAtomOptions]) -> t.Diff:
        """Compare two versions of an atom, or the atom at two times."""
        return self._call('atomic/diff', {'id': id, **options})

    def get_atomic(self, id: str, **options: Unpack[t.ReadOptions]) -> t.AtomItem:
        """One atom, whether or not it still holds."""
        return self._call('atomic/get', {'id': id, **options})

    def atomic_history(self, id: str, **options: Unpack[t.ListAtomRevisionsOptions]) -> t.AtomHistory:
        """The versions of an atom, newest first. `content` is null for a removal or once erased."""
        return self._call('atomic/history', {'id': id, **options})

    def iter_atomic_history(self, id: str, **options: Unpack[t.ListAtomRevisionsOptions]) -> Iterator[t.AtomRevision]:
        """All `revisions` of atomic/history, page by page; with `limit`, at most so many."""
        return self._iterate('atomic/history', {'id': id, **options})

    def query_atomic(self, **options: Unpack[t.QueryAtomsOptions]) -> t.AtomPage:
        """List the user's and the team's atoms that hold, the most recently updated first."""
        return self._call('atomic/query', options)

    def iter_atomic(self, **options: Unpack[t.QueryAtomsOptions]) -> Iterator[t.AtomItem]:
        """All `items` of atomic/query, page by page; with `limit`, at most so many."""
        return self._iterate('atomic/query', options)

    def restore_atomic(self, id: str, **options: Unpack[t.RestoreAtomOptions]) -> t.VersionRestored:
        """Make an old version of an atom the newest, or bring a deleted one back. Needs `audit`."""
        return self._call('atomic/restore', {'id': id, **options})

    def search_atomic(self, query: str, **options: Unpack[t.SearchAtomsOptions]) -> t.AtomHits:
        """Find the user's and the team's atoms that hold, best first. Scores lie between 0 and 1."""
        return self._call('atomic/search', {'query': query, **options})

    def atomic_trace(self, id: str, **options: Unpack[t.Ids]) -> t.Derived:
        """The messages behind an atom, its successors, and every line that ever cited them."""
        return self._call('atomic/trace', {'id': id, **options})

    def update_atomic(self, id: str, **options: Unpack[t.UpdateAtomOptions]) -> t.AtomUpdated:
        """Correct an atom, or change its audience or period. The old wording leaves prompts at once."""
        return self._call('atomic/update', {'id': id, **options})

    def list_backups(self, **options: Unpack[t.ListBackupsOptions]) -> t.BackupList:
        """List backups, newest first. The log keeps them all."""
        return self._call('backups/list', options)

    def iter_backups(self, **options: Unpack[t.ListBackupsOptions]) -> Iterator[t.BackupItem]:
        """All `backups` of backups/list, page by page; with `limit`, at most so many."""
        return self._iterate('backups/list', options)

    def restore_backup(self, index: int, **options: Unpack[t.RestoreBackupOptions]) -> t.RestoredBackup:
        """Go back to a backup. The present state is backed up first, as `undo_index`.

        Each audience numbers its own backups; by default it is the user's, if they have any.
        Scenes that people have written in, and that the backup does not know, stay. Needs `audit` too.
        """
        return self._call('backups/restore', {'index': index, **options})

    def add_conversation(self, messages: list[t.Said | t.ProviderItem], **options: Unpack[t.AddMessagesOptions]) -> t.Accepted:
        """Store messages, all or none. Of content parts and tool turns, only the text is kept."""
        return self._call('conversation/add', {'messages': messages, **options})

    def conversation_around(self, id: str, **options: Unpack[t.AroundOptions]) -> t.Excerpt:
        """A message among its neighbours in its session, oldest first."""
        return self._call('conversation/around', {'id': id, **options})

    def count_conversation(self, **options: Unpack[t.CountMessagesOptions]) -> int:
        """Count the user's messages."""
        return self._call('conversation/count', options, 'total')

    def delete_conversation(self, **options: Unpack[t.DeleteMessagesOptions]) -> t.Deleted:
        """Hide messages, and the atoms that rest on them alone. They stay in the history."""
        return self._call('conversation/delete', options)

    def conversation_deleted(self, **options: Unpack[t.ListDeletedOptions]) -> t.DeletedMessages:
        """List the user's messages that `conversation/restore` can bring back, last deleted first."""
        return self._call('conversation/deleted', options)

    def iter_conversation_deleted(self, **options: Unpack[t.ListDeletedOptions]) -> Iterator[t.MessageItem]:
        """All `messages` of conversation/deleted, page by page; with `limit`, at most so many."""
        return self._iterate('conversation/deleted', options)

    def import_conversation(self, messages: list[t.KeyedMessage], **options: Unpack[t.WriteOptions]) -> t.Imported:
        """Store the messages whose keys are new. A key stays known after deletion and erasure.

        Long text is split into several messages.
        """
        return self._call('conversation/import', {'messages': messages, **options})

    def query_conversation(self, **options: Unpack[t.QueryMessagesOptions]) -> t.MessagePage:
        """List the user's messages, newest first."""
        return self._call('conversation/query', options)

    def iter_conversation(self, **options: Unpack[t.QueryMessagesOptions]) -> Iterator[t.MessageItem]:
        """All `messages` of conversation/query, page by page; with `limit`, at most so many."""
        return self._iterate('conversation/query', options)

    def restore_conversation(self, **options: Unpack[t.RestoreMessagesOptions]) -> t.Restored:
        """Bring deleted messages back by id or by session, with their atoms. Needs `audit`."""
        return self._call('conversation/restore', options)

    def search_conversation(self, query: str, **options: Unpack[t.SearchMessagesOptions]) -> t.MessageHits:
        """Find the user's messages, best first. Scores lie between 0 and 1."""
        return self._call('conversation/search', {'query': query, **options})

    def conversation_trace(self, id: str, **options: Unpack[t.Ids]) -> t.Derived:
        """What was derived from a message: its atoms, and every line that ever cited them."""
        return self._call('conversation/trace', {'id': id, **options})

    def blame_core(self, **options: Unpack[t.BlameDocumentOptions]) -> t.Blame:
        """For each line of the persona: who wrote it in which version, and its sources."""
        return self._call('core/blame', options)

    def count_core(self, **options: Unpack[t.ReadOptions]) -> int:
        """1 if there is a persona with any text, else 0."""
        return self._call('core/count', options, 'total')

    def diff_core(self, **options: Unpack[t.CompareOptions]) -> t.Diff:
        """Compare two versions of the persona, or the persona at two times."""
        return self._call('core/diff', options)

    def core_history(self, **options: Unpack[t.ListRevisionsOptions]) -> t.History:
        """The revisions of the persona, newest first."""
        return self._call('core/history', options)

    def iter_core_history(self, **options: Unpack[t.ListRevisionsOptions]) -> Iterator[t.RevisionItem]:
        """All `revisions` of core/history, page by page; with `limit`, at most so many."""
        return self._iterate('core/history', options)

    def read_core(self, **options: Unpack[t.ReadDocumentOptions]) -> t.Content:
        """Read the user's persona, or else the team's. If a run wrote it last, a navigation follows."""
        return self._call('core/read', options)

    def restore_core(self, version: int, **options: Unpack[t.RestorePersonaOptions]) -> t.VersionRestored:
        """Make an old version of the persona the newest. Needs `audit`."""
        return self._call('core/restore', {'version': version, **options})

    def write_core(self, content: str, **options: Unpack[t.WritePersonaOptions]) -> t.Written:
        """Replace the persona that `core/read` gives, or create one. A navigation is cut off."""
        return self._call('core/write', {'content': content, **options})

    def erase(self, **options: Unpack[t.EraseOptions]) -> t.ErasureReport:
        """Erase texts for good, with all that was derived from them, from the present and the past.

        `unjudged_scenes` hold typed lines of unknown origin, and `unjudged_files` lines that resemble
        what was erased: only a person can judge them. `source_message_ids` are the sources of
        `atom_ids`, which stay. So do the `similar_words` to a `text`. A dry run adds `samples`.
        `other_profiles` also know a `whole_user`; each that is included has its own `erasure`.
        """
        return self._call('erase', options)

    def erase_profiles(self, user_id: str, **options: Unpack[t.FindUserOptions]) -> t.UserProfiles:
        """The profiles of this instance that hold a user's texts. A personal one has no `team_id`.

        `erased_in` counts those in which only ids remain.
        """
        return self._call('erase/profiles', {'user_id': user_id, **options})

    def list_events(self, **options: Unpack[t.ListEventsOptions]) -> t.EventList:
        """List events, oldest first. More may lie past `next_after` or `next_before`."""
        return self._call('events/list', options)

    def iter_events(self, **options: Unpack[t.ListEventsOptions]) -> Iterator[t.EventItem]:
        """All `events` of events/list, page by page; with `limit`, at most so many."""
        return self._iterate('events/list', options)

    def events_position(self, **options: Unpack[t.AskPositionOptions]) -> t.LogPosition:
        """The event that `as_of` amounts to, and its time.

        As an `as_of`, `previous` is one commit back, `earlier` is just before the last change to a
        scene or the persona, and `later` just after the next one.
        """
        return self._call('events/position', options)

    def feed(self, **options: Unpack[t.ReadFeedOptions]) -> t.FeedPage:
        """The events after a cursor, of all profiles that the key covers. `has_more`: ask again now."""
        return self._call('feed', options)

    def iter_feed(self, **options: Unpack[t.ReadFeedOptions]) -> Iterator[t.FeedEvent]:
        """All `events` of feed, page by page; with `limit`, at most so many."""
        return self._iterate('feed', options)

    def get_file(self, path: str, **options: Unpack[t.ReadOptions]) -> t.FileContent:
        """Read a file of the profile's folder; 404 if it is missing. `.backup/` needs `audit`.

        A user finds their own files both under `users/<user>/` and in the place of the team's.
        """
        return self._call('files/read', {'path': path, **options})

    def read_file(self, path: str, **options: Unpack[t.ReadOptions]) -> str:
        """The text of a file of the profile; 404 if missing."""
        return self._call('files/read', {'path': path, **options}, 'content')

    def write_file(self, path: str, content: str, **options: Unpack[t.WriteFileOptions]) -> t.DocumentSaved:
        """Create or replace a scene under `scene_blocks/`, or `persona.md`."""
        return self._call('files/write', {'path': path, 'content': content, **options})

    def list_injections(self, **options: Unpack[t.ListInjectionsOptions]) -> t.Injections:
        """Show the blocks of memory that were given out, through any door, oldest first or newest.

        Every filter narrows the list. Lines that have since been erased read `[erased]`. A key that is
        bound to a user gets no block with a line that is now hidden from them.
        """
        return self._call('injections/list', options)

    def iter_injections(self, **options: Unpack[t.ListInjectionsOptions]) -> Iterator[t.Injection]:
        """All `injections` of injections/list, page by page; with `limit`, at most so many."""
        return self._iterate('injections/list', options)

    def create_key(self, name: str, allow: list[Literal['read', 'write', 'audit', 'metrics', 'admin']], **options: Unpack[t.CreateKeyOptions]) -> t.NewKey:
        """Issue a key. Only this answer shows it; the server keeps its hash."""
        return self._call('keys/create', {'name': name, 'allow': allow, **options})

    def list_keys(self, **options: Unpack[t.ListKeysOptions]) -> t.KeyList:
        """List keys, oldest first, revoked and expired ones too."""
        return self._call('keys/list', options)

    def iter_keys(self, **options: Unpack[t.ListKeysOptions]) -> Iterator[t.KeyItem]:
        """All `keys` of keys/list, page by page; with `limit`, at most so many."""
        return self._iterate('keys/list', options)

    def revoke_key(self, id: str, **options: Unpack[t.RevokeKeyOptions]) -> t.KeyItem:
        """Revoke a key, at once and in every process. Revoking it again changes nothing."""
        return self._call('keys/revoke', {'id': id, **options})

    def l1_generate(self, **options: Unpack[t.GenerateAtomsOptions]) -> t.Generated:
        """Extract atoms now from the unread messages of all users and sessions."""
        return self._call('l1/generate', options)

    def l2_generate(self, **options: Unpack[t.GenerateScenesOptions]) -> t.GeneratedScenes:
        """Work new and corrected atoms into the scenes now."""
        return self._call('l2/generate', options)

    def l2_schedule(self, **options: Unpack[t.Ids]) -> t.L2Schedule:
        """The timer, with the length of each of its four waits and, if it has begun, its times."""
        return self._call('l2/schedule', options)

    def l2_timer_info(self, **options: Unpack[t.Ids]) -> t.TimerInfo:
        """When the next L2 run is due, and why."""
        return self._call('l2/timer', options)

    def l3_generate(self, **options: Unpack[t.GenerateOptions]) -> t.Generated:
        """Write the persona now, if the scenes have changed."""
        return self._call('l3/generate', options)

    def get_memory_generation_log(self, **options: Unpack[t.GetGenerationOptions]) -> t.GenerationLog:
        """What a run read and changed, by its log id or by a record that it was the last to write."""
        return self._call('memory-generation-log/get', options)

    def list_memory_generation_logs(self, **options: Unpack[t.ListGenerationsOptions]) -> t.GenerationList:
        """List the runs that the key covers, newest first; by default, of the last seven days."""
        return self._call('memory-generation-log/list', options)

    def iter_memory_generation_logs(self, **options: Unpack[t.ListGenerationsOptions]) -> Iterator[t.GenerationItem]:
        """All `items` of memory-generation-log/list, page by page; with `limit`, at most so many."""
        return self._iterate('memory-generation-log/list', options)

    def create_memory_prompt(self, name: str, layer: Literal['l1', 'l2', 'l3'], prompt: str, **options: Unpack[t.CreatePromptOptions]) -> t.PromptCreated:
        """Store extra guidance for one layer. It has no effect until `memory-prompt/set` applies it."""
        return self._call('memory-prompt/create', {'name': name, 'layer': layer, 'prompt': prompt, **options})

    def delete_memory_prompt(self, memory_prompt_ids: list[str], **options: Unpack[t.DeletePromptsOptions]) -> t.DeletedPrompts:
        """Delete prompts and clear their settings; 404 unless all exist."""
        return self._call('memory-prompt/delete', {'memory_prompt_ids': memory_prompt_ids, **options})

    def get_memory_prompt(self, **options: Unpack[t.GetPromptsOptions]) -> t.PromptItem | t.PromptInEffect | t.PromptList:
        """One prompt by its id, the one in effect for a `layer` of a team or agent, or else a list."""
        return self._call('memory-prompt/get', options)

    def iter_memory_prompt(self, **options: Unpack[t.GetPromptsOptions]) -> Iterator[t.PromptItem]:
        """All `items` of memory-prompt/get, page by page; with `limit`, at most so many."""
        return self._iterate('memory-prompt/get', options)

    def memory_prompt_log(self, **options: Unpack[t.ListSettingChangesOptions]) -> t.SettingChangeList:
        """List the changes of settings for a prompt or a team; by default, of the last seven days."""
        return self._call('memory-prompt/log', options)

    def iter_memory_prompt_log(self, **options: Unpack[t.ListSettingChangesOptions]) -> Iterator[t.SettingChange]:
        """All `items` of memory-prompt/log, page by page; with `limit`, at most so many."""
        return self._iterate('memory-prompt/log', options)

    def set_memory_prompt(self, action: Literal['apply', 'clear'], layer: Literal['l1', 'l2', 'l3'], **options: Unpack[t.SetPromptOptions]) -> t.Affected:
        """Apply or clear the prompt of agents, a team or, with the admin permission, the instance."""
        return self._call('memory-prompt/set', {'action': action, 'layer': layer, **options})

    def list_memory_prompt_settings(self, **options: Unpack[t.ListSettingsOptions]) -> t.SettingList:
        """List which prompt is set where."""
        return self._call('memory-prompt/setting/list', options)

    def iter_memory_prompt_settings(self, **options: Unpack[t.ListSettingsOptions]) -> Iterator[t.SettingItem]:
        """All `items` of memory-prompt/setting/list, page by page; with `limit`, at most so many."""
        return self._iterate('memory-prompt/setting/list', options)

    def update_memory_prompt(self, memory_prompt_id: str, **options: Unpack[t.UpdatePromptOptions]) -> t.PromptUpdated:
        """Change a prompt's name or text. Its version rises only if one of them differs."""
        return self._call('memory-prompt/update', {'memory_prompt_id': memory_prompt_id, **options})

    def pipeline_status(self, **options: Unpack[t.AskPipelineOptions]) -> t.PipelineStatus:
        """How many profiles that the key covers have a run under way, or one that is due."""
        return self._call('pipeline/status', options)

    def get_profile(self, **options: Unpack[t.Ids]) -> t.ProfileStatus:
        """How one profile is doing. One that was never used has no events."""
        return self._call('profiles/get', options)

    def list_profiles(self, **options: Unpack[t.ListProfilesOptions]) -> t.ProfileList:
        """List the profiles that the key covers: those in trouble, then the most recently active.

        `activity` is the number of events on each of 30 days in UTC, from `first_day` to today. The
        totals and the outer `activity` are of all that match. `instances` are all that the key reaches.
        `paused` are the layers that wait for a model, in all profiles.
        """
        return self._call('profiles/list', options)

    def iter_profiles(self, **options: Unpack[t.ListProfilesOptions]) -> Iterator[t.ProfileItem]:
        """All `profiles` of profiles/list, page by page; with `limit`, at most so many."""
        return self._iterate('profiles/list', options)

    def set_profile(self, sharing: Literal['private', 'team'], **options: Unpack[t.SetProfileOptions]) -> t.ProfileSet:
        """With `team`, work knowledge is shared from now on. Going back to `private` hides it at once.

        What a request gave an `audience`, and what was said without a user, stays as it is.
        """
        return self._call('profiles/set', {'sharing': sharing, **options})

    def recall(self, query: str, **options: Unpack[t.RecallOptions]) -> t.Recalled:
        """Build one block for a prompt: standing rules, and what bears on the query in any layer.

        It spans all sessions, stays within the budget, and is empty if there is nothing to say.
        """
        return self._call('recall', {'query': query, **options})

    def remember(self, content: str, **options: Unpack[t.RememberOptions]) -> t.Remembered:
        """Store a statement as an atom at once, and as the assistant's message that the atom cites.

        If the user has just that atom already, nothing is stored and `created` is false.
        """
        return self._call('remember', {'content': content, **options})

    def list_reports(self, **options: Unpack[t.ListReportsOptions]) -> t.ReportList:
        """List the reports that `reports/run` offers."""
        return self._call('reports/list', options)

    def run_report(self, name: str, **options: Unpack[t.RunReportOptions]) -> t.ReportResult:
        """Run a shipped report over the profiles that the key covers."""
        return self._call('reports/run', {'name': name, **options})

    def diff_run(self, run_id: str, **options: Unpack[t.Ids]) -> t.Diff:
        """All that a run or a request changed."""
        return self._call('runs/diff', {'run_id': run_id, **options})

    def get_run(self, run_id: str, **options: Unpack[t.Ids]) -> t.RunDetails:
        """One run. With the audit permission, also its events: what it read and what it changed."""
        return self._call('runs/get', {'run_id': run_id, **options})

    def runs_input(self, run_id: str, **options: Unpack[t.Ids]) -> t.RunInput:
        """The first 200 messages (L1), atoms (L2) or scenes (L3) that a run was given, as they were.

        What has been erased since is left out, and so are atoms that had been deleted by then.
        """
        return self._call('runs/input', {'run_id': run_id, **options})

    def list_runs(self, **options: Unpack[t.ListRunsOptions]) -> t.RunList:
        """List runs, newest first. `parked` is of the present, and empty with `as_of`."""
        return self._call('runs/list', options)

    def iter_runs(self, **options: Unpack[t.ListRunsOptions]) -> Iterator[t.RunItem]:
        """All `runs` of runs/list, page by page; with `limit`, at most so many."""
        return self._iterate('runs/list', options)

    def retry_run(self, **options: Unpack[t.RetryOptions]) -> t.Retried:
        """Run a layer again at once, with its parked input, even if the layer is paused.

        By default, every layer that has failed or parked something. The answer is of the first run
        that fails, or else of the last.
        """
        return self._call('runs/retry', options)

    def undo_run(self, run_id: str, **options: Unpack[t.UndoOptions]) -> t.Restored:
        """Take back a run, or a request such as an edit, a delete, a restore or an undo.

        Later changes stay, and `left` names what they keep from being taken back. If that is all of
        it, the answer is 409. Needs `audit` too.
        """
        return self._call('runs/undo', {'run_id': run_id, **options})

    def blame_scenario(self, path: str | None, **options: Unpack[t.BlameSceneOptions]) -> t.Blame:
        """For each line of a scene: which run or person wrote it in which version, and its sources."""
        return self._call('scenario/blame', {'path': path, **options})

    def count_scenario(self, **options: Unpack[t.ListScenesOptions]) -> int:
        """Count scenes, not folders."""
        return self._call('scenario/count', options, 'total')

    def create_scenario(self, path: str, content: str, **options: Unpack[t.CreateSceneOptions]) -> t.SceneSaved:
        """Create a scene; 409 if it exists."""
        return self._call('scenario/create', {'path': path, 'content': content, **options})

    def diff_scenario(self, path: str | None, **options: Unpack[t.CompareSceneOptions]) -> t.Diff:
        """Compare two versions of a scene, or the scene at two times."""
        return self._call('scenario/diff', {'path': path, **options})

    def scenario_history(self, path: str | None, **options: Unpack[t.ListSceneRevisionsOptions]) -> t.History:
        """The revisions of a scene, newest first, across renames, merges and removal.

        Those of earlier scenes at its path are among them, with another `scene_id`.
        """
        return self._call('scenario/history', {'path': path, **options})

    def iter_scenario_history(self, path: str | None, **options: Unpack[t.ListSceneRevisionsOptions]) -> Iterator[t.RevisionItem]:
        """All `revisions` of scenario/history, page by page; with `limit`, at most so many."""
        return self._iterate('scenario/history', {'path': path, **options})

    def ls_scenario(self, **options: Unpack[t.ListScenesOptions]) -> t.SceneList:
        """List scenes by path. Folders are entries whose path ends in a slash."""
        return self._call('scenario/ls', options)

    def list_scenarios(self, **options: Unpack[t.ListScenesOptions]) -> list[t.SceneEntry]:
        """The scenes, sorted by path, without folders."""
        return self._call('scenario/ls', options, 'scenes')

    def get_scenario(self, path: str | None, **options: Unpack[t.ReadSceneOptions]) -> t.SceneContent:
        """Read a scene with its header. A missing one has `content` null."""
        return self._call('scenario/read', {'path': path, **options})

    def read_scenario(self, path: str | None, **options: Unpack[t.ReadSceneOptions]) -> str:
        """A scene without its header; 404 if missing."""
        return self._call('scenario/read', {'path': path, **options}, 'markdown')

    def restore_scenario(self, path: str | None, **options: Unpack[t.RestoreSceneOptions]) -> t.VersionRestored:
        """Make an old version of a scene the newest, or bring a removed one back. Needs `audit`."""
        return self._call('scenario/restore', {'path': path, **options})

    def rm_scenario(self, path: str | None, **options: Unpack[t.RemoveSceneOptions]) -> None:
        """Remove a scene, or by a trailing slash a folder. Removing what is not there succeeds."""
        self._call('scenario/rm', {'path': path, **options})

    def search_scenario(self, query: str, **options: Unpack[t.SearchScenesOptions]) -> t.SceneHits:
        """Find scenes by path, summary and body, best first, each with the lines that match best."""
        return self._call('scenario/search', {'query': query, **options})

    def set_scenario(self, path: str | None, closed: bool, **options: Unpack[t.SetSceneOptions]) -> t.SceneSaved:
        """Close a scene to runs, or open it again. Its text stays as it is."""
        return self._call('scenario/set', {'path': path, 'closed': closed, **options})

    def write_scenario(self, path: str | None, content: str, **options: Unpack[t.WriteSceneOptions]) -> t.SceneSaved:
        """Replace the body of a scene; 404 if it does not exist."""
        return self._call('scenario/write', {'path': path, 'content': content, **options})

    def find_impact(self, **options: Unpack[t.FindImpactOptions]) -> t.Touched:
        """All that came of an atom, a message or a line, or of what a key, user or session did.

        That is the atoms and lines derived from it, the atoms that it ended, the agent's messages that
        repeat it, and every recorded prompt that carried any of it, oldest first.
        """
        return self._call('sources/impact', options)

    def iter_find_impact(self, **options: Unpack[t.FindImpactOptions]) -> Iterator[t.SourceAtom]:
        """All `atoms` of sources/impact, page by page; with `limit`, at most so many."""
        return self._iterate('sources/impact', options)

    def undo_source(self, **options: Unpack[t.UndoSourceOptions]) -> t.Restored:
        """Take back all that a key, a user or a session did in a period. Needs `audit` too.

        Its messages are hidden, what rests only on them goes, the facts that it ended hold again, and
        its edits are reversed. Other people's later work stays, and `left` names what lives on in it.
        """
        return self._call('sources/undo', options)

    def status(self, **options: Unpack[t.AskStatusOptions]) -> t.ServerStatus:
        """The server's health, and the profiles that the key covers."""
        return self._call('status', options)

    def iter_status(self, **options: Unpack[t.AskStatusOptions]) -> Iterator[t.TypedFile]:
        """All `typed_files` of status, page by page; with `limit`, at most so many."""
        return self._iterate('status', options)

    def list_users(self, **options: Unpack[t.ListUsersOptions]) -> t.UserList:
        """List the users who have a message or an atom here, if only a deleted one.

        A bound key sees its own.
        """
        return self._call('users/list', options)

    def iter_users(self, **options: Unpack[t.ListUsersOptions]) -> Iterator[str]:
        """All `user_ids` of users/list, page by page; with `limit`, at most so many."""
        return self._iterate('users/list', options)

    def verify(self, **options: Unpack[t.VerifyOptions]) -> t.ProfileVerification:
        """Check the profile's hash chain and texts. Keep the checkpoint outside the database."""
        return self._call('verify', options)

    def create_webhook(self, url: str, **options: Unpack[t.CreateWebhookOptions]) -> t.NewWebhook:
        """Have events sent to an address. Only this answer shows the secret that signs them."""
        return self._call('webhooks/create', {'url': url, **options})

    def delete_webhook(self, id: str, **options: Unpack[t.DeleteWebhookOptions]) -> t.WebhookItem:
        """Remove a webhook. What it has not been sent is dropped."""
        return self._call('webhooks/delete', {'id': id, **options})

    def list_webhooks(self, **options: Unpack[t.ListWebhooksOptions]) -> t.WebhookList:
        """List webhooks and how they are doing, oldest first."""
        return self._call('webhooks/list', options)

    def retry_webhook(self, id: str, **options: Unpack[t.RetryWebhookOptions]) -> t.WebhookItem:
        """Try a failing or stopped webhook now. If its key has ended, it becomes the caller's."""
        return self._call('webhooks/retry', {'id': id, **options})


class AsyncMemoryClient(Asynchronous):
    """A memory-es server, for asyncio."""

    async def early_capture(self, user_content: str, assistant_content: str, session_key: str, **options: Unpack[t.CaptureOptions]) -> t.Captured:
        """Store a turn. Of a history in `messages`, what was sent before is skipped."""
        return await self._call('/capture', {'user_content': user_content, 'assistant_content': assistant_content, 'session_key': session_key, **options})

    async def early_recall(self, query: str, session_key: str, **options: Unpack[t.Ids]) -> t.EarlyRecalled:
        """The block of `/v3/recall` with the default budget. `memory_count` counts its atoms."""
        return await self._call('/recall', {'query': query, 'session_key': session_key, **options})

    async def early_search_conversations(self, query: str, **options: Unpack[t.EarlySearchMessagesOptions]) -> t.Results:
        """Find messages, as one readable text, less what no longer holds."""
        return await self._call('/search/conversations', {'query': query, **options})

    async def early_search_memories(self, query: str, **options: Unpack[t.EarlySearchAtomsOptions]) -> t.Results:
        """Find atoms that hold, as one readable text. A teammate's has the speaker's name."""
        return await self._call('/search/memories', {'query': query, **options})

    async def early_session_end(self, session_key: str, **options: Unpack[t.Ids]) -> t.Flushed:
        """Extract a session's unread turns now. `flushed` is false if that failed; it is retried."""
        return await self._call('/session/end', {'session_key': session_key, **options})

    async def count_atomic(self, **options: Unpack[t.CountAtomsOptions]) -> int:
        """Count the user's and the team's atoms that hold."""
        return await self._call('atomic/count', options, 'total')

    async def delete_atomic(self, ids: list[str], **options: Unpack[t.DeleteAtomsOptions]) -> t.DeletedAtoms:
        """Hide atoms. They leave prompts at once, with their lines and the sentences they came from."""
        return await self._call('atomic/delete', {'ids': ids, **options})

    async def diff_atomic(self, id: str, **options: Unpack[t.CompareAtomOptions]) -> t.Diff:
        """Compare two versions of an atom, or the atom at two times."""
        return await self._call('atomic/diff', {'id': id, **options})

    async def get_atomic(self, id: str, **options: Unpack[t.ReadOptions]) -> t.AtomItem:
        """One atom, whether or not it still holds."""
        return await self._call('atomic/get', {'id': id, **options})

    async def atomic_history(self, id: str, **options: Unpack[t.ListAtomRevisionsOptions]) -> t.AtomHistory:
        """The versions of an atom, newest first. `content` is null for a removal or once erased."""
        return await self._call('atomic/history', {'id': id, **options})

    def iter_atomic_history(self, id: str, **options: Unpack[t.ListAtomRevisionsOptions]) -> AsyncIterator[t.AtomRevision]:
        """All `revisions` of atomic/history, page by page; with `limit`, at most so many."""
        return self._iterate('atomic/history', {'id': id, **options})

    async def query_atomic(self, **options: Unpack[t.QueryAtomsOptions]) -> t.AtomPage:
        """List the user's and the team's atoms that hold, the most recently updated first."""
        return await self._call('atomic/query', options)

    def iter_atomic(self, **options: Unpack[t.QueryAtomsOptions]) -> AsyncIterator[t.AtomItem]:
        """All `items` of atomic/query, page by page; with `limit`, at most so many."""
        return self._iterate('atomic/query', options)

    async def restore_atomic(self, id: str, **options: Unpack[t.RestoreAtomOptions]) -> t.VersionRestored:
        """Make an old version of an atom the newest, or bring a deleted one back. Needs `audit`."""
        return await self._call('atomic/restore', {'id': id, **options})

    async def search_atomic(self, query: str, **options: Unpack[t.SearchAtomsOptions]) -> t.AtomHits:
        """Find the user's and the team's atoms that hold, best first. Scores lie between 0 and 1."""
        return await self._call('atomic/search', {'query': query, **options})

    async def atomic_trace(self, id: str, **options: Unpack[t.Ids]) -> t.Derived:
        """The messages behind an atom, its successors, and every line that ever cited them."""
        return await self._call('atomic/trace', {'id': id, **options})

    async def update_atomic(self, id: str, **options: Unpack[t.UpdateAtomOptions]) -> t.AtomUpdated:
        """Correct an atom, or change its audience or period. The old wording leaves prompts at once."""
        return await self._call('atomic/update', {'id': id, **options})

    async def list_backups(self, **options: Unpack[t.ListBackupsOptions]) -> t.BackupList:
        """List backups, newest first. The log keeps them all."""
        return await self._call('backups/list', options)

    def iter_backups(self, **options: Unpack[t.ListBackupsOptions]) -> AsyncIterator[t.BackupItem]:
        """All `backups` of backups/list, page by page; with `limit`, at most so many."""
        return self._iterate('backups/list', options)

    async def restore_backup(self, index: int, **options: Unpack[t.RestoreBackupOptions]) -> t.RestoredBackup:
        """Go back to a backup. The present state is backed up first, as `undo_index`.

        Each audience numbers its own backups; by default it is the user's, if they have any.
        Scenes that people have written in, and that the backup does not know, stay. Needs `audit` too.
        """
        return await self._call('backups/restore', {'index': index, **options})

    async def add_conversation(self, messages: list[t.Said | t.ProviderItem], **options: Unpack[t.AddMessagesOptions]) -> t.Accepted:
        """Store messages, all or none. Of content parts and tool turns, only the text is kept."""
        return await self._call('conversation/add', {'messages': messages, **options})

    async def conversation_around(self, id: str, **options: Unpack[t.AroundOptions]) -> t.Excerpt:
        """A message among its neighbours in its session, oldest first."""
        return await self._call('conversation/around', {'id': id, **options})

    async def count_conversation(self, **options: Unpack[t.CountMessagesOptions]) -> int:
        """Count the user's messages."""
        return await self._call('conversation/count', options, 'total')

    async def delete_conversation(self, **options: Unpack[t.DeleteMessagesOptions]) -> t.Deleted:
        """Hide messages, and the atoms that rest on them alone. They stay in the history."""
        return await self._call('conversation/delete', options)

    async def conversation_deleted(self, **options: Unpack[t.ListDeletedOptions]) -> t.DeletedMessages:
        """List the user's messages that `conversation/restore` can bring back, last deleted first."""
        return await self._call('conversation/deleted', options)

    def iter_conversation_deleted(self, **options: Unpack[t.ListDeletedOptions]) -> AsyncIterator[t.MessageItem]:
        """All `messages` of conversation/deleted, page by page; with `limit`, at most so many."""
        return self._iterate('conversation/deleted', options)

    async def import_conversation(self, messages: list[t.KeyedMessage], **options: Unpack[t.WriteOptions]) -> t.Imported:
        """Store the messages whose keys are new. A key stays known after deletion and erasure.

        Long text is split into several messages.
        """
        return await self._call('conversation/import', {'messages': messages, **options})

    async def query_conversation(self, **options: Unpack[t.QueryMessagesOptions]) -> t.MessagePage:
        """List the user's messages, newest first."""
        return await self._call('conversation/query', options)

    def iter_conversation(self, **options: Unpack[t.QueryMessagesOptions]) -> AsyncIterator[t.MessageItem]:
        """All `messages` of conversation/query, page by page; with `limit`, at most so many."""
        return self._iterate('conversation/query', options)

    async def restore_conversation(self, **options: Unpack[t.RestoreMessagesOptions]) -> t.Restored:
        """Bring deleted messages back by id or by session, with their atoms. Needs `audit`."""
        return await self._call('conversation/restore', options)

    async def search_conversation(self, query: str, **options: Unpack[t.SearchMessagesOptions]) -> t.MessageHits:
        """Find the user's messages, best first. Scores lie between 0 and 1."""
        return await self._call('conversation/search', {'query': query, **options})

    async def conversation_trace(self, id: str, **options: Unpack[t.Ids]) -> t.Derived:
        """What was derived from a message: its atoms, and every line that ever cited them."""
        return await self._call('conversation/trace', {'id': id, **options})

    async def blame_core(self, **options: Unpack[t.BlameDocumentOptions]) -> t.Blame:
        """For each line of the persona: who wrote it in which version, and its sources."""
        return await self._call('core/blame', options)

    async def count_core(self, **options: Unpack[t.ReadOptions]) -> int:
        """1 if there is a persona with any text, else 0."""
        return await self._call('core/count', options, 'total')

    async def diff_core(self, **options: Unpack[t.CompareOptions]) -> t.Diff:
        """Compare two versions of the persona, or the persona at two times."""
        return await self._call('core/diff', options)

    async def core_history(self, **options: Unpack[t.ListRevisionsOptions]) -> t.History:
        """The revisions of the persona, newest first."""
        return await self._call('core/history', options)

    def iter_core_history(self, **options: Unpack[t.ListRevisionsOptions]) -> AsyncIterator[t.RevisionItem]:
        """All `revisions` of core/history, page by page; with `limit`, at most so many."""
        return self._iterate('core/history', options)

    async def read_core(self, **options: Unpack[t.ReadDocumentOptions]) -> t.Content:
        """Read the user's persona, or else the team's. If a run wrote it last, a navigation follows."""
        return await self._call('core/read', options)

    async def restore_core(self, version: int, **options: Unpack[t.RestorePersonaOptions]) -> t.VersionRestored:
        """Make an old version of the persona the newest. Needs `audit`."""
        return await self._call('core/restore', {'version': version, **options})

    async def write_core(self, content: str, **options: Unpack[t.WritePersonaOptions]) -> t.Written:
        """Replace the persona that `core/read` gives, or create one. A navigation is cut off."""
        return await self._call('core/write', {'content': content, **options})

    async def erase(self, **options: Unpack[t.EraseOptions]) -> t.ErasureReport:
        """Erase texts for good, with all that was derived from them, from the present and the past.

        `unjudged_scenes` hold typed lines of unknown origin, and `unjudged_files` lines that resemble
        what was erased: only a person can judge them. `source_message_ids` are the sources of
        `atom_ids`, which stay. So do the `similar_words` to a `text`. A dry run adds `samples`.
        `other_profiles` also know a `whole_user`; each that is included has its own `erasure`.
        """
        return await self._call('erase', options)

    async def erase_profiles(self, user_id: str, **options: Unpack[t.FindUserOptions]) -> t.UserProfiles:
        """The profiles of this instance that hold a user's texts. A personal one has no `team_id`.

        `erased_in` counts those in which only ids remain.
        """
        return await self._call('erase/profiles', {'user_id': user_id, **options})

    async def list_events(self, **options: Unpack[t.ListEventsOptions]) -> t.EventList:
        """List events, oldest first. More may lie past `next_after` or `next_before`."""
        return await self._call('events/list', options)

    def iter_events(self, **options: Unpack[t.ListEventsOptions]) -> AsyncIterator[t.EventItem]:
        """All `events` of events/list, page by page; with `limit`, at most so many."""
        return self._iterate('events/list', options)

    async def events_position(self, **options: Unpack[t.AskPositionOptions]) -> t.LogPosition:
        """The event that `as_of` amounts to, and its time.

        As an `as_of`, `previous` is one commit back, `earlier` is just before the last change to a
        scene or the persona, and `later` just after the next one.
        """
        return await self._call('events/position', options)

    async def feed(self, **options: Unpack[t.ReadFeedOptions]) -> t.FeedPage:
        """The events after a cursor, of all profiles that the key covers. `has_more`: ask again now."""
        return await self._call('feed', options)

    def iter_feed(self, **options: Unpack[t.ReadFeedOptions]) -> AsyncIterator[t.FeedEvent]:
        """All `events` of feed, page by page; with `limit`, at most so many."""
        return self._iterate('feed', options)

    async def get_file(self, path: str, **options: Unpack[t.ReadOptions]) -> t.FileContent:
        """Read a file of the profile's folder; 404 if it is missing. `.backup/` needs `audit`.

        A user finds their own files both under `users/<user>/` and in the place of the team's.
        """
        return await self._call('files/read', {'path': path, **options})

    async def read_file(self, path: str, **options: Unpack[t.ReadOptions]) -> str:
        """The text of a file of the profile; 404 if missing."""
        return await self._call('files/read', {'path': path, **options}, 'content')

    async def write_file(self, path: str, content: str, **options: Unpack[t.WriteFileOptions]) -> t.DocumentSaved:
        """Create or replace a scene under `scene_blocks/`, or `persona.md`."""
        return await self._call('files/write', {'path': path, 'content': content, **options})

    async def list_injections(self, **options: Unpack[t.ListInjectionsOptions]) -> t.Injections:
        """Show the blocks of memory that were given out, through any door, oldest first or newest.

        Every filter narrows the list. Lines that have since been erased read `[erased]`. A key that is
        bound to a user gets no block with a line that is now hidden from them.
        """
        return await self._call('injections/list', options)

    def iter_injections(self, **options: Unpack[t.ListInjectionsOptions]) -> AsyncIterator[t.Injection]:
        """All `injections` of injections/list, page by page; with `limit`, at most so many."""
        return self._iterate('injections/list', options)

    async def create_key(self, name: str, allow: list[Literal['read', 'write', 'audit', 'metrics', 'admin']], **options: Unpack[t.CreateKeyOptions]) -> t.NewKey:
        """Issue a key. Only this answer shows it; the server keeps its hash."""
        return await self._call('keys/create', {'name': name, 'allow': allow, **options})

    async def list_keys(self, **options: Unpack[t.ListKeysOptions]) -> t.KeyList:
        """List keys, oldest first, revoked and expired ones too."""
        return await self._call('keys/list', options)

    def iter_keys(self, **options: Unpack[t.ListKeysOptions]) -> AsyncIterator[t.KeyItem]:
        """All `keys` of keys/list, page by page; with `limit`, at most so many."""
        return self._iterate('keys/list', options)

    async def revoke_key(self, id: str, **options: Unpack[t.RevokeKeyOptions]) -> t.KeyItem:
        """Revoke a key, at once and in every process. Revoking it again changes nothing."""
        return await self._call('keys/revoke', {'id': id, **options})

    async def l1_generate(self, **options: Unpack[t.GenerateAtomsOptions]) -> t.Generated:
        """Extract atoms now from the unread messages of all users and sessions."""
        return await self._call('l1/generate', options)

    async def l2_generate(self, **options: Unpack[t.GenerateScenesOptions]) -> t.GeneratedScenes:
        """Work new and corrected atoms into the scenes now."""
        return await self._call('l2/generate', options)

    async def l2_schedule(self, **options: Unpack[t.Ids]) -> t.L2Schedule:
        """The timer, with the length of each of its four waits and, if it has begun, its times."""
        return await self._call('l2/schedule', options)

    async def l2_timer_info(self, **options: Unpack[t.Ids]) -> t.TimerInfo:
        """When the next L2 run is due, and why."""
        return await self._call('l2/timer', options)

    async def l3_generate(self, **options: Unpack[t.GenerateOptions]) -> t.Generated:
        """Write the persona now, if the scenes have changed."""
        return await self._call('l3/generate', options)

    async def get_memory_generation_log(self, **options: Unpack[t.GetGenerationOptions]) -> t.GenerationLog:
        """What a run read and changed, by its log id or by a record that it was the last to write."""
        return await self._call('memory-generation-log/get', options)

    async def list_memory_generation_logs(self, **options: Unpack[t.ListGenerationsOptions]) -> t.GenerationList:
        """List the runs that the key covers, newest first; by default, of the last seven days."""
        return await self._call('memory-generation-log/list', options)

    def iter_memory_generation_logs(self, **options: Unpack[t.ListGenerationsOptions]) -> AsyncIterator[t.GenerationItem]:
        """All `items` of memory-generation-log/list, page by page; with `limit`, at most so many."""
        return self._iterate('memory-generation-log/list', options)

    async def create_memory_prompt(self, name: str, layer: Literal['l1', 'l2', 'l3'], prompt: str, **options: Unpack[t.CreatePromptOptions]) -> t.PromptCreated:
        """Store extra guidance for one layer. It has no effect until `memory-prompt/set` applies it."""
        return await self._call('memory-prompt/create', {'name': name, 'layer': layer, 'prompt': prompt, **options})

    async def delete_memory_prompt(self, memory_prompt_ids: list[str], **options: Unpack[t.DeletePromptsOptions]) -> t.DeletedPrompts:
        """Delete prompts and clear their settings; 404 unless all exist."""
        return await self._call('memory-prompt/delete', {'memory_prompt_ids': memory_prompt_ids, **options})

    async def get_memory_prompt(self, **options: Unpack[t.GetPromptsOptions]) -> t.PromptItem | t.PromptInEffect | t.PromptList:
        """One prompt by its id, the one in effect for a `layer` of a team or agent, or else a list."""
        return await self._call('memory-prompt/get', options)

    def iter_memory_prompt(self, **options: Unpack[t.GetPromptsOptions]) -> AsyncIterator[t.PromptItem]:
        """All `items` of memory-prompt/get, page by page; with `limit`, at most so many."""
        return self._iterate('memory-prompt/get', options)

    async def memory_prompt_log(self, **options: Unpack[t.ListSettingChangesOptions]) -> t.SettingChangeList:
        """List the changes of settings for a prompt or a team; by default, of the last seven days."""
        return await self._call('memory-prompt/log', options)

    def iter_memory_prompt_log(self, **options: Unpack[t.ListSettingChangesOptions]) -> AsyncIterator[t.SettingChange]:
        """All `items` of memory-prompt/log, page by page; with `limit`, at most so many."""
        return self._iterate('memory-prompt/log', options)

    async def set_memory_prompt(self, action: Literal['apply', 'clear'], layer: Literal['l1', 'l2', 'l3'], **options: Unpack[t.SetPromptOptions]) -> t.Affected:
        """Apply or clear the prompt of agents, a team or, with the admin permission, the instance."""
        return await self._call('memory-prompt/set', {'action': action, 'layer': layer, **options})

    async def list_memory_prompt_settings(self, **options: Unpack[t.ListSettingsOptions]) -> t.SettingList:
        """List which prompt is set where."""
        return await self._call('memory-prompt/setting/list', options)

    def iter_memory_prompt_settings(self, **options: Unpack[t.ListSettingsOptions]) -> AsyncIterator[t.SettingItem]:
        """All `items` of memory-prompt/setting/list, page by page; with `limit`, at most so many."""
        return self._iterate('memory-prompt/setting/list', options)

    async def update_memory_prompt(self, memory_prompt_id: str, **options: Unpack[t.UpdatePromptOptions]) -> t.PromptUpdated:
        """Change a prompt's name or text. Its version rises only if one of them differs."""
        return await self._call('memory-prompt/update', {'memory_prompt_id': memory_prompt_id, **options})

    async def pipeline_status(self, **options: Unpack[t.AskPipelineOptions]) -> t.PipelineStatus:
        """How many profiles that the key covers have a run under way, or one that is due."""
        return await self._call('pipeline/status', options)

    async def get_profile(self, **options: Unpack[t.Ids]) -> t.ProfileStatus:
        """How one profile is doing. One that was never used has no events."""
        return await self._call('profiles/get', options)

    async def list_profiles(self, **options: Unpack[t.ListProfilesOptions]) -> t.ProfileList:
        """List the profiles that the key covers: those in trouble, then the most recently active.

        `activity` is the number of events on each of 30 days in UTC, from `first_day` to today. The
        totals and the outer `activity` are of all that match. `instances` are all that the key reaches.
        `paused` are the layers that wait for a model, in all profiles.
        """
        return await self._call('profiles/list', options)

    def iter_profiles(self, **options: Unpack[t.ListProfilesOptions]) -> AsyncIterator[t.ProfileItem]:
        """All `profiles` of profiles/list, page by page; with `limit`, at most so many."""
        return self._iterate('profiles/list', options)

    async def set_profile(self, sharing: Literal['private', 'team'], **options: Unpack[t.SetProfileOptions]) -> t.ProfileSet:
        """With `team`, work knowledge is shared from now on. Going back to `private` hides it at once.

        What a request gave an `audience`, and what was said without a user, stays as it is.
        """
        return await self._call('profiles/set', {'sharing': sharing, **options})

    async def recall(self, query: str, **options: Unpack[t.RecallOptions]) -> t.Recalled:
        """Build one block for a prompt: standing rules, and what bears on the query in any layer.

        It spans all sessions, stays within the budget, and is empty if there is nothing to say.
        """
        return await self._call('recall', {'query': query, **options})

    async def remember(self, content: str, **options: Unpack[t.RememberOptions]) -> t.Remembered:
        """Store a statement as an atom at once, and as the assistant's message that the atom cites.

        If the user has just that atom already, nothing is stored and `created` is false.
        """
        return await self._call('remember', {'content': content, **options})

    async def list_reports(self, **options: Unpack[t.ListReportsOptions]) -> t.ReportList:
        """List the reports that `reports/run` offers."""
        return await self._call('reports/list', options)

    async def run_report(self, name: str, **options: Unpack[t.RunReportOptions]) -> t.ReportResult:
        """Run a shipped report over the profiles that the key covers."""
        return await self._call('reports/run', {'name': name, **options})

    async def diff_run(self, run_id: str, **options: Unpack[t.Ids]) -> t.Diff:
        """All that a run or a request changed."""
        return await self._call('runs/diff', {'run_id': run_id, **options})

    async def get_run(self, run_id: str, **options: Unpack[t.Ids]) -> t.RunDetails:
        """One run. With the audit permission, also its events: what it read and what it changed."""
        return await self._call('runs/get', {'run_id': run_id, **options})

    async def runs_input(self, run_id: str, **options: Unpack[t.Ids]) -> t.RunInput:
        """The first 200 messages (L1), atoms (L2) or scenes (L3) that a run was given, as they were.

        What has been erased since is left out, and so are atoms that had been deleted by then.
        """
        return await self._call('runs/input', {'run_id': run_id, **options})

    async def list_runs(self, **options: Unpack[t.ListRunsOptions]) -> t.RunList:
        """List runs, newest first. `parked` is of the present, and empty with `as_of`."""
        return await self._call('runs/list', options)

    def iter_runs(self, **options: Unpack[t.ListRunsOptions]) -> AsyncIterator[t.RunItem]:
        """All `runs` of runs/list, page by page; with `limit`, at most so many."""
        return self._iterate('runs/list', options)

    async def retry_run(self, **options: Unpack[t.RetryOptions]) -> t.Retried:
        """Run a layer again at once, with its parked input, even if the layer is paused.

        By default, every layer that has failed or parked something. The answer is of the first run
        that fails, or else of the last.
        """
        return await self._call('runs/retry', options)

    async def undo_run(self, run_id: str, **options: Unpack[t.UndoOptions]) -> t.Restored:
        """Take back a run, or a request such as an edit, a delete, a restore or an undo.

        Later changes stay, and `left` names what they keep from being taken back. If that is all of
        it, the answer is 409. Needs `audit` too.
        """
        return await self._call('runs/undo', {'run_id': run_id, **options})

    async def blame_scenario(self, path: str | None, **options: Unpack[t.BlameSceneOptions]) -> t.Blame:
        """For each line of a scene: which run or person wrote it in which version, and its sources."""
        return await self._call('scenario/blame', {'path': path, **options})

    async def count_scenario(self, **options: Unpack[t.ListScenesOptions]) -> int:
        """Count scenes, not folders."""
        return await self._call('scenario/count', options, 'total')

    async def create_scenario(self, path: str, content: str, **options: Unpack[t.CreateSceneOptions]) -> t.SceneSaved:
        """Create a scene; 409 if it exists."""
        return await self._call('scenario/create', {'path': path, 'content': content, **options})

    async def diff_scenario(self, path: str | None, **options: Unpack[t.CompareSceneOptions]) -> t.Diff:
        """Compare two versions of a scene, or the scene at two times."""
        return await self._call('scenario/diff', {'path': path, **options})

    async def scenario_history(self, path: str | None, **options: Unpack[t.ListSceneRevisionsOptions]) -> t.History:
        """The revisions of a scene, newest first, across renames, merges and removal.

        Those of earlier scenes at its path are among them, with another `scene_id`.
        """
        return await self._call('scenario/history', {'path': path, **options})

    def iter_scenario_history(self, path: str | None, **options: Unpack[t.ListSceneRevisionsOptions]) -> AsyncIterator[t.RevisionItem]:
        """All `revisions` of scenario/history, page by page; with `limit`, at most so many."""
        return self._iterate('scenario/history', {'path': path, **options})

    async def ls_scenario(self, **options: Unpack[t.ListScenesOptions]) -> t.SceneList:
        """List scenes by path. Folders are entries whose path ends in a slash."""
        return await self._call('scenario/ls', options)

    async def list_scenarios(self, **options: Unpack[t.ListScenesOptions]) -> list[t.SceneEntry]:
        """The scenes, sorted by path, without folders."""
        return await self._call('scenario/ls', options, 'scenes')

    async def get_scenario(self, path: str | None, **options: Unpack[t.ReadSceneOptions]) -> t.SceneContent:
        """Read a scene with its header. A missing one has `content` null."""
        return await self._call('scenario/read', {'path': path, **options})

    async def read_scenario(self, path: str | None, **options: Unpack[t.ReadSceneOptions]) -> str:
        """A scene without its header; 404 if missing."""
        return await self._call('scenario/read', {'path': path, **options}, 'markdown')

    async def restore_scenario(self, path: str | None, **options: Unpack[t.RestoreSceneOptions]) -> t.VersionRestored:
        """Make an old version of a scene the newest, or bring a removed one back. Needs `audit`."""
        return await self._call('scenario/restore', {'path': path, **options})

    async def rm_scenario(self, path: str | None, **options: Unpack[t.RemoveSceneOptions]) -> None:
        """Remove a scene, or by a trailing slash a folder. Removing what is not there succeeds."""
        await self._call('scenario/rm', {'path': path, **options})

    async def search_scenario(self, query: str, **options: Unpack[t.SearchScenesOptions]) -> t.SceneHits:
        """Find scenes by path, summary and body, best first, each with the lines that match best."""
        return await self._call('scenario/search', {'query': query, **options})

    async def set_scenario(self, path: str | None, closed: bool, **options: Unpack[t.SetSceneOptions]) -> t.SceneSaved:
        """Close a scene to runs, or open it again. Its text stays as it is."""
        return await self._call('scenario/set', {'path': path, 'closed': closed, **options})

    async def write_scenario(self, path: str | None, content: str, **options: Unpack[t.WriteSceneOptions]) -> t.SceneSaved:
        """Replace the body of a scene; 404 if it does not exist."""
        return await self._call('scenario/write', {'path': path, 'content': content, **options})

    async def find_impact(self, **options: Unpack[t.FindImpactOptions]) -> t.Touched:
        """All that came of an atom, a message or a line, or of what a key, user or session did.

        That is the atoms and lines derived from it, the atoms that it ended, the agent's messages that
        repeat it, and every recorded prompt that carried any of it, oldest first.
        """
        return await self._call('sources/impact', options)

    def iter_find_impact(self, **options: Unpack[t.FindImpactOptions]) -> AsyncIterator[t.SourceAtom]:
        """All `atoms` of sources/impact, page by page; with `limit`, at most so many."""
        return self._iterate('sources/impact', options)

    async def undo_source(self, **options: Unpack[t.UndoSourceOptions]) -> t.Restored:
        """Take back all that a key, a user or a session did in a period. Needs `audit` too.

        Its messages are hidden, what rests only on them goes, the facts that it ended hold again, and
        its edits are reversed. Other people's later work stays, and `left` names what lives on in it.
        """
        return await self._call('sources/undo', options)

    async def status(self, **options: Unpack[t.AskStatusOptions]) -> t.ServerStatus:
        """The server's health, and the profiles that the key covers."""
        return await self._call('status', options)

    def iter_status(self, **options: Unpack[t.AskStatusOptions]) -> AsyncIterator[t.TypedFile]:
        """All `typed_files` of status, page by page; with `limit`, at most so many."""
        return self._iterate('status', options)

    async def list_users(self, **options: Unpack[t.ListUsersOptions]) -> t.UserList:
        """List the users who have a message or an atom here, if only a deleted one.

        A bound key sees its own.
        """
        return await self._call('users/list', options)

    def iter_users(self, **options: Unpack[t.ListUsersOptions]) -> AsyncIterator[str]:
        """All `user_ids` of users/list, page by page; with `limit`, at most so many."""
        return self._iterate('users/list', options)

    async def verify(self, **options: Unpack[t.VerifyOptions]) -> t.ProfileVerification:
        """Check the profile's hash chain and texts. Keep the checkpoint outside the database."""
        return await self._call('verify', options)

    async def create_webhook(self, url: str, **options: Unpack[t.CreateWebhookOptions]) -> t.NewWebhook:
        """Have events sent to an address. Only this answer shows the secret that signs them."""
        return await self._call('webhooks/create', {'url': url, **options})

    async def delete_webhook(self, id: str, **options: Unpack[t.DeleteWebhookOptions]) -> t.WebhookItem:
        """Remove a webhook. What it has not been sent is dropped."""
        return await self._call('webhooks/delete', {'id': id, **options})

    async def list_webhooks(self, **options: Unpack[t.ListWebhooksOptions]) -> t.WebhookList:
        """List webhooks and how they are doing, oldest first."""
        return await self._call('webhooks/list', options)

    async def retry_webhook(self, id: str, **options: Unpack[t.RetryWebhookOptions]) -> t.WebhookItem:
        """Try a failing or stopped webhook now. If its key has ended, it becomes the caller's."""
        return await self._call('webhooks/retry', {'id': id, **options})
