// The page as an MCP App, inside the official host bridge, on a server over stdio.

const assert = require("node:assert/strict");
const { createInterface } = require("node:readline");
const { test } = require("node:test");
const { buildSync } = require("esbuild");
const { assertInert, hostileText } = require("./support/hostile.cjs");
const {
  actions,
  button,
  field,
  heading,
  link,
  newTab,
  read,
  region,
  shows,
  site,
} = require("./support/browser.cjs");
const { Team } = require("./support/team.cjs");

const [host] = buildSync({
  entryPoints: [require.resolve("./support/chat.mjs")],
  nodePaths: [process.env.NODE_PATH ?? ""],
  bundle: true,
  write: false,
}).outputFiles;

/** @param {import("node:test").TestContext} t @param {InstanceType<typeof Team>} team @param {string[]} flags */
async function chat(
  t,
  team,
  flags,
  { tellsTool = false, listsTools = false, passesCalls = true } = {},
) {
  const page = await newTab(t);
  const server = team.start(["--agent=me", ...flags]);
  createInterface(server.stdout).on("line", (line) =>
    page.evaluate(`stdio.onmessage(${line})`).catch(() => assert(page.isClosed())),
  );
  await page.exposeFunction("toServer", (/** @type {unknown} */ message) => {
    server.stdin.write(`${JSON.stringify(message)}\n`);
  });
  await page.goto((await site(t, "<!doctype html><body>")).url);
  await page.evaluate((setup) => void Object.assign(window, setup), {
    tellsTool,
    listsTools,
    passesCalls,
  });
  await page.addScriptTag({ content: host.text });
  return { page, app: page.frameLocator("iframe") };
}

const ONE_BOARD = ["--db=board.db", "--toolsets=team,inspect"];

test("it answers, approves and creates, and follows the host's theme and size", async (t) => {
  const team = await (await new Team(t).serve()).morning();
  const { page, app } = await chat(t, team, ONE_BOARD, { listsTools: true });
  await field(app, "Answer to T-000001").fill("JSON");
  await button(app, "Answer").click();
  await shows(app, "Answered T-000001");
  assert.equal((await team.task("T-000001")).note, "Answer: JSON");

  await button(app, "Answered").waitFor();
  await link(region(app, "Ready to approve"), "Write the parser").click();
  await region(app, "History").waitFor();
  await team.call("reviewer", "note", { task_id: "T-000002", text: "One more thing." });
  await shows(region(app, "News"), "One more thing.");
  await button(app, "I have read this").click();
  await button(app, "Approve").click();
  await shows(app, "Approved T-000002");

  await link(app, "Board").click();
  await link(app, "New task").click();
  await field(app, "Title").fill("From the chat");
  await button(app, "Create task").click();
  await heading(app, "From the chat").waitFor();

  assert.deepEqual(await page.evaluate("bridge.getAppCapabilities().availableDisplayModes"), [
    "inline",
    "fullscreen",
  ]);
  const [, frame] = page.frames();
  await frame.waitForFunction(() => innerHeight === document.body.offsetHeight);
  await page.evaluate("bridge.setHostContext({theme: 'dark'})");
  await frame.waitForFunction(() => getComputedStyle(document.body).color === "rgb(233, 234, 237)");
  await page.evaluate("bridge.teardownResource({})");
  await heading(app, "Disconnected").waitFor();
});

test("the team toolset is enough, even if the host lists no tools", async (t) => {
  const team = await new Team(t).serve();
  await team.passed("Write the parser");
  const { app } = await chat(t, team, ["--db=board.db", "--toolsets=team", "--max-wait=5"]);
  await read(app, "T-000001");
  await region(app, "History").waitFor();
  await team.call("reviewer", "note", { task_id: "T-000001", text: "One more thing." });
  await button(app, "I have read this").click();
  await button(app, "Approve").click();
  await shows(app, "Nothing waits for you");
  assert.equal((await team.task("T-000001")).status, "done");

  await link(app, "Board").click();
  await app.getByRole("searchbox").fill("parser");
  await shows(app, "This connection does not allow that.");
});

test("if the host passes on no calls, it shows the inbox that it was opened with", async (t) => {
  const team = await (await new Team(t).serve()).morning();
  const { app } = await chat(t, team, ONE_BOARD, { passesCalls: false });
  await shows(region(app, "Questions"), "CSV or JSON?");
  await shows(app, "but not act on it");
  assert.equal(await app.locator("a, button, textarea").count(), 0);
});

test("it has the connection's role and boards, whatever the host tells it", async (t) => {
  const boards = ["--board=shop=a.db", "--board=blog=b.db"];
  const team = await new Team(t).serve(...boards);
  await team.passed("Add comments", undefined, { board: "blog" });
  const flags = [...boards, "--toolsets=team", "--role=worker"];

  const told = await chat(t, team, flags, { tellsTool: true });
  await read(told.app, "T-000001");
  assert.deepEqual(await actions(told.app), ["Add note"]);

  const { app } = await chat(t, team, flags);
  await read(app, "T-000001");
  await button(app, "Approve").click();
  await shows(app, "This connection does not allow that.");
  await button(app, "Approve").waitFor({ state: "detached" });
});

test("hostile text is inert there too, and a link goes through the host", async (t) => {
  const [team, bait] = [await new Team(t).serve(), await site(t)];
  await team.passed("Write the parser", hostileText(bait.url));
  const { page, app } = await chat(t, team, ONE_BOARD);
  await read(app, "T-000001");
  await assertInert(app, bait.url);
  await link(region(app, "Report"), `${bait.url}link`).click();
  await page.waitForFunction(() => Reflect.get(window, "opened").length);
  assert.deepEqual(await page.evaluate("opened"), [`${bait.url}link`]);
  assert.equal(bait.requests.length, 0);
});
