// The parts of the contract that the console reads, as the gateway writes them in JSON.

/** Whose records a call addresses. */
type Owner =
  { userId: string; projectWide?: undefined } | { userId?: undefined; projectWide: true };
type Fields = Record<string, unknown>;
type View = import("preact").ComponentChildren;
type Shares = Record<string, number>;
type Labels = { agentId: string; tags: string[]; metadata: Record<string, string> };

interface Memory extends Labels {
  id: string;
  text: string;
  type: string;
  importance: number;
  category: string;
  origin: string;
  standing: boolean;
  pinned: boolean;
  key: string;
  state: string;
  private: boolean;
  time: string;
  recordedAt: string;
  occurredOn: string;
  expiresAt?: string;
  supersededAt?: string;
  supersededBy: string;
  conflictsWith: string;
  uses: number;
  lastUsedAt?: string;
  etag: string;
}

interface Item extends Labels {
  id: string;
  kind: string;
  text: string;
  time: string;
  score: number;
  quote: string;
  outdated: boolean;
  signals: Shares;
  sessionId: string;
  role: string;
  speaker: string;
  standing: boolean;
  documentId: string;
  title: string;
}

interface Recalled {
  context: string;
  items: Item[];
  cutIds: string[];
  tokens: number;
  degraded: boolean;
  stages: { name: string; milliseconds: number }[];
}

interface Job {
  id: string;
  userId: string;
  kind: string;
  state: string;
  attempts: number;
  error: string;
  createdAt: string;
  runAt?: string;
  finishedAt?: string;
  report: Record<string, number>;
}

interface Doc extends Labels {
  id: string;
  title: string;
  format: string;
  bytes: number;
  passages: number;
  private: boolean;
  updatedAt: string;
}

interface Key {
  id: string;
  name: string;
  access: string;
  boundUserId: string;
  createdAt: string;
  revokedAt?: string;
}

interface Receipt {
  memories: number;
  turns: number;
  redactedTurns: number;
  sessions: number;
  documents: number;
  stateKeys: number;
  erasureId: string;
  cachePurgePending: boolean;
}

interface Holdings {
  user?: User;
  sessions: number;
  documents: number;
  conflicts: number;
  categories: string[];
  agentIds: string[];
  stateAgentIds: string[];
}

type User = { id: string; timeZone: string; turns: number; memories: number; lastActiveAt: string };
type Session = { id: string; turns: number; startedAt: string; lastTurnAt: string };
type Source = { turnId: string; sessionId: string; role: string; time: string; quote: string };
type Match = { memory: Memory; score?: number; signals?: Shares };
type Usage = { day: string; purpose: string; inputTokens: string; outputTokens: string };
type Erasure = { scope: string; time: string; erased: Receipt };
type Caller = { key: Key; project: string; hasChatModel: boolean; hasExtractionModel: boolean };
type StateEntry = {
  key: string;
  value?: string;
  version: string;
  writtenAt: string;
  expiresAt?: string;
};

/** What each call answers, by its HTTP name. */
interface Answers {
  "archive-memory": unknown;
  backfill: { jobs: number; turns: number };
  capture: { turnIds: string[] };
  "create-key": { key: Key; secret: string };
  "delete-document": { erased: Receipt };
  "edit-memory": unknown;
  forget: Receipt;
  "get-caller": Caller;
  "get-document": {
    document: Doc;
    passages: { id: string; text: string; headings: string[]; context: string }[];
  };
  "get-embedding": {
    model: string;
    dimensions: number;
    users: number;
    usersLeft: number;
    error: string;
  };
  "get-job": { job: Job };
  "get-memory": { memory: Memory; sources: Source[]; history: Memory[] };
  "get-profile": { memories: Memory[]; context: string };
  "get-queue": {
    queued: number;
    running: number;
    held: number;
    dead: number;
    history: { endTime: string; depth: number; finished: number }[];
    maintenance: Job[];
  };
  "get-state-history": { entries: StateEntry[] };
  "get-usage": { usage: Usage[] };
  "get-user": Holdings;
  import: unknown;
  "list-jobs": { jobs: Job[] };
  "preview-context": Recalled & { tokenBudget: number };
  "preview-forget": { erased: Receipt };
  "put-document": unknown;
  recall: Recalled;
  remember: unknown;
  "requeue-job": unknown;
  "resolve-conflict": unknown;
  "restore-memory": unknown;
  "revoke-key": unknown;
  "rotate-key": { key: Key; secret: string };
  "run-maintenance": unknown;
  "search-memories": { matches: Match[]; degraded: boolean };
  "set-state": unknown;
}

/** The row of each call that answers in pages. */
interface Rows {
  "list-documents": Doc;
  "list-erasures": Erasure;
  "list-jobs": Job;
  "list-keys": Key;
  "list-memories": Memory;
  "list-sessions": Session;
  "list-state": StateEntry;
  "list-turns": Item;
  "search-users": User;
}

/** The message of each call that streams. */
interface Events {
  "chat-stream": { delta?: string; done?: Recalled & { turnIds: string[]; truncated: boolean } };
  watch: { cursor: string; memoryId: string; memory?: Memory };
}
