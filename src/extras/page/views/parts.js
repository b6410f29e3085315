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

/** @param {string} time */
function age(time) {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  if (minutes < 60) return minutes < 1 ? "under a minute" : `${minutes} min`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h` : `${Math.floor(minutes / 1440)} days`;
}

/** @param {{at?: string}} props */
function Ago({ at }) {
  if (!at) return null;
  const text = Date.now() - Date.parse(at) < 60_000 ? "just now" : `${age(at)} ago`;
  return html`<time datetime=${at} title=${new Date(at).toLocaleString()}>${text}</time>`;
}

/** @param {Summary} task */
function holding({ claimed_by, claimed_at }) {
  return claimed_by && `${claimed_by}${claimed_at ? ` for ${age(claimed_at)}` : ""}`;
}

/** @param {Summary} task */
function unfinishedPrerequisites({ blockers = [] }) {
  const ids = blockers.flatMap(({ task_id }) => task_id ?? []);
  return ids.length > 0 && ids.map((id) => html`<span class="id">${id}</span>${" "}`);
}

/** @param {Status} [status] */
function isOver(status) {
  return status === "done" || status === "cancelled";
}

/** @param {Summary} task */
function PriorityTag({ priority }) {
  const tone = { urgent: "red", high: "amber" }[priority ?? ""];
  return tone && html`<span class="tag ${tone}">${priority}</span>`;
}

/**
 * It acts on the click, since a sandbox may forbid forms, and when blocked it keeps the focus.
 * @param {{act: () => void, blocked?: boolean, look?: string, children: View}} props
 */
function Button({ act, blocked, look, children }) {
  /** @param {Event} event */
  const click = (event) => {
    event.preventDefault();
    if (!blocked) act();
  };
  return html`<button class=${look} aria-disabled=${blocked} onClick=${click}>${children}</button>`;
}

/** @param {{children: View}} props */
function Problem({ children }) {
  return children && html`<p class="notice red" role="alert">${children}</p>`;
}

/** @param {{title: string, children: View}} props */
function Empty({ title, children }) {
  return html`<div class="empty"><h2>${title}</h2><p>${children}</p></div>`;
}

function Loading() {
  return html`<div class="loading" role="status" aria-label="Loading"><i /><i /><i /></div>`;
}

/** Stands in for what has not loaded, or above what is out of date. @param {Query<unknown>} query */
function Progress({ data, error }) {
  if (!error) return !data && html`<${Loading} />`;
  if (data && state.connection === "gone") return null;
  return html`<div class="notice red" role="alert">
    <p>${error.message}</p>
    <${Button} act=${refresh}>Try again<//>
  </div>`;
}

/** Takes the focus when its view opens, as a new document would. @param {{children: View}} props */
function Heading({ children }) {
  const heading = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => {
    if (document.hasFocus()) heading.current?.focus({ preventScroll: true });
  }, []);
  return html`<h1 tabindex="-1" dir="auto" ref=${heading}>${children}</h1>`;
}
