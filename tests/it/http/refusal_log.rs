//! Refused requests in the audit log.

use std::process::Command;

use serde_json::{Value, json};

use crate::{audit::records, processes::started, support::*};

fn refusals(board: &Board) -> Vec<Value> {
    let summary =
        |record: &Value| json!([record["http_status"], record["actor"], record["error_code"]]);
    records(board).iter().filter(|record| record["http_status"].is_u64()).map(summary).collect()
}

#[test]
fn each_kind_is_recorded_without_a_word_of_the_senders() {
    let board = Board::new();
    let token = board.token("bob", "worker");
    let remote = board.remote(&["--audit-log=audit", "--tack-cmd", &board.stand_in("gated")]);
    let (bob, ping) = (remote.caller(&token), request(99, "ping", json!({"note": "graffiti"})));
    assert_eq!(remote.caller("graffiti").post(&ping).status(), 401);
    assert_eq!(bob.try_post(&ping, &[("Host", "graffiti.example")]).unwrap().status(), 403);
    let list = |id| bob.begin(&tool_call(id, "list", json!({}), true));
    let calls: Vec<_> = (0..33).map(list).collect();
    started(&board, 4);
    eventually("one call is too many", || refusals(&board).len() == 3);
    std::fs::write(board.file("go"), "").unwrap();
    calls.into_iter().for_each(|call| drop(response_on(call)));

    let expected = [
        json!([401, null, "adapter_auth_required"]),
        json!([403, null, "adapter_denied"]),
        json!([429, "bob", "adapter_busy"]),
    ];
    assert_eq!(refusals(&board), expected);
    assert!(records(&board).iter().all(|record| record["version"] == 1));
    assert!(!board.lines("audit").concat().contains("graffiti"));
}

#[test]
fn a_flood_is_counted_and_not_written() {
    let (board, began) = (Board::missing(), std::time::Instant::now());
    board.token("bob", "worker");
    let mut remote = board.remote(&["--audit-log=audit"]);
    let stranger = remote.caller("");
    (0..200).for_each(|_| assert_eq!(stranger.post(&json!({})).status(), 401));
    passes(Command::new("kill").arg(remote.child.id().to_string()));
    assert!(remote.child.exit().success());

    let records = records(&board);
    let unrecorded: u64 = records.iter().filter_map(|record| record["unrecorded"].as_u64()).sum();
    let written = records.len() as u64;
    assert_eq!(written + unrecorded, 200);
    // 20 at once, one when the server stops, and one more for each minute.
    assert!((21..=21 + began.elapsed().as_secs() / 60).contains(&written), "{written}");
}
