// The server's tools: which there are, and calling one.

const PATIENCE_MS = 60_000;
const ask = inChat ? askHost : askServer;

class Refusal extends Error {
  /** @param {ErrorDocument} error */
  constructor({ code, message, details }) {
    super(message);
    this.code = String(code);
    this.details = details ?? {};
  }
}

function unreachable() {
  return new Error("The server did not answer.");
}

/** @type {Set<string>} Where there is no list of tools, a refusal is the only way to learn. */
const withheld = new Set();

/** @param {string} tool */
function can(tool) {
  return (state.tools?.includes(tool) ?? true) && !withheld.has(tool);
}

/**
 * @template {keyof Replies} Name
 * @param {Name} name @param {Fields} given Empty values are left out.
 * @returns {Promise<Replies[Name]>}
 */
async function call(name, given, patience = PATIENCE_MS) {
  const fields = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== ""));
  try {
    const result = await ask("tools/call", { name, arguments: fields }, patience);
    const reply = result.structuredContent ?? documentIn(result.content);
    if (result.isError || reply.error) throw new Refusal(reply.error);
    return reply;
  } catch (error) {
    const isWithheld =
      error instanceof Refusal &&
      (error.code === "-32602" || ["tools", "read_only"].includes(error.details.rule ?? ""));
    if (inChat && isWithheld) withheld.add(name);
    throw error;
  }
}

/** Advice for a model may stand before or after it. @param {{text?: string}[]} blocks */
function documentIn(blocks) {
  const text = blocks.find((block) => block.text?.startsWith("{"))?.text;
  return text ? JSON.parse(text) : { error: { code: "host", message: blocks[0]?.text } };
}

/**
 * Undefined if this connection does not have the tool.
 * @template {keyof Replies} Name
 * @param {Name} name @param {Fields} given
 */
async function callIfOffered(name, given) {
  try {
    return can(name) ? await call(name, given) : undefined;
  } catch (error) {
    if (can(name)) throw error;
  }
}

async function discover() {
  /** @type {Tool[] | undefined} */
  const listed = await ask("tools/list", {}, inChat ? 3000 : PATIENCE_MS).then(
    (result) => result.tools,
    (error) => (inChat ? undefined : Promise.reject(error)),
  );
  const tools = listed?.map((tool) => tool.name) ?? carrier?._meta?.["tackboard/tools"];
  const sample = listed?.[0] ?? carrier;
  const boards = sample
    ? sample.inputSchema.properties?.board?.enum
    : (await call("boards", {}).catch(() => undefined))?.boards.map((board) => board.name);
  update({ tools, boards: boards ?? [""] });
}
