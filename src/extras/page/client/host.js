// JSON-RPC to a chat's host, as an MCP App.

/** @type {Map<number, (message: {result?: unknown, error?: ErrorDocument}) => void>} */
const awaited = new Map();
let lastRequestId = 0;

/** @type {Tool | undefined} The tool that carried the page, if the host says. */
let carrier;

/** @param {Fields} message */
function tellHost(message) {
  // A sandboxed page cannot know its host's origin.
  window.parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
}

/** @param {string} method @param {Fields} params @param {number} patience @returns {Promise<any>} */
function askHost(method, params, patience) {
  const id = ++lastRequestId;
  return new Promise((resolve, reject) => {
    awaited.set(id, ({ result, error }) => (error ? reject(new Refusal(error)) : resolve(result)));
    setTimeout(() => reject(unreachable()), patience);
    tellHost({ id, method, params });
  }).finally(() => awaited.delete(id));
}

/** @param {{theme?: string, toolInfo?: {tool: Tool}}} [context] */
function adoptContext(context) {
  if (context?.theme) document.documentElement.style.colorScheme = context.theme;
  carrier = context?.toolInfo?.tool ?? carrier;
}

/** @param {MessageEvent} event */
function hearHost({ source, data }) {
  if (source !== window.parent || data?.jsonrpc !== "2.0") return;
  const { id, method } = data;
  if (!method) return awaited.get(id)?.(data);
  if (method === "ui/notifications/host-context-changed") adoptContext(data.params);
  if (method === "ui/resource-teardown") update({ connection: "closed" });
  if (id === undefined) return;
  const isKnown = method === "ping" || method === "ui/resource-teardown";
  tellHost(isKnown ? { id, result: {} } : { id, error: { code: -32601, message: "Not found" } });
}

async function greetHost() {
  addEventListener("message", hearHost);
  const greeting = {
    protocolVersion: "2026-01-26",
    appInfo: { name: "tackboard", version: "1" },
    appCapabilities: {},
  };
  adoptContext((await askHost("ui/initialize", greeting, PATIENCE_MS)).hostContext);
  tellHost({ method: "ui/notifications/initialized" });

  const { body } = document;
  new ResizeObserver(() =>
    tellHost({ method: "ui/notifications/size-changed", params: { height: body.offsetHeight } }),
  ).observe(body);
  // A long chat holds many copies of the page, and only those on screen should poll.
  new IntersectionObserver((entries) => {
    update({ inView: entries.at(-1)?.isIntersecting });
    wake();
  }).observe(body);
}

/** A sandbox can follow no link by itself. @param {MouseEvent} event */
function followLinkInChat(event) {
  const url = /** @type {Element} */ (event.target).closest("a")?.getAttribute("href");
  if (!url) return;
  event.preventDefault();
  if (url.startsWith("#")) go(url);
  else askHost("ui/open-link", { url }, PATIENCE_MS).catch(() => announce(`Not opened: ${url}`));
}
