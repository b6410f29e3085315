//! What the person says reaches the agents, and what the person is shown is current.

use serde_json::{Value, json};

use super::{hand_in, judge, on, tack, take, team};
use crate::support::*;

#[test]
fn every_way_of_letting_a_task_go_brings_up_a_message() {
    let (_team, [mut worker, mut reviewer, mut owner]) = team(3, ["worker", "reviewer", "owner"]);
    let mut tell =
        |task, message: &str| on(task, &mut owner, "amend", json!({"message": message})).ok();
    let refused_once = |task, agent: &mut Client, tool, arguments: Value, message| {
        let refusal = on(task, agent, tool, arguments.clone()).error("adapter_conflict");
        assert_eq!(each(&refusal["details"]["messages"], "text"), [message]);
        assert_mentions(&refusal["message"], &[&format!("`{tool}` again")]);
        assert_eq!(on(task, agent, tool, arguments).ok()["changed"], true);
    };

    take(&mut worker);
    tell(1, "Use tabs");
    refused_once(1, &mut worker, "ask", json!({"question": "Tabs?"}), "Use tabs");

    take(&mut worker);
    tell(2, "Use commas");
    let parts = json!({"tasks": [{"title": "A", "description": "Half"}, {"title": "B"}]});
    refused_once(2, &mut worker, "split", parts, "Use commas");
    let carried = "Messages about the task that this is a part of:\n- owner: Use commas";
    for (part, description) in [(4, format!("Half\n\n{carried}")), (5, carried.into())] {
        let state = on(part, &mut reviewer, "task_state", json!({})).ok();
        assert_eq!(state["task"]["description"], description);
    }

    take(&mut worker);
    tell(3, "Not on Fridays");
    assert_mentions(
        on(3, &mut worker, "release", json!({})).advice().unwrap(),
        &["Not on Fridays"],
    );
    take(&mut worker);
    assert_eq!(on(3, &mut worker, "release", json!({})).advice(), None);
    take(&mut worker);
    tell(3, "Mind the quotes");
    let moved = on(3, &mut worker, "status", json!({"status": "review"}));
    assert_mentions(moved.advice().unwrap(), &["owner wrote: \"Mind the quotes\"", "`hand_in`"]);

    take(&mut reviewer);
    tell(3, "Style is fine");
    let verdict = json!({"verdict": "changes", "reason": "Style"});
    refused_once(3, &mut reviewer, "verdict", verdict, "Style is fine");
}

#[test]
fn an_agent_without_take_is_not_sent_to_it() {
    let (team, [mut reviewer, mut owner]) = team(2, ["reviewer", "owner"]);
    let mut worker = team.board.client(&["--agent=w", "--tools=hand_in,ask,split"]);
    let report = json!({"report": "Built"});
    let mut said = vec![worker.request("tools/list", json!({})).to_string()];
    said.push(on(1, &mut worker, "hand_in", report.clone()).text().into());
    said.push(on(2, &mut worker, "ask", json!({"question": "Needed?"})).text().into());
    tack(&team, "claim T-000001 --agent=w");
    on(1, &mut worker, "hand_in", report.clone()).ok();
    judge(&mut reviewer, "changes", "No tests");
    said.push(on(1, &mut worker, "hand_in", report.clone()).text().into());
    tack(&team, "claim T-000001 --agent=w");
    on(1, &mut owner, "amend", json!({"status": "cancelled"})).ok();
    said.push(on(1, &mut worker, "hand_in", report).text().into());
    let expected =
        ["a person answers", "not work that you hold", "Repeat", "came back", "Stop work"];
    for (text, words) in said.iter().zip(expected) {
        assert!(text.contains(words) && !text.contains("take"), "{text}");
    }
}

#[test]
fn an_answer_is_refused_over_a_note_that_the_person_has_not_seen() {
    let (_team, [mut worker, mut other, mut owner]) = team(1, ["worker", "worker2", "owner"]);
    take(&mut worker);
    on(1, &mut worker, "ask", json!({"question": "Drop the table?"})).ok();
    let seen = owner.call("inbox", json!({})).ok()["questions"][0]["seen"].take();
    on(1, &mut other, "note", json!({"text": "Billing reads it"})).ok();
    let refusal =
        on(1, &mut owner, "answer", json!({"text": "Yes", "seen": seen})).error("adapter_conflict");
    assert_eq!(each(&refusal["details"]["events"], "detail"), ["Billing reads it"]);
    on(1, &mut owner, "answer", json!({"text": "No", "seen": refusal["details"]["seen"]})).ok();
    assert_eq!(each(&take(&mut worker)["answers"], "answer"), ["No"]);
}

#[test]
fn amend_reopens_a_closed_task_with_no_moment_in_which_a_shelved_one_can_be_taken() {
    let (team, [mut worker, mut owner]) = team(1, ["worker", "owner"]);
    for status in ["ready", "backlog"] {
        for closing in [&["cancel"][..], &["claim", "complete"]] {
            tack(&team, "status T-000001 ready");
            for verb in closing {
                tack(&team, &format!("{verb} T-000001"));
            }
            let amend = json!({"task_id": "#1", "status": status});
            // Each try gets one step further.
            while team.cut_short(&mut owner, 4, "amend", amend.clone()).failed() {
                assert!(status == "ready" || take(&mut worker).is_null());
            }
            let task = team.board.tack(&["show", "T-000001"])["task"].take();
            assert_eq!(json!([task["status"], task["blocked_reason"]]), json!([status, null]));
        }
    }
    tack(&team, "cancel T-000001");
    on(1, &mut owner, "amend", json!({"title": "Other"})).error("adapter_conflict");
}

#[test]
fn a_stuck_row_has_no_old_verdict_and_goes_after_a_message() {
    let (_team, [mut worker, mut reviewer, mut owner]) = team(1, ["worker", "reviewer", "owner"]);
    for _ in 0..3 {
        hand_in(&mut worker, "Built");
        judge(&mut reviewer, "changes", "No tests");
    }
    let mut stuck = || reviewer.call("inbox", json!({})).ok()["stuck"][0].clone();
    assert_eq!(stuck()["verdict"], "No tests");
    hand_in(&mut worker, "With tests");
    assert_eq!((stuck().get("verdict"), &stuck()["report"]), (None, &json!("With tests")));
    on(1, &mut owner, "amend", json!({"message": "One test is enough"})).ok();
    assert_eq!(stuck(), Value::Null);
}

#[test]
fn related_tasks_come_with_their_states_and_holders() {
    let (team, [mut worker, mut owner]) = team(4, ["worker", "owner"]);
    for (task, on) in [(3, 1), (3, 2), (4, 3)] {
        tack(&team, &format!("depend add T-00000{task} --on=T-00000{on}"));
    }
    take(&mut worker);
    on(2, &mut owner, "ask", json!({"question": "Needed?"})).ok();
    let state = on(3, &mut owner, "task_state", json!({})).ok();
    assert_eq!(each(&state["prerequisites"], "state"), ["held", "asked"]);
    assert_eq!(state["prerequisites"][0]["holder"], "worker");
    assert_eq!(
        state["dependents"],
        json!([{"id": "T-000004", "title": "Task 4", "status": "ready", "state": "waiting"}])
    );
}
