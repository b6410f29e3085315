//! Refs on a tack that stores them itself, and has rules for them.

use serde_json::{Value, json};

use super::{on, take};
use crate::support::*;

#[test]
fn refs_that_a_newer_tack_refuses_are_kept_in_the_report() {
    let team = Team::on(Board::with_tasks(1), Some(7));
    let mut worker = team.join("worker", &[]);
    take(&mut worker);
    let with_a_good_one = |bad: &str| json!(["commit:ab12cd3", bad]);
    for refs in [
        with_a_good_one("path:/tmp/report.txt"),
        with_a_good_one("commit:HEAD"),
        with_a_good_one(&format!("commit:{}", "ab".repeat(32))),
        with_a_good_one("url:example.com"),
        with_a_good_one("url:https://[your-host]/x"),
        with_a_good_one("task:T-000099"),
        (0..21).map(|number| format!("path:{number}.py")).collect(),
    ] {
        for changed in [true, false] {
            let reply = on(1, &mut worker, "hand_in", json!({"report": "Built", "refs": refs}));
            assert_eq!(reply.ok()["changed"], changed, "{refs}");
        }
        let report = on(1, &mut worker, "task_state", json!({})).ok()["report"].take();
        assert_eq!((&report["text"], &report["refs"]), (&json!("Built"), &refs));
        let stored = team.board.history().into_iter().find(|event| event["event_type"] == "note");
        assert_eq!(stored.unwrap()["payload"]["refs"], json!([]));
    }
    let many: Value = (0..21).map(|number| format!("path:{number:0100}")).collect();
    let refused = on(1, &mut worker, "hand_in", json!({"report": "Built", "refs": many}));
    assert_mentions(refused.advice().unwrap(), &["2040 bytes", "`refs`"]);
}

#[test]
fn changes_cuts_a_row_that_is_too_large_and_skips_none() {
    let team = Team::on(Board::with_tasks(1), Some(7));
    let mut worker = team.join("worker", &[]);
    let refs = Vec::from_iter((0..5).map(|number| format!("path:{number:01000}")));
    on(1, &mut worker, "note", json!({"text": "Large", "refs": refs})).ok();
    assert_eq!(worker.call("changes", json!({})).ok()["events"][0]["detail"], "Large");
    on(1, &mut worker, "note", json!({"text": "Small"})).ok();

    let reply = worker.call("changes", json!({"since": 1}));
    assert!(reply.text().len() < 4_000);
    let page = reply.ok();
    let row = &page["events"][0];
    assert_eq!((&row["refs"], &row["cut"]), (&json!(refs[..3]), &json!(true)));
    assert_eq!([&page["cursor"], &page["more"]], [2, 1]);
    let rest = worker.call("changes", json!({"since": 2})).ok();
    assert_eq!(each(&rest["events"], "detail"), ["Small"]);
}
