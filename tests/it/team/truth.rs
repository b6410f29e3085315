//! What is put in front of whoever decides is true, at any age and whatever others have typed.

use serde_json::{Value, json};

use super::{hand_in, judge, on, sections, tack, take, team};
use crate::support::*;

#[test]
fn work_whose_prerequisite_was_reopened_keeps_its_report_and_waits() {
    let (team, [mut worker, mut reviewer, mut owner]) = team(2, ["worker", "reviewer", "owner"]);
    let finish_the_first =
        || ["claim", "complete"].map(|verb| tack(&team, &format!("{verb} T-000001")));
    tack(&team, "depend add T-000002 --on T-000001");
    finish_the_first();
    take(&mut worker);
    tack(&team, "reopen T-000001");
    for changed in [true, false] {
        let reply = on(2, &mut worker, "hand_in", json!({"report": "Built"})).ok();
        assert_eq!(
            (&reply["changed"], &reply["task"]["status"]),
            (&json!(changed), &json!("ready"))
        );
        assert_mentions(&reply["next"], &["T-000001"]);
    }
    assert_eq!(take(&mut worker)["id"], "T-000001");
    on(1, &mut worker, "release", json!({})).ok();
    finish_the_first();
    assert_eq!(take(&mut worker)["report"], "Built");
    hand_in(&mut worker, "Built");
    judge(&mut reviewer, "pass", "Fine");

    tack(&team, "reopen T-000001");
    let before = team.board.history();
    let refused = on(2, &mut owner, "approve", json!({"seen": before[0]["id"]}));
    assert_mentions(&refused.error("adapter_conflict")["message"], &["T-000001"]);
    assert_eq!(team.board.history(), before);
}

#[test]
fn age_changes_no_result() {
    let (team, [mut worker, mut reviewer, mut watching]) = team(3, ["worker", "reviewer", "owner"]);
    for _ in 0..3 {
        hand_in(&mut worker, "Built");
        judge(&mut reviewer, "pass", "Fine");
    }
    assert_eq!(sections(&mut watching)[1], [1, 2, 3]);
    tack(&team, "update T-000002 --description=More");
    team.board.tack(&["note", "T-000003", "Verdict: changes."]);
    team.board.seed(&["2100"]);
    for owner in [&mut watching, &mut team.join("owner", &[])] {
        assert_eq!(sections(owner)[1..3], [vec![1], vec![3, 2]]);
    }
    assert_eq!(judge(&mut reviewer, "changes", "Less")["task"]["id"], "T-000002");
    assert_eq!(take(&mut reviewer), Value::Null);
    assert_eq!(team.board.tack(&["show", "T-000003"])["task"]["status"], "ready");
}

#[test]
fn work_that_leaves_review_while_assigned_to_its_reviewer_goes_to_a_worker() {
    let (team, [mut worker, mut reviewer, mut owner]) = team(1, ["worker", "reviewer", "owner"]);
    hand_in(&mut worker, "Built");
    take(&mut reviewer);
    on(1, &mut reviewer, "ask", json!({"question": "Enough?"})).ok();
    on(1, &mut owner, "answer", json!({"text": "No"})).ok();
    tack(&team, "status T-000001 ready");
    assert_eq!(take(&mut reviewer), Value::Null);
    assert_eq!(hand_in(&mut worker, "More"), "T-000001");
}

/// Waiters share a queue only within one server, and only tokens give one server unrelated names.
#[cfg(feature = "http")]
#[test]
fn an_author_who_waits_as_a_reviewer_does_not_use_up_the_others_turn() {
    let board = Board::with_tasks(1);
    let tokens = ["author", "other"].map(|name| board.token(name, "reviewer"));
    let flags = ["--toolsets=team", "--max-wait=600", "--http=127.0.0.1:0", "--tokens=tokens.json"];
    let remote = Remote::start(&board, &mut board.server_of_copy(COUNT_RUNS, &flags));
    board.tack(&["claim", "T-000001", "--agent=author"]);
    board.tack(&["status", "T-000001", "review", "--agent=author"]);
    board.tack(&["note", "T-000001", "Verdict: pass. Fine", "--agent=first"]);

    let wait = tool_call(1, "take", json!({"wait_s": 600}), true);
    let attempts = || board.lines("runs").iter().filter(|run| run.starts_with("claims")).count();
    let mut waits = Vec::new();
    for token in tokens {
        waits.push(remote.caller(&token).begin(&wait));
        eventually("it is in the queue", || attempts() == waits.len());
    }
    board.tack(&["update", "T-000001", "--description=More"]);
    assert_mentions(&first_response(&mut waits), &[r#""actor":"other""#, "More"]);
}

#[test]
fn a_claim_goes_stale_with_no_event_on_a_tack_that_judges_that_itself() {
    let team = Team::on(Board::with_tasks(1), Some(10));
    let [mut worker, mut owner] = ["worker", "owner"].map(|name| team.join(name, &[]));
    take(&mut worker);
    assert!(sections(&mut owner)[3].is_empty());
    let config = "[tackboard]\nstale_claim_after = '1s'\n";
    std::fs::write(team.board.file(".tackboard.toml"), config).unwrap();
    eventually("it goes stale", || sections(&mut owner)[3] == [1]);

    // tack's own clock starts again when `amend` hands the claim back.
    std::fs::remove_file(team.board.file(".tackboard.toml")).unwrap();
    team.board.seed(&["--age", "3 hours"]);
    on(1, &mut owner, "amend", json!({"priority": "high"})).ok();
    assert_eq!(sections(&mut owner)[3], [1], "an amendment is no sign of life");
}

#[test]
fn what_reject_wrote_is_read_and_a_role_that_could_reject_can_send_back() {
    for minor in [7, 10] {
        let team = Team::on(Board::with_tasks(1), Some(minor));
        let [mut worker, mut reviewer] = ["worker", "reviewer"].map(|name| team.join(name, &[]));
        hand_in(&mut worker, "Built");
        on(
            1,
            &mut reviewer,
            "note",
            json!({"text": "Verdict: fail. Style", "refs": ["path:a.rs"]}),
        )
        .ok();
        on(1, &mut reviewer, "reject", json!({"reason": "No tests"})).ok();
        assert_eq!(take(&mut reviewer), Value::Null);
        let feedback = take(&mut worker)["feedback"].take();
        assert_eq!(each(&feedback, "text"), ["Style", "No tests"]);
        assert_eq!(feedback[0]["refs"], json!(["path:a.rs"]));
        hand_in(&mut worker, "Built");

        let policy = "[roles.checker]\ntools = ['take', 'verdict']\nstatuses = ['in_progress']\nmoves = ['review>in_progress']";
        std::fs::write(team.board.file("policy.toml"), policy).unwrap();
        let sent = judge(&mut team.join("checker", &["--policy=policy.toml"]), "changes", "Again");
        assert_eq!(
            sent["task"],
            json!({"id": "T-000001", "status": "ready", "assignee": "worker"})
        );
    }
}

#[test]
fn task_state_is_bounded_and_pages_through_all_history() {
    let (team, [mut worker, mut reviewer, mut owner]) = team(1, ["worker", "reviewer", "owner"]);
    hand_in(&mut worker, "Built");
    judge(&mut reviewer, "pass", "Fine");
    team.board.seed(&["--notes", "T-000001", "200"]);
    team.board.tack(&["note", "T-000001", "Report: CI is green"]);
    let reply = on(1, &mut owner, "task_state", json!({}));
    assert!(reply.text().len() < 60_000, "{}", reply.text().len());
    let mut page = reply.ok();
    assert_eq!(
        [&page["state"], &page["report"]["text"], &page["verdict"]["by"]],
        ["passed", "Built", "reviewer"]
    );
    let notes = each(&page["notes"], "text");
    assert_eq!(
        (notes.last(), &page["older_notes"]),
        (Some(&"Report: CI is green"), &json!(201 - notes.len()))
    );
    let mut ids = Vec::new();
    loop {
        ids.extend(
            page["history"].as_array().unwrap().iter().rev().map(|entry| entry["id"].clone()),
        );
        let Some(before) = page.get("before") else { break };
        page = on(1, &mut owner, "task_state", json!({"before": before})).ok();
    }
    assert_eq!(ids, Vec::from_iter(team.board.history().iter().map(|event| event["id"].clone())));
}
