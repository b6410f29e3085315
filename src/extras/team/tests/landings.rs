//! What `run` records between a hand-in and its landing.

use super::{decisions::check, section, state};
use crate::extras::team::{
    check_record::{CheckRecord, CheckResult},
    events::EventId,
    rules::{Action, Landing},
    state::{Land, Phase},
    summary::Section,
};

const CONFLICT: &str =
    "a-lander note Landing conflict: a.rs; a-lander unblock_for w; a-lander move ready";
const FAILED: &str =
    "a-lander note Verdict: changes. red; a-lander unblock_for w; a-lander move ready";
const MISMATCH: &str = "a-lander note Check the landing: so; a-lander label check-landing";

fn land(outcome: Landing) -> Action {
    Action::Land { outcome, seen: None }
}

#[test]
fn only_the_landers_record_of_this_hand_in_counts() {
    let typed = "note Checked: commit ab12, merged into \"main\". The check passed.";
    for (script, counts) in [
        ("HANDED_IN; CHECKED".into(), true),
        ("HANDED_IN; CHECKED; me edit description".into(), true),
        ("SENT_BACK; HANDED_IN; CHECKED".into(), true),
        ("w claim; CHECKED".into(), false),
        ("HANDED_IN; CHECKED; w note Report: more".into(), false),
        ("HANDED_IN; CHECKED; me move ready; w claim; w move review".into(), false),
        ("HANDED_IN; CHECKED; a-lander claim".into(), false),
        (format!("HANDED_IN; x {typed}"), false),
        (format!("HANDED_IN; x:a-lander {typed}"), false),
        ("HANDED_IN; a-lander note Checked: all is well".into(), false),
    ] {
        assert_eq!(state(&script).checked().is_some(), counts, "{script}");
    }
    let record = CheckRecord {
        commit: "ab12".into(),
        base: "main".into(),
        check: CheckResult::Passed,
        files: Vec::new(),
        more_files: 0,
    };
    check(
        &land(Landing::Checked(&record)),
        &[
            ("REVIEWING", "a-lander", "note checked"),
            ("HANDED_IN; CHECKED", "a-lander", ""),
            ("HANDED_IN", "x", "conflict"),
            ("SENT_BACK", "a-lander", "conflict"),
        ],
    );
    check(
        &Action::Land { outcome: Landing::Checked(&record), seen: Some(EventId(4)) },
        &[("HANDED_IN; w note Report: more", "a-lander", "news")],
    );
    check(
        &Action::Verdict { pass: true, reason: "ok", seen: Some(EventId(5)) },
        &[
            ("REVIEWING; CHECKED", "r", "note pass, block, release, notify"),
            (&format!("REVIEWING; x {typed}"), "r", "news"),
        ],
    );
}

#[test]
fn a_conflict_is_no_round() {
    let thrice = format!("PASSED; {CONFLICT}; ").repeat(3);
    assert_eq!((state(&thrice).round(), state(&thrice).phase()), (1, Phase::SentBack));
    assert_eq!(section(&thrice), None);
    assert_eq!(state(&format!("PASSED; {FAILED}")).round(), 2);
    let rest = "assign=w, sendback in the same round";
    check(
        &land(Landing::Conflict("a.rs")),
        &[
            ("SENT_BACK; HANDED_IN", "a-lander", &format!("note conflict, {rest}")),
            ("HANDED_IN; a-lander note Landing conflict: a.rs", "a-lander", rest),
            (&format!("PASSED; {CONFLICT}"), "a-lander", ""),
        ],
    );
    check(&Action::Take, &[("HANDED_IN; a-lander note Landing conflict: a.rs", "r", rest)]);
    check(
        &land(Landing::Failed("red")),
        &[(&format!("{thrice}HANDED_IN"), "a-lander", "note changes, assign=w, sendback")],
    );
}

#[test]
fn a_late_note_holds_the_landing_until_a_person_approves() {
    let approved_again = "me block; me note Approved. ; me block approved";
    for (script, land, shown_in) in [
        ("PASSED; r note One more thing".into(), Some(Land::Passed), Some(Section::Passed)),
        ("PASSED; CHECKED; a-lander note So".into(), Some(Land::Passed), Some(Section::Passed)),
        ("PASSED; me note Do not merge".into(), None, Some(Section::Passed)),
        ("APPROVED; me note Thanks; CHECKED".into(), Some(Land::Approved), None),
        ("APPROVED; l note Landing waits: so".into(), Some(Land::Approved), Some(Section::Landing)),
        ("APPROVED; r note Do not merge".into(), None, Some(Section::Passed)),
        ("APPROVED; w note Landed: not yet!".into(), None, Some(Section::Passed)),
        (format!("APPROVED; r note No; {approved_again}"), Some(Land::Approved), None),
        (
            "HANDED_IN; me note Approved. ; me block approved; w note No".into(),
            None,
            Some(Section::Passed),
        ),
    ] {
        assert_eq!((state(&script).land(), section(&script)), (land, shown_in), "{script}");
    }
    let held = "p label needs-landing; APPROVED; r note No";
    check(
        &Action::Approve { note: None, seen: EventId(99) },
        &[
            (held, "me", "unblock, note approval, block, next"),
            (&format!("{held}; me block"), "me", "note approval, block, next"),
            (&format!("{held}; me block; me note Approved. "), "me", "block, next"),
        ],
    );
    check(&land(Landing::Landed("so")), &[(held, "a-lander", "conflict")]);
}

#[test]
fn an_approval_that_failed_to_land_shows_until_the_next_hand_in() {
    for (script, shown_in) in [
        (format!("APPROVED; {FAILED}"), Some(Section::Landing)),
        (format!("APPROVED; {CONFLICT}; w claim; me edit title"), Some(Section::Landing)),
        (format!("APPROVED; {FAILED}; HANDED_IN"), Some(Section::Unreviewed)),
        (format!("PASSED; {FAILED}"), None),
        (format!("APPROVED; me edit title; {FAILED}"), None),
        ("APPROVED; me note Verdict: changes. no; me block; me move ready".into(), None),
        ("LANDED; you note Verdict: changes. no; you move ready".into(), None),
    ] {
        assert_eq!(section(&script), shown_in, "{script}");
    }
}

#[test]
fn a_mismatch_shows_in_any_status_until_it_is_dealt_with() {
    let done = format!("w claim; w move done; {MISMATCH}");
    let freed = format!("{done}; me unlabel check-landing");
    assert_eq!((state(&done).mismatch(), section(&done)), (Some("so"), Some(Section::Landing)));
    assert_eq!((state(&freed).mismatch(), section(&freed)), (None, None));
    check(
        &land(Landing::Mismatch("so")),
        &[
            ("me move cancelled", "a-lander", "note mismatch, addlabel"),
            ("me move done; a-lander note Check the landing: so", "a-lander", "addlabel"),
            ("REVIEWING", "a-lander", "note mismatch, claim as a-lander, addlabel, claim as r"),
            (&format!("REVIEWING; a-lander take_over; {MISMATCH}"), "a-lander", "claim as r"),
            (&done, "a-lander", ""),
            (&freed, "a-lander", ""),
        ],
    );
    check(&Action::Free { seen: None }, &[(&done, "me", "removelabel")]);
    check(
        &land(Landing::Landed("so")),
        &[
            (&done, "a-lander", "note landed, removelabel"),
            (&format!("{done}; a-lander note Landed: so"), "a-lander", "removelabel"),
            (
                &format!("{MISMATCH}; PASSED"),
                "a-lander",
                "note landed, removelabel, unblock, complete",
            ),
        ],
    );
}

#[test]
fn a_wait_shows_before_a_pass_too_and_until_the_task_goes_on() {
    let waits = "a-lander note Landing waits: so";
    for (script, shown_in) in [
        (format!("HANDED_IN; {waits}"), Section::Landing),
        (format!("PASSED; {waits}; me edit priority"), Section::Landing),
        (format!("HANDED_IN; {waits}; CHECKED"), Section::Unreviewed),
        (format!("HANDED_IN; {waits}; r claim; r release"), Section::Unreviewed),
        (format!("HANDED_IN; {waits}; w note Report: more"), Section::Unreviewed),
    ] {
        assert_eq!(section(&script), Some(shown_in), "{script}");
    }
    let again = format!("PASSED; {waits}; CHECKED");
    check(&land(Landing::Waiting("so")), &[(&again, "a-lander", "note landingwaits")]);
}
