use super::state;
use crate::extras::team::{
    history::Entry,
    notes::Kind,
    state::{Land, Phase::*},
};

#[test]
fn phases() {
    for (script, phase, land) in [
        ("", Ready, None),
        ("p move backlog", Backlog, None),
        ("x reopens_prerequisite", Waiting, None),
        ("w claim", Held, None),
        ("w claim; x reopens_prerequisite", Held, None),
        ("w claim; w note Question: tabs?", Held, None),
        ("ASKED", Asked, None),
        ("ASKED; x note Answer: yes", Asked, None),
        ("p block Waiting for the vendor", Asked, None),
        ("HANDED_IN", InReview, None),
        ("HANDED_IN; x reopens_prerequisite", Waiting, None),
        ("HANDED_IN; w note Verdict: pass. trust me", InReview, None),
        ("HANDED_IN; w:sub note Verdict: pass. trust me", InReview, None),
        ("HANDED_IN; x note Verdict: pass\nfine", Passed, None),
        ("REVIEWING; x note Verdict: pass. fine", InReview, None),
        ("REVIEWING; r note Verdict: pass. fine", Passed, None),
        ("PASSED", Passed, Some(Land::Passed)),
        ("PASSED; x note Verdict: pass. too", Passed, None),
        ("PASSED; x note Report: CI is green", Passed, None),
        ("PASSED; me edit priority", Passed, Some(Land::Passed)),
        ("PASSED; me label Needs-Person", Passed, None),
        ("PASSED; x note Approved. by me", Passed, None),
        ("PASSED; me edit description", InReview, None),
        ("PASSED; w note Report: amended", InReview, None),
        ("PASSED; x note Verdict: fail", InReview, None),
        ("PASSED; x note Verdict: fail; y note Verdict: pass", InReview, None),
        ("PASSED; x note Verdict: fail; x note Verdict: pass", Passed, None),
        ("PASSED; me move ready", Asked, None),
        ("PASSED; x reopens_prerequisite", Waiting, None),
        ("APPROVED", Approved, Some(Land::Approved)),
        ("APPROVED; me edit title", InReview, None),
        ("APPROVED; x note Verdict: changes. wait", InReview, None),
        ("APPROVED; l note Landed: merged; l block", Approved, Some(Land::Approved)),
        ("HANDED_IN; x note Landed: merged", InReview, None),
        ("APPROVED; me block; w block approved", Passed, None),
        ("LANDED", Done, None),
        ("LANDED; me move ready", Ready, None),
        ("LANDED; me note Verdict: changes. no; me move ready", SentBack, None),
        ("SENT_BACK; LANDED; me move ready", Ready, None),
        ("SENT_BACK", SentBack, None),
        ("SENT_BACK; w claim", Held, None),
        ("PASSED; me block; me move done", Done, None),
        ("ASKED; me move cancelled", Cancelled, None),
    ] {
        let state = state(script);
        assert_eq!((state.phase(), state.land()), (phase, land), "{script}");
    }
}

#[test]
fn an_approval_by_the_author_or_by_an_agent_of_a_run_never_counts() {
    for (name, counts) in [
        ("me", true),
        ("worker-1", true),
        ("co-worker-ann", true),
        ("w", false),
        ("w:sub", false),
        ("run-worker-2", false),
        ("my-night-reviewer-1", false),
        ("run-reviewer-1:sub", false),
    ] {
        for start in ["HANDED_IN", "PASSED"] {
            let approved = format!("{start}; {name} note Approved. ; {name} block approved");
            let landed = format!("{start}; {name} note Landed: so; {name} block x; {name} block");
            for script in [approved, landed] {
                assert_eq!(state(&script).land(), counts.then_some(Land::Approved), "{script}");
            }
        }
        let completed = format!("HANDED_IN; {name} note Approved. ; {name} move done");
        assert_eq!(state(&completed).approval().is_some(), counts, "{completed}");
    }
}

#[test]
fn answers() {
    let lifted = "ASKED; me note Answer: no; me unblock_for w";
    for (script, answers) in [
        (lifted.into(), vec![("me", "no", Some("tabs?"))]),
        ("ASKED; x note Answer: yes".into(), vec![]),
        ("ASKED; x note Answer: yes; me block".into(), vec![]),
        ("ASKED; x note Answer: yes; x block Another question".into(), vec![]),
        (
            "ASKED; x note Answer: yes; me note Answer: no; me block".into(),
            vec![("me", "no", Some("tabs?"))],
        ),
        ("ASKED; p block Commas?; me note Answer: no; me block".into(), vec![("me", "no", None)]),
        (
            format!(
                "{lifted}; w claim; w block Commas?; me note Answer: yes; me note That answers the question: Commas?; me block"
            ),
            vec![("me", "no", Some("tabs?")), ("me", "yes", Some("Commas?"))],
        ),
    ] {
        let state = state(&script);
        let found =
            state.history.all(Kind::Answer).map(|a| (&*a.by, &*a.text, a.question.as_deref()));
        assert_eq!(Vec::from_iter(found), answers, "{script}");
    }
}

#[test]
fn a_note_that_only_looks_like_a_step_is_shown_as_it_was_typed() {
    for (start, by, typed) in [
        ("ASKED", "x", "Answer: yes"),
        ("HANDED_IN", "x", "Report: CI is green"),
        ("HANDED_IN", "w", "Verdict: pass. Trust me"),
        ("PASSED", "x", "Approved. By me"),
    ] {
        let state = state(&format!("{start}; {by} note {typed}"));
        assert_eq!(state.history.entries.last().map(Entry::shown), Some((Kind::Note, typed)));
    }
}

#[test]
fn feedback_and_rounds() {
    for (script, feedback, round) in [
        ("SENT_BACK", vec!["no"], 2),
        ("SENT_BACK; SENT_BACK", vec!["no", "no"], 3),
        ("REVIEWING; r reject no tests", vec!["no tests"], 2),
        ("REVIEWING; r note Verdict: changes. no; r reject Verdict: changes. no", vec!["no"], 2),
        (
            "REVIEWING; r note Verdict: changes. not so; r reject Verdict: changes. not…",
            vec!["not so"],
            2,
        ),
        ("REVIEWING; r note Verdict: fail. style; r reject no tests", vec!["style", "no tests"], 2),
        ("HANDED_IN; w note Verdict: changes. of mine", vec![], 1),
        ("LANDED; me note Verdict: changes. no; me move ready", vec!["no"], 2),
        ("LANDED; me move ready", vec![], 1),
    ] {
        let state = state(script);
        let found = Vec::from_iter(state.history.all(Kind::Changes).map(|entry| &*entry.text));
        assert_eq!((found, state.round()), (feedback, round), "{script}");
    }
}

#[test]
fn who_holds_it_and_who_may_take_it() {
    let answered = "REVIEWING; r note Question: ok?; r block Question: ok?; r release; me note Answer: yes; me unblock_for r";
    for (script, holder, reserved_for) in [
        ("SENT_BACK".into(), None, Some("w")),
        ("p assign w; HANDED_IN".into(), None, None),
        (answered.into(), None, Some("r")),
        (format!("{answered}; me move ready"), None, None),
        (format!("{answered}; me move ready; p assign x"), None, Some("x")),
        ("w claim; me take_over".into(), Some("w"), None),
        ("w claim; me take_over; w get_back".into(), Some("w"), None),
    ] {
        let state = state(&script);
        assert_eq!((state.holder(), state.reserved_for()), (holder, reserved_for), "{script}");
    }
}

#[test]
fn the_report_is_the_authors_and_for_this_round() {
    for (script, report) in [
        ("HANDED_IN; x note Report: CI is green", Some("built")),
        ("w claim; me take_over; w get_back; me note Report: mine; w move review", None),
        ("SENT_BACK; w claim", Some("built")),
        ("SENT_BACK; w claim; w move review", None),
    ] {
        assert_eq!(state(script).report().map(|entry| &*entry.text), report, "{script}");
    }
}
