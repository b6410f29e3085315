// The first screen: what waits for a person.

/** Few rows at first, so that the first screen stays small however much waits. */
const INBOX_ROWS = { first: 5, most: 50 };

/** Each with the words in front of a row's `by`. @type {[Section, title: string, by: string][]} */
const SECTIONS = [
  ["questions", "Questions", "asked by"],
  ["passed", "Ready to approve", "passed by"],
  ["stuck", "Sent back again and again", "last by"],
  ["landing", "Approved, waiting to land", "by"],
  ["unreviewed", "Not yet reviewed", "by"],
  ["stale", "Stale", "with"],
  ["filed", "Filed by agents", "by"],
];

/** @param {Inbox} [inbox] */
function waitingCount(inbox) {
  return SECTIONS.reduce((sum, [section]) => sum + (inbox?.totals[section] ?? 0), 0);
}

/** @param {InboxRow} row */
function rowKey({ board, id }) {
  return `${board}/${id}`;
}

/**
 * The server's rows, with those that the person has handled put back where they were. Removing them
 * would slide another row's button under the pointer.
 * @param {InboxRow[]} current @param {HandledRow[]} handled
 */
function withHandledRows(current, handled) {
  /** @param {InboxRow} row */
  const currentOf = (row) => current.find((other) => rowKey(other) === rowKey(row));
  // A row that is back with a newer event waits again.
  const kept = handled.filter((row) => (currentOf(row) ?? row).seen === row.seen);
  /** @type {(InboxRow | HandledRow)[]} */
  const rows = current.filter((row) => !kept.some((other) => rowKey(other) === rowKey(row)));
  for (const row of kept.toSorted((a, b) => a.index - b.index)) rows.splice(row.index, 0, row);
  return rows;
}

/** @param {{query: Query<Inbox>, showAll?: () => void}} props */
function InboxView({ query, showAll }) {
  const inbox = query.data;
  const count = waitingCount(inbox);
  const [handled, setHandled] = useState(/** @type {HandledRow[]} */ ([]));
  const sections = SECTIONS.map(([section, title, byLabel]) => {
    const current = inbox?.[section] ?? [];
    const rows = withHandledRows(
      current,
      handled.filter((row) => row.section === section),
    );
    const total = inbox?.totals[section] ?? 0;
    return { section, title, byLabel, rows, total, more: total - current.length };
  }).filter(({ rows, total }) => rows.length || total);
  const layout = sections.map(({ rows }) => rows.map((row) => [rowKey(row), row.seen]));
  const hasMoved = !useIsStable(JSON.stringify([layout, handled.length]), CLICK_GUARD_MS);

  /** @param {typeof sections[number]} props */
  const list = ({ section, title, byLabel, rows, total, more }) => {
    /** @param {InboxRow} row @param {number} index */
    const item = (row, index) => {
      /** @param {string} outcome @param {string} [answer] */
      const onHandled = (outcome, answer) =>
        setHandled((others) => [...others, { ...row, section, index, outcome, answer }]);
      return html`<${InboxItem} key=${rowKey(row)} ...${{ row, section, byLabel, hasMoved, onHandled }} />`;
    };
    return html`<section key=${section} class=${section} aria-label=${title}>
      <h2><i class="dot" />${title} <span class="count">${total}</span></h2>
      <ul class="card rows">
        ${rows.map(item)}
        ${
          more > 0 &&
          html`<li class="more">
          <span>${more} more after these</span>
          ${showAll && html`<${Button} act=${showAll}>Show more<//>`}
        </li>`
        }
      </ul>
    </section>`;
  };
  return html`<div class="inbox">
    <div class="title">
      <${Heading}>Inbox<//>
      ${count > 0 && html`<p>${count === 1 ? "1 thing waits" : `${count} things wait`} for you</p>`}
    </div>
    <div class="sections">
      ${state.snapshot && html`<p class="notice">This chat lets the page show the inbox as it was, but not act on it. Ask the assistant instead.</p>`}
      <${QueryStatus} ...${query} />
      ${inbox?.errors?.map(
        ({ board, error }) =>
          html`<${ErrorNotice} prefix="${board} cannot be read." error=${new Refusal(error)} />`,
      )}
      ${sections.map(list)}
      ${
        inbox &&
        !count &&
        html`<${Empty} title="Nothing waits for you">Questions and finished work will appear here.<//>`
      }
    </div>
    ${inbox && html`<${Activity} inbox=${inbox} showAll=${showAll} />`}
  </div>`;
}
