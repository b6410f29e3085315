// provider.cjs PORT ISSUER ALGORITHM: oidc-provider on loopback, with a new key. Any password will do.
const { generateKeyPairSync } = require("node:crypto");
const { Provider } = require("oidc-provider");

const [port, issuer, alg] = process.argv.slice(2);
const kinds = {
  ES256: ["ec", { namedCurve: "P-256" }],
  ES384: ["ec", { namedCurve: "P-384" }],
  EdDSA: ["ed25519"],
};
const { privateKey } = generateKeyPairSync(...(kinds[alg] ?? ["rsa", { modulusLength: 2048 }]));
const scopes = ["tackboard:read", "tackboard:write", "tackboard:owner"];

const provider = new Provider(issuer, {
  jwks: { keys: [privateKey.export({ format: "jwk" })] },
  enabledJWA: { idTokenSigningAlgValues: [alg] },
  clientDefaults: { id_token_signed_response_alg: alg },
  scopes: ["openid", ...scopes],
  clients: [
    {
      client_id: "my-terminal",
      application_type: "native",
      token_endpoint_auth_method: "none",
      redirect_uris: ["http://127.0.0.1/callback"],
    },
    {
      client_id: "user-1",
      client_secret: "secret",
      token_endpoint_auth_method: "client_secret_post",
      grant_types: ["client_credentials"],
      response_types: [],
    },
  ],
  ttl: { ClientCredentials: (ctx) => Number(ctx.oidc.body.life) },
  features: {
    clientCredentials: { enabled: true },
    registration: { enabled: true },
    resourceIndicators: {
      getResourceServerInfo: () => ({ scope: scopes.join(" "), accessTokenFormat: "jwt", jwt: { sign: { alg } } }),
    },
  },
});
provider.proxy = true;
provider.listen(port, "127.0.0.1");
