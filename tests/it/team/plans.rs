//! `create_many`.

use serde_json::{Value, json};

use crate::support::*;

fn plan(client: &mut Client, tasks: Value) -> Reply {
    client.call("create_many", json!({"tasks": tasks}))
}

#[test]
fn each_task_is_born_with_its_dependencies() {
    for newer in [None, Some(10)] {
        let team = Team::on(Board::with_tasks(1), newer);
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
            json!([ui["title"], ui["status"], ui["priority"], ui["labels"], ui["depends_on"]]),
            json!(["--help", "ready", "high", ["web"], [one["id"]]])
        );
        assert_eq!([&one["description"], &one["status"]], ["--", "backlog"]);
        let is_atomic = team.board.history()[0]["event_type"] == "plan.applied";
        assert_eq!(is_atomic, newer.is_some() || crate::newer_tack::has_reject());

        let again = plan(&mut planner, first.clone()).ok();
        assert_eq!((&again["ids"], &again["existing"]), (&made["ids"], &json!(["ui", "1"])));
        assert_ne!(plan(&mut team.join("planner2", &[]), first).ok()["ids"], made["ids"]);

        let later = plan(&mut planner, json!([{"title": "Later", "depends_on": ["#1"]}])).ok();
        assert_eq!(later["ids"], json!({"Later": "T-000006"}));
        assert_eq!(team.board.history()[0]["payload"]["depends_on"], json!(["T-000001"]));
    }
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
        (1..100)
            .map(|n| json!({"key": n.to_string(), "title": "Same"}))
            .chain([json!({"key": "last", "title": last})])
            .collect()
    };
    let refused = plan(&mut planner, tasks(&"x".repeat(201)));
    assert_mentions(refused.advice().unwrap(), &["stopped at its step"]);
    refused.error("validation");
    assert_eq!(plan(&mut planner, tasks("Last")).ok()["ids"]["last"], "T-000100");
}
