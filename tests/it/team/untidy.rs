//! Calls out of their usual order, late, or beside plain tack.

use serde_json::{Value, json};

use super::{hand_in, judge, sections, take};
use crate::support::*;

/// One task, which `worker` has handed in.
fn in_review() -> (Team, [Client; 3]) {
    let team = Team::on(Board::with_tasks(1), None);
    let mut agents = ["worker", "reviewer", "owner"].map(|name| team.join(name, &[]));
    hand_in(&mut agents[0], "Built");
    (team, agents)
}

fn on_it(client: &mut Client, tool: &str, arguments: Value) -> Reply {
    super::on(1, client, tool, arguments)
}

fn row(client: &mut Client, section: &str) -> Value {
    client.call("inbox", json!({})).ok()[section][0].take()
}

#[test]
fn a_row_shows_the_notes_that_its_seen_covers_and_only_the_author_reports() {
    let (team, [mut worker, mut reviewer, mut owner]) = in_review();
    on_it(&mut worker, "note", json!({"text": "It loses data"})).ok();
    judge(&mut reviewer, "pass", "Fine");
    on_it(&mut team.join("worker2", &[]), "note", json!({"text": "Report: All well"})).ok();
    assert_eq!(
        row(&mut owner, "passed")["notes"],
        "worker2: Report: All well\n\nworker: It loses data"
    );
    assert_mentions(&passes(&mut team.board.server(&["inbox"])), &["worker: It loses data"]);
    for _ in 0..5 {
        on_it(&mut worker, "note", json!({"text": "More"})).ok();
    }
    assert_mentions(&row(&mut owner, "passed")["notes"], &["and 2 earlier"]);
}

#[test]
fn seen_must_be_an_event_of_the_board_and_of_the_right_one() {
    let (team, [_, _, mut owner]) = in_review();
    for tool in ["approve", "free"] {
        on_it(&mut owner, tool, json!({"seen": 99_999})).error("adapter_invalid_arguments");
    }
    team.board.tack(&["create", "Another"]);
    let cursor = owner.call("changes", json!({})).ok()["cursor"].take();
    let other = Board::with_tasks(9);
    let boards = [
        format!("--board=a={}", team.board.db.display()),
        format!("--board=b={}", other.db.display()),
    ];
    let mut both = team.board.client(&["--toolsets=team", &boards[0], &boards[1]]);
    let unnamed = on_it(&mut both, "approve", json!({"seen": cursor}));
    assert_mentions(&unnamed.error("adapter_invalid_arguments"), &["`board`"]);
    assert_eq!(on_it(&mut owner, "approve", json!({"seen": cursor})).ok()["changed"], true);
}

#[test]
fn passed_work_that_is_moved_out_of_review_is_a_question() {
    let (team, [mut worker, mut reviewer, mut owner]) = in_review();
    judge(&mut reviewer, "pass", "Fine");
    team.board.tack(&["status", "T-000001", "ready"]);
    assert_mentions(&row(&mut owner, "questions")["question"], &["moved out of review"]);
    on_it(&mut owner, "answer", json!({"text": "Rename the flag"})).ok();
    assert_eq!(take(&mut reviewer), Value::Null);
    assert_eq!(take(&mut worker)["answers"][0]["answer"], "Rename the flag");
}

#[test]
fn a_task_that_needs_a_cancelled_one_shows_and_can_be_freed_of_it() {
    let team = Team::on(Board::with_tasks(2), None);
    let [mut worker, mut owner] = ["worker", "owner"].map(|name| team.join(name, &[]));
    owner
        .call("create", json!({"title": "Both", "status": "ready", "depends_on": ["#1", "#2"]}))
        .ok();
    team.board.tack(&["cancel", "T-000001"]);
    let stale = row(&mut owner, "stale");
    assert_eq!((&stale["why"], &stale["needs"]), (&json!("needs_cancelled"), &json!(["T-000001"])));
    assert_mentions(
        &passes(&mut team.board.server(&["inbox"])),
        &["needs T-000001, which is cancelled"],
    );
    owner.call("free", json!({"task_id": "#3", "seen": stale["seen"]})).ok();
    assert!(sections(&mut owner)[3].is_empty());
    take(&mut worker);
    worker.call("status", json!({"task_id": "#2", "status": "review"})).ok();
    team.board.tack(&["complete", "T-000002"]);
    assert_eq!(take(&mut worker)["depends_on"], json!(["T-000002"]));
}

#[test]
fn nobody_is_handed_what_they_cannot_finish() {
    let (team, [mut worker, mut reviewer, mut owner]) = in_review();
    let mut lean = team.join("worker2", &["--tools=take,hand_in"]);
    lean.call("take", json!({"stage": "review"})).error("adapter_invalid_arguments");
    take(&mut reviewer);
    on_it(&mut reviewer, "ask", json!({"question": "Enough?"})).ok();
    on_it(&mut owner, "answer", json!({"text": "Yes"})).ok();
    judge(&mut reviewer, "pass", "Fine");
    let seen = row(&mut owner, "passed")["seen"].take();
    on_it(&mut owner, "approve", json!({"seen": seen})).ok();
    team.board.tack(&["reopen", "T-000001"]);
    assert_eq!(take(&mut reviewer), Value::Null);
    assert_eq!(take(&mut worker)["id"], "T-000001");
}

#[test]
fn work_goes_back_even_if_a_prerequisite_was_reopened() {
    let team = Team::on(Board::with_tasks(2), Some(10));
    for words in ["depend add T-000001 --on T-000002", "claim T-000002", "complete T-000002"] {
        team.board.tack(&words.split(' ').collect::<Vec<_>>());
    }
    let [mut worker, mut reviewer] = ["worker", "reviewer"].map(|name| team.join(name, &[]));
    hand_in(&mut worker, "Built");
    take(&mut reviewer);
    team.board.tack(&["reopen", "T-000002"]);
    let sent = on_it(&mut reviewer, "verdict", json!({"verdict": "changes", "reason": "No"})).ok();
    assert_eq!(sent["task"], json!({"id": "T-000001", "status": "ready", "assignee": "worker"}));
}

#[test]
fn an_answer_reaches_its_asker_and_no_later_question() {
    let (team, [mut worker, mut reviewer, mut owner]) = in_review();
    on_it(&mut worker, "ask", json!({"question": "Too late?"})).error("adapter_conflict");
    judge(&mut reviewer, "changes", "No tests");
    take(&mut worker);
    on_it(&mut worker, "note", json!({"text": "Question: tabs? Going with them"})).ok();
    on_it(&mut owner, "note", json!({"text": "Fine"})).ok();
    assert_eq!(take(&mut worker)["id"], "T-000001");

    assert!(on_it(&mut worker, "ask", json!({"question": "Tabs?"})).ok()["next"].is_null());
    let yes = json!({"text": "Yes", "seen": row(&mut owner, "questions")["seen"]});
    on_it(&mut owner, "answer", yes.clone()).ok();
    let (mut planner, drop) = (team.join("planner", &[]), json!({"question": "Drop the table?"}));
    assert_mentions(&on_it(&mut planner, "ask", drop.clone()).ok()["next"], &["Repeat"]);
    on_it(&mut owner, "answer", yes).error("adapter_conflict");
    on_it(&mut owner, "answer", json!({"text": "No"})).ok();
    assert_eq!(on_it(&mut planner, "ask", drop).ok()["answer"], "No");
}

#[test]
fn waiting_reviewers_share_one_read_and_only_one_tries_for_an_outdated_pass() {
    let board = Board::with_tasks(1);
    hand_in(&mut board.client(&["--toolsets=team", "--agent=worker"]), "Built");
    let mut reviewer = board.client(&["--toolsets=team", "--agent=first", "--role=reviewer"]);
    take(&mut reviewer);
    let flags = ["--toolsets=team", "--role=reviewer", "--sub-agents", "--max-wait=600"];
    let mut waiting = Client::start(&mut board.server_of_copy(COUNT_RUNS, &flags));
    let attempts = || board.lines("runs").iter().filter(|run| run.starts_with("claims")).count();
    let mut waits = Vec::new();
    for name in 1..=10 {
        waits.push(waiting.begin("take", json!({"sub_agent": format!("r{name}"), "wait_s": 600})));
        eventually("it has tried once", || attempts() == name);
    }
    let runs = board.lines("runs").len();
    on_it(&mut reviewer, "verdict", json!({"verdict": "pass", "reason": "Fine"})).ok();
    eventually("they have looked", || board.lines("runs").len() > runs);
    board.tack(&["update", "T-000001", "--description=More"]);
    assert_eq!(waiting.finish(waits[0]).ok()["task"]["description"], "More");
    assert_eq!(attempts(), 11);
}

#[test]
fn a_take_that_is_cancelled_after_its_claim_is_logged_with_the_task() {
    let board = Board::with_tasks(1);
    let stall = "import time\nreal = main\ndef main():\n if 'history' in sys.argv: open('stalled', 'w').write('x'); time.sleep(300)\n return real()";
    let flags = ["--toolsets=team", "--audit-log=audit"];
    let mut client = Client::start(&mut board.server_of_copy(stall, &flags));
    let call = client.begin("take", json!({}));
    eventually("it has claimed", || !board.lines("stalled").is_empty());
    client.cancel(call);
    eventually("it is recorded", || board.lines("audit").len() == 2);
    let record = &crate::audit::records(&board)[1];
    assert_eq!([&record["outcome"], &record["task_id"]], ["unknown", "T-000001"]);
}
