//! What the tools show of `run`'s records on the board.

use serde_json::{Value, json};

use super::{on, replay, tack, take};
use crate::support::*;

const SAMPLE: &str = "fixtures/team-board-3.txt";

fn inbox(owner: &mut Client) -> Value {
    owner.call("inbox", json!({})).ok()
}

#[test]
fn a_board_with_checks_conflicts_late_notes_and_mismatches_is_understood() {
    let team = replay(SAMPLE);
    let [mut worker, mut reviewer, mut owner] =
        ["worker", "reviewer", "owner"].map(|name| team.join(name, &[]));
    let rows = inbox(&mut owner);

    // The lander's record counts, and the worker's copy of it is a note.
    let checked = json!({"commit": "ab12", "base": "main", "check": "flaky", "files": [
        {"path": "test \"a\".py", "change": "deleted", "added": 0, "removed": 9},
        {"path": "a b.py", "change": "modified", "added": 3, "removed": 1},
        {"path": "x.png", "change": "added", "binary": true},
    ], "more_files": 2});
    let posed = "Checked: commit ab12, merged into \"main\". The check passed.";
    assert_eq!(rows["unreviewed"][0]["checked"], checked);
    assert_eq!(rows["unreviewed"][0]["notes"], format!("w: {posed}"));
    for task in [on(1, &mut owner, "task_state", json!({})).ok(), take(&mut reviewer)] {
        assert_eq!((&task["checked"], each(&task["notes"], "text")), (&checked, vec![posed]));
    }

    let history = on(1, &mut owner, "task_state", json!({})).ok()["history"].take();
    assert_eq!(each(&history, "kind")[2..6], ["report", "moved", "checked", "note"]);
    assert_eq!(history[4]["text"], "The check passed at the second try.");
    assert_eq!(on(2, &mut owner, "task_state", json!({})).ok()["verdict"]["kind"], "conflict");

    // An approval that met a conflict shows, and the conflict does not count as a round.
    let landing = &rows["landing"];
    assert_eq!(
        each(landing, "why"),
        ["It conflicts in a.py.", "It is done, but main lacks its work."]
    );
    assert_eq!(landing[0]["checked"]["files"], json!([]));
    let task = take(&mut worker);
    assert_eq!(task["round"], 1);
    assert_eq!(each(&task["feedback"], "text"), ["It conflicts in a.py."]);
    on(2, &mut worker, "hand_in", json!({"report": "Merged main"})).ok();
    assert_eq!(each(&inbox(&mut owner)["landing"], "id"), ["T-000004"]);

    // A late note holds the landing until the person approves again.
    let held = &rows["passed"][0];
    assert_mentions(&held["notes"], &["r: DO NOT MERGE"]);
    let mut state = || on(3, &mut reviewer, "task_state", json!({})).ok();
    assert_eq!((state()["state"].as_str(), state().get("land")), (Some("passed"), None));
    on(3, &mut owner, "approve", json!({"seen": held["seen"]})).ok();
    assert_eq!([&state()["state"], &state()["land"]], ["approved"; 2]);

    // A closed task with a mismatch is only in the inbox, until it is freed.
    assert_eq!(landing[1]["status"], "done");
    let open = owner.call("task_states", json!({})).ok()["tasks"].take();
    assert!(!each(&open, "id").contains(&"T-000004"));
    on(4, &mut owner, "free", json!({"seen": landing[1]["seen"]})).ok();
    assert_eq!(inbox(&mut owner)["landing"], json!([]));
    tack(&team, "update T-000004 --add-label=check-landing");
    assert_eq!(inbox(&mut owner)["totals"]["landing"], 1);
    on(4, &mut owner, "record_landing", json!({"outcome": "landed", "text": "By hand"})).ok();
    assert_eq!(inbox(&mut owner)["landing"], json!([]));

    // The parts of a part carry its messages on.
    assert_eq!(take(&mut worker)["id"], "T-000005");
    on(5, &mut worker, "split", json!({"tasks": [{"title": "Quarter"}]})).ok();
    assert_eq!(
        take(&mut worker)["description"],
        "Messages about the task that this is a part of:\n- me: Use commas"
    );
}
