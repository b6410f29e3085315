// Each view's URL, and what Back restores. A chat has no address bar, so there the route is only
// kept in memory.

/** @type {Map<string, Record<string, number>>} Scroll position and list lengths, by history entry. */
const savedViews = new Map();
/** @type {Record<string, number>} */
let savedView = {};
/** Where Back should scroll to, once enough has loaded. */
let pendingScroll = 0;

function currentRoute() {
  const [typed = "", query] = state.route.split("?");
  const path = withoutTrailingPunctuation(decoded(typed)).replace(/\/+$/, "");
  const [, view = "", ...names] = path.split("/");
  const id = (view === "task" && names.pop()) || "";
  const search = new URLSearchParams(query).get("q") ?? "";
  return { path, view, board: names[0] ?? "", id, search };
}

/** @param {string} text */
function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** A link in a sentence is often copied with what follows it. @param {string} link */
function withoutTrailingPunctuation(link) {
  const closers = `.,;:!?'"’”»\`*>] \t\n\u00a0${link.includes("(") ? "" : ")"}`;
  let end = link.length;
  while (end > 0 && closers.includes(link.charAt(end - 1))) end--;
  return link.slice(0, end);
}

/** @param {string} view @param {string} board */
function linkTo(view, board, id = "") {
  return ["#", view, board, id].filter(Boolean).join("/");
}

/** @param {TaskRef} task */
function linkToTask({ board, id }) {
  return linkTo("task", board, id);
}

/** Opens a route as a link does. @param {string} route */
function go(route) {
  if (!inChat) history.pushState(null, "", route);
  enter(route);
}

/** Changes the address, but not the history entry or the scroll position. @param {string} route */
function replaceRoute(route) {
  if (!inChat) history.replaceState(history.state, "", route);
  update({ route });
}

/** @param {string} route */
function enter(route) {
  // An entry that has a key was visited before, so this is Back or Forward.
  const key = (!inChat && history.state) || String(Math.random());
  if (!inChat) history.replaceState(key, "", route);
  savedView.scroll = pendingScroll || scrollY;
  savedView = savedViews.get(key) ?? {};
  savedViews.set(key, savedView);
  pendingScroll = savedView.scroll ?? 0;
  update({ route });
  scrollTo(0, 0);
  restoreScroll();
}

/** Runs whenever data arrives, because the view may still have been too short. */
function restoreScroll() {
  if (!pendingScroll) return;
  scrollTo(0, pendingScroll);
  if (Math.abs(scrollY - pendingScroll) < 1) pendingScroll = 0;
}

function keepViewOverReload() {
  const { key, view } = JSON.parse(drafts.get("view") || "{}");
  if (key) savedViews.set(key, view);
  addEventListener("pagehide", () => {
    const view = { ...savedView, scroll: pendingScroll || scrollY };
    drafts.set("view", JSON.stringify({ key: history.state, view }));
  });
}

function readAddress() {
  const token = tokenIn(location.hash);
  if (!token) return enter(location.hash || "#/");
  enter(account.get("route") || state.route);
  signIn(token);
}

/** @param {string} link */
function tokenIn(link) {
  return /#token=([\w-]+)/.exec(link)?.[1];
}
