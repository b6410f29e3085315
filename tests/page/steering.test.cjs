// Changing the plan while agents work.

const assert = require("node:assert/strict");
const { test } = require("node:test");
const {
  button,
  field,
  heading,
  link,
  open,
  region,
  shows,
  tabWithStoppedClock,
} = require("./support/browser.cjs");
const { Team } = require("./support/team.cjs");

test("a held task is edited, reprioritised, messaged and cancelled", async (t) => {
  const team = await new Team(t).serve();
  await team.claimed("Export", { description: "As CSV." });
  const page = await open(t, team.link());
  await shows(region(page, "Working now"), "worker-1 for");
  await link(region(page, "Working now"), "Export").click();

  await button(page, "Edit").click();
  await field(page, "Title").fill("Export as JSON");
  await page.reload();
  await field(page, "Description").fill("");
  await button(page, "Save").click();
  await heading(page, "Export as JSON").waitFor();
  await button(page, "urgent").click();
  await shows(page, "Reprioritised T-000001");
  await field(page, "Message").fill("Sort the keys.");
  await button(page, "Message worker-1").click();
  await shows(page, "Sent a message on T-000001");
  const { task } = await team.call("worker", "take");
  assert.deepEqual([task.title, task.description, task.priority], ["Export as JSON", "", "urgent"]);
  assert.match(JSON.stringify(task.notes), /Sort the keys\./);

  await page.reload();
  await button(page, "Cancel task").click();
  await button(page, "Yes, cancel it").click();
  await shows(page, "Cancelled T-000001");
  assert.equal((await team.task("T-000001")).status, "cancelled");
});

test("filed tasks are accepted or declined from their rows", async (t) => {
  const team = await new Team(t).serve();
  await team.call("worker", "create", { title: "A typo" });
  await team.call("worker", "create", { title: "Data loss", priority: "urgent" });
  const page = await open(t, team.link());
  await button(page, "Accept").first().click();
  await shows(page, "Accepted T-000002");
  await button(page, "Decline").last().click();
  await shows(page, "Nothing waits for you");
  assert.deepEqual(
    [(await team.task("1")).status, (await team.task("2")).status],
    ["cancelled", "ready"],
  );
});

test("the inbox tells what happened since the last visit, and which task is stuck", async (t) => {
  const team = await new Team(t).serve();
  const target = await team.claimed("Write the parser");
  for (const round of [1, 2, 3]) {
    await team.call("worker", "take");
    await team.call("worker", "hand_in", { ...target, report: `Try ${round}.` });
    await team.call("reviewer", "verdict", {
      ...target,
      verdict: "changes",
      reason: `Fault ${round}.`,
    });
  }
  const page = await tabWithStoppedClock(t);
  /** The `since` that the page asks for when it is opened. */
  async function openAgain() {
    await page.goto("about:blank");
    const asked = page.waitForRequest((request) => request.postDataJSON()?.params.name === "inbox");
    await page.goto(team.link());
    await shows(region(page, "Sent back again and again"), "Fault 3.");
    return (await asked).postDataJSON().params.arguments.since;
  }
  assert.equal(await openAgain(), "1440m");
  const lines = region(page, "Since your last visit").getByRole("listitem");
  assert.match(
    (await lines.allTextContents()).join("|"),
    /^Write the parserSent backround 4reviewer-1[^|]*$/,
  );
  assert.equal(await openAgain(), "1440m", "a reload is the same visit");
  await page.clock.setSystemTime(Number(await page.evaluate("Date.now()")) + 8 * 3_600_000);
  assert.equal(await openAgain(), "480m");

  await page.clock.resume();
  await link(page, "Read T-000001").click();
  await field(page, "Message").fill("Use the library.");
  await button(page, "Send a message").click();
  await shows(region(page, "Notes"), "owner-1 sent a message");
  await link(page, /^Inbox/).click();
  await shows(page, "Nothing waits for you");
});
