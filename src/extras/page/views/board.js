// A board: a column for each status, or the tasks that match a search.

const STATUSES = /** @type {Status[]} */ (Object.keys(STATUS_NAMES));
const PAGE_OF_CARDS = 12;
const TYPING_MS = 250;

/** @param {{board: string, search: string}} props */
function BoardView({ board, search }) {
  const brief = useQuery(() => call("board_brief", { board }));
  /** @param {{target: HTMLInputElement}} event */
  const type = ({ target: { value } }) =>
    go(linkTo("board", board) + (value && `?${new URLSearchParams({ q: value })}`), {
      replace: true,
    });
  const counts = brief.data?.counts;
  return html`<div class="board">
    <div class="title">
      <${Heading}>Board<//>
      ${
        state.boards.length > 1 &&
        html`<nav class="tabs" aria-label="Boards">${state.boards.map(
          (name) =>
            html`<a href=${linkTo("board", name)} aria-current=${name === board}>${name}</a>`,
        )}</nav>`
      }
      <div class="tools">
        ${can("find") && html`<input type="search" aria-label="Search" placeholder="Search tasks" value=${search} onInput=${type} />`}
        ${can("create") && html`<a class="button primary" href=${linkTo("new", board)}>New task</a>`}
      </div>
    </div>
    <${Progress} ...${brief} />
    ${
      search.trim()
        ? html`<${Matches} board=${board} text=${search} />`
        : counts?.tasks === 0
          ? html`<${Empty} title="No tasks yet">They will appear here as they are created.<//>`
          : counts &&
            html`<div class="columns">${STATUSES.map(
              (status) =>
                html`<${Column} board=${board} status=${status} total=${counts[status]} />`,
            )}</div>`
    }
  </div>`;
}

/** @param {{board: string, status: Status, total: number}} props */
function Column({ board, status, total }) {
  const [limit, setLimit] = useState(PAGE_OF_CARDS);
  const isQuiet = isOver(status) || status === "backlog";
  const [isOpen, setOpen] = useState(!isQuiet || matchMedia("(min-width: 700px)").matches);
  const order = isOver(status) ? { sort: "updated_at", reverse: true } : {};
  const isWanted = isOpen && total > 0;
  const query = useQuery(
    async () => (isWanted ? (await call("list", { board, status, limit, ...order })).tasks : []),
    [limit, isWanted],
  );
  const toggle = (/** @type {{target: HTMLDetailsElement}} */ event) => setOpen(event.target.open);
  return html`<details class=${status} open=${isOpen} onToggle=${toggle} aria-label=${STATUS_NAMES[status]}>
    <summary><h2><i class="dot" />${STATUS_NAMES[status]} <span class="count">${total}</span></h2></summary>
    <${Progress} ...${query} />
    <ul>${query.data?.map((task) => html`<${Card} key=${task.id} board=${board} task=${task} />`)}</ul>
    ${total > limit && html`<${Button} look="quiet" act=${() => setLimit(limit * 2)}>Show more<//>`}
  </details>`;
}

/** `find` does not look at ids. @param {string} board @param {string} text @param {number} limit */
async function findTasks(board, text, limit) {
  const [task_id] = /^(T-|#)\d+$/i.exec(text.trim()) ?? [];
  const shown = task_id && (await call("show", { board, task_id }).catch(() => undefined));
  if (shown) return { total: 1, tasks: [shown.task] };
  const found = await callIfOffered("find", { board, text, limit });
  if (!found) throw new Error("This connection cannot search. It needs the inspect toolset.");
  return found;
}

/** @param {{board: string, text: string}} props */
function Matches({ board, text }) {
  const [limit, setLimit] = useState(2 * PAGE_OF_CARDS);
  const [words, setWords] = useState(text);
  if (useIsSettled(text, TYPING_MS) && words !== text) setWords(text);
  const query = useQuery(() => findTasks(board, words, limit), [words, limit]);
  const { total = 0, tasks = [] } = query.data ?? {};
  return html`<section class="matches" aria-label="Matches">
    <${Progress} ...${query} />
    ${query.data && !total && html`<${Empty} title="No task matches">Try fewer words.<//>`}
    ${total > 0 && html`<h2>Matches <span class="count">${total}</span></h2>`}
    <ul>${tasks.map((task) => html`<${Card} key=${task.id} board=${board} task=${task} withStatus />`)}</ul>
    ${total > limit && html`<${Button} look="quiet" act=${() => setLimit(limit * 2)}>Show more<//>`}
  </section>`;
}

/** @param {{board: string, task: Summary, withStatus?: boolean}} props */
function Card({ board, task, withStatus }) {
  const { id, status } = task;
  const question = questionOf(task);
  const prerequisites = unfinishedPrerequisites(task);
  return html`<li><a class="card" href=${linkToTask({ board, id })}>
    <span class="meta">
      <span class="id">${id}</span>
      ${!isOver(status) && html`<${PriorityTag} ...${task} />`}
      ${withStatus && status && html`<span class="tag ${status}">${STATUS_NAMES[status]}</span>`}
    </span>
    <strong dir="auto">${task.title}</strong>
    ${task.claimed_by && html`<span class="remark in_progress">${holding(task)}</span>`}
    ${prerequisites && html`<span class="remark">Blocked by ${prerequisites}</span>`}
    ${question && html`<span class="remark question">Blocked: ${withoutMarks(question)}</span>`}
    ${isParked(task) && html`<span class="remark pass">Waits for approval</span>`}
  </a></li>`;
}
