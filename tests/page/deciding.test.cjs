// A person's day: reading, deciding and planning.

const assert = require("node:assert/strict");
const { test } = require("node:test");
const {
  actions,
  button,
  field,
  heading,
  link,
  open,
  region,
  shows,
  visit,
} = require("./support/browser.cjs");
const { Team } = require("./support/team.cjs");

test("the inbox counts what waits, and is emptied from the page", async (t) => {
  const team = await (await new Team(t).serve()).morning();
  const page = await open(t, team.link());
  await shows(region(page, "Questions"), "CSV or JSON?");
  await shows(region(page, "Ready to approve"), "Ran it.");
  await shows(region(page, "Not yet reviewed"), "It works.");
  await shows(region(page, "Stale"), "3 h ago");
  assert.equal(await page.title(), "(4) Inbox · tackboard");

  await field(page, "Answer to T-000001").fill("--JSON, “please”");
  await button(page, "Answer").click();
  await shows(page, "Answered T-000001");
  const answered = await team.task("T-000001");
  assert.deepEqual([answered.note, answered.assignee], ["Answer: --JSON, “please”", "worker-1"]);

  await button(page, "Free").click();
  await shows(page, "Freed T-000004");
  assert.equal((await team.task("T-000004")).claimed_by, null);

  await link(page, "Write the parser").click();
  await shows(region(page, "Description"), "Parse a,b.");
  assert.equal(await region(page, "Report").locator("strong").textContent(), "works");
  await shows(region(page, "Verdict: pass"), "reviewer-1");
  await link(region(page, "Dependencies"), /Is needed by.*T-000005.*Release/).waitFor();
  assert.equal(await page.locator(".graph path").count(), 1);
  const { items } = await team.call("owner", "history", { task_id: "T-000002" });
  assert.equal(await region(page, "History").getByRole("listitem").count(), items.length);
  await button(page, "Approve").click();
  await shows(page, "Approved T-000002");
  assert.equal((await team.task("T-000002")).status, "done");

  await page.goBack();
  await link(page, "Write the printer").click();
  await button(page, "Send back").click();
  await shows(page, "Write your message first.");
  const tooLong = "x".repeat(3000);
  await field(page, "Message").fill(tooLong);
  await button(page, "Send back").click();
  await shows(page.getByRole("alert"), "bytes");
  assert.equal(await field(page, "Message").inputValue(), tooLong);
  await field(page, "Message").fill("Add a test.");
  await button(page, "Send back").click();
  await shows(region(page, "Verdict: changes"), "Add a test.");
  assert.notEqual((await team.task("T-000003")).status, "review");

  await button(page, "Cancel task").click();
  await button(page, "Yes, cancel it").click();
  await shows(page, "Cancelled T-000003");
  assert.equal((await team.task("T-000003")).status, "cancelled");
  await link(page, /^Inbox/).click();
  await shows(page, "Nothing waits for you");
  assert.equal(await page.title(), "Inbox · tackboard");
});

test("approval is refused until what is new has been read", async (t) => {
  const team = await new Team(t).serve();
  const target = await team.passed("Write the parser");
  const page = await open(t, team.link(), "#/task/T-000001");
  await team.call("reviewer", "note", { ...target, text: "Wait, it drops the last row." });
  // The page has followed the board, and the person has still not said that they read it.
  await shows(region(page, "News"), "Wait, it drops the last row.");
  await field(page, "Message").fill("Looking.");
  await button(page, "Add note").click();
  await shows(page, "Added a note");
  await button(page, "Approve").click();
  await shows(page, "Not approved");
  assert.equal((await team.task("T-000001")).status, "review");

  await button(page, "I have read this").click();
  await field(page, "Message").fill("That row is a footer.");
  await button(page, "Add note").click();
  await shows(region(page, "History"), "That row is a footer.");
  await button(page, "Approve").click();
  await shows(page, "Approved T-000001");
  assert.equal((await team.task("T-000001")).status, "done");
});

test("news that the page has not yet heard of refuses approval too", async (t) => {
  const team = await new Team(t).serve();
  const target = await team.passed("Write the parser");
  const page = await open(t, team.link(), "#/task/T-000001");
  /** @type {PromiseWithResolvers<void>} */
  const { promise: refused, resolve } = Promise.withResolvers();
  await page.route("**/mcp", async (route) => {
    if (route.request().postDataJSON().params.name !== "approve") await refused;
    await route.continue();
  });
  await team.call("owner", "note", { ...target, text: "From an agent with the same name." });
  await button(page, "Approve").click();
  await shows(page, "Not approved");
  await shows(region(page, "News"), "From an agent with the same name.");
  resolve();
  assert.equal((await team.task("T-000001")).status, "review");
});

test("the board shows holders and blocks, searches, and takes a new task", async (t) => {
  const team = await (await new Team(t).serve()).morning();
  const page = await open(t, team.link(), "#/board");
  const column = (/** @type {string} */ name) => page.getByRole("group", { name });
  await shows(column("In progress"), "worker-1 for 3 h");
  await shows(column("Backlog"), "Blocked by T-000002");
  await shows(column("Ready"), "Blocked: CSV or JSON?");
  await shows(column("In review"), "Waits for approval");
  assert.equal(await page.getByRole("group").count(), 6);

  await page.getByRole("searchbox").pressSequentially("PARSE a,b");
  await heading(page, "Matches 1").waitFor();
  await link(page, /Write the parser/).click();
  await heading(page, "Write the parser").waitFor();
  await page.goBack();
  await heading(page, "Matches 1").waitFor();
  await page.reload();
  assert.equal(await page.getByRole("searchbox").inputValue(), "PARSE a,b");
  await page.getByRole("searchbox").fill("t-4");
  await link(region(page, "Matches"), /Fetch icons/).waitFor();
  await page.getByRole("searchbox").fill("T-404");
  await heading(page, "No task matches").waitFor();

  await link(page, "New task").click();
  await field(page, "Title").fill("--help is wrong");
  await page.reload();
  await field(page, "Labels").fill("cli, good first");
  await field(page, "Waits for").fill("T-99");
  await page.getByRole("combobox", { name: "Priority" }).selectOption("High");
  await button(page, "Create task").click();
  await shows(page.getByRole("alert"), "T-000099");
  await field(page, "Waits for").fill("T-2, 3");
  await field(page, "Waits for").press("Enter");
  await heading(page, "--help is wrong").waitFor();
  const { status, priority, labels, depends_on } = await team.task("T-000006");
  assert.deepEqual(
    [status, priority, labels, depends_on],
    ["ready", "high", ["cli", "good first"], ["T-000002", "T-000003"]],
  );
  assert.equal(await link(page, /Waits for/).count(), 2);

  await visit(page, "#/task/T-000404");
  await shows(page.getByRole("alert"), "T-000404");
});

test("each role is offered what it may do", async (t) => {
  const team = await (await new Team(t).serve()).morning();
  const page = await open(t, team.link());
  for (const [role, onPassed, inInbox, mayCreate] of /** @type {const} */ ([
    ["owner", ["Approve", "Send back", "Add note", "Cancel task"], ["Answer", "Free"], 1],
    ["reviewer", ["Send back", "Add note"], [], 0],
    ["worker", ["Add note"], [], 1],
    ["reader", [], [], 0],
  ])) {
    await page.goto(team.link(role));
    await shows(page.getByRole("banner"), `${role}-1`);
    await region(page, "Stale").waitFor();
    assert.deepEqual(await page.getByRole("main").getByRole("button").allTextContents(), inInbox);
    await visit(page, "#/task/T-000002");
    assert.deepEqual(await actions(page), onPassed);
    await visit(page, "#/board");
    await heading(page, "Board").waitFor();
    assert.equal(await link(page, "New task").count(), mayCreate);
  }
});

test("later notes and tasks that need cancelled work are not hidden, and Approve keeps what was typed", async (t) => {
  const team = await (await new Team(t).serve()).morning();
  await team.call("owner", "note", { task_id: "T-000002", text: "It loses data" });
  const needed = (await team.call("owner", "create", { title: "Needed" })).task.id;
  await team.call("owner", "create", { title: "Stranded", depends_on: [needed] });
  await team.call("owner", "status", { task_id: needed, status: "cancelled" });
  const page = await open(t, team.link());
  await shows(region(page, "Stale"), `It needs cancelled work: ${needed}.`);
  await shows(region(page, "Ready to approve"), "It loses data");
  await link(page, "Write the parser").click();
  await shows(region(page, "Later notes"), "It loses data");
  await field(page, "Message").fill("Rename it later.");
  await button(page, "Approve").click();
  await shows(page, "Approved T-000002");
  const approved = await team.task("T-000002");
  assert.deepEqual([approved.status, approved.note], ["done", "Rename it later."]);
});
