// What `run` has recorded: checks, diffs, landings, and how each run is doing.

const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { test } = require("node:test");
const {
  button,
  heading,
  link,
  open,
  read,
  region,
  shows,
  visit,
} = require("./support/browser.cjs");
const { assertAccessible } = require("./support/accessible.cjs");
const { Team, printed } = require("./support/team.cjs");

/** @param {string} name */
const sample = (name) => require(`../../fixtures/${name}.json`);

/** Writes a file in run's folder, and gives its path. @param {InstanceType<typeof Team>} team @param {string} name */
function writeForRun(team, name, content = {}) {
  const file = team.file(`.tackboard-run/board.db/${name}`);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, JSON.stringify(content));
  return file;
}

test("a check's findings stand in the row and above Approve, and each landing problem shows", async (t) => {
  const team = await new Team(t).serve();
  team.replay("fixtures/team-board-3.txt");
  const empty = await team.passed("Nothing to do", undefined, { labels: ["needs-landing"] });
  team.tack(
    "run-lander",
    "note",
    empty.task_id,
    'Checked: commit ef56, merged into "main". No check was run.',
  );
  const page = await open(t, team.link());
  await shows(region(page, "Not yet reviewed"), "Check passed at the second try");
  await shows(region(page, "Not yet reviewed"), "5 files changed");
  assert.deepEqual(await page.locator(".file").allTextContents(), [
    'test "a".pydeleted+0 −9',
    "a b.py+3 −1",
    "x.pngaddedbinary",
  ]);
  await shows(region(page, "Ready to approve"), "It changed nothing");
  await shows(region(page, "Ready to approve"), "Notes, newest first");
  await shows(region(page, "Ready to approve"), "DO NOT MERGE");
  await shows(region(page, "Landing problems"), "It conflicts in a.py.");
  await shows(region(page, "Landing problems"), "It is done, but main lacks its work.");

  await read(page, "T-000001");
  await shows(region(page, "Changes"), "and 2 more files");
  await shows(region(page, "Changes"), "git diff main...ab12");
  await shows(region(page, "Actions"), "Approve will merge into main.");
  await shows(region(page, "History"), "The check passed at the second try.");
  await visit(page, `#/task/${empty.task_id}`);
  await shows(region(page, "Actions"), "This task changed nothing");

  await visit(page, "#/task/T-000003");
  await shows(region(page, "Actions"), "A note came after the approval");
  await button(page, "Approve").click();
  await shows(page, "Approved T-000003");
  await visit(page, "#/task/T-000004");
  await shows(region(page, "Notes"), "It is done, but main lacks its work.");
  await button(page, "I have dealt with it").click();
  await shows(page, "Settled T-000004");
  await link(page, /^Inbox/).click();
  await heading(page, "Landing problems 1").waitFor();
  await heading(page, "Ready to approve 1").waitFor();
});

test("landed work names its merge, and offers no command that would show nothing", async (t) => {
  const team = await new Team(t).serve();
  const commit = "ab12".repeat(10);
  const target = await team.claimed("Fix a typo", { labels: ["needs-landing"] });
  await team.call("worker", "hand_in", { ...target, report: "Done.", refs: [`commit:${commit}`] });
  /** @param {string} text */
  const record = (text) => team.tack("run-lander", "note", target.task_id, text);
  record(`Checked: commit ${commit}, merged into "main". The check passed.\nadded +1 -0 "a.py"`);
  const page = await open(t, team.link(), "#/task/T-000001");
  assert.equal(await region(page, "Report").locator("code").textContent(), "ab12ab12ab12");
  await shows(region(page, "Changes"), `git diff main...${commit}`);
  await button(page, "Approve").click();
  await heading(page, "Inbox").waitFor();

  record("Landed: main has commit ab12, by the merge cd34.");
  team.tack("run-lander", "update", target.task_id, "--clear-blocked-reason");
  team.tack("run-lander", "complete", target.task_id);
  await visit(page, "#/task/T-000001");
  await shows(region(page, "Landed"), "by the merge cd34");
  await shows(region(page, "Changes"), "a.py");
  assert.equal(await page.getByText("git diff").or(region(page, "Notes")).count(), 0);
});

test("a check's output has a fixed-width font, and is shown as it was printed", async (t) => {
  const team = await new Team(t).serve();
  const { task_id } = await team.handedIn("Write the parser");
  const output = "  x = `a`\n      ^\n# 1 failed";
  team.tack("run-lander", "note", task_id, `Verdict: changes. The check failed:\n${output}`);
  const page = await open(t, team.link(), "#/task/T-000001");
  const printed = region(page, "Verdict: changes").locator("pre");
  assert.equal(await printed.textContent(), output);
  assert.match(await printed.evaluate((pre) => getComputedStyle(pre).fontFamily), /monospace/);
});

test("a diff is loaded file by file, as text, and only for those who may approve", async (t) => {
  const team = await new Team(t).serve();
  const { task_id } = await team.passed("Fix a typo");
  const files = 'modified +1 -1 "a b.py"\nadded +90000 -0 "long.txt"\nFiles left out: 1';
  team.tack(
    "run-lander",
    "note",
    task_id,
    `Checked: commit ab12, merged into "main". The check passed.\n${files}`,
  );
  const diff = sample("run-diff-v1");
  const hostile = { path: "<b>.js", text: "+<img src=x onerror=alert(1)>\u202e\n", cut: false };
  writeForRun(team, `diffs/${task_id}-ab12.json`, { ...diff, files: [...diff.files, hostile] });
  const page = await open(t, team.link());
  /** @type {Set<string>} */
  const loaded = new Set();
  page.on("request", (request) => loaded.add(request.postDataJSON()?.params.arguments?.path ?? ""));
  await read(page, task_id);
  const changes = region(page, "Changes");
  /** @param {string} name */
  const unfold = (name) => changes.locator("summary", { hasText: name }).click();
  await unfold("a b.py");
  assert.equal(await changes.locator(".diff .added").textContent(), "+new\n");
  assert.deepEqual([...loaded].filter(Boolean), ["a b.py"]);
  await unfold("long.txt");
  await shows(changes, "The rest of this diff was too large to keep.");
  await unfold("<b>.js");
  await shows(changes, "+<img src=x onerror=alert(1)>⟨U+202E⟩");
  assert.equal(await changes.locator("img, b").count(), 0);
  await assertAccessible(page);

  const reviewer = await open(t, team.link("reviewer"), `#/task/${task_id}`);
  await shows(region(reviewer, "Changes"), "git diff main...ab12");
  assert.equal(await reviewer.locator("summary").count(), 0);
});

test("a run's state is kept current, and counts while it waits for the person", async (t) => {
  const team = await new Team(t).serve();
  for (const title of ["First", "Second"])
    await team.call("owner", "create", { title, status: "ready" });
  const status = sample("run-status-v1");
  writeForRun(team, "runs/night.json", status);
  writeForRun(team, "logs/work.log");
  // A run counts as alive while this lock is held.
  const hold =
    "import fcntl, sys; fcntl.flock(f := open(sys.argv[1]), fcntl.LOCK_EX); print('held', flush=True); input()";
  const run = team.start(["-c", hold, writeForRun(team, "locks/night.run")], process.env.PYTHON);
  await printed(run.stdout, /held/);

  const page = await open(t, team.link());
  const waiting = region(page, "Runs that wait for you");
  for (const text of [
    "Backing off",
    "Reviewers keep failing.",
    "Please log in",
    "It tries again at",
    "The check fails on main alone.",
    "night-worker-1 works on T-000001",
    "last wrote",
    "3,000 tokens in, 400 out · $0.75 · 1 command refused",
  ]) {
    await shows(waiting, text);
  }
  assert.equal(await page.title(), "(1) Inbox · tackboard");
  assert.equal(await page.getByText("Nothing waits for you").count(), 0);
  await assertAccessible(page);

  // Neither change is an event on the board.
  writeForRun(team, "runs/night.json", { ...status, problems: [] });
  await shows(page, "Nothing waits for you");
  await shows(region(page, "Runs"), "Running");
  run.stdin.end("\n");
  await shows(waiting, "Stopped");
  assert.equal(await waiting.locator("code").textContent(), "tackboard-mcp run");
  await visit(page, "#/task/T-000001");
  await shows(region(page, "Details"), "1,000 tokens in, 100 out · $0.25");
});
