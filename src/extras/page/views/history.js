// A task's history, in words. The server has already decided what kind each entry is.

/** @param {Entry} entry */
function describe({ kind, detail = "", outdated }) {
  const words = detail.replaceAll("_", " ");
  const verb = {
    note: "noted",
    report: "reported",
    question: "asked",
    answer: "answered",
    pass: "passed it",
    changes: "asked for changes",
    approved: "approved it",
    amendment: "amended it",
    split: "split it",
    landing_waits: "could not land it yet",
    landed: "landed it",
    created: "created it",
    claimed: "claimed it",
    released: "released it",
    moved: `moved it to ${words}`,
    updated: `changed its ${words || "fields"}`,
    dependency_added: `made it wait for ${detail}`,
    dependency_removed: `removed its dependency on ${detail}`,
  }[kind];
  return `${verb ?? (words || "changed it")}${outdated ? ", which no longer counts" : ""}`;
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
        <span><b>${by}</b> ${describe(entry)}${isRepeated && " (shown above)"}</span><${Ago} at=${at} />
      </p>
      ${!isRepeated && [text && html`<${Markdown} text=${text} />`, html`<${Refs} board=${board} refs=${refs} />`]}
    </li>`;
  };
  return html`<ol class="timeline">${entries.map(item)}</ol>`;
}
