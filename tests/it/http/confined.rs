//! Tokens that are confined to some boards, and paths that no remote caller names.

use std::fs;

use serde_json::{Value, json};

use crate::{boards::TWO, support::*};

#[test]
fn nothing_tells_a_confined_token_of_another_board() {
    let board = Board::missing();
    let all = board.token("all", "owner");
    let stored = || board.lines("tokens.json").concat().parse::<Value>().unwrap();
    assert_eq!(stored()["version"], 1);
    let confined =
        passes(&mut board.token_command(&["new", "--agent=bob", "--role=owner", "--boards=site"]));
    assert_eq!(stored()["version"], 2, "an older server refuses this file");
    assert_mentions(&passes(&mut board.token_command(&["list"])), &["boards site"]);

    let remote = board.remote(
        &[&TWO[..], &["--board=shop2=${SHOP}", "--toolsets=all", "--audit-log=audit"]].concat(),
    );
    let (all, bob) = (remote.caller(&all), remote.caller(confined.trim()));
    all.call("create", json!({"title": "shop secret"})).ok();
    all.call("ask", json!({"task_id": "#1", "question": "shop?"})).ok();
    bob.call("create", json!({"title": "Mine"})).ok();
    assert_eq!(each(&all.call("list", json!({"board": "site"})).ok()["tasks"], "title"), ["Mine"]);

    let lists = ["tools/list", "resources/list", "resources/templates/list", "prompts/list"];
    let mut told = lists.map(|list| bob.request(list, json!({}))).to_vec();
    told.push(bob.request("initialize", handshake()));
    told.extend(
        ["boards", "inbox", "changes", "board_info", "audit_recent"]
            .map(|tool| bob.call(tool, json!({})).ok()),
    );
    told.push(
        bob.request("resources/read", json!({"uri": "tackboard://task/T-000001?board=shop"})),
    );
    let template = json!({"type": "ref/resource", "uri": "tackboard://task/{id}?board=shop"});
    told.push(bob.request(
        "completion/complete",
        json!({"ref": template, "argument": {"name": "id", "value": ""}}),
    ));
    for reply in told {
        assert!(!reply.to_string().to_lowercase().contains("shop"), "{reply}");
    }
    let [hidden, missing] = ["shop", "shed"].map(|name| bob.call("list", json!({"board": name})).0);
    assert_eq!(hidden, missing);
}

#[test]
fn a_version_2_file_opens_and_is_never_widened() {
    let board = Board::new();
    fs::copy(in_repo("fixtures/tokens-v2.json"), board.file("tokens.json")).unwrap();
    let boards = board.remote(&TWO).caller("tbm_current").call("boards", json!({})).ok();
    assert_eq!(each(&boards["boards"], "name"), ["site"]);
    let unnamed = board.remote(&[]);
    assert_eq!(unnamed.caller("tbm_current").post(&request(1, "ping", json!({}))).status(), 403);
}

#[test]
fn no_remote_caller_creates_or_attaches() {
    let board = Board::new();
    let remote = board.remote(&["--no-auth", "--allow-board-admin"]);
    let caller = remote.caller("");
    assert_eq!(
        caller.request("tools/list", json!({}))["result"]["tools"].as_array().unwrap().len(),
        13
    );
    for tool in ["board_create", "board_attach"] {
        let error = caller.call(tool, json!({"path": board.db})).error("adapter_denied");
        assert_eq!(error["details"]["rule"], "stdio_only");
    }
}
