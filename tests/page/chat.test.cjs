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
async function chat(t, team, flags, { tellsTool = false, listsTools = false } = {}) {
  const page = await newTab(t);
  const server = team.start(["--agent=me", ...flags]);
  createInterface(server.stdout).on("line", (line) =>
    page.evaluate(`stdio.onmessage(${line})`).catch(() => assert(page.isClosed())),
  );
  await page.exposeFunction("toServer", (/** @type {unknown} */ message) => {
    server.stdin.write(`${JSON.stringify(message)}\n`);
  });
  await page.goto((await site(t, "<!doctype html><body>")).url);
  await page.evaluate((setup) => void Object.assign(window, setup), { tellsTool, listsTools });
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

  await link(app, "Write the parser").click();
  await region(app, "History").waitFor();
  await team.call("reviewer", "note", { task_id: "T-000002", text: "One more thing." });
  await shows(region(app, "News"), "One more thing.");
  await button(app, "I have read this").click();
  await button(app, "Approve").click();
  await shows(region(app, "History"), "me completed it");

  await link(app, "Board").click();
  await link(app, "New task").click();
  await field(app, "Title").fill("From the chat");
  await field(app, "Title").press("Enter");
  await heading(app, "From the chat").waitFor();

  const [, frame] = page.frames();
  await frame.waitForFunction(() => innerHeight === document.body.offsetHeight);
  await page.evaluate("bridge.setHostContext({theme: 'dark'})");
  await frame.waitForFunction(() => getComputedStyle(document.body).color === "rgb(233, 234, 237)");
  await page.evaluate("bridge.teardownResource({})");
  await heading(app, "Disconnected").waitFor();
});

test("with no history and no list of tools, it approves only what it has shown", async (t) => {
  const team = await new Team(t).serve();
  const target = await team.passed("Write the parser");
  // More than `show` gives, and more than one refusal does.
  const notes = Array.from({ length: 20 }, (_, index) => `Remark ${index + 1}.`);
  for (const text of notes) await team.call("reviewer", "note", { ...target, text });
  const { app } = await chat(t, team, ["--db=board.db", "--toolsets=team"]);
  await link(app, "Write the parser").click();
  await button(app, "Read history to approve").click();
  await shows(region(app, "News"), "Remark 1.");
  await shows(region(app, "News"), "It works.");
  await button(app, "I have read this").click();
  await button(app, "Approve").click();
  await shows(region(app, "News"), "Remark 20.");
  assert.equal((await team.task("T-000001")).status, "review");
  await button(app, "I have read this").click();
  await button(app, "Approve").click();
  await shows(app, "Approved T-000001");
  assert.equal((await team.task("T-000001")).status, "done");

  await link(app, "Board").click();
  await app.getByRole("searchbox").fill("parser");
  await shows(app, "It needs the inspect toolset.");
});

test("it has the connection's role and boards, whatever the host tells it", async (t) => {
  const boards = ["--board=shop=a.db", "--board=blog=b.db"];
  const team = await new Team(t).serve(...boards);
  await team.passed("Add comments", undefined, { board: "blog" });
  const flags = [...boards, "--toolsets=team", "--role=worker"];

  const told = await chat(t, team, flags, { tellsTool: true });
  await link(told.app, "Add comments").click();
  assert.deepEqual(await actions(told.app), ["Add note"]);

  const { app } = await chat(t, team, flags);
  await link(app, "Add comments").click();
  await button(app, "Read history to approve").click();
  await shows(app, "Denied to role `worker`");
  assert.deepEqual(await actions(app), ["Send back", "Add note", "Cancel task"]);
});

test("hostile text is inert there too, and a link goes through the host", async (t) => {
  const [team, bait] = [await new Team(t).serve(), await site(t)];
  await team.passed("Write the parser", hostileText(bait.url));
  const { page, app } = await chat(t, team, ONE_BOARD);
  await link(app, "Write the parser").click();
  await assertInert(app, bait.url);
  await link(region(app, "Report"), /the bank/).click();
  await page.waitForFunction(() => Reflect.get(window, "opened").length);
  assert.deepEqual(await page.evaluate("opened"), [`${bait.url}link`]);
  assert.equal(bait.requests.length, 0);
});
