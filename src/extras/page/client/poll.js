// Watching the boards for events, with `changes` calls that wait. A hidden page makes no calls.

/** Under the time-outs of most proxies and chat hosts. */
const WAIT_S = 25;
/** For boards that take turns, so that none is left unwatched for long. */
const SHARED_WAIT_S = 2;
/** A browser opens at most six connections to a server, and the views need some too. */
const MAX_WAITING_CALLS = 3;
const MIN_POLL_INTERVAL_MS = 1000;
/** A claim goes stale, and an age grows, without any event. */
const REFRESH_INTERVAL_MS = 120_000;

let polling = new AbortController();

function isVisible() {
  return !document.hidden && state.inView;
}

/** Stops the calls that are waiting, and starts again if there is reason to. */
async function restartPolling() {
  polling.abort();
  const { signal } = (polling = new AbortController());
  if (!isVisible() || state.snapshot || ["signed-out", "closed"].includes(state.connection)) return;
  try {
    await poll(signal);
  } catch (error) {
    if (signal.aborted) return;
    polling.abort();
    if (state.connection === "signed-out") return;
    // The token was revoked while a call waited.
    const isRevoked = error instanceof Refusal && error.code === "adapter_auth_required";
    if (isRevoked && !inChat) return askToSignIn(TOKEN_IS_OVER);
    const offlineBecause = error instanceof Refusal ? error.message : "";
    update({ connection: "offline", offlineBecause });
    const failed = polling;
    await sleep(MIN_POLL_INTERVAL_MS);
    if (polling === failed) restartPolling();
  }
}

/** @param {AbortSignal} signal */
async function poll(signal) {
  if (state.connection !== "live") {
    await checkNewToken();
    await discover();
  }
  /** @type {Map<string, number | undefined>} The newest event of each board that can be read. */
  const cursors = new Map();
  /** @type {Set<string>} */
  const justChanged = new Set();
  let refreshedAt = performance.now();

  /** Whether the board has changed. @param {string} board */
  async function check(board, seconds = 0) {
    const since = cursors.get(board);
    const wait_s = Math.min(seconds, state.maxWait);
    const waiting = since !== undefined && wait_s ? { since, wait_s } : {};
    const reply = await changesOf({ board, limit: 1, ...waiting }, signal);
    signal.throwIfAborted();
    const newest = reply && reply.cursor + reply.more;
    // A board loses no events. A restart between two calls can bring another board with no error.
    if (newest !== undefined && newest < (since ?? 0)) await forgetOtherBoard(board);
    signal.throwIfAborted();
    cursors.set(board, newest);
    const wasPaused = state.paused;
    if (reply) state.paused = Boolean(reply.paused);
    return cursors.get(board) !== since || state.paused !== wasPaused;
  }

  /** @param {string[]} boards They take turns. */
  async function watch(boards) {
    for (;;) {
      for (const board of boards) {
        const interval = sleep(MIN_POLL_INTERVAL_MS);
        // A waiting call does not return for a pause that began in the interval before it. So the
        // call after a change does not wait, and if it finds nothing, the next follows at once.
        const isRecheck = justChanged.delete(board);
        const seconds = boards.length > 1 ? SHARED_WAIT_S : WAIT_S;
        const hasChanged = await check(board, isRecheck ? 0 : seconds);
        if (hasChanged || performance.now() - refreshedAt > REFRESH_INTERVAL_MS) {
          refreshedAt = performance.now();
          refresh();
        }
        if (hasChanged) justChanged.add(board);
        if (hasChanged || !isRecheck) await interval;
      }
    }
  }

  // Before the views load, so that no event falls between their data and these cursors.
  await Promise.all(state.boards.flatMap((board) => [check(board), forgetOtherBoard(board)]));
  signal.throwIfAborted();
  if (state.signInError) announce("That sign-in link no longer works. You are still signed in.");
  update({ connection: "live", signInError: "", revision: state.revision + 1 });
  const lanes = Map.groupBy(state.boards, (_, index) => index % MAX_WAITING_CALLS);
  await Promise.all([...lanes.values()].map(watch));
}

/**
 * Undefined if the board cannot be read, which the views report themselves.
 * @param {Fields} fields @param {AbortSignal} signal
 */
async function changesOf(fields, signal) {
  signal.throwIfAborted();
  try {
    const timeout = AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]);
    return can("changes") ? await call("changes", fields, timeout) : undefined;
  } catch (error) {
    if (!(error instanceof Refusal) || /^-|_busy|_auth_|_cancelled/.test(error.code)) throw error;
    // The server's `--max-wait` may be below ours.
    if (error.details.argument === "wait_s") state.maxWait = Math.floor(Number(fields.wait_s) / 2);
  }
}

/** @param {number} ms */
function sleep(ms) {
  return new Promise((resolve) => setTimeout(resolve, ms));
}
