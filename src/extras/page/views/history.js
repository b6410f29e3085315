// A task's history, in words. The server has already decided what kind each entry is.

/** The steps of one `amend` are at most this far apart. */
const ONE_AMENDMENT_MS = 10_000;

/** The reason for a cancel is written as a message, just before the move. @param {TaskState} task */
function markReasonsForCancelling({ history, notes = [] }) {
  history.forEach((move, index) => {
    const before = history[index - 1];
    if (move.kind !== "moved" || move.detail !== "cancelled" || before?.kind !== "amendment")
      return;
    if (before.by !== move.by || Date.parse(move.at) - Date.parse(before.at) > ONE_AMENDMENT_MS)
      return;
    for (const entry of [before, ...notes])
      if (entry.id === before.id) entry.kind = "cancel_reason";
  });
}

/** @param {Entry} entry */
function describe({ kind, detail = "", outdated }) {
  const words = detail.replaceAll("_", " ");
  /** @type {Record<Entry["kind"], string>} */
  const verbs = {
    note: "noted",
    report: "reported",
    question: "asked",
    answer: "answered",
    answered_question: "recorded the question",
    pass: "passed it",
    changes: "asked for changes",
    conflict: "sent it back, through no fault of its own",
    approved: "approved it",
    amendment: "sent a message",
    amendment_read: "was told of the message or the edit",
    cancel_reason: "gave a reason for cancelling",
    split: "split it",
    checked: "checked it",
    landing_waits: "could not land it yet",
    landed: "landed it",
    mismatch: "found that its landing needs a look",
    created: "created it",
    claimed: "claimed it",
    released: "released it",
    taken_over: "took it over",
    handed_back: "handed it back",
    moved: detail === "cancelled" ? "cancelled it" : `moved it to ${words}`,
    updated: `changed its ${words || "fields"}`,
    dependency_added: `made it wait for ${detail}`,
    dependency_removed: `removed its dependency on ${detail}`,
    other: `changed it (${detail})`,
  };
  return `${verbs[kind]}${outdated ? ", which no longer counts" : ""}`;
}

/** @param {{board: string, entries: Entry[], shownAbove: Entry[]}} props The texts of `shownAbove` are not repeated. */
function Timeline({ board, entries, shownAbove }) {
  const repeated = new Set(shownAbove.map(({ id }) => id));
  /** @param {Entry} entry */
  const item = (entry) => {
    const { id, by, at, kind, text, refs, outdated } = entry;
    const isRepeated = text && repeated.has(id);
    return html`<li key=${id} class=${outdated ? undefined : kind}>
      <p class="meta">
        <span><b>${by}</b> ${withWholeIds(describe(entry))}${isRepeated && " (shown above)"}</span><${Ago} at=${at} />
      </p>
      ${!isRepeated && [text && html`<${TextBy} text=${text} by=${by} />`, html`<${Refs} board=${board} refs=${refs} />`]}
    </li>`;
  };
  return html`<ol class="timeline">${entries.map(item)}</ol>`;
}
