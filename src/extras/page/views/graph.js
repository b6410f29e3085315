// A task's dependencies as a picture that runs down the page, and so fits a phone.

/** As in the style sheet. */
const NODE = { height: 48, pitch: 62, indent: 36, rail: 16 };

/** Without the `graph` tool, only the ids of prerequisites are known. @param {Task} task @returns {Graph} */
function graphFromTask({ id, depends_on }) {
  return {
    nodes: depends_on.map((id) => ({ id, title: "" })),
    edges: depends_on.map((source) => ({ source, target: id })),
  };
}

/** @param {{board: string, task: Task, graph: Graph}} props */
function Dependencies({ board, task, graph: { nodes, edges } }) {
  /** @param {string} source @param {string} target */
  const leads = (source, target) => edges.some((e) => e.source === source && e.target === target);
  const before = nodes.filter((node) => leads(node.id, task.id));
  const after = nodes.filter((node) => leads(task.id, node.id));
  if (!before.length && !after.length) return null;

  const { height, pitch, indent, rail } = NODE;
  const top = before.length * pitch;
  const arrows = [
    ...before.map(
      (_, row) =>
        `M${indent} ${row * pitch + height / 2}H${rail + 8}q-8 0-8 8V${top - 2}m-4-5 4 5 4-5`,
    ),
    ...after.map(
      (_, row) =>
        `M${rail} ${top + height}V${top + (row + 1) * pitch + height / 2 - 8}q0 8 8 8H${indent - 2}m-5-4 5 4-5 4`,
    ),
  ];
  /** @param {Summary} node @param {string} relation */
  const box = ({ id, title, status }, relation) => html`<li key=${id} class=${status}>
    <a href=${linkToTask({ board, id })} title=${title}>
      <span class="unseen">${relation}</span>
      <span class="meta"><i class="dot" /><span class="id">${id}</span>${status && STATUS_NAMES[status]}</span>
      <span dir="auto">${title}</span>
    </a>
  </li>`;
  return html`<section aria-label="Dependencies">
    <h2>Dependencies</h2>
    <div class="graph">
      <svg aria-hidden="true">${arrows.map((path) => html`<path d=${path} />`)}</svg>
      <ol>
        ${before.map((node) => box(node, "Waits for"))}
        <li class="self">This task</li>
        ${after.map((node) => box(node, "Is needed by"))}
      </ol>
    </div>
  </section>`;
}
