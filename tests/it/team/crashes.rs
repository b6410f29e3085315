//! The server is killed after each step of each tool.

use std::fs;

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
        ("worker", "hand_in", json!({"report": "First", "refs": ["commit:ab12"]}), false),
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
        ("owner", "reopen", json!({}), false),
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

fn kill_at_every_step(newer: Option<u32>, tools: &[&str]) {
    let team = Team::on(Board::new(), newer);
    let mut observer = team.board.client(&["--toolsets=inspect"]);
    let mut events = || {
        let mut events = observer.call("history", json!({})).ok()["items"].take();
        events
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|event| event["timestamp"] = Value::Null);
        events
    };
    let (mut task, mut kills) = (Value::Null, 0);
    for (who, tool, mut arguments, take_finishes) in script() {
        arguments
            .get_mut("task_id")
            .filter(|id| *id == "A")
            .into_iter()
            .for_each(|id| *id = task.clone());
        if tool == "approve" {
            arguments["seen"] = events()[0]["id"].take();
        }
        let (before, earlier) = (fs::read(&team.board.db).unwrap(), events());
        let mut next = team.join(who, FLAGS);
        let reply = next.call(tool, arguments.clone()).ok();
        task = reply["ids"].get("a").cloned().unwrap_or(task);
        let whole = events();
        for runs in (1..).take_while(|_| tools.contains(&tool)) {
            fs::write(&team.board.db, &before).unwrap();
            if team.call_or_die(&mut team.join(who, FLAGS), runs, tool, arguments.clone()).is_some()
            {
                break;
            }
            kills += 1;
            let (cut_short, has_begun) = (fs::read(&team.board.db).unwrap(), events() != earlier);
            if take_finishes && has_begun {
                assert_eq!(take(&mut next), Value::Null, "{tool} after {runs}");
                assert_eq!(events(), whole, "take after {runs} of {tool}");
                fs::write(&team.board.db, cut_short).unwrap();
            }
            next.call(tool, arguments.clone()).ok();
            assert_eq!(events(), whole, "{tool} again after {runs}");
        }
    }
    assert!(kills >= 5 * tools.len(), "{kills}");
    assert_eq!(team.board.tack(&["board", "--brief"])["counts"]["done"], 1);
}

#[test]
fn calling_again_leaves_the_history_of_a_call_that_was_never_cut_short() {
    kill_at_every_step(None, &["create_many", "take", "ask", "hand_in", "split"]);
}

#[test]
fn so_it_does_for_those_who_decide() {
    kill_at_every_step(None, &["answer", "verdict", "amend", "free", "approve", "record_landing"]);
}

#[test]
fn so_it_does_with_refs_and_plan_apply() {
    kill_at_every_step(Some(10), &["create_many", "hand_in", "split"]);
}
