//! A board with agents on it, whose servers can be killed after any run of tack.

use std::{fs, process::Command};

use serde_json::Value;

use super::{Board, Client, Reply, in_repo};

pub struct Team {
    pub board: Board,
    /// The minor version that `fixtures/newer.py` stands in for, or `None` for the real tack.
    newer: Option<u32>,
}

fn fixture(name: &str) -> String {
    fs::read_to_string(in_repo(&format!("fixtures/{name}.py"))).unwrap()
}

impl Board {
    /// A server on the stand-in for that minor version of tack, or with `None` on the real tack.
    pub fn server_of_version(&self, newer: Option<u32>, flags: &[&str]) -> Command {
        let Some(minor) = newer else { return self.server(flags) };
        let mut server = self.server_of_copy(&fixture("newer"), flags);
        server.env("NEWER_MINOR", minor.to_string());
        server
    }
}

impl Team {
    pub fn on(board: Board, newer: Option<u32>) -> Self {
        Self { board, newer }
    }

    /// The role is the name less its digits.
    pub fn join(&self, name: &str, flags: &[&str]) -> Client {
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
        let server = client.child.id();
        let (reply, runs_left) = self.limited_to(runs, server, || client.try_call(tool, arguments));
        assert_eq!(runs_left > 0, reply.is_some());
        reply
    }

    /// As [`Self::call_or_die`], but the server lives on, and tack fails after `runs` runs.
    pub fn cut_short(
        &self,
        client: &mut Client,
        runs: usize,
        tool: &str,
        arguments: Value,
    ) -> Reply {
        self.limited_to(runs, 0, || client.call(tool, arguments)).0
    }

    /// Also gives the board's file as it was after each run of tack.
    pub fn call_and_keep_boards(
        &self,
        client: &mut Client,
        tool: &str,
        arguments: Value,
    ) -> (Reply, Vec<Vec<u8>>) {
        const NO_LIMIT: usize = 1_000;
        let folder = self.board.dir().join("boards");
        fs::create_dir(&folder).unwrap();
        let (reply, runs_left) = self.limited_to(NO_LIMIT, 0, || client.call(tool, arguments));
        let read = |count: usize| fs::read(folder.join(count.to_string())).unwrap();
        let boards = (runs_left + 1..=NO_LIMIT).rev().map(read).collect();
        fs::remove_dir_all(folder).unwrap();
        (reply, boards)
    }

    fn limited_to<T>(&self, runs: usize, server: u32, call: impl FnOnce() -> T) -> (T, usize) {
        let plan = self.board.file("crash");
        fs::write(&plan, format!("{runs} {server}")).unwrap();
        let outcome = call();
        // With the lock, no run is under way, and those that wait will find no plan and fail.
        let lock = fs::File::create(self.board.file("crash.lock")).unwrap();
        lock.lock().unwrap();
        let left = fs::read_to_string(&plan).unwrap().split(' ').next().unwrap().parse().unwrap();
        fs::remove_file(plan).unwrap();
        (outcome, left)
    }
}
