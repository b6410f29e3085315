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
        assert_eq!(is_atomic, crate::newer_tack::has_reject(newer));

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

#[test]
fn an_edit_since_does_not_make_a_task_another_one() {
    for newer in [None, Some(10)] {
        let team = Team::on(Board::new(), newer);
        let mut planner = team.join("planner", &[]);
        let link = |n: u8| json!({"title": format!("Step {n}"), "depends_on": Vec::from_iter((n > 1).then(|| format!("Step {}", n - 1)))});
        let chain: Value = (1..=10).map(link).collect();
        let ids = plan(&mut planner, chain.clone()).ok()["ids"].take();
        for words in [
            "update T-000001 --add-label=web",
            "update T-000002 --description=More --priority=high",
            "update T-000003 --title=Renamed",
            "depend add T-000005 --on T-000001",
            "depend remove T-000007 --on T-000006",
            "claim T-000001",
            "complete T-000001",
        ] {
            super::tack(&team, words);
        }
        let again = plan(&mut planner, chain).ok();
        assert_eq!((&again["ids"], again["existing"].as_array().unwrap().len()), (&ids, 10));
        assert_mentions(&again["warnings"], &["T-000003", "Renamed"]);

        let other = plan(&mut planner, json!([{"title": "Step 4", "description": "Another"}])).ok();
        assert_eq!(other["ids"]["Step 4"], "T-000011");
        assert_mentions(&other["warnings"], &["T-000004 is open"]);
    }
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
    for (newer, made) in [(None, "T-000001 (`a`)"), (Some(10), "No task was made")] {
        for bad in [
            json!({"key": "b", "title": "x".repeat(201)}),
            json!({"key": "b", "title": "B", "priority": "asap"}),
        ] {
            let team = Team::on(Board::new(), newer);
            let refused =
                plan(&mut team.join("planner", &[]), json!([{"key": "a", "title": "A"}, bad]));
            assert_mentions(refused.advice().unwrap(), &["the task `b`", made]);
            assert_eq!(team.board.history().len(), usize::from(newer.is_none()));
        }
    }
}
