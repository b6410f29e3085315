// No word is lost or changed, whether an agent's or the person's.

const assert = require("node:assert/strict");
const { test } = require("node:test");
const { button, field, open, read, region, shows } = require("./support/browser.cjs");
const { Team } = require("./support/team.cjs");

const UNCHANGED = [
  "rm build/*.o and src/*.c; ls src/**/a b/** **/*.js and lib/**",
  "__pycache__ and _private_ and __init__.py",
  "2*3*4 and 2**3**4, f(*args, **kwargs)",
  "5~10 to 20~30, ~~a~~",
  String.raw`C:\new\*.txt \\host\share \_ &amp; &lt;`,
  "- removed\n+ added\n* starred\n404. not found\n404. again\n- [x] done",
  "> out.txt\n>= 5\n---\n===\n***\n~~~\n#12 #!/bin/sh\n# rm -rf build",
  '[label](https://example.com/a_(b) "title") ![alt](a.png)\n[ref]: target',
  "| test | result |\n|---|---|\n| a | ok | FAILED 3 tests |",
];

test("text is shown as typed, and its blocks are styled", async (t) => {
  const team = await new Team(t).serve();
  // A seeded mix of marks, less those that are hidden where they style something.
  const marks = [..."*_~\\[]()<>&;!-+=:/. \n1a", "**", "__", "- ", "1. ", "> ", "#", "|"];
  let seed = 1;
  const mark = () => marks[(seed = (seed * 48_271) % 2_147_483_647) % marks.length];
  const mixed = Array.from({ length: 20_000 }, mark)
    .join("")
    .replace(/(?<=^|\s)(\*\*(?=\w)|\|)/g, "x$1");
  const description = [...UNCHANGED, mixed].join("\n\n");
  const report =
    "## Done\n\n- **Fast** now\n- `a*b`\n\n| a | b |\n|---|--:|\n| 1 | 2 |\n\n```sh\n# **x**\n```";
  await team.handedIn("Marks", report, { description });
  const page = await open(t, team.link(), "#/task/T-000001");
  const shown = await region(page, "Description").locator(".markdown").innerText();
  assert.equal(shown.replace(/\s/g, ""), description.replace(/\s/g, ""));
  const styled = region(page, "Report").locator(".heading, strong, code, th, td, pre");
  assert.deepEqual(await styled.allTextContents(), [
    "## Done",
    "Fast",
    "a*b",
    "a",
    "b",
    "1",
    "2",
    "sh# **x**",
  ]);
});

test("a row has an answer box exactly when it shows all that was said", async (t) => {
  const team = await new Team(t).serve();
  const long = `${"Many words. ".repeat(160)}DO NOT DEPLOY`;
  const crowded = await team.asked("With many notes", "Deploy?");
  for (const text of ["Not on Fridays.", "Two", "Three", "Four", "Five", "Six"]) {
    await team.call("reviewer", "note", { ...crowded, text });
  }
  const noted = await team.asked("With a long note", "Deploy?");
  await team.call("reviewer", "note", { ...noted, text: `${long} 2…` });
  for (const number of [3, 4]) await team.asked(`Question ${number}`, `${long} ${number}…`);
  const page = await open(t, team.link());
  for (const number of [2, 3, 4]) {
    await shows(page, `DO NOT DEPLOY ${number}…`);
    await field(page, `Answer to T-00000${number}`).waitFor();
  }
  await shows(page, "This is not all of it.");
  assert.equal(await field(page, "Answer to T-000001").count(), 0);
  await read(page, "T-000001");
  await shows(region(page, "Notes"), "Not on Fridays.");
});

test("with 31 rows waiting, every question is whole and can be answered", async (t) => {
  const team = await new Team(t).serve();
  for (let number = 1; number <= 31; number++) {
    await team.asked(`Question ${number}`, `${"Many words. ".repeat(22)}Well?`);
  }
  const page = await open(t, team.link());
  await button(region(page, "Questions"), "Show more").click();
  await field(page, "Answer to T-000031").waitFor();
  assert.equal(await page.getByRole("textbox").count(), 31);
  assert.equal(await page.getByText("Many words. Well?").count(), 31);
});

test("a filed task is accepted from its row only if the row shows all of it", async (t) => {
  const team = await new Team(t).serve();
  await team.call("worker", "create", { title: "Short", description: "Tidy up.\n\nDROP IT ALL" });
  await team.call("worker", "create", { title: "Long", description: "Words. ".repeat(2000) });
  const page = await open(t, team.link());
  await shows(page, "DROP IT ALL");
  assert.equal(await button(page, "Accept").count(), 1);
  await read(page, "T-000002");
  await button(page, "Accept").click();
  await shows(page, "Accepted T-000002");
});

test("a text that is too long is refused before anything changes, and is kept", async (t) => {
  const team = await new Team(t).serve();
  await team.passed("Write the parser");
  const page = await open(t, team.link(), "#/task/T-000001");
  await shows(page, "0 of 2,000 bytes");
  const tooLong = "é".repeat(1001);
  await field(page, "Message").fill(tooLong);
  await button(page, "Approve").click();
  await shows(page, "The message is too long: 2,002 of 2,000 bytes.");
  assert.equal(await field(page, "Message").inputValue(), tooLong);
  assert.equal((await team.task("T-000001")).status, "review");
  await field(page, "Message").fill(tooLong.slice(1));
  await button(page, "Send back").click();
  await shows(page, "Sent back T-000001");
});

test("a task with 2,000 notes of 2 KB opens, and its history is paged", async (t) => {
  const team = await new Team(t).serve();
  await team.passed("Write the parser");
  team.python("tests/page/many-notes.py", "T-000001", "2000");
  const page = await open(t, team.link(), "#/task/T-000001");
  await shows(region(page, "Report"), "It works.");
  await shows(region(page, "Notes"), "Note 2000.");
  await shows(region(page, "Notes"), "older notes are in the history");
  assert.equal(await page.getByText("Note 1980.").count(), 0);
  await button(page, "Show older").click();
  await shows(region(page, "History"), "Note 1980.");
});
