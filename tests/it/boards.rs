//! Several boards from one server.

use std::fs;

use serde_json::json;

use crate::{
    audit::records,
    config::{launch, snippet},
    doctor::report,
    support::*,
};

pub const TWO: [&str; 3] = ["--board=shop=shop.db", "--board=site=site.db", "--init"];

#[test]
fn each_call_goes_to_its_board_through_one_parent() {
    let board = Board::missing();
    let mut client = board.client(&[&TWO[..], &["--audit-log=audit"]].concat());
    for tool in client.tools() {
        assert_eq!(tool["inputSchema"]["properties"]["board"]["enum"], json!(["shop", "site"]));
    }
    client.call("create", json!({"title": "In the shop"})).ok();
    client.call("create", json!({"title": "On the site", "board": "Site"})).ok();
    for (db, title) in [("--db=shop.db", "In the shop"), ("--db=site.db", "On the site")] {
        assert_eq!(each(&board.tack(&["list", db])["tasks"], "title"), [title]);
    }
    let unknown = client.call("list", json!({"board": "shed"})).error("adapter_invalid_arguments");
    assert_mentions(&unknown["message"], &["shop, site"]);
    let creates: Vec<_> =
        records(&board).into_iter().filter(|record| record["tool"] == "create").collect();
    assert_eq!(each(&creates.into(), "board"), ["shop", "shop", "site", "site"]);
    eventually("one parent is left", || children(client.child.id()).len() == 1);
    assert!(!board.db.exists(), "TACKBOARD_DB is passed over");

    let read =
        client.request("resources/read", json!({"uri": "tackboard://task/T-000001?board=site"}));
    assert_mentions(&read, &["On the site"]);
    assert_mentions(&client.request("resources/list", json!({})), &["tackboard://memo?board=site"]);
}

#[test]
fn a_broken_board_spoils_neither_boards_nor_inbox_nor_doctor() {
    let board = Board::missing();
    fs::write(board.file("junk.db"), "not a board").unwrap();
    let flags = [
        &TWO[..],
        &["--board=junk=junk.db", "--toolsets=team", "--link-base=https://b.example/x/"],
    ]
    .concat();
    let mut client = board.client(&flags);
    for name in ["site", "shop"] {
        client.call("create", json!({"title": "t", "board": name})).ok();
        client.call("ask", json!({"task_id": "#1", "question": name, "board": name})).ok();
    }
    let boards = client.call("boards", json!({})).ok()["boards"].take();
    assert_eq!(each(&boards, "name"), ["shop", "site", "junk"]);
    assert!(boards[1]["counts"]["tasks"] == 1 && boards[2]["error"]["code"].is_string());

    let inbox = client.call("inbox", json!({})).ok();
    assert_eq!(
        (&inbox["totals"]["questions"], each(&inbox["errors"], "board")),
        (&json!(2), vec!["junk"])
    );
    assert_eq!(each(&inbox["questions"], "board"), each(&inbox["questions"], "question"));
    let one = client.call("inbox", json!({"board": "site"})).ok();
    assert_eq!(each(&one["questions"], "url"), ["https://b.example/x/#/task/site/T-000001"]);

    let checks = report(&mut board.server(&flags))["checks"].take();
    let health = checks.as_array().unwrap().iter().filter(|check| check["name"] == "health");
    let health: Vec<_> = health
        .map(|check| format!("{} {}", check["board"], check["level"]).replace('"', ""))
        .collect();
    assert_eq!(health[..3], ["shop ok", "site ok", "junk error"]);
}

#[test]
fn a_wait_watches_its_own_board() {
    let board = Board::missing();
    let mut client = board.client(&[&TWO[..], &["--toolsets=wait", "--max-wait=600"]].concat());
    let waits = ["shop", "site"]
        .map(|name| client.begin("next_wait", json!({"board": name, "timeout_s": 600})));
    for (name, wait) in [("site", waits[1]), ("shop", waits[0])] {
        client.call("create", json!({"title": name, "board": name, "status": "ready"})).ok();
        assert_eq!(client.finish(wait).ok()["task"]["title"], name);
    }
}

#[test]
fn config_anchors_every_board() {
    let board = Board::missing();
    let registration = snippet(board.server(&TWO).args(["config", "cursor"]));
    launch(&registration["mcpServers"]["tackboard"])
        .call("create", json!({"title": "t", "board": "site"}))
        .ok();
    assert_eq!(board.tack(&["board", "--brief", "--db=site.db"])["counts"]["tasks"], 1);
}
