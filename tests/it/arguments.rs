use serde_json::{Value, json};

use crate::support::*;

/// What follows `--json --db=…` on tack's command line.
pub fn command_line(client: &mut Client, board: &Board, tool: &str, arguments: Value) -> String {
    client.call(tool, arguments).ok();
    let line = board.lines("arguments");
    assert_eq!(line[..2], ["--json".into(), format!("--db={}", board.db.display())]);
    line[2..].join(" ")
}

#[test]
fn loose_values_mean_the_same_as_clean_ones() {
    let board = Board::missing();
    let mut client = board.client_of_stand_in("record", &[]);
    let labelled = "create --label=a --label=b --agent=ada -- t";
    for (tool, arguments, expected) in [
        ("list", json!({"limit": "5", "full": "true"}), "list --full --limit=5"),
        (
            "list",
            json!({"limit": 5.0, "full": "True", "blocked": "false"}),
            "list --full --limit=5",
        ),
        ("list", json!({"limit": " 5.0", "full": 1, "blocked": 0}), "list --full --limit=5"),
        ("list", json!({"limit": 0, "label": "", "assignee": null, "full": ""}), "list"),
        ("memo_read", json!({"rev": "0"}), "memo"),
        ("create", json!({"title": "t", "labels": "[\"a\", \"b\"]"}), labelled),
        ("create", json!({"title": "t", "labels": ["a", "", "b"], "depends_on": ""}), labelled),
        ("create", json!({"title": "t", "labels": "a"}), "create --label=a --agent=ada -- t"),
        (
            "release",
            json!({"task_id": "T", "reason": "", "if_version": 0}),
            "release --agent=ada -- T",
        ),
        ("claim", json!({"task_id": "T", "force": false, "reason": ""}), "claim --agent=ada -- T"),
    ] {
        assert_eq!(command_line(&mut client, &board, tool, arguments), expected);
    }
}

#[test]
fn a_bad_argument_is_refused_by_name_and_spawns_nothing() {
    let board = Board::missing();
    let mut client = board.client_of_stand_in("record", &[]);
    for (tool, arguments, argument) in [
        ("show", json!({}), "task_id"),
        ("show", json!({"task_id": 1}), "task_id"),
        ("show", json!({"id": "T-000001"}), "id"),
        ("list", json!({"limit": 1.5}), "limit"),
        ("list", json!({"limit": "NaN"}), "limit"),
        ("list", json!({"limit": 1e30}), "limit"),
        ("list", json!({"full": "perhaps"}), "full"),
        ("create", json!({"title": "t", "labels": "a, b"}), "labels"),
        ("create", json!({"title": "t", "labels": "['a']"}), "labels"),
        ("create", json!({"title": "t", "labels": [1]}), "labels"),
        ("claim", json!({"task_id": "T", "force": true}), "reason"),
        ("claim", json!({"task_id": "T", "force": true, "reason": " "}), "reason"),
        ("status", json!({"task_id": "T", "status": "ready", "reason": "why"}), "reason"),
        ("release", json!({"task_id": "T", "reason": "\n"}), "reason"),
        ("complete", json!({"task_id": "T", "force": true, "reason": "why"}), "force"),
        ("next_claim", json!({"force": true}), "force"),
    ] {
        let error = client.call(tool, arguments).error("adapter_invalid_arguments");
        assert_mentions(&error["message"], &[&format!("`{argument}`")]);
        assert_eq!((&error["exit_code"], &error["retryable"]), (&Value::Null, &json!(false)));
    }
    let unknown = client.call("note", json!({"body": "x"})).error("adapter_invalid_arguments");
    assert_mentions(&unknown["message"], &["`body`", "task_id, text, refs"]);
    assert!(board.lines("started").is_empty());
}

#[test]
fn flags_override_variables_and_blank_variables_are_unset() {
    let (board, other) = (Board::missing(), Board::new());
    let flags =
        ["--db", &other.file("board.db"), "--agent=bob", "--tack-cmd", tack().to_str().unwrap()];
    let mut server = board.server(&flags);
    server.env("TACK_CMD", "no-such-program").env("TACKBOARD_MCP_TIMEOUT", "");
    Client::start(&mut server).call("create", json!({"title": "t"})).ok();
    assert_eq!(other.history()[0]["actor"], "bob");

    let mut nameless = Client::start(other.server(&[]).env("TACKBOARD_AGENT", ""));
    nameless.call("create", json!({"title": "t"})).ok();
    assert_eq!(other.history()[0]["actor"], "tests-1");
}

#[test]
fn what_a_client_adds_for_itself_is_ignored_and_a_misspelling_is_not() {
    let board = Board::with_tasks(1);
    let mut client = board.client(&["--ignore-args=trace, task_id"]);
    let added = json!({
        "task_id": "T-000001", "wait_for_previous": true, "task_progress": "- [x] a",
        "tool": "show", "toolCallId": "c1", "sessionId": "s1", "trace": {"id": 1},
    });
    assert_eq!(client.call("show", added).ok()["task"]["title"], "Task 1");
    client.call("board_brief", json!({"random_string": "x"})).ok();
    let misspelt = client.call("list", json!({"wait_for_previous": true, "staus": "ready"}));
    assert_eq!(misspelt.error("adapter_invalid_arguments")["details"]["argument"], "staus");
    board.client(&[]).call("list", json!({"trace": 1})).error("adapter_invalid_arguments");
}

#[test]
fn no_arguments_may_be_written_in_any_way() {
    let board = Board::with_tasks(2);
    let mut client = board.client(&[]);
    for (arguments, count) in
        [(json!(null), 2), (json!(""), 2), (json!([]), 2), (json!(r#"{"limit": 1}"#), 1)]
    {
        assert_eq!(client.call("list", arguments).ok()["counts"]["tasks"], count);
    }
    assert!(client.request("tools/list", Value::Null)["result"]["tools"].is_array());
    assert!(client.request("tools/list", json!({"cursor": null}))["result"]["tools"].is_array());
}

#[test]
fn ids_statuses_and_priorities_may_be_as_people_type_them() {
    let board = Board::missing();
    let mut client = board.client_of_stand_in("record", &["--toolsets=all"]);
    for (tool, arguments, expected) in [
        ("show", json!({"task_id": "T-2"}), "show -- T-000002"),
        ("history", json!({"task_id": "#2"}), "history -- T-000002"),
        ("show", json!({"task_id": "TASK two"}), "show -- TASK two"),
        (
            "status",
            json!({"task_id": " t2 ", "status": "In Progress"}),
            "status --agent=ada -- T-000002 in_progress",
        ),
        (
            "list",
            json!({"status": "Canceled", "priority": "HIGH", "sort": "Created At"}),
            "list --status=cancelled --priority=high --sort=created_at",
        ),
        ("list", json!({"status": "Doing", "label": "#2"}), "list --status=Doing --label=#2"),
        (
            "next_claim",
            json!({"stage": "Review", "min_priority": "Low"}),
            "next --claim --stage=review --min-priority=low --agent=ada",
        ),
        (
            "create",
            json!({"title": "#2", "depends_on": ["#1", "t-3"], "status": "Ready"}),
            "create --depends-on=T-000001 --depends-on=T-000003 --status=ready --agent=ada -- #2",
        ),
        (
            "depend_add",
            json!({"task_id": "1", "on": "#2"}),
            "depend add --on=T-000002 --agent=ada -- T-000001",
        ),
        (
            "note",
            json!({"task_id": "#1", "text": "T-2", "refs": ["task:T-2"]}),
            "note --ref=task:T-000002 --agent=ada -- T-000001 T-2",
        ),
    ] {
        assert_eq!(command_line(&mut client, &board, tool, arguments), expected);
    }
}
