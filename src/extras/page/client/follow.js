// Following the boards: one short tack run a second for each, and none while nobody looks.

const POLL_MS = 1000;
const POLL_PATIENCE_MS = 10_000;
/** A claim goes stale, and an age grows, without any event. */
const REFRESH_MS = 60_000;

/** Ends the wait for the next poll. */
let wake = () => {};

function isWatched() {
  return !document.hidden && state.inView;
}

/** A board that cannot be read is the views' to explain. @param {string} board */
async function newestEvent(board) {
  try {
    return can("changes")
      ? await call("changes", { board, limit: 1 }, POLL_PATIENCE_MS)
      : undefined;
  } catch (error) {
    if (!(error instanceof Refusal) || error.code.startsWith("-")) throw error;
  }
}

async function follow() {
  let shown = "";
  const isOpen = () => !["signed-out", "closed"].includes(state.connection);
  for (;;) {
    const rested = new Promise((resolve) => {
      wake = () => resolve(undefined);
      setTimeout(wake, POLL_MS);
    });
    try {
      if (isWatched() && isOpen()) await poll();
    } catch {
      if (isOpen()) update({ connection: "gone" });
    }
    await rested;
  }

  async function poll() {
    const [connection, token] = [state.connection, credentials.get("token")];
    if (connection !== "live") await discover();
    const ends = await Promise.all(state.boards.map(newestEvent));
    if (state.connection !== connection || credentials.get("token") !== token) return;
    const paused = ends.some((end) => end?.paused);
    const cursors = ends.map((end) => end?.cursor);
    const now = JSON.stringify([cursors, paused, Math.floor(performance.now() / REFRESH_MS)]);
    if (now !== shown || connection !== "live") {
      shown = now;
      update({ connection: "live", paused, revision: state.revision + 1 });
    }
  }
}
