//! `reject` and `refs` arrive in tack 0.7.

use serde_json::json;

use crate::{arguments::command_line, support::*};

pub fn has_reject() -> bool {
    let numbers: Vec<u32> = tack_version().split('.').map_while(|part| part.parse().ok()).collect();
    numbers >= vec![0, 7]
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

#[test]
fn they_work_from_0_7_and_before_it_are_refused_with_advice() {
    let board = Board::with_tasks(1);
    let (mut author, mut reviewer) = (board.client(&[]), board.client(&["--agent=bob"]));
    author.call("next_claim", json!({})).ok();
    author.call("status", json!({"task_id": "T-000001", "status": "review"})).ok();
    reviewer.call("claim", json!({"task_id": "T-000001"})).ok();
    let note = json!({"task_id": "T-000001", "text": "see", "refs": ["path:src/a.rs"]});
    let note = reviewer.call("note", note);
    let reject = reviewer.call("reject", json!({"task_id": "T-000001", "reason": "no tests"}));
    if has_reject() {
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

#[test]
fn a_usage_error_with_another_cause_gets_no_advice() {
    let board = Board::new();
    let reply = board.client(&[]).call("next_claim", json!({"assignee": "a", "stage": "x"}));
    assert_eq!(reply.advice(), None);
    reply.error("usage");
}
