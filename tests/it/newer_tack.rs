//! What arrived after the tack that the tests can install.

use serde_json::json;

use crate::{arguments::command_line, support::*};

/// `newer` is the minor version of the stand-in, or `None` for the real tack.
pub fn has_reject(newer: Option<u32>) -> bool {
    newer.map_or_else(|| is_at_least(7), |minor| minor >= 7)
}

fn is_at_least(minor: u32) -> bool {
    let numbers: Vec<u32> = tack_version().split('.').map_while(|part| part.parse().ok()).collect();
    numbers >= vec![0, minor]
}

#[test]
fn their_command_lines() {
    let board = Board::missing();
    let mut client = board.client_of_stand_in("record", &[]);
    let reject = json!({"task_id": "T-000001", "reason": "-no", "if_version": 3});
    assert_eq!(
        command_line(&mut client, &board, "reject", reject),
        "reject --reason=-no --if-version=3 --agent=ada -- T-000001"
    );
    let note = json!({"task_id": "T-000001", "text": "see", "refs": ["commit:ab", "path:a.rs"]});
    assert_eq!(
        command_line(&mut client, &board, "note", note),
        "note --ref=commit:ab --ref=path:a.rs --agent=ada -- T-000001 see"
    );
}

fn they_work_from_0_7_and_before_it_are_refused_with_advice(newer: Option<u32>) {
    let board = Board::with_tasks(1);
    let mut author = Client::start(&mut board.server_of_version(newer, &[]));
    let mut reviewer = Client::start(&mut board.server_of_version(newer, &["--agent=bob"]));
    author.call("next_claim", json!({})).ok();
    author.call("status", json!({"task_id": "T-000001", "status": "review"})).ok();
    reviewer.call("claim", json!({"task_id": "T-000001"})).ok();
    let note = json!({"task_id": "T-000001", "text": "see", "refs": ["path:src/a.rs"]});
    let note = reviewer.call("note", note);
    let reject = reviewer.call("reject", json!({"task_id": "T-000001", "reason": "no tests"}));
    if has_reject(newer) {
        assert_mentions(&note.ok(), &["src/a.rs"]);
        let task = reject.ok()["task"].take();
        assert_eq!(task["status"], "in_progress");
        assert_eq!(task["last_rejection_reason"], "no tests");
    } else {
        for (reply, name) in [(note, "`refs`"), (reject, "`reject`")] {
            assert_mentions(reply.advice().unwrap(), &[name, "0.7", &tack_version(), "upgrade"]);
            assert_eq!(reply.error("usage")["exit_code"], 2);
        }
    }
}

on_both_versions!(they_work_from_0_7_and_before_it_are_refused_with_advice);

#[test]
fn a_usage_error_with_another_cause_gets_no_advice() {
    let board = Board::new();
    let reply = board.client(&[]).call("next_claim", json!({"assignee": "a", "stage": "x"}));
    assert_eq!(reply.advice(), None);
    reply.error("usage");
}

#[test]
fn what_a_team_needs_of_a_newer_tack_is_passed_on_or_refused_with_advice() {
    let board = Board::new();
    let mut real = board.client(&["--toolsets=inspect"]);
    let mut recorded = board.client_of_stand_in("record", &["--toolsets=inspect"]);
    for (tool, arguments, line, since) in [
        ("agents", json!({}), "agents", 6),
        ("claims", json!({"stale": true}), "claims --stale", 5),
        ("history", json!({"since": 0}), "history --since=0", 6),
        (
            "next_claim",
            json!({"stage": "review", "assignee": "a", "different_from_author": true}),
            "next --claim --different-from-author --stage=review --assignee=a --agent=ada",
            7,
        ),
    ] {
        assert_eq!(command_line(&mut recorded, &board, tool, arguments.clone()), line);
        let reply = real.call(tool, arguments);
        if is_at_least(since) {
            reply.ok();
        } else {
            assert_mentions(
                reply.advice().unwrap(),
                &[&format!("needs tack 0.{since}.0"), "upgrade"],
            );
        }
    }
}

#[test]
fn a_tack_that_has_them_answers_without_advice() {
    let board = Board::with_tasks(2);
    std::fs::write(board.file(".tackboard.toml"), "[tackboard]\nstale_claim_after = '0s'\n")
        .unwrap();
    let [mut ada, mut bob] = ["--agent=ada", "--agent=bob"].map(|agent| {
        Client::start(&mut board.server_of_version(Some(10), &[agent, "--toolsets=inspect"]))
    });
    ada.call("next_claim", json!({})).ok();
    ada.call("status", json!({"task_id": "T-000001", "status": "review"})).ok();
    let others_work = json!({"stage": "review", "different_from_author": true});
    assert_eq!(ada.call("next_claim", others_work.clone()).ok()["task"], json!(null));
    let taken = bob.call("next_claim", others_work).ok();
    assert_eq!((&taken["task"]["id"], &taken["stale_claims"]), (&json!("T-000001"), &json!(1)));

    let rejected = bob.call("reject", json!({"task_id": "T-000001", "reason": "no tests"})).ok();
    assert_eq!(rejected["task"]["rejections"], 1);
    let stale = bob.call("claims", json!({"stale": true})).ok();
    assert_eq!(each(&stale["items"], "agent_id"), ["ada"]);
    let agents = bob.call("agents", json!({})).ok()["agents"].take();
    assert_eq!(agents[0]["claimed_tasks"], json!(["T-000001"]), "{agents}");

    let note = |refs: &[&str]| json!({"task_id": "T-000001", "text": "see", "refs": refs});
    let noted = ada.call("note", note(&["path:a.rs", "path:a.rs"])).ok();
    assert_eq!(each(&noted["event"]["payload"]["refs"], "value"), ["a.rs"]);
    ada.call("note", note(&["url:https://[your-host]/x"])).error("internal");
}
