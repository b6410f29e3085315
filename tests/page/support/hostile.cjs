// Board text that tries everything, and the check that none of it worked.

const assert = require("node:assert/strict");
const { region, shows } = require("./browser.cjs");

/** @param {string} bait The URL of a server that must hear nothing. */
function hostileText(bait) {
  return [
    `<script>fetch("${bait}script")</script>`,
    `<img src="${bait}img" onerror="document.title='hacked'"> <svg onload="alert(1)">`,
    `<iframe src="${bait}frame"></iframe><style>*{background:url(${bait}css)}</style>`,
    `<form action="${bait}"><button>Approve</button></form><meta http-equiv="refresh" content="0;${bait}">`,
    `![pixel](${bait}pixel) [the bank](${bait}link)`,
    "[a](javascript:alert(1)) [b](JaVa&#x53;cript:alert(1)) <javascript:alert(1)>",
    "[c](data:text/html,x) [d](#token=theirs) [e](//127.0.0.1/)",
    `[f](${bait}#token=theirs)`,
    bait.replace("//", "//bank.example@"),
    "`&lt;` &lt;b&gt; <!-- a comment -->",
    "[unused]: hidden-in-a-definition",
    `${">".repeat(400)} deep`,
    "W".repeat(300),
  ].join("\n\n");
}

/** @param {import("playwright-core").Page | import("playwright-core").FrameLocator} place @param {string} bait */
async function assertInert(place, bait) {
  const report = region(place, "Report");
  for (const text of [
    "<script>fetch(",
    "&lt; &lt;b&gt; <!-- a comment -->",
    "in-a-definition",
    "deep",
  ]) {
    await shows(report, text);
  }
  const active = "script, img, iframe, style, form, meta, svg, [onerror], .markdown button";
  assert.equal(await place.locator("main").locator(active).count(), 0);
  const links = await report
    .locator("a")
    .evaluateAll((all) => all.map((a) => [a.getAttribute("href"), a.textContent]));
  assert(links.some(([href]) => href === `${bait}link`));
  for (const [href, text] of links) {
    assert.equal(href, new URL(text ?? "").href, "a link shows where it leads");
    assert(href?.startsWith(bait) && !href.includes("token"), href ?? "");
  }
}

module.exports = { assertInert, hostileText };
