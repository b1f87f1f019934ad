// Written by scripts/generate_clients.py. Do not edit.

export interface Ids {
  teamId?: string | null;
  agentId?: string | null;
  userId?: string | null;
  sessionId?: string | null;
  taskId?: string | null;
}

export interface WriteOptions extends Ids {
  /** A retry with the same key stores nothing new and gets the same answer. */
  idempotencyKey?: string | null;
}

export interface ReadOptions extends Ids {
  /** Answer as at this time or event number. */
  asOf?: number | Date | string | null;
}

export interface CaptureOptions extends WriteOptions {
  /** Recorded in place of the two texts. */
  messages?: HostMessage[] | null;
}

export interface HostMessage {
  role?: string;
  /** Text, or parts with `type` and `text`. */
  content?: string | unknown[];
  /** Epoch ms. */
  timestamp?: number | null;
}

export interface Captured {
  l0Recorded: number;
  schedulerNotified: boolean;
}

export interface EarlyRecalled {
  context: string;
  strategy: string;
  memoryCount: number;
  code: number;
  message: string;
  retryable: boolean;
}

export interface EarlySearchMessagesOptions extends Ids {
  /** Default: 5. */
  limit?: number;
  sessionKey?: string | null;
}

export interface Results {
  results: string;
  total: number;
  strategy: string;
}

export interface EarlySearchAtomsOptions extends Ids {
  /** Default: 5. */
  limit?: number;
  type?: string | null;
  /** Only atoms with this `background`. */
  scene?: string | null;
  /** Without a user, its only writer is meant. */
  sessionKey?: string | null;
}

export interface Flushed {
  flushed: boolean;
}

export interface CountAtomsOptions extends ReadOptions {
  /** Give what held then; by default, now. */
  validAt?: Date | string | null;
  timeStart?: Date | string | null;
  timeEnd?: Date | string | null;
  /** The metadata to have. A list means any of its values. */
  where?: { [key: string]: string | number | boolean | (string | number | boolean)[] } | null;
  type?: string | null;
  /** Also those that have ended or not yet begun. Default: false. */
  includeEnded?: boolean;
  /** Only the user's own, shared or not. Default: false. */
  onlyOwn?: boolean;
  /** With `includeEnded`: only those that one of these atoms ended. */
  replacedBy?: string[] | null;
}

export interface DeleteAtomsOptions extends WriteOptions {
  /** Show what would change, and change nothing. Default: false. */
  dryRun?: boolean;
  /** The `preview` of a dry run. If anything else would be done, it is 409. */
  expectedPreview?: string | null;
}

export interface DeletedAtoms {
  deletedCount: number;
  preview?: string;
  typedLines: TypedLine[];
}

export interface TypedLine {
  audience: "user" | "team";
  userId?: string;
  path: string;
  line: number;
  text: string;
}

export interface CompareAtomOptions extends Ids {
  /** The user's own, or the team's. */
  audience?: "user" | "team" | null;
  fromVersion?: number | null;
  toVersion?: number | null;
  /** A time or an event number. */
  fromAsOf?: number | Date | string | null;
  /** A time or an event number. */
  toAsOf?: number | Date | string | null;
  /** The `event` of a revision in its history. */
  fromEvent?: number | null;
  /** The `event` of a revision in its history. */
  toEvent?: number | null;
}

export interface Diff {
  changes: ChangeItem[];
  changed: number;
  diff: string;
}

export interface ChangeItem {
  kind: "scene" | "persona" | "atom" | "message";
  id: string;
  sceneId?: number;
  renamedFrom: string | null;
  userId: string | null;
  fromVersion: number | null;
  toVersion: number | null;
  diff: string;
}

export interface AtomItem {
  id: string;
  type: string;
  content: string;
  background?: string;
  version: number;
  priority: number;
  sourceMessageIds: string[];
  teamId: string;
  userId: string;
  agentId: string;
  taskId: string;
  createdAt: string;
  updatedAt: string;
  audience: "user" | "team";
  validFrom: string;
  validUntil: string | null;
  replacedBy: string | null;
  endReason: "replaced" | "lifted" | "period" | null;
  metadata?: { [key: string]: string | number | boolean };
}

export interface ListAtomRevisionsOptions extends ReadOptions {
  /** The user's own, or the team's. */
  audience?: "user" | "team" | null;
  /** Default: 100. */
  limit?: number;
  /** Only revisions before this event. */
  before?: number | null;
}

export interface AtomHistory {
  revisions: AtomRevision[];
  nextBefore: number | null;
  supersedes: string[];
  replaces: string[];
}

export interface AtomRevision {
  event: number;
  at: string;
  actor: string;
  cause: string;
  reverts: string | null;
  version: number;
  change: "created" | "written" | "ended" | "superseded" | "deleted" | "expired";
  content: string | null;
  background: string | null;
  successor: string | null;
  audience: "user" | "team" | null;
  validUntil: string | null;
  replacedBy: string | null;
  endReason: "replaced" | "lifted" | "period" | null;
}

export interface QueryAtomsOptions extends ReadOptions {
  /** Default: 20. */
  limit?: number;
  /** Default: 0. */
  offset?: number;
  /** Give what held then; by default, now. */
  validAt?: Date | string | null;
  timeStart?: Date | string | null;
  timeEnd?: Date | string | null;
  /** The metadata to have. A list means any of its values. */
  where?: { [key: string]: string | number | boolean | (string | number | boolean)[] } | null;
  type?: string | null;
  /** Also those that have ended or not yet begun. Default: false. */
  includeEnded?: boolean;
  /** Only the user's own, shared or not. Default: false. */
  onlyOwn?: boolean;
  /** With `includeEnded`: only those that one of these atoms ended. */
  replacedBy?: string[] | null;
}

export interface AtomPage {
  items: AtomItem[];
  total: number;
}

export interface RestoreAtomOptions extends WriteOptions {
  /** Show what would change, and change nothing. Default: false. */
  dryRun?: boolean;
  /** The `preview` of a dry run. If anything else would be done, it is 409. */
  expectedPreview?: string | null;
  /** By default, the last before its removal. */
  version?: number | null;
  expectedVersion?: number | null;
}

export interface VersionRestored {
  changes: ChangeItem[];
  changed: number;
  diff: string;
  left: LeftItem[];
  dryRun: boolean;
  preview: string | null;
  undoId: string | null;
  version: number | null;
}

export interface LeftItem {
  kind: "scene" | "persona" | "atom" | "event";
  id: string;
  userId: string | null;
  text: string | null;
  reason: "changed" | "removed" | "superseded" | "restored" | "other_sources" | "irreversible";
  event: number;
  actor: string;
  cause: string;
  message: string;
}

export interface SearchAtomsOptions extends ReadOptions {
  /** Default: 5. */
  limit?: number;
  /** Give what held then; by default, now. */
  validAt?: Date | string | null;
  timeStart?: Date | string | null;
  timeEnd?: Date | string | null;
  /** The metadata to have. A list means any of its values. */
  where?: { [key: string]: string | number | boolean | (string | number | boolean)[] } | null;
  type?: string | null;
  /** Also those that have ended or not yet begun. Default: false. */
  includeEnded?: boolean;
  /** Only the user's own, shared or not. Default: false. */
  onlyOwn?: boolean;
  /** With `includeEnded`: only those that one of these atoms ended. */
  replacedBy?: string[] | null;
}

export interface AtomHits {
  items: AtomHit[];
}

export interface AtomHit {
  id: string;
  type: string;
  content: string;
  background?: string;
  version: number;
  priority: number;
  sourceMessageIds: string[];
  teamId: string;
  userId: string;
  agentId: string;
  taskId: string;
  createdAt: string;
  updatedAt: string;
  audience: "user" | "team";
  validFrom: string;
  validUntil: string | null;
  replacedBy: string | null;
  endReason: "replaced" | "lifted" | "period" | null;
  metadata?: { [key: string]: string | number | boolean };
  score: number;
}

export interface Derived {
  atoms: SourceAtom[];
  messages: SourceMessage[];
  abridged: boolean;
  lines: DerivedLine[];
}

export interface SourceAtom {
  id: string;
  userId: string;
  content: string | null;
  version: number;
  state: "present" | "superseded" | "deleted" | "erased";
  runId: string;
  actor: string;
  messageIds: string[];
  audience: "user" | "team";
  validUntil: string | null;
  replacedBy: string | null;
  endReason: "replaced" | "lifted" | "period" | null;
  replaces: string[];
}

export interface SourceMessage {
  id: string;
  userId: string;
  sessionId: string;
  role: "user" | "assistant";
  content: string;
  timestamp: string;
  actor: string;
  state: "present" | "superseded" | "deleted" | "erased";
}

export interface DerivedLine {
  text: string;
  lineId: number | null;
  path: string | null;
  sceneId: number | null;
  version: number | null;
  event: number | null;
  at: string | null;
  actor: string | null;
  cause: string | null;
  byPerson: boolean;
  atomIds: string[];
  messageIds: string[];
  presentIn: string[];
  userId: string | null;
}

export interface UpdateAtomOptions extends WriteOptions {
  /** The user's own, or the team's. */
  audience?: "user" | "team" | null;
  /** When it began to hold. */
  validFrom?: Date | string | null;
  /** When it stops holding. */
  validUntil?: Date | string | null;
  /** Atoms that end where this one begins. */
  replaces?: string[];
  /** Flat labels, for `where` to select by. */
  metadata?: { [key: string]: string | number | boolean | null } | null;
  content?: string | null;
  background?: string | null;
  expectedVersion?: number | null;
}

export interface AtomUpdated {
  id: string;
  version: string;
  updatedAt: string;
  audience: "user" | "team";
  typedLines: TypedLine[];
}

export interface ListBackupsOptions extends Ids {
  /** The user's own, or the team's. */
  audience?: "user" | "team" | null;
  kind?: "scene_blocks" | "persona" | null;
  /** Default: 20. */
  limit?: number;
  /** Only backups before this event. */
  before?: number | null;
}

export interface BackupList {
  backups: BackupItem[];
  nextBefore: number | null;
}

export interface BackupItem {
  audience: "user" | "team";
  userId?: string;
  kind: "scene_blocks" | "persona";
  index: number;
  at: string;
  event: number;
  cause: string;
  files: number;
}

export interface RestoreBackupOptions extends WriteOptions {
  /** Show what would change, and change nothing. Default: false. */
  dryRun?: boolean;
  /** The `preview` of a dry run. If anything else would be done, it is 409. */
  expectedPreview?: string | null;
  /** The user's own, or the team's. */
  audience?: "user" | "team" | null;
  /** Default: scene_blocks. */
  kind?: "scene_blocks" | "persona";
}

export interface RestoredBackup {
  changes: ChangeItem[];
  changed: number;
  diff: string;
  left: LeftItem[];
  dryRun: boolean;
  preview: string | null;
  undoId: string | null;
  undoIndex: number | null;
}

export interface AddMessagesOptions extends WriteOptions {
  /** The user's own, or the team's. */
  audience?: "user" | "team" | null;
  /** Flat labels, for `where` to select by. */
  metadata?: { [key: string]: string | number | boolean | null } | null;
}

export interface Said {
  /** Flat labels, for `where` to select by. */
  metadata?: { [key: string]: string | number | boolean | null } | null;
  role: "user" | "assistant";
  content: string | (string | { [key: string]: unknown })[];
  /** When it was said, in the speaker's zone. */
  timestamp?: Date | string | null;
  /** When it was recorded; by default, now. */
  recordedAt?: Date | string | null;
}

export interface ProviderItem {
  role?: "user" | "assistant" | "tool" | "function" | "system" | "developer";
  type?: string | null;
  content?: unknown;
  toolCalls?: unknown;
  toolCallId?: string;
}

export interface Accepted {
  acceptedIds: string[];
  acceptedVersions: string[];
  totalCount: number;
  skippedCount: number;
}

export interface AroundOptions extends ReadOptions {
  /** How many on each side. Default: 10. */
  reach?: number;
}

export interface Excerpt {
  messages: MessageItem[];
  hasEarlier: boolean;
  hasLater: boolean;
}

export interface MessageItem {
  id: string;
  sessionId: string;
  teamId: string;
  userId: string;
  agentId: string;
  taskId: string;
  role: "user" | "assistant";
  content: string;
  timestamp: string;
  recordedAt: string;
  metadata?: { [key: string]: string | number | boolean };
}

export interface CountMessagesOptions extends ReadOptions {
  timeStart?: Date | string | null;
  timeEnd?: Date | string | null;
  /** The metadata to have. A list means any of its values. */
  where?: { [key: string]: string | number | boolean | (string | number | boolean)[] } | null;
}

export interface DeleteMessagesOptions extends WriteOptions {
  /** Show what would change, and change nothing. Default: false. */
  dryRun?: boolean;
  /** The `preview` of a dry run. If anything else would be done, it is 409. */
  expectedPreview?: string | null;
  messageIds?: string[] | null;
  sessionIds?: string[] | null;
}

export interface Deleted {
  deletedCount: number;
  preview?: string;
}

export interface ListDeletedOptions extends Ids {
  /** Default: 20. */
  limit?: number;
  /** Default: 0. */
  offset?: number;
  /** Only those that hold it, in any case. */
  text?: string;
}

export interface DeletedMessages {
  messages: MessageItem[];
  hasMore: boolean;
}

export interface KeyedMessage {
  /** Unique among the user's messages, and not made from its text. */
  key: string;
  role: "user" | "assistant";
  content: string;
  timestamp?: Date | string | null;
}

export interface Imported {
  acceptedIds: string[];
}

export interface QueryMessagesOptions extends ReadOptions {
  /** Default: 20. */
  limit?: number;
  /** Default: 0. */
  offset?: number;
  timeStart?: Date | string | null;
  timeEnd?: Date | string | null;
  /** The metadata to have. A list means any of its values. */
  where?: { [key: string]: string | number | boolean | (string | number | boolean)[] } | null;
}

export interface MessagePage {
  messages: MessageItem[];
  total: number;
}

export interface RestoreMessagesOptions extends WriteOptions {
  /** Show what would change, and change nothing. Default: false. */
  dryRun?: boolean;
  /** The `preview` of a dry run. If anything else would be done, it is 409. */
  expectedPreview?: string | null;
  messageIds?: string[] | null;
  sessionIds?: string[] | null;
}

export interface Restored {
  changes: ChangeItem[];
  changed: number;
  diff: string;
  left: LeftItem[];
  dryRun: boolean;
  preview: string | null;
  undoId: string | null;
}

export interface SearchMessagesOptions extends ReadOptions {
  /** Default: 5. */
  limit?: number;
  timeStart?: Date | string | null;
  timeEnd?: Date | string | null;
  /** The metadata to have. A list means any of its values. */
  where?: { [key: string]: string | number | boolean | (string | number | boolean)[] } | null;
}

export interface MessageHits {
  messages: MessageHit[];
}

export interface MessageHit {
  id: string;
  sessionId: string;
  teamId: string;
  userId: string;
  agentId: string;
  taskId: string;
  role: "user" | "assistant";
  content: string;
  timestamp: string;
  recordedAt: string;
  metadata?: { [key: string]: string | number | boolean };
  score: number;
}

export interface BlameDocumentOptions extends ReadOptions {
  /** The user's own, or the team's. */
  audience?: "user" | "team" | null;
  version?: number | null;
}

export interface Blame {
  atoms: SourceAtom[];
  messages: SourceMessage[];
  abridged: boolean;
  path: string;
  version: number;
  summary: BlameLine | null;
  lines: BlameLine[];
}

export interface BlameLine {
  text: string;
  lineId: number | null;
  path: string | null;
  sceneId: number | null;
  version: number | null;
  event: number | null;
  at: string | null;
  actor: string | null;
  cause: string | null;
  byPerson: boolean;
  atomIds: string[];
  messageIds: string[];
}

export interface CompareOptions extends Ids {
  /** The user's own, or the team's. */
  audience?: "user" | "team" | null;
  fromVersion?: number | null;
  toVersion?: number | null;
  /** A time or an event number. */
  fromAsOf?: number | Date | string | null;
  /** A time or an event number. */
  toAsOf?: number | Date | string | null;
  /** The `event` of a revision in its history. */
  fromEvent?: number | null;
  /** The `event` of a revision in its history. */
  toEvent?: number | null;
}

export interface ListRevisionsOptions extends ReadOptions {
  /** The user's own, or the team's. */
  audience?: "user" | "team" | null;
  /** Default: 100. */
  limit?: number;
  /** Only revisions before this event. */
  before?: number | null;
}

export interface History {
  audience: "user" | "team";
  userId?: string;
  sceneId: number;
  revisions: RevisionItem[];
  nextBefore: number | null;
}

export interface RevisionItem {
  event: number;
  at: string;
  actor: string;
  cause: string;
  reverts: string | null;
  sceneId: number;
  version: number;
  path: string;
  change: "created" | "written" | "renamed" | "merged" | "removed";
  successor: string | null;
  mergedFrom: string[];
}

export interface ReadDocumentOptions extends ReadOptions {
  /** The user's own, or the team's. */
  audience?: "user" | "team" | null;
  /** An earlier one needs the audit permission. */
  version?: number | null;
}

export interface Content {
  content: string | null;
  createdAt: string | null;
  updatedAt: string | null;
  version?: number;
  teamId?: string;
  agentId?: string;
  audience?: "user" | "team";
  userId?: string;
}

export interface RestorePersonaOptions extends WriteOptions {
  /** Show what would change, and change nothing. Default: false. */
  dryRun?: boolean;
  /** The `preview` of a dry run. If anything else would be done, it is 409. */
  expectedPreview?: string | null;
  /** The user's own, or the team's. */
  audience?: "user" | "team" | null;
  expectedVersion?: number | null;
}

export interface WritePersonaOptions extends WriteOptions {
  /** The user's own, or the team's. */
  audience?: "user" | "team" | null;
  expectedVersion?: number | null;
}

export interface Written {
  teamId?: string;
  agentId: string;
  audience: "user" | "team";
  userId?: string;
  version: number;
  updatedAt: string;
}

export interface EraseOptions extends Ids {
  /** Show what would change, and change nothing. Default: false. */
  dryRun?: boolean;
  /** The `preview` of a dry run. If anything else would be done, it is 409. */
  expectedPreview?: string | null;
  messageIds?: string[] | null;
  sessionIds?: string[] | null;
  atomIds?: string[] | null;
  /** Whatever holds these words, in any case, spacing and punctuation. */
  text?: string | null;
  /** All of `userId`, which must be given. Default: false. */
  wholeUser?: boolean;
  /** With `wholeUser`: erase the user in `otherProfiles` too. Default: false. */
  includeOtherProfiles?: boolean;
  /** Not kept: erasing twice does no harm. */
  idempotencyKey?: string | null;
}

export interface ErasureReport {
  event: number | null;
  messages: number;
  atoms: number;
  sceneLines: number;
  personaLines: number;
  modelAnswers: number;
  queries: number;
  texts: number;
  fileLines: number;
  scenesChanged: number;
  unjudgedScenes: string[];
  unjudgedPersona: boolean;
  unjudgedFiles: UnjudgedFile[];
  sourceMessageIds: string[];
  notFound: string[];
  idsRemaining: Remaining;
  samples: string[];
  similarWords: string[];
  dryRun: boolean;
  preview: string;
  otherProfiles: OtherProfile[];
}

export interface UnjudgedFile {
  path: string;
  lines: number[];
}

export interface Remaining {
  userIds: string[];
  sessionIds: string[];
  messageIds: number;
  atomIds: number;
}

export interface OtherProfile {
  teamId?: string;
  agentId: string;
  erasure?: ProfileErasure;
}

export interface ProfileErasure {
  event: number | null;
  messages: number;
  atoms: number;
  sceneLines: number;
  personaLines: number;
  modelAnswers: number;
  queries: number;
  texts: number;
  fileLines: number;
  scenesChanged: number;
  unjudgedScenes: string[];
  unjudgedPersona: boolean;
  unjudgedFiles: UnjudgedFile[];
  sourceMessageIds: string[];
  notFound: string[];
  idsRemaining: Remaining;
  samples: string[];
  similarWords: string[];
}

export interface FindUserOptions {
}

export interface UserProfiles {
  profiles: Owner[];
  erasedIn: number;
}

export interface Owner {
  teamId?: string;
  agentId: string;
}

export interface ListEventsOptions extends Ids {
  timeStart?: Date | string | null;
  timeEnd?: Date | string | null;
  /** Start after this event number. Default: 0. */
  after?: number;
  /** End before this event number. */
  before?: number | null;
  /** Default: 100. */
  limit?: number;
  /** Give the last events that match, not the first. Default: false. */
  newest?: boolean;
  /** Such as `scene.written`, or `scene` for all of its kind. */
  type?: string | null;
  /** A key's name or id, or such as `pipeline`. */
  actor?: string | null;
  /** Or the id of a request that changed something. */
  runId?: string | null;
  /** Only this scene's, across renames. */
  path?: string | null;
}

export interface EventList {
  events: EventItem[];
  nextAfter: number | null;
  nextBefore: number | null;
  head: number;
}

export interface EventItem {
  number: number;
  type: string;
  at: string;
  actor: string;
  cause: string;
  data: { [key: string]: unknown };
}

export interface AskPositionOptions extends ReadOptions {
  /** Count only this document's changes. */
  sceneId?: number | null;
}

export interface LogPosition {
  event: number;
  at: string | null;
  head: number;
  previous: number | null;
  earlier: number | null;
  later: number | null;
}

export interface ReadFeedOptions {
  /** The last `nextCursor`, or an event's `cursor`. */
  cursor?: string | null;
  /** If there is no cursor. Default: beginning. */
  start?: "beginning" | "now";
  /** With `start` now: begin so many moves of any profile earlier. Default: 0. */
  back?: number;
  /** Default: 100. */
  limit?: number;
  /** Every instance that the key covers. Default: false. */
  allInstances?: boolean;
}

export interface FeedPage {
  events: FeedEvent[];
  startCursor: string;
  nextCursor: string;
  hasMore: boolean;
}

export interface FeedEvent {
  number: number;
  type: string;
  at: string;
  actor: string;
  cause: string;
  data: { [key: string]: unknown };
  teamId: string | null;
  userId: string | null;
  agentId: string;
  instance: string;
  cursor: string;
}

export interface FileContent {
  path: string;
  content: string;
  version: number | null;
  audience: "user" | "team" | null;
}

export interface WriteFileOptions extends WriteOptions {
  /** The user's own, or the team's. */
  audience?: "user" | "team" | null;
  /** No run changes it. By default, as it was. */
  closed?: boolean | null;
  /** 0 if the file must be new. */
  expectedVersion?: number | null;
}

export interface DocumentSaved {
  teamId?: string;
  agentId: string;
  audience: "user" | "team";
  userId?: string;
  version: number;
  updatedAt: string;
  path: string;
}

export interface ListInjectionsOptions extends Ids {
  timeStart?: Date | string | null;
  timeEnd?: Date | string | null;
  /** Blocks that quote it, and those that the proxy showed in its turn. */
  messageId?: string | null;
  /** Blocks that show it, or a line that cites it. */
  atomId?: string | null;
  /** Blocks with that scene, or `persona.md`. */
  path?: string | null;
  /** Only this block, with its `origins`. */
  pin?: number | null;
  /** Go on after this `pin`. Default: 0. */
  after?: number;
  /** Default: asc. */
  timeOrder?: "asc" | "desc";
  /** Default: 20. */
  limit?: number;
}

export interface Injections {
  injections: Injection[];
  nextAfter: number | null;
  expiredBefore: string | null;
}

export interface Injection {
  pin: number;
  at: string;
  door: "recall" | "search" | "mcp" | "proxy";
  actor: string;
  requestId: string;
  userId: string;
  sessionId: string;
  query: string | null;
  context: string;
  documents: InjectedDocument[];
  atomIds: string[];
  erasedLines: number;
  requests: number;
  lastUsedAt: string | null;
  messageIds: string[];
  origins?: LineOrigin[];
}

export interface InjectedDocument {
  path: string | null;
  version: number;
  abridged: boolean;
}

export interface LineOrigin {
  line: number;
  kind: "atom" | "message" | "line";
  id: string | number;
}

export interface CreateKeyOptions {
  /** Without it, the key reaches every instance. */
  instance?: string | null;
  teamId?: string | null;
  agentId?: string | null;
  userId?: string | null;
  /** From then on, the key gets 401. */
  expiresAt?: Date | string | null;
  /** Beyond this rate, the key gets 429. */
  requestsPerMinute?: number | null;
}

export interface NewKey {
  id: string;
  name: string;
  actor: string;
  allow: ("read" | "write" | "audit" | "metrics" | "admin")[];
  instance: string | null;
  teamId: string | null;
  agentId: string | null;
  userId: string | null;
  requestsPerMinute: number | null;
  createdAt: string;
  expiresAt: string | null;
  revokedAt: string | null;
  key: string;
}

export interface ListKeysOptions {
  /** Words that its name, id and bindings must hold, in any case. */
  query?: string;
  /** Start after the key with this id. */
  after?: string | null;
  /** All, if not given. */
  limit?: number | null;
}

export interface KeyList {
  keys: KeyItem[];
  nextAfter: string | null;
}

export interface KeyItem {
  id: string;
  name: string;
  actor: string;
  allow: ("read" | "write" | "audit" | "metrics" | "admin")[];
  instance: string | null;
  teamId: string | null;
  agentId: string | null;
  userId: string | null;
  requestsPerMinute: number | null;
  createdAt: string;
  expiresAt: string | null;
  revokedAt: string | null;
}

export interface RevokeKeyOptions {
}

export interface GenerateAtomsOptions extends Ids {
  /** If false, answer at once, while the run goes on. Default: true. */
  wait?: boolean;
  /** Also read the old messages again, and supersede their atoms. Default: false. */
  reextract?: boolean;
}

export interface Generated {
  runId: string;
  status: "running" | "completed" | "skipped" | "failed" | "queued";
  error: string | null;
}

export interface GenerateScenesOptions extends Ids {
  /** If false, answer at once, while the run goes on. Default: true. */
  wait?: boolean;
  /** Return the changes instead of making them. Default: false. */
  dryRun?: boolean;
}

export interface GeneratedScenes {
  runId: string;
  status: "running" | "completed" | "skipped" | "failed" | "queued";
  error: string | null;
  changes: SceneChange[] | null;
  more: boolean;
}

export interface SceneChange {
  path: string;
  change: "created" | "updated" | "removed";
  renamedFrom: string | null;
  summary: string;
  diff: string;
}

export interface L2Schedule {
  armed: boolean;
  running: boolean;
  nextFireAt: string | null;
  nextFireInSeconds: number | null;
  reason: string;
  now: string;
  delay: L2Wait;
  minInterval: L2Wait;
  heartbeat: L2Wait;
  idle: L2Wait;
}

export interface L2Wait {
  seconds: number;
  since: string | null;
  until: string | null;
}

export interface TimerInfo {
  armed: boolean;
  running: boolean;
  nextFireAt: string | null;
  nextFireInSeconds: number | null;
  reason: string;
}

export interface GenerateOptions extends Ids {
  /** If false, answer at once, while the run goes on. Default: true. */
  wait?: boolean;
}

export interface GetGenerationOptions {
  logId?: string | null;
  /** An id from `outputRefs`; it needs `layer`. */
  memoryId?: string | null;
  layer?: "l1" | "l2" | "l3" | null;
}

export interface GenerationLog {
  schemaVersion: 1;
  logId: string;
  generationId: string;
  instanceId: string;
  layer: "l1" | "l2" | "l3";
  status: "succeeded" | "failed";
  teamId?: string;
  agentId: string;
  userId?: string;
  sessionId?: string;
  taskId?: string;
  prompt: PromptRef;
  anchorMemoryId?: string;
  inputRefs: Ref[];
  outputRefs: Ref[];
  removedRefs: Ref[];
  extractor: string;
  model?: string;
  promptMode: string;
  startedAtMs: number;
  finishedAtMs: number;
  latencyMs: number;
  errorCode?: string;
  errorMessage?: string;
}

export interface PromptRef {
  memoryPromptId: string;
  version: number;
  source: string;
  promptSha256: string;
}

export interface Ref {
  layer: "l0" | "l1" | "l2" | "l3";
  recordId: string;
}

export interface ListGenerationsOptions {
  /** With `endTime`; at most 90 days before it. */
  startTime?: Date | string | null;
  endTime?: Date | string | null;
  layer?: "l1" | "l2" | "l3" | null;
  status?: "succeeded" | "failed" | null;
  /** Default: 20. */
  limit?: number;
  cursor?: string | null;
}

export interface GenerationList {
  items: GenerationItem[];
  nextCursor?: string;
}

export interface GenerationItem {
  logId: string;
  layer: "l1" | "l2" | "l3";
  status: "succeeded" | "failed";
  anchorMemoryId?: string;
  finishedAtMs: number;
  size: number;
  key: string;
}

export interface CreatePromptOptions {
  /** A retry with the same key stores nothing new and gets the same answer. */
  idempotencyKey?: string | null;
}

export interface PromptCreated {
  memoryPromptId: string;
  version: number;
  createdAtMs: number;
}

export interface DeletePromptsOptions {
  /** A retry with the same key stores nothing new and gets the same answer. */
  idempotencyKey?: string | null;
}

export interface DeletedPrompts {
  deletedPromptIds: string[];
  clearedSettings: ClearedSettings;
}

export interface ClearedSettings {
  instance: number;
  team: number;
  agent: number;
}

export interface GetPromptsOptions {
  /** Default: 20. */
  limit?: number;
  /** Default: 0. */
  offset?: number;
  /** Default: desc. */
  timeOrder?: "desc" | "asc";
  memoryPromptId?: string | null;
  teamId?: string | null;
  agentId?: string | null;
  layer?: "l1" | "l2" | "l3" | null;
}

export interface PromptItem {
  memoryPromptId: string;
  name: string;
  layer: "l1" | "l2" | "l3";
  prompt: string;
  version: number;
  status: "active";
  createdBy: string;
  updatedBy: string;
  createdAtMs: number;
  updatedAtMs: number;
}

export interface PromptInEffect {
  memoryPromptId: string;
  prompt: string;
  layer: "l1" | "l2" | "l3";
  version: number;
  source: "instance" | "team" | "agent" | "system";
}

export interface PromptList {
  items: PromptItem[];
}

export interface ListSettingChangesOptions {
  /** With `endTime`; at most 90 days before it. */
  startTime?: Date | string | null;
  endTime?: Date | string | null;
  /** Default: 20. */
  limit?: number;
  /** Default: 0. */
  offset?: number;
  /** Default: desc. */
  timeOrder?: "desc" | "asc";
  memoryPromptId?: string | null;
  teamId?: string | null;
  agentId?: string | null;
  action?: "apply" | "replace" | "clear" | null;
}

export interface SettingChangeList {
  items: SettingChange[];
}

export interface SettingChange {
  targetType: "instance" | "team" | "agent";
  teamId?: string;
  agentId?: string;
  layer: "l1" | "l2" | "l3";
  settingLogId: string;
  action: "apply" | "replace" | "clear";
  reason: "explicit" | "prompt_deleted";
  beforeMemoryPromptId?: string;
  afterMemoryPromptId?: string;
  operatorId: string;
  operatedAtMs: number;
}

export interface SetPromptOptions {
  /** A retry with the same key stores nothing new and gets the same answer. */
  idempotencyKey?: string | null;
  memoryPromptId?: string | null;
  /** Without it, the whole instance. */
  teamId?: string | null;
  agentIds?: string[] | null;
}

export interface Affected {
  affected: number;
}

export interface ListSettingsOptions {
  /** Default: 20. */
  limit?: number;
  /** Default: 0. */
  offset?: number;
  /** Default: desc. */
  timeOrder?: "desc" | "asc";
  memoryPromptId?: string | null;
  teamId?: string | null;
  agentId?: string | null;
  targetType?: "instance" | "team" | "agent" | null;
  layer?: "l1" | "l2" | "l3" | null;
}

export interface SettingList {
  items: SettingItem[];
}

export interface SettingItem {
  targetType: "instance" | "team" | "agent";
  teamId?: string;
  agentId?: string;
  layer: "l1" | "l2" | "l3";
  settingId: string;
  memoryPromptId: string;
  updatedBy: string;
  updatedAtMs: number;
}

export interface UpdatePromptOptions {
  /** A retry with the same key stores nothing new and gets the same answer. */
  idempotencyKey?: string | null;
  name?: string | null;
  prompt?: string | null;
}

export interface PromptUpdated {
  memoryPromptId: string;
  version: number;
  updatedAtMs: number;
}

export interface AskPipelineOptions {
}

export interface PipelineStatus {
  l1: LayerStatus;
  l2: LayerStatus;
  l3: LayerStatus;
}

export interface LayerStatus {
  queued: number;
  running: number;
  queuedSessions: string[];
  runningSessions: string[];
  idle: boolean;
}

export interface ProfileStatus {
  teamId: string | null;
  userId: string | null;
  agentId: string;
  events: number;
  activeAt: string | null;
  nextL2At: string | null;
  running: ("l1" | "l2" | "l3")[];
  failing: Failing[];
  queuedMessages: number;
  parkedMessages: number;
  parkedAtoms: number;
  problem: string | null;
  sharing: "private" | "team" | null;
}

export interface Failing {
  layer: "l1" | "l2" | "l3";
  failures: number;
  fault: "endpoint" | "input" | "interrupted" | null;
  retryAt: string | null;
}

export interface ListProfilesOptions {
  /** Default: 20. */
  limit?: number;
  /** Default: 0. */
  offset?: number;
  /** Words that the ids of team, agent and one user must hold, in any case. */
  query?: string;
  /** Only those with a failure or parked input. Default: false. */
  inTrouble?: boolean;
}

export interface ProfileList {
  profiles: ProfileItem[];
  total: number;
  totalEvents: number;
  totalInTrouble: number;
  activity: number[];
  firstDay: string;
  instances: string[];
  paused: Paused[];
}

export interface ProfileItem {
  teamId: string | null;
  userId: string | null;
  agentId: string;
  events: number;
  activeAt: string | null;
  nextL2At: string | null;
  running: ("l1" | "l2" | "l3")[];
  failing: Failing[];
  queuedMessages: number;
  parkedMessages: number;
  parkedAtoms: number;
  problem: string | null;
  sharing: "private" | "team" | null;
  messages: number;
  atoms: number;
  scenes: number;
  activity: number[];
}

export interface Paused {
  layers: ("l1" | "l2" | "l3")[];
  reason: string;
  failures: number;
  since: string;
  retryAt: string;
}

export interface SetProfileOptions extends WriteOptions {
  /** Show what would change, and change nothing. Default: false. */
  dryRun?: boolean;
  /** The `preview` of a dry run. If anything else would be done, it is 409. */
  expectedPreview?: string | null;
  /** With `team`: also what was said before. Default: false. */
  includePast?: boolean;
}

export interface ProfileSet {
  sharing: "private" | "team";
  atomsChanged: number;
  atoms?: AtomItem[];
  preview?: string;
}

export interface RecallOptions extends ReadOptions {
  /** Give what held then; by default, now. */
  validAt?: Date | string | null;
  /** The metadata to have. A list means any of its values. */
  where?: { [key: string]: string | number | boolean | (string | number | boolean)[] } | null;
  /** By default, `recall.budgetChars`. */
  budgetChars?: number | null;
  /** By default, all. */
  layers?: ("persona" | "scenes" | "atoms" | "messages")[] | null;
  /** The most atoms, and the most messages. By default, as many as fit. */
  limit?: number | null;
  /** Text that the prompt has already. It is not given again. */
  held?: string;
  /** Say why each line is there, and what just missed. Default: false. */
  explain?: boolean;
}

export interface Recalled {
  context: string;
  persona: RecalledDocument | null;
  scenes: RecalledScene[];
  atomIds: string[];
  messageIds: string[];
  explanation?: Explanation;
}

export interface RecalledDocument {
  version: number;
  abridged: boolean;
  audience: "user" | "team";
}

export interface RecalledScene {
  version: number;
  abridged: boolean;
  audience: "user" | "team";
  path: string;
}

export interface Explanation {
  included: Included[];
  missed: Missed[];
}

export interface Included {
  text: string;
  layer: "persona" | "scenes" | "atoms" | "messages";
  id: string | null;
  path: string | null;
  outdated: boolean;
  words: string[];
  worth: number;
  why: "rule" | "persona" | "trait" | "match" | "heading" | "period" | "context" | "recent" | "filler";
}

export interface Missed {
  text: string;
  layer: "persona" | "scenes" | "atoms" | "messages";
  id: string | null;
  path: string | null;
  outdated: boolean;
  words: string[];
  worth: number;
  whyNot: "no room" | "too weak" | "over the limit" | "repeat" | "held";
}

export interface RememberOptions extends WriteOptions {
  /** The user's own, or the team's. */
  audience?: "user" | "team" | null;
  /** When it began to hold. */
  validFrom?: Date | string | null;
  /** When it stops holding. */
  validUntil?: Date | string | null;
  /** Atoms that end where this one begins. */
  replaces?: string[];
  /** Flat labels, for `where` to select by. */
  metadata?: { [key: string]: string | number | boolean | null } | null;
  /** Default: fact. */
  kind?: "fact" | "preference" | "rule" | "event";
}

export interface Remembered {
  atomId: string;
  created: boolean;
  audience: "user" | "team";
  redacted: boolean;
}

export interface ListReportsOptions {
}

export interface ReportList {
  reports: ReportItem[];
}

export interface ReportItem {
  name: string;
  description: string;
  columns: string[];
}

export interface RunReportOptions {
  /** Every instance that the key covers. Default: false. */
  allInstances?: boolean;
  /** Only this team. */
  teamId?: string | null;
  /** Only this agent. */
  agentId?: string | null;
  /** Only what this user may see; without team_id, their own profiles. */
  userId?: string | null;
  /** How far to look back. Default: 30. */
  days?: number;
  /** Default: 100. */
  limit?: number;
  inputPrice?: number | null;
  outputPrice?: number | null;
}

export interface ReportResult {
  name: string;
  description: string;
  columns: string[];
  rows: { [key: string]: unknown }[];
  hasMore: boolean;
}

export interface RunDetails {
  runId: string;
  layer: "l1" | "l2" | "l3";
  status: "running" | "completed" | "skipped" | "failed";
  trigger: string;
  extractor: string;
  startedAt: string;
  endedAt: string | null;
  fault: "endpoint" | "input" | "interrupted" | null;
  error: string | null;
  events: EventItem[] | null;
  nextAfter: number | null;
}

export interface RunInput {
  messages: MessageItem[];
  atoms: AtomItem[];
  scenes: SceneRead[];
  hasMore: boolean;
}

export interface SceneRead {
  sceneId: number;
  path: string;
  version: number;
}

export interface ListRunsOptions extends ReadOptions {
  /** Default: 20. */
  limit?: number;
  /** Default: 0. */
  offset?: number;
  layer?: "l1" | "l2" | "l3" | null;
  status?: "running" | "completed" | "skipped" | "failed" | null;
}

export interface RunList {
  runs: RunItem[];
  parked: { [key: string]: string[] };
}

export interface RunItem {
  runId: string;
  layer: "l1" | "l2" | "l3";
  status: "running" | "completed" | "skipped" | "failed";
  trigger: string;
  extractor: string;
  startedAt: string;
  endedAt: string | null;
  fault: "endpoint" | "input" | "interrupted" | null;
  error: string | null;
}

export interface RetryOptions extends Ids {
  /** If false, answer at once, while the run goes on. Default: true. */
  wait?: boolean;
  layer?: "l1" | "l2" | "l3" | null;
  runId?: string | null;
}

export interface Retried {
  runId: string | null;
  status: "running" | "completed" | "skipped" | "failed" | "queued";
  error: string | null;
  unparked: number;
}

export interface UndoOptions extends WriteOptions {
  /** Show what would change, and change nothing. Default: false. */
  dryRun?: boolean;
  /** The `preview` of a dry run. If anything else would be done, it is 409. */
  expectedPreview?: string | null;
}

export interface BlameSceneOptions extends ReadOptions {
  /** The user's own, or the team's. */
  audience?: "user" | "team" | null;
  version?: number | null;
  /** Instead of `path`. It outlasts renames. */
  sceneId?: number | null;
}

export interface ListScenesOptions extends ReadOptions {
  /** The user's own, or the team's. */
  audience?: "user" | "team" | null;
  /** The metadata to have. A list means any of its values. */
  where?: { [key: string]: string | number | boolean | (string | number | boolean)[] } | null;
  /** A folder; by default, all scenes. */
  pathPrefix?: string;
}

export interface CreateSceneOptions extends WriteOptions {
  /** The user's own, or the team's. */
  audience?: "user" | "team" | null;
  /** No run changes it. By default, as it was. */
  closed?: boolean | null;
  summary?: string | null;
}

export interface SceneSaved {
  teamId?: string;
  agentId: string;
  audience: "user" | "team";
  userId?: string;
  version: number;
  updatedAt: string;
  path: string;
  sceneId: number;
}

export interface CompareSceneOptions extends Ids {
  /** The user's own, or the team's. */
  audience?: "user" | "team" | null;
  fromVersion?: number | null;
  toVersion?: number | null;
  /** A time or an event number. */
  fromAsOf?: number | Date | string | null;
  /** A time or an event number. */
  toAsOf?: number | Date | string | null;
  /** The `event` of a revision in its history. */
  fromEvent?: number | null;
  /** The `event` of a revision in its history. */
  toEvent?: number | null;
  /** Instead of `path`. It outlasts renames. */
  sceneId?: number | null;
}

export interface ListSceneRevisionsOptions extends ReadOptions {
  /** The user's own, or the team's. */
  audience?: "user" | "team" | null;
  /** Default: 100. */
  limit?: number;
  /** Only revisions before this event. */
  before?: number | null;
  /** Instead of `path`. It outlasts renames. */
  sceneId?: number | null;
}

export interface SceneList {
  entries: SceneEntry[];
  total: number;
}

export interface SceneEntry {
  teamId?: string;
  agentId: string;
  audience: "user" | "team";
  userId?: string;
  sceneId: number | null;
  path: string;
  filename: string;
  title: string;
  summary: string;
  heat: number;
  closed: boolean;
  version: number;
  createdAt: string;
  updatedAt: string;
}

export interface ReadSceneOptions extends ReadOptions {
  /** The user's own, or the team's. */
  audience?: "user" | "team" | null;
  /** An earlier one needs the audit permission. */
  version?: number | null;
  /** Instead of `path`. It outlasts renames. */
  sceneId?: number | null;
}

export interface SceneContent {
  content: string | null;
  createdAt: string | null;
  updatedAt: string | null;
  version?: number;
  teamId?: string;
  agentId?: string;
  audience?: "user" | "team";
  userId?: string;
  path: string;
  sceneId?: number;
  closed?: boolean;
}

export interface RestoreSceneOptions extends WriteOptions {
  /** Show what would change, and change nothing. Default: false. */
  dryRun?: boolean;
  /** The `preview` of a dry run. If anything else would be done, it is 409. */
  expectedPreview?: string | null;
  /** By default, the last before its removal. */
  version?: number | null;
  expectedVersion?: number | null;
  /** The user's own, or the team's. */
  audience?: "user" | "team" | null;
  /** Instead of `path`. It outlasts renames. */
  sceneId?: number | null;
  /** Instead of `version`: that of a revision. */
  event?: number | null;
}

export interface RemoveSceneOptions extends WriteOptions {
  /** The user's own, or the team's. */
  audience?: "user" | "team" | null;
  /** Instead of `path`. It outlasts renames. */
  sceneId?: number | null;
  expectedVersion?: number | null;
}

export interface SearchScenesOptions extends ReadOptions {
  /** Default: 5. */
  limit?: number;
  /** The user's own, or the team's. */
  audience?: "user" | "team" | null;
  /** The metadata to have. A list means any of its values. */
  where?: { [key: string]: string | number | boolean | (string | number | boolean)[] } | null;
  /** A folder; by default, all scenes. */
  pathPrefix?: string;
}

export interface SceneHits {
  entries: SceneHit[];
}

export interface SceneHit {
  audience: "user" | "team";
  userId?: string;
  sceneId: number;
  path: string;
  title: string;
  summary: string;
  heat: number;
  closed: boolean;
  version: number;
  updatedAt: string;
  score: number;
  lines: MatchingLine[];
}

export interface MatchingLine {
  line: number;
  text: string;
}

export interface SetSceneOptions extends WriteOptions {
  /** The user's own, or the team's. */
  audience?: "user" | "team" | null;
  /** Instead of `path`. It outlasts renames. */
  sceneId?: number | null;
  expectedVersion?: number | null;
}

export interface WriteSceneOptions extends WriteOptions {
  /** The user's own, or the team's. */
  audience?: "user" | "team" | null;
  /** No run changes it. By default, as it was. */
  closed?: boolean | null;
  /** Instead of `path`. It outlasts renames. */
  sceneId?: number | null;
  summary?: string | null;
  expectedVersion?: number | null;
}

export interface FindImpactOptions extends Ids {
  timeStart?: Date | string | null;
  timeEnd?: Date | string | null;
  /** A key's name or id, or `file` or `import`. */
  actor?: string | null;
  atomId?: string | null;
  messageId?: string | null;
  /** As `blame` gives it. */
  lineId?: number | null;
  /** Of each list. Default: 100. */
  limit?: number;
  /** Default: 0. */
  offset?: number;
}

export interface Touched {
  atoms: SourceAtom[];
  messages: SourceMessage[];
  abridged: boolean;
  lines: DerivedLine[];
  prompts: CarryingPrompt[];
  totals: ImpactTotals;
}

export interface CarryingPrompt {
  pin: number;
  at: string;
  door: "recall" | "search" | "mcp" | "proxy";
  actor: string;
  userId: string;
  sessionId: string;
}

export interface ImpactTotals {
  messages: number;
  atoms: number;
  lines: number;
  prompts: number;
}

export interface UndoSourceOptions extends WriteOptions {
  timeStart?: Date | string | null;
  timeEnd?: Date | string | null;
  /** Show what would change, and change nothing. Default: false. */
  dryRun?: boolean;
  /** The `preview` of a dry run. If anything else would be done, it is 409. */
  expectedPreview?: string | null;
  /** A key's name or id, or `file` or `import`. */
  actor?: string | null;
}

export interface AskStatusOptions {
  /** How many profiles to list, those in trouble first. Default: 20. */
  limit?: number;
  /** Default: 0. */
  offset?: number;
  /** Try the configured models. It needs an admin key. Default: false. */
  check?: boolean;
}

export interface ServerStatus {
  health: Health;
  storage: string | null;
  typedFiles: TypedFile[];
  extractor: string;
  extractionEnabled: boolean;
  totalProfiles: number;
  totalEvents: number;
  profiles: ProfileStatus[];
  unsharedProfiles: ProfileIds[];
  tokens: Tokens | null;
  checks: Checked[] | null;
  scrubDueSince: string | null;
  webhooks: WebhookItem[];
}

export interface Health {
  status: "ok" | "degraded";
  version: string;
  uptime: number;
  stores: { [key: string]: boolean };
  services: { [key: string]: unknown };
}

export interface TypedFile {
  teamId: string | null;
  userId: string | null;
  agentId: string;
  path: string;
  note: string;
}

export interface ProfileIds {
  teamId: string | null;
  userId: string | null;
  agentId: string;
}

export interface Tokens {
  today: number;
  budget: number | null;
}

export interface Checked {
  name: string;
  problem: string | null;
}

export interface WebhookItem {
  id: string;
  url: string;
  types: string[];
  instance: string | null;
  teamId: string | null;
  agentId: string | null;
  userId: string | null;
  keyId: string;
  createdAt: string;
  state: "ok" | "failing" | "stopped";
  error: string | null;
  failures: number;
  retryAt: string | null;
  lagSeconds: number;
  delivered: number;
  deliveredAt: string | null;
}

export interface ListUsersOptions extends Ids {
  /** Only those whose id holds it, in any case. */
  query?: string;
  /** Start after this user. */
  after?: string | null;
  /** Default: 100. */
  limit?: number;
}

export interface UserList {
  userIds: string[];
  nextAfter: string | null;
}

export interface VerifyOptions extends Ids {
  /** Earlier checkpoints, which the log must continue. An item may also be the whole output of `memory-es verify`; those of other profiles are left aside. */
  against?: string[];
}

export interface ProfileVerification {
  ok: boolean;
  events: number;
  firstBadEvent: number | null;
  problem: string | null;
  checkpoint: string | null;
  against: number;
}

export interface CreateWebhookOptions {
  /** Types of event, or groups such as `run.*`; else all. */
  types?: string[];
  /** Default: now. */
  start?: "now" | "beginning";
  /** Without it, the events of every instance. */
  instance?: string | null;
  teamId?: string | null;
  agentId?: string | null;
  userId?: string | null;
}

export interface NewWebhook {
  id: string;
  url: string;
  types: string[];
  instance: string | null;
  teamId: string | null;
  agentId: string | null;
  userId: string | null;
  keyId: string;
  createdAt: string;
  state: "ok" | "failing" | "stopped";
  error: string | null;
  failures: number;
  retryAt: string | null;
  lagSeconds: number;
  delivered: number;
  deliveredAt: string | null;
  secret: string;
}

export interface DeleteWebhookOptions {
}

export interface ListWebhooksOptions {
}

export interface WebhookList {
  webhooks: WebhookItem[];
}

export interface RetryWebhookOptions {
  /** Give up the event that fails, and go on with the next. Default: false. */
  skip?: boolean;
}
