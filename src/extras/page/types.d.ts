// The libraries' globals, and the parts of the tools' documents that the page reads.

declare const preactHooks: typeof import("preact/hooks");
declare const htm: typeof import("htm").default;
declare const marked: typeof import("marked");

type View = import("preact").ComponentChildren;
type MarkdownToken = import("marked").MarkedToken;
type Fields = Record<string, unknown>;
type Status = "backlog" | "ready" | "in_progress" | "review" | "done" | "cancelled";
type Section = "questions" | "passed" | "unreviewed" | "stale";

/** `board` is empty where the server has only one. */
type TaskRef = { board: string; id: string };

interface Tool {
  name: string;
  inputSchema: { properties?: { board?: { enum?: string[] } } };
  _meta?: { "tackboard/tools"?: string[] };
}

interface Summary {
  id: string;
  title: string;
  status?: Status;
  priority?: string;
  assignee?: string | null;
  claimed_by?: string | null;
  claimed_at?: string | null;
  blocked_reason?: string | null;
  blockers?: { task_id?: string }[];
}

interface Task extends Summary {
  status: Status;
  description: string;
  labels: string[];
  depends_on: string[];
  created_at: string;
  version: number;
}

interface TackEvent {
  id: number;
  timestamp: string;
  actor: string;
  event_type: string;
  payload: {
    text?: string;
    reason?: string;
    to?: Status;
    fields?: string[];
    labels?: string[];
    prerequisite_id?: string;
  };
}

/** An event as the team tools give it. */
type EventRow = { id: number; by: string; event: string; detail?: string };

/** An event as it is shown. */
type Entry = { id: number; by: string; did: string; kind?: string; text?: string; at?: string };

interface InboxRow {
  board?: string;
  id: string;
  title: string;
  seen: number;
  since: string;
  by?: string;
  question?: string;
  verdict?: string;
  report?: string;
  reviewer?: string;
  why?: string;
  needs?: string[];
  notes?: string;
}

interface Inbox extends Record<Section, InboxRow[]> {
  actor: string | null;
  totals: Record<Section, number>;
  left_out?: string;
  errors?: { board: string; error: ErrorDocument }[];
}

interface ErrorDocument {
  code: string;
  message: string;
  details?: { events?: EventRow[]; rule?: string };
}

type Graph = { nodes: Summary[]; edges: { source: string; target: string }[] };

interface Replies {
  answer: unknown;
  approve: { unseen?: EventRow[] };
  board_brief: { project: string; counts: Record<Status | "tasks", number> };
  boards: { boards: { name: string }[] };
  changes: { cursor: number; paused?: boolean };
  create: { task: Task };
  find: { total: number; tasks: Summary[] };
  free: unknown;
  graph: Graph;
  history: { items: TackEvent[] };
  inbox: Inbox;
  list: { tasks: Task[] };
  note: unknown;
  show: { task: Task; notes: TackEvent[] };
  status: unknown;
  verdict: unknown;
}

type Query<T> = { data?: T; error?: Error };
