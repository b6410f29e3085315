// Chromium, and ways of looking at the page in it.

const assert = require("node:assert/strict");
const { once } = require("node:events");
const { existsSync } = require("node:fs");
const { createServer } = require("node:http");
const path = require("node:path");
const { after } = require("node:test");
const { chromium } = require("playwright-core");

/** @typedef {import("node:test").TestContext} Test */
/** @typedef {import("playwright-core").Page} Page */
/** @typedef {Pick<Page, "getByRole" | "getByText">} Place */

const executablePath = (process.env.PATH ?? "")
  .split(path.delimiter)
  .map((folder) => path.join(folder, "chromium"))
  .find(existsSync);
assert(executablePath, "chromium is not on PATH; .ci/page.sh installs it");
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
  await page.goto(page.url().replace(/#.*|$/, route));
  await page.waitForFunction(
    () => document.querySelector("h1") && !document.querySelector(".loading"),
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

/** The names of the actions that an open task offers. @param {Place} place */
async function actions(place) {
  await region(place, "Details").waitFor();
  return region(place, "Actions").getByRole("button").allTextContents();
}

module.exports = {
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
};
