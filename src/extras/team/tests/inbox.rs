//! Where the inbox has a task, since when, and whether a stopped run would go on with it.

use std::sync::Arc;

use super::{section, state};
use crate::extras::team::{
    cache::Tasks, run_folder::RunStatus, runs::would_resume, summary::Section,
};

#[test]
fn a_stuck_task_shows_until_somebody_steps_in() {
    let stuck = "SENT_BACK; SENT_BACK; SENT_BACK";
    for (then, shown_in) in [
        ("", Some(Section::Stuck)),
        ("w claim; w edit description; x note Hm", Some(Section::Stuck)),
        ("me note Amendment: Drop the cache", None),
        ("me edit description", None),
        ("HANDED_IN; me note Amendment: So; me assign w; me move ready", None),
        ("me edit description; SENT_BACK", Some(Section::Stuck)),
    ] {
        assert_eq!(section(&format!("{stuck}; {then}")), shown_in, "{then}");
    }
}

#[test]
fn a_filed_task_that_was_declined_and_restored_is_still_filed() {
    for (script, shown_in) in [
        ("w move backlog; me move cancelled; me move backlog", Some(Section::Filed)),
        ("a-lander move backlog", Some(Section::Filed)),
        ("w move backlog; me move ready; me move backlog", None),
        ("w move backlog; me move ready; me move cancelled; me move backlog", None),
    ] {
        assert_eq!(section(script), shown_in, "{script}");
    }
}

#[test]
fn a_new_priority_or_label_does_not_restart_a_wait() {
    for script in [
        "ASKED",
        "PASSED",
        "APPROVED; r note No",
        "SENT_BACK; SENT_BACK; SENT_BACK",
        "APPROVED; l note Landing waits: so",
        "HANDED_IN",
        "w move backlog",
    ] {
        let began = |script: &str| Some(section(script)?.beginning(&state(script))?.id);
        let later = format!("{script}; w edit priority; me label web");
        assert!(began(script).is_some() && began(script) == began(&later), "{script}");
    }
}

#[test]
fn only_its_agents_own_notes_keep_a_task_from_going_stale() {
    for (script, is_stale) in [
        ("w claim", false),
        ("w claim; me waits", true),
        ("w claim; me waits; w note Still at it", false),
        ("w claim; me waits; x note Anyone?", true),
        ("REVIEWING; me waits", true),
        ("REVIEWING; me waits; me take_over; me edit priority; r get_back", true),
        ("HANDED_IN; me waits", false),
        ("SENT_BACK; me waits", true),
        ("SENT_BACK; me waits; me edit priority", true),
        ("ASKED; me waits; me note Answer: no; me unblock_for w", false),
    ] {
        assert_eq!(section(script) == Some(Section::Stale), is_stale, "{script}");
    }
}

#[test]
fn a_restart_is_advised_only_for_what_the_run_would_go_on_with() -> serde_json::Result<()> {
    let run = serde_json::from_str(include_str!("../../../../fixtures/run-status-v1.json"))?;
    let handed_in = "night-worker-1 claim; night-worker-1 move review";
    let passed = format!("{handed_in}; r note Verdict: pass; r block passed");
    // Each row has the result if the run had named the task as left, and the result if it had not.
    for (script, expected) in [
        (String::new(), [true, false]),
        ("p assign ann".into(), [false, false]),
        ("ann claim".into(), [false, false]),
        ("night-b-worker-1 claim".into(), [false, false]),
        ("night-worker-1 claim".into(), [true, false]),
        ("night-worker-1 claim; night-worker-1 release".into(), [true, true]),
        ("p block Which?".into(), [false, false]),
        ("x reopens_prerequisite".into(), [false, false]),
        (handed_in.into(), [true, false]),
        (passed.clone(), [true, false]),
        (format!("{passed}; me note Wait"), [false, false]),
        (format!("{passed}; me note Approved. ; me block approved"), [true, true]),
    ] {
        let found = [true, false].map(|was_left| resumes(&run, &script, was_left, &[]));
        assert_eq!(found, expected, "{script}");
    }
    assert!(!resumes(&run, "", true, &["me move done"]), "its prerequisite's code is missing");
    assert!(resumes(&run, "", true, &["me move cancelled"]));
    Ok(())
}

/// `to_check` are the scripts of prerequisites that are labelled `check-landing`.
fn resumes(run: &RunStatus, script: &str, was_left: bool, to_check: &[&str]) -> bool {
    let mut run = run.clone();
    let mut task = state(script);
    run.work_left = Vec::from_iter(was_left.then(|| task.task.id.clone()));
    let closed_to_check: Arc<[_]> = to_check.iter().map(|script| Arc::new(state(script))).collect();
    task.task.depends_on = closed_to_check.iter().map(|other| other.task.id.clone()).collect();
    would_resume(&run, &task, &Tasks { open: Arc::default(), closed_to_check })
}
