// Chromium, and ways of looking at the page in it.

const assert = require("node:assert/strict");
const { once } = require("node:events");
const { createServer } = require("node:http");
const { after } = require("node:test");
const { chromium } = require("playwright-core");
const { onPath } = require("./team.cjs");

/** @typedef {import("node:test").TestContext} Test */
/** @typedef {import("playwright-core").Page} Page */
/** @typedef {Pick<Page, "getByRole" | "getByText">} Place */

const executablePath = onPath("chromium");
const offline = ["--disable-background-networking", "--disable-component-update", "--disable-sync"];
const browser = chromium.launch({
  executablePath,
  args: [...offline, "--disable-gpu", "--disable-quic", "--no-proxy-server"],
});
after(async () => (await browser).close());

/** A tab of a fresh profile. An uncaught error or a breach of the policy fails the test. @param {Test} t */
async function newTab(t) {
  const context = await (await browser).newContext();
  context.setDefaultTimeout(60_000);
  /** @type {string[]} */
  const faults = [];
  context.on("weberror", (error) => faults.push(String(error.error().stack)));
  context.on("console", (line) => /Policy|Trusted/.test(line.text()) && faults.push(line.text()));
  t.after(async () => {
    await context.close();
    // Thrown here, it would keep later hooks from stopping their servers.
    t.after(() => assert.deepEqual(faults, []));
  });
  return context.newPage();
}

/** A tab whose clock moves only when the test moves it. @param {Test} t */
async function tabWithStoppedClock(t) {
  const page = await newTab(t);
  await page.clock.install();
  await page.clock.pauseAt(Date.now() + 3_600_000);
  return page;
}

/**
 * Holds back the page's calls of some tools, until the function that this returns is called.
 * @param {Page} page @param {(tool: string) => boolean} isHeld
 */
async function holdCalls(page, isHeld) {
  /** @type {PromiseWithResolvers<void>} */
  const { promise: released, resolve } = Promise.withResolvers();
  await page.route("**/mcp", async (route) => {
    if (isHeld(route.request().postDataJSON().params.name)) await released;
    await route.fallback();
  });
  return resolve;
}

/** @param {Test} t @param {string} link @param {string} [route] */
async function open(t, link, route) {
  const page = await newTab(t);
  await page.goto(link);
  await heading(page, "Inbox").waitFor();
  if (route) await visit(page, route);
  return page;
}

/** @param {Page} page @param {string} route */
async function visit(page, route) {
  const address = page.url().replace(/#.*|$/, route);
  if (address !== page.url()) await page.goto(address);
  // The page reads the new address in a task of its own, and then marks the history entry.
  await page.waitForFunction(
    () => history.state && document.querySelector("h1") && !document.querySelector(".loading"),
  );
}

/** A server on loopback that answers everything with `body`. @param {Test} t */
async function site(t, body = "", headers = {}) {
  /** @type {import("node:http").IncomingMessage[]} */
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request);
    response.writeHead(200, { "Content-Type": "text/html", ...headers }).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => server.close().closeAllConnections();
  t.after(close);
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return { url: `http://127.0.0.1:${port}/`, requests, close };
}

/** @param {Parameters<Page["getByRole"]>[0]} role */
const byRole = (role) => (/** @type {Place} */ place, /** @type {string | RegExp} */ name) =>
  place.getByRole(role, { name, exact: true });
const [button, heading, link, region, field] = [
  byRole("button"),
  byRole("heading"),
  byRole("link"),
  byRole("region"),
  byRole("textbox"),
];

/** Waits for a text to appear. @param {Place} place @param {string} text */
const shows = (place, text) => place.getByText(text).first().waitFor();

/** Opens a task from its inbox row. @param {Place} place @param {string} id */
const read = (place, id) => link(place, `Read ${id}`).click();

/** The names of the actions that an open task offers. @param {Place} place */
async function actions(place) {
  await region(place, "Details").waitFor();
  return region(place, "Actions").getByRole("button").allTextContents();
}

/** Waits until the element has the focus. @param {import("playwright-core").Locator} target */
const hasFocus = (target) => target.and(target.page().locator(":focus")).waitFor();

/** Waits until a button can be pressed. @param {import("playwright-core").Locator} target */
const isReady = (target) => target.click({ trial: true });

/** Grows by a tool and a task for each decision that the page sends. @param {Page} page */
function recordWrites(page) {
  /** @type {string[]} */
  const writes = [];
  page.on("request", (request) => {
    const { name, arguments: given } = request.postDataJSON()?.params ?? {};
    if (given?.seen !== undefined) writes.push(`${name} ${given.task_id}`);
  });
  return writes;
}

module.exports = {
  isReady,
  recordWrites,
  hasFocus,
  holdCalls,
  tabWithStoppedClock,
  actions,
  button,
  field,
  heading,
  link,
  newTab,
  open,
  read,
  region,
  shows,
  site,
  visit,
};
