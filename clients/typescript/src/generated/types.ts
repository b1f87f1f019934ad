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

export interface CountAtomsOptions extends ReadOptions {
  timeStart?: Date | string | null;
  timeEnd?: Date | string | null;
  type?: string | null;
}

export interface Deleted {
  deletedCount: number;
}

export interface QueryAtomsOptions extends ReadOptions {
  /** Default: 20. */
  limit?: number;
  /** Default: 0. */
  offset?: number;
  timeStart?: Date | string | null;
  timeEnd?: Date | string | null;
  type?: string | null;
}

export interface AtomPage {
  items: AtomItem[];
  total: number;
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
}

export interface SearchAtomsOptions extends ReadOptions {
  /** Default: 5. */
  limit?: number;
  timeStart?: Date | string | null;
  timeEnd?: Date | string | null;
  type?: string | null;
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
  score: number;
}

export interface UpdateAtomOptions extends WriteOptions {
  background?: string | null;
  expectedVersion?: number | null;
}

export interface AtomUpdated {
  id: string;
  version: string;
  updatedAt: string;
}

export interface ListBackupsOptions extends Ids {
  kind?: "scene_blocks" | "persona" | null;
  /** Default: 20. */
  limit?: number;
  /** Only backups with a lower index. */
  before?: number | null;
}

export interface BackupList {
  backups: BackupItem[];
}

export interface BackupItem {
  kind: "scene_blocks" | "persona";
  index: number;
  at: string;
  event: number;
  cause: string;
  files: number;
}

export interface RestoreBackupOptions extends WriteOptions {
  /** Default: scene_blocks. */
  kind?: "scene_blocks" | "persona";
}

export interface Restored {
  changed: number;
  undoIndex: number | null;
}

export interface Said {
  role: "user" | "assistant";
  content: string;
  /** When it was said. */
  timestamp?: Date | string | null;
  /** When it was recorded; by default, now. */
  recordedAt?: Date | string | null;
}

export interface Accepted {
  acceptedIds: string[];
  acceptedVersions: string[];
  totalCount: number;
}

export interface CountMessagesOptions extends ReadOptions {
  timeStart?: Date | string | null;
  timeEnd?: Date | string | null;
}

export interface DeleteMessagesOptions extends WriteOptions {
  messageIds?: string[] | null;
  sessionIds?: string[] | null;
}

export interface QueryMessagesOptions extends ReadOptions {
  /** Default: 20. */
  limit?: number;
  /** Default: 0. */
  offset?: number;
  timeStart?: Date | string | null;
  timeEnd?: Date | string | null;
}

export interface MessagePage {
  messages: MessageItem[];
  total: number;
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
}

export interface SearchMessagesOptions extends ReadOptions {
  /** Default: 5. */
  limit?: number;
  timeStart?: Date | string | null;
  timeEnd?: Date | string | null;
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
  score: number;
}

export interface Content {
  content: string | null;
  createdAt: string | null;
  updatedAt: string | null;
  version?: number;
  teamId?: string;
  agentId?: string;
}

export interface WritePersonaOptions extends WriteOptions {
  expectedVersion?: number | null;
}

export interface Written {
  teamId?: string;
  agentId: string;
  version: number;
  updatedAt: string;
}

export interface ListEventsOptions extends Ids {
  timeStart?: Date | string | null;
  timeEnd?: Date | string | null;
  /** Start after this event number. Default: 0. */
  after?: number;
  /** Default: 100. */
  limit?: number;
  type?: string | null;
  actor?: string | null;
  runId?: string | null;
}

export interface EventList {
  events: EventItem[];
  nextAfter: number | null;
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

export interface FileContent {
  path: string;
  content: string;
  version: number | null;
}

export interface WriteFileOptions extends WriteOptions {
  /** 0 if the file must be new. */
  expectedVersion?: number | null;
}

export interface SceneSaved {
  teamId?: string;
  agentId: string;
  version: number;
  updatedAt: string;
  path: string;
}

export interface CreateKeyOptions {
  /** Without it, the key reaches every instance. */
  instance?: string | null;
  teamId?: string | null;
  agentId?: string | null;
  userId?: string | null;
}

export interface NewKey {
  id: string;
  name: string;
  actor: string;
  allow: ("read" | "write" | "audit" | "admin")[];
  instance: string | null;
  teamId: string | null;
  agentId: string | null;
  userId: string | null;
  createdAt: string;
  revokedAt: string | null;
  key: string;
}

export interface ListKeysOptions {
}

export interface KeyList {
  keys: KeyItem[];
}

export interface KeyItem {
  id: string;
  name: string;
  actor: string;
  allow: ("read" | "write" | "audit" | "admin")[];
  instance: string | null;
  teamId: string | null;
  agentId: string | null;
  userId: string | null;
  createdAt: string;
  revokedAt: string | null;
}

export interface RevokeKeyOptions {
}

export interface GenerateOptions extends Ids {
  /** If false, answer at once, while the run goes on. Default: true. */
  wait?: boolean;
}

export interface Generated {
  runId: string;
  status: "running" | "completed" | "skipped" | "failed" | "queued";
  error: string | null;
}

export interface TimerInfo {
  armed: boolean;
  running: boolean;
  nextFireAt: string | null;
  nextFireInSeconds: number | null;
  reason: string;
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
}

export interface ListRunsOptions extends Ids {
  /** Default: 20. */
  limit?: number;
  /** Default: 0. */
  offset?: number;
  layer?: "l1" | "l2" | "l3" | null;
  status?: "running" | "completed" | "skipped" | "failed" | null;
}

export interface RunList {
  runs: RunItem[];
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

export interface ListScenesOptions extends ReadOptions {
  /** A folder; by default, all scenes. */
  pathPrefix?: string;
}

export interface CreateSceneOptions extends WriteOptions {
  summary?: string | null;
}

export interface SceneList {
  entries: SceneEntry[];
  total: number;
}

export interface SceneEntry {
  teamId?: string;
  agentId: string;
  path: string;
  filename: string;
  title: string;
  summary: string;
  heat: number;
  version: number;
  createdAt: string;
  updatedAt: string;
}

export interface SceneContent {
  content: string | null;
  createdAt: string | null;
  updatedAt: string | null;
  version?: number;
  teamId?: string;
  agentId?: string;
  path: string;
}

export interface RemoveSceneOptions extends WriteOptions {
  expectedVersion?: number | null;
}

export interface WriteSceneOptions extends WriteOptions {
  summary?: string | null;
  expectedVersion?: number | null;
}

export interface AskStatusOptions {
  /** How many profiles to list, those in trouble first. Default: 20. */
  limit?: number;
  /** Default: 0. */
  offset?: number;
}

export interface ServerStatus {
  health: Health;
  extractor: string;
  extractionEnabled: boolean;
  totalProfiles: number;
  totalEvents: number;
  profiles: ProfileStatus[];
}

export interface Health {
  status: "ok" | "degraded";
  version: string;
  uptime: number;
  stores: { [key: string]: boolean };
  services: { [key: string]: unknown };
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
  problem: string | null;
}

export interface Failing {
  layer: "l1" | "l2" | "l3";
  failures: number;
  fault: "endpoint" | "input" | "interrupted" | null;
  retryAt: string | null;
}
