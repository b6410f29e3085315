// What `run` found in a task's commit: how its check went, and which files it changes.

const FILES_AT_FIRST = 50;

/** @type {Record<Checked["check"], [tone: string, words: string]>} */
const CHECK_RESULTS = {
  passed: ["pass", "Check passed"],
  flaky: ["amber", "Check passed at the second try"],
  failed: ["red", "Check failed"],
  base_fails: ["amber", "Check fails on the base alone too"],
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
function FileLine({ path, change, from, added, removed, binary }) {
  const tone = { added: "pass", deleted: "red", renamed: "held", modified: "" }[change];
  /** @param {string} path */
  const name = (path) => html`<code>${withNothingHidden(path).replaceAll("\n", "⟨U+000A⟩")}</code>`;
  return html`<span class="file">
    ${name(path)}
    ${tone && html`<span class="tag ${tone}">${change}</span>`}
    ${from && html`<span class="count">from ${name(from)}</span>`}
    ${binary && html`<span class="tag amber">binary</span>`}
    ${added !== undefined && html`<span class="count">+${added} −${removed}</span>`}
  </span>`;
}

/** For a row of the inbox. @param {{checked: Checked}} props */
function ChangesInBrief({ checked }) {
  return html`<div class="files">
    <${CheckSummary} checked=${checked} />
    ${checked.files.map((file) => html`<${FileLine} ...${file} />`)}
    ${Boolean(checked.more_files) && html`<p class="hint">and ${checked.more_files} more</p>`}
  </div>`;
}

/** With at least `count` of its files, if it has so many. @param {TaskRef} task @param {number} count */
async function loadChanges({ board, id }, count) {
  const diff = await call("task_diff", { board, task_id: id });
  while (diff.files && diff.next && diff.files.length < count) {
    const { files = [], next } = await call("task_diff", { board, task_id: id, offset: diff.next });
    diff.files.push(...files);
    diff.next = next;
  }
  return diff;
}

/**
 * Which diffs are unfolded. Unfolding all holds for the next task too, until they are folded again.
 */
function useFolds() {
  const areAllOpen = Boolean(drafts.get("unfolded"));
  const prefix = "unfolded ";
  return {
    areAllOpen,
    /** @param {string} path */
    of: (path) => ({
      isOpen: Boolean(savedView[prefix + path] ?? areAllOpen),
      /** @param {boolean} isOpen */
      setIsOpen(isOpen) {
        savedView[prefix + path] = Number(isOpen);
        update();
      },
    }),
    toggleAll() {
      for (const name of Object.keys(savedView))
        if (name.startsWith(prefix)) delete savedView[name];
      drafts.set("unfolded", areAllOpen ? "" : "all");
      update();
    },
  };
}

/** @param {{board: string, task: TaskState, hasLanded: boolean}} props */
function Changes({ board, task: { id, checked, report }, hasLanded }) {
  const namesCommit = report?.refs?.some((ref) => ref.startsWith("commit:"));
  const mayHaveDiff = can("task_diff") && Boolean(checked || namesCommit);
  const [limit, showMore] = useLimit("files", FILES_AT_FIRST);
  const query = useQuery(
    async () => (mayHaveDiff ? loadChanges({ board, id }, limit) : undefined),
    [mayHaveDiff, limit],
  );
  const folds = useFolds();
  const diff = query.data;
  const command = mayHaveDiff ? diff?.command : checked && !hasLanded && diffCommand(checked);
  if (!checked && !command) return null;

  const known = diff?.files ?? checked?.files ?? [];
  const files = known.slice(0, limit);
  const hasMore = known.length > limit || diff?.next;
  const notShown = checked ? fileCount(checked) - files.length : 0;
  const changesNothing = checked && !fileCount(checked);

  /** @param {ChangedFile} file */
  const item = (file) =>
    file.bytes
      ? html`<${FoldedDiff} key=${file.path} board=${board} id=${id} file=${file} ...${folds.of(file.path)} />`
      : html`<${FileLine} key=${file.path} ...${file} />`;
  return html`<section class="card panel files" aria-label="Changes">
    <header>
      <h2>Changes</h2>
      ${files.some(({ bytes }) => bytes) && html`<${Button} act=${folds.toggleAll}>${folds.areAllOpen ? "Fold all" : "Unfold all"}<//>`}
    </header>
    ${checked ? html`<${CheckSummary} checked=${checked} />` : html`<p class="meta">There is no record of what this commit changes.</p>`}
    ${files.map(item)}
    ${notShown > 0 && html`<p class="older">and ${counted(notShown, "more file")}</p>`}
    ${hasMore && html`<p><${Button} act=${showMore}>Show more files<//></p>`}
    ${query.error && html`<${QueryStatus} ...${query} />`}
    ${command && !changesNothing && html`<${Command} text=${command} />`}
  </section>`;
}

/** A branch's name may hold what a shell would run. @param {Checked} checked */
function diffCommand({ base, commit }) {
  const range = `${base}...${commit}`;
  return `git diff ${/^[\w./-]+$/.test(range) ? range : `'${range.replaceAll("'", "'\\''")}'`}`;
}
