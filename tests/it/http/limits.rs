use std::{
    io::{BufRead, BufReader, Write},
    net::TcpStream,
};

use serde_json::json;

use crate::{processes::started, support::*};

#[test]
fn a_large_body_is_refused_whether_or_not_it_is_sent() {
    let board = Board::new();
    let remote = board.remote(&["--no-auth"]);
    let create =
        |text: String| tool_call(1, "create", json!({"title": "t", "description": text}), true);
    assert_eq!(remote.caller("").post(&create("\u{1}".repeat(64 * 1024))).status(), 200);
    assert_eq!(remote.caller("").post(&create("x".repeat(3 << 20))).status(), 413);
    let head = "POST /mcp HTTP/1.1\r\nHost: localhost\r\n";
    let chunk = format!("Transfer-Encoding: chunked\r\n\r\n200000\r\n{}", "x".repeat(2 << 20));
    for rest in ["Content-Length: 9999999999\r\n\r\n", &chunk] {
        assert_mentions(
            &response_on(remote.connect(&format!("{head}{rest}"))),
            &["413", "1048576"],
        );
    }
    assert_eq!(board.history().len(), 1);
}

/// Sends a request on a connection that is kept alive, and reads its whole reply.
fn health_on(stream: &mut TcpStream) {
    stream.write_all(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
    let mut lines = BufReader::new(stream).lines().map(Result::unwrap);
    assert_eq!(lines.next().unwrap(), "HTTP/1.1 200 OK");
    assert!(lines.any(|line| line == "ok"));
}

#[test]
fn slow_requests_are_dropped_and_an_idle_connection_outlasts_them() {
    let board = Board::missing();
    let mut server = board.server(&["--no-auth", "--http=127.0.0.1:0"]);
    let remote = Remote::start(&board, server.env("TACKBOARD_MCP_TEST_IO_MS", "2000"));
    let mut kept_alive = remote.connect("");
    health_on(&mut kept_alive);
    let mut slow_second_head = remote.connect("");
    health_on(&mut slow_second_head);
    slow_second_head.write_all(b"GET /he").unwrap();
    let slow_body =
        remote.connect("POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{");
    let slow_head = remote.connect("POST /mcp HTTP/1.1\r\nHo");
    assert_mentions(&response_on(slow_body), &["408"]);
    assert_eq!([slow_head, slow_second_head].map(response_on), ["", ""]);
    health_on(&mut kept_alive);
}

fn with_256_handles(board: &Board, flags: &[&str]) -> Remote {
    let mut server = board.command("sh");
    server.args(["-c", r#"ulimit -n 256 && exec "$0" --http=0 "$@""#, SERVER]).args(flags);
    Remote::start(board, &mut server)
}

#[test]
fn idle_connections_give_way_and_leave_handles_for_calls() {
    let board = Board::new();
    let token = board.token("bob", "worker");
    let remote = with_256_handles(&board, &["--tokens=tokens.json"]);
    let mut idle: Vec<_> = (0..200).map(|_| remote.connect("")).collect();
    for _ in 0..50 {
        health_on(idle.push_mut(remote.connect("")));
    }
    remote.caller(&token).call("create", json!({"title": "t"})).ok();
    assert_eq!(response_on(idle.remove(0)), "", "the oldest was closed");
}

#[test]
fn connections_that_are_all_at_work_are_capped() {
    let board = Board::new();
    let remote =
        with_256_handles(&board, &[&LONG_WAITS[..], &["--no-auth", "--audit-log=audit"]].concat());
    let _waits: Vec<_> = (0..80).map(|_| remote.caller("").begin(&endless_wait(true))).collect();
    eventually("all wait", || board.lines("audit").len() == 80);
    let health = response_on(remote.connect("GET /healthz HTTP/1.0\r\n\r\n"));
    assert_mentions(&health, &["503", "adapter_busy", "80 connections"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_good_token_is_not_blamed_for_a_shortage_of_handles() {
    let board = Board::new();
    let token = board.token("bob", "worker");
    let remote = board.remote(&[]);
    let bob = remote.caller(&token);
    bob.request("ping", json!({}));
    passes(board.command("prlimit").args(["--nofile=3:", "--pid", &remote.child.id().to_string()]));
    let response = bob.post(&request(2, "ping", json!({})));
    assert_eq!(response.status(), 503);
    assert_mentions(response.body(), &["adapter_busy", r#""retryable":true"#]);
}

#[test]
fn one_tokens_flood_leaves_room_for_another() {
    let board = Board::new();
    let [flooder, other] = ["flooder", "other"].map(|agent| board.token(agent, "worker"));
    let remote = board.remote(&["--tack-cmd", &board.stand_in("gated")]);
    let (flooder, other) = (remote.caller(&flooder), remote.caller(&other));
    let list = |caller: &Caller, id| caller.begin(&tool_call(id, "list", json!({}), true));
    let mut calls: Vec<_> = (0..33).map(|id| list(&flooder, id)).collect();
    // Only now are 32 in flight. An earlier probe could itself have taken the place of one.
    assert_mentions(&first_response(&mut calls), &["429"]);
    started(&board, 4);
    let one_more = || flooder.post(&request(99, "tools/list", json!({})));
    assert_mentions(one_more().body(), &["adapter_busy", "32 requests"]);

    calls.push(list(&other, 0));
    assert_eq!(started(&board, 5).len(), 5);
    std::fs::write(board.file("go"), "").unwrap();
    calls.into_iter().for_each(|call| assert_mentions(&response_on(call), &[r#""isError":false"#]));
    assert_eq!(one_more().status(), 200);
}
