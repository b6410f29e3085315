//! A board with agents on it, whose servers can be killed after any run of tack.

use std::fs;

use serde_json::Value;

use super::{Board, Client, Reply, in_repo};

pub struct Team {
    pub board: Board,
    /// The minor version that `fixtures/newer.py` stands in for, or `None` for the real tack.
    newer: Option<u32>,
}

impl Team {
    pub fn on(board: Board, newer: Option<u32>) -> Self {
        Self { board, newer }
    }

    /// The role is the name less its digits.
    pub fn join(&self, name: &str, flags: &[&str]) -> Client {
        let fixture =
            |name: &str| fs::read_to_string(in_repo(&format!("fixtures/{name}.py"))).unwrap();
        let code = self.newer.map(|_| fixture("newer")).unwrap_or_default() + &fixture("crash");
        let role = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let mut server = self.board.server_of_copy(&code, &["--agent", name, "--role", role]);
        server
            .env("TACKBOARD_MCP_TOOLSETS", "team")
            .env("NEWER_MINOR", self.newer.unwrap_or(0).to_string());
        Client::start(server.args(flags))
    }

    /// `None` if the call got as far as its `runs`th run of tack, and the server was killed.
    pub fn call_or_die(
        &self,
        client: &mut Client,
        runs: usize,
        tool: &str,
        arguments: Value,
    ) -> Option<Reply> {
        fs::write(self.board.file("crash"), format!("{runs} {}", client.child.id())).unwrap();
        let reply = client.try_call(tool, arguments);
        assert_eq!(fs::remove_file(self.board.file("crash")).is_ok(), reply.is_some());
        reply
    }
}
