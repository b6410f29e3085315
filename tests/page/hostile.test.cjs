// Board text is untrusted, and so are other sites.

const assert = require("node:assert/strict");
const { test } = require("node:test");
const { assertInert, hostileText } = require("./support/hostile.cjs");
const {
  heading,
  link,
  newTab,
  open,
  region,
  shows,
  site,
  visit,
} = require("./support/browser.cjs");
const { Team } = require("./support/team.cjs");

test("hostile text is shown as text, and fetches nothing", async (t) => {
  const [team, bait] = [await new Team(t).serve(), await site(t)];
  const text = hostileText(bait.url);
  const title = `<img src=${bait.url}title> \u202e${"W".repeat(120)}`;
  await team.passed(title, text, { description: `${">".repeat(30_000)} nested` });
  await team.asked(title, text);
  const page = await open(t, team.link());
  await page.setViewportSize({ width: 360, height: 740 });
  for (const route of ["#/", "#/board", "#/board?q=img", "#/task/T-000001"]) {
    await visit(page, route);
    await shows(page, "<img src=");
    assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 360, route);
  }
  await assertInert(page, bait.url);
  await shows(region(page, "Description"), "nested");
  assert.equal(bait.requests.length, 0);

  const opened = page.context().waitForEvent("page");
  await link(region(page, "Report"), `${bait.url}link`).click();
  assert.equal(await (await opened).evaluate("opener"), null);
  assert.deepEqual([bait.requests[0].url, bait.requests[0].headers.referer], ["/link", undefined]);
});

test("another site can neither frame the page nor call through it", async (t) => {
  const team = await new Team(t).serve("--no-auth", "--agent=me");
  const other = await site(t, `<iframe src="${team.url}"></iframe>`);
  const page = await newTab(t);
  page.context().removeAllListeners("console");
  await page.goto(other.url);
  assert.equal(page.frames()[1].url(), "chrome-error://chromewebdata/");
  await page.evaluate(async (url) => {
    const params = { name: "create", arguments: { title: "Forged" } };
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params });
    await fetch(url, { method: "POST", mode: "no-cors", body });
  }, `${team.url}mcp`);
  await page.goto(`${team.url}#/board`);
  await heading(page, "No tasks yet").waitFor();
});
