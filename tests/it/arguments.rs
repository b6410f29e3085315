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
    assert_mentions(&nameless.call("create", json!({"title": "t"})).error("usage"), &["No actor"]);
}

#[test]
fn every_serving_flag_has_a_variable() {
    let help = Board::missing().server(&["--help"]).output().unwrap();
    let help = String::from_utf8(help.stdout).unwrap();
    let flags = help.lines().filter_map(|line| line.strip_prefix("      --")?.split(' ').next());
    let own: Vec<_> = flags.filter(|flag| !["db", "agent", "tack-cmd"].contains(flag)).collect();
    assert!(own.contains(&"timeout"));
    for flag in own {
        let variable = format!("TACKBOARD_MCP_{}", flag.to_uppercase().replace('-', "_"));
        assert_mentions(&help, &[&format!("[env: {variable}")]);
    }
}

#[test]
fn a_senseless_timeout_stops_start_up() {
    for timeout in ["0", "-1", "soon", "inf", "1e99"] {
        let output = Board::missing().server(&[&format!("--timeout={timeout}")]).output().unwrap();
        assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0));
    }
}
