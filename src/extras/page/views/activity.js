// Beside the inbox: who is working on what, and what has happened since the last visit.

/** A shorter absence, such as a reload, belongs to the same visit. */
const VISIT_GAP_MS = 15 * 60_000;
const FIRST_VISIT_LOOKS_BACK_MS = 24 * 3_600_000;

/**
 * Records that the person is here, and gives the time since their last visit ended. It is a
 * duration, so that the server's clock need not agree with ours.
 */
function sinceLastVisit() {
  const now = Date.now();
  const lastHere = Number(account.get("here")) || now - FIRST_VISIT_LOOKS_BACK_MS;
  if (now - lastHere > VISIT_GAP_MS) account.set("last-visit", String(lastHere));
  account.set("here", String(now));
  return `${Math.max(1, Math.ceil((now - Number(account.get("last-visit"))) / 60_000))}m`;
}

/** @param {{inbox: Inbox, showAll?: () => void}} props */
function Activity({ inbox: { working = [], changed = [], runs = [], totals }, showAll }) {
  const total = totals.changed ?? 0;
  const more = total - changed.length;
  /** @param {ActivityRow} row @param {View} details */
  const line = (row, details) =>
    html`<li key=${`${row.board}/${row.id}`}>
      <p dir="auto"><${TaskLink} ...${row} /></p>
      <p class="meta">${row.board && html`<span class="tag">${row.board}</span>`}${details}</p>
    </li>`;
  return html`<div class="aside activity">
    <${Runs} title="Runs" runs=${runs.filter((run) => !run.waits_for_person)} />
    ${
      working.length > 0 &&
      !hasRunEnded() &&
      html`<section aria-label="Working now">
      <h2>Working now <span class="count">${working.length}</span></h2>
      <ul>${working.map((row) =>
        line(
          row,
          html`<span><b>${row.by}</b> ${row.stage === "review" ? "reviewing " : ""}for ${age(row.since)}</span>`,
        ),
      )}</ul>
    </section>`
    }
    ${
      total > 0 &&
      html`<section aria-label="Since your last visit">
      <h2>Since your last visit <span class="count">${total}</span></h2>
      <ul>${changed.map((row) =>
        line(
          row,
          html`<${StateTag} state=${row.state} /><${Flags} round=${row.round} /><b>${row.by}</b><${Ago} at=${row.at} />`,
        ),
      )}</ul>
      ${more > 0 && html`<p class="hint">and ${more} older ${showAll && html`<${Button} look="quiet" act=${showAll}>Show more<//>`}</p>`}
    </section>`
    }
  </div>`;
}
