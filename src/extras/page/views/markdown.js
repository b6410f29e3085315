// Board text is untrusted. It goes from marked's tokens straight to elements, and is never HTML.

const MAX_NESTING = 16;
/** @type {Record<string, string>} */
const ENTITIES = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: "\u00a0" };

/** @param {{text: string}} props */
function Markdown({ text }) {
  const content = useMemo(() => {
    try {
      return elements(marked.lexer(text, { gfm: true, breaks: true }), 0);
    } catch {
      return html`<p class="literal">${text}</p>`;
    }
  }, [text]);
  return html`<div class="markdown" dir="auto">${content}</div>`;
}

/** For a glimpse of a text, where elements cannot go. @param {string} text */
function withoutMarks(text) {
  const tokens = marked.Lexer.lexInline(text.slice(0, 200));
  return tokens.map((token) => ("text" in token ? token.text : token.raw));
}

/** @param {import("marked").Token[]} tokens @param {number} depth @returns {View[]} */
function elements(tokens, depth) {
  return tokens.map((token) =>
    depth > MAX_NESTING ? token.raw : element(/** @type {MarkdownToken} */ (token), depth),
  );
}

/** @param {MarkdownToken} token @param {number} depth @returns {View} */
function element(token, depth) {
  const inside = (/** @type {{tokens?: import("marked").Token[]}} */ parent) =>
    elements(parent.tokens ?? [], depth + 1);
  switch (token.type) {
    case "space":
      return null;
    case "text":
      if (token.tokens) return inside(token);
      return token.text.replace(/&(amp|lt|gt|quot|apos|nbsp);/g, (_, name) => ENTITIES[name] ?? "");
    case "escape":
      return token.text;
    case "paragraph":
      return html`<p>${inside(token)}</p>`;
    // Not a real heading, so that board text cannot pass for a part of the page.
    case "heading":
      return html`<p class="heading">${inside(token)}</p>`;
    case "strong":
    case "em":
    case "del":
    case "blockquote":
      return preact.h(token.type, null, inside(token));
    case "br":
    case "hr":
      return preact.h(token.type, null);
    case "codespan":
      return html`<code>${token.text}</code>`;
    case "code":
      return html`<pre><code>${token.text}</code></pre>`;
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "list": {
      const items = token.items.map((item) => html`<li>${inside(item)}</li>`);
      return token.ordered ? html`<ol start=${token.start}>${items}</ol>` : html`<ul>${items}</ul>`;
    }
    case "table":
      return html`<div class="scrolls" tabindex="0"><table>
        <thead><tr>${token.header.map((cell) => html`<th>${inside(cell)}</th>`)}</tr></thead>
        <tbody>${token.rows.map(
          (row) => html`<tr>${row.map((cell) => html`<td>${inside(cell)}</td>`)}</tr>`,
        )}</tbody>
      </table></div>`;
    case "link":
      return outwardLink(token, inside(token));
    case "image":
      return outwardLink(token, `Image: ${token.text}`);
    // Raw HTML and link definitions too: nothing that an agent wrote is hidden from the reader.
    default:
      return html`<span class="literal">${token.raw}</span>`;
  }
}

/** Names the host, whatever the label says. @param {{href: string, raw: string, text: string}} link @param {View} label */
function outwardLink({ href, raw, text }, label) {
  const url = URL.canParse(href) && new URL(href);
  if (!url || !["http:", "https:"].includes(url.protocol) || tokenIn(url.href)) return raw;
  const host = text !== href && html` <small>(${url.host})</small>`;
  return html`<a href=${url.href} target="_blank" rel="noopener noreferrer">${label}${host}</a>`;
}
