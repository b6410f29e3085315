// `cargo run --example demo -- --ui`.

const assert = require("node:assert/strict");
const { spawn } = require("node:child_process");
const { once } = require("node:events");
const { test } = require("node:test");
const { link, open, region } = require("./support/browser.cjs");
const { printed } = require("./support/team.cjs");

test("the demo fills the inbox, its agents work on, and Enter stops it", async (t) => {
  const words = ["run", "--quiet", "--example=demo", "--", "--ui"];
  const demo = spawn("cargo", words, { cwd: __dirname, stdio: ["pipe", "pipe", "inherit"] });
  t.after(() => demo.stdin.end());
  const page = await open(t, await printed(demo.stdout, /http:\S+(?=\n)/));
  for (const section of [
    "Questions",
    "Ready to approve",
    "Not yet reviewed",
    "Stale",
    "Filed by agents",
  ]) {
    await region(page, section).waitFor();
  }
  await link(region(page, "Not yet reviewed"), "Rate-limit the public API")
    .or(link(region(page, "Ready to approve"), "Rate-limit the public API"))
    .waitFor();
  demo.stdin.write("\n");
  assert.deepEqual(await once(demo, "exit"), [0, null]);
});
