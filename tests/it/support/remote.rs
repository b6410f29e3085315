//! The server over HTTP on loopback, and a bare client for it.

use std::{fs::File, io::Write, net::TcpStream, process::Command};

use serde_json::{Value, json};
use ureq::http::Response;

use super::{Board, Daemon, PATIENCE, Reply, eventually, passes, request, stateless};

impl Board {
    pub fn token_command(&self, words: &[&str]) -> Command {
        self.server(&[&["token"], words, &["--tokens=tokens.json"]].concat())
    }

    pub fn token(&self, agent: &str, role: &str) -> String {
        passes(&mut self.token_command(&["new", "--agent", agent, "--role", role])).trim().into()
    }

    /// With the board's token file, unless `flags` has `--no-auth`.
    pub fn remote(&self, flags: &[&str]) -> Remote {
        let mut server = self.server(flags);
        if !flags.contains(&"--no-auth") {
            server.arg("--tokens=tokens.json");
        }
        server.env("TACKBOARD_MCP_HTTP", "127.0.0.1:0");
        Remote::start(self, &mut server)
    }
}

pub struct Remote {
    pub child: Daemon,
    pub address: String,
}

impl Remote {
    pub fn start(board: &Board, server: &mut Command) -> Self {
        // Tests hold calls open until something has happened, which takes long on a busy machine.
        server.env("TACKBOARD_MCP_TIMEOUT", "600");
        let child =
            Daemon(server.stderr(File::create(board.file("stderr")).unwrap()).spawn().unwrap());
        let announced = || {
            let lines = board.lines("stderr");
            lines.iter().find_map(|line| {
                Some(line.split_once("http://")?.1.strip_suffix("/mcp")?.to_owned())
            })
        };
        eventually("the server listens", || announced().is_some());
        Self { child, address: announced().unwrap() }
    }

    pub fn url(&self) -> String {
        format!("http://{}/mcp", self.address)
    }

    pub fn caller(&self, token: &str) -> Caller {
        let config = ureq::Agent::config_builder().http_status_as_error(false).proxy(None);
        let http = config.timeout_global(Some(PATIENCE)).build().into();
        Caller { http, address: self.address.clone(), token: token.into() }
    }

    pub fn connect(&self, sent: &str) -> TcpStream {
        connect(&self.address, sent)
    }
}

fn connect(address: &str, sent: &str) -> TcpStream {
    let mut stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream.write_all(sent.as_bytes()).unwrap();
    stream
}

pub struct Caller {
    pub http: ureq::Agent,
    address: String,
    token: String,
}

impl Caller {
    /// The headers of either protocol style, by what `message` carries.
    fn headers(&self, message: &Value) -> Vec<(&'static str, String)> {
        let version =
            message["params"]["_meta"]["io.modelcontextprotocol/protocolVersion"].as_str();
        let headers = [
            ("Content-Type", Some("application/json")),
            ("Accept", Some("application/json, text/event-stream")),
            ("MCP-Protocol-Version", version.or(Some("2025-11-25"))),
            ("Mcp-Method", version.and(message["method"].as_str())),
            ("Mcp-Name", version.and(message["params"]["name"].as_str())),
        ];
        let bearer =
            (!self.token.is_empty()).then(|| ("Authorization", format!("Bearer {}", self.token)));
        headers
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?.into())))
            .chain(bearer)
            .collect()
    }

    /// Sends a request, and leaves its response unread.
    pub fn begin(&self, message: &Value) -> TcpStream {
        connect(&self.address, &self.raw(message))
    }

    pub fn try_post(
        &self,
        message: &Value,
        more: &[(&str, &str)],
    ) -> Result<Response<String>, ureq::Error> {
        let mut post = self.http.post(format!("http://{}/mcp", self.address));
        let headers = self.headers(message);
        for (name, value) in
            headers.iter().map(|(name, value)| (*name, value.as_str())).chain(more.iter().copied())
        {
            post = post.header(name, value);
        }
        let (head, mut body) = post.send(message.to_string())?.into_parts();
        Ok(Response::from_parts(head, body.read_to_string()?))
    }

    pub fn post(&self, message: &Value) -> Response<String> {
        self.try_post(message, &[]).unwrap()
    }

    pub fn request(&self, method: &str, params: Value) -> Value {
        self.post(&request(1, method, params)).body().parse().unwrap()
    }

    /// `None` if the connection failed.
    pub fn try_call(&self, tool: &str, arguments: Value) -> Option<Reply> {
        let response = self.try_post(&tool_call(1, tool, arguments, true), &[]).ok()?;
        Some(Reply::of(response.body().parse().unwrap()))
    }

    pub fn call(&self, tool: &str, arguments: Value) -> Reply {
        self.try_call(tool, arguments).unwrap()
    }

    /// The request as bytes, for a test that holds the connection itself.
    pub fn raw(&self, message: &Value) -> String {
        let headers: String = self
            .headers(message)
            .iter()
            .map(|(name, value)| format!("{name}: {value}\r\n"))
            .collect();
        let body = message.to_string();
        format!(
            "POST /mcp HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n{headers}Content-Length: {}\r\n\r\n{body}",
            body.len()
        )
    }
}

pub fn tool_call(id: u64, tool: &str, arguments: Value, is_stateless: bool) -> Value {
    let params = json!({"name": tool, "arguments": arguments});
    request(id, "tools/call", if is_stateless { stateless(params) } else { params })
}

pub fn response_on(stream: TcpStream) -> String {
    std::io::read_to_string(stream).unwrap()
}

/// The flags of a server on which [`endless_wait`] outlasts any test.
pub const LONG_WAITS: [&str; 2] = ["--toolsets=wait", "--max-wait=600"];

pub fn endless_wait(is_stateless: bool) -> Value {
    tool_call(1, "next_wait", json!({"timeout_s": 600}), is_stateless)
}

/// Waits until one of these requests is answered, takes it out, and gives its response.
pub fn first_response(streams: &mut Vec<TcpStream>) -> String {
    let is_answered = |stream: &TcpStream| {
        stream.set_nonblocking(true).unwrap();
        let has_bytes = stream.peek(&mut [0]).is_ok();
        stream.set_nonblocking(false).unwrap();
        has_bytes
    };
    eventually("a request is answered", || streams.iter().any(is_answered));
    response_on(streams.remove(streams.iter().position(is_answered).unwrap()))
}
