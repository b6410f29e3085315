use serde_json::json;

use crate::support::*;

#[test]
fn only_an_explicit_boolean_clears_a_field() {
    let board = Board::with_tasks(1);
    let mut client = board.client(&["--toolsets=plan"]);
    let mut update = |mut fields: serde_json::Value| {
        fields["task_id"] = "T-000001".into();
        client.call("update", fields)
    };
    let full = update(json!({"assignee": "bob", "labels": ["a"], "blocked_reason": "why"})).ok();
    let blanks = json!({"title": "", "description": "", "assignee": "", "labels": [""], "blocked_reason": ""});
    assert_eq!(update(blanks).ok()["task"], full["task"]);
    for fields in [
        json!({"blocked_reason": " \u{1f}"}),
        json!({"labels": [" "]}),
        json!({"description": "new", "clear_description": true}),
        json!({"labels": ["b"], "clear_labels": true}),
        json!({"force": true}),
    ] {
        update(fields).error("adapter_invalid_arguments");
    }
}

#[test]
fn board_info_reports_a_missing_board_as_a_finding() {
    let board = Board::missing();
    let mut client = board.client(&["--toolsets", "wait, Inspect"]);
    let info = client.call("board_info", json!({})).ok();
    assert_eq!((&info["ok"], &info["toolsets"]), (&json!(false), &json!(["inspect", "wait"])));
    assert_eq!(
        [&info["board"], &info["actor"], &info["tack_version"]],
        [&board.file("board.db"), "ada", &tack_version()]
    );
    assert_mentions(&info["checks"], &["does not exist", "tack init"]);
    board.tack(&["init"]);
    assert_eq!(client.call("board_info", json!({})).ok()["ok"], true);
}

#[test]
fn sub_agents_are_separate_actors_under_their_parents_name() {
    let board = Board::with_tasks(1);
    let claim = |sub_agent: &str| json!({"task_id": "T-000001", "sub_agent": sub_agent});
    board.client(&[]).call("claim", claim("one")).error("adapter_invalid_arguments");
    let create = json!({"title": "t", "sub_agent": "one"});
    board.client(&["--sub-agents", "--agent="]).call("create", create).ok();
    assert_eq!(board.history()[0]["actor"], "tests-1:one");

    let mut client = board.client(&["--sub-agents", "--toolsets=all"]);
    for tool in client.tools() {
        let has_it = tool["inputSchema"]["properties"]["sub_agent"].is_object();
        assert_eq!(tool["annotations"]["readOnlyHint"], !has_it);
    }
    assert_eq!(client.call("claim", claim("one")).ok()["task"]["claimed_by"], "ada:one");
    for rival in ["two", "", "--agent"] {
        client.call("claim", claim(rival)).error("claim_conflict");
    }
    for not_a_name in ["bob:one", "x --agent=bob", "é"] {
        client.call("claim", claim(not_a_name)).error("adapter_invalid_arguments");
    }
}

#[test]
fn board_info_keeps_wrapper_arguments_and_guard_files_to_doctor() {
    let board = Board::new();
    std::fs::write(board.file("hidden-pause"), "").unwrap();
    let tack_cmd = format!("env KEY=hidden-key A=${{B}} '{}'", tack().display());
    let guards = ["--pause-file=hidden-pause", "--audit-log=hidden-log"];
    let flags = [&guards[..], &["--toolsets=inspect", "--tack-cmd", &tack_cmd]].concat();
    let info = board.client(&flags).call("board_info", json!({})).ok();
    assert_eq!(info["document"], "board_info");
    assert_mentions(&info, &["writes are paused", "${B}"]);
    assert!(!info.to_string().contains("hidden"), "{info}");
    let report = crate::doctor::report(&mut board.server(&flags));
    assert_mentions(&report, &["hidden-key", "hidden-pause", "hidden-log"]);
}
