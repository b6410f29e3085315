// JSON-RPC to a chat's host, as an MCP App.

/** @type {Map<number, (message: {result?: unknown, error?: ErrorDocument}) => void>} */
const pendingRequests = new Map();
let lastRequestId = 0;

/** @type {Tool | undefined} The tool whose call opened the page, if the host says. */
let openingTool;

/** @param {Fields} message */
function sendToHost(message) {
  // A sandboxed page cannot know its host's origin.
  window.parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
}

/** @param {string} method @param {Fields} params @returns {Promise<any>} */
function requestHost(method, params, signal = AbortSignal.timeout(TIMEOUT_MS)) {
  const id = ++lastRequestId;
  return new Promise((resolve, reject) => {
    pendingRequests.set(id, ({ result, error }) =>
      error ? reject(new Refusal(error)) : resolve(result),
    );
    signal.addEventListener("abort", () => reject(new NoReply()));
    sendToHost({ id, method, params });
  }).finally(() => pendingRequests.delete(id));
}

/** @param {{theme?: string, toolInfo?: {tool: Tool}}} [context] */
function applyHostContext(context) {
  if (context?.theme) document.documentElement.style.colorScheme = context.theme;
  openingTool = context?.toolInfo?.tool ?? openingTool;
}

/** @param {ToolResult} result */
function showSnapshot(result) {
  try {
    update({ snapshot: { data: documentOf(result) } });
  } catch (error) {
    update({ snapshot: { error: /** @type {Error} */ (error) } });
  }
}

/** @param {MessageEvent} event */
function onHostMessage({ source, data }) {
  if (source !== window.parent || data?.jsonrpc !== "2.0") return;
  const { id, method, params } = data;
  if (!method) return pendingRequests.get(id)?.(data);
  if (method === "ui/notifications/host-context-changed") applyHostContext(params);
  if (method === "ui/notifications/tool-result" && state.snapshot) showSnapshot(params);
  if (method === "ui/resource-teardown") {
    update({ connection: "closed" });
    restartPolling();
  }
  if (id === undefined) return;
  const isKnown = method === "ping" || method === "ui/resource-teardown";
  sendToHost(isKnown ? { id, result: {} } : { id, error: { code: -32601, message: "Not found" } });
}

async function connectToHost() {
  addEventListener("message", onHostMessage);
  const { hostContext, hostCapabilities } = await requestHost("ui/initialize", {
    protocolVersion: "2026-01-26",
    appInfo: { name: "tackboard", version: "1" },
    appCapabilities: { availableDisplayModes: ["inline", "fullscreen"] },
  });
  applyHostContext(hostContext);
  if (!hostCapabilities?.serverTools) update({ snapshot: {}, tools: [] });
  sendToHost({ method: "ui/notifications/initialized" });

  const { body } = document;
  new ResizeObserver(() =>
    sendToHost({ method: "ui/notifications/size-changed", params: { height: body.offsetHeight } }),
  ).observe(body);
  // A long chat holds many copies of the page, and only those on screen should poll.
  new IntersectionObserver((entries) => {
    update({ inView: entries.at(-1)?.isIntersecting });
    restartPolling();
  }).observe(body);
}

/** A sandboxed page cannot follow links, so the host opens them. @param {MouseEvent} event */
function followLinkInChat(event) {
  const url = /** @type {Element} */ (event.target).closest("a")?.getAttribute("href");
  if (!url) return;
  event.preventDefault();
  if (url.startsWith("#")) go(url);
  else requestHost("ui/open-link", { url }).catch(() => announce(`Not opened: ${url}`));
}
