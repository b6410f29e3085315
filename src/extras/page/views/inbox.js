// The first screen: what waits for a person.

const MOST_INBOX_ROWS = 50;

/** @type {[Section, string][]} */
const SECTIONS = [
  ["questions", "Questions"],
  ["passed", "Ready to approve"],
  ["unreviewed", "Not yet reviewed"],
  ["stale", "Stale"],
];

/** @param {Inbox} [inbox] */
function waitingCount(inbox) {
  return SECTIONS.reduce((sum, [section]) => sum + (inbox?.totals[section] ?? 0), 0);
}

/** @param {Inbox | undefined} inbox @param {Section} section @param {TaskRef} task */
function isListed(inbox, section, { board, id }) {
  return inbox?.[section].some((row) => row.id === id && (row.board ?? board) === board);
}

/** @param {{query: Query<Inbox>, isWhole: boolean, showAll: () => void}} props */
function InboxView({ query, isWhole, showAll }) {
  const inbox = query.data;
  const count = waitingCount(inbox);
  /** @param {Inbox} inbox @param {Section} section @param {string} title */
  const list = (inbox, section, title) => {
    const [rows, total] = [inbox[section], inbox.totals[section]];
    return html`<section key=${section} class=${section} aria-label=${title}>
      <h2><i class="dot" />${title} <span class="count">${total}</span></h2>
      <ul class="card rows">
        ${rows.map(
          (row) =>
            html`<${InboxItem} key=${[row.board, row.id].join()} row=${row} isWhole=${isWhole} />`,
        )}
        ${
          rows.length < total &&
          html`<li class="more">
          <span>${total - rows.length} more after these</span>
          ${!isWhole && html`<${Button} act=${showAll}>Show more<//>`}
        </li>`
        }
      </ul>
    </section>`;
  };
  return html`<div class="narrow inbox">
    <div class="title">
      <${Heading}>Inbox<//>
      ${count > 0 && html`<p>${count === 1 ? "1 thing waits" : `${count} things wait`} for you</p>`}
    </div>
    <${Progress} ...${query} />
    ${inbox?.errors?.map(
      ({ board, error }) => html`<${Problem}>${board} cannot be read: ${error.message}<//>`,
    )}
    ${inbox && SECTIONS.map(([key, title]) => inbox.totals[key] > 0 && list(inbox, key, title))}
    ${
      inbox &&
      !count &&
      html`<${Empty} title="Nothing waits for you">
      Questions and finished work will appear here. <a href="#/board">See the board</a>
    <//>`
    }
  </div>`;
}

/** Approval is only in the task's own view, which shows all that it covers. @param {{row: InboxRow, isWhole: boolean}} props */
function InboxItem({ row, isWhole }) {
  const { id, by = "an agent", question, verdict, report, reviewer, why, needs, notes } = row;
  const board = row.board ?? state.boards[0] ?? "";
  const { run, error, blocked } = useAction();
  const draft = useDraft(`${board}/${id}`);
  const link = linkToTask({ board, id });
  const isCut = !isWhole && question?.endsWith("…");
  const excerpt = verdict ?? report;

  const answer = async () => {
    await call("answer", { board, task_id: id, text: draft.value, seen: row.seen });
    draft.sent();
    return `Answered ${id}`;
  };
  const free = async () => {
    await call("free", { board, task_id: id, seen: row.seen });
    return `Freed ${id}`;
  };
  const whyStale = needs
    ? `It needs cancelled work: ${needs.join(", ")}. Free it to go on without that, or cancel it too.`
    : "Its agent seems gone. Once it is freed, another can take it.";
  const who =
    why !== undefined
      ? `${why} ${why === "claimed" ? "by" : "to"}`
      : question !== undefined
        ? "asked by"
        : verdict !== undefined
          ? "passed by"
          : "by";
  return html`<li>
    <div class="row-head">
      <div>
        <h3><a href=${link} dir="auto">${row.title}</a></h3>
        <p class="meta">
          ${state.boards.length > 1 && html`<span class="tag">${board}</span>`}
          <span class="id">${id}</span>
          ${!needs && html`<span>${who} <b>${by}</b></span>`}
          ${reviewer && html`<span>with <b>${reviewer}</b></span>`}
          <${Ago} at=${row.since} />
        </p>
      </div>
      ${
        why
          ? can("free") && html`<${Button} blocked=${blocked} act=${() => run(free)}>Free<//>`
          : (!question || isCut) &&
            html`<a class="button" href=${link} aria-label="Read ${id}">Read</a>`
      }
    </div>
    ${why && html`<p class="excerpt">${whyStale}</p>`}
    ${question && html`<${Markdown} text=${question} />`}
    ${excerpt && html`<div class="excerpt"><${Markdown} text=${excerpt.trim().split(/\n\s*\n/)[0]} /></div>`}
    ${notes && html`<div class="notice amber later"><${Markdown} text=${notes} /></div>`}
    ${
      question &&
      (!isCut || draft.value) &&
      can("answer") &&
      html`<div class="reply">
      <textarea rows="1" aria-label="Answer to ${id}" placeholder="Your answer" ...${draft.field} />
      <${Button} look="primary" blocked=${blocked || !draft.value.trim()} act=${() => run(answer)}>Answer<//>
    </div>`
    }
    <${Problem}>${error}<//>
  </li>`;
}
