// The morning after a real `run`: reading what it landed, and why it stopped or waits.

const assert = require("node:assert/strict");
const { test } = require("node:test");
const { assertAccessible } = require("./support/accessible.cjs");
const {
  button,
  field,
  heading,
  link,
  open,
  region,
  shows,
  visit,
} = require("./support/browser.cjs");
const { Night } = require("./support/night.cjs");
const { Team, printed } = require("./support/team.cjs");

const LINES = Array.from({ length: 300 }, (_, index) => `line ${index + 1}\n`).join("");

test("a large change can be read: its deletion, its rename, and every line of a long file", async (t) => {
  const team = await new Team(t).serve();
  const night = new Night(team, { "before.txt": LINES, "z_test.py": "assert works\n" });
  await night.add(
    "Rework it",
    `git mv before.txt after.txt; sed -i.old 's/^line 150$/    changed, ${"and on ".repeat(20)}/' after.txt
    rm after.txt.old z_test.py
    seq -f 'a line of a long file, and its number is %g' 3000 >long.txt
    for number in $(seq 60); do echo 1 >"a-rather-long-name-for-a-small-file-$number.txt"; done`,
  );
  await night.run("--base=main");
  const page = await open(t, team.link());
  await page.reload();
  await shows(page, "and 60 more");
  const inRow = await page.locator(".file").allTextContents();
  assert.deepEqual(inRow.slice(0, 3), [
    "z_test.pydeleted+0 −1",
    "long.txtadded+3000 −0",
    "after.txtrenamedfrom before.txt+1 −1",
  ]);

  await page.setViewportSize({ width: 360, height: 740 });
  await link(page, "Read T-000001").click();
  await button(page, "Show more files").click();
  await button(page, "Unfold all").click();
  await page.reload();
  await page.locator(".diff").nth(63).waitFor();
  /** @param {string} name */
  const file = (name) => page.locator("details", { has: page.getByText(name, { exact: true }) });
  const renamed = file("after.txt").locator(".diff span");
  const numbers = await renamed.evaluateAll((all) => all.map((line) => line.dataset.line ?? ""));
  assert.equal(numbers.join(), ",147,148,149,150,150,151,152,153");
  const [firstRow, secondRow] = await renamed.nth(5).evaluate((line) => {
    const range = document.createRange();
    range.selectNodeContents(line);
    return [
      ...new Map([...range.getClientRects()].reverse().map(({ x, y }) => [y, x])).values(),
    ].reverse();
  });
  assert(
    secondRow > firstRow + 30,
    `a wrapped line starts at ${secondRow}, and not under its text`,
  );

  await button(page, "Show more of this file").click();
  await page.locator('[data-line="2000"]').waitFor();
  await button(page, "Show more of this file").click();
  await page.locator('[data-line="3000"]').scrollIntoViewIfNeeded();
  assert.match(await page.locator('[data-line="3000"]').innerText(), /its number is 3000\n$/);
  const name = await file("long.txt").locator("summary").boundingBox();
  const masthead = await page.getByRole("banner").boundingBox();
  assert.equal(Math.round(name?.y ?? 0), Math.round(masthead?.height ?? 1), "its name is in view");

  await file("long.txt").locator("summary").click();
  await page.locator('[data-line="3000"]').waitFor({ state: "detached" });
  await assertAccessible(page);
  await button(page, "Fold all").click();
  await page.locator(".diff").first().waitFor({ state: "detached" });
});

test("the night's landed tasks are read in order, and one that is sent back lands again", async (t) => {
  const team = await new Team(t).serve();
  const night = new Night(team, { "old.py": "pass\n" });
  await night.add("First", "git rm old.py");
  await night.add("Second", "echo $try >>tries", { depends_on: ["1"] });
  await night.add("Third", "", { depends_on: ["2"] });
  await night.run();
  const page = await open(t, team.link());
  await page.reload();
  const landed = region(page, "Landed work");
  await heading(landed, "tackboard/run has 3 commits that main lacks").waitFor();
  await shows(landed, "No --check was given");
  assert.deepEqual(await landed.locator(".file").allTextContents(), ["old.pydeleted"]);
  await assertAccessible(page);

  await link(landed, "Read each task").click();
  await button(page, "Unfold all").click();
  await page.reload();
  await shows(page, "1 of 3 that landed");
  await shows(region(page, "Changes"), "-pass");
  assert.match(night.shell(await page.locator(".command code").innerText()), /^-pass$/m);
  await button(page, "Next").click();
  await shows(region(page, "Changes"), "+T-000002");
  await field(page, "Message").fill("Try again.");
  await button(page, "Send back").click();
  await heading(page, "Third").waitFor();
  await button(page, "Next").click();
  await heading(page, "Inbox").waitFor();
  await page.reload();
  await shows(region(page, "Runs that wait for you"), "T-000002");

  await night.run();
  await visit(page, "#/task/T-000002");
  await page.reload();
  await shows(region(page, "Changes"), "+2");
  await visit(page, "#/");
  await heading(landed, "tackboard/run has 4 commits that main lacks").waitFor();
  const [read, merge] = await landed.locator(".command code").allTextContents();
  assert.match(night.shell(read), /^-pass$/m);
  assert.match(night.shell(`${merge}; cat tries`), /1\n2\n$/);
});

test("a run that has stopped says why", async (t) => {
  const team = await new Team(t).serve();
  const night = new Night(team);
  await night.add("First");
  await night.run("--max-runs=1");
  const page = await open(t, team.link());
  await page.reload();
  const waiting = region(page, "Runs that wait for you");
  await shows(waiting, "It reached --max-runs.");

  await night.run("--retry-after=0.05", "--setup=echo 'No such package: left-pad'; exit 1");
  await page.reload();
  await shows(waiting, "Mend that, and then start it again");
  assert.equal(await waiting.locator("pre").textContent(), "No such package: left-pad");
});

test("under a red base no task is at fault, and the page of `run --ui` says when it has ended", async (t) => {
  const team = await new Team(t).serve();
  const night = new Night(team);
  await night.add("First");
  const run = night.start("--ui", "--check=echo 'test_sum failed'; exit 1");
  const page = await open(t, await printed(run.stdout, /http:\S+#token=\S+(?=\n)/));
  await shows(page, "Waits for its base to pass");
  await visit(page, "#/task/T-000001");
  await region(page, "Why it has not landed").waitFor();
  await page.reload();
  await shows(region(page, "Why it has not landed"), "tackboard/run");
  await shows(region(page, "Changes"), "Check fails on the base alone too");
  await visit(page, "#/");
  await shows(region(page, "Runs that wait for you"), "test_sum failed");

  run.kill("SIGINT");
  await shows(page.getByRole("banner"), "The run has ended");
  await shows(page.getByRole("banner"), "tackboard-mcp ui");
  assert.equal(await page.getByText("Waits for its base to pass").count(), 0);
});
