//! A crash after each step of each tool. The server keeps nothing outside the board, so each call
//! runs once, and is then resumed from the board as each of its steps left it. The server is really
//! killed in `day.rs`.

use std::{collections::HashMap, fs};

use serde_json::{Value, json};

use super::take;
use crate::support::*;

const FLAGS: &[&str] = &["--toolsets=team,plan", "--max-rounds=2"];

/// Who calls, the tool, its arguments, and whether `take` also finishes it.
fn script() -> Vec<(&'static str, &'static str, Value, bool)> {
    let plan = json!([{"key": "b", "title": "B", "depends_on": ["a"]}, {"key": "a", "title": "A", "assignee": "worker"}, {"title": "C", "depends_on": ["b"]}]);
    let mut script = vec![("planner", "create_many", json!({"tasks": plan}), false)];
    for (who, tool, mut arguments, take_finishes) in [
        ("worker", "take", json!({}), false),
        ("worker", "ask", json!({"question": "Which?"}), true),
        ("owner", "answer", json!({"text": "This"}), false),
        ("worker", "take", json!({}), false),
        ("owner", "amend", json!({"message": "Also this", "priority": "high"}), false),
        ("owner", "amend", json!({"message": "Not now", "status": "backlog"}), false),
        ("owner", "amend", json!({"status": "ready"}), false),
        ("worker", "take", json!({}), false),
        ("worker", "hand_in", json!({"report": "First", "refs": ["commit:ab12cd3"]}), false),
        ("reviewer", "take", json!({}), false),
        ("reviewer", "verdict", json!({"verdict": "changes", "reason": "No tests"}), true),
        ("worker", "take", json!({}), false),
        ("owner", "free", json!({}), false),
        ("worker", "take", json!({}), false),
        ("worker", "hand_in", json!({"report": "Second"}), false),
        ("reviewer", "take", json!({}), false),
        ("reviewer", "verdict", json!({"verdict": "pass", "reason": "Good"}), true),
        ("owner", "update", json!({"add_labels": ["needs-landing"]}), false),
        ("owner", "approve", json!({"note": "Well done"}), false),
        ("owner2", "record_landing", json!({"outcome": "failed", "text": "A conflict"}), false),
        ("owner", "answer", json!({"text": "Once more"}), false),
        ("worker", "take", json!({}), false),
        ("worker", "hand_in", json!({"report": "Third"}), false),
        ("reviewer", "verdict", json!({"verdict": "pass", "reason": "Good again"}), false),
        ("owner2", "record_landing", json!({"outcome": "landed", "text": "Merged"}), false),
        ("owner", "verdict", json!({"verdict": "changes", "reason": "Too slow"}), false),
        ("owner", "update", json!({"clear_labels": true}), false),
        ("worker", "take", json!({}), false),
        (
            "worker",
            "split",
            json!({"tasks": [{"title": "D"}, {"title": "E", "depends_on": ["D"]}]}),
            false,
        ),
        ("worker", "take", json!({}), false),
        ("worker", "hand_in", json!({"task_id": "#4", "report": "Part"}), false),
        (
            "reviewer",
            "verdict",
            json!({"task_id": "#4", "verdict": "pass", "reason": "Good"}),
            false,
        ),
        ("owner", "approve", json!({"task_id": "#4"}), false),
    ] {
        if tool != "take" && arguments["task_id"].is_null() {
            arguments["task_id"] = "A".into();
        }
        script.push((who, tool, arguments, take_finishes));
    }
    script
}

/// The board's history, newest first, without the times.
fn events(team: &Team) -> Vec<Value> {
    let mut events = team.board.history();
    for event in &mut events {
        event["timestamp"] = Value::Null;
    }
    events
}

fn crash_at_every_step(newer: Option<u32>, tools: &[&str]) {
    let team = Team::on(Board::new(), newer);
    let restore = |board: &[u8]| fs::write(&team.board.db, board).unwrap();
    let mut clients = HashMap::new();
    let mut task = Value::Null;
    let mut steps = 0;
    for (who, tool, mut arguments, take_finishes) in script() {
        let client = clients.entry(who).or_insert_with(|| team.join(who, FLAGS));
        if arguments["task_id"] == "A" {
            arguments["task_id"] = task.clone();
        }
        let earlier = events(&team);
        if tool == "approve" {
            arguments["seen"] = earlier[0]["id"].clone();
        }
        let (reply, mut boards) = team.call_and_keep_boards(client, tool, arguments.clone());
        task = reply.ok()["ids"].get("a").cloned().unwrap_or(task);
        if !tools.contains(&tool) {
            continue;
        }
        steps += boards.len();
        // A crash after a read leaves the same board as a crash before it.
        boards.dedup();
        let whole = events(&team);
        for (number, board) in boards.iter().enumerate() {
            restore(board);
            if take_finishes && events(&team) != earlier {
                assert_eq!(take(client), Value::Null, "{tool} on board {number}");
                assert_eq!(events(&team), whole, "take on board {number} of {tool}");
                restore(board);
            }
            client.call(tool, arguments.clone()).ok();
            assert_eq!(events(&team), whole, "{tool} again on board {number}");
        }
    }
    assert!(steps >= 5 * tools.len(), "{steps}");
    assert_eq!(team.board.tack(&["board", "--brief"])["counts"]["done"], 1);
}

#[test]
fn calling_again_leaves_the_history_of_a_call_that_was_never_cut_short() {
    crash_at_every_step(None, &["create_many", "take", "ask", "hand_in", "split"]);
}

#[test]
fn so_it_does_for_those_who_decide() {
    crash_at_every_step(None, &["answer", "verdict", "amend", "free", "approve", "record_landing"]);
}

#[test]
fn so_it_does_with_refs() {
    crash_at_every_step(Some(10), &["hand_in"]);
}
