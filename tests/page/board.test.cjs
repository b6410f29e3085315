// The board, its search, new tasks, and moving between views.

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
  visit,
} = require("./support/browser.cjs");
const { Team } = require("./support/team.cjs");

test("the board searches, and takes a new task", async (t) => {
  const team = await (await new Team(t).serve()).morning();
  const page = await open(t, team.link(), "#/board");
  await shows(page.getByRole("group", { name: "In progress" }), "worker-1 for 3 h");
  assert.equal(await page.getByRole("group").count(), 6);

  await page.getByRole("searchbox").pressSequentially("PARSE a,b");
  await link(region(page, "Matches"), /Write the parser/).click();
  await heading(page, "Write the parser").waitFor();
  await page.goBack();
  await page.reload();
  await heading(page, "Matches 1").waitFor();
  const release = await holdCalls(page, (tool) => tool === "find");
  await page.getByRole("searchbox").fill("t4");
  await link(page, /Write the parser/).waitFor({ state: "detached" });
  release();
  await link(region(page, "Matches"), /Fetch icons/).waitFor();
  await page.getByRole("searchbox").fill("T-404");
  await heading(page, "No task matches").waitFor();

  await link(page, "New task").click();
  await field(page, "Title").fill("--help is wrong");
  await page.reload();
  await field(page, "Labels").fill("cli, good first");
  await page.getByRole("combobox", { name: "Priority" }).selectOption("High");
  await field(page, "Waits for").fill("parser");
  await field(page, "Waits for").press("Control+Enter");
  await shows(page.getByRole("alert"), "There is no task parser.");
  await field(page, "Waits for").fill("T-2, 3");
  await field(page, "Waits for").press("Control+Enter");
  await heading(page, "--help is wrong").waitFor();
  const { status, priority, labels, depends_on } = await team.task("T-000006");
  assert.deepEqual(
    [status, priority, labels, depends_on],
    ["ready", "high", ["cli", "good first"], ["T-000002", "T-000003"]],
  );
  assert.equal(await link(page, /Waits for/).count(), 2);
});

test("Back and a reload restore Show more and the scroll position", async (t) => {
  const team = await new Team(t).serve();
  team.python("fixtures/seed.py", "60");
  const page = await open(t, team.link(), "#/board");
  await button(page, "Show more").click();
  await link(page, /Task 24$/).scrollIntoViewIfNeeded();
  const scrolled = Number(await page.evaluate("scrollY"));
  assert(scrolled > 500);
  await link(page, /Task 24$/).click();
  await heading(page, "Task 24").waitFor();
  await page.goBack();
  await link(page, /Task 24$/).waitFor();
  await page.waitForFunction((top) => scrollY === top, scrolled);
  await page.reload();
  await link(page, /Task 24$/).waitFor();
  await page.waitForFunction((top) => scrollY === top, scrolled);
});

test("links work with trailing punctuation, and a wrong one is explained in plain words", async (t) => {
  const team = await new Team(t).serve();
  await team.passed("Write the parser");
  const page = await open(t, team.link());
  for (const ending of ["/", ".", ")", "/).", ">", '"', "`", "%20"]) {
    await visit(page, "#/");
    await visit(page, `#/task/T-000001${ending}`);
    assert.equal(await page.locator("h1").textContent(), "Write the parser", ending);
  }
  await visit(page, "#/task/T-000404");
  await shows(page, "There is no task T-000404.");
  await visit(page, "#/task/abc");
  await shows(page, "There is no task abc.");
  await visit(page, "#/task/shop/T-000001");
  await shows(page, "The link names the board “shop”");
  await link(page, "This server's board").click();
  await heading(page, "Write the parser").waitFor();
});
