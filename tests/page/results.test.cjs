// The person is told what became of each action, and what they typed is kept.

const assert = require("node:assert/strict");
const { test } = require("node:test");
const {
  button,
  field,
  heading,
  holdCalls,
  link,
  open,
  region,
  shows,
  tabWithStoppedClock,
  visit,
} = require("./support/browser.cjs");
const { Team } = require("./support/team.cjs");

test("a refusal outlasts its row, until it is dismissed", async (t) => {
  const team = await new Team(t).serve();
  await team.call("worker", "create", { title: "A typo" });
  await team.call("worker", "create", { title: "Needed" });
  await team.call("owner", "create", { title: "Release", depends_on: ["2"] });
  const page = await open(t, team.link());
  await button(page, "Decline").last().click();
  await shows(page, "This leaves T-000003 waiting");
  await button(page, "Dismiss").click();

  const release = await holdCalls(page, (tool) => tool === "inbox");
  await team.call("planner", "status", { task_id: "1", status: "ready" });
  await button(page, "Decline").first().click();
  await shows(region(page, "Filed by agents"), "The task has changed since you read it.");
  release();
  await heading(page, "Filed by agents 1").waitFor();
  await shows(page.getByRole("banner"), "Your change to T-000001 was not saved.");
  await button(page, "Dismiss").click();
  await page.getByRole("alert").waitFor({ state: "detached" });
});

test("an answer is refused over a note that the page has not shown", async (t) => {
  const team = await new Team(t).serve();
  const target = await team.asked("Clean up", "Drop the table?");
  const page = await open(t, team.link());
  await field(page, "Answer to T-000001").fill("Yes");
  const release = await holdCalls(page, (tool) => tool === "inbox");
  await team.call("reviewer", "note", { ...target, text: "WAIT: billing still reads it." });
  await button(page, "Answer").click();
  await shows(page, "The task has changed since you read it.");
  release();
  await shows(page, "WAIT: billing still reads it.");
  assert.equal(await field(page, "Answer to T-000001").inputValue(), "Yes");
});

test("a row stays under the cursor when the server lists it elsewhere", async (t) => {
  const team = await new Team(t).serve();
  const first = await team.asked("First", "Which?");
  await team.asked("Second", "Which?");
  team.python("tests/page/age-board.py");
  const page = await open(t, team.link());
  await field(page, "Answer to T-000001").pressSequentially("Half a ");
  await team.call("owner", "amend", { ...first, priority: "high" });
  await shows(region(page, "Questions"), "high");
  await page.keyboard.type("thought");
  assert.equal(await field(page, "Answer to T-000001").inputValue(), "Half a thought");
  assert.deepEqual(await page.locator("h3").allTextContents(), ["First", "Second"]);
});

test("a server that hangs is reported, and a lost reply only on its own form", async (t) => {
  const team = await new Team(t).serve();
  const page = await tabWithStoppedClock(t);
  await page.goto(team.link());
  await heading(page, "Inbox").waitFor();
  await visit(page, "#/new");
  await holdCalls(page, (tool) => tool === "create");
  await field(page, "Title").fill("Release");
  await page.keyboard.press("Control+Enter");
  await button(page, "Creating…").waitFor();
  await page.clock.runFor(5000);
  await shows(page, "The server is slow to answer.");

  await page.reload();
  await shows(page, "This was sent once");
  await field(page, "Title").fill("Something else");
  await page.getByText("This was sent once").waitFor({ state: "detached" });
});

test("dependencies have the board's tags, and name their holders", async (t) => {
  const team = await new Team(t).serve();
  await team.asked("Choose a format", "CSV or JSON?");
  await team.claimed("Fetch icons");
  await team.call("owner", "create", { title: "Release", depends_on: ["1", "2"] });
  const page = await open(t, team.link(), "#/task/T-000003");
  await link(page, /T-000001 Waits for an answer/).waitFor();
  await link(page, /T-000002 In progress worker-1/).waitFor();
});
