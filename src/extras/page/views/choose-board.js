// For a link that names no board, or one that is not served here. Each board numbers its own tasks,
// so guessing could put another task in front of the person.

/** @param {{view: string, board: string, id: string}} props */
function ChooseBoardView({ view, board, id }) {
  /** @param {string} board */
  const titleOn = (board) =>
    call("task_state", { board, task_id: id }).then(
      ({ title }) => title,
      (error) => `(${explain(error)})`,
    );
  const titles = useQuery(async () => (id ? Promise.all(state.boards.map(titleOn)) : []));
  return html`<div class="narrow">
    <div class="title"><${Heading}>Which board${id && ` is ${id} on`}?<//></div>
    <p>${board ? `The link names the board “${board}”, and you have none of that name here.` : "The link does not say."}</p>
    <ul class="card rows">${state.boards.map(
      (name, index) =>
        html`<li><a href=${linkTo(view, name, id)}>${name || "This server's board"}</a> ${titles.data?.[index]}</li>`,
    )}</ul>
  </div>`;
}
