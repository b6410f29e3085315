// An action lands on what the person meant, and only once.

const assert = require("node:assert/strict");
const { test } = require("node:test");
const {
  button,
  field,
  hasFocus,
  heading,
  holdCalls,
  link,
  open,
  read,
  recordWrites,
  region,
  shows,
  tabWithStoppedClock,
  visit,
} = require("./support/browser.cjs");
const { Team } = require("./support/team.cjs");

test("a double click frees one row, and approves one task", async (t) => {
  const team = await new Team(t).serve();
  for (const title of ["First", "Second"]) await team.claimed(title);
  for (const title of ["Third", "Fourth"]) await team.passed(title);
  team.python("tests/page/age-board.py");
  const page = await tabWithStoppedClock(t);
  /** Two clicks 300 ms apart, between which the server has answered. @param {string} label @param {() => Promise<void>} answered */
  async function doubleClick(label, answered) {
    await button(page, label).first().waitFor();
    await page.clock.runFor(1000);
    await button(page, label).first().hover();
    const box = await button(page, label).first().boundingBox();
    const click = () => page.mouse.down().then(() => page.mouse.up());
    await click();
    await answered();
    await page.clock.runFor(300);
    await click();
    return box;
  }
  const writes = recordWrites(page);
  await page.goto(team.link());
  const before = await doubleClick("Free", () => heading(page, "Stale 1").waitFor());
  assert.deepEqual(await button(page, "Freed").boundingBox(), before);
  await read(page, "T-000003");
  await doubleClick("Approve", () => heading(page, "Fourth").waitFor());
  await link(page, /^Inbox/).click();
  await heading(page, "Ready to approve 1").waitFor();
  assert.deepEqual(writes, ["free T-000001", "approve T-000003"]);
});

test("freeing says first that it removes a dependency", async (t) => {
  const team = await new Team(t).serve();
  await team.call("owner", "create", { title: "Needed" });
  await team.call("owner", "create", { title: "Stranded", status: "ready", depends_on: ["1"] });
  await team.call("owner", "status", { task_id: "1", status: "cancelled" });
  const page = await open(t, team.link());
  await shows(region(page, "Stale"), "It needs cancelled work: T-000001.");
  assert.equal(await button(page, "Free").count(), 0);
  await read(page, "T-000002");
  await button(page, "Free").click();
  await shows(page, "This removes its dependency on T-000001.");
  assert.deepEqual((await team.task("2")).depends_on, ["T-000001"]);
  await button(page, "Yes, free it").click();
  await shows(page, "Freed T-000002");
  assert.deepEqual((await team.task("2")).depends_on, []);
});

test("a draft is not sent for a question that has replaced its own", async (t) => {
  const team = await new Team(t).serve();
  await team.asked("Clean up", "Keep the logs?");
  const page = await open(t, team.link());
  await field(page, "Answer to T-000001").fill("Yes");
  team.tack("worker-1", "update", "T-000001", "--blocked-reason=Drop the database?");
  await shows(page, "The question then was: Keep the logs?");
  assert(await button(page, "Answer").isDisabled());
  await visit(page, "#/task/T-000001");
  await page.reload();
  await shows(page, "The question then was: Keep the logs?");
  await button(page, "Add note").click({ trial: true });
  assert(await button(page, "Answer").isDisabled());
  await field(page, "Message").fill("No");
  await button(page, "Use it for the new question").click();
  await button(page, "Answer").click();
  await shows(page, "Answered T-000001");
});

test("a slow Create is sent once, moves nobody, and reports its failure anywhere", async (t) => {
  const team = await new Team(t).serve();
  const page = await open(t, team.link(), "#/new");
  let release = await holdCalls(page, (tool) => tool === "create");
  await field(page, "Title").fill("Release");
  await field(page, "Title").press("Enter");
  await field(page, "Waits for").fill("99");
  await button(page, "Create task").click();
  await visit(page, "#/board");
  release();
  await shows(page, "Your change to “Release” was not saved. There is no task T-000099.");

  release = await holdCalls(page, (tool) => tool === "create");
  await link(page, "“Release”").click();
  await field(page, "Waits for").fill("");
  await button(page, "Create task").click();
  await visit(page, "#/board");
  await link(page, "New task").click();
  await button(page, "Creating…").click({ force: true });
  await visit(page, "#/board");
  await page.getByRole("searchbox").fill("typing");
  release();
  await shows(page, "Created T-000001");
  await hasFocus(page.getByRole("searchbox"));
  assert.equal((await team.call("owner", "board_brief")).counts.tasks, 1);
});
