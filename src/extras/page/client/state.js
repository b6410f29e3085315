// What every view shares.

const { useEffect, useLayoutEffect, useMemo, useRef, useState } = preactHooks;
const html = htm.bind(preact.h);

/** Over HTTP the page refuses framing, so a parent is a chat's host. */
const inChat = window.parent !== window;

const state = {
  /** @type {"connecting" | "live" | "gone" | "signed-out" | "closed"} */
  connection: "connecting",
  /** Why the server last turned the page away. */
  trouble: "",
  paused: false,
  inView: true,
  /** @type {string[] | undefined} Undefined where a host does not tell. */
  tools: undefined,
  boards: [""],
  /** Rises whenever what is shown may be out of date. */
  revision: 0,
  route: "#/",
  toast: "",
};

/** @param {Partial<typeof state>} change */
function update(change) {
  Object.assign(state, change);
  preact.render(preact.h(Shell, null), /** @type {Element} */ (document.getElementById("page")));
}

function refresh() {
  update({ revision: state.revision + 1 });
}

let toastTimer = 0;

/** @param {string} toast */
function announce(toast) {
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => update({ toast: "" }), 6000);
  update({ toast });
}
