// sign-in.cjs URL USER TOOL...: calls each tool on the first task, knowing only the server's URL.
// The official TypeScript SDK does the OAuth, and registers itself unless CLIENT_ID is set.
// Prints the scopes that it asked for, and any error.
const { UnauthorizedError } = require("@modelcontextprotocol/sdk/client/auth.js");
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");

const [server, user, ...tools] = process.argv.slice(2);
// Never fetched: the code is read from the redirect.
const redirectUrl = "http://127.0.0.1/callback";
const kept = { scopes: [], client: process.env.CLIENT_ID && { client_id: process.env.CLIENT_ID } };

// The person's part: follows redirects, and submits the sign-in and consent forms.
async function browse(url) {
  const cookies = new Map();
  let body;
  while (!url.href.startsWith(redirectUrl)) {
    const headers = { cookie: [...cookies.values()].join("; ") };
    const response = await fetch(url, { method: body ? "POST" : "GET", body, headers, redirect: "manual" });
    for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
    const page = await response.text();
    if (response.status >= 400) throw new Error(page);
    const prompt = page.match(/name="prompt" value="(\w+)"/)?.[1];
    body = prompt && new URLSearchParams({ prompt, login: user, password: "any" });
    url = new URL(response.headers.get("location") ?? page.match(/action="([^"]+)"/)[1], url);
  }
  if (url.searchParams.has("error")) throw new Error(url.search);
  return url.searchParams.get("code");
}

const authProvider = {
  redirectUrl,
  clientMetadata: {
    redirect_uris: [redirectUrl],
    token_endpoint_auth_method: "none",
    grant_types: ["authorization_code"],
  },
  clientInformation: () => kept.client,
  saveClientInformation: (client) => (kept.client = client),
  tokens: () => kept.tokens,
  saveTokens: (tokens) => (kept.tokens = tokens),
  codeVerifier: () => kept.verifier,
  saveCodeVerifier: (verifier) => (kept.verifier = verifier),
  async redirectToAuthorization(url) {
    kept.scopes.push(url.searchParams.get("scope"));
    kept.code = await browse(url);
  },
};

async function call(name) {
  const transport = new StreamableHTTPClientTransport(new URL(server), { authProvider });
  const client = new Client({ name: "typescript-peer", version: "0" });
  try {
    await client.connect(transport);
    const result = await client.callTool({ name, arguments: { task_id: "T-000001" } });
    if (result.isError) throw new Error(result.content[0].text);
  } catch (error) {
    if (!(error instanceof UnauthorizedError) || kept.scopes.length > 2) throw error;
    await transport.finishAuth(kept.code);
    await call(name);
  } finally {
    await client.close();
  }
}

async function main() {
  for (const tool of tools) await call(tool);
}

main()
  .catch((error) => error.message)
  .then((error) => console.log(JSON.stringify({ scopes: kept.scopes, error })));
