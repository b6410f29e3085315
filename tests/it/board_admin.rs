//! The Python package's three board tools.

use std::fs;

use serde_json::{Value, json};

use crate::{audit::records, processes::started, support::*};

const ADMIN: &str = "--allow-board-admin";

fn info(client: &mut Client) -> Value {
    let info = client.call("board_info", json!({})).ok();
    ["attached", "configured", "path", "exists", "source", "project"]
        .map(|key| info[key].clone())
        .into()
}

#[test]
fn the_gate_is_a_flag_or_the_python_packages_variable() {
    let board = Board::new();
    for (value, is_on) in [("1", true), (" YES ", true), ("true", true), ("on", false), ("", false)]
    {
        let mut client = Client::start(board.server(&[]).env("TACKBOARD_MCP_ALLOW_ADMIN", value));
        assert_eq!(client.tools().len(), if is_on { 15 } else { 12 });
        let code = if is_on { "board_path_invalid" } else { "board_admin_disabled" };
        let error = client.call("board_create", json!({"path": "~/x.db"})).error(code);
        let details = if is_on { json!({"path": "~/x.db"}) } else { json!({"flag": ADMIN}) };
        assert_eq!(
            [&error["details"], &error["exit_code"], &error["retryable"]],
            [&details, &json!(2), &json!(false)]
        );
    }
    let path = json!({"path": board.file("new.db")});
    for guard in ["--role=planner", "--read-only"] {
        board.client(&[ADMIN, guard]).call("board_create", path.clone()).error("adapter_denied");
    }
    board.client(&[ADMIN, "--role=owner"]).call("board_create", path).ok();
}

#[test]
fn create_then_attach_switches_only_to_a_sound_board() {
    let board = Board::with_tasks(1);
    let mut client = board.client(&[ADMIN, "--audit-log=audit"]);
    let (first, second) = (board.file("board.db"), board.file("a folder/second.db"));
    let created = client.call("board_create", json!({"path": second})).ok();
    assert_eq!([&created["created"], &created["database"]], [&json!(true), &json!(second)]);
    fs::write(board.file("junk.db"), "not a board").unwrap();
    for missing in [board.file("none.db"), board.file("a folder")] {
        client.call("board_attach", json!({"path": missing})).error("board_path_invalid");
    }
    let junk = client.call("board_attach", json!({"path": board.file("junk.db")}));
    assert!(junk.failed() && junk.0["structuredContent"]["ok"] == false);
    client.call("board_attach", json!({"path": first})).ok();
    assert_eq!(info(&mut client), json!([true, true, first, true, "env", "board"]));

    assert_eq!(
        client.call("board_attach", json!({"path": second})).ok(),
        json!({"document": "board_attach", "schema_version": 1, "attached": true, "board": {"path": second, "project": "second"}, "warnings": []})
    );
    assert_eq!(info(&mut client), json!([true, true, second, true, "attach", "second"]));
    assert_eq!(client.call("create", json!({"title": "t"})).ok()["task"]["id"], "T-000001");
    let announced: Vec<_> =
        records(&board).into_iter().filter(|record| record["outcome"] == "started").collect();
    assert_eq!(
        each(&announced.into(), "tool"),
        ["board_create", "board_attach", "board_attach", "create"]
    );
}

#[test]
fn a_call_in_flight_finishes_on_the_board_where_it_began() {
    let (board, other) = (Board::new(), Board::with_tasks(1));
    let mut client =
        board.client_of_stand_in("real", &[ADMIN, "--toolsets=wait", "--max-wait=600"]);
    let wait = client.begin("next_wait", json!({"timeout_s": 600}));
    started(&board, 1);
    client.call("board_attach", json!({"path": other.db})).ok();
    board.tack(&["create", "Old board", "--status=ready"]);
    assert_eq!(client.finish(wait).ok()["task"]["title"], "Old board");
}

#[test]
fn board_info_tells_each_way_of_having_no_board() {
    let board = Board::missing();
    let path = board.file("board.db");
    assert_eq!(info(&mut board.client(&[ADMIN])), json!([false, true, path, false, "env", null]));
    let mut unset = board.client(&[ADMIN, "--db="]);
    assert_eq!(info(&mut unset), json!([false, false, null, null, "none", null]));
    fs::write(board.file(".tackboard.toml"), "[tackboard]\ndb = 'board.db'\n").unwrap();
    assert_eq!(info(&mut unset), json!([false, false, null, null, "discovery", null]));
    board.tack(&["init"]);
    assert_eq!(info(&mut unset), json!([true, false, path, true, "discovery", "board"]));
    assert_mentions(&unset.call("board_info", json!({})).ok()["warnings"], &["TACKBOARD_DB"]);
    fs::write(&board.db, "not a board").unwrap();
    assert!(unset.call("board_info", json!({})).failed());
}

#[test]
fn tools_withholds_them_like_any_other() {
    let board = Board::new();
    let create = json!({"name": "board_create", "arguments": {"path": board.file("new.db")}});
    let reply = board.client(&[ADMIN, "--tools=show"]).request("tools/call", create);
    assert_eq!(reply["error"]["code"], -32602);
}
