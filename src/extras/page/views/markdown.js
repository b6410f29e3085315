// Board text, shown as it was typed, with the common Markdown blocks styled.
//
// This is not a CommonMark parser on purpose. Agents write paths, commands and diffs without
// backticks, and CommonMark would remove characters from them: `*.o and *.c`, `__pycache__`, `\*`,
// a diff's `+` and `-`. Only marks that cannot be content are hidden here. The text is untrusted,
// so it becomes elements and never HTML.

const FENCE = /^\s*(`{3,})([^`]*)$/;
const HEADING = /^(#{1,6} +)(\S.*)$/;
const LIST_ITEM = /^( *(?:[-*+]|\d{1,9}[.)]) )(.*)$/;
const TABLE_ROW = /^\s*\|.*\|\s*$/;
const TABLE_RULE_CELL = /^:?-+:?$/;
/** A code span, a URL, or bold words. `**` counts only around whole words, so not in `src/**`. */
const INLINE =
  /((?<!`)`[^`\n]+`(?!`)|https?:\/\/[^\s<>"`]+|(?<=^|\s)\*\*[\p{L}\p{N}][^*\n]*(?<![\s/])\*\*(?=[.,:;!?]*(?:\s|$)))/u;

/** @param {{text: string}} props */
function Markdown({ text }) {
  const content = useMemo(() => blocks(text.split(/\r?\n/)), [text]);
  return html`<div class="markdown" dir="auto">${content}</div>`;
}

/** `run` writes one line of its own, and then the output of a check or of git. @param {{text: string}} props */
function RunnerText({ text }) {
  const [first = "", ...output] = text.trimEnd().split(/\r?\n/);
  return html`<div class="markdown">
    <p>${inline(first)}</p>
    ${output.length > 0 && html`<pre>${output.join("\n")}</pre>`}
  </div>`;
}

/** @param {{text: string, by?: string}} props */
function TextBy({ text, by }) {
  return html`<${by?.endsWith("-lander") ? RunnerText : Markdown} text=${text} />`;
}

/** @param {string[]} lines @returns {View[]} */
function blocks(lines) {
  let next = 0;
  /** Takes the next line, and those after it that pass the test. @param {(line: string) => unknown} test */
  const take = (test) => {
    const start = next++;
    while (next < lines.length && test(lines[next] ?? "")) next++;
    return lines.slice(start, next);
  };
  /** @param {string} line */
  const isProse = (line) =>
    line.trim() && ![FENCE, HEADING, LIST_ITEM, TABLE_ROW].some((start) => start.test(line));

  const found = [];
  while (next < lines.length) {
    const line = lines[next] ?? "";
    const [, fence, language] = FENCE.exec(line) ?? [];
    const [, hashes, heading] = HEADING.exec(line) ?? [];
    if (fence) {
      const code = take((line) => line.trim() !== fence).slice(1);
      next++;
      found.push(
        html`<pre>${language && html`<small>${language}</small>`}${code.join("\n")}</pre>`,
      );
    } else if (LIST_ITEM.test(line)) {
      found.push(html`<ul>${take((line) => LIST_ITEM.test(line)).map(listItem)}</ul>`);
    } else if (TABLE_ROW.test(line)) {
      found.push(table(take((line) => TABLE_ROW.test(line))));
    } else if (isProse(line)) {
      found.push(html`<p>${inline(take(isProse).join("\n"))}</p>`);
    } else {
      next++;
      if (!heading) continue;
      // Not a real heading, so that board text cannot look like a part of the page. The `#` stays,
      // because the line may be a comment in a script.
      found.push(
        html`<p class="heading"><span class="marker">${hashes}</span>${inline(heading)}</p>`,
      );
    }
  }
  return found;
}

/** The marker stays as typed, because it may be a diff's sign or an error's number. @param {string} line */
function listItem(line) {
  const [, marker, text = ""] = LIST_ITEM.exec(line) ?? [];
  return html`<li><span class="marker">${marker}</span><span>${inline(text)}</span></li>`;
}

/** Rows of unequal length hold a `|` that is content, so they are shown as typed. @param {string[]} lines */
function table(lines) {
  const cells = (/** @type {string} */ line) => line.split("|").slice(1, -1);
  const [head = [], rule, ...rows] = lines.map((line) => cells(line).map((cell) => cell.trim()));
  const isTable =
    rule?.every((cell) => TABLE_RULE_CELL.test(cell)) &&
    [rule, ...rows].every((row) => row.length === head.length);
  if (!isTable) return html`<pre>${lines.join("\n")}</pre>`;
  return html`<div class="scrolls" tabindex="0"><table>
    <thead><tr>${head.map((cell) => html`<th>${inline(cell)}</th>`)}</tr></thead>
    <tbody>${rows.map((row) => html`<tr>${row.map((cell) => html`<td>${inline(cell)}</td>`)}</tr>`)}</tbody>
  </table></div>`;
}

/** @param {string} text @returns {View[]} */
function inline(text) {
  // `split` puts each match at an odd index.
  return text.split(INLINE).map((part, index) => {
    if (index % 2 === 0) return withWholeIds(part);
    if (part.startsWith("`")) return html`<code>${part.slice(1, -1)}</code>`;
    if (part.startsWith("*")) return html`<strong>${inline(part.slice(2, -2))}</strong>`;
    const address = withoutTrailingPunctuation(part);
    return [externalLink(address), part.slice(address.length)];
  });
}

/** A link's text is always its address. A sign-in link, or one with a user name, stays text. @param {string} address */
function externalLink(address) {
  const url = URL.canParse(address) && new URL(address);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || tokenIn(address)) return address;
  return html`<a href=${url.href} target="_blank" rel="noopener noreferrer">${address}</a>`;
}
