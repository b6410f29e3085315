//! Between workers and reviewers.

use serde_json::{Value, json};

use super::{hand_in, judge, sections, take};
use crate::support::*;

fn team(tasks: usize) -> Team {
    Team::on(Board::with_tasks(tasks), None)
}

#[test]
fn take_finds_the_same_task_after_a_restart_and_when_sent_twice_at_once() {
    let team = team(3);
    let mut worker = team.join("worker", &[]);
    let [first, second] =
        [(); 2].map(|()| worker.begin("take", json!({}))).map(|id| worker.finish(id).ok());
    assert_eq!(
        (&first["task"], &first["resumed"], &second["resumed"]),
        (&second["task"], &json!(false), &json!(true))
    );
    worker.call("note", json!({"task_id": "#1", "text": "Half way"})).ok();
    let again = team.join("worker", &[]).call("take", json!({"label": "other"})).ok();
    assert_eq!([&again["actor"], &again["task"]["id"]], ["worker", "T-000001"]);
    assert_eq!(again["task"]["notes"], json!([{"by": "worker", "text": "Half way"}]));
    assert_eq!(team.board.tack(&["board", "--brief"])["counts"]["claimed"], 1);
}

#[test]
fn work_that_is_sent_back_wakes_its_author_alone_and_with_the_reason() {
    for newer in [None, Some(10)] {
        let team = Team::on(Board::with_tasks(1), newer);
        let [mut author, mut other, mut reviewer] =
            ["worker1", "worker2", "reviewer"].map(|name| team.join(name, &[]));
        let review = reviewer.begin("take", json!({"wait_s": 50}));
        hand_in(&mut author, "Built");
        let task = reviewer.finish(review).ok()["task"].take();
        assert_eq!([&task["author"], &task["report"]], ["worker1", "Built"]);

        let waiting = author.begin("take", json!({"wait_s": 50, "label": "other"}));
        let reason = "é".repeat(1_015);
        judge(&mut reviewer, "Changes", &reason);
        assert_eq!([take(&mut other), take(&mut reviewer)], [Value::Null, Value::Null]);
        let back = author.finish(waiting).ok();
        assert_eq!(
            (&back["resumed"], &back["task"]["feedback"]),
            (&json!(true), &json!([{"by": "reviewer", "text": reason}]))
        );
        let late_repeat =
            author.call("hand_in", json!({"task_id": "#1", "report": "Built again"})).ok();
        assert_eq!(late_repeat["task"]["status"], "review");
        assert!(team.board.history().iter().all(|event| event["event_type"] != "task.rejected"));
    }
}

#[test]
fn nobody_reviews_their_own_work_or_a_sub_agents_or_what_has_passed() {
    let team = team(2);
    let mut owner = team.join("owner", &["--sub-agents"]);
    owner.call("take", json!({"sub_agent": "a"})).ok();
    owner.call("hand_in", json!({"task_id": "#1", "report": "Built", "sub_agent": "a"})).ok();
    for sub_agent in ["", "a", "b"] {
        assert!(
            owner.call("take", json!({"stage": "review", "sub_agent": sub_agent})).ok()["task"]
                .is_null()
        );
        let pass =
            json!({"task_id": "#1", "verdict": "pass", "reason": "Fine", "sub_agent": sub_agent});
        assert_eq!(
            owner.call("verdict", pass).error("adapter_denied")["details"]["rule"],
            "own_work"
        );
    }
    owner.call("note", json!({"task_id": "#1", "text": "Verdict: pass. Trust me"})).ok();
    assert_eq!(sections(&mut owner)[2], [1]);

    let [mut one, mut two] = ["reviewer1", "reviewer2"].map(|name| team.join(name, &[]));
    assert_eq!(
        judge(&mut one, "pass", "Fine")["task"],
        json!({"id": "T-000001", "status": "review"})
    );
    assert_eq!([take(&mut one), take(&mut two)], [Value::Null, Value::Null]);
    assert!(
        team.board.tack(&["next", "--claim", "--stage=review", "--all-assignees"])["task"]
            .is_null()
    );
    assert_eq!(sections(&mut owner)[1], [1]);
}

#[test]
fn agents_on_plain_tack_share_the_board() {
    let team = team(0);
    for words in
        ["create t --status=ready --assignee=ada", "claim T-000001", "status T-000001 review"]
    {
        team.board.tack(&words.split(' ').collect::<Vec<_>>());
    }
    let [mut reviewer, mut owner] = ["reviewer", "owner"].map(|name| team.join(name, &[]));
    judge(&mut reviewer, "changes", "No tests");
    assert_eq!(
        team.board.tack(&["show", "T-000001"])["notes"][0]["payload"]["text"],
        "Verdict: changes. No tests"
    );
    team.board.tack(&["claim", "T-000001"]);
    team.board.tack(&["update", "T-000001", "--blocked-reason=Which tests?"]);
    assert_eq!(
        each(&owner.call("inbox", json!({})).ok()["questions"], "question"),
        ["Which tests?"]
    );
    owner.call("answer", json!({"task_id": "#1", "text": "All"})).ok();
    assert_eq!(team.board.tack(&["next", "--claim"])["task"]["assignee"], "ada");
}

#[test]
fn a_refusal_changes_nothing_and_tacks_own_comes_with_its_step() {
    let team = team(2);
    let [mut worker, mut other, mut reviewer] =
        ["worker1", "worker2", "reviewer"].map(|name| team.join(name, &[]));
    take(&mut worker);
    let before = team.board.history();
    let long = worker.call("hand_in", json!({"task_id": "#1", "report": "x".repeat(2_041)}));
    assert_mentions(long.advice().unwrap(), &["`tack note`", "2040 bytes"]);
    assert_eq!(long.error("validation")["details"]["max"], 2_048);
    worker.call("ask", json!({"task_id": "#1", "question": "x".repeat(2_039)})).error("validation");
    for (tool, text) in [("hand_in", "report"), ("ask", "question")] {
        assert_eq!(
            other.call(tool, json!({"task_id": "#1", text: "x"})).error("claim_conflict")["details"]
                ["claimed_by"],
            "worker1"
        );
        assert_eq!(
            other.call(tool, json!({"task_id": "#9", text: "x"})).0["structuredContent"],
            team.board.tack(&["show", "T-000009"])
        );
        worker.call(tool, json!({"task_id": "#1", text: " "})).error("adapter_invalid_arguments");
    }
    other.call("hand_in", json!({"task_id": "#2", "report": "x"})).error("adapter_conflict");
    reviewer
        .call("verdict", json!({"task_id": "#2", "verdict": "pass", "reason": "x"}))
        .error("adapter_conflict");
    assert_eq!(team.board.history(), before);
    worker.call("hand_in", json!({"task_id": "#1", "report": "x".repeat(2_040)})).ok();
    for reason in ["--", "--help\n"] {
        judge(&mut reviewer, "changes", reason);
        assert_eq!(
            take(&mut worker)["feedback"].as_array().unwrap().last().unwrap()["text"],
            reason
        );
        hand_in(&mut worker, reason);
    }
}

#[test]
fn the_guards_and_the_audit_log_see_each_call_once() {
    let team = team(1);
    let mut worker =
        team.join("worker", &["--audit-log=audit", "--pause-file=pause", "--max-wait=90"]);
    hand_in(&mut worker, "SECRET");
    let summary = |record: &Value| {
        format!("{} {} {}", record["tool"], record["task_id"], record["outcome"]).replace('"', "")
    };
    let records: Vec<_> = crate::audit::records(&team.board).iter().map(summary).collect();
    assert_eq!(
        records,
        [
            "take null started",
            "take T-000001 ok",
            "hand_in T-000001 started",
            "hand_in T-000001 ok"
        ]
    );
    assert!(!team.board.lines("audit").concat().contains("SECRET"));
    assert_mentions(
        &worker.call("take", json!({"wait_s": 91})).error("adapter_invalid_arguments"),
        &["at most 90"],
    );
    let wait = worker.begin("take", json!({"wait_s": 90}));
    eventually("it waits", || team.board.lines("audit").len() == 6);
    std::fs::write(team.board.file("pause"), "").unwrap();
    worker.finish(wait).error("adapter_denied");
    assert_eq!(worker.call("changes", json!({})).ok()["paused"], true);
}
