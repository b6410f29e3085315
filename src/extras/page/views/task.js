// One task: what there is to read before deciding, then the actions, then its history.

/** @param {TaskRef} task @param {number} pages How many pages of history to load. */
async function loadTask({ board, id }, pages) {
  const task = await call("task_state", { board, task_id: id });
  for (let page = 1; page < pages && task.before; page++) {
    const older = await call("task_state", { board, task_id: id, before: task.before });
    task.history.unshift(...older.history);
    task.before = older.before;
  }
  markReasonsForCancelling(task);
  return task;
}

/** @param {TaskRef & {inbox?: Inbox}} props */
function TaskView({ board, id, inbox }) {
  const [pages, showOlder] = useLimit("history", 1);
  const query = useQuery(() => loadTask({ board, id }, pages), [pages]);
  if (!query.data) {
    return html`<div class="narrow"><${Heading}>${id}<//><${QueryStatus} ...${query} /></div>`;
  }
  return html`<${LoadedTask} board=${board} task=${query.data} inbox=${inbox} query=${query} showOlder=${showOlder} />`;
}

/** @param {{board: string, task: TaskState, inbox?: Inbox, query: Query<TaskState>, showOlder: () => void}} props */
function LoadedTask({ board, task, inbox, query, showOlder }) {
  const { report, verdict, question, approval, history, notes = [], older_notes } = task;
  const actions = useTaskActions(board, task);
  const { news } = actions;
  const landed =
    task.status === "done" ? notes.findLast(({ kind }) => kind === "landed") : undefined;
  const route = linkToTask({ board, id: task.id });
  const landedList = landedRoutes(inbox).find((routes) => routes.includes(route));
  const inPanels = [report, verdict, approval, landed, question].filter(
    (entry) => entry !== undefined,
  );
  const earlierNotes = notes.filter(
    (note) => note !== landed && !news.some(({ id }) => id === note.id),
  );

  /** @param {string} title @param {Partial<Entry>} entry */
  const panel = (title, { text, by, at, refs, kind }) =>
    html`<section key=${title} class="card panel ${kind}" aria-label=${title}>
      <header><h2>${title}</h2>${by && html`<p class="meta"><b>${by}</b><${Ago} at=${at} /></p>`}</header>
      ${text && html`<${TextBy} text=${text} by=${by} />`}
      <${Refs} board=${board} refs=${refs} />
    </section>`;

  return html`<article class="task">
    <div class="title">
      <p class="meta">
        ${board && html`<a href=${linkTo("board", board)}>${board}</a>`}
        <span class="id">${task.id}</span>
        <${StateTag} state=${task.state} />
        <${Flags} ...${task} />
        ${landedList && html`<span>${landedList.indexOf(route) + 1} of ${landedList.length} that landed</span>`}
      </p>
      <${Heading}>${task.title}<//>
      <${QueryStatus} ...${query} />
    </div>
    <div class="reading">
      ${task.task.description && panel("Description", { text: task.task.description })}
      ${report && panel("Report", report)}
      ${verdict && panel(verdict.kind === "conflict" ? "Sent back, through no fault of its own" : `Verdict: ${verdict.kind}`, verdict)}
      ${approval && panel("Approval", { ...approval, text: approval.text || "Approved, with no note." })}
      ${landed && panel("Landed", landed)}
      ${
        task.landing_waits &&
        html`<section key="waits" class="card panel amber" aria-label="Why it has not landed">
        <header><h2>Why it has not landed</h2></header>
        <${RunnerText} text=${task.landing_waits} />
      </section>`
      }
      ${question && panel("Question", question)}
      ${
        (earlierNotes.length > 0 || older_notes) &&
        html`<section key="notes" class="card panel amber" aria-label="Notes">
        <header><h2>Notes</h2></header>
        ${older_notes && html`<p class="older">${older_notes} older notes are in the history, below.</p>`}
        <${Timeline} board=${board} entries=${earlierNotes} shownAbove=${inPanels} />
      </section>`
      }
      <${Changes} key="changes of ${report?.id} ${task.checked?.commit}" board=${board} task=${task} hasLanded=${Boolean(landed)} />
      <div key="news" aria-live="polite">
        ${
          news.length > 0 &&
          html`<section class="card news" aria-label="News">
          <h2>New since you opened this</h2>
          ${task.before && news[0] === history[0] && html`<p class="older">There is more in the history, below.</p>`}
          <${Timeline} board=${board} entries=${news} shownAbove=${inPanels} />
          <${Button} blocked=${!actions.isStable} act=${actions.markRead}>I have read this<//>
        </section>`
        }
      </div>
      <${Actions} key="actions" board=${board} task=${task} actions=${actions} isInLandedList=${Boolean(landedList)} />
    </div>
    <div class="aside">
      <${Details} task=${task} actions=${actions} />
      <${Dependencies} board=${board} task=${task} />
    </div>
    <section class="history" aria-label="History">
      <h2>History</h2>
      <${Timeline} board=${board} entries=${history.toReversed()} shownAbove=${[...inPanels, ...notes, ...news]} />
      ${task.before && html`<${Button} act=${showOlder}>Show older<//>`}
    </section>
  </article>`;
}

/** @param {{task: TaskState, actions: TaskActions}} props */
function Details({ task, actions }) {
  /** @param {string} priority */
  const choice = (priority) => {
    const isCurrent = priority === task.priority;
    const set = () => isCurrent || actions.amend("Reprioritised", () => ({ priority }));
    return html`<${Button} aria-pressed=${isCurrent} blocked=${actions.blocked && !isCurrent} act=${set}>${priority}<//>`;
  };
  /** @type {[string, View][]} */
  const details = [
    ["Held by", holderAndAge(task)],
    ["Kept for", task.reserved_for],
    ["Waits for", task.waits_for?.length ? withWholeIds(task.waits_for.join(", ")) : ""],
    [
      "Priority",
      actions.mayAmend ? html`<div class="choices">${PRIORITIES.map(choice)}</div>` : task.priority,
    ],
    ["Labels", task.labels?.join(", ")],
    ["Usage", task.usage && describeUsage(task.usage)],
    ["Created", html`<${Ago} at=${task.task.created_at} />`],
  ];
  return html`<section aria-label="Details">
    <h2>Details</h2>
    <dl>${details.map(([name, value]) => value && html`<dt>${name}</dt><dd key=${name}>${value}</dd>`)}</dl>
  </section>`;
}
