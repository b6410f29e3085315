// The main jobs in Debian's Firefox, over WebDriver BiDi. Puppeteer drives it, because Playwright
// needs a BiDi command that this release of Firefox does not have.

const assert = require("node:assert/strict");
const { test } = require("node:test");
const { launch } = require("puppeteer-core");
const { Team, onPath } = require("./support/team.cjs");

test("in Firefox, a person answers, frees, approves, sends back, edits, creates and searches", async (t) => {
  const team = await (await new Team(t).serve()).morning();
  const timeout = 120_000;
  const browser = await launch({
    browser: "firefox",
    executablePath: onPath("firefox-esr"),
    timeout,
    // Puppeteer would click a link that has scrolled under the masthead, and hit the masthead.
    defaultViewport: { width: 1280, height: 1600 },
  });
  t.after(() => browser.close());
  const page = await browser.newPage();
  page.setDefaultTimeout(timeout);
  /** @type {unknown[]} */
  const faults = [];
  page.on("pageerror", (error) => faults.push(error));

  /** @param {string} path */
  const at = (path) => page.locator(`::-p-xpath(${path})`);
  /** @param {string} text */
  const shows = (text) => at(`//*[@id="page"][contains(., "${text}")]`).wait();
  /** @param {string} name */
  const click = (name) =>
    at(
      `//*[self::a or self::button][normalize-space()="${name}"][not(@aria-disabled="true" or @data-moved)]`,
    ).click();
  /** @param {string} name @param {string} text */
  const type = async (name, text) => {
    await at(`//*[@aria-label="${name}"] | //label[text()="${name}"]/*`).click();
    await page.keyboard.type(text);
  };

  await page.goto(team.link());
  await type("Answer to T-000001", "JSON");
  await page.keyboard.down("Control");
  await page.keyboard.press("Enter");
  await page.keyboard.up("Control");
  await shows("Answered");
  await click("Free");
  await shows("Freed");
  await click("Write the parser");
  await click("Approve");
  await shows("1 thing waits");
  await click("Write the printer");
  await type("Message", "Add a test.");
  await click("Send back");
  await shows("Nothing waits for you");

  await team.call("worker", "create", { title: "A filed bug" });
  await click("Accept");
  await shows("Accepted");
  await click("Board");
  await click("New task");
  await type("Title", "From Firefox");
  await click("Create task");
  await click("Edit");
  await type("Description", "Typed there too.");
  await click("Save");
  await at('//*[@aria-label="Description"]').wait();
  await click("Board");
  await type("Search", "there too");
  await shows("Matches 1");

  const { tasks } = await team.call("owner", "task_states");
  assert.equal((await team.task("T-000002")).status, "done");
  assert.deepEqual(
    Object.fromEntries(
      tasks.map((/** @type {Record<string, string>} */ task) => [task.title, task.state]),
    ),
    {
      "Choose a format": "ready",
      Release: "backlog",
      "Write the printer": "sent_back",
      "Fetch icons": "ready",
      "A filed bug": "ready",
      "From Firefox": "ready",
    },
  );
  await click("Sign out");
  await shows("Sign in");
  assert.deepEqual(faults, []);
});
