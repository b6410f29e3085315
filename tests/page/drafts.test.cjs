// Nothing that the person typed or decided is lost, and nothing happens that they did not mean.

const assert = require("node:assert/strict");
const { test } = require("node:test");
const {
  button,
  field,
  heading,
  link,
  open,
  read,
  region,
  shows,
  visit,
} = require("./support/browser.cjs");
const { Team } = require("./support/team.cjs");

test("a draft that was left does not pass over what happened meanwhile", async (t) => {
  const team = await new Team(t).serve();
  await team.call("owner", "create", { title: "Export", description: "As CSV." });
  const passed = await team.passed("Write the parser");
  const page = await open(t, team.link(), "#/task/T-000001");
  await button(page, "Edit").click();
  await field(page, "Description").fill("As CSV, sorted.");
  await visit(page, "#/task/T-000002");
  await field(page, "Message").fill("Fine by me.");
  await visit(page, "#/board");
  team.tack("planner-1", "update", "T-000001", "--description=As JSON.");
  await team.call("reviewer", "note", { ...passed, text: "It drops a row." });

  await visit(page, "#/task/T-000002");
  await page.reload();
  await shows(region(page, "News"), "It drops a row.");
  await visit(page, "#/task/T-000001");
  await page.reload();
  await shows(page, "planner-1 edited this task after you began.");
  await shows(region(page, "Description"), "As JSON.");
  await button(page, "I have read this").click();
  await page.reload();
  await shows(page, "planner-1 edited this task after you began.");
  await button(page, "Add note").click({ trial: true });
  assert(await button(page, "Save").isDisabled());

  await button(page, "Keep my edit").click();
  await button(page, "Save").click();
  await shows(page, "Edited T-000001");
  await page.reload();
  await shows(region(page, "Description"), "As CSV, sorted.");
});

test("a task that was given a priority and skipped does not come round again", async (t) => {
  const team = await new Team(t).serve();
  for (const title of ["Skipped", "Second", "Third"]) await team.passed(title);
  team.python("tests/page/age-board.py");
  const page = await open(t, team.link(), "#/task/T-000001");
  await button(page, "low").click();
  await shows(page, "Reprioritised T-000001");
  for (const [label, next] of [
    ["Skip", "Second"],
    ["Approve", "Third"],
    ["Approve", "Inbox"],
  ]) {
    await button(page, label).click();
    await heading(page, next).waitFor();
  }
  await page.reload();
  await link(region(page, "Ready to approve"), "Skipped").waitFor();
});

test("a Decline can be undone from the row or the task, and the task is then in the inbox", async (t) => {
  const team = await new Team(t).serve();
  await team.call("worker", "create", { title: "A typo" });
  const page = await open(t, team.link());
  await button(page, "Decline").click();
  await button(page, "Undo").click();
  await shows(page, "T-000001 is in the backlog again");
  await page.reload();
  await button(region(page, "Filed by agents"), "Decline").click();
  await shows(page, "Declined T-000001");

  await visit(page, "#/task/T-000001");
  await page.reload();
  await button(page, "Undo").click();
  await shows(page, "Restored T-000001");
  await visit(page, "#/");
  await page.reload();
  await link(region(page, "Filed by agents"), "A typo").waitFor();
});

test("no agent gets the old text of a task whose edit was not saved", async (t) => {
  const team = await new Team(t).serve();
  await team.call("worker", "create", { title: "A typo", description: "Somewhere." });
  await team.asked("Choose a format", "CSV or JSON?");
  const page = await open(t, team.link(), "#/task/T-000002");
  await button(page, "Edit").click();
  await field(page, "Title").fill("Choose two formats");
  await field(page, "Message").fill("Both.");
  await button(page, "Answer").click();
  await shows(page, "save or discard your edit first");

  await visit(page, "#/task/T-000001");
  await button(page, "Edit").click();
  await field(page, "Description").fill("In the footer.");
  await visit(page, "#/");
  await page.reload();
  await shows(region(page, "Filed by agents"), "You have an edit of this task that is not saved.");
  assert.equal(await page.getByRole("main").getByRole("button").count(), 0);
  await read(page, "T-000001");
  await button(page, "Accept").click();
  await shows(page, "Accepted T-000001");
  await page.reload();
  await shows(region(page, "Description"), "In the footer.");
  assert.equal((await team.call("worker", "take")).task.description, "In the footer.");
});

test("a question that is marked urgent keeps its place and its age, and takes its answer", async (t) => {
  const team = await new Team(t).serve();
  const [first, second] = [
    await team.asked("First", "Which?"),
    await team.asked("Second", "Which?"),
  ];
  for (const title of ["Third", "Fourth", "Fifth"]) await team.asked(title, "Which?");
  team.python("tests/page/age-board.py");
  const page = await open(t, team.link());
  const row = region(page, "Questions").getByRole("listitem").first();
  const since = await row.locator("time").getAttribute("datetime");
  await field(page, "Answer to T-000001").fill("This");
  await team.call("owner", "amend", { ...first, priority: "urgent" });
  await shows(row, "urgent");
  await page.reload();
  await shows(row, "urgent");
  assert.equal(await row.locator("time").getAttribute("datetime"), since);
  await button(row, "Answer").click();
  await shows(page, "Answered T-000001");

  await visit(page, "#/task/T-000002");
  await field(page, "Message").fill("That");
  await team.call("owner", "amend", { ...second, priority: "urgent" });
  await shows(page.locator(".title"), "urgent");
  await button(page, "Answer").click();
  await heading(page, "Third").waitFor();
});

test("a save that fails with the connection is told once", async (t) => {
  const team = await new Team(t).serve();
  await team.passed("Write the parser");
  const page = await open(t, team.link(), "#/task/T-000001");
  await field(page, "Message").fill("Keep me.");
  await page.reload();
  await button(page, "Add note").waitFor();
  await team.stop();
  await shows(page, "The server is not answering");
  await button(page, "Add note").click();
  await shows(page, "Your change to T-000001 may not have been saved.");
  const warnings = page.locator(".banner.red, .notice.red");
  assert.equal(await warnings.count(), 1);
  await link(page, /^Inbox/).click();
  await heading(page, "Inbox").waitFor();
  assert.equal(await warnings.count(), 1);
  await team.serve();
  await button(page, "Dismiss").waitFor();
  assert.equal(await warnings.count(), 1);
});

test("a token that is revoked while a call waits shows no text that is meant for agents", async (t) => {
  const team = await new Team(t).serve();
  team.token("worker");
  const page = await open(t, team.link());
  const waits = page.waitForRequest((request) => request.postDataJSON()?.params.arguments?.wait_s);
  await page.reload();
  await waits;
  const everShown = await page.evaluateHandle(() => {
    const texts = new Set();
    const record = () => texts.add(document.getElementById("page")?.textContent);
    new MutationObserver(record).observe(document.body, { subtree: true, childList: true });
    return texts;
  });
  team.run(process.env.SERVER ?? "", "token", "revoke", "--tokens=tokens.json", "--agent=owner-1");
  await team.call("worker", "create", { title: "It ends the wait" });
  await heading(page, "Sign in").waitFor();
  const texts = await everShown.evaluate((texts) => [...texts].join("\n"));
  assert.match(texts, /Your token has expired/);
  assert.doesNotMatch(texts, /This token is|Trying again/);
});

test("on a phone, a long name keeps the number at its end", async (t) => {
  const team = await new Team(t).serve();
  const name = `${"nightly-build-".repeat(3)}worker-12`;
  await team.call("owner", "create", { title: "Held", status: "ready" });
  await team.call("owner", "create", { title: "Release", depends_on: ["1"] });
  team.tack(name, "claim", "T-000001");
  const token = team.run(
    process.env.SERVER ?? "",
    "token",
    "new",
    "--tokens=tokens.json",
    `--agent=${name}`,
    "--role=owner",
  );
  const page = await open(t, `${team.url}#token=${token}`, "#/task/T-000002");
  await page.setViewportSize({ width: 360, height: 740 });
  await page.reload();
  for (const place of [page.getByRole("banner"), region(page, "Dependencies")]) {
    const box = await place.getByTitle(name).boundingBox();
    const text = await place.getByText(name).boundingBox();
    assert(box && text && text.width > box.width, "it is cut");
    assert(Math.abs(text.x + text.width - (box.x + box.width)) < 1, "its end shows");
  }
});
