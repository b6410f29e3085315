// JSON-RPC to the server that served the page.

/** @param {string} method @param {Fields} params @param {number} patience */
async function askServer(method, params, patience) {
  const token = credentials.get("token");
  const response = await fetch("mcp", {
    method: "POST",
    headers: {
      Accept: "application/json",
      "Content-Type": "application/json",
      ...(token && { Authorization: `Bearer ${token}` }),
    },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
    signal: AbortSignal.timeout(patience),
  }).catch(() => undefined);
  const reply = await response?.json().catch(() => undefined);
  const isTurnedAway = response?.status === 401 || response?.status === 403;
  if (isTurnedAway && token === credentials.get("token")) {
    const trouble =
      response.status === 403
        ? (reply?.error?.message ?? "The server refuses this page.")
        : token && "Your token has expired, was revoked or is not known here.";
    update({ connection: "signed-out", trouble });
  }
  if (!reply?.result && !reply?.error) throw unreachable();
  if (reply.error) throw new Refusal(reply.error);
  return reply.result;
}

/** @param {string} token Empty to sign out. */
function signIn(token) {
  credentials.set("token", token);
  startAfresh();
}

function startAfresh() {
  update({ connection: "connecting", trouble: "", revision: 0 });
  wake();
}
