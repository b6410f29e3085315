// One row of the inbox. It offers an action only if it shows all that the action covers, so
// approving is left to the task's own view.

/**
 * @param {object} props
 * @param {ShownRow} props.row @param {Section} props.section @param {string} props.byLabel
 * @param {(row: ShownRow) => void} props.onHandled
 */
function InboxItem({ row, section, byLabel, onHandled }) {
  const { board = "", id, by, question, why, needs, isGone } = row;
  const { outcome, answer: sentAnswer } = row.handled ?? {};
  const link = linkToTask({ board, id });
  const write = useWrite(link, id);
  const message = useMessage({ board, id }, question);
  const item = useRef(/** @type {HTMLElement | null} */ (null));
  const isBlocked = write.blocked || Boolean(outcome || isGone);
  const target = { board, task_id: id };

  /** @param {"amend" | "answer" | "free"} tool @param {string} done @param {() => Fields | Promise<Fields>} fields */
  const decide = (tool, done, fields) =>
    write.run(async () => {
      const { seen = row.seen } = await call(tool, {
        ...target,
        seen: row.seen,
        ...(await fields()),
      });
      onHandled({ ...row, seen, handled: { outcome: done, answer: message.value } });
      if (tool === "answer") {
        message.sent();
        drafts.set(basisKey(row), "");
      }
      focusNextRow(item.current);
      return `${done} ${id}`;
    });
  /** @param {string} label @param {string} done @param {"amend" | "free"} tool @param {Parameters<typeof decide>[2]} fields */
  const button = (label, done, tool, fields) =>
    html`<${Button} blocked=${isBlocked} act=${() => decide(tool, done, fields)}>${outcome === done ? done : label}<//>`;

  async function declining() {
    const warning = can("task_state") && warningOfDependents(await call("task_state", target));
    if (warning) throw new InputError(`${warning} Open the task to decline it all the same.`);
    return { status: "cancelled" };
  }
  const undo = () =>
    write.run(async () => {
      const { seen = row.seen } = await call("amend", {
        ...target,
        seen: row.seen,
        status: "backlog",
      });
      onHandled({ ...row, seen, handled: {} });
      return `${id} is in the backlog again`;
    });

  // An edit or a message that was begun in the task's view belongs with the decision.
  const isWhole = !row.cut && !hasUnsavedEdit(row);
  const mayAnswer = section === "questions" && isWhole && can("answer");
  const isAnswerBlocked = isBlocked || message.isOutdated || !message.value.trim();
  const answer = () => decide("answer", "Answered", () => ({ text: message.checked() }));

  function buttons() {
    const showsAll = isWhole && !message.value.trim();
    if (section === "stale" && showsAll && !needs?.length && can("free")) {
      return button("Free", "Freed", "free", () => ({}));
    }
    if (outcome === "Declined") {
      return [
        html`<${Button} blocked=${write.blocked} act=${undo}>Undo<//>`,
        button("Decline", "Declined", "amend", declining),
      ];
    }
    if (section === "filed" && showsAll && can("amend")) {
      return [
        button("Accept", "Accepted", "amend", () => ({ status: "ready" })),
        button("Decline", "Declined", "amend", declining),
      ];
    }
    if ((mayAnswer && !isGone) || !can("task_state")) return null;
    return html`<a class="button" href=${link} aria-label="Read ${id}">Read</a>`;
  }

  const excerpt =
    {
      stale: explainStale({ why: why ?? "", by, needs }),
      landing:
        why === "overdue"
          ? "It is approved, and nothing has landed it yet. Is the runner stopped?"
          : why,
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
          ${row.status && html`<${StateTag} status=${row.status} />`}
          <${Flags} priority=${row.priority} round=${row.round} />
          ${by && html`<span>${row.report ? "by" : byLabel} <b>${by}</b></span>`}
          ${row.reviewer && html`<span>with <b>${row.reviewer}</b></span>`}
          <${Ago} at=${row.since} />
        </p>
      </div>
      <div class="buttons">${buttons()}</div>
    </div>
    ${fullText && html`<${Markdown} text=${fullText} />`}
    ${excerpt && html`<div class="excerpt"><${TextBy} text=${firstParagraph(excerpt)} by=${by} /></div>`}
    <${Refs} board=${board} refs=${row.refs} />
    ${row.checked && html`<${ChangesInBrief} checked=${row.checked} />`}
    ${row.notes && html`<div class="notice amber notes"><small>Notes, newest first</small><${Markdown} text=${row.notes} /></div>`}
    ${hasUnsavedEdit(row) && html`<p class="hint amber">You have an edit of this task that is not saved.</p>`}
    ${row.cut && html`<p class="hint">This is not all of it. Open the task to read the rest.</p>`}
    ${
      mayAnswer &&
      html`${message.warning}
      <div key="reply" class="reply">
        <div>
          <textarea rows="1" aria-label="Answer to ${id}" placeholder="Your answer"
            ...${outcome ? { value: sentAnswer, readOnly: true } : message.field} />
          <${Counter} name="message" text=${sentAnswer ?? message.value} />
        </div>
        <${Button} look="primary" blocked=${isAnswerBlocked} hasShortcut act=${answer}>${outcome ?? "Answer"}<//>
      </div>`
    }
    ${isGone && html`<p class="notice amber" role="alert">This has changed while you typed, and your text was not sent. Open the task, where it is kept.</p>`}
    <${WriteError} write=${write} />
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
