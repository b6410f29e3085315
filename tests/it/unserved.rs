//! Calls of a tool that exists but is not served.

use serde_json::{Value, json};

use crate::support::*;

fn call_of(tool: &str) -> Value {
    json!({"name": tool, "arguments": {}})
}

fn message(response: Value) -> String {
    assert_eq!(response["error"]["code"], -32602, "{response}");
    response["error"]["message"].as_str().unwrap().into()
}

fn unknown(tool: &str) -> String {
    format!("Unknown tool `{tool}`.")
}

#[test]
fn the_error_names_a_flag_that_does_serve_the_tool() {
    let board = Board::missing();
    let mut plain = board.client(&[]);
    let twelve = plain.tools();
    let all = board.client(&["--toolsets=all", "--board=a=a.db", "--audit-log=audit"]).tools();
    assert!(all.len() > 30);
    for tool in &all[twelve.len()..] {
        let name = tool["name"].as_str().unwrap();
        let message = message(plain.request("tools/call", call_of(name)));
        let named = message.split("started with ").nth(1).and_then(|rest| rest.split('.').next());
        let mut flags: Vec<_> = named.expect(&message).split(' ').collect();
        // These take a value of the user's own.
        flags.extend(["--board", "--audit-log"].contains(&flags[0]).then_some("a=a"));
        assert!(each(&board.client(&flags).tools().into(), "name").contains(&name), "{message}");
    }
    assert_eq!(plain.tools(), twelve);
    assert_mentions(
        &message(plain.request("tools/call", call_of("board_info"))),
        &["--toolsets inspect"],
    );
}

#[test]
fn a_tool_that_tools_leaves_out_names_that_flag() {
    let board = Board::missing();
    let mut client = board.client(&["--tools=list"]);
    assert_mentions(&message(client.request("tools/call", call_of("show"))), &["--tools"]);
}

#[test]
fn a_tool_that_the_caller_could_not_use_looks_like_one_that_does_not_exist() {
    let board = Board::missing();
    for (flags, tool) in [
        (&[][..], "no_such_tool"),
        (&["--init"], "init"),
        (&["--read-only"], "update"),
        (&["--role=worker"], "update"),
        (&["--role=worker"], "audit_recent"),
        (&["--role=worker", "--tools=list"], "complete"),
    ] {
        let response = board.client(flags).request("tools/call", call_of(tool));
        assert_eq!(message(response), unknown(tool), "{flags:?}");
    }
}

#[test]
fn the_board_tools_name_their_flag_only_to_a_caller_who_may_use_them() {
    let board = Board::missing();
    let attach = |role| board.client(&[role]).call("board_attach", json!({"path": board.db}));
    assert_mentions(
        &attach("--role=owner").error("board_admin_disabled"),
        &["--allow-board-admin"],
    );
    assert!(!attach("--role=worker").error("adapter_denied").to_string().contains("--"));
}

#[cfg(feature = "http")]
#[test]
fn a_confined_token_learns_the_flag_and_nothing_of_other_boards() {
    let board = Board::missing();
    let new = ["new", "--agent=bob", "--role=worker", "--boards=site"];
    let token = passes(&mut board.token_command(&new));
    let remote = board.remote(&crate::boards::TWO);
    let told = |tool| message(remote.caller(token.trim()).request("tools/call", call_of(tool)));
    let about_history = told("history");
    assert!(about_history.contains("--toolsets inspect") && !about_history.contains("shop"));
    assert_eq!(told("approve"), unknown("approve"));
}
