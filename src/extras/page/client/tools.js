// The server's tools: which there are, and calling one.

const TIMEOUT_MS = 60_000;
/** A chat's host that does not list tools may not say so either. */
const HOST_LIST_TIMEOUT_MS = 3000;

const LATE_AFTER_MS = 5000;

/** @param {string} method @param {Fields} params @param {AbortSignal} signal */
function request(method, params, signal, waitSeconds = 0) {
  return sayIfLate((inChat ? requestHost : requestServer)(method, params, signal), waitSeconds);
}

/** @template T @param {Promise<T>} reply @param {number} waitSeconds How long it was asked to wait. */
function sayIfLate(reply, waitSeconds = 0) {
  let isLate = false;
  const timer = setTimeout(
    () => {
      isLate = true;
      update({ lateCalls: state.lateCalls + 1 });
    },
    waitSeconds * 1000 + LATE_AFTER_MS,
  );
  return reply.finally(() => {
    clearTimeout(timer);
    if (isLate) update({ lateCalls: state.lateCalls - 1 });
  });
}

/** @type {Set<string>} Tools that were refused. Some hosts give no other way to find out. */
const refusedTools = new Set();

/** @param {keyof Replies} tool */
function can(tool) {
  return (state.tools?.includes(tool) ?? true) && !refusedTools.has(tool);
}

/**
 * @template {keyof Replies} Name
 * @param {Name} name @param {Fields} given An empty `board` is left out.
 * @returns {Promise<Replies[Name]>}
 */
async function call(name, given, signal = AbortSignal.timeout(TIMEOUT_MS)) {
  const fields = { ...given, board: given.board || undefined };
  try {
    const params = { name, arguments: JSON.parse(JSON.stringify(fields)) };
    return documentOf(await request("tools/call", params, signal, Number(given.wait_s ?? 0)));
  } catch (error) {
    if (inChat && error instanceof Refusal && error.isToolMissing()) refusedTools.add(name);
    throw error;
  }
}

/** Throws if it is an error. @param {ToolResult} result */
function documentOf({ structuredContent, content = [] }) {
  // Advice for a model may come in a block before or after the document.
  const json = content.find((block) => block.text?.startsWith("{"))?.text;
  const reply = structuredContent ?? (json && JSON.parse(json));
  if (!reply) throw new Refusal({ code: "host", message: content[0]?.text ?? "" });
  if (reply.error) throw new Refusal(reply.error);
  return reply;
}

/** Finds out which tools and boards this connection has. */
async function discover() {
  const timeout = AbortSignal.timeout(inChat ? HOST_LIST_TIMEOUT_MS : TIMEOUT_MS);
  /** @type {Tool[] | undefined} */
  const listed = await request("tools/list", {}, timeout).then(
    (result) => result.tools,
    (error) => (inChat ? undefined : Promise.reject(error)),
  );
  const tools = listed?.map((tool) => tool.name) ?? openingTool?._meta?.["tackboard/tools"];
  const anyTool = listed?.[0] ?? openingTool;
  const boards = anyTool
    ? anyTool.inputSchema.properties?.board?.enum
    : (await call("boards", {}).catch(() => undefined))?.boards.map((board) => board.name);
  update({ tools, boards: boards ?? [""] });
}
