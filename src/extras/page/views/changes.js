// What `run` found in a task's commit: how its check went, the changed files, and their diffs.

const FILES_IN_A_ROW = 4;
const FILES_AT_FIRST = 50;

/** @type {Record<Checked["check"], [tone: string, words: string]>} */
const CHECK_RESULTS = {
  passed: ["pass", "Check passed"],
  flaky: ["amber", "Check passed at the second try"],
  failed: ["red", "Check failed"],
  not_run: ["", "No check was run"],
};

/** Characters that would be invisible, or would reorder the code around them. */
const HIDDEN_CHARACTERS = /[^\P{Cc}\t\n\r]|\r(?!\n)|[\p{Cf}\p{Zl}\p{Zp}]/gu;

/** @param {string} text */
function withNothingHidden(text) {
  return text.replace(HIDDEN_CHARACTERS, (character) => {
    const code = (character.codePointAt(0) ?? 0).toString(16).toUpperCase();
    return `⟨U+${code.padStart(4, "0")}⟩`;
  });
}

/** @param {Checked} checked */
function fileCount({ files, more_files = 0 }) {
  return files.length + more_files;
}

/** @param {{checked: Checked}} props */
function CheckSummary({ checked }) {
  const [tone, words] = CHECK_RESULTS[checked.check];
  const count = fileCount(checked);
  return html`<p class="meta">
    <span class="tag ${tone}">${words}</span>
    ${count ? html`<span>${counted(count, "file")} changed</span>` : html`<span class="tag amber">It changed nothing</span>`}
    <span>against <code>${withNothingHidden(checked.base)}</code></span>
  </p>`;
}

/** @param {ChangedFile} file */
function FileLine({ path, change, added, removed, binary }) {
  const tone = change === "deleted" ? "red" : "pass";
  return html`<span class="file">
    <code>${withNothingHidden(path).replaceAll("\n", "⟨U+000A⟩")}</code>
    ${change && change !== "modified" && html`<span class="tag ${tone}">${change}</span>`}
    ${binary && html`<span class="tag amber">binary</span>`}
    ${added !== undefined && html`<span class="count">+${added} −${removed}</span>`}
  </span>`;
}

/** For a row of the inbox. Deletions come first, as they are the easiest to miss. @param {{checked: Checked}} props */
function ChangesInBrief({ checked }) {
  const rank = (/** @type {ChangedFile} */ file) => Number(file.change !== "deleted");
  const files = checked.files.toSorted((a, b) => rank(a) - rank(b)).slice(0, FILES_IN_A_ROW);
  const more = fileCount(checked) - files.length;
  return html`<div class="files">
    <${CheckSummary} checked=${checked} />
    ${files.map((file) => html`<${FileLine} ...${file} />`)}
    ${more > 0 && html`<p class="hint">and ${more} more</p>`}
  </div>`;
}

/** @param {{board: string, task: TaskState, hasLanded: boolean}} props */
function Changes({ board, task: { id, checked, report }, hasLanded }) {
  const namesCommit = report?.refs?.some((ref) => ref.startsWith("commit:"));
  const mayHaveDiff = can("task_diff") && Boolean(checked || namesCommit);
  const query = useQuery(
    async () => (mayHaveDiff ? call("task_diff", { board, task_id: id }) : undefined),
    [mayHaveDiff],
  );
  const [limit, showMore] = useLimit("files", FILES_AT_FIRST);
  const diff = query.data;
  const command = diff?.command ?? (checked && diffCommand(checked));
  if (!command) return null;

  const stored = new Set(diff?.files?.map(({ path }) => path));
  /** @type {Map<string, ChangedFile>} The board's record of a large commit names only some. */
  const byPath = new Map(checked?.files.map((file) => [file.path, file]));
  for (const path of stored) byPath.set(path, byPath.get(path) ?? { path });
  const files = [...byPath.values()];
  const unlisted = checked ? fileCount(checked) - files.length : 0;
  const commandShowsNothing = hasLanded || (checked && !fileCount(checked));

  /** @param {ChangedFile} file */
  const item = (file) =>
    stored.has(file.path)
      ? html`<${FoldedDiff} key=${file.path} board=${board} id=${id} file=${file} />`
      : html`<${FileLine} key=${file.path} ...${file} />`;
  return html`<section class="card panel files" aria-label="Changes">
    <header><h2>Changes</h2></header>
    ${checked ? html`<${CheckSummary} checked=${checked} />` : html`<p class="meta">There is no record of what this commit changes.</p>`}
    ${files.slice(0, limit).map(item)}
    ${files.length > limit && html`<p><${Button} act=${showMore}>Show more files<//></p>`}
    ${unlisted > 0 && html`<p class="older">and ${counted(unlisted, "more file")}</p>`}
    ${diff?.cut && html`<p class="notice amber">This diff is not whole: at most 100 KB of a file and 2 MB of a task are kept.</p>`}
    ${query.error && html`<${QueryStatus} ...${query} />`}
    ${!commandShowsNothing && html`<${Command} text=${command} />`}
  </section>`;
}

/** A branch's name may hold what a shell would run. @param {Checked} checked */
function diffCommand({ base, commit }) {
  const range = `${base}...${commit}`;
  return `git diff ${/^[\w./-]+$/.test(range) ? range : `'${range.replaceAll("'", "'\\''")}'`}`;
}

/** @param {{text: string}} props */
function Command({ text }) {
  // Plain HTTP and some chats have no clipboard. A click on the command selects all of it.
  const copy = () =>
    Promise.resolve()
      .then(() => navigator.clipboard.writeText(text))
      .then(
        () => announce("Copied"),
        () => announce("It could not be copied. Select it instead."),
      );
  return html`<p class="command"><code>${text}</code><${Button} look="quiet" act=${copy}>Copy<//></p>`;
}

/** @param {TaskRef & {file: ChangedFile}} props */
function FoldedDiff({ board, id, file }) {
  const [isOpen, setIsOpen] = useState(false);
  const onToggle = (/** @type {{target: HTMLDetailsElement}} */ { target }) =>
    setIsOpen(target.open);
  return html`<details onToggle=${onToggle}>
    <summary><${FileLine} ...${file} /></summary>
    ${isOpen && html`<${Diff} board=${board} id=${id} path=${file.path} />`}
  </details>`;
}

/** @param {TaskRef & {path: string}} props */
function Diff({ board, id, path }) {
  // A commit's diff never changes, so it is loaded once.
  const loaded = useRef(/** @type {TaskDiff | undefined} */ (undefined));
  const query = useQuery(
    async () => (loaded.current ??= await call("task_diff", { board, task_id: id, path })),
  );
  const { text = "", cut } = query.data ?? {};
  const lines = useMemo(() => colouredLines(text), [text]);
  if (!query.data) return html`<${QueryStatus} ...${query} />`;
  return html`<pre class="diff">${lines}</pre>
    ${cut && html`<p class="notice amber">The rest of this file is not shown.</p>`}`;
}

/** One element for each run of lines that start alike. @param {string} text */
function colouredLines(text) {
  /** @type {Record<string, string>} */
  const looks = { "+": "added", "-": "removed", "@": "hunk" };
  const runs = withNothingHidden(text).match(/([^\n])[^\n]*\n?(?:\1[^\n]*\n?)*|\n/g) ?? [];
  return runs.map((run) => html`<span class=${looks[run.charAt(0)]}>${run}</span>`);
}
