//! An issuer on loopback that signs whatever a test asks, and a server that trusts it.

use std::{
    collections::HashMap,
    fs,
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    process::Command,
    sync::{Arc, Mutex},
};

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD as BASE64};
use ring::signature::{Ed25519KeyPair, KeyPair};
use serde_json::{Value, json};
use ureq::http::Response;

use crate::support::*;

pub const PUBLIC_URL: &str = "https://board.example.com/shop/mcp";
pub const OWNER: &str = "version = 1\n[[people]]\nsub = 'user-1'\nagent = 'me'\nrole = 'owner'\n";
pub const DISCOVERY: &str = "/realm/.well-known/openid-configuration";
/// In place of a response: the connection stays open, and silent.
pub const SILENCE: &str = "";

pub struct Issuer {
    pub url: String,
    responses: Arc<Mutex<HashMap<String, String>>>,
    asked: Arc<Mutex<Vec<String>>>,
}

impl Issuer {
    /// It publishes key 1.
    pub fn start() -> Self {
        let socket = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/realm", socket.local_addr().unwrap());
        let issuer = Self { url, responses: Arc::default(), asked: Arc::default() };
        let (responses, asked) = (issuer.responses.clone(), issuer.asked.clone());
        std::thread::spawn(move || {
            let mut open = Vec::new();
            for mut stream in socket.incoming().flatten() {
                let head = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<_> = head.take_while(|line| !line.is_empty()).collect();
                let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else {
                    continue;
                };
                let response = responses.lock().unwrap().get(path).cloned();
                asked.lock().unwrap().push(path.into());
                let _ = stream.write_all(response.unwrap_or(http("404 Not Found", "")).as_bytes());
                open.push(stream);
            }
        });
        issuer.publish(DISCOVERY, &issuer.metadata());
        issuer.publish_keys(&[1]);
        issuer
    }

    pub fn metadata(&self) -> Value {
        json!({"issuer": self.url, "jwks_uri": format!("{}/keys", self.url)})
    }

    pub fn answer(&self, path: &str, response: &str) {
        self.responses.lock().unwrap().insert(path.into(), response.into());
    }

    pub fn publish(&self, path: &str, document: &Value) {
        self.answer(path, &http("200 OK", &document.to_string()));
    }

    pub fn publish_keys(&self, ids: &[u8]) {
        let public = |id: &u8| {
            let x = BASE64.encode(key(*id).public_key());
            json!({"kty": "OKP", "crv": "Ed25519", "kid": id.to_string(), "x": x})
        };
        let unusable = [
            json!({"kty": "new"}),
            json!({"kty": "oct", "kid": "1", "k": BASE64.encode("shared")}),
        ];
        let keys: Vec<_> = unusable.into_iter().chain(ids.iter().map(public)).collect();
        self.publish("/realm/keys", &json!({"keys": keys}));
    }

    pub fn key_fetches(&self) -> usize {
        self.asked.lock().unwrap().iter().filter(|path| *path == "/realm/keys").count()
    }

    /// Good claims, but for `changes`, in which null removes one.
    pub fn claims(&self, changes: Value) -> Value {
        let mut claims = json!({
            "iss": self.url, "aud": PUBLIC_URL, "sub": "user-1", "exp": now() + 3600,
            "client_id": "chat", "scope": "tackboard:owner",
        });
        let fields = claims.as_object_mut().unwrap();
        fields.extend(changes.as_object().unwrap().clone());
        fields.retain(|_, value| !value.is_null());
        claims
    }

    pub fn token(&self, changes: Value) -> String {
        signed(1, &self.claims(changes))
    }

    pub fn server(&self, board: &Board, list: &str, flags: &[&str]) -> Command {
        oauth_server(board, &self.url, PUBLIC_URL, list, flags)
    }

    pub fn remote(&self, board: &Board, list: &str, flags: &[&str]) -> Remote {
        Remote::start(board, &mut self.server(board, list, flags))
    }
}

/// Its settings are variables, so that `flags` can override them.
pub fn oauth_server(
    board: &Board,
    issuer: &str,
    public_url: &str,
    list: &str,
    flags: &[&str],
) -> Command {
    fs::write(board.file("access.toml"), list).unwrap();
    let mut server = board.server(flags);
    server.envs([
        ("TACKBOARD_MCP_HTTP", "0"),
        ("TACKBOARD_MCP_OAUTH_ISSUER", issuer),
        ("TACKBOARD_MCP_PUBLIC_URL", public_url),
        ("TACKBOARD_MCP_ACCESS_LIST", "access.toml"),
    ]);
    server
}

pub fn http(status: &str, body: &str) -> String {
    format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n{body}", body.len())
}

pub fn now() -> u64 {
    jsonwebtoken::get_current_timestamp()
}

fn key(id: u8) -> Ed25519KeyPair {
    Ed25519KeyPair::from_seed_unchecked(&[id; 32]).unwrap()
}

pub fn jwt<S: AsRef<[u8]>>(header: Value, claims: &Value, sign: impl Fn(&[u8]) -> S) -> String {
    let text = [&header, claims].map(|part| BASE64.encode(part.to_string())).join(".");
    format!("{text}.{}", BASE64.encode(sign(text.as_bytes())))
}

pub fn signed(id: u8, claims: &Value) -> String {
    jwt(json!({"alg": "EdDSA", "kid": id.to_string()}), claims, |text| key(id).sign(text))
}

pub fn unsigned(claims: &Value) -> String {
    jwt(json!({"alg": "none"}), claims, |_| "")
}

pub fn list_tools(remote: &Remote, token: &str) -> Response<String> {
    remote.caller(token).post(&request(1, "tools/list", json!({})))
}

#[track_caller]
pub fn assert_refused(response: &Response<String>, status: u16, words: &[&str]) {
    assert_eq!(response.status(), status, "{words:?}: {}", response.body());
    assert_mentions(&format!("{} {}", challenge(response), response.body()), words);
}

pub fn challenge(response: &Response<String>) -> &str {
    response.headers().get("www-authenticate").map_or("", |value| value.to_str().unwrap())
}
