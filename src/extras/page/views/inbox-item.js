// One row of the inbox. It offers an action only if it shows all that the action covers, so
// approving is left to the task's own view.

/**
 * @param {object} props
 * @param {InboxRow & Partial<HandledRow>} props.row
 * @param {Section} props.section @param {string} props.byLabel @param {boolean} props.hasMoved
 * @param {(outcome: string, answer?: string) => void} props.onHandled
 */
function InboxItem({ row, section, byLabel, hasMoved, onHandled }) {
  const { board = "", id, by, question, why, needs, outcome } = row;
  const link = linkToTask({ board, id });
  const write = useWrite(link, id);
  const message = useMessage({ board, id }, question);
  const item = useRef(/** @type {HTMLElement | null} */ (null));
  const isBlocked = write.blocked || Boolean(outcome);

  /** @param {"amend" | "answer" | "free"} tool @param {string} done @param {() => Fields} fields */
  const decide = (tool, done, fields) =>
    write.run(async () => {
      await call(tool, { board, task_id: id, seen: row.seen, ...fields() });
      onHandled(done, message.value);
      if (tool === "answer") message.sent();
      focusNextRow(item.current);
      return `${done} ${id}`;
    });
  /** @param {string} label @param {string} done @param {"amend" | "free"} tool @param {Fields} fields */
  const button = (label, done, tool, fields = {}) =>
    html`<${Button} blocked=${isBlocked || hasMoved} act=${() => decide(tool, done, () => fields)}>${outcome === done ? done : label}<//>`;

  const mayAnswer = section === "questions" && !row.cut && can("answer");
  const isAnswerBlocked = isBlocked || message.isOutdated || !message.value.trim();
  const answer = () => decide("answer", "Answered", () => ({ text: message.checked() }));
  /** @param {KeyboardEvent} event */
  const onKey = (event) => isSubmitKey(event) && !isAnswerBlocked && answer();

  function buttons() {
    if (section === "stale" && !row.cut && !needs?.length && can("free")) {
      return button("Free", "Freed", "free");
    }
    if (section === "filed" && !row.cut && can("amend")) {
      return [
        button("Accept", "Accepted", "amend", { status: "ready" }),
        button("Decline", "Declined", "amend", { status: "cancelled" }),
      ];
    }
    if (mayAnswer || !can("task_state")) return null;
    return html`<a class="button" href=${link} aria-label="Read ${id}">Read</a>`;
  }

  const excerpt =
    {
      stale: explainStale({ why: why ?? "", by, needs }),
      landing: why === "overdue" ? "Nothing has landed it yet. Is the runner stopped?" : why,
    }[/** @type {string} */ (section)] ??
    row.verdict ??
    row.report;
  const fullText = question ?? row.description;
  return html`<li ref=${item} class=${outcome ? "handled" : "waits"}>
    <div class="row-head">
      <div>
        <h3 dir="auto"><${TaskLink} ...${row} /></h3>
        <p class="meta">
          ${board && html`<span class="tag">${board}</span>`}
          <span class="id">${id}</span>
          <${Flags} priority=${row.priority} round=${row.round} />
          ${by && html`<span>${byLabel} <b>${by}</b></span>`}
          ${row.reviewer && html`<span>with <b>${row.reviewer}</b></span>`}
          <${Ago} at=${row.since} />
        </p>
      </div>
      <div class="buttons">${buttons()}</div>
    </div>
    ${fullText && html`<${Markdown} text=${fullText} />`}
    ${excerpt && html`<div class="excerpt"><${Markdown} text=${firstParagraph(excerpt)} /></div>`}
    <${Refs} board=${board} refs=${row.refs} />
    ${row.notes && html`<div class="notice amber"><${Markdown} text=${row.notes} /></div>`}
    ${row.cut && html`<p class="hint">This is not all of it. Open the task to read the rest.</p>`}
    ${
      mayAnswer &&
      html`${message.warning}
      <div key="reply" class="reply">
        <div>
          <textarea rows="1" aria-label="Answer to ${id}" placeholder="Your answer" onKeyDown=${onKey}
            ...${outcome ? { value: row.answer, readOnly: true } : message.field} />
          <${Counter} name="message" text=${row.answer ?? message.value} />
        </div>
        <${Button} look="primary" blocked=${isAnswerBlocked} act=${answer}>${outcome ?? "Answer"}<//>
      </div>`
    }
    <${WriteError} error=${write.error} />
  </li>`;
}

/** With a mark if there is more. @param {string} text */
function firstParagraph(text) {
  const start = /^[^]{0,300}?(?=\n\s*\n|$)|^[^]{0,300}/u.exec(text.trim())?.[0] ?? "";
  return start === text.trim() ? start : `${start} …`;
}

/** @param {{board?: string, id: string, title: string}} task */
function TaskLink({ board = "", id, title }) {
  return can("task_state") ? html`<a href=${linkToTask({ board, id })}>${title}</a>` : title;
}

/** Moves the focus on from a handled row, unless the person has moved it since. @param {Element | null} row */
function focusNextRow(row) {
  if (!row?.contains(document.activeElement)) return;
  const rows = [...document.querySelectorAll("li.waits")];
  const next = rows[rows.indexOf(row) + 1];
  (next?.querySelector("textarea") ?? next?.querySelector("a"))?.focus();
}
