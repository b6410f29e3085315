// A task's events, in words.

/** The prefixes that the team tools give their notes. @type {[RegExp, string, string][]} */
const NOTE_KINDS = [
  [/^Report: /, "report", "reported"],
  [/^Question: /, "question", "asked"],
  [/^Answer: /, "answer", "answered"],
  [/^Verdict: pass(\. |$)/, "pass", "passed it"],
  [/^Verdict: (changes|fail)(\. |$)/, "changes", "asked for changes"],
];

const PASSED = "Passed review; waiting for a person";

/** @param {string} note */
function readNote(note) {
  const [prefix, kind, did] = NOTE_KINDS.find(([prefix]) => prefix.test(note)) ?? [];
  return { kind, did: did ?? "noted", text: note.replace(prefix ?? "", "") };
}

/** What a task waits for a person to say, if anything. @param {Summary} task */
function questionOf(task) {
  if (isOver(task.status) || isParked(task)) return undefined;
  if (task.blocked_reason?.startsWith(PASSED)) {
    return "It had passed, and was then moved out of review. What is to be done?";
  }
  return task.blocked_reason?.replace(/^Question: /, "");
}

/** @param {Summary} task */
function isParked(task) {
  return task.status === "review" && task.blocked_reason?.startsWith(PASSED);
}

/** @param {TackEvent} event @returns {Entry} */
function entryOfEvent({ id, actor: by, timestamp: at, event_type: type, payload }) {
  if (type === "note") return { id, by, at, ...readNote(payload.text ?? "") };
  const fields = [...(payload.fields ?? []), ...(payload.labels ? ["labels"] : [])];
  const did = {
    "task.updated": `changed its ${fields.join(", ").replaceAll("_", " ")}`,
    "task.status_changed": `moved it to ${payload.to?.replace("_", " ")}`,
    "dependency.added": `made it wait for ${payload.prerequisite_id}`,
    "dependency.removed": `let it go ahead of ${payload.prerequisite_id}`,
  }[type];
  return { id, by, at, did: did ?? `${type.replace("task.", "")} it`, text: payload.reason };
}

/** @param {EventRow} row @returns {Entry} */
function entryOfRow({ id, by, event, detail = "" }) {
  if (event === "note") return { id, by, ...readNote(detail) };
  return { id, by, did: `${event} ${detail}`.replaceAll("_", " ").replace(">", " → ") };
}

/** Oldest first, and of two with one id the later. @param {Entry[]} entries */
function inOrder(entries) {
  return [...new Map(entries.map((entry) => [entry.id, entry])).values()].sort(
    (a, b) => a.id - b.id,
  );
}

/** @param {{entries: Entry[]}} props */
function Timeline({ entries }) {
  return html`<ol class="timeline">${entries.map(
    ({ id, by, did, at, kind, text }) => html`<li key=${id} class=${kind}>
      <p class="meta"><span><b>${by}</b> ${did}</span><${Ago} at=${at} /></p>
      ${text && html`<${Markdown} text=${text} />`}
    </li>`,
  )}</ol>`;
}
