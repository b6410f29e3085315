//! The page over HTTP: its headers, `ui`, and sign-in links.

use std::{
    io::{BufRead, BufReader},
    process::{Command, Stdio},
};

use serde_json::json;
use ureq::http::Response;

use crate::support::*;

pub fn get(remote: &Remote, headers: &[(&str, &str)]) -> Response<String> {
    let get = remote.caller("").http.get(format!("http://{}/", remote.address));
    let get = headers.iter().fold(get, |get, (name, value)| get.header(*name, *value));
    let (head, mut body) = get.call().unwrap().into_parts();
    Response::from_parts(head, body.read_to_string().unwrap())
}

/// The server, and the token in the link that it printed.
fn ui(board: &Board, flags: &[&str]) -> (Remote, String) {
    started(board.server(&["ui"]).args(flags))
}

fn started(ui: &mut Command) -> (Remote, String) {
    let mut child = Daemon(ui.stdout(Stdio::piped()).spawn().unwrap());
    let link = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let (address, token) = link.strip_prefix("http://").unwrap().split_once("/#token=").unwrap();
    (Remote { child, address: address.into() }, token.into())
}

#[test]
fn the_page_comes_with_a_strict_policy_and_only_with_its_flag() {
    let board = Board::new();
    board.token("bob", "owner");
    assert_eq!(get(&board.remote(&[]), &[]).status(), 404);

    let page = get(&board.remote(&["--ui"]), &[]);
    let header = |name: &str| page.headers()[name].to_str().unwrap();
    let policy = header("content-security-policy");
    let rules = ["default-src 'none'", "script-src 'sha256-", "frame-ancestors 'none'"];
    assert_mentions(policy, &rules);
    assert!(!policy.contains("unsafe") && !policy.contains('*'), "{policy}");
    assert_eq!(
        ["content-type", "x-frame-options", "referrer-policy", "x-content-type-options"]
            .map(header),
        ["text/html; charset=utf-8", "DENY", "no-referrer", "nosniff"]
    );
}

#[test]
fn ui_serves_only_the_holder_of_this_runs_link() {
    let board = Board::with_tasks(1);
    let ((remote, token), (_, other_run)) = (ui(&board, &[]), ui(&board, &[]));
    assert!(remote.address.starts_with("127.0.0.1:"));
    assert!(!get(&remote, &[]).body().contains(&token));
    assert_eq!(get(&remote, &[("Host", "rebound.example")]).status(), 403);

    let cancel = json!({"task_id": "T-000001", "status": "cancelled"});
    let cancel = tool_call(1, "status", cancel, false);
    let status = |token: &str, headers: &[(&str, &str)]| {
        remote.caller(token).try_post(&cancel, headers).unwrap().status()
    };
    assert_eq!([status("", &[]), status(&other_run, &[])], [401, 401]);
    for foreign in [
        ("Origin", "https://elsewhere.example"),
        ("Origin", "http://127.0.0.1:1"),
        ("Origin", "null"),
        ("Host", "rebound.example"),
    ] {
        assert_eq!(status(&token, &[foreign]), 403, "{foreign:?}");
    }
    assert_eq!(board.history().len(), 1);

    assert_eq!(status(&token, &[("Origin", &format!("http://{}", remote.address))]), 200);
    let newest = &board.history()[0];
    assert_eq!([&newest["actor"], &newest["payload"]["to"]], ["ada", "cancelled"]);
}

#[test]
fn with_init_the_board_exists_by_the_time_the_link_is_printed() {
    let board = Board::missing();
    let (mut remote, _) = ui(&board, &["--init"]);
    remote.child.kill().unwrap();
    assert!(board.history().is_empty());
}

#[test]
fn ui_serves_only_on_loopback_and_only_with_its_link() {
    let board = Board::new();
    for flag in ["--http=0.0.0.0:0", "--no-auth", "--tokens=tokens.json"] {
        assert_stops(&mut board.server(&["ui", flag]), &["loopback"]);
    }
}

#[test]
fn a_bare_ui_finds_the_projects_board_and_needs_no_name() {
    let board = Board::new();
    std::fs::write(board.file(".tackboard.toml"), "[tackboard]\ndb = \"board.db\"\n").unwrap();
    let mut bare = board.server(&["ui"]);
    let (remote, token) = started(bare.env_remove("TACKBOARD_AGENT").env_remove("TACKBOARD_DB"));
    remote.caller(&token).call("create", json!({"title": "Release"})).ok();
    assert_eq!(board.history()[0]["actor"], "person");
}

#[test]
fn a_new_token_can_come_with_its_link_and_a_qr_code() {
    let board = Board::new();
    let new = || board.token_command(&["new", "--agent=bob", "--role=owner", "--link"]);
    assert_stops(&mut new(), &["--link-base"]);
    assert!(board.lines("tokens.json").is_empty());

    let printed = passes(new().arg("--link-base=https://board.example.com/tack/"));
    let [token, link, code @ ..] = &printed.lines().collect::<Vec<_>>()[..] else {
        panic!("{printed}")
    };
    assert_eq!(*link, format!("https://board.example.com/tack/#token={token}"));
    assert!(code.len() > 10 && code.concat().chars().all(|c| " █▀▄".contains(c)), "{printed}");
    let remote = board.remote(&["--ui"]);
    assert_eq!(remote.caller(token).call("inbox", json!({})).ok()["actor"], "bob");
}
