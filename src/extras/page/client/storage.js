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
    clear() {
      memory.clear();
      try {
        for (const key of Object.keys(area())) if (key.startsWith(prefix)) area().removeItem(key);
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
