// The libraries' globals, and the parts of the tools' documents that the page reads.

declare const preactHooks: typeof import("preact/hooks");
declare const htm: typeof import("htm").default;

type View = import("preact").ComponentChildren;
type Fields = Record<string, unknown>;
type Query<T> = { data?: T; error?: Error };
type TextField = { value: string; onInput: (event: { target: HTMLInputElement }) => void };
type TaskActions = ReturnType<typeof useTaskActions>;
type Write = ReturnType<typeof useWrite>;
type Message = ReturnType<typeof useMessage>;
type FailedWrite = { subject: string; error: Error; view: { isOpen: boolean } };

/** A button under a task. With a `warning`, it asks first. */
interface Choice {
  when: unknown;
  label: string;
  act: () => void;
  look?: string;
  warning?: string;
  yes?: string;
}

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

type ListedTask = { id: string; title: string; status: Status; created_at?: string };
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

type EntryKind =
  | "note"
  | "report"
  | "question"
  | "answer"
  | "answered_question"
  | "pass"
  | "changes"
  | "conflict"
  | "approved"
  | "amendment"
  | "amendment_read"
  | "split"
  | "landing_waits"
  | "landed"
  | "checked"
  | "mismatch"
  | "created"
  | "claimed"
  | "released"
  | "taken_over"
  | "handed_back"
  | "moved"
  | "updated"
  | "dependency_added"
  | "dependency_removed"
  | "other";

interface Entry {
  id: number;
  by: string;
  at: string;
  /** Only the page tells the reason for a cancel from other messages. */
  kind: EntryKind | "cancel_reason";
  text?: string;
  refs?: string[];
  detail?: string;
  outdated?: boolean;
}

interface ChangedFile {
  path: string;
  change: "added" | "modified" | "renamed" | "deleted";
  from?: string;
  added?: number;
  removed?: number;
  binary?: boolean;
  /** Only from `task_diff`: the size of the diff that is stored, and whether its end is missing. */
  bytes?: number;
  cut?: boolean;
}

interface Checked {
  commit: string;
  base: string;
  check: "passed" | "flaky" | "failed" | "base_fails" | "not_run";
  files: ChangedFile[];
  more_files?: number;
}

type TaskDiff = { command?: string; files?: ChangedFile[]; text?: string; next?: number };
type Usage = { input_tokens?: number; output_tokens?: number; cost_usd?: number; refused?: number };
type RunProblem = { why: string; until?: string; last_line?: string };
type RunAgent = {
  name: string;
  task_id: string;
  stage: string;
  since: string;
  last_wrote?: string;
};

type LandedTask = { id: string; title: string };

interface RunBranch {
  name: string;
  into: string;
  commits: number;
  deletes?: string[];
  more_deletes?: number;
  /** Only for a person, as is `restart_command`. */
  read?: string;
  merge?: string;
}

interface Run {
  name: string;
  board?: string;
  state: "running" | "checking" | "backing_off" | "red_base" | "cannot_sign" | "stopped";
  since: string;
  waits_for_person?: boolean;
  problems?: RunProblem[];
  agents?: RunAgent[];
  restart?: boolean;
  restart_command?: string;
  needs_mending?: boolean;
  branch?: RunBranch;
  unchecked?: boolean;
  landed?: LandedTask[];
  usage?: Usage;
}

interface TaskState extends Summary {
  checked?: Checked;
  usage?: Usage;
  actor?: string;
  /** The event that last changed its title or description. */
  edited?: number;
  cancelled_from?: Status;
  own_work?: boolean;
  task: { title: string; description: string; created_at: string };
  report?: Entry;
  verdict?: Entry;
  question?: Entry;
  approval?: Entry;
  notes?: Entry[];
  older_notes?: number;
  history: Entry[];
  before?: number;
  prerequisites?: CardTask[];
  dependents?: CardTask[];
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
  status?: Status;
  checked?: Checked;
  cut?: boolean;
}

interface ShownRow extends InboxRow {
  /** Once the person has acted on it. It has no `outcome` after Undo. */
  handled?: { outcome?: string; answer?: string };
  /** The server no longer lists it, and it stays for the text that was typed into it. */
  isGone?: boolean;
}

type ActivityRow = { board?: string; id: string; title: string; by: string };

interface Inbox extends Partial<Record<Section, InboxRow[]>> {
  actor?: string;
  totals: Partial<Record<Section | "changed" | "runs", number>>;
  runs?: Run[];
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
  task_diff: TaskDiff;
  task_state: TaskState;
  task_states: { tasks: Summary[] };
  verdict: WriteReply;
}
