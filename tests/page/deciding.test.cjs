// Answering, approving and sending back.

const assert = require("node:assert/strict");
const { test } = require("node:test");
const {
  actions,
  button,
  field,
  hasFocus,
  heading,
  holdCalls,
  link,
  open,
  read,
  region,
  shows,
  visit,
} = require("./support/browser.cjs");
const { Team } = require("./support/team.cjs");

for (const tack of ["the real tack", "the stand-in for a newer tack"]) {
  test(`the inbox is emptied from the page, on ${tack}`, async (t) => {
    const team = tack.includes("newer") ? new Team(t).onNewerTack() : new Team(t);
    await (await team.serve()).morning();
    const refs = ["commit:abc123", "task:T-000002"];
    await team.call("worker", "hand_in", { task_id: "T-000003", report: "It prints.", refs });
    const page = await open(t, team.link());
    await shows(region(page, "Questions"), "CSV or JSON?");
    await shows(region(page, "Ready to approve"), "Ran it.");
    await shows(region(page, "Not yet reviewed"), "commit abc123");
    await shows(region(page, "Stale"), "3 h ago");
    await page.waitForFunction(() => document.title === "(4) Inbox · tackboard");

    await field(page, "Answer to T-000001").fill("--JSON, “please”");
    await button(page, "Answer").click();
    await shows(page, "Answered T-000001");
    const answered = await team.task("T-000001");
    assert.match(answered.note, /^Answer: --JSON, “please”/);
    assert.equal(answered.assignee, "worker-1");

    await button(page, "Free").click();
    await shows(page, "Freed T-000004");
    assert.equal((await team.task("T-000004")).claimed_by, null);

    await read(page, "T-000002");
    await shows(region(page, "Description"), "Parse a,b.");
    assert.equal(await region(page, "Report").locator("strong").textContent(), "works");
    await shows(region(page, "Verdict: pass"), "reviewer-1");
    await link(region(page, "Dependencies"), /Is needed by.*T-000005.*Release/).waitFor();
    assert.equal(await page.locator(".graph path").count(), 1);
    await field(page, "Message").fill("Rename it later.");
    await button(page, "Approve").click();
    await shows(page, "Approved T-000002");
    const approved = await team.task("T-000002");
    assert.equal(approved.status, "done");
    assert.match(approved.note, /Rename it later\.$/);

    // Unreviewed work is never opened unasked.
    await read(page, "T-000003");
    await shows(page, "No reviewer has passed this work");
    await link(region(page, "Report"), "T-000002").waitFor();
    await button(page, "Send back").click();
    await shows(page, "Write your message first.");
    await field(page, "Message").fill("Add a test.");
    await button(page, "Send back").click();
    await shows(page, "Nothing waits for you");
    await page.goBack();
    await shows(region(page, "Verdict: changes"), "Add a test.");
    await shows(page, "round 2");
    assert.equal(await page.getByText("Add a test.").count(), 1);

    await field(page, "Message").fill("We print nothing now.");
    await button(page, "Cancel task").click();
    await button(page, "Yes, cancel it").click();
    await shows(page, "Cancelled T-000003");
    const cancelled = await team.task("T-000003");
    assert.equal(cancelled.status, "cancelled");
    assert.match(cancelled.note, /We print nothing now\./);
  });
}

test("each passed task and each question takes one click", async (t) => {
  const team = await new Team(t).serve();
  const [passed, asked] = [
    ["P1", "P2", "P3", "P4", "P5", "P6"],
    ["Q1", "Q2"],
  ];
  for (const title of passed) await team.passed(title);
  for (const title of asked) await team.asked(title, "Which?");
  const page = await open(t, team.link());
  await link(region(page, "Questions"), "Q1").click();
  for (const title of asked) {
    await heading(page, title).waitFor();
    await hasFocus(field(page, "Message"));
    await page.keyboard.type("This one.");
    await button(page, "Answer").click();
  }
  for (const title of passed) {
    await hasFocus(heading(page, title));
    await button(page, "Approve").click();
  }
  await shows(page, "Nothing waits for you");
  assert.equal((await team.call("owner", "board_brief")).counts.done, passed.length);
});

test("a decision waits until what is new has been read", async (t) => {
  const team = await new Team(t).serve();
  const target = await team.passed("Write the parser");
  const page = await open(t, team.link(), "#/task/T-000001");
  await team.call("reviewer", "note", { ...target, text: "Wait, it drops the last row." });
  await shows(region(page, "News"), "Wait, it drops the last row.");
  assert.equal(await page.getByText("Wait, it drops the last row.").count(), 1);
  await field(page, "Message").fill("Looking.");
  await button(page, "Add note").click();
  await shows(region(page, "News"), "Looking.");
  await button(page, "Approve").click();
  await shows(page, "Not done yet");
  assert.equal((await team.task("T-000001")).status, "review");

  await button(page, "I have read this").click();
  await field(page, "Message").fill("That row is a footer.");
  await button(page, "Add note").click();
  await shows(region(page, "Notes"), "That row is a footer.");
  await button(page, "Approve").click();
  await shows(page, "Approved T-000001");
});

test("the server refuses a decision on work that the page has not yet seen", async (t) => {
  const team = await new Team(t).serve();
  const target = await team.handedIn("Write the parser");
  const page = await open(t, team.link(), "#/task/T-000001");
  const release = await holdCalls(page, (tool) => tool === "task_state");
  await team.call("worker", "hand_in", { ...target, report: "Now with a test." });
  await field(page, "Message").fill("Add a test.");
  for (const label of ["Send back", "Approve"]) {
    await button(page, label).click();
    await shows(page, "The task has changed since you read it.");
    assert.equal((await team.task("T-000001")).status, "review");
  }
  release();
  await shows(region(page, "News"), "worker-1 reported");
  await shows(region(page, "Report"), "Now with a test.");
  assert.equal(await field(page, "Message").inputValue(), "Add a test.");
});

test("each role is offered what it may do", async (t) => {
  const team = await (await new Team(t).serve()).morning();
  const page = await open(t, team.link());
  for (const [role, onPassed, inInbox, mayCreate] of /** @type {const} */ ([
    [
      "owner",
      ["Approve", "Send back", "Skip", "Add note", "Edit", "Cancel task"],
      ["Answer", "Free"],
      1,
    ],
    ["reviewer", ["Send back", "Add note"], [], 1],
    ["worker", ["Add note"], [], 1],
    ["reader", [], [], 0],
  ])) {
    await visit(page, "#/");
    await page.goto(team.link(role));
    await shows(page.getByRole("banner"), `${role}-1`);
    await region(page, "Stale").waitFor();
    assert.deepEqual(await page.getByRole("main").getByRole("button").allTextContents(), inInbox);
    await visit(page, "#/task/T-000002");
    assert.deepEqual(await actions(page), onPassed);
    await visit(page, "#/board");
    assert.equal(await link(page, "New task").count(), mayCreate);
  }
});
