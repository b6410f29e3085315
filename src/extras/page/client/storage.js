// The token and unsent text. A sandbox may forbid storage, and then memory has to do.

/** @param {() => Storage} area */
function store(area) {
  /** @type {Map<string, string>} */
  const memory = new Map();
  // One origin may serve several servers, each under its own path.
  const prefix = `tackboard:${location.pathname}:`;
  return {
    /** @param {string} key */
    get(key) {
      try {
        return memory.get(key) ?? area().getItem(prefix + key) ?? "";
      } catch {
        return "";
      }
    },
    /** @param {string} key @param {string} value */
    set(key, value) {
      try {
        if (value) area().setItem(prefix + key, value);
        else area().removeItem(prefix + key);
        memory.delete(key);
      } catch {
        memory.set(key, value);
      }
    },
  };
}

/** Shared by tabs, so that a link to a task works in a new one. */
const credentials = store(() => localStorage);
const drafts = store(() => sessionStorage);
