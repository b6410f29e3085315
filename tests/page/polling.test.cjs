// The page keeps up with the board, and says when it cannot.

const assert = require("node:assert/strict");
const fs = require("node:fs");
const { test } = require("node:test");
const {
  button,
  field,
  heading,
  link,
  open,
  region,
  shows,
  tabWithStoppedClock,
} = require("./support/browser.cjs");
const { Team } = require("./support/team.cjs");

test("one waiting call brings a change, and typing goes on", async (t) => {
  const team = await new Team(t).serve();
  const target = await team.asked("Choose a format", "CSV or JSON?");
  const page = await tabWithStoppedClock(t);
  /** @type {{wait_s?: number}[]} */
  const polls = [];
  page.on("request", (request) => {
    const params = request.postDataJSON()?.params;
    if (params?.name === "changes") polls.push(params.arguments);
  });
  await page.goto(team.link());
  await field(page, "Answer to T-000001").pressSequentially("Half a ");
  await team.call("reviewer", "note", { ...target, text: "Mind the commas." });
  await shows(region(page, "Questions"), "Mind the commas.");
  assert.deepEqual(
    polls.map(({ wait_s }) => wait_s),
    [undefined, 25],
  );
  await page.keyboard.type("thought");
  assert.equal(await field(page, "Answer to T-000001").inputValue(), "Half a thought");

  await team.call("owner", "answer", { ...target, text: "From elsewhere." });
  await page.clock.resume();
  await shows(region(page, "Questions"), "This has changed while you typed");
  await link(page, "Read T-000001").click();
  await page.reload();
  assert.equal(await field(page, "Message").inputValue(), "Half a thought");
});

test("more boards than a browser has connections are all watched, within --max-wait", async (t) => {
  const names = ["a", "b", "c", "d", "e", "f", "g"];
  const boards = names.map((name) => `--board=${name}=${name}.db`);
  const team = await new Team(t).serve("--max-wait=1", ...boards);
  const page = await open(t, team.link());
  await shows(page, "Nothing waits for you");
  await team.asked("Pick a font", "Serif?", { board: "g" });
  await shows(region(page, "Questions"), "Serif?");
});

test("a hidden tab calls nothing, and catches up when it is shown", async (t) => {
  const team = await new Team(t).serve();
  const page = await tabWithStoppedClock(t);
  // Playwright keeps every tab visible.
  await page.addInitScript(() => {
    Object.defineProperty(document, "hidden", { value: true, configurable: true });
    const [counter, realFetch] = [Object.assign(window, { calls: 0 }), fetch];
    window.fetch = (...request) => (counter.calls++, realFetch(...request));
  });
  const hide = (/** @type {boolean} */ value) =>
    page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value });
      document.dispatchEvent(new Event("visibilitychange", { bubbles: true }));
    }, value);
  await page.goto(team.link());
  await page.clock.runFor(120_000);
  assert.equal(await page.evaluate("calls"), 0);

  await hide(false);
  await shows(page, "Nothing waits for you");
  await hide(true);
  const calls = await page.evaluate("calls");
  await team.asked("Choose a format", "CSV or JSON?");
  await page.clock.runFor(120_000);
  assert.equal(await page.evaluate("calls"), calls);
  await hide(false);
  await shows(page, "CSV or JSON?");
});

test("it says when the board is paused, the server gone or the token expired", async (t) => {
  const team = await new Team(t).serve("--pause-file=PAUSE");
  await team.passed("Write the parser");
  const page = await open(t, team.link(), "#/task/T-000001");
  await field(page, "Message").fill("Keep me.");

  fs.writeFileSync(team.file("PAUSE"), "");
  await shows(page, "The board is paused");
  assert(await button(page, "Approve").isDisabled());
  fs.rmSync(team.file("PAUSE"));
  await page.getByText("The board is paused").waitFor({ state: "detached" });

  await team.stop();
  await shows(page, "The server is not answering");
  await button(page, "Add note").click();
  await shows(page, "may not have been saved");
  await team.serve("--pause-file=PAUSE");
  await shows(page, "Check whether it was saved");
  await page.getByText("The server is not answering").waitFor({ state: "detached" });

  fs.writeFileSync(team.file("PAUSE"), "");
  await shows(page, "The board is paused");
  const tokens = JSON.parse(fs.readFileSync(team.file("tokens.json"), "utf8"));
  tokens.tokens[0].expires = "2020-01-01T00:00:00Z";
  fs.writeFileSync(team.file("tokens.json"), JSON.stringify(tokens));
  await shows(page, "Your token has expired");
  assert.equal(await page.getByText("The board is paused").count(), 0);
  await page.getByLabel("Token or link").fill(team.token("owner", "--expires=1h"));
  await button(page, "Sign in").click();
  assert.equal(await field(page, "Message").inputValue(), "Keep me.");
});

test("on 10,000 tasks and a full inbox, the first screen is under 200 KB", async (t) => {
  const team = await new Team(t).serve();
  const long = "Many words. ".repeat(165);
  const files = Array.from({ length: 60 }, (_, n) => `\nmodified +10 -2 "src/file${n}.py"`);
  const check = `Checked: commit ab12, merged into "main". The check passed.${files.join("")}`;
  for (const number of [1, 2, 3, 4, 5, 6]) {
    await team.asked(`Question ${number}`, long);
    const unreviewed = await team.handedIn(`Report ${number}`, long);
    const passed = await team.handedIn(`Passed ${number}`, long);
    await team.call("reviewer", "verdict", { ...passed, verdict: "pass", reason: long });
    for (const { task_id } of [unreviewed, passed]) team.tack("run-lander", "note", task_id, check);
    await team.call("planner", "note", { ...passed, text: long });
    await team.call("worker", "create", { title: `Filed ${number}`, description: long });
  }
  team.python("fixtures/seed.py", "10000");
  const page = await tabWithStoppedClock(t);
  /** @type {import("playwright-core").Request[]} */
  const requests = [];
  page.on("request", (request) => requests.push(request));
  await page.goto(team.link());
  await shows(page, "60 files changed");
  const sizes = await Promise.all(requests.map((request) => request.sizes()));
  const bytes = sizes.flatMap(Object.values).reduce((sum, size) => sum + size);
  t.diagnostic(`the first screen took ${bytes} bytes in ${requests.length} requests`);
  assert(bytes > 100_000 && bytes < 200_000, `${bytes} bytes`);

  await page.clock.resume();
  await button(region(page, "Questions"), "Show more").click();
  await field(page, "Answer to T-000021").waitFor();
  await link(page, "Board").click();
  await heading(page, "Ready 10006").waitFor();
  await button(page.getByRole("group", { name: "Ready" }), "Show more").click();
  await link(page, /Task 18\b/).waitFor();
});
