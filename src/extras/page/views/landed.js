// What a run has landed: its branch, the commands to read and merge it, and its tasks in order.

const LANDED_AT_FIRST = 8;

/** @param {Run} run */
function hasLandedWork({ branch, landed }) {
  return Boolean(branch || landed?.length);
}

/** The routes of each run's landed tasks, in the order of landing. @param {Inbox} [inbox] */
function landedRoutes(inbox) {
  return (inbox?.runs ?? []).map(({ board = "", landed = [] }) =>
    landed.map(({ id }) => linkToTask({ board, id })),
  );
}

/** @param {{runs: Run[]}} props */
function LandedWork({ runs }) {
  if (!runs.length) return null;
  return html`<section class="landed" aria-label="Landed work">
    <h2><i class="dot" />Landed work</h2>
    <ul class="card rows">${runs.map((run) => html`<${LandedByRun} key=${`${run.board}/${run.name}`} ...${run} />`)}</ul>
  </section>`;
}

/** @param {Run} run */
function LandedByRun({ name, board = "", state, since, branch, landed = [], unchecked }) {
  const [limit, showMore] = useLimit(`landed by ${board}/${name}`, LANDED_AT_FIRST);
  const first = can("task_state") && landed[0];
  /** @param {LandedTask} task */
  const item = (task) =>
    html`<li key=${task.id}><span class="id">${task.id}</span><span dir="auto"><${TaskLink} board=${board} ...${task} /></span></li>`;
  return html`<li>
    <div class="row-head">
      <div>
        <h3>${branch ? describeBranch(branch) : `${counted(landed.length, "task")} landed`}</h3>
        <p class="meta">
          ${board && html`<span class="tag">${board}</span>`}
          <span>by <b>${name}</b></span>
          ${state === "stopped" && html`<span>as of <${Ago} at=${since} /></span>`}
        </p>
      </div>
      ${first && html`<a class="button" href=${linkToTask({ board, id: first.id })}>Read each task</a>`}
    </div>
    ${unchecked && html`<p class="notice amber"><span>No <code>--check</code> was given, so the run has not tested this work.</span></p>`}
    ${branch && html`<${DeletedFiles} ...${branch} />`}
    ${landed.length > 0 && html`<ol class="landed-tasks">${landed.slice(0, limit).map(item)}</ol>`}
    ${landed.length > limit && html`<p class="hint">and ${landed.length - limit} more <${Button} look="quiet" act=${showMore}>Show more<//></p>`}
    ${branch?.read && html`<${Command} label="Read it" text=${branch.read} />`}
    ${branch?.merge && html`<${Command} label="Merge it" text=${branch.merge} />`}
  </li>`;
}

/** @param {RunBranch} branch */
function describeBranch({ name, commits, into }) {
  const [ours, theirs] = [name, into].map((it) => html`<code>${withNothingHidden(it)}</code>`);
  return html`${ours} has ${counted(commits, "commit")} that ${theirs} lacks`;
}

/** @param {RunBranch} branch */
function DeletedFiles({ deletes = [], more_deletes = 0 }) {
  const count = deletes.length + more_deletes;
  if (!count) return null;
  return html`<div class="files">
    <p class="meta">It deletes ${counted(count, "file")}:</p>
    ${deletes.map((path) => html`<${FileLine} path=${path} change="deleted" />`)}
    ${more_deletes > 0 && html`<p class="hint">and ${more_deletes} more</p>`}
  </div>`;
}
