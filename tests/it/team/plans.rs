//! `create_many`.

use serde_json::{Value, json};

use super::{on, replay, tack, take};
use crate::support::*;

fn plan(client: &mut Client, tasks: Value) -> Reply {
    client.call("create_many", json!({"tasks": tasks}))
}

#[test]
fn each_task_is_born_with_its_dependencies() {
    let team = Team::on(Board::with_tasks(1), None);
    let mut planner = team.join("planner", &[]);
    let first = json!([
        {"key": "ui", "title": "--help", "depends_on": ["1"], "priority": "High", "labels": "web"},
        {"key": "1", "title": "task 1", "description": "--", "status": "backlog", "assignee": null},
    ]);
    let made = plan(&mut planner, first.clone()).ok();
    assert_eq!(made["warnings"], json!(["1: T-000001 is open, and has the same title"]));
    let shown = |id: &Value| team.board.tack(&["show", id.as_str().unwrap()])["task"].take();
    let (ui, one) = (shown(&made["ids"]["ui"]), shown(&made["ids"]["1"]));
    assert_eq!(
        json!([ui["title"], ui["status"], ui["priority"], ui["labels"][1], ui["depends_on"]]),
        json!(["--help", "ready", "high", "web", [one["id"]]])
    );
    assert_eq!([&one["description"], &one["status"]], ["--", "backlog"]);
    assert_eq!(on(3, &mut planner, "task_state", json!({})).ok()["labels"], json!(["web"]));

    let again = plan(&mut planner, first.clone()).ok();
    assert_eq!((&again["ids"], &again["existing"]), (&made["ids"], &json!(["ui", "1"])));
    assert_ne!(plan(&mut team.join("planner2", &[]), first).ok()["ids"], made["ids"]);

    let later = plan(&mut planner, json!([{"title": "Later", "depends_on": ["#1"]}])).ok();
    assert_eq!(later["ids"], json!({"Later": "T-000006"}));
    assert_eq!(team.board.history()[0]["payload"]["depends_on"], json!(["T-000001"]));
}

#[test]
fn a_plan_that_cannot_work_makes_nothing() {
    let team = Team::on(Board::new(), None);
    let mut planner = team.join("planner", &[]);
    let good = json!({"key": "a", "title": "A"});
    for (bad, words) in [
        (json!({"key": "a", "title": "B"}), "`a` twice"),
        (json!({"key": "b", "title": "B", "depends_on": ["b"]}), "cycle"),
        (json!({"title": "B", "depends_on": ["c"]}), "`c`, which is neither"),
        (json!({"title": "B", "depends_on": ["T-9"]}), "`T-9`, which is neither"),
        (json!({"titel": "B"}), "`tasks[1].titel` is unknown"),
        (json!({"key": "b"}), "`tasks[1].title` is required"),
        (json!({"title": "a\0"}), "NUL"),
    ] {
        assert_mentions(
            &plan(&mut planner, json!([good, bad])).error("adapter_invalid_arguments"),
            &[words],
        );
    }
    assert_mentions(
        &plan(&mut planner, json!(vec![&good; 101])).error("adapter_invalid_arguments"),
        &["at most 100"],
    );
    plan(&mut planner, json!([])).error("adapter_invalid_arguments");
    plan(&mut planner, json!([good, {"title": "B", "status": "cancelled"}]))
        .error("adapter_denied");
    assert!(team.board.history().is_empty());
}

#[test]
fn a_plan_that_tack_refused_half_way_is_finished_by_the_corrected_one() {
    let team = Team::on(Board::new(), None);
    let mut planner = team.join("planner", &[]);
    let tasks = |last: &str| {
        (1..10)
            .map(|n| json!({"key": n.to_string(), "title": "Same"}))
            .chain([json!({"key": "last", "title": last})])
            .collect()
    };
    let refused = plan(&mut planner, tasks(&"x".repeat(201)));
    assert_mentions(refused.advice().unwrap(), &["stopped at its step"]);
    refused.error("validation");
    assert_eq!(plan(&mut planner, tasks("Last")).ok()["ids"]["last"], "T-000010");
}

#[test]
fn a_task_is_found_again_after_any_edit_until_it_has_long_been_closed() {
    let team = Team::on(Board::new(), None);
    let mut planner = team.join("planner", &[]);
    let tasks = json!([
        {"title": "A"}, {"title": "B"}, {"title": "C", "depends_on": ["B"]}, {"title": "D"},
    ]);
    let ids = plan(&mut planner, tasks.clone()).ok()["ids"].take();
    team.board.seed(&["--age", "9 hours"]);
    for words in [
        "update T-000002 --title=Renamed --description=More --priority=high --add-label=web",
        "depend remove T-000003 --on T-000002",
        "claim T-000001",
        "complete T-000001",
    ] {
        tack(&team, words);
    }
    assert_eq!(plan(&mut planner, tasks.clone()).ok()["ids"], ids);

    team.board.seed(&["--age", "2 hours"]);
    tack(&team, "cancel T-000004");
    assert_eq!(plan(&mut planner, tasks).ok()["existing"], json!(["B", "C"]));
    let other = plan(&mut planner, json!([{"title": "C", "description": "Another"}])).ok();
    assert_eq!(other["ids"]["C"], "T-000007");
    assert_mentions(&other["warnings"], &["T-000003 is open"]);
}

#[test]
fn the_marks_on_a_stored_board_are_found_but_not_one_that_was_copied() {
    let team = replay("fixtures/team-board-4.txt");
    let [mut planner, mut worker] = ["planner", "worker"].map(|name| team.join(name, &[]));
    let tasks = json!([
        {"title": "CSV writer", "description": "With tests", "labels": ["Web"]},
        {"title": "Button", "depends_on": ["CSV writer"]},
    ]);
    let ids = json!({"CSV writer": "T-000002", "Button": "T-000003"});
    assert_eq!(plan(&mut planner, tasks).ok()["ids"], ids);

    // This split was cut short after its first part. Another task's part is never taken for its own.
    let parts = json!({"tasks": [{"title": "Tests"}]});
    assert_eq!(on(2, &mut worker, "split", parts.clone()).ok()["ids"]["Tests"], "T-000004");
    assert_eq!(take(&mut worker)["id"], "T-000001");
    assert_eq!(on(1, &mut worker, "split", parts).ok()["ids"]["Tests"], "T-000006");
    let labels = on(6, &mut worker, "task_state", json!({})).ok()["labels"].take();
    assert_eq!(labels, json!(["part-of:T-000001", "split-depth:1"]));

    let sent_back = on(5, &mut worker, "task_state", json!({})).ok();
    assert_eq!([&sent_back["state"], &sent_back["verdict"]["text"]], ["sent_back", "Too slow"]);
    assert_eq!(sent_back["notes"][1]["refs"], json!(["commit:cd34ef5"]));
}

#[test]
fn another_spelling_of_a_key_means_that_key_and_any_other_short_id_gets_a_warning() {
    let team = Team::on(Board::with_tasks(1), None);
    let mut planner = team.join("planner", &[]);
    for (n, (key, typed, means_the_key, is_warned_of)) in [
        ("T1", "t1", true, false),
        ("T1", "1", true, false),
        ("Setup", " setup", true, false),
        ("first", "1", false, true),
        ("T1", "T-000001", false, false),
    ]
    .into_iter()
    .enumerate()
    {
        let tasks = json!([{"key": key, "title": format!("A{n}")}, {"key": "T2", "title": format!("B{n}"), "depends_on": [typed]}]);
        let made = plan(&mut planner, tasks).ok();
        let needed = if means_the_key { made["ids"][key].clone() } else { json!("T-000001") };
        let second = team.board.tack(&["show", made["ids"]["T2"].as_str().unwrap()]);
        assert_eq!(second["task"]["depends_on"], json!([needed]), "{typed}");
        assert_eq!(made["warnings"].to_string().contains("Task 1"), is_warned_of, "{typed}");
    }
    let unclear = json!([{"key": "T1", "title": "A"}, {"key": "1", "title": "B"}, {"title": "C", "depends_on": ["#1"]}]);
    assert_mentions(
        &plan(&mut planner, unclear).error("adapter_invalid_arguments"),
        &["`T1` or `1`"],
    );
}

#[test]
fn an_error_names_the_task_and_says_what_was_made() {
    let team = Team::on(Board::new(), None);
    let mut planner = team.join("planner", &[]);
    for bad in [
        json!({"key": "b", "title": "x".repeat(201)}),
        json!({"key": "b", "title": "B", "priority": "asap"}),
    ] {
        let refused = plan(&mut planner, json!([{"key": "a", "title": "A"}, bad]));
        assert_mentions(refused.advice().unwrap(), &["the task `b`", "T-000001 (`a`)"]);
        assert_eq!(team.board.history().len(), 1);
    }
}
