// The ways in, and which boards each shows.

const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { test } = require("node:test");
const { default: readQrCode } = require("jsqr");
const {
  actions,
  button,
  field,
  heading,
  link,
  newTab,
  open,
  region,
  shows,
  site,
  visit,
} = require("./support/browser.cjs");
const { Team, printed } = require("./support/team.cjs");

test("the link that `ui` prints signs in as the owner, in every tab", async (t) => {
  const team = await new Team(t).serve();
  await team.passed("Write the parser");
  const signIn = await printed(
    team.start(["ui", "--db=board.db", "--agent=me"]).stdout,
    /\S+(?=\n)/,
  );
  const page = await open(t, signIn);
  assert.equal(new URL(page.url()).hash, "#/");
  const cdp = await page.context().newCDPSession(page);
  const { entries } = await cdp.send("Page.getNavigationHistory");
  assert(!entries.some((entry) => entry.url.includes("token")));

  const second = await page.context().newPage();
  await second.goto(signIn.replace(/#.*/, "#/task/T-000001"));
  await button(second, "Approve").click();
  await shows(second, "Approved T-000001");
  assert.equal((await team.call("owner", "history")).items[0].actor, "me");
  await button(second, "Sign out").click();
  await heading(page, "Sign in").waitFor();
  assert.doesNotMatch(await page.evaluate("JSON.stringify(localStorage)"), /tbm_/);
});

test("an agent's link asks for a token, then shows its task and changes nothing", async (t) => {
  const team = await new Team(t).serve("--link-base=https://board.example.com");
  await team.passed("Write the parser");
  const [{ url, seen }] = (await team.call("worker", "inbox")).passed;
  const page = await newTab(t);
  await page.goto(team.url + new URL(url).hash);
  await page.getByLabel("Token or link").fill("not-a-token");
  await page.keyboard.press("Enter");
  await shows(page, "is not known here");
  await page.getByLabel("Token or link").fill(team.link());
  await page.keyboard.press("Enter");
  await heading(page, "Write the parser").waitFor();
  assert.equal((await team.call("worker", "changes")).cursor, seen);
});

test("a sign-in link leads on to the task that was being opened, even in a new tab", async (t) => {
  const team = await new Team(t).serve();
  await team.passed("Write the parser");
  const page = await newTab(t);
  await page.goto(`${team.url}#/task/T-000001`);
  await heading(page, "Sign in").waitFor();
  const second = await page.context().newPage();
  await second.goto(`${team.link()}).`);
  for (const tab of [second, page]) await heading(tab, "Write the parser").waitFor();
});

test("a revoked link and a missing token file sign nobody out", async (t) => {
  const team = await new Team(t).serve();
  const page = await open(t, team.link());
  await page.goto(`${team.url}#token=tbm_revoked`);
  await shows(page, "You are still signed in.");

  fs.renameSync(team.file("tokens.json"), team.file("moved.json"));
  await page.reload();
  await shows(page, "token file is empty or unreadable");
  fs.renameSync(team.file("moved.json"), team.file("tokens.json"));
  await shows(page.getByRole("banner"), "owner-1");
});

test("drafts and the open task are not left for the next person", async (t) => {
  const team = await new Team(t).serve();
  await team.asked("Choose a format", "CSV or JSON?");
  const page = await open(t, team.link());
  await field(page, "Answer to T-000001").fill("Private");
  await visit(page, "#/task/T-000001");
  await page.goto(team.link("worker"));
  await shows(page.getByRole("banner"), "worker-1");
  await heading(page, "Inbox").waitFor();
  await visit(page, "#/task/T-000001");
  assert.equal(await field(page, "Message").inputValue(), "");
  await field(page, "Message").fill("Private");

  const second = await page.context().newPage();
  await second.goto(team.url);
  await button(second, "Sign out").click();
  await heading(page, "Sign in").waitFor();
  assert.equal(await page.evaluate("sessionStorage.length"), 0);
  await page.goto(team.link());
  await heading(page, "Inbox").waitFor();
});

test("the QR code of a new token scans, and signs in", async (t) => {
  const team = await new Team(t).serve();
  const output = team.token("reviewer", "--link", `--link-base=${team.url}`);
  // As a dark terminal draws it: a character is 4 by 8 pixels, and its blocks are light.
  const lines = output.split("\n").slice(2);
  const [width, height] = [lines[0].length * 4, lines.length * 8];
  const pixels = Uint32Array.from({ length: width * height }, (_, at) => {
    const [x, y] = [at % width, Math.floor(at / width)];
    return (y % 8 < 4 ? "█▀" : "█▄").includes(lines[y >> 3][x >> 2]) ? 0xffffffff : 0;
  });
  const scanned = readQrCode(new Uint8ClampedArray(pixels.buffer), width, height);
  assert(scanned, output);
  await shows((await open(t, scanned.data)).getByRole("banner"), "reviewer-1");
});

test("with --no-auth there is no sign-in", async (t) => {
  const team = await new Team(t).serve("--no-auth", "--agent=me");
  const page = await open(t, team.url, "#/board");
  await shows(page, "No tasks yet");
  assert.equal(await button(page, "Sign out").count(), 0);
});

test("behind the proxy in the docs, the token reaches no URL, log or referrer", async (t) => {
  const team = await new Team(t).serve("--audit-log=audit.jsonl");
  await team.asked("Choose a format", "CSV or JSON?");
  const spare = await site(t);
  spare.close();
  const docs = fs.readFileSync(path.join(__dirname, "../../docs/page.md"), "utf8");
  const location = /```nginx([^`]+)/.exec(docs)?.[1].replace("http://127.0.0.1:8700/", team.url);
  const logging = `log_format all '$request $status "$http_referer"'; access_log access.log all;`;
  fs.writeFileSync(
    team.file("nginx.conf"),
    `daemon off; master_process off; pid nginx.pid; error_log stderr debug; events {}
     http { ${logging} error_log stderr; server { listen ${new URL(spare.url).host}; ${location} } }`,
  );
  const nginx = team.start(
    ["-e", "stderr", "-p", team.folder, "-c", "nginx.conf"],
    "/usr/sbin/nginx",
  );
  await printed(nginx.stderr, /\[notice\]|epoll add/);

  const token = team.token("owner");
  const page = await open(t, `${spare.url}tack#token=${token}`);
  await field(page, "Answer to T-000001").fill("JSON");
  await button(page, "Answer").click();
  await shows(page, "Nothing waits for you");
  await page.close();
  const [access, audit] = ["access.log", "audit.jsonl"].map((name) =>
    fs.readFileSync(team.file(name), "utf8"),
  );
  assert.match(access, /^POST \/tack\/mcp HTTP\/1.1 200 "-"$/m);
  assert.doesNotMatch(access, /\?|"http/);
  assert.match(audit, /"answer"/);
  assert(![access, audit, team.stderr].join().includes(token));
});

test("it covers the boards that a token may see, and tells of no other", async (t) => {
  const team = await new Team(t).serve("--board=shop=a.db", "--board=blog=b.db", "--board=lost=no");
  await team.passed("Add a basket", undefined, { board: "shop" });
  await team.passed("Add comments", undefined, { board: "blog" });
  const page = await open(t, team.link());
  await heading(page, "Ready to approve 2").waitFor();
  await shows(page, "lost cannot be read");
  await team.asked("Pick a font", "Serif?", { board: "blog" });
  await shows(region(page, "Questions"), "Serif?");

  await link(region(page, "Ready to approve"), "Add comments").click();
  assert.equal(new URL(page.url()).hash, "#/task/blog/T-000001");
  await button(page, "Approve").click();
  await shows(page, "Approved");
  assert.equal((await team.task("T-000001", { board: "blog" })).status, "done");
  assert.equal((await team.task("T-000001", { board: "shop" })).status, "review");
  await link(page, "Board").click();
  await page.getByRole("searchbox").fill("font");
  await heading(page, "No task on shop matches").waitFor();
  await link(page, "blog").click();
  await heading(page, "Matches on blog 1").waitFor();

  await visit(page, "#/task/T-000001");
  await heading(page, "Which board is T-000001 on?").waitFor();
  await shows(page, "blog Add comments");
  assert.equal(await button(page, "Approve").count(), 0);
  await link(page, "shop").click();
  await heading(page, "Add a basket").waitFor();

  const confined = await open(t, team.link("owner", "--boards=blog"));
  for (const route of ["#/", "#/board", "#/new", "#/task/blog/T-000002"]) {
    await visit(confined, route);
    assert.doesNotMatch(await confined.locator("#page").innerHTML(), /shop|lost|basket/);
  }
  assert((await actions(confined)).includes("Answer"));
  assert.equal(await link(confined, "Board").getAttribute("href"), "#/board/blog");
  await visit(confined, "#/task/T-000002");
  assert.equal(new URL(confined.url()).hash, "#/task/blog/T-000002");
  await visit(confined, "#/task/shop/T-000001");
  await shows(confined, "you have none of that name here");
});
