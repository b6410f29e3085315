// A board: a column for each status, or the tasks that match a search.

const STATUSES = /** @type {Status[]} */ (Object.keys(STATUS_NAMES));
const CARDS_AT_FIRST = 12;
const SEARCH_DEBOUNCE_MS = 250;
/** The most that `task_states` takes in one call. */
const MAX_STATE_IDS = 200;

/** @param {{board: string, search: string}} props */
function BoardView({ board, search }) {
  const brief = useQuery(() => call("board_brief", { board }));
  const hasStoppedTyping = useIsStable(search, SEARCH_DEBOUNCE_MS);
  /** @param {{target: HTMLInputElement}} event */
  const onInput = ({ target }) => replaceRoute(linkToSearch(board, target.value));

  function content() {
    const counts = brief.data?.counts;
    if (search.trim()) {
      // The key drops the old results as soon as the words change.
      if (!hasStoppedTyping) return html`<${Loading} />`;
      return html`<${Matches} key=${search} board=${board} text=${search} />`;
    }
    if (counts?.tasks === 0) {
      return html`<${Empty} title="No tasks yet">They will appear here as they are created.<//>`;
    }
    return (
      counts &&
      html`<div class="columns">${STATUSES.map(
        (status) => html`<${Column} board=${board} status=${status} total=${counts[status]} />`,
      )}</div>`
    );
  }
  return html`<div class="board">
    <div class="title">
      <${Heading}>Board<//>
      ${
        board &&
        html`<nav class="tabs" aria-label="Boards">${state.boards.map(
          (name) =>
            html`<a href=${linkToSearch(name, search)} aria-current=${name === board}>${name}</a>`,
        )}</nav>`
      }
      <div class="tools">
        ${can("find") && html`<input type="search" aria-label="Search" placeholder="Search ${board || "tasks"}" value=${search} onInput=${onInput} />`}
        ${can("create") && html`<a class="button primary" href=${linkTo("new", board)}>New task</a>`}
      </div>
    </div>
    <${QueryStatus} ...${brief} />
    ${content()}
  </div>`;
}

/** @param {string} board @param {string} text */
function linkToSearch(board, text) {
  return linkTo("board", board) + (text && `?${new URLSearchParams({ q: text })}`);
}

/** @param {string} board @param {ListedTask[]} tasks @returns {Promise<CardTask[]>} */
async function withStates(board, tasks) {
  const open = tasks.filter(({ status }) => !isClosed(status)).map(({ id }) => id);
  /** @type {Map<string, Summary>} */
  const states = new Map();
  while (open.length && can("task_states")) {
    const reply = await call("task_states", { board, task_ids: open.splice(0, MAX_STATE_IDS) });
    for (const summary of reply.tasks) states.set(summary.id, summary);
  }
  return tasks.map(({ id, title, status }) => states.get(id) ?? { id, title, status });
}

/** @param {{board: string, status: Status, total: number}} props */
function Column({ board, status, total }) {
  const [limit, showMore] = useLimit(status, CARDS_AT_FIRST);
  const isOpenAtFirst =
    !(isClosed(status) || status === "backlog") || matchMedia("(min-width: 700px)").matches;
  const isOpen = Boolean(savedView[`${status} is open`] ?? isOpenAtFirst);
  /** @param {{target: HTMLDetailsElement}} event */
  const onToggle = ({ target }) => {
    savedView[`${status} is open`] = Number(target.open);
    update();
  };
  const order = isClosed(status) ? { sort: "updated_at", reverse: true } : {};
  const isWanted = isOpen && total > 0;
  const load = async () =>
    withStates(board, (await call("list", { board, status, limit, ...order })).tasks);
  const query = useQuery(async () => (isWanted ? load() : []), [limit, isWanted]);
  return html`<details class=${status} open=${isOpen} onToggle=${onToggle} aria-label=${STATUS_NAMES[status]}>
    <summary><h2><i class="dot" />${STATUS_NAMES[status]} <span class="count">${total}</span></h2></summary>
    <${QueryStatus} ...${query} />
    <ul>${query.data?.map((task) => html`<${Card} key=${task.id} board=${board} task=${task} column=${status} />`)}</ul>
    ${total > limit && html`<${Button} look="quiet" act=${showMore}>Show more<//>`}
  </details>`;
}

/** @param {{board: string, text: string}} props */
function Matches({ board, text }) {
  const [limit, showMore] = useLimit(`matches for ${text}`, 2 * CARDS_AT_FIRST);
  const query = useQuery(async () => {
    const { total, tasks } = await call("find", { board, text, limit });
    return { total, tasks: await withStates(board, tasks) };
  }, [limit]);
  const { total = 0, tasks = [] } = query.data ?? {};
  const where = state.boards.length > 1 ? ` on ${board}` : "";
  return html`<section class="matches" aria-label="Matches">
    <${QueryStatus} ...${query} />
    ${query.data && !total && html`<${Empty} title="No task${where} matches">Try fewer words${where && ", or another board"}.<//>`}
    ${total > 0 && html`<h2>Matches${where} <span class="count">${total}</span></h2>`}
    <ul>${tasks.map((task) => html`<${Card} key=${task.id} board=${board} task=${task} />`)}</ul>
    ${total > limit && html`<${Button} look="quiet" act=${showMore}>Show more<//>`}
  </section>`;
}

/** @param {{board: string, task: CardTask, column?: Status}} props */
function Card({ board, task, column }) {
  const { id, waits_for, question_start } = task;
  const repeatsColumn = column && stateName(task) === STATUS_NAMES[column];
  return html`<li><a class="card" href=${linkToTask({ board, id })}>
    <span class="meta">
      <span class="id">${id}</span>
      ${!repeatsColumn && html`<${StateTag} ...${task} />`}
      <${Flags} ...${task} />
    </span>
    <strong dir="auto">${task.title}</strong>
    ${task.holder && html`<span class="remark held">${holderAndAge(task)}</span>`}
    ${Boolean(waits_for?.length) && html`<span class="remark">${withWholeIds(`Waits for ${waits_for?.join(", ")}`)}</span>`}
    ${question_start && html`<span class="remark question">${question_start}</span>`}
  </a></li>`;
}
