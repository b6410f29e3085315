// The form for a new task.

/** @param {{board: string}} props */
function NewTaskView({ board }) {
  /** @param {string} name */
  const useField = (name) => useDraft(`${board}/new/${name}`);
  const fields = {
    title: useField("title"),
    description: useField("description"),
    priority: useField("priority"),
    status: useField("status"),
    labels: useField("labels"),
    depends_on: useField("depends_on"),
  };
  const { title, description, priority, status, labels, depends_on } = fields;
  // The title that was sent. It outlives a reload, which loses the reply to a call that may succeed.
  const unconfirmed = useField("unconfirmed");
  const route = linkTo("new", board);
  const write = useWrite(route, `“${title.value}”`);

  async function create() {
    const labelList = labels.value.split(",").filter((label) => label.trim());
    checkLength("title", title.value);
    checkLength("description", description.value);
    labelList.forEach((label) => checkLength("label", label));
    if (labelList.length > MAX_LABELS)
      throw new InputError(`A task has at most ${MAX_LABELS} labels.`);
    unconfirmed.set(title.value);
    const { task } = await call("create", {
      board,
      title: title.value,
      description: description.value,
      priority: priority.value || "normal",
      status: status.value || "ready",
      labels: labelList,
      depends_on: depends_on.value.split(/[\s,]+/).filter(Boolean),
    }).catch((error) => {
      if (!isOutcomeUnknown(error)) unconfirmed.set("");
      throw error;
    });
    for (const field of [unconfirmed, ...Object.values(fields)]) field.set("");
    if (write.view.isOpen) replaceRoute(linkToTask({ board, id: task.id }));
    return `Created ${task.id}`;
  }
  const blocked = write.blocked || !title.value.trim();
  /** Read-only while the call runs, so that nothing is typed into a form that is about to clear. @param {typeof title} draft */
  const text = (draft) => ({ ...draft.field, readOnly: write.isBusy });

  return html`<div class="narrow">
    <div class="title"><${Heading}>New task${board && ` on ${board}`}<//></div>
    <div class="card form">
      <${TitleAndDescription} title=${text(title)} description=${text(description)} />
      <label>Status<select disabled=${write.isBusy} ...${status.field}>
        <option value="">Ready for an agent</option>
        <option value="backlog">Backlog</option>
      </select></label>
      <label>Priority<select disabled=${write.isBusy} ...${priority.field}>
        <option value="urgent">Urgent</option>
        <option value="high">High</option>
        <option value="">Normal</option>
        <option value="low">Low</option>
      </select></label>
      <div>
        <label>Labels<input placeholder="api, docs" ...${text(labels)} /></label>
        <small class="hint">Up to ${MAX_LABELS}, of ${LIMITS.label.max} characters each</small>
      </div>
      <label>Waits for<input placeholder="T-000001, T-000002" ...${text(depends_on)} /></label>
      ${
        unconfirmed.value &&
        unconfirmed.value === title.value &&
        !write.isBusy &&
        !state.failures.has(route) &&
        html`<p class="notice amber">This was sent once, and no reply came. Check the board before you send it again.</p>`
      }
      <div key="buttons" class="wide buttons">
        <${Button} look="primary" blocked=${blocked} hasShortcut act=${() => write.run(create)}>${write.isBusy ? "Creating…" : "Create task"}<//>
        <a class="button quiet" href=${linkTo("board", board)}>Back to the board</a>
      </div>
      <${WriteError} write=${write} />
    </div>
  </div>`;
}
