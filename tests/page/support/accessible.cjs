// What every view must pass, at both widths and in both schemes.

const assert = require("node:assert/strict");
const { source: axe } = require("axe-core");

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

module.exports = { assertAccessible };
