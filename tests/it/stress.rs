//! A stdio client that stops reading, or goes away by half.

use std::{
    io::{BufRead, BufReader, Write},
    process::{ChildStdin, ChildStdout, Command, Stdio},
};

use serde_json::json;

use crate::support::*;

fn open(server: &mut Command) -> (Daemon, ChildStdin, BufReader<ChildStdout>) {
    let mut child = Daemon(server.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
    let (mut stdin, mut stdout) =
        (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
    writeln!(stdin, "{}", request(0, "initialize", handshake())).unwrap();
    stdout.read_line(&mut String::new()).unwrap();
    (child, stdin, stdout)
}

#[cfg(target_os = "linux")]
#[test]
fn a_client_that_stops_reading_stops_its_calls_and_loses_no_reply() {
    let board = Board::new();
    let big = format!(
        "def main():\n print(json.dumps({{'a': 'x' * 1_000_000}})); return 0\n{COUNT_RUNS}"
    );
    let (server, mut stdin, mut stdout) = open(&mut board.server_of_copy(&big, &[]));
    let calls: String = (1..=120)
        .map(|id| format!("{}\n", request(id, "tools/call", json!({"name": "list"}))))
        .collect();
    stdin.write_all(calls.as_bytes()).unwrap();
    // Every slot then holds a child that has no arguments yet, beside the parent and its spare.
    let mut earlier = Vec::new();
    eventually("the calls stall", || {
        let now = descendants(server.id());
        now.len() == 16 + 2
            && board.lines("runs").len() > 2
            && std::mem::replace(&mut earlier, now.clone()) == now
    });
    assert!(board.lines("runs").len() < 60);

    // Parsing these replies whole would take most of the test's time.
    let id_of = |line: String| {
        assert!(line.len() > 2_000_000 && line.ends_with('}'));
        line.split_once(r#""id":"#).unwrap().1.split_once(',').unwrap().0.parse::<u64>().unwrap()
    };
    let ids = (&mut stdout).lines().take(120).map(|line| id_of(line.unwrap()));
    assert_eq!(ids.sum::<u64>(), (1..=120).sum::<u64>());
    assert!(
        peak_kib(server.id()) < 160 * 1024,
        "240 MB went through: {} KiB",
        peak_kib(server.id())
    );
}

#[test]
fn closing_only_our_stdout_stops_the_server_and_its_wait() {
    let board = Board::new();
    let (mut server, mut stdin, stdout) =
        open(&mut board.server_of_copy(COUNT_RUNS, &["--toolsets=wait", "--max-wait=600"]));
    let wait = json!({"name": "next_wait", "arguments": {"timeout_s": 600}});
    writeln!(stdin, "{}", request(1, "tools/call", wait)).unwrap();
    eventually("it waits", || !board.lines("runs").is_empty());
    drop(stdout);
    assert!(server.exit().success());
}
