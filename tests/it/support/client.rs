//! A bare MCP client over stdio, which shares no code with the server.

use std::{
    collections::HashMap,
    io::{BufRead, BufReader, Write},
    process::{ChildStdin, Command, ExitStatus, Stdio},
    sync::mpsc::{self, Receiver},
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use super::daemon::Daemon;

/// Only a hang takes this long.
pub const PATIENCE: Duration = Duration::from_secs(120);

pub struct Client {
    pub child: Daemon,
    pub notifications: Vec<Value>,
    stdin: Option<ChildStdin>,
    lines: Receiver<String>,
    early: HashMap<u64, Value>,
    last_id: u64,
}

impl Client {
    /// Starts the server and shakes hands.
    pub fn start(server: &mut Command) -> Self {
        let mut client = Self::spawn(server);
        client.request("initialize", handshake());
        client.notify("notifications/initialized", json!({}));
        client
    }

    pub fn spawn(server: &mut Command) -> Self {
        let mut child =
            Daemon(server.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
        let stdout = BufReader::new(child.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || stdout.lines().try_for_each(|line| sender.send(line.unwrap())));
        let stdin = child.stdin.take();
        Self { child, notifications: vec![], stdin, lines, early: HashMap::new(), last_id: 0 }
    }

    pub fn write(&mut self, bytes: impl AsRef<[u8]>) {
        self.stdin.as_mut().unwrap().write_all(bytes.as_ref()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.write(format!("{}\n", json!({"jsonrpc": "2.0", "method": method, "params": params})));
    }

    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        let id = self.last_id;
        self.write(format!("{}\n", request(id, method, params)));
        id
    }

    pub fn line(&mut self) -> String {
        self.lines.recv_timeout(PATIENCE).expect("the server did not answer")
    }

    pub fn response(&mut self, id: u64) -> Value {
        while !self.early.contains_key(&id) {
            let line = self.line();
            self.keep(&line);
        }
        self.early.remove(&id).unwrap()
    }

    /// Does not wait, and leaves the answer for `finish`.
    pub fn is_answered(&mut self, id: u64) -> bool {
        while let Ok(line) = self.lines.try_recv() {
            self.keep(&line);
        }
        self.early.contains_key(&id)
    }

    /// Every line must be JSON-RPC, so each test also shows that stdout is clean.
    fn keep(&mut self, line: &str) {
        let message: Value = serde_json::from_str(line).expect(line);
        assert_eq!(message["jsonrpc"], "2.0");
        match message["id"].as_u64() {
            Some(id) => _ = self.early.insert(id, message),
            None => self.notifications.push(message),
        }
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.response(id)
    }

    pub fn begin(&mut self, tool: &str, arguments: Value) -> u64 {
        self.send("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    pub fn finish(&mut self, id: u64) -> Reply {
        Reply::of(self.response(id))
    }

    pub fn cancel(&mut self, id: u64) {
        self.notify("notifications/cancelled", json!({"requestId": id}));
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Reply {
        let id = self.begin(tool, arguments);
        self.finish(id)
    }

    /// `None` if the server died before it answered.
    pub fn try_call(&mut self, tool: &str, arguments: Value) -> Option<Reply> {
        self.begin(tool, arguments);
        match self.lines.recv_timeout(PATIENCE) {
            Err(mpsc::RecvTimeoutError::Disconnected) => None,
            line => Some(Reply::of(line.unwrap().parse().unwrap())),
        }
    }

    pub fn tools(&mut self) -> Vec<Value> {
        self.request("tools/list", json!({}))["result"]["tools"].as_array().unwrap().clone()
    }

    pub fn close_stdin(&mut self) {
        self.stdin = None;
    }

    pub fn exit(&mut self) -> ExitStatus {
        self.child.exit()
    }
}

/// The result of `tools/call`.
pub struct Reply(pub Value);

impl Reply {
    pub fn of(mut response: Value) -> Self {
        assert!(response["result"].is_object(), "{response}");
        Self(response["result"].take())
    }

    pub fn text(&self) -> &str {
        self.0["content"][0]["text"].as_str().unwrap()
    }

    pub fn advice(&self) -> Option<&str> {
        self.0["content"][1]["text"].as_str()
    }

    pub fn failed(&self) -> bool {
        self.0["isError"].as_bool().unwrap()
    }

    #[track_caller]
    pub fn ok(mut self) -> Value {
        assert!(!self.failed(), "{}", self.text());
        self.0["structuredContent"].take()
    }

    /// Asserts that this is an error with that code, and gives the error.
    #[track_caller]
    pub fn error(mut self, code: &str) -> Value {
        assert_eq!(self.0["structuredContent"]["error"]["code"], code, "{:.500}", self.text());
        assert!(self.failed());
        self.0["structuredContent"]["error"].take()
    }
}

pub fn request(id: u64, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

pub fn handshake() -> Value {
    let client = json!({"name": "tests", "version": "0"});
    json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client})
}

/// `params` as the 2026-07-28 protocol sends them.
pub fn stateless(mut params: Value) -> Value {
    params["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
        "io.modelcontextprotocol/clientInfo": {"name": "tests", "version": "0"},
    });
    params
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}

/// Repeats `find` until it gives a value.
#[track_caller]
pub fn wait_for<T>(what: &str, mut find: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = find() {
            return found;
        }
        assert!(start.elapsed() < PATIENCE, "never happened: {what}");
        // A look often starts a process, so a long wait looks less often.
        let pause = start.elapsed() / 5;
        std::thread::sleep(pause.clamp(Duration::from_millis(20), Duration::from_millis(200)));
    }
}
