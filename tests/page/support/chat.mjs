// A chat's side of an MCP App: the official client and bridge, bundled for the browser.

import { Client } from "@modelcontextprotocol/client";
import * as apps from "@modelcontextprotocol/ext-apps/app-bridge";

/** What the MCP Apps specification has a host allow by default. */
const POLICY =
  "default-src 'none'; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'; " +
  "img-src 'self' data:; connect-src 'none'";

/** @typedef {{toServer(message: unknown): Promise<void>, tellsTool: boolean, listsTools: boolean, passesCalls: boolean}} Setup */
const setup = /** @type {Setup} */ (/** @type {unknown} */ (window));

/** @type {import("@modelcontextprotocol/client").Transport} */
const stdio = {
  start: async () => {},
  close: async () => {},
  send: (line) => setup.toServer(line),
};
const extensions = { "io.modelcontextprotocol/ui": { mimeTypes: [apps.RESOURCE_MIME_TYPE] } };
const identity = { name: "chat", version: "0" };
const client = new Client(identity, { capabilities: { extensions } });
/** @type {string[]} */
const opened = [];
Object.assign(window, { stdio, opened });

async function show() {
  await client.connect(stdio);
  const { tools } = await client.listTools();
  const [tool] = tools.filter((tool) => apps.getToolUiResourceUri(tool));
  const { contents } = await client.readResource({ uri: apps.getToolUiResourceUri(tool) ?? "" });

  const frame = document.body.appendChild(document.createElement("iframe"));
  frame.sandbox.add("allow-scripts");
  frame.setAttribute("csp", POLICY);
  frame.width = "700";
  const hostContext = setup.tellsTool ? { toolInfo: { tool } } : {};
  const offers = { ...(setup.passesCalls && { serverTools: {} }), openLinks: {} };
  const bridge = new apps.AppBridge(setup.passesCalls ? client : null, identity, offers, {
    hostContext,
  });
  Object.assign(window, { bridge });
  if (setup.listsTools) bridge.setRequestHandler("tools/list", () => client.listTools());
  bridge.onsizechange = ({ height }) => (frame.height = String(height));
  bridge.onopenlink = async ({ url }) => (opened.push(url), {});
  bridge.oninitialized = async () => {
    await bridge.sendToolInput({ arguments: {} });
    await bridge.sendToolResult(await client.callTool({ name: tool.name }));
  };
  const view = /** @type {Window} */ (frame.contentWindow);
  await bridge.connect(new apps.PostMessageTransport(view, view));
  frame.srcdoc = "text" in contents[0] ? contents[0].text : "";
}

show();
