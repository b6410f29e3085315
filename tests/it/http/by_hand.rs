//! Requests that no SDK wrote.

use serde_json::{Value, json};

use crate::support::*;

fn post(remote: &Remote, path: &str, headers: &str, body: &str) -> String {
    let head = format!("POST {path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n{headers}");
    response_on(remote.connect(&format!("{head}Content-Length: {}\r\n\r\n{body}", body.len())))
}

#[test]
fn a_request_is_served_in_a_form_that_its_client_accepts() {
    let board = Board::new();
    let remote = board.remote(&["--no-auth", "--toolsets=wait"]);
    let call =
        json!({"name": "next_wait", "arguments": {"timeout_s": 0}, "_meta": {"progressToken": 1}});
    let wait = request(1, "tools/call", call).to_string();
    let brief =
        request(1, "tools/call", json!({"name": "board_brief", "arguments": null})).to_string();
    for (path, headers, body, kind) in [
        (
            "/mcp/",
            "Accept: */*\r\nContent-Type: application/x-www-form-urlencoded\r\n",
            &brief,
            "application/json",
        ),
        ("/mcp", "", &wait, "application/json"),
        ("/mcp", "Accept: text/event-stream\r\n", &brief, "text/event-stream"),
    ] {
        assert_mentions(
            &post(&remote, path, headers, body),
            &["200 OK", kind, r#""isError":false"#],
        );
    }
    assert_mentions(
        &post(&remote, "/mcp", "Accept: text/html\r\n", &brief),
        &["406", "application/json"],
    );
    assert_mentions(
        &post(&remote, "/mcp", "", r#"{"id": 4, "method": "#),
        &["400", "-32700", r#""id":4"#],
    );
}

#[test]
fn any_other_route_says_what_is_served_and_how_to_get_in() {
    let board = Board::missing();
    board.token("bob", "worker");
    let remote = board.remote(&[]);
    for path in ["/register", "/", "/.well-known/oauth-protected-resource"] {
        assert_mentions(
            &post(&remote, path, "", "{}"),
            &["404", "application/json", "POST /mcp", "token new"],
        );
    }
}

#[test]
fn a_batch_is_answered_as_one() {
    let board = Board::with_tasks(1);
    let token = board.token("bob", "worker");
    let remote = board.remote(&[]);
    let notice = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
    let batch = json!([
        tool_call(1, "next_claim", json!({}), false),
        notice,
        request(2, "ping", json!({})),
        5
    ]);
    let mut replies: Vec<Value> =
        serde_json::from_str(remote.caller(&token).post(&batch).body()).unwrap();
    assert_eq!(
        (replies.len(), &replies[1]["id"], &replies[2]["error"]["code"]),
        (3, &json!(2), &json!(-32600))
    );
    assert_eq!(Reply::of(replies.remove(0)).ok()["task"]["claimed_by"], "bob");
    assert_eq!(remote.caller(&token).post(&json!([notice])).status(), 202);
}
