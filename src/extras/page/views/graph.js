// A task's dependencies as a picture that runs down the page, and so fits a phone.

/** As in the style sheet, in pixels at its text size. The picture grows with larger text. */
const NODE = { height: 48, pitch: 62, indent: 36, rail: 16 };

/** @param {{board: string, task: TaskState}} props */
function Dependencies({ board, task: { prerequisites: before = [], dependents: after = [] } }) {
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
  /** @param {CardTask} node @param {string} relation */
  const box = (node, relation) => html`<li key=${node.id}>
    <a href=${linkToTask({ board, id: node.id })} title=${node.title}>
      <span class="visually-hidden">${relation}</span>
      <span class="meta"><span class="id">${node.id}</span><${StateTag} ...${node} /><${AgentName} name=${node.holder} /></span>
      <span dir="auto">${node.title}</span>
    </a>
  </li>`;
  return html`<section aria-label="Dependencies">
    <h2>Dependencies</h2>
    <div class="graph">
      <svg aria-hidden="true" viewBox="0 0 ${indent} ${top + after.length * pitch + height}">${arrows.map((path) => html`<path d=${path} />`)}</svg>
      <ol>
        ${before.map((node) => box(node, "Waits for"))}
        <li class="self">This task</li>
        ${after.map((node) => box(node, "Is needed by"))}
      </ol>
    </div>
  </section>`;
}
