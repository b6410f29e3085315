//! A real provider and the TypeScript SDK's OAuth client. `.ci/peers.sh` installs both.

use std::{fs, net::TcpStream, process::Command};

use serde_json::{Value, json};

use super::{doctor::assert_finds, issuer::*};
use crate::support::*;

fn node(board: &Board, script: &str) -> Command {
    let mut node = board.command(in_repo("target/peers/node/bin/node"));
    node.env("NODE_PATH", in_repo("target/peers/node_modules"));
    node.arg(in_repo("tests/peers").join(script));
    node
}

/// Each run has a new key.
fn provider(board: &Board, port: u16, issuer: &str, algorithm: &str) -> Daemon {
    let provider = node(board, "provider.cjs").args([&port.to_string(), issuer, algorithm]).spawn();
    let provider = Daemon(provider.unwrap());
    eventually("the provider listens", || TcpStream::connect(("127.0.0.1", port)).is_ok());
    provider
}

fn on_loopback(board: &Board, algorithm: &str) -> (Daemon, u16, Remote) {
    let (port, address) = (free_port(), format!("127.0.0.1:{}", free_port()));
    let issuer = format!("http://127.0.0.1:{port}");
    let provider = provider(board, port, &issuer, algorithm);
    let http = format!("--http={address}");
    let mut server = oauth_server(board, &issuer, &format!("http://{address}"), OWNER, &[&http]);
    (provider, port, Remote::start(board, &mut server))
}

/// What the client printed: the scopes of each sign-in, and any error.
fn sign_in(client: &mut Command, url: &str, user: &str, tools: &[&str]) -> Value {
    passes(client.args([url, user]).args(tools)).parse().unwrap()
}

/// A token that the provider makes with no browser, for the client `user-1` itself.
fn machine_token(remote: &Remote, port: u16, resource: &str, life: &str) -> String {
    let form = [
        ("grant_type", "client_credentials"),
        ("client_id", "user-1"),
        ("client_secret", "secret"),
        ("scope", "tackboard:read"),
        ("resource", resource),
        ("life", life),
    ];
    let response =
        remote.caller("").http.post(format!("http://127.0.0.1:{port}/token")).send_form(form);
    let reply: Value = response.unwrap().body_mut().read_to_string().unwrap().parse().unwrap();
    reply["access_token"].as_str().unwrap_or_else(|| panic!("{reply}")).into()
}

#[test]
#[ignore = "needs the peers that .ci/run installs"]
fn from_the_first_401_to_a_claim_and_on_to_the_owners_scope() {
    let board = Board::with_tasks(1);
    let (_provider, _, remote) = on_loopback(&board, "RS256");
    let run = |user, tools| sign_in(&mut node(&board, "sign-in.cjs"), &remote.url(), user, tools);

    assert_mentions(&run("user-2", &["claim"])["error"], &["access_list", "user-2"]);
    let claimed = run("user-1", &["claim"]);
    assert_eq!(
        (&claimed["error"], &claimed["scopes"]),
        (&Value::Null, &json!(["tackboard:read tackboard:write"]))
    );
    assert_eq!(board.history()[0]["actor"], "me");
    assert_eq!(board.tack(&["show", "T-000001"])["task"]["status"], "in_progress");

    // This provider holds a client to the scopes with which it registered itself.
    assert_mentions(&run("user-1", &["complete"])["error"], &["invalid_scope"]);
    let mut terminal = node(&board, "sign-in.cjs");
    let completed =
        sign_in(terminal.env("CLIENT_ID", "my-terminal"), &remote.url(), "user-1", &["complete"]);
    assert_eq!(completed["error"], Value::Null);
    assert_mentions(&completed["scopes"][1], &["tackboard:owner"]);
    assert_eq!(board.tack(&["show", "T-000001"])["task"]["status"], "done");
}

#[test]
#[ignore = "needs the peers that .ci/run installs"]
fn a_real_providers_wrong_tokens_are_refused_and_its_new_key_is_followed() {
    let board = Board::missing();
    let (first, port, remote) = on_loopback(&board, "RS256");
    let token = |port, life| machine_token(&remote, port, &remote.url(), life);
    let good = token(port, "600");
    assert_eq!(list_tools(&remote, &good).status(), 200);

    let (_other, other_port, other_server) = on_loopback(&Board::missing(), "RS256");
    let claims = jsonwebtoken::dangerous::insecure_decode_claims(&good).unwrap();
    for (token, cause) in [
        (machine_token(&remote, port, &other_server.url(), "600"), "audience other than"),
        (token(other_port, "600"), "not signed by"),
        (unsigned(&claims), "not a JWT signed with"),
    ] {
        assert_refused(&list_tools(&remote, &token), 401, &[cause]);
    }
    let brief = token(port, "1");
    eventually("it expires", || list_tools(&remote, &brief).body().contains("has expired"));

    drop(first);
    let _second = provider(&board, port, &format!("http://127.0.0.1:{port}"), "ES256");
    let rotated = token(port, "600");
    eventually("the new key is taken", || list_tools(&remote, &rotated).status() == 200);
    assert_refused(&list_tools(&remote, &good), 401, &["not signed by"]);
}

#[test]
#[ignore = "needs the peers that .ci/run installs"]
fn each_algorithm_in_the_docs_is_verified() {
    for algorithm in "RS256 RS384 RS512 PS256 PS384 PS512 ES256 ES384 EdDSA".split(' ') {
        let board = Board::missing();
        let (_provider, port, remote) = on_loopback(&board, algorithm);
        let token = machine_token(&remote, port, &remote.url(), "600");
        assert_eq!(json!(jsonwebtoken::decode_header(&token).unwrap().alg), algorithm);
        assert_eq!(list_tools(&remote, &token).status(), 200, "{algorithm}");
    }
}

#[test]
#[ignore = "needs nginx and the peers, which .ci/run installs"]
fn the_proxy_in_the_docs_works_with_an_authority_of_ones_own() {
    let board = Board::with_tasks(1);
    let new = "req -x509 -newkey rsa:2048 -nodes -subj";
    for words in [
        format!("{new} /CN=authority -keyout ca.key -out ca.crt"),
        format!(
            "{new} /CN=localhost -keyout tls.key -out tls.crt -CA ca.crt -CAkey ca.key \
             -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE"
        ),
    ] {
        passes(board.command("openssl").args(words.split(' ')));
    }
    let [front, provider_front, port] = [(); 3].map(|()| free_port());
    let (issuer, url) = (
        format!("https://localhost:{provider_front}"),
        format!("https://localhost:{front}/shop/mcp"),
    );
    let _provider = provider(&board, port, &issuer, "RS256");
    let mut server = oauth_server(&board, &issuer, &url, OWNER, &[]);
    let remote = Remote::start(&board, server.env("SSL_CERT_FILE", "ca.crt"));

    let docs = fs::read_to_string(in_repo("docs/oauth.md")).unwrap();
    let example = docs.split("```nginx").nth(1).unwrap().split("```").next().unwrap();
    let (example, back) = (example.replace("127.0.0.1:8700", &remote.address), remote.url());
    let config = format!(
        "daemon off; master_process off; pid nginx.pid; events {{}} http {{
            access_log off; ssl_certificate tls.crt; ssl_certificate_key tls.key;
            server {{
                listen 127.0.0.1:{front} ssl; {example}
                location /renamed {{ proxy_pass {back}; proxy_set_header Host other.example; }}
                location /moved {{ return 308 /shop/mcp; }}
            }}
            server {{
                listen 127.0.0.1:{provider_front} ssl;
                proxy_set_header Host $http_host; proxy_set_header X-Forwarded-Proto https;
                location / {{ proxy_pass http://127.0.0.1:{port}; }}
            }}
        }}"
    );
    fs::write(board.file("nginx.conf"), config).unwrap();
    let nginx = ["-e", "stderr", "-p", &board.file(""), "-c", "nginx.conf"];
    let _nginx = Daemon(Command::new("/usr/sbin/nginx").args(nginx).spawn().unwrap());
    let token = machine_token(&remote, port, &url, "600");
    eventually("the server has the keys", || list_tools(&remote, &token).status() == 200);

    let mut client = node(&board, "sign-in.cjs");
    let claimed = sign_in(client.env("NODE_EXTRA_CA_CERTS", "ca.crt"), &url, "user-1", &["claim"]);
    assert_eq!((&claimed["error"], &board.history()[0]["actor"]), (&Value::Null, &json!("me")));

    assert_finds(&mut board.server(&[]), &url, &token, false, &["SSL_CERT_FILE"]);
    for (url, is_ok, words) in [
        (url.clone(), true, ["certificate is trusted", "is accepted"]),
        (url.replace("localhost", "127.0.0.1"), false, ["not valid for name", "for this name"]),
        (url.replace("shop/mcp", "renamed"), false, ["refuses the Host", "--allow-host localhost"]),
        (url.replace("shop/mcp", "moved"), false, ["308", &url]),
    ] {
        assert_finds(board.server(&[]).env("SSL_CERT_FILE", "ca.crt"), &url, &token, is_ok, &words);
    }
}
