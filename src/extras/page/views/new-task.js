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
  const { run, error, blocked } = useAction();

  async function create() {
    const { task } = await call("create", {
      board,
      title: title.value,
      description: description.value,
      priority: priority.value,
      status: status.value || "ready",
      labels: labels.value.split(",").filter((label) => label.trim()),
      depends_on: depends_on.value.split(/[\s,]+/).filter(Boolean),
    });
    Object.values(fields).forEach((field) => field.sent());
    go(linkToTask({ board, id: task.id }), { replace: true });
    return `Created ${task.id}`;
  }

  return html`<div class="narrow">
    <div class="title"><${Heading}>New task${state.boards.length > 1 && ` on ${board}`}<//></div>
    <form class="card form">
      <label class="wide">Title<input required ...${title.field} /></label>
      <label class="wide">Description
        <textarea rows="6" placeholder="The goal, and how to check it. Markdown works." ...${description.field} />
      </label>
      <label>Status<select ...${status.field}>
        <option value="">Ready for an agent</option>
        <option value="backlog">Backlog</option>
      </select></label>
      <label>Priority<select ...${priority.field}>
        <option value="urgent">Urgent</option>
        <option value="high">High</option>
        <option value="">Normal</option>
        <option value="low">Low</option>
      </select></label>
      <label>Labels<input placeholder="api, docs" ...${labels.field} /></label>
      <label>Waits for<input placeholder="T-000001, T-000002" ...${depends_on.field} /></label>
      <div class="wide buttons">
        <${Button} look="primary" blocked=${blocked || !title.value.trim()} act=${() => run(create)}>Create task<//>
        <a class="button quiet" href=${linkTo("board", board)}>Back to the board</a>
      </div>
      <${Problem}>${error}<//>
    </form>
  </div>`;
}
