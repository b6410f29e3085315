//! A planner, two workers and a reviewer take one feature from idea to done, through MCP alone.

use serde_json::{Value, json};

use crate::{newer_tack::has_reject, support::*};

fn hand_in(worker: &mut Client, id: &Value, report: &str) {
    worker.call("note", json!({"task_id": id, "text": report})).ok();
    worker.call("status", json!({"task_id": id, "status": "review"})).ok();
}

fn take_review(reviewer: &mut Client, id: &Value, verdict: &str) {
    let review = reviewer.call("next_wait", json!({"stage": "review", "all_assignees": true})).ok();
    assert_eq!(&review["task"]["id"], id);
    reviewer.call("note", json!({"task_id": id, "text": verdict})).ok();
}

fn a_feature_from_plan_to_done(newer: Option<u32>) {
    let board = Board::missing();
    let join = |agent| {
        let flags = ["--toolsets=all", "--max-wait=600", "--init", "--agent", agent];
        Client::start(&mut board.server_of_version(newer, &flags))
    };
    let mut planner = join("planner");
    planner.call("memo_append", json!({"text": "Feature: export"})).ok();
    let [mut one, mut two, mut reviewer] = ["one", "two", "reviewer"].map(join);
    assert_eq!(one.call("memo_read", json!({})).ok()["text"], "Feature: export");

    // The plan has a typo, and its dependency points the wrong way.
    let mut create = |task| planner.call("create", task).ok()["task"]["id"].take();
    let button = create(json!({"title": "Export buton"}));
    let writer = create(json!({"title": "CSV writer", "depends_on": [button]}));
    let typo = planner.call("find", json!({"text": "BUTON"})).ok()["tasks"][0]["id"].take();
    planner.call("update", json!({"task_id": typo, "title": "Export button"})).ok();
    planner.call("depend_add", json!({"task_id": button, "on": writer})).error("cycle");
    planner.call("depend_remove", json!({"task_id": writer, "on": button})).ok();
    planner.call("depend_add", json!({"task_id": button, "on": writer})).ok();

    let waiting = one.begin("next_wait", json!({"timeout_s": 600}));
    for id in [&button, &writer] {
        planner.call("status", json!({"task_id": id, "status": "ready"})).ok();
    }
    assert_eq!(one.finish(waiting).ok()["task"]["id"], writer);
    assert!(two.call("next_claim", json!({})).ok()["task"].is_null());

    // A blocker.
    one.call("update", json!({"task_id": writer, "blocked_reason": "Which delimiter?"})).ok();
    one.call("release", json!({"task_id": writer})).ok();
    assert_mentions(&planner.call("list", json!({"blocked": true})).ok(), &["Which delimiter?"]);
    planner.call("note", json!({"task_id": writer, "text": "Commas"})).ok();
    planner.call("update", json!({"task_id": writer, "clear_blocked_reason": true})).ok();
    assert_eq!(one.call("next_claim", json!({})).ok()["task"]["id"], writer);

    // Work sent back.
    hand_in(&mut one, &writer, "Report: written");
    take_review(&mut reviewer, &writer, "Verdict: fail");
    if has_reject(newer) {
        reviewer.call("reject", json!({"task_id": writer, "reason": "No tests"})).ok();
    } else {
        reviewer.call("status", json!({"task_id": writer, "status": "ready"})).ok();
    }
    one.call("claim", json!({"task_id": writer})).ok();
    hand_in(&mut one, &writer, "Report: 4 tests pass");
    take_review(&mut reviewer, &writer, "Verdict: pass");
    reviewer.call("complete", json!({"task_id": writer})).ok();

    // A dead agent's claim.
    assert_eq!(two.call("next_wait", json!({})).ok()["task"]["id"], button);
    drop(two);
    let claims = planner.call("claims", json!({"agent": "two"})).ok();
    assert_eq!(claims["items"][0]["task_id"], button);
    planner.call("release", json!({"task_id": button, "reason": "two has died"})).ok();
    assert_eq!(one.call("next_wait", json!({})).ok()["task"]["title"], "Export button");
    hand_in(&mut one, &button, "Report: it downloads");
    take_review(&mut reviewer, &button, "Verdict: pass");
    reviewer.call("complete", json!({"task_id": button})).ok();

    let counts = planner.call("board_brief", json!({})).ok()["counts"].take();
    assert_eq!([&counts["tasks"], &counts["done"], &counts["claimed"]], [2, 2, 0]);
    let history = planner.call("history", json!({"task_id": writer})).ok();
    assert_mentions(&history, &["Commas", "Report: written", "Verdict: fail", "Verdict: pass"]);
}

on_both_versions!(a_feature_from_plan_to_done);
