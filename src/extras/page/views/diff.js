// One file's diff: folded under its name, loaded a page at a time, with line numbers.

const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;
/** A wrapped line continues to the right of its own indent, as far as a phone has room. */
const MAX_INDENT = 13;
/** With the sign in front of the line this is one tab, which keeps the tab stops in their places. */
const FURTHER_INDENT = 3;

/** Diffs load one after another, so that unfolding all of them never holds up a decision. */
let lastDiffCall = Promise.resolve(/** @type {unknown} */ (undefined));

/** @param {TaskRef & {file: ChangedFile, isOpen: boolean, setIsOpen: (isOpen: boolean) => void}} props */
function FoldedDiff({ board, id, file, isOpen, setIsOpen }) {
  /** @param {{target: HTMLDetailsElement}} event */
  const onToggle = ({ target }) => {
    if (target.open === isOpen) return;
    setIsOpen(target.open);
    // Its name stayed in view, and would otherwise be left far above.
    if (!target.open) target.scrollIntoView({ block: "nearest" });
  };
  return html`<details open=${isOpen} onToggle=${onToggle}>
    <summary><${FileLine} ...${file} /></summary>
    ${isOpen && html`<${Diff} board=${board} id=${id} file=${file} />`}
  </details>`;
}

/** @param {TaskRef & {file: ChangedFile}} props */
function Diff({ board, id, file: { path, cut } }) {
  const [wanted, showMore] = useLimit(`pages of ${path}`, 1);
  // A commit's diff never changes, so each page is loaded once.
  const pages = useRef(/** @type {TaskDiff[]} */ ([])).current;
  async function load() {
    while (pages.length < wanted && (!pages.length || pages.at(-1)?.next)) {
      const fields = { board, task_id: id, path, offset: pages.at(-1)?.next };
      const page = lastDiffCall.then(() => call("task_diff", fields));
      lastDiffCall = page.catch(() => undefined);
      pages.push(await page);
    }
    return { text: pages.map(({ text }) => text).join(""), hasMore: Boolean(pages.at(-1)?.next) };
  }
  const query = useQuery(load, [wanted]);
  const { text = "", hasMore } = query.data ?? {};
  const lines = useMemo(() => html`<pre class="diff">${numberedLines(text)}</pre>`, [text]);
  if (!query.data) return html`<${QueryStatus} ...${query} />`;
  return html`${lines}
    <${QueryStatus} ...${query} />
    ${hasMore && html`<p><${Button} act=${showMore}>Show more of this file<//></p>`}
    ${!hasMore && cut && html`<p class="notice amber">The rest of this diff was too large to keep. The command below shows it.</p>`}`;
}

/** A removed line has its number in the old file, and any other its number in the new. @param {string} text */
function numberedLines(text) {
  const next = { old: 0, new: 0 };
  /** @param {string} line @returns {[look: string, number?: number]} */
  function place(line) {
    const hunk = HUNK.exec(line);
    if (hunk) [next.old, next.new] = [Number(hunk[1]), Number(hunk[2])];
    if (line.startsWith("+")) return ["added", next.new++];
    if (line.startsWith("-")) return ["removed", next.old++];
    // Some people have git leave out the space in front of an empty line.
    if (!/^[ \n]/.test(line)) return ["hunk"];
    next.old++;
    return ["", next.new++];
  }
  return (withNothingHidden(text).match(/.*\r?\n|.+/g) ?? []).map((line) => {
    const [look, number] = place(line);
    const spaces = /^.[ \t]*/.exec(line)?.[0].replaceAll("\t", "    ").length ?? 0;
    const style = { "--indent": `${Math.min(spaces, MAX_INDENT) + FURTHER_INDENT}ch` };
    return html`<span class=${look} data-line=${number} style=${style}>${line}</span>`;
  });
}
