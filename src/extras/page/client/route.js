// Each view's URL. In a chat there is no address bar, and the route lives in memory.

function currentRoute() {
  const [path = "", query] = state.route.split("?");
  const [, view = "", ...names] = path.split("/");
  const id = (view === "task" && names.pop()) || "";
  const board = names[0] || state.boards[0] || "";
  return { path, view, board, id, search: new URLSearchParams(query).get("q") ?? "" };
}

/** @param {string} view @param {string} board */
function linkTo(view, board, id = "") {
  return ["#", view, state.boards.length > 1 && board, id].filter(Boolean).join("/");
}

/** @param {TaskRef} task */
function linkToTask({ board, id }) {
  return linkTo("task", board, id);
}

/** @param {string} route */
function go(route, { replace = false } = {}) {
  if (!inChat) history[replace ? "replaceState" : "pushState"](null, "", route);
  update({ route });
}

function readAddress() {
  const token = tokenIn(location.hash);
  if (!token) return update({ route: location.hash || "#/" });
  go("#/", { replace: true });
  signIn(token);
}

/** @param {string} link */
function tokenIn(link) {
  return /#token=([!-~]+)/.exec(link)?.[1];
}
