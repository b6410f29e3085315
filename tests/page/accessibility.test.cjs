// For everyone: axe-core at both widths and in both schemes, and the keyboard alone.

const assert = require("node:assert/strict");
const { test } = require("node:test");
const { assertAccessible } = require("./support/accessible.cjs");
const {
  button,
  field,
  hasFocus,
  heading,
  link,
  open,
  region,
  shows,
  visit,
} = require("./support/browser.cjs");
const { Team } = require("./support/team.cjs");

test("no view has a finding from axe-core, or scrolls sideways", async (t) => {
  const team = await (await new Team(t).serve()).morning();
  await team.call("worker", "create", { title: "A filed bug", priority: "urgent" });
  const page = await open(t, team.link());
  for (const route of [
    "#/",
    "#/board",
    "#/board?q=write",
    "#/new",
    "#/task/other/T-000002",
    "#/task/T-000002",
  ]) {
    await visit(page, route);
    await assertAccessible(page);
  }
  const text = "# Mind\n\n- [x] one\n\n| a | b |\n|---|---|\n| `1` | 2 |\n\n> 3";
  await team.call("reviewer", "note", { task_id: "T-000002", text });
  await region(page, "News").waitFor();
  await button(page, "Approve").click();
  await shows(page, "Not done yet");
  await button(page, "Edit").click();
  await button(page, "Cancel task").click();
  await assertAccessible(page);
  await button(page, "Sign out").click();
  await heading(page, "Sign in").waitFor();
  await assertAccessible(page);
});

test("the keyboard alone clears the inbox, with one key for each approval", async (t) => {
  const team = await new Team(t).serve();
  await team.asked("Choose a format", "CSV or JSON?");
  await team.asked("Pick a font", "Serif?");
  await team.passed("Write the parser", "One more line.\n".repeat(100));
  await team.passed("Write the printer");
  const page = await open(t, team.link());
  /** @param {import("playwright-core").Locator} target */
  const tabTo = async (target) => {
    for (let presses = 0; !(await target.evaluate((it) => it.matches(":focus"))); presses++) {
      assert(presses < 20, `Tab never reaches ${target}`);
      await page.keyboard.press("Tab");
    }
  };
  const isReady = () =>
    button(page, "Approve").and(page.locator("[aria-disabled=false]")).waitFor();
  await tabTo(field(page, "Answer to T-000001"));
  await page.keyboard.type("JSON");
  await tabTo(button(page, "Answer").first());
  await page.keyboard.press("Space");
  await hasFocus(field(page, "Answer to T-000002"));
  await page.keyboard.type("Yes");
  await page.keyboard.press("Control+Enter");
  await hasFocus(link(region(page, "Ready to approve"), "Write the parser"));
  await page.keyboard.press("Enter");
  await hasFocus(heading(page, "Write the parser"));

  // The end of this report is below the screen, so the first press only scrolls there.
  await isReady();
  await page.keyboard.press("Control+Enter");
  assert(Number(await page.evaluate("scrollY")) > 0);
  assert.equal((await team.task("T-000003")).status, "review");
  await page.keyboard.press("Control+Enter");
  await hasFocus(heading(page, "Write the printer"));
  await isReady();
  await page.keyboard.press("Control+Enter");
  await hasFocus(heading(page, "Inbox"));
  await shows(page, "Nothing waits for you");
});

test("on a phone, long names and large text fit, and ids stay whole", async (t) => {
  const team = await (await new Team(t).serve()).morning();
  const description = Array.from({ length: 20 }, (_, n) => `${"x".repeat(n)} T-000002`).join(" ");
  await team.call("worker", "create", { title: "Filed" });
  await team.call("owner", "create", { title: "Held", status: "ready", description });
  team.tack(`builder-${"0".repeat(50)}`, "claim", "T-000007");
  const page = await open(t, team.link(), "#/task/T-000007");
  await page.setViewportSize({ width: 360, height: 740 });
  assert(Number((await button(page, "urgent").boundingBox())?.height) >= 44);
  const ids = region(page, "Description").getByText("T-000002", { exact: true });
  const lines = await ids.evaluateAll((all) => all.map((id) => id.getClientRects().length));
  assert.deepEqual(lines, Array(20).fill(1));

  await page.evaluate("document.documentElement.style.fontSize = '30px'");
  for (const route of ["#/task/T-000007", "#/task/T-000005", "#/", "#/board", "#/new"]) {
    await visit(page, route);
    assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 360, route);
  }
});

test("on a narrow screen, a form's error is scrolled into view", async (t) => {
  const team = await new Team(t).serve();
  const page = await open(t, team.link(), "#/new");
  await page.setViewportSize({ width: 360, height: 560 });
  await field(page, "Title").fill("Release");
  await field(page, "Waits for").fill("99");
  await button(page, "Create task").click();
  await shows(page.getByRole("alert"), "There is no task T-000099.");
  const box = await page.getByRole("alert").boundingBox();
  assert(box && box.y > 0 && box.y + box.height <= 560, JSON.stringify(box));
});
