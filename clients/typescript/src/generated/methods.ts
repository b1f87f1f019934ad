// Written by scripts/generate_clients.py. Do not edit.

import { Connection, type CallOptions } from "../connection";
import type * as t from "./types";

/** A memory-es server. */
export class MemoryClient extends Connection {
  /** Store a turn. Of a history in `messages`, what was sent before is skipped. */
  earlyCapture(options: { userContent: string; assistantContent: string; sessionKey: string } & t.CaptureOptions & CallOptions): Promise<t.Captured> {
    return this.call("/capture", options);
  }
  /** The block of `/v3/recall` with the default budget. `memoryCount` counts its atoms. */
  earlyRecall(query: string, sessionKey: string, options: t.Ids & CallOptions = {}): Promise<t.EarlyRecalled> {
    return this.call("/recall", { ...options, query, sessionKey });
  }
  /** Find messages, as one readable text, less what no longer holds. */
  earlySearchConversations(query: string, options: t.EarlySearchMessagesOptions & CallOptions = {}): Promise<t.Results> {
    return this.call("/search/conversations", { ...options, query });
  }
  /** Find atoms that hold, as one readable text. A teammate's has the speaker's name. */
  earlySearchMemories(query: string, options: t.EarlySearchAtomsOptions & CallOptions = {}): Promise<t.Results> {
    return this.call("/search/memories", { ...options, query });
  }
  /** Extract a session's unread turns now. `flushed` is false if that failed; it is retried. */
  earlySessionEnd(sessionKey: string, options: t.Ids & CallOptions = {}): Promise<t.Flushed> {
    return this.call("/session/end", { ...options, sessionKey });
  }
  /** Count the user's and the team's atoms that hold. */
  countAtomic(options: t.CountAtomsOptions & CallOptions = {}): Promise<number> {
    return this.call("atomic/count", options, "total");
  }
  /** Hide atoms. They leave prompts at once, with their lines and the sentences they came from. */
  deleteAtomic(ids: string[], options: t.DeleteAtomsOptions & CallOptions = {}): Promise<t.DeletedAtoms> {
    return this.call("atomic/delete", { ...options, ids });
  }
  /** Compare two versions of an atom, or the atom at two times. */
  diffAtomic(id: string, options: t.CompareAtomOptions & CallOptions = {}): Promise<t.Diff> {
    return this.call("atomic/diff", { ...options, id });
  }
  /** One atom, whether or not it still holds. */
  getAtomic(id: string, options: t.ReadOptions & CallOptions = {}): Promise<t.AtomItem> {
    return this.call("atomic/get", { ...options, id });
  }
  /** The versions of an atom, newest first. `content` is null for a removal or once erased. */
  atomicHistory(id: string, options: t.ListAtomRevisionsOptions & CallOptions = {}): Promise<t.AtomHistory> {
    return this.call("atomic/history", { ...options, id });
  }
  /** All `revisions` of atomic/history, page by page; with `limit`, at most so many. */
  iterAtomicHistory(id: string, options: t.ListAtomRevisionsOptions & CallOptions = {}): AsyncGenerator<t.AtomRevision, void> {
    return this.iterate("atomic/history", { ...options, id });
  }
  /** List the user's and the team's atoms that hold, the most recently updated first. */
  queryAtomic(options: t.QueryAtomsOptions & CallOptions = {}): Promise<t.AtomPage> {
    return this.call("atomic/query", options);
  }
  /** All `items` of atomic/query, page by page; with `limit`, at most so many. */
  iterAtomic(options: t.QueryAtomsOptions & CallOptions = {}): AsyncGenerator<t.AtomItem, void> {
    return this.iterate("atomic/query", options);
  }
  /** Make an old version of an atom the newest, or bring a deleted one back. Needs `audit`. */
  restoreAtomic(id: string, options: t.RestoreAtomOptions & CallOptions = {}): Promise<t.VersionRestored> {
    return this.call("atomic/restore", { ...options, id });
  }
  /** Find the user's and the team's atoms that hold, best first. Scores lie between 0 and 1. */
  searchAtomic(query: string, options: t.SearchAtomsOptions & CallOptions = {}): Promise<t.AtomHits> {
    return this.call("atomic/search", { ...options, query });
  }
  /** The messages behind an atom, its successors, and every line that ever cited them. */
  atomicTrace(id: string, options: t.Ids & CallOptions = {}): Promise<t.Derived> {
    return this.call("atomic/trace", { ...options, id });
  }
  /** Correct an atom, or change its audience or period. The old wording leaves prompts at once. */
  updateAtomic(id: string, options: t.UpdateAtomOptions & CallOptions = {}): Promise<t.AtomUpdated> {
    return this.call("atomic/update", { ...options, id });
  }
  /** List backups, newest first. The log keeps them all. */
  listBackups(options: t.ListBackupsOptions & CallOptions = {}): Promise<t.BackupList> {
    return this.call("backups/list", options);
  }
  /** All `backups` of backups/list, page by page; with `limit`, at most so many. */
  iterBackups(options: t.ListBackupsOptions & CallOptions = {}): AsyncGenerator<t.BackupItem, void> {
    return this.iterate("backups/list", options);
  }
  /** Go back to a backup. The present state is backed up first, as `undoIndex`. Each audience numbers its own backups; by default it is the user's, if they have any. Scenes that people have written in, and that the backup does not know, stay. Needs `audit` too. */
  restoreBackup(index: number, options: t.RestoreBackupOptions & CallOptions = {}): Promise<t.RestoredBackup> {
    return this.call("backups/restore", { ...options, index });
  }
  /** Store messages, all or none. Of content parts and tool turns, only the text is kept. */
  addConversation(messages: (t.Said | t.ProviderItem)[], options: t.AddMessagesOptions & CallOptions = {}): Promise<t.Accepted> {
    return this.call("conversation/add", { ...options, messages });
  }
  /** A message among its neighbours in its session, oldest first. */
  conversationAround(id: string, options: t.AroundOptions & CallOptions = {}): Promise<t.Excerpt> {
    return this.call("conversation/around", { ...options, id });
  }
  /** Count the user's messages. */
  countConversation(options: t.CountMessagesOptions & CallOptions = {}): Promise<number> {
    return this.call("conversation/count", options, "total");
  }
  /** Hide messages, and the atoms that rest on them alone. They stay in the history. */
  deleteConversation(options: t.DeleteMessagesOptions & CallOptions = {}): Promise<t.Deleted> {
    return this.call("conversation/delete", options);
  }
  /** List the user's messages that `conversation/restore` can bring back, last deleted first. */
  conversationDeleted(options: t.ListDeletedOptions & CallOptions = {}): Promise<t.DeletedMessages> {
    return this.call("conversation/deleted", options);
  }
  /** All `messages` of conversation/deleted, page by page; with `limit`, at most so many. */
  iterConversationDeleted(options: t.ListDeletedOptions & CallOptions = {}): AsyncGenerator<t.MessageItem, void> {
    return this.iterate("conversation/deleted", options);
  }
  /** Store the messages whose keys are new. A key stays known after deletion and erasure. Long text is split into several messages. */
  importConversation(messages: t.KeyedMessage[], options: t.WriteOptions & CallOptions = {}): Promise<t.Imported> {
    return this.call("conversation/import", { ...options, messages });
  }
  /** List the user's messages, newest first. */
  queryConversation(options: t.QueryMessagesOptions & CallOptions = {}): Promise<t.MessagePage> {
    return this.call("conversation/query", options);
  }
  /** All `messages` of conversation/query, page by page; with `limit`, at most so many. */
  iterConversation(options: t.QueryMessagesOptions & CallOptions = {}): AsyncGenerator<t.MessageItem, void> {
    return this.iterate("conversation/query", options);
  }
  /** Bring deleted messages back by id or by session, with their atoms. Needs `audit`. */
  restoreConversation(options: t.RestoreMessagesOptions & CallOptions = {}): Promise<t.Restored> {
    return this.call("conversation/restore", options);
  }
  /** Find the user's messages, best first. Scores lie between 0 and 1. */
  searchConversation(query: string, options: t.SearchMessagesOptions & CallOptions = {}): Promise<t.MessageHits> {
    return this.call("conversation/search", { ...options, query });
  }
  /** What was derived from a message: its atoms, and every line that ever cited them. */
  conversationTrace(id: string, options: t.Ids & CallOptions = {}): Promise<t.Derived> {
    return this.call("conversation/trace", { ...options, id });
  }
  /** For each line of the persona: who wrote it in which version, and its sources. */
  blameCore(options: t.BlameDocumentOptions & CallOptions = {}): Promise<t.Blame> {
    return this.call("core/blame", options);
  }
  /** 1 if there is a persona with any text, else 0. */
  countCore(options: t.ReadOptions & CallOptions = {}): Promise<number> {
    return this.call("core/count", options, "total");
  }
  /** Compare two versions of the persona, or the persona at two times. */
  diffCore(options: t.CompareOptions & CallOptions = {}): Promise<t.Diff> {
    return this.call("core/diff", options);
  }
  /** The revisions of the persona, newest first. */
  coreHistory(options: t.ListRevisionsOptions & CallOptions = {}): Promise<t.History> {
    return this.call("core/history", options);
  }
  /** All `revisions` of core/history, page by page; with `limit`, at most so many. */
  iterCoreHistory(options: t.ListRevisionsOptions & CallOptions = {}): AsyncGenerator<t.RevisionItem, void> {
    return this.iterate("core/history", options);
  }
  /** Read the user's persona, or else the team's. If a run wrote it last, a navigation follows. */
  readCore(options: t.ReadDocumentOptions & CallOptions = {}): Promise<t.Content> {
    return this.call("core/read", options);
  }
  /** Make an old version of the persona the newest. Needs `audit`. */
  restoreCore(version: number, options: t.RestorePersonaOptions & CallOptions = {}): Promise<t.VersionRestored> {
    return this.call("core/restore", { ...options, version });
  }
  /** Replace the persona that `core/read` gives, or create one. A navigation is cut off. */
  writeCore(content: string, options: t.WritePersonaOptions & CallOptions = {}): Promise<t.Written> {
    return this.call("core/write", { ...options, content });
  }
  /** Erase texts for good, with all that was derived from them, from the present and the past. `unjudgedScenes` hold typed lines of unknown origin, and `unjudgedFiles` lines that resemble what was erased: only a person can judge them. `sourceMessageIds` are the sources of `atomIds`, which stay. So do the `similarWords` to a `text`. A dry run adds `samples`. `otherProfiles` also know a `wholeUser`; each that is included has its own `erasure`. */
  erase(options: t.EraseOptions & CallOptions = {}): Promise<t.ErasureReport> {
    return this.call("erase", options);
  }
  /** The profiles of this instance that hold a user's texts. A personal one has no `teamId`. `erasedIn` counts those in which only ids remain. */
  eraseProfiles(userId: string, options: t.FindUserOptions & CallOptions = {}): Promise<t.UserProfiles> {
    return this.call("erase/profiles", { ...options, userId });
  }
  /** List events, oldest first. More may lie past `nextAfter` or `nextBefore`. */
  listEvents(options: t.ListEventsOptions & CallOptions = {}): Promise<t.EventList> {
    return this.call("events/list", options);
  }
  /** All `events` of events/list, page by page; with `limit`, at most so many. */
  iterEvents(options: t.ListEventsOptions & CallOptions = {}): AsyncGenerator<t.EventItem, void> {
    return this.iterate("events/list", options);
  }
  /** The event that `asOf` amounts to, and its time. As an `asOf`, `previous` is one commit back, `earlier` is just before the last change to a scene or the persona, and `later` just after the next one. */
  eventsPosition(options: t.AskPositionOptions & CallOptions = {}): Promise<t.LogPosition> {
    return this.call("events/position", options);
  }
  /** The events after a cursor, of all profiles that the key covers. `hasMore`: ask again now. */
  feed(options: t.ReadFeedOptions & CallOptions = {}): Promise<t.FeedPage> {
    return this.call("feed", options);
  }
  /** All `events` of feed, page by page; with `limit`, at most so many. */
  iterFeed(options: t.ReadFeedOptions & CallOptions = {}): AsyncGenerator<t.FeedEvent, void> {
    return this.iterate("feed", options);
  }
  /** Read a file of the profile's folder; 404 if it is missing. `.backup/` needs `audit`. A user finds their own files both under `users/<user>/` and in the place of the team's. */
  getFile(path: string, options: t.ReadOptions & CallOptions = {}): Promise<t.FileContent> {
    return this.call("files/read", { ...options, path });
  }
  /** The text of a file of the profile; 404 if missing. */
  readFile(path: string, options: t.ReadOptions & CallOptions = {}): Promise<string> {
    return this.call("files/read", { ...options, path }, "content");
  }
  /** Create or replace a scene under `scene_blocks/`, or `persona.md`. */
  writeFile(path: string, content: string, options: t.WriteFileOptions & CallOptions = {}): Promise<t.DocumentSaved> {
    return this.call("files/write", { ...options, path, content });
  }
  /** Show the blocks of memory that were given out, through any door, oldest first or newest. Every filter narrows the list. Lines that have since been erased read `[erased]`. A key that is bound to a user gets no block with a line that is now hidden from them. */
  listInjections(options: t.ListInjectionsOptions & CallOptions = {}): Promise<t.Injections> {
    return this.call("injections/list", options);
  }
  /** All `injections` of injections/list, page by page; with `limit`, at most so many. */
  iterInjections(options: t.ListInjectionsOptions & CallOptions = {}): AsyncGenerator<t.Injection, void> {
    return this.iterate("injections/list", options);
  }
  /** Issue a key. Only this answer shows it; the server keeps its hash. */
  createKey(name: string, allow: ("read" | "write" | "audit" | "metrics" | "admin")[], options: t.CreateKeyOptions & CallOptions = {}): Promise<t.NewKey> {
    return this.call("keys/create", { ...options, name, allow });
  }
  /** List keys, oldest first, revoked and expired ones too. */
  listKeys(options: t.ListKeysOptions & CallOptions = {}): Promise<t.KeyList> {
    return this.call("keys/list", options);
  }
  /** All `keys` of keys/list, page by page; with `limit`, at most so many. */
  iterKeys(options: t.ListKeysOptions & CallOptions = {}): AsyncGenerator<t.KeyItem, void> {
    return this.iterate("keys/list", options);
  }
  /** Revoke a key, at once and in every process. Revoking it again changes nothing. */
  revokeKey(id: string, options: t.RevokeKeyOptions & CallOptions = {}): Promise<t.KeyItem> {
    return this.call("keys/revoke", { ...options, id });
  }
  /** Extract atoms now from the unread messages of all users and sessions. */
  l1Generate(options: t.GenerateAtomsOptions & CallOptions = {}): Promise<t.Generated> {
    return this.call("l1/generate", options);
  }
  /** Work new and corrected atoms into the scenes now. */
  l2Generate(options: t.GenerateScenesOptions & CallOptions = {}): Promise<t.GeneratedScenes> {
    return this.call("l2/generate", options);
  }
  /** The timer, with the length of each of its four waits and, if it has begun, its times. */
  l2Schedule(options: t.Ids & CallOptions = {}): Promise<t.L2Schedule> {
    return this.call("l2/schedule", options);
  }
  /** When the next L2 run is due, and why. */
  l2TimerInfo(options: t.Ids & CallOptions = {}): Promise<t.TimerInfo> {
    return this.call("l2/timer", options);
  }
  /** Write the persona now, if the scenes have changed. */
  l3Generate(options: t.GenerateOptions & CallOptions = {}): Promise<t.Generated> {
    return this.call("l3/generate", options);
  }
  /** What a run read and changed, by its log id or by a record that it was the last to write. */
  getMemoryGenerationLog(options: t.GetGenerationOptions & CallOptions = {}): Promise<t.GenerationLog> {
    return this.call("memory-generation-log/get", options);
  }
  /** List the runs that the key covers, newest first; by default, of the last seven days. */
  listMemoryGenerationLogs(options: t.ListGenerationsOptions & CallOptions = {}): Promise<t.GenerationList> {
    return this.call("memory-generation-log/list", options);
  }
  /** All `items` of memory-generation-log/list, page by page; with `limit`, at most so many. */
  iterMemoryGenerationLogs(options: t.ListGenerationsOptions & CallOptions = {}): AsyncGenerator<t.GenerationItem, void> {
    return this.iterate("memory-generation-log/list", options);
  }
  /** Store extra guidance for one layer. It has no effect until `memory-prompt/set` applies it. */
  createMemoryPrompt(options: { name: string; layer: "l1" | "l2" | "l3"; prompt: string } & t.CreatePromptOptions & CallOptions): Promise<t.PromptCreated> {
    return this.call("memory-prompt/create", options);
  }
  /** Delete prompts and clear their settings; 404 unless all exist. */
  deleteMemoryPrompt(memoryPromptIds: string[], options: t.DeletePromptsOptions & CallOptions = {}): Promise<t.DeletedPrompts> {
    return this.call("memory-prompt/delete", { ...options, memoryPromptIds });
  }
  /** One prompt by its id, the one in effect for a `layer` of a team or agent, or else a list. */
  getMemoryPrompt(options: t.GetPromptsOptions & CallOptions = {}): Promise<t.PromptItem | t.PromptInEffect | t.PromptList> {
    return this.call("memory-prompt/get", options);
  }
  /** All `items` of memory-prompt/get, page by page; with `limit`, at most so many. */
  iterMemoryPrompt(options: t.GetPromptsOptions & CallOptions = {}): AsyncGenerator<t.PromptItem, void> {
    return this.iterate("memory-prompt/get", options);
  }
  /** List the changes of settings for a prompt or a team; by default, of the last seven days. */
  memoryPromptLog(options: t.ListSettingChangesOptions & CallOptions = {}): Promise<t.SettingChangeList> {
    return this.call("memory-prompt/log", options);
  }
  /** All `items` of memory-prompt/log, page by page; with `limit`, at most so many. */
  iterMemoryPromptLog(options: t.ListSettingChangesOptions & CallOptions = {}): AsyncGenerator<t.SettingChange, void> {
    return this.iterate("memory-prompt/log", options);
  }
  /** Apply or clear the prompt of agents, a team or, with the admin permission, the instance. */
  setMemoryPrompt(action: "apply" | "clear", layer: "l1" | "l2" | "l3", options: t.SetPromptOptions & CallOptions = {}): Promise<t.Affected> {
    return this.call("memory-prompt/set", { ...options, action, layer });
  }
  /** List which prompt is set where. */
  listMemoryPromptSettings(options: t.ListSettingsOptions & CallOptions = {}): Promise<t.SettingList> {
    return this.call("memory-prompt/setting/list", options);
  }
  /** All `items` of memory-prompt/setting/list, page by page; with `limit`, at most so many. */
  iterMemoryPromptSettings(options: t.ListSettingsOptions & CallOptions = {}): AsyncGenerator<t.SettingItem, void> {
    return this.iterate("memory-prompt/setting/list", options);
  }
  /** Change a prompt's name or text. Its version rises only if one of them differs. */
  updateMemoryPrompt(memoryPromptId: string, options: t.UpdatePromptOptions & CallOptions = {}): Promise<t.PromptUpdated> {
    return this.call("memory-prompt/update", { ...options, memoryPromptId });
  }
  /** How many profiles that the key covers have a run under way, or one that is due. */
  pipelineStatus(options: t.AskPipelineOptions & CallOptions = {}): Promise<t.PipelineStatus> {
    return this.call("pipeline/status", options);
  }
  /** How one profile is doing. One that was never used has no events. */
  getProfile(options: t.Ids & CallOptions = {}): Promise<t.ProfileStatus> {
    return this.call("profiles/get", options);
  }
  /** List the profiles that the key covers: those in trouble, then the most recently active. `activity` is the number of events on each of 30 days in UTC, from `firstDay` to today. The totals and the outer `activity` are of all that match. `instances` are all that the key reaches. `paused` are the layers that wait for a model, in all profiles. */
  listProfiles(options: t.ListProfilesOptions & CallOptions = {}): Promise<t.ProfileList> {
    return this.call("profiles/list", options);
  }
  /** All `profiles` of profiles/list, page by page; with `limit`, at most so many. */
  iterProfiles(options: t.ListProfilesOptions & CallOptions = {}): AsyncGenerator<t.ProfileItem, void> {
    return this.iterate("profiles/list", options);
  }
  /** With `team`, work knowledge is shared from now on. Going back to `private` hides it at once. What a request gave an `audience`, and what was said without a user, stays as it is. */
  setProfile(sharing: "private" | "team", options: t.SetProfileOptions & CallOptions = {}): Promise<t.ProfileSet> {
    return this.call("profiles/set", { ...options, sharing });
  }
  /** Build one block for a prompt: standing rules, and what bears on the query in any layer. It spans all sessions, stays within the budget, and is empty if there is nothing to say. */
  recall(query: string, options: t.RecallOptions & CallOptions = {}): Promise<t.Recalled> {
    return this.call("recall", { ...options, query });
  }
  /** Store a statement as an atom at once, and as the assistant's message that the atom cites. If the user has just that atom already, nothing is stored and `created` is false. */
  remember(content: string, options: t.RememberOptions & CallOptions = {}): Promise<t.Remembered> {
    return this.call("remember", { ...options, content });
  }
  /** List the reports that `reports/run` offers. */
  listReports(options: t.ListReportsOptions & CallOptions = {}): Promise<t.ReportList> {
    return this.call("reports/list", options);
  }
  /** Run a shipped report over the profiles that the key covers. */
  runReport(name: string, options: t.RunReportOptions & CallOptions = {}): Promise<t.ReportResult> {
    return this.call("reports/run", { ...options, name });
  }
  /** All that a run or a request changed. */
  diffRun(runId: string, options: t.Ids & CallOptions = {}): Promise<t.Diff> {
    return this.call("runs/diff", { ...options, runId });
  }
  /** One run. With the audit permission, also its events: what it read and what it changed. */
  getRun(runId: string, options: t.Ids & CallOptions = {}): Promise<t.RunDetails> {
    return this.call("runs/get", { ...options, runId });
  }
  /** The first 200 messages (L1), atoms (L2) or scenes (L3) that a run was given, as they were. What has been erased since is left out, and so are atoms that had been deleted by then. */
  runsInput(runId: string, options: t.Ids & CallOptions = {}): Promise<t.RunInput> {
    return this.call("runs/input", { ...options, runId });
  }
  /** List runs, newest first. `parked` is of the present, and empty with `asOf`. */
  listRuns(options: t.ListRunsOptions & CallOptions = {}): Promise<t.RunList> {
    return this.call("runs/list", options);
  }
  /** All `runs` of runs/list, page by page; with `limit`, at most so many. */
  iterRuns(options: t.ListRunsOptions & CallOptions = {}): AsyncGenerator<t.RunItem, void> {
    return this.iterate("runs/list", options);
  }
  /** Run a layer again at once, with its parked input, even if the layer is paused. By default, every layer that has failed or parked something. The answer is of the first run that fails, or else of the last. */
  retryRun(options: t.RetryOptions & CallOptions = {}): Promise<t.Retried> {
    return this.call("runs/retry", options);
  }
  /** Take back a run, or a request such as an edit, a delete, a restore or an undo. Later changes stay, and `left` names what they keep from being taken back. If that is all of it, the answer is 409. Needs `audit` too. */
  undoRun(runId: string, options: t.UndoOptions & CallOptions = {}): Promise<t.Restored> {
    return this.call("runs/undo", { ...options, runId });
  }
  /** For each line of a scene: which run or person wrote it in which version, and its sources. */
  blameScenario(path: string | null, options: t.BlameSceneOptions & CallOptions = {}): Promise<t.Blame> {
    return this.call("scenario/blame", { ...options, path });
  }
  /** Count scenes, not folders. */
  countScenario(options: t.ListScenesOptions & CallOptions = {}): Promise<number> {
    return this.call("scenario/count", options, "total");
  }
  /** Create a scene; 409 if it exists. */
  createScenario(path: string, content: string, options: t.CreateSceneOptions & CallOptions = {}): Promise<t.SceneSaved> {
    return this.call("scenario/create", { ...options, path, content });
  }
  /** Compare two versions of a scene, or the scene at two times. */
  diffScenario(path: string | null, options: t.CompareSceneOptions & CallOptions = {}): Promise<t.Diff> {
    return this.call("scenario/diff", { ...options, path });
  }
  /** The revisions of a scene, newest first, across renames, merges and removal. Those of earlier scenes at its path are among them, with another `sceneId`. */
  scenarioHistory(path: string | null, options: t.ListSceneRevisionsOptions & CallOptions = {}): Promise<t.History> {
    return this.call("scenario/history", { ...options, path });
  }
  /** All `revisions` of scenario/history, page by page; with `limit`, at most so many. */
  iterScenarioHistory(path: string | null, options: t.ListSceneRevisionsOptions & CallOptions = {}): AsyncGenerator<t.RevisionItem, void> {
    return this.iterate("scenario/history", { ...options, path });
  }
  /** List scenes by path. Folders are entries whose path ends in a slash. */
  lsScenario(options: t.ListScenesOptions & CallOptions = {}): Promise<t.SceneList> {
    return this.call("scenario/ls", options);
  }
  /** The scenes, sorted by path, without folders. */
  listScenarios(options: t.ListScenesOptions & CallOptions = {}): Promise<t.SceneEntry[]> {
    return this.call("scenario/ls", options, "scenes");
  }
  /** Read a scene with its header. A missing one has `content` null. */
  getScenario(path: string | null, options: t.ReadSceneOptions & CallOptions = {}): Promise<t.SceneContent> {
    return this.call("scenario/read", { ...options, path });
  }
  /** A scene without its header; 404 if missing. */
  readScenario(path: string | null, options: t.ReadSceneOptions & CallOptions = {}): Promise<string> {
    return this.call("scenario/read", { ...options, path }, "markdown");
  }
  /** Make an old version of a scene the newest, or bring a removed one back. Needs `audit`. */
  restoreScenario(path: string | null, options: t.RestoreSceneOptions & CallOptions = {}): Promise<t.VersionRestored> {
    return this.call("scenario/restore", { ...options, path });
  }
  /** Remove a scene, or by a trailing slash a folder. Removing what is not there succeeds. */
  rmScenario(path: string | null, options: t.RemoveSceneOptions & CallOptions = {}): Promise<void> {
    return this.call("scenario/rm", { ...options, path });
  }
  /** Find scenes by path, summary and body, best first, each with the lines that match best. */
  searchScenario(query: string, options: t.SearchScenesOptions & CallOptions = {}): Promise<t.SceneHits> {
    return this.call("scenario/search", { ...options, query });
  }
  /** Close a scene to runs, or open it again. Its text stays as it is. */
  setScenario(path: string | null, closed: boolean, options: t.SetSceneOptions & CallOptions = {}): Promise<t.SceneSaved> {
    return this.call("scenario/set", { ...options, path, closed });
  }
  /** Replace the body of a scene; 404 if it does not exist. */
  writeScenario(path: string | null, content: string, options: t.WriteSceneOptions & CallOptions = {}): Promise<t.SceneSaved> {
    return this.call("scenario/write", { ...options, path, content });
  }
  /** All that came of an atom, a message or a line, or of what a key, user or session did. That is the atoms and lines derived from it, the atoms that it ended, the agent's messages that repeat it, and every recorded prompt that carried any of it, oldest first. */
  findImpact(options: t.FindImpactOptions & CallOptions = {}): Promise<t.Touched> {
    return this.call("sources/impact", options);
  }
  /** All `atoms` of sources/impact, page by page; with `limit`, at most so many. */
  iterFindImpact(options: t.FindImpactOptions & CallOptions = {}): AsyncGenerator<t.SourceAtom, void> {
    return this.iterate("sources/impact", options);
  }
  /** Take back all that a key, a user or a session did in a period. Needs `audit` too. Its messages are hidden, what rests only on them goes, the facts that it ended hold again, and its edits are reversed. Other people's later work stays, and `left` names what lives on in it. */
  undoSource(options: t.UndoSourceOptions & CallOptions = {}): Promise<t.Restored> {
    return this.call("sources/undo", options);
  }
  /** The server's health, and the profiles that the key covers. */
  status(options: t.AskStatusOptions & CallOptions = {}): Promise<t.ServerStatus> {
    return this.call("status", options);
  }
  /** All `typedFiles` of status, page by page; with `limit`, at most so many. */
  iterStatus(options: t.AskStatusOptions & CallOptions = {}): AsyncGenerator<t.TypedFile, void> {
    return this.iterate("status", options);
  }
  /** List the users who have a message or an atom here, if only a deleted one. A bound key sees its own. */
  listUsers(options: t.ListUsersOptions & CallOptions = {}): Promise<t.UserList> {
    return this.call("users/list", options);
  }
  /** All `userIds` of users/list, page by page; with `limit`, at most so many. */
  iterUsers(options: t.ListUsersOptions & CallOptions = {}): AsyncGenerator<string, void> {
    return this.iterate("users/list", options);
  }
  /** Check the profile's hash chain and texts. Keep the checkpoint outside the database. */
  verify(options: t.VerifyOptions & CallOptions = {}): Promise<t.ProfileVerification> {
    return this.call("verify", options);
  }
  /** Have events sent to an address. Only this answer shows the secret that signs them. */
  createWebhook(url: string, options: t.CreateWebhookOptions & CallOptions = {}): Promise<t.NewWebhook> {
    return this.call("webhooks/create", { ...options, url });
  }
  /** Remove a webhook. What it has not been sent is dropped. */
  deleteWebhook(id: string, options: t.DeleteWebhookOptions & CallOptions = {}): Promise<t.WebhookItem> {
    return this.call("webhooks/delete", { ...options, id });
  }
  /** List webhooks and how they are doing, oldest first. */
  listWebhooks(options: t.ListWebhooksOptions & CallOptions = {}): Promise<t.WebhookList> {
    return this.call("webhooks/list", options);
  }
  /** Try a failing or stopped webhook now. If its key has ended, it becomes the caller's. */
  retryWebhook(id: string, options: t.RetryWebhookOptions & CallOptions = {}): Promise<t.WebhookItem> {
    return this.call("webhooks/retry", { ...options, id });
  }
}
