// No slip of a finger does lasting harm.

const assert = require("node:assert/strict");
const { test } = require("node:test");
const {
  button,
  field,
  hasFocus,
  heading,
  isReady,
  open,
  link,
  recordWrites,
  region,
  shows,
  tabWithStoppedClock,
  visit,
} = require("./support/browser.cjs");
const { Team } = require("./support/team.cjs");

test("Ctrl+Enter does only what the control in front of the person says", async (t) => {
  const team = await new Team(t).serve();
  await team.passed("Write the parser");
  await team.asked("Choose a format", "CSV or JSON?");
  await team.call("owner", "create", { title: "Release", depends_on: ["1"] });
  const page = await open(t, team.link(), "#/task/T-000002");
  const writes = recordWrites(page);
  await field(page, "Message").fill("Not needed.");
  await button(page, "Cancel task").click();
  await isReady(button(page, "Yes, cancel it"));
  await field(page, "Message").press("Control+Enter");

  await visit(page, "#/task/T-000001");
  await isReady(button(page, "Approve"));
  await button(page, "Send back").press("Control+Enter");
  await button(page, "Cancel task").click();
  await shows(page, "This leaves T-000003 waiting");
  await isReady(button(page, "Yes, cancel it"));
  await page.keyboard.press("Control+Enter");
  await field(page, "Message").press("Control+Enter");
  await button(page, "No").click();

  await button(page, "Edit").click();
  await shows(page, "Saving voids the pass");
  await field(page, "Title").fill("Write the lexer");
  await page.keyboard.press("Control+Enter");
  await heading(page, "Write the lexer").waitFor();
  await hasFocus(button(page, "Edit"));
  assert.deepEqual(writes, ["amend T-000001"]);
});

test("a button that has moved takes no tap, whatever moved it", async (t) => {
  const team = await new Team(t).serve();
  await team.call("worker", "create", { title: "Filed", description: "A line.\n".repeat(30) });
  const page = await tabWithStoppedClock(t);
  await page.setViewportSize({ width: 360, height: 640 });
  const writes = recordWrites(page);
  await page.goto(team.link());
  await link(page, "Filed").first().click();
  /** Lets the guard's time pass, until nothing on the page moves any more. */
  async function settle() {
    do await page.clock.runFor(1000);
    while (await page.locator("[data-moved], [name=Decline][aria-disabled=true]").count());
  }
  /** Taps wherever Decline now is. */
  async function tapDecline() {
    const box = await button(page, "Decline").boundingBox();
    assert(box && box.y > 0 && box.y + box.height < 640, JSON.stringify(box));
    await page.mouse.click(box.x + box.width / 2, box.y + box.height / 2);
  }
  await button(page, "Decline").waitFor();
  for (const label of ["Edit", "Discard"]) {
    await button(page, label).evaluate((it) => it.scrollIntoView({ block: "end" }));
    await settle();
    await button(page, label).click();
    await tapDecline();
  }
  // A move that neither draws anything nor changes the page's size.
  await settle();
  await button(page, "Decline").evaluate((decline) => (decline.style.translate = "0 9px"));
  await tapDecline();
  await settle();
  assert.deepEqual(writes, []);

  await page.evaluate("scrollBy(0, 20)");
  await tapDecline();
  await shows(page, "Declined T-000001");
});

test("deciding goes on to the next task, and never back to one that was left", async (t) => {
  const team = await new Team(t).serve();
  for (const title of ["Left", "Approved", "Skipped", "Last"]) await team.passed(title);
  const page = await open(t, team.link(), "#/task/T-000002");
  for (const [label, next] of [
    ["Approve", "Skipped"],
    ["Skip", "Last"],
    ["Approve", "Inbox"],
  ]) {
    await button(page, label).click();
    await heading(page, next).waitFor();
  }
  await heading(page, "Ready to approve 2").waitFor();
});

test("Decline and Cancel can be undone, and a closed task reopened with its edit", async (t) => {
  const team = await new Team(t).serve();
  await team.call("worker", "create", { title: "A typo" });
  const page = await open(t, team.link());
  await button(page, "Decline").click();
  await button(page, "Undo").click();
  await shows(page, "T-000001 is in the backlog again");
  await button(page, "Accept").click();
  await shows(page, "Accepted T-000001");

  await visit(page, "#/task/T-000001");
  await field(page, "Message").fill("Out of scope.");
  await button(page, "Cancel task").click();
  await button(page, "Yes, cancel it").click();
  await shows(region(page, "Notes"), "owner-1 gave a reason for cancelling");
  await button(page, "Undo").click();
  await shows(page, "Restored T-000001");
  assert.equal((await team.task("1")).status, "ready");

  await page.reload();
  await button(page, "Edit").click();
  await field(page, "Title").fill("Two typos");
  await team.call("worker", "claim", { task_id: "1" });
  await team.call("owner", "amend", { task_id: "1", status: "cancelled" });
  await shows(page, "This task is now cancelled. Reopen it to save your edit.");
  await button(page, "I have read this").click();
  await button(page, "Reopen").click();
  await button(page, "Yes, reopen it").click();
  await shows(page, "Reopened T-000001");
  await button(page, "Save").click();
  await heading(page, "Two typos").waitFor();
});

test("a message goes with Free, and no draft crosses to another board on the same port", async (t) => {
  const team = await new Team(t).serve();
  await team.claimed("Export");
  team.python("tests/page/age-board.py");
  const page = await open(t, team.link(), "#/task/T-000001");
  await field(page, "Message").fill("It hung.");
  await button(page, "Free").click();
  await shows(page, "Freed T-000001");
  assert.equal((await team.task("1")).note, "It hung.");
  assert.equal(await field(page, "Message").inputValue(), "");

  await field(page, "Message").fill("For the first board.");
  await team.stop();
  team.run(process.env.TACK_CMD ?? "", "init", "--db=b.db");
  team.run(process.env.TACK_CMD ?? "", "--db=b.db", "create", "Another", "--agent=planner-1");
  await team.serve("--db=b.db");
  await heading(page, "Another").waitFor();
  // A view that was already loading can be ahead of the next poll.
  for (let tries = 0; tries < 300 && (await field(page, "Message").inputValue()); tries++) {
    await page.waitForTimeout(100);
  }
  assert.equal(await field(page, "Message").inputValue(), "");
});
