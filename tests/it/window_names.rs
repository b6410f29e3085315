//! A server with no `--agent` names itself, so that two windows never share a task.

use std::{fs, process::Command};

use serde_json::{Value, json};

use crate::support::*;

const TASK: &str = "T-000001";

fn nameless(board: &Board, flags: &[&str]) -> Command {
    let mut server = board.server(flags);
    server.env_remove("TACKBOARD_AGENT");
    server
}

/// The same, under a parent process of its own.
fn in_new_window(board: &Board) -> Command {
    let mut window = board.command("sh");
    window.args(["-c", r#""$0"; exit"#, SERVER]).env_remove("TACKBOARD_AGENT");
    window
}

fn name_in(reply: &Value) -> String {
    let instructions = reply["result"]["instructions"].as_str().unwrap();
    let (_, rest) = instructions.split_once("You are ").expect(instructions);
    rest.split_once(' ').unwrap().0.into()
}

/// Connects, and gives the name that the instructions tell.
fn open(server: &mut Command) -> (Client, String) {
    let mut client = Client::spawn(server);
    let name = name_in(&client.request("initialize", handshake()));
    client.notify("notifications/initialized", json!({}));
    (client, name)
}

fn kill(mut client: Client) {
    client.child.kill().unwrap();
    client.exit();
}

#[test]
fn two_windows_never_share_a_task() {
    let board = Board::with_tasks(2);
    let (mut first, name) = open(&mut nameless(&board, &["--toolsets=team"]));
    assert_eq!(name, "tests-1");
    // This one speaks the protocol that has no handshake, and runs with another home.
    let mut second = nameless(&board, &["--toolsets=team"]);
    let mut second = Client::spawn(second.env("XDG_STATE_HOME", board.file("elsewhere")));
    assert_eq!(name_in(&second.request("server/discover", stateless(json!({})))), "tests-2");
    let mut second_calls = |tool, arguments| {
        let params = stateless(json!({"name": tool, "arguments": arguments}));
        Reply::of(second.request("tools/call", params))
    };

    assert_eq!(first.call("claim", json!({"task_id": TASK})).ok()["task"]["claimed_by"], name);
    second_calls("claim", json!({"task_id": TASK})).error("claim_conflict");
    second_calls("release", json!({"task_id": TASK})).error("claim_conflict");
    assert_eq!(second_calls("take", json!({})).ok()["task"]["id"], "T-000002");
    assert_eq!(open(&mut nameless(&board, &["--agent=tests-1"])).1, "tests-1");
}

#[test]
fn a_killed_server_frees_its_number_and_a_window_that_reconnects_keeps_its_own() {
    let board = Board::new();
    let (mut first, _) = open(&mut in_new_window(&board));
    let (mut second, name) = open(&mut nameless(&board, &[]));
    assert_eq!(name, "tests-2");
    // The warm parent that this starts must not keep the name after the server.
    second.call("list", json!({})).ok();
    first.close_stdin();
    first.exit();
    kill(second);

    let (_second, name) = open(&mut nameless(&board, &[]));
    assert_eq!(name, "tests-2");
    assert_eq!(open(&mut in_new_window(&board)).1, "tests-1");
}

#[test]
fn servers_that_start_together_get_a_number_each() {
    let board = Board::new();
    let mut clients = [(); 6].map(|()| Client::spawn(&mut nameless(&board, &[])));
    let asked = clients.each_mut().map(|client| client.send("initialize", handshake()));
    let replies = clients.iter_mut().zip(asked).map(|(client, id)| client.response(id));
    let mut names: Vec<_> = replies.map(|reply| name_in(&reply)).collect();
    names.sort();
    assert_eq!(names, [1, 2, 3, 4, 5, 6].map(|number| format!("tests-{number}")));
}

#[test]
fn each_board_counts_by_itself_however_it_is_named() {
    let [board, other] = [Board::new(), Board::new()];
    std::os::unix::fs::symlink(&board.db, board.file("link.db")).unwrap();
    fs::write(board.file(".tackboard.toml"), "[tackboard]\ndb = 'board.db'\n").unwrap();
    let mut windows = Vec::new();
    for (flags, expected) in [
        (&["--db=link.db"][..], "tests-1"),
        (&["--db", &other.file("board.db")], "tests-1"),
        (&["--db="], "tests-2"),
        (&["--board=a=link.db", &format!("--board=b={}", other.file("board.db"))], "tests-3"),
        // These two may come to write to any board, so their names are used on none.
        (&["--db=not-yet.db"], "tests-4"),
        (&["--allow-board-admin"], "tests-5"),
        (&[], "tests-6"),
    ] {
        let (window, name) = open(&mut nameless(&board, flags));
        assert_eq!(name, expected, "{flags:?}");
        windows.push(window);
    }
}

#[test]
fn with_no_place_for_a_lock_the_name_is_still_its_own() {
    let board = Board::new();
    fs::write(board.file("board.db-names"), "").unwrap();
    let (client, name) = open(nameless(&board, &[]).env("XDG_STATE_HOME", &board.db));
    assert_eq!(name, format!("tests-p{}", client.child.id()));
}

#[test]
fn the_locks_stay_out_of_git_and_a_reader_takes_none() {
    let board = Board::new();
    passes(board.command("git").args(["init", "-q"]));
    Client::start(&mut nameless(&board, &["--read-only"])).tools();
    assert!(!board.dir().join("board.db-names").exists());
    open(&mut nameless(&board, &[]));
    assert_eq!(passes(board.command("git").args(["status", "--porcelain"])), "?? board.db\n");
}
