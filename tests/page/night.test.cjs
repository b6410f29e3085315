// What `run` has recorded: checks, diffs, landings, and how each run is doing.

const assert = require("node:assert/strict");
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
const { Team } = require("./support/team.cjs");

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
  await shows(region(page, "Ready to approve"), "DO NOT MERGE");
  await shows(region(page, "Landing problems"), "It conflicts in a.py.");
  await shows(region(page, "Landing problems"), "It is done, but main lacks its work.");

  await read(page, "T-000001");
  await shows(region(page, "Changes"), "and 2 more files");
  await shows(region(page, "Changes"), "git diff main...ab12");
  await shows(region(page, "Actions"), "Approve will merge into main.");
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
