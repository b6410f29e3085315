// The state that every view shares.

const { useLayoutEffect, useMemo, useRef, useState } = preactHooks;
const html = htm.bind(preact.h);

/** Over HTTP the page refuses to be framed, so a parent window can only be a chat's host. */
const inChat = window.parent !== window;

/** The page of `run --ui` is served only while that run lasts. */
const endsWithRun = "endsWithRun" in document.body.dataset;

const TOAST_MS = 6000;

const state = {
  /** @type {"connecting" | "live" | "offline" | "signed-out" | "closed"} */
  connection: "connecting",
  /** Why the server last refused to let the page in. */
  signInError: "",
  /** Why the page is offline, if the server has said. */
  offlineBecause: "",
  /** How many calls have waited for longer than they should. */
  lateCalls: 0,
  paused: false,
  /** False while a chat has scrolled the page off the screen. */
  inView: true,
  /** @type {string[] | undefined} Undefined if a chat's host does not list them. */
  tools: undefined,
  /** The longest `wait_s` to ask for. It falls if the server refuses one. */
  maxWait: Infinity,
  /** A board that has no name is "". */
  boards: [""],
  /** Rises when a board turns out to be another than before, which closes every view. */
  generation: 0,
  /** @type {Query<Inbox> | undefined} All there is to show if a chat's host passes on no calls. */
  snapshot: undefined,
  /** Rises whenever what is shown may be out of date, which makes every query load again. */
  revision: 0,
  route: "#/",
  toast: "",
  /** @type {Set<string>} The keys of the writes in flight. */
  writing: new Set(),
  /** @type {Map<string, FailedWrite>} Writes that failed, by key, until dismissed or tried again. */
  failures: new Map(),
};

/** @param {Partial<typeof state>} change */
function update(change = {}) {
  Object.assign(state, change);
  preact.render(preact.h(Shell, null), /** @type {Element} */ (document.getElementById("page")));
}

function hasRunEnded() {
  return endsWithRun && state.connection === "offline" && !state.offlineBecause;
}

function refresh() {
  update({ revision: state.revision + 1 });
}

let toastTimer = 0;

/** @param {string} toast */
function announce(toast) {
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => update({ toast: "" }), TOAST_MS);
  update({ toast });
}
