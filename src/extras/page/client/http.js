// JSON-RPC to the server that served the page, and signing in to it.

const TOKEN_IS_OVER = "Your token has expired, was revoked or is not known here.";

/** A token from a link or the form. It replaces the stored one only once the server accepts it. */
let newToken = "";

/** @param {string} method @param {Fields} params @param {AbortSignal} signal @param {string} token */
async function post(method, params, signal, token) {
  const response = await fetch("mcp", {
    method: "POST",
    headers: {
      Accept: "application/json",
      "Content-Type": "application/json",
      ...(token && { Authorization: `Bearer ${token}` }),
    },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
    signal,
  }).catch(() => undefined);
  const reply = await response?.json().catch(() => undefined);
  if (!reply?.result && !reply?.error) throw new NoReply();
  const signInError =
    response?.status === 401
      ? token && TOKEN_IS_OVER
      : response?.status === 403
        ? String(reply.error.message)
        : undefined;
  return { ...reply, signInError };
}

/** @param {string} method @param {Fields} params @param {AbortSignal} signal */
async function requestServer(method, params, signal) {
  const token = account.get("token");
  const { result, error, signInError } = await post(method, params, signal, token);
  if (signInError !== undefined && token === account.get("token")) askToSignIn(signInError);
  if (error) throw new Refusal(error);
  return result;
}

/** @param {string} signInError */
function askToSignIn(signInError) {
  // The sign-in link may open in another tab, which should then go to the same place.
  if (state.route !== "#/") account.set("route", state.route);
  update({ connection: "signed-out", signInError: signInError || state.signInError });
}

/** @param {string} token */
function signIn(token) {
  newToken = token;
  reconnect();
}

/** Throws if the server cannot tell just now, so that the caller retries. */
async function checkNewToken() {
  const token = newToken;
  if (!token) return;
  const { error, signInError } = await sayIfLate(
    post("ping", {}, AbortSignal.timeout(TIMEOUT_MS), token),
  );
  if (error && !signInError) throw new Refusal(error);
  if (token !== newToken) return checkNewToken();
  newToken = "";
  if (signInError) return update({ signInError });
  account.set("token", token);
  account.set("route", "");
}

function signOut() {
  account.clear();
  onTokenChange();
}

/** Also runs in the other tabs, since each has drafts of its own. */
function onTokenChange() {
  if (!account.get("token")) forgetPerson();
  reconnect();
}

function reconnect() {
  update({ connection: "connecting", signInError: "", revision: 0 });
  restartPolling();
}
