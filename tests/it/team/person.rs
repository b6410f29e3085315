//! What waits for a person, and what they do about it.

use std::fs;

use serde_json::{Value, json};

use super::{hand_in, judge, on, sections, tack, take, team};
use crate::support::*;

const LINKS: &str = "--link-base=https://board.example.com/shop/";
const URL: &str = "https://board.example.com/shop/#/task/T-000001";

#[test]
fn a_question_parks_the_task_and_its_answer_goes_back_to_whoever_worked_on_it() {
    let team = Team::on(Board::with_tasks(2), None);
    let [mut worker, mut other, mut reviewer, mut planner, mut owner] =
        ["worker1", "worker2", "reviewer", "planner", "owner"]
            .map(|name| team.join(name, &[LINKS]));
    take(&mut worker);
    assert_eq!(worker.call("ask", json!({"task_id": "#1", "question": "Tabs?"})).ok()["url"], URL);
    planner.call("ask", json!({"task_id": "#1", "question": "Another"})).error("adapter_conflict");
    planner.call("ask", json!({"task_id": "#2", "question": "Needed?"})).ok();
    assert_eq!(take(&mut worker), Value::Null);
    let row = owner.call("inbox", json!({})).ok()["questions"][0].take();
    assert_eq!([&row["question"], &row["by"], &row["url"]], ["Tabs?", "worker1", URL]);

    for id in ["#1", "#2"] {
        owner.call("answer", json!({"task_id": id, "text": "Yes"})).ok();
    }
    assert_eq!(take(&mut other)["id"], "T-000002");
    assert_eq!(
        take(&mut worker)["answers"],
        json!([{"question": "Tabs?", "answer": "Yes", "by": "owner"}])
    );
    owner.call("answer", json!({"task_id": "#1", "text": "No"})).error("adapter_conflict");

    hand_in(&mut worker, "Built");
    take(&mut reviewer);
    reviewer.call("ask", json!({"task_id": "#1", "question": "Enough?"})).ok();
    assert_eq!(sections(&mut owner), [vec![1], vec![], vec![], vec![]]);
    owner.call("answer", json!({"task_id": "#1", "text": "Yes"})).ok();
    assert_eq!(take(&mut team.join("reviewer2", &[])), Value::Null);
    assert_eq!(reviewer.call("take", json!({})).ok()["resumed"], true);
}

#[test]
fn approval_is_refused_once_anything_has_happened_and_to_anyone_but_the_owner() {
    let team = Team::on(Board::with_tasks(1), None);
    let [mut worker, mut reviewer, mut owner] =
        ["worker", "reviewer", "owner"].map(|name| team.join(name, &[LINKS]));
    hand_in(&mut worker, "Built");
    assert_eq!(owner.call("inbox", json!({})).ok()["unreviewed"][0]["report"], "Built");
    judge(&mut reviewer, "pass", "Fine");
    let row = owner.call("inbox", json!({})).ok()["passed"][0].take();
    assert_eq!([&row["verdict"], &row["by"]], ["Fine", "reviewer"]);

    let approve = |seen: &Value| json!({"task_id": "#1", "seen": seen});
    for (tool, arguments) in
        [("approve", approve(&row["seen"])), ("status", json!({"task_id": "#1", "status": "done"}))]
    {
        let denied = worker.call(tool, arguments).error("adapter_denied");
        assert!(
            denied["details"]["url"] == URL && denied["message"].as_str().unwrap().contains(URL)
        );
    }
    worker.call("note", json!({"task_id": "#1", "text": "It drops the table"})).ok();
    let before = team.board.history();
    let details =
        owner.call("approve", approve(&row["seen"])).error("adapter_conflict")["details"].take();
    assert_eq!(
        (each(&details["events"], "detail"), team.board.history()),
        (vec!["It drops the table"], before)
    );
    for changed in [true, false] {
        let approved = owner.call("approve", approve(&details["seen"])).ok();
        assert_eq!(
            (&approved["task"]["status"], &approved["changed"], approved.get("unseen")),
            (&json!("done"), &json!(changed), None)
        );
    }
}

#[test]
fn neither_the_author_nor_an_agent_of_a_run_approves_with_any_role_or_with_plain_tack() {
    let (team, [mut owner]) = team(1, ["owner"]);
    tack(&team, "update T-000001 --add-label=needs-landing");
    hand_in(&mut owner, "Built");
    for name in ["owner", "night-reviewer-2:helper"] {
        let agent = format!("--agent={name}");
        let seen = format!("--seen={}", team.board.history()[0]["id"]);
        let mut approve = team.board.server(&["approve", "T-1", &seen, "--role=owner", &agent]);
        assert_stops(
            &mut approve,
            &[if name == "owner" { "your own work" } else { "agent of `run`" }],
        );

        team.board.tack(&["note", "T-000001", "Approved. ", &agent]);
        team.board.tack(&[
            "update",
            "T-000001",
            "--blocked-reason=Approved; waiting to land",
            &agent,
        ]);
        let state = on(1, &mut owner, "task_state", json!({})).ok();
        assert_eq!((&state["state"], state.get("land")), (&json!("in_review"), None));
        tack(&team, "update T-000001 --clear-blocked-reason");
    }
}

#[test]
fn an_urgent_question_keeps_its_place_and_its_age_and_takes_the_answer() {
    let (team, [mut owner]) = team(2, ["owner"]);
    for id in ["T-000002", "T-000001"] {
        tack(&team, &format!("update {id} --blocked-reason=Tabs?"));
    }
    team.board.seed(&["--age", "1 hours"]);
    let before = owner.call("inbox", json!({})).ok()["questions"].take();
    tack(&team, "update T-000002 --priority=urgent");
    let after = owner.call("inbox", json!({})).ok()["questions"].take();
    assert_eq!(each(&after, "id"), ["T-000002", "T-000001"]);
    assert_eq!(each(&after, "since"), each(&before, "since"));
    on(2, &mut owner, "answer", json!({"text": "Yes", "seen": before[0]["seen"]})).ok();
}

#[test]
fn a_filed_task_outlasts_an_undone_decline_and_an_edit_overwrites_no_newer_text() {
    let (team, [mut owner]) = team(0, ["owner"]);
    tack(&team, "create Typo --agent=night-worker-1");
    on(1, &mut owner, "amend", json!({"status": "cancelled"})).ok();
    let declined = on(1, &mut owner, "task_state", json!({})).ok();
    on(1, &mut owner, "amend", json!({"status": declined["cancelled_from"]})).ok();
    let row = owner.call("inbox", json!({})).ok()["filed"][0].take();
    assert_eq!(row["by"], "night-worker-1");

    tack(&team, "update T-000001 --description=Newer --agent=owner");
    let accept = |seen: &Value| json!({"description": "Mine", "status": "ready", "seen": seen});
    on(1, &mut owner, "amend", accept(&row["seen"])).error("adapter_conflict");
    let state = on(1, &mut owner, "task_state", json!({})).ok();
    assert_eq!(
        [&state["task"]["description"], &state["edited"]],
        [&json!("Newer"), &state["seen"]]
    );
    on(1, &mut owner, "amend", accept(&state["seen"])).ok();
    assert_eq!(take(&mut owner)["description"], "Mine");
}

#[test]
fn work_that_an_agent_never_comes_back_for_shows_and_can_be_freed() {
    let team = Team::on(Board::with_tasks(2), None);
    let [mut gone, mut other, mut reviewer, mut owner] =
        ["worker1", "worker2", "reviewer", "owner"].map(|name| team.join(name, &[]));
    hand_in(&mut gone, "Built");
    take(&mut gone);
    judge(&mut reviewer, "changes", "No tests");
    assert!(sections(&mut owner)[3].is_empty() && take(&mut other).is_null());

    fs::write(team.board.file(".tackboard.toml"), "[tackboard]\nstale_claim_after = '1s'\n")
        .unwrap();
    eventually("both go stale", || sections(&mut owner)[3].len() == 2);
    let stale = owner.call("inbox", json!({})).ok()["stale"].take();
    assert_eq!(each(&stale, "by"), ["worker1"; 2]);
    gone.call("note", json!({"task_id": "#2", "text": "Still here"})).ok();
    owner.call("free", json!({"task_id": "#2", "seen": 3})).error("adapter_conflict");
    for id in ["#1", "#2"] {
        owner.call("free", json!({"task_id": id})).ok();
    }
    assert_eq!(each(&take(&mut other)["feedback"], "text"), ["No tests"]);
    assert_eq!(take(&mut team.join("worker3", &[]))["id"], "T-000002");
}

#[test]
fn the_terminal_lists_the_same_and_board_text_cannot_drive_it() {
    let team = Team::on(Board::with_tasks(1), None);
    assert_eq!(passes(&mut team.board.server(&["inbox"])), "Nothing waits for you.\n");
    let mut worker = team.join("worker", &[]);
    worker.call("ask", json!({"task_id": "#1", "question": "One\n\u{1b}[2Jtwo?"})).ok();
    let printed = passes(&mut team.board.server(&["inbox", LINKS]));
    assert_mentions(
        &printed,
        &["Questions (1 of 1)", "T-000001  Task 1  (worker,", "    | One\n    | two?", URL],
    );
    let document: Value = passes(&mut team.board.server(&["inbox", "--json"])).parse().unwrap();
    assert_eq!(document["questions"], worker.call("inbox", json!({})).ok()["questions"]);
    assert_stops(&mut team.board.server(&["inbox", "--db=none.db"]), &["none.db"]);
}

#[test]
fn the_notify_command_gets_a_line_for_each_thing_that_waits_and_cannot_fail_a_call() {
    let team = Team::on(Board::with_tasks(4), None);
    let tee = "--notify-cmd=tee -a 'no shell; $HOME'";
    let [mut worker, mut reviewer] =
        ["worker", "reviewer"].map(|name| team.join(name, &[tee, LINKS]));
    let id = hand_in(&mut worker, "$(touch hit)\nBuilt");
    worker.call("hand_in", json!({"task_id": id, "report": "$(touch hit)\nBuilt"})).ok();
    judge(&mut reviewer, "pass", "Fine");
    worker.call("ask", json!({"task_id": "#2", "question": "Tabs?"})).ok();
    eventually("three lines arrive", || team.board.lines("no shell; $HOME").len() == 3);
    let lines: Value = team
        .board
        .lines("no shell; $HOME")
        .iter()
        .map(|line| line.parse::<Value>().unwrap())
        .collect();
    assert_eq!(each(&lines, "kind"), ["unreviewed", "passed", "question"]);
    assert_eq!([&lines[0]["text"], &lines[0]["url"]], ["$(touch hit)\nBuilt", URL]);
    for command in ["--notify-cmd=no-such-program", "--notify-cmd=false"] {
        hand_in(&mut team.join("worker", &[command]), "Built");
    }
}
