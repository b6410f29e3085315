// One task, whole.

/** @param {TaskRef} task */
async function loadTask({ board, id }) {
  const target = { board, task_id: id };
  // History comes first, so that its newest event is never newer than the task that is shown.
  const events = await callIfOffered("history", target);
  const [{ task, notes }, graph] = await Promise.all([
    call("show", target),
    callIfOffered("graph", target),
  ]);
  return {
    task,
    graph: graph ?? graphFromTask(task),
    history: events && inOrder(events.items.map(entryOfEvent)),
    notes: inOrder(notes.map(entryOfEvent)),
  };
}

/** @param {TaskRef & {inbox?: Inbox}} props */
function TaskView({ board, id, inbox }) {
  const query = useQuery(() => loadTask({ board, id }));
  if (!query.data) {
    return html`<div class="narrow"><${Heading}>${id}<//><${Progress} ...${query} /></div>`;
  }
  const { task, graph, history, notes } = query.data;
  const entries = history ?? notes;
  const question = questionOf(task);
  const report = entries.findLast(({ kind }) => kind === "report");
  const verdict = entries.findLast(
    ({ kind, id }) => (kind === "pass" || kind === "changes") && id > (report?.id ?? 0),
  );
  // What was said after the text that is being decided on must not hide below the buttons.
  const decided = question
    ? entries.findLast(({ kind }) => kind === "question")
    : task.status === "review" && report;
  const later = entries.filter(
    (entry) => decided && entry.id > decided.id && entry.text && entry !== verdict,
  );
  // Whether a pass counts is for the server to say.
  const [section, standing] =
    SECTIONS.find(([section]) => isListed(inbox, section, { board, id: task.id })) ?? [];

  /** @param {string} title @param {Partial<Entry>} entry */
  const panel = (title, { text, by, at, kind = "" }) =>
    html`<section key=${title} class="card panel ${kind}" aria-label=${title}>
      <header><h2>${title}</h2>${by && html`<p class="meta"><b>${by}</b><${Ago} at=${at} /></p>`}</header>
      <${Markdown} text=${text} />
    </section>`;

  return html`<article class="task">
    <div class="title">
      <p class="meta">
        ${state.boards.length > 1 && html`<a href=${linkTo("board", board)}>${board}</a>`}
        <span class="id">${task.id}</span>
        <span class="tag ${task.status}">${STATUS_NAMES[task.status]}</span>
        ${section && html`<span class="tag ${section}">${question ? "Waits for an answer" : standing}</span>`}
      </p>
      <${Heading}>${task.title}<//>
      <${Progress} ...${query} />
    </div>
    <div class="reading">
      ${task.description && panel("Description", { text: task.description })}
      ${report && panel("Report", report)}
      ${verdict && panel(`Verdict: ${verdict.kind}`, verdict)}
      ${question && panel("Question", { text: question, kind: "question" })}
      ${
        later.length > 0 &&
        html`<section class="card panel question" aria-label="Later notes">
        <header><h2>Later notes</h2></header>
        <${Timeline} entries=${later} />
      </section>`
      }
      <${Decision} board=${board} task=${task} history=${history} inbox=${inbox} />
    </div>
    <div class="aside">
      <${Facts} ...${task} />
      <${Dependencies} board=${board} task=${task} graph=${graph} />
    </div>
    ${
      entries.length > 0 &&
      html`<section class="history" aria-label="History">
      <h2>${history ? "History" : "Newest notes"}</h2>
      <${Timeline} entries=${entries.toReversed()} />
    </section>`
    }
  </article>`;
}

/** @param {Task} task */
function Facts(task) {
  /** @type {[string, View][]} */
  const facts = [
    ["Held by", holding(task)],
    ["Assigned to", task.assignee],
    ["Blocked by", unfinishedPrerequisites(task)],
    ["Priority", task.priority],
    ["Labels", task.labels.join(", ")],
    ["Created", html`<${Ago} at=${task.created_at} />`],
  ];
  return html`<section aria-label="Details">
    <h2>Details</h2>
    <dl>${facts.map(([name, value]) => value && html`<dt>${name}</dt><dd>${value}</dd>`)}</dl>
  </section>`;
}
