// A task's dependencies as a picture that runs down the page, and so fits a phone.

/** As in the style sheet. */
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
  /** @param {ListedTask} node @param {string} relation */
  const box = ({ id, title, status }, relation) => html`<li key=${id} class=${status}>
    <a href=${linkToTask({ board, id })} title=${title}>
      <span class="visually-hidden">${relation}</span>
      <span class="meta"><i class="dot" /><span class="id">${id}</span>${STATUS_NAMES[status]}</span>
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
