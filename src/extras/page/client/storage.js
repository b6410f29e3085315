// Browser storage. A chat's sandbox may forbid it, and values are then kept in memory.

/** @param {() => Storage} area */
function store(area) {
  /** @type {Map<string, string>} */
  const memory = new Map();
  // One origin may serve several servers, each under its own path.
  const prefix = `tackboard:${location.pathname}:`;
  return {
    prefix,
    /** @param {string} key */
    get(key) {
      try {
        return memory.get(key) ?? area().getItem(prefix + key) ?? "";
      } catch {
        return "";
      }
    },
    /** @param {string} key @param {string} value Empty to remove it. */
    set(key, value) {
      try {
        if (value) area().setItem(prefix + key, value);
        else area().removeItem(prefix + key);
        memory.delete(key);
      } catch {
        memory.set(key, value);
      }
    },
    /** Removes every key that starts so. */
    clear(start = "") {
      for (const key of memory.keys()) if (key.startsWith(start)) memory.delete(key);
      try {
        const keys = Object.keys(area()).filter((key) => key.startsWith(prefix + start));
        for (const key of keys) area().removeItem(key);
      } catch {
        // Storage is forbidden, so it holds nothing.
      }
    },
  };
}

/** The token and the last visit. Tabs share it, so that a link to a task works in a new one. */
const account = store(() => localStorage);
/** Unsent text, for this tab only. */
const drafts = store(() => sessionStorage);

/** Drafts and the open task outlast a token, but only for the same person. @param {string} actor */
function forgetOtherPerson(actor) {
  const before = drafts.get("actor") || account.get("actor");
  if (before && before !== actor) forgetPerson();
  for (const place of [drafts, account]) place.set("actor", actor);
}

function forgetPerson() {
  drafts.clear();
  state.failures.clear();
  replaceRoute("#/");
}

/**
 * Another board may now be served at this address, with the same ids. A board has no id of its own,
 * so it is known by when its first task was made.
 * @param {string} board
 */
async function forgetOtherBoard(board) {
  if (!can("list")) return;
  const reply = await call("list", { board, sort: "id", limit: 1 }).catch(() => undefined);
  if (!reply) return;
  const key = `${board}/began`;
  const [before, now] = [drafts.get(key), reply.tasks[0]?.created_at ?? ""];
  if (before && before !== now) {
    drafts.clear(`${board}/`);
    state.failures.clear();
    state.generation++;
  }
  drafts.set(key, now);
}
