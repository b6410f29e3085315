// The libraries' globals, and the parts of the tools' documents that the page reads.

declare const preactHooks: typeof import("preact/hooks");
declare const htm: typeof import("htm").default;

type View = import("preact").ComponentChildren;
type Fields = Record<string, unknown>;
type Query<T> = { data?: T; error?: Error };
type TextField = { value: string; onInput: (event: { target: HTMLInputElement }) => void };
type TaskActions = ReturnType<typeof useTaskActions>;
type FailedWrite = { subject: string; error: Error };

/** `board` is empty if the server's board has no name. */
type TaskRef = { board: string; id: string };

/** tack's own status. */
type Status = "backlog" | "ready" | "in_progress" | "review" | "done" | "cancelled";
/** The team's state of a task. */
type Phase =
  | "backlog"
  | "waiting"
  | "ready"
  | "sent_back"
  | "held"
  | "asked"
  | "in_review"
  | "passed"
  | "approved"
  | "done"
  | "cancelled";
type Section = "questions" | "passed" | "stuck" | "landing" | "unreviewed" | "stale" | "filed";
type Stale = { why: string; by?: string; needs?: string[] };

interface Tool {
  name: string;
  inputSchema: { properties?: { board?: { enum?: string[] } } };
  _meta?: { "tackboard/tools"?: string[] };
}

type ToolResult = { structuredContent?: any; content?: { text?: string }[] };

interface ErrorDocument {
  code: string;
  message: string;
  details?: {
    rule?: string;
    seen?: number;
    argument?: string;
    field?: string;
    max?: number;
    unit?: string;
  };
}

type ListedTask = { id: string; title: string; status: Status };
type CardTask = ListedTask & Partial<Summary>;

interface Summary extends ListedTask {
  state: Phase;
  priority: string;
  seen: number;
  round?: number;
  labels?: string[];
  holder?: string;
  held_since?: string;
  reserved_for?: string;
  waits_for?: string[];
  question_start?: string;
  landing_waits?: string;
  section?: Section;
  stale?: Stale;
}

interface Entry {
  id: number;
  by: string;
  at: string;
  kind: string;
  text?: string;
  refs?: string[];
  detail?: string;
  outdated?: boolean;
}

interface TaskState extends Summary {
  actor?: string;
  task: { title: string; description: string; created_at: string };
  report?: Entry;
  verdict?: Entry;
  question?: Entry;
  approval?: Entry;
  notes?: Entry[];
  older_notes?: number;
  history: Entry[];
  before?: number;
  prerequisites?: ListedTask[];
  dependents?: ListedTask[];
}

interface InboxRow {
  board?: string;
  id: string;
  title: string;
  seen: number;
  since: string;
  priority: string;
  by?: string;
  round?: number;
  refs?: string[];
  question?: string;
  verdict?: string;
  report?: string;
  description?: string;
  reviewer?: string;
  why?: string;
  needs?: string[];
  notes?: string;
  cut?: boolean;
}

/** A row that the person has acted on, and where it stood. */
type HandledRow = InboxRow & { section: Section; index: number; outcome: string; answer?: string };
type ActivityRow = { board?: string; id: string; title: string; by: string };

interface Inbox extends Partial<Record<Section, InboxRow[]>> {
  actor: string | null;
  totals: Partial<Record<Section | "changed", number>>;
  changed?: (ActivityRow & { state: Phase; at: string; round?: number })[];
  working?: (ActivityRow & { since: string; stage: "work" | "review" })[];
  errors?: { board: string; error: ErrorDocument }[];
}

type WriteReply = { seen?: number; unseen?: unknown[] };

interface Replies {
  amend: WriteReply;
  answer: WriteReply;
  approve: WriteReply;
  board_brief: { counts: Record<Status | "tasks", number> };
  boards: { boards: { name: string }[] };
  changes: { cursor: number; more: number; paused?: boolean };
  create: { task: ListedTask };
  find: { total: number; tasks: ListedTask[] };
  free: WriteReply;
  inbox: Inbox;
  list: { tasks: ListedTask[] };
  note: unknown;
  task_state: TaskState;
  task_states: { tasks: Summary[] };
  verdict: WriteReply;
}
