// The first screen: what waits for a person.

/** Few rows at first, so that the first screen stays small however much waits. */
const INBOX_ROWS = { first: 4, most: 50 };

/** Each with the words in front of a row's `by`. @type {[Section, title: string, by: string][]} */
const SECTIONS = [
  ["questions", "Questions", "asked by"],
  ["passed", "Ready to approve", "passed by"],
  ["stuck", "Sent back again and again", "last by"],
  ["landing", "Landing problems", "by"],
  ["unreviewed", "Not yet reviewed", "by"],
  ["stale", "Stale", "with"],
  ["filed", "Filed by agents", "by"],
];

/** @param {Inbox} [inbox] */
function waitingCount(inbox) {
  const runs = inbox?.totals.runs ?? 0;
  return SECTIONS.reduce((sum, [section]) => sum + (inbox?.totals[section] ?? 0), runs);
}

/**
 * A section's rows, each in the place where it was first shown, so that none moves from under the
 * pointer or the cursor. One that the server no longer lists stays if the person has a hand in it.
 * @param {ShownRow[]} shown @param {InboxRow[]} current @returns {ShownRow[]}
 */
function inTheirPlaces(shown, current) {
  const unplaced = new Map(current.map((row) => [draftKey(row), row]));
  const placed = shown.flatMap((row) => {
    const now = unplaced.get(draftKey(row));
    unplaced.delete(draftKey(row));
    // A handled row that is back with a newer event waits again.
    if (row.handled && (!now || now.seen <= row.seen)) return [row];
    if (now) return [now];
    const isWriting = state.writing.has(linkToTask({ board: row.board ?? "", id: row.id }));
    if (isWriting) return [row];
    return row.question && drafts.get(draftKey(row)) ? [{ ...row, isGone: true }] : [];
  });
  return [...placed, ...unplaced.values()];
}

/** @param {{query: Query<Inbox>, showAll?: () => void}} props */
function InboxView({ query, showAll }) {
  const inbox = query.data;
  const count = waitingCount(inbox);
  const shown = useRef(/** @type {Partial<Record<Section, ShownRow[]>>} */ ({})).current;
  const sections = SECTIONS.map(([section, title, byLabel]) => {
    const current = inbox?.[section] ?? [];
    const rows = (shown[section] = inTheirPlaces(shown[section] ?? [], current));
    const total = inbox?.totals[section] ?? 0;
    return { section, title, byLabel, rows, total, more: total - current.length };
  }).filter(({ rows, total }) => rows.length || total);
  const waitingRuns = inbox?.runs?.filter((run) => run.waits_for_person) ?? [];
  const landedRuns = inbox?.runs?.filter(hasLandedWork) ?? [];

  /** @param {typeof sections[number]} props */
  const list = ({ section, title, byLabel, rows, total, more }) => {
    /** @param {ShownRow} row */
    const item = (row) => {
      /** @param {ShownRow} handled */
      const onHandled = (handled) => {
        shown[section] = shown[section]?.map((other) =>
          draftKey(other) === draftKey(row) ? handled : other,
        );
      };
      return html`<${InboxItem} key=${draftKey(row)} ...${{ row, section, byLabel, onHandled }} />`;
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
      <${Runs} title="Runs that wait for you" look="card rows" runs=${waitingRuns} />
      ${sections.map(list)}
      <${LandedWork} runs=${landedRuns} />
      ${
        inbox &&
        !count &&
        !landedRuns.length &&
        html`<${Empty} title="Nothing waits for you">Questions and finished work will appear here.<//>`
      }
    </div>
    ${inbox && html`<${Activity} inbox=${inbox} showAll=${showAll} />`}
  </div>`;
}
