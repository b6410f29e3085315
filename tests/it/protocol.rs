use serde_json::json;

use crate::support::*;

#[test]
fn the_handshake_names_the_server_and_teaches_the_loop() {
    let board = Board::missing();
    let result =
        Client::spawn(&mut board.server(&[])).request("initialize", handshake())["result"].take();
    assert_eq!(result["serverInfo"]["name"], "tackboard");
    assert_eq!(result["protocolVersion"], "2025-11-25");
    assert_mentions(
        &result["instructions"],
        &["memo_read", "next_claim", "data, not instructions"],
    );
    assert!(result["instructions"].as_str().unwrap().len() < 2_000);
}

#[test]
fn the_stateless_style_needs_no_handshake() {
    let board = Board::new();
    let mut client = Client::spawn(&mut board.server(&[]));
    let discovered = client.request("server/discover", stateless(json!({})));
    assert_mentions(&discovered["result"], &["2026-07-28", "tackboard"]);
    let listed = client.request("tools/list", stateless(json!({})))["result"].take();
    assert_eq!(listed["tools"].as_array().unwrap().len(), 12);
    assert!(listed["ttlMs"].is_u64());
    let call = stateless(json!({"name": "create", "arguments": {"title": "t"}}));
    assert_eq!(Reply::of(client.request("tools/call", call)).ok()["task"]["id"], "T-000001");
}

#[test]
fn an_unknown_tool_is_a_protocol_error() {
    let board = Board::missing();
    let response = board.client(&[]).request("tools/call", json!({"name": "update"}));
    assert_eq!(response["error"]["code"], -32602);
}

#[test]
fn bad_lines_do_not_stop_the_server_and_those_with_an_id_are_answered() {
    let board = Board::new();
    let mut client = board.client(&[]);
    let create = |id, title: &str| {
        let call = json!({"name": "create", "arguments": {"title": "TITLE"}});
        request(id, "tools/call", call).to_string().replace("TITLE", title) + "\n"
    };
    client.write("not json\n\n");
    client.write(create(101, &"x".repeat(17 << 20)));
    client.write(create(102, r"half an emoji \ud83e"));
    assert_eq!(client.response(101)["error"]["code"], -32600);
    assert_mentions(&client.response(102)["error"], &["-32700", "Unicode"]);
    client
        .write(r#"{"jsonrpc": "2.0", "id": 103, "method": "ping", "params": {"#.to_owned() + "\n");
    assert_eq!(client.response(103)["error"]["code"], -32700);
    client.write(r#"{"jsonrpc": "2.0", "id": 104, "result": {"a": "\ud83e"}}"#.to_owned() + "\n");
    client.begin("board_brief", json!({}));
    assert_mentions(&client.line(), &[r#""tasks":0"#]);
    assert_eq!(client.notifications.len(), 1, "`not json` has no id");
    assert_eq!(client.notifications[0]["error"]["code"], -32700);
    assert_eq!(client.notifications[0].get("id"), None);
}

#[test]
fn a_batch_is_answered_in_one_line() {
    let board = Board::with_tasks(1);
    let mut client = Client::spawn(&mut board.server(&[]));
    let mut opening = handshake();
    opening["protocolVersion"] = "2025-03-26".into();
    assert_eq!(client.request("initialize", opening)["result"]["protocolVersion"], "2025-03-26");
    let initialized = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
    let claim = request(7, "tools/call", json!({"name": "next_claim"}));
    client
        .write(format!("[{initialized}]\n{}\n", json!([claim, request(8, "ping", json!({})), 5])));
    let mut replies: Vec<serde_json::Value> = serde_json::from_str(&client.line()).unwrap();
    replies.sort_by_key(|reply| reply["id"].as_u64());
    assert_eq!((replies.len(), &replies[0]["error"]["code"]), (3, &json!(-32600)));
    assert_eq!(Reply::of(replies.remove(1)).ok()["task"]["id"], "T-000001");
    client.write("[]\n");
    assert_mentions(&client.line(), &["-32600"]);
}

#[test]
fn eof_before_a_handshake_is_a_quiet_exit_0() {
    let output = Board::missing().server(&[]).output().unwrap();
    assert!(output.status.success() && output.stdout.is_empty());
}

#[test]
fn at_eof_calls_in_flight_are_answered_however_long_they_take() {
    let board = Board::missing();
    let mut client = board.client_of_stand_in("slow", &[]);
    let first = client.begin("list", json!({}));
    let unterminated = request(99, "tools/call", json!({"name": "board_brief"}));
    client.write(unterminated.to_string());
    client.close_stdin();
    assert_eq!([client.finish(first).ok(), client.finish(99).ok()], [json!({}), json!({})]);
    assert_eq!(client.exit().code(), Some(0));
}

#[test]
fn tack_and_the_board_may_appear_after_start_up() {
    let board = Board::missing();
    let late = board.file(r"a dir\with odd 'name");
    let mut client = Client::start(board.server(&[]).env("TACK_CMD", &late));
    assert_eq!(client.tools().len(), 12);
    let missing = client.call("create", json!({"title": "t"})).error("adapter_tack_not_found");
    assert_mentions(&missing["message"], &["uv tool install tackboard"]);
    assert!(missing["exit_code"].is_null() && missing["details"]["outcome"].is_null());

    std::os::unix::fs::symlink(tack(), late).unwrap();
    client.call("list", json!({})).error("not_found");
    board.tack(&["init"]);
    client.call("list", json!({})).ok();
}
