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

#[test]
fn slow_requests_are_dropped_and_connections_are_capped() {
    let board = Board::missing();
    let remote = board.remote(&["--no-auth"]);
    let slow_body =
        remote.connect("POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{");
    let slow_heads: Vec<_> = (1..512).map(|_| remote.connect("POST /mcp HTTP/1.1\r\nHo")).collect();
    let health = || response_on(remote.connect("GET /healthz HTTP/1.0\r\n\r\n"));
    assert_mentions(&health(), &["503", "adapter_busy", "512 connections"]);
    assert_mentions(&response_on(slow_body), &["408"]);
    slow_heads.into_iter().for_each(|stream| assert_eq!(response_on(stream), ""));
    assert_mentions(&health(), &["200 OK"]);
}

#[test]
fn one_tokens_flood_leaves_room_for_another() {
    let board = Board::new();
    let [flooder, other] = ["flooder", "other"].map(|agent| board.token(agent, "worker"));
    let remote = board.remote(&["--tack-cmd", &board.stand_in("gated")]);
    let (flooder, other) = (remote.caller(&flooder), remote.caller(&other));
    let list =
        |caller: &Caller, id| remote.connect(&caller.raw(&tool_call(id, "list", json!({}), true)));
    let mut calls: Vec<_> = (0..32).map(|id| list(&flooder, id)).collect();
    started(&board, 4);
    let one_more = || flooder.post(&request(99, "tools/list", json!({})));
    eventually("the flood is refused", || one_more().status() == 429);
    assert_mentions(one_more().body(), &["adapter_busy", "32 requests"]);

    calls.push(list(&other, 0));
    assert_eq!(started(&board, 5).len(), 5);
    std::fs::write(board.file("go"), "").unwrap();
    calls.into_iter().for_each(|call| assert_mentions(&response_on(call), &[r#""isError":false"#]));
    assert_eq!(one_more().status(), 200);
}
