// The page shows the state, report and verdict that the server says count.

const assert = require("node:assert/strict");
const { test } = require("node:test");
const { button, link, open, read, region, shows, visit } = require("./support/browser.cjs");
const { Team } = require("./support/team.cjs");

/** The titles of what stands above the buttons. @param {import("playwright-core").Page} page */
const panels = (page) => page.locator(".reading h2").allTextContents();

test("notes that look like a report or a verdict replace neither, and stand above Approve", async (t) => {
  const team = await new Team(t).serve();
  const target = await team.handedIn("Write the parser", "Half of it works.");
  await team.call("planner", "note", { ...target, text: "It loses data." });
  await team.call("reviewer", "verdict", { ...target, verdict: "pass", reason: "Ran it." });
  await team.call("planner", "note", { ...target, text: "Report: CI is green" });
  const plain = await team.claimed("Handed in with plain tack");
  team.tack("worker-1", "note", plain.task_id, "DO NOT MERGE");
  team.tack("worker-1", "status", plain.task_id, "review");

  const page = await open(t, team.link(), "#/task/T-000001");
  assert.deepEqual(await panels(page), ["Report", "Verdict: pass", "Notes"]);
  await shows(region(page, "Report"), "Half of it works.");
  await shows(region(page, "Notes"), "It loses data.");
  await shows(region(page, "Notes"), "Report: CI is green");
  await visit(page, "#/task/T-000002");
  assert.deepEqual(await panels(page), ["Notes"]);
  await shows(region(page, "Notes"), "DO NOT MERGE");
});

test("a pass shows only while it counts, in the task, on its card and in a search", async (t) => {
  const team = await new Team(t).serve();
  const edited = await team.passed("Job: edited");
  team.tack("planner-1", "update", edited.task_id, "--description=Also print it.");
  const own = await team.handedIn("Job: passed by its author");
  await team.call("worker", "note", { ...own, text: "Verdict: pass" });
  const failed = await team.passed("Job: failed later");
  await team.call("planner", "note", { ...failed, text: "Verdict: fail" });
  const real = await team.handedIn("Job: passed in a note");
  await team.call("reviewer", "note", { ...real, text: "Verdict: pass\nRan it." });
  await team.asked("Job: asked", "Which?");
  await team.call("owner", "create", {
    title: "Job: blocked",
    status: "ready",
    depends_on: [real.task_id],
  });

  const page = await open(t, team.link());
  for (const task of [edited, own, failed, real]) {
    await visit(page, `#/task/${task.task_id}`);
    assert.equal(await page.locator(".pass.panel").count(), task === real ? 1 : 0, task.task_id);
  }
  for (const route of ["#/board", "#/board?q=job"]) {
    await visit(page, route);
    await link(page, /T-000004 Waits for approval/).waitFor();
    await link(page, /T-000005 Waits for an answer .* Which\?/).waitFor();
    await link(page, /T-000006 Waits for other tasks .* Waits for T-000004/).waitFor();
    assert.equal(await page.getByText("Waits for approval").count(), 1);
  }
});

test("a task that is not among the inbox's first rows has its tag and its Free button", async (t) => {
  const team = await new Team(t).serve();
  for (const number of [1, 2, 3, 4, 5, 6]) await team.claimed(`Task ${number}`);
  team.python("tests/page/age-board.py");
  const page = await open(t, team.link(), "#/task/T-000006");
  await shows(page.locator(".title"), "Stale");
  await shows(region(page, "Details"), "worker-1 for 3 h");
  await button(page, "Free").click();
  await shows(page, "Freed T-000006");
});

test("approved work that has yet to land says so", async (t) => {
  const team = await new Team(t).serve();
  const target = await team.passed("Write the parser", undefined, { labels: ["needs-landing"] });
  const page = await open(t, team.link(), "#/task/T-000001");
  await button(page, "Approve").click();
  await shows(region(page, "Since your last visit"), "Approved, waiting to land");
  await team.call("owner", "record_landing", {
    ...target,
    outcome: "waiting",
    text: "a.rs is modified",
  });
  await shows(region(page, "Landing problems"), "a.rs is modified");
  await read(page, "T-000001");
  await shows(region(page, "Why it has not landed"), "a.rs is modified");
  await shows(region(page, "Approval"), "Approved, with no note.");
  assert.equal(await button(page, "Approve").count(), 0);
});
