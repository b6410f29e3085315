// How each `run` is doing, and what it has used.

/** @type {Record<Run["state"], [tone: string, words: string]>} */
const RUN_STATES = {
  running: ["held", "Running"],
  checking: ["review", "Checking"],
  backing_off: ["amber", "Backing off"],
  red_base: ["amber", "Waits for its base to pass"],
  cannot_sign: ["amber", "Cannot sign commits"],
  stopped: ["", "Stopped"],
};

/** @type {Record<string, string>} */
const STAGE_WORDS = {
  work: "works on",
  review: "reviews",
  check: "checks",
  landing: "lands",
};

/** @param {{title: string, runs: Run[], look?: string}} props */
function Runs({ title, runs, look }) {
  if (!runs.length || hasRunEnded()) return null;
  return html`<section class="runs ${look && "amber"}" aria-label=${title}>
    <h2>${look && html`<i class="dot" />`}${title} <span class="count">${runs.length}</span></h2>
    <ul class=${look}>${runs.map((run) => html`<${RunItem} key=${`${run.board}/${run.name}`} ...${run} />`)}</ul>
  </section>`;
}

/** @param {Run} run */
function RunItem(run) {
  const { name, board = "", state, since, problems = [], agents = [], usage } = run;
  const [tone, words] = RUN_STATES[state];
  /** @param {RunProblem} problem */
  const problem = ({ why, until, last_line }) =>
    html`<div>
      <${RunnerText} text=${why} />
      ${last_line && html`<p class="meta">From its output:</p><pre>${last_line}</pre>`}
      ${until && html`<p class="meta"><span>It tries again at <time datetime=${until}>${new Date(until).toLocaleTimeString([], { timeStyle: "short" })}</time></span></p>`}
    </div>`;
  /** @param {RunAgent} agent */
  const agent = ({ name, task_id: id, stage, since, last_wrote }) =>
    html`<p class="meta">
      <span><b>${name}</b> ${STAGE_WORDS[stage]} <span class="id"><${TaskLink} board=${board} id=${id} title=${id} /></span> for ${age(since)}</span>
      ${last_wrote && html`<span>last wrote <${Ago} at=${last_wrote} /></span>`}
    </p>`;
  return html`<li>
    <p class="meta">
      ${board && html`<span class="tag">${board}</span>`}
      <b>${name}</b>
      <span class="tag ${tone}">${words}</span>
      <span>${state !== "stopped" && "started "}<${Ago} at=${since} /></span>
    </p>
    ${problems.map(problem)}
    ${run.restart && html`<${Restart} ...${run} />`}
    ${agents.map(agent)}
    ${usage && html`<p class="meta">${describeUsage(usage)}</p>`}
  </li>`;
}

/** @param {Run} run */
function Restart({ needs_mending, restart_command = "tackboard-mcp run" }) {
  const label = needs_mending ? "Mend that, and then start it again" : "Start it again";
  return html`<${Command} label=${label} text=${restart_command} />`;
}

/** A cost is shown only where the client reported one. @param {Usage} usage */
function describeUsage({ input_tokens = 0, output_tokens = 0, cost_usd, refused }) {
  const [input, output] = [input_tokens, output_tokens].map((n) => n.toLocaleString("en"));
  const cost = cost_usd && (cost_usd < 0.01 ? "under $0.01" : `$${cost_usd.toFixed(2)}`);
  const refusals = refused && `${counted(refused, "command")} refused`;
  return [`${input} tokens in, ${output} out`, cost, refusals].filter(Boolean).join(" · ");
}
