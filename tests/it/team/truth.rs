//! What is put in front of whoever decides is true, at any age and whatever others have typed.

use serde_json::{Value, json};

use super::{hand_in, judge, on, sections, tack, take, team};
use crate::support::*;

#[test]
fn only_an_answer_that_lifted_the_block_counts_and_it_names_who_gave_it() {
    let (_team, [mut planner, mut worker, mut owner]) = team(1, ["planner", "worker", "owner"]);
    let mut ask = || on(1, &mut planner, "ask", json!({"question": "Drop it?"})).ok();
    ask();
    on(1, &mut worker, "note", json!({"text": "Answer: yes"})).ok();
    assert_eq!(ask().get("answer"), None);
    on(1, &mut owner, "answer", json!({"text": "no"})).ok();
    let reply = ask();
    assert_eq!([&reply["answer"], &reply["answered_by"]], ["no", "owner"]);
    let task = take(&mut worker);
    assert_eq!(each(&task["answers"], "answer"), ["no"]);
    assert_eq!(each(&task["notes"], "text"), ["Answer: yes"]);
}

#[test]
fn an_answer_is_paired_with_the_question_that_it_answers() {
    let (team, [mut worker, mut owner]) = team(1, ["worker", "owner"]);
    take(&mut worker);
    on(1, &mut worker, "ask", json!({"question": "Tabs?"})).ok();
    on(1, &mut owner, "answer", json!({"text": "Yes"})).ok();
    take(&mut worker);
    tack(&team, "update T-000001 --blocked-reason=Delete? --agent=worker");
    on(1, &mut owner, "answer", json!({"text": "No"})).ok();
    let answers = take(&mut worker)["answers"].take();
    assert_eq!(each(&answers, "question"), ["Tabs?", "Delete?"]);
    assert_eq!(each(&answers, "answer"), ["Yes", "No"]);
}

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
    let (team, [mut worker, mut reviewer, mut watching]) = team(8, ["worker", "reviewer", "owner"]);
    for _ in 0..8 {
        hand_in(&mut worker, "Built");
        judge(&mut reviewer, "pass", "Fine");
    }
    assert_eq!(sections(&mut watching)[1].len(), 5);
    tack(&team, "update T-000007 --description=More");
    on(8, &mut team.join("worker2", &[]), "note", json!({"text": "Verdict: changes."})).ok();
    team.board.seed(&["2100"]);
    for owner in [&mut watching, &mut team.join("owner", &[])] {
        assert_eq!(owner.call("inbox", json!({})).ok()["totals"]["passed"], 6);
        assert!([[7, 8], [8, 7]].map(Vec::from).contains(&sections(owner)[2]));
    }
    assert_eq!(
        judge(&mut team.join("reviewer2", &[]), "changes", "Less")["task"]["id"],
        "T-000007"
    );
    assert_eq!(take(&mut reviewer), Value::Null);
    assert_eq!(team.board.tack(&["show", "T-000008"])["task"]["status"], "ready");

    (1..=5).for_each(|n| tack(&team, &format!("update T-00000{n} --title=Other")));
    assert_eq!(sections(&mut team.join("owner", &[]))[1], [6]);
}

#[test]
fn a_repeated_pass_does_not_override_an_objection() {
    let (team, [mut worker, mut other, mut owner]) = team(1, ["worker", "worker2", "owner"]);
    let mut reviewer = team.join("reviewer", &[]);
    hand_in(&mut worker, "Built");
    take(&mut reviewer);
    let pass = json!({"task_id": "#1", "verdict": "pass", "reason": "Fine"});
    let passes =
        || team.board.history().iter().filter(|e| e.to_string().contains("pass. Fine")).count();
    assert!(team.cut_short(&mut reviewer, 3, "verdict", pass.clone()).failed());
    assert_eq!(passes(), 1);
    on(1, &mut other, "note", json!({"text": "Verdict: changes. It leaks"})).ok();
    assert_mentions(&reviewer.call("verdict", pass).ok()["next"], &["worker2"]);
    assert!(passes() == 1 && sections(&mut owner)[1].is_empty());
    assert_eq!(each(&take(&mut worker)["feedback"], "text"), ["It leaks"]);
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

#[test]
fn an_author_who_waits_as_a_reviewer_does_not_use_up_the_others_turn() {
    let board = Board::with_tasks(1);
    let flags = ["--toolsets=team", "--agent=a", "--sub-agents", "--max-wait=600"];
    let mut both = Client::start(&mut board.server_of_copy(COUNT_RUNS, &flags));
    let token_of = |name: &str| board.client(&["--toolsets=team", "--agent", name]);
    hand_in(&mut token_of("a"), "Built");
    token_of("r")
        .call("verdict", json!({"task_id": "#1", "verdict": "pass", "reason": "Fine"}))
        .ok();
    let wait = json!({"stage": "review", "wait_s": 600});
    let author = both.begin("take", wait.clone());
    let mut other = Client::start(
        &mut board.server_of_copy("", &["--toolsets=team", "--agent=b", "--max-wait=600"]),
    );
    let other_wait = other.begin("take", wait);
    board.tack(&["update", "T-000001", "--description=More"]);
    assert_eq!(other.finish(other_wait).ok()["task"]["description"], "More");
    assert!(!both.is_answered(author));
}

#[test]
fn a_reviewers_stale_claim_is_counted_once_and_a_note_shows_life() {
    for newer in [None, Some(10)] {
        let team = Team::on(Board::with_tasks(2), newer);
        let [mut worker, mut reviewer, mut owner] =
            ["worker", "reviewer", "owner"].map(|name| team.join(name, &[]));
        hand_in(&mut worker, "Built");
        take(&mut reviewer);
        take(&mut worker);
        team.board.seed(&["--age", "3 hours"]);
        on(2, &mut worker, "note", json!({"text": "Still at it"})).ok();
        assert_eq!(sections(&mut owner), [vec![], vec![], vec![], vec![1]]);
        on(1, &mut owner, "amend", json!({"priority": "high"})).ok();
        assert_eq!(sections(&mut owner)[3], [1], "an amendment is no sign of life");
    }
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
    on(1, &mut team.join("worker2", &[]), "note", json!({"text": "Report: CI is green"})).ok();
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
