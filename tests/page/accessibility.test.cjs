// For everyone: axe-core at both widths and in both schemes, and the keyboard alone.

const assert = require("node:assert/strict");
const { test } = require("node:test");
const { source: axe } = require("axe-core");
const {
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

/** @param {import("playwright-core").Page} page */
async function assertAccessible(page) {
  await page.evaluate(axe);
  for (const colorScheme of /** @type {const} */ (["light", "dark"])) {
    for (const width of [360, 1280]) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height: 800 });
      /** @type {import("axe-core").AxeResults} */
      const { violations } = await page.evaluate("axe.run({resultTypes: ['violations']})");
      const findings = violations.map(({ id, nodes }) => [
        id,
        nodes[0].html,
        nodes[0].failureSummary,
      ]);
      const where = `${page.url()}, ${colorScheme}, ${width} px`;
      assert.deepEqual(findings, [], `${where}: ${findings.join("\n")}`);
      assert.equal(await page.evaluate("document.documentElement.scrollWidth"), width, where);
    }
  }
}

test("no view has a finding from axe-core, or scrolls sideways", async (t) => {
  const team = await (await new Team(t).serve()).morning();
  const page = await open(t, team.link());
  for (const route of ["#/", "#/board", "#/board?q=write", "#/new", "#/task/T-000002"]) {
    await visit(page, route);
    await assertAccessible(page);
  }
  const text = "# Mind\n\n- [x] one\n\n| a | b |\n|---|---|\n| `1` | 2 |\n\n> 3";
  await team.call("reviewer", "note", { task_id: "T-000002", text });
  await button(page, "Approve").click();
  await shows(page, "Not approved");
  await button(page, "Cancel task").click();
  await assertAccessible(page);
  await button(page, "Sign out").click();
  await heading(page, "Sign in").waitFor();
  await assertAccessible(page);
});

test("the keyboard alone answers and approves", async (t) => {
  const team = await (await new Team(t).serve()).morning();
  const page = await open(t, team.link());
  /** @param {import("playwright-core").Locator} target */
  const isFocused = (target) => target.evaluate((element) => element === document.activeElement);
  /** @param {import("playwright-core").Locator} target */
  const tabTo = async (target) => {
    for (let presses = 0; !(await isFocused(target)); presses++) {
      assert(presses < 20, `Tab never reaches ${target}`);
      await page.keyboard.press("Tab");
    }
  };
  await tabTo(field(page, "Answer to T-000001"));
  await page.keyboard.type("JSON");
  await tabTo(button(page, "Answer"));
  await page.keyboard.press("Space");
  await region(page, "Questions").waitFor({ state: "detached" });
  await tabTo(link(page, "Write the parser"));
  await page.keyboard.press("Enter");
  await region(page, "Details").waitFor();
  assert(await isFocused(heading(page, "Write the parser")));
  await tabTo(button(page, "Approve"));
  await page.keyboard.press("Enter");
  await shows(page, "Approved T-000002");
});
