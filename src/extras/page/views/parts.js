// Small pieces that several views use.

/** @type {Record<Status, string>} */
const STATUS_NAMES = {
  backlog: "Backlog",
  ready: "Ready",
  in_progress: "In progress",
  review: "In review",
  done: "Done",
  cancelled: "Cancelled",
};

/** @type {Record<Phase, string>} */
const STATE_NAMES = {
  backlog: "Backlog",
  waiting: "Waits for other tasks",
  ready: "Ready",
  sent_back: "Sent back",
  held: "In progress",
  asked: "Waits for an answer",
  in_review: "In review",
  passed: "Waits for approval",
  approved: "Approved, waiting to land",
  done: "Done",
  cancelled: "Cancelled",
};

/** @param {string} time */
function age(time) {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  if (minutes < 60) return minutes < 1 ? "under a minute" : `${minutes} min`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h` : `${Math.floor(minutes / 1440)} days`;
}

/** @param {number} count @param {string} noun */
function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** A browser would break a line at an id's hyphen. @param {string} text @returns {View[]} */
function withWholeIds(text) {
  // `split` puts each match at an odd index.
  const parts = text.split(/\b(T-\d{1,7})\b/);
  return parts.map((part, index) => (index % 2 ? html`<span class="whole">${part}</span>` : part));
}

/** @param {{at?: string}} props */
function Ago({ at }) {
  if (!at) return null;
  const text = Date.now() - Date.parse(at) < 60_000 ? "just now" : `${age(at)} ago`;
  return html`<time datetime=${at} title=${new Date(at).toLocaleString()}>${text}</time>`;
}

/** @param {Partial<Summary>} task */
function holderAndAge({ holder, held_since }) {
  return holder && `${holder}${held_since ? ` for ${age(held_since)}` : ""}`;
}

/** @param {Status} status */
function isClosed(status) {
  return status === "done" || status === "cancelled";
}

/** A task that comes without its state has only tack's status. @param {{state?: Phase, status?: Status}} task */
function stateName({ state, status }) {
  return state ? STATE_NAMES[state] : status && STATUS_NAMES[status];
}

/** @param {{state?: Phase, status?: Status}} task */
function StateTag(task) {
  return html`<span class="tag ${task.state ?? task.status}">${stateName(task)}</span>`;
}

/** What is out of the ordinary about a task. @param {Partial<Summary>} task */
function Flags({ priority = "", round = 1, stale }) {
  const tone = { urgent: "red", high: "amber" }[priority];
  return [
    stale && html`<span class="tag red">Stale</span>`,
    tone && html`<span class="tag ${tone}">${priority}</span>`,
    round > 1 && html`<span class="tag">round ${round}</span>`,
  ];
}

/** Where the work is: a commit, a path, a URL or a task. @param {{board: string, refs?: string[]}} props */
function Refs({ board, refs }) {
  /** @param {string} ref */
  const item = (ref) => {
    const [kind, value] = [ref.slice(0, ref.indexOf(":")), ref.slice(ref.indexOf(":") + 1)];
    const shown =
      kind === "task" && /^T-\d+$/.test(value)
        ? html`<a href=${linkToTask({ board, id: value })}>${value}</a>`
        : externalLink(kind === "commit" ? value.replace(/^([\da-f]{12})[\da-f]+$/, "$1") : value);
    return html`<span>${kind} <code>${shown}</code></span>`;
  };
  return refs?.length ? html`<p class="meta refs">${refs.map(item)}</p>` : null;
}

/**
 * It acts on the click, because a sandbox may forbid forms. It is never `disabled`, which would
 * take the focus from it. Enter in a field presses it only if its type is "submit", and
 * Ctrl+Enter only if it has the shortcut.
 * @param {{act: () => void, blocked?: boolean, hasShortcut?: boolean, look?: string, type?: string, children: View}} props
 */
function Button({ act, blocked, hasShortcut, look, type = "button", children, ...attributes }) {
  /** @param {Event} event */
  const click = (event) => {
    event.preventDefault();
    if (!blocked) act();
  };
  return html`<button type=${type} class=${look} aria-disabled=${blocked}
    aria-keyshortcuts=${hasShortcut ? SHORTCUT : undefined} onClick=${click} ...${attributes}>${children}</button>`;
}

/** One to run in a terminal. @param {{text: string, label?: string}} props */
function Command({ text, label }) {
  // Plain HTTP and some chats have no clipboard. A click on the command selects all of it.
  const copy = () =>
    Promise.resolve()
      .then(() => navigator.clipboard.writeText(text))
      .then(
        () => announce("Copied"),
        () => announce("It could not be copied. Select it instead."),
      );
  return html`<p class="command">
    ${label && html`<span>${label}:</span>`}
    <code>${text}</code>
    <${Button} look="quiet" act=${copy}>Copy<//>
  </p>`;
}

/** Where it does not fit, its start is cut, since agents' names differ at the end. @param {{name?: string}} props */
function AgentName({ name }) {
  return html`<span class="name" title=${name}><bdi>${name}</bdi></span>`;
}

/** @param {{label: string}} props */
function ShortcutHint({ label }) {
  return html`<small class="hint keys">Ctrl+Enter: ${label}</small>`;
}

/** The server's own words stay one click away. @param {{error: Error, prefix?: string, children?: View}} props */
function ErrorNotice({ error, prefix, children }) {
  return html`<div class="notice red" role="alert">
    <p>${prefix} ${withWholeIds(explain(error))} ${children}</p>
    ${error instanceof Refusal && html`<details><summary>The server's message</summary>${error.message}</details>`}
  </div>`;
}

/** Scrolls into view, because on a phone it may appear below the screen. @param {{write: Write}} props */
function WriteError({ write: { error, dismiss } }) {
  const box = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => void box.current?.scrollIntoView({ block: "nearest" }), [error]);
  if (!error || isToldByConnection(error)) return null;
  const advice = isOutcomeUnknown(error) && "Check whether it was saved before you repeat it.";
  return html`<div class="wide" ref=${box}><${ErrorNotice} error=${error}>
    ${advice} <${Button} look="quiet" act=${dismiss}>Dismiss<//>
  <//></div>`;
}

/** @param {{title: string, children: View}} props */
function Empty({ title, children }) {
  return html`<div class="empty"><h2>${title}</h2><p>${children}</p></div>`;
}

function Loading() {
  return html`<div class="loading" role="status" aria-label="Loading"><i /><i /><i /></div>`;
}

/** A placeholder until a query has loaded, and its error if it fails. @param {Query<unknown>} query */
function QueryStatus({ data, error }) {
  if (!error) return !data && html`<${Loading} />`;
  if (data && state.connection === "offline") return null;
  return html`<${ErrorNotice} error=${error}>
    ${!state.snapshot && html`<${Button} act=${refresh}>Try again<//>`}
  <//>`;
}

/** Takes the focus when its view opens, as a new document would. @param {{children: View}} props */
function Heading({ children }) {
  const heading = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => {
    // In a chat, the person may be typing to the assistant.
    if (!inChat || document.hasFocus()) heading.current?.focus({ preventScroll: true });
  }, []);
  return html`<h1 tabindex="-1" dir="auto" ref=${heading}>${children}</h1>`;
}
