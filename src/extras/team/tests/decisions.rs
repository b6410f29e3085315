use super::state;
use crate::extras::{
    team::{
        events::EventId,
        rules::{
            Action::{self, *},
            Actor, Amendment, Edit, Field, Landing, Refusal, Step, decide,
        },
    },
    toolsets::tasks::Status,
};

/// Each row is a script, an actor, and the steps or the refusal in brief.
pub fn check(action: &Action, rows: &[(&str, &str, &str)]) {
    for (script, name, expected) in rows {
        let actor = Actor { name, is_person: *name == "me", has_take: true, max_rounds: Some(2) };
        let steps =
            decide(&state(script), &actor, action).unwrap_or_else(|r| vec![Step::Refuse(r)]);
        let steps: Vec<_> = steps.iter().map(in_brief).collect();
        assert_eq!(steps.join(", "), *expected, "{name} after {script}");
    }
}

fn in_brief(step: &Step) -> String {
    let name = |debug: String| debug.split('(').next().unwrap_or_default().to_lowercase();
    match step {
        Step::Note(kind, ..) => format!("note {kind:?}").to_lowercase(),
        Step::Route { blocked_reason, assignee } => {
            let block = match blocked_reason {
                Field::Keep => "",
                Field::Set(_) => "block",
                Field::Clear => "unblock",
            };
            match assignee {
                Field::Keep => block.into(),
                Field::Set(agent) => format!("{block} assign={agent}").trim().into(),
                Field::Clear => format!("{block} assign=").trim().into(),
            }
        }
        Step::SendBack { ends_round: true } => "sendback".into(),
        Step::SendBack { ends_round: false } => "sendback in the same round".into(),
        Step::ForceClaim(agent, _) => format!("claim as {agent}"),
        Step::Move(status) => status.to_string(),
        Step::Reply(key, _) => key.to_string(),
        Step::Refuse(Refusal::Conflict(_)) => "conflict".into(),
        Step::Refuse(refusal) => name(format!("{refusal:?}")),
        other => name(format!("{other:?}")),
    }
}

#[test]
fn hand_in() {
    let amended = "w claim; me take_over; me edit title; w get_back";
    check(
        &HandIn { report: "built", refs: &[] },
        &[
            ("w claim", "w", "note report, review, notify"),
            ("p assign w; w claim", "w", "note report, assign=, review, notify"),
            ("w claim; w note Report: built", "w", "review, notify"),
            ("HANDED_IN", "w", ""),
            ("PASSED", "w", ""),
            ("PASSED; w note Report: other", "w", "note report, unblock, notify"),
            ("SENT_BACK", "w", "next"),
            ("SENT_BACK; w claim", "w", "note report, assign=, review, notify"),
            ("w claim; x note Hurry", "w", "note report, review, notify"),
            (amended, "w", "note amendmentread, amended"),
            (
                &format!("{amended}; w note Told of the amendment: x"),
                "w",
                "note report, review, notify",
            ),
            ("w claim; x reopens_prerequisite", "w", "note report, assign=w, release, next"),
            ("w claim; w note Report: built; w release; x reopens_prerequisite", "w", "next"),
            ("w claim; me take_over; me move cancelled", "w", "conflict"),
            ("w claim; w block Which?", "w", "conflict"),
            ("w claim", "x", "heldbyanother"),
            ("", "w", "conflict"),
        ],
    );
}

#[test]
fn ask_and_answer() {
    check(
        &Ask { question: "tabs?" },
        &[
            ("w claim", "w", "note question, block, release, notify"),
            ("w claim; w note Question: tabs?", "w", "block, release, notify"),
            ("w claim; w note Question: tabs?; w block Question: tabs?", "w", "release, notify"),
            ("ASKED; x note Answer: yes", "w", "notify"),
            ("ASKED; me note Answer: no; me block", "w", "answer, answered_by"),
            ("ASKED; me block", "w", "next"),
            ("", "p", "note question, block, notify, next"),
            ("ASKED", "p", "conflict"),
            ("HANDED_IN", "w", "conflict"),
            ("w claim; me take_over; w get_back", "w", "note amendmentread, amended"),
        ],
    );
    check(
        &Answer { text: "no", seen: None },
        &[
            ("ASKED", "me", "note answer, unblock assign=w"),
            ("ASKED; me note Answer: no", "me", "unblock assign=w"),
            ("ASKED; me note Answer: no; me block", "me", ""),
            ("p block Which?", "me", "note answer, note answeredquestion, unblock"),
            (
                "w claim; w block Which?",
                "me",
                "note answer, note answeredquestion, forcerelease, unblock assign=w",
            ),
            ("w claim", "me", "conflict"),
        ],
    );
    check(
        &Answer { text: "no", seen: Some(EventId(5)) },
        &[
            ("ASKED; p block Other?", "me", "news"),
            ("ASKED; x note Wait", "me", "news"),
            ("ASKED; me note Hm; p edit priority", "me", "note answer, unblock assign=w"),
        ],
    );
}

#[test]
fn verdict() {
    let noted = "REVIEWING; r note Verdict: pass. ok";
    check(
        &Verdict { pass: true, reason: "ok", seen: None },
        &[
            ("REVIEWING", "r", "note pass, block, release, notify"),
            (noted, "r", "block, release, notify"),
            ("PASSED", "r", "notify"),
            (&format!("{noted}; x note Verdict: changes."), "r", "assign=w, sendback, next"),
            ("REVIEWING; x note Verdict: changes.", "r", "note pass, assign=w, sendback, next"),
            ("PASSED; me edit title", "x", "note pass, unblock, block, notify"),
            ("PASSED; me edit title", "r", "next"),
            ("REVIEWING; w note Report: amended", "r", "release, conflict"),
            ("REVIEWING; me take_over; r get_back", "r", "release, conflict"),
            ("APPROVED", "x", "conflict"),
            ("REVIEWING", "me", "heldbyanother"),
            ("REVIEWING; r release; SENT_BACK; HANDED_IN", "r", "note pass, block, notify"),
            ("HANDED_IN; x claim; x release; SENT_BACK; HANDED_IN", "x", "conflict"),
            ("HANDED_IN; r note Verdict: pass. ok; w note Report: amended", "r", "next"),
            ("HANDED_IN", "w:sub", "ownwork"),
            ("HANDED_IN; x move ready; x claim; x move review", "w", "ownwork"),
            ("w claim", "r", "conflict"),
        ],
    );
    check(
        &Verdict { pass: false, reason: "no", seen: None },
        &[
            ("REVIEWING", "r", "note changes, assign=w, sendback"),
            ("SENT_BACK", "r", ""),
            ("SENT_BACK; HANDED_IN", "r", "next"),
            ("REVIEWING; me take_over; r get_back", "r", "note amendmentread, amended"),
            ("SENT_BACK; REVIEWING", "r", "note changes, block assign=w, sendback, notify"),
            ("SENT_BACK; HANDED_IN", "me", "note changes, assign=w, sendback"),
            (
                "SENT_BACK; p block Why?; me note Answer: so; me block; REVIEWING",
                "r",
                "note changes, assign=w, sendback",
            ),
            ("REVIEWING", "me", "note changes, forcerelease, assign=w, sendback"),
            ("APPROVED", "me", "note changes, unblock assign=w, sendback"),
            ("LANDED", "me", "note changes, assign=w, sendback"),
            ("LANDED; me note Verdict: changes. no", "me", "assign=w, sendback"),
            ("LANDED; me note Verdict: changes. no; me assign w; me move ready", "me", ""),
            (
                "LANDED; l label check-landing",
                "me",
                "note changes, removelabel, assign=w, sendback",
            ),
            ("LANDED", "r", "conflict"),
            ("HANDED_IN; me move cancelled", "me", "conflict"),
        ],
    );
}

#[test]
fn approve_and_land() {
    check(
        &Approve { note: None, seen: EventId(99) },
        &[
            ("HANDED_IN", "me", "complete"),
            ("PASSED", "me", "unblock, recheck"),
            ("REVIEWING; r note Verdict: pass. ok", "me", "forcerelease, complete"),
            ("REVIEWING", "me", "heldbyanother"),
            ("PASSED; x reopens_prerequisite", "me", "conflict"),
            ("ASKED", "me", "conflict"),
            ("PASSED", "w:sub", "ownwork"),
            ("PASSED", "run-reviewer-1", "agentofrun"),
            ("p label needs-landing; PASSED", "me", "note approval, block, next"),
            ("p label needs-landing; APPROVED", "me", "next"),
            (
                "p label needs-landing; APPROVED; me edit title",
                "me",
                "unblock, note approval, block, next",
            ),
        ],
    );
    check(&Approve { note: None, seen: EventId(4) }, &[("HANDED_IN; me note Wait", "me", "news")]);
    let land = |outcome| Land { outcome, seen: None };
    check(
        &land(Landing::Landed("so")),
        &[
            ("PASSED", "l", "note landed, unblock, complete"),
            ("APPROVED; l note Landed: so; l block", "l", "complete"),
            ("APPROVED; l note Landed: so; l block; l move done", "l", ""),
            ("HANDED_IN; x note Verdict: pass", "l", "conflict"),
        ],
    );
    check(
        &land(Landing::Failed("so")),
        &[("APPROVED", "l", "note changes, unblock assign=w, sendback")],
    );
    check(
        &land(Landing::Waiting("so")),
        &[("APPROVED", "l", "note landingwaits"), ("APPROVED; l note Landing waits: so", "l", "")],
    );
}

#[test]
fn amend() {
    let amend = |title: Option<&str>, status| {
        let edit = Edit { title: title.map(Into::into), ..Edit::default() };
        Amend { amendment: Amendment { message: Some("so"), edit, status }, seen: None }
    };
    check(
        &amend(Some("New"), None),
        &[
            ("", "me", "edit, note amendment"),
            ("w claim", "me", "checkedit, claim as me, edit, note amendment, claim as w"),
            ("w claim; me take_over", "me", "edit, note amendment, claim as w"),
            ("me move done", "me", "conflict"),
        ],
    );
    let edit = Edit { description: Some("New".into()), ..Edit::default() };
    check(
        &Amend { amendment: Amendment { edit, ..Amendment::default() }, seen: Some(EventId(1)) },
        &[
            ("p edit description", "me", "news"),
            ("me edit description", "me", "news"),
            ("me edit title; me edit priority", "me", "edit"),
        ],
    );
    check(
        &amend(None, None),
        &[("w claim; me take_over; me note Amendment: so; w get_back", "me", "")],
    );
    check(
        &amend(None, Some(Status::Cancelled)),
        &[
            ("w claim", "me", "claim as me, note amendment, cancelled"),
            ("me move done", "me", "conflict"),
            ("w claim; me take_over; me note Amendment: so; me move cancelled", "me", ""),
        ],
    );
    check(
        &amend(None, Some(Status::Backlog)),
        &[
            (
                "w claim",
                "me",
                "claim as me, note amendment, block assign=, ready, backlog, unblock",
            ),
            ("PASSED", "me", "note amendment, assign=, ready, backlog, unblock"),
            ("me move done", "me", "note amendment, block assign=, ready, backlog, unblock"),
            ("me move cancelled", "me", "note amendment, backlog"),
        ],
    );
    check(
        &amend(None, Some(Status::Ready)),
        &[
            ("p move backlog", "me", "note amendment, ready"),
            ("me move done", "me", "note amendment, ready"),
            ("me move cancelled", "me", "note amendment, backlog, ready"),
            ("HANDED_IN", "me", "note amendment, assign=w, ready"),
        ],
    );
}

#[test]
fn split() {
    let rest = "release, adddependency, unblock assign=";
    check(
        &Split { children: &["T-000002".into()] },
        &[
            ("w claim", "w", &format!("note split, block assign=w, {rest}")),
            ("p label split-depth:2; w claim", "w", &format!("note split, block assign=w, {rest}")),
            ("p label split-depth:3; w claim", "w", "conflict"),
            ("w claim; me take_over; w get_back", "w", "note amendmentread, amended"),
            (
                "p label split-depth:2; w claim; w note Split into: T-000005; w release; w claim",
                "w",
                "conflict",
            ),
            ("w claim; w note Split into: T-000002; w release", "w", ""),
            ("w claim", "x", "heldbyanother"),
        ],
    );
}

#[test]
fn take_and_resume() {
    check(
        &Take,
        &[
            ("HANDED_IN", "r", "claim"),
            ("PASSED; me edit title", "x", "unblock, claim"),
            ("PASSED; y note Verdict: fail", "x", "unblock assign=w, sendback"),
        ],
    );
    check(
        &Resume,
        &[
            ("w claim; w note Report: half", "w", ""),
            ("w claim; w note Report: all; x reopens_prerequisite", "w", "assign=w, release, next"),
            ("w claim; w note Question: tabs?", "w", "block, release, notify"),
            ("w claim; w note Question: tabs?; w note Going with tabs", "w", ""),
            (
                "w claim; w note Split into: T-000002; w block splitting; w release",
                "w",
                "block assign=w, adddependency, unblock assign=",
            ),
            ("REVIEWING; r note Verdict: pass. ok", "r", "block, release, notify"),
            ("REVIEWING; x note Verdict: pass. ok", "r", ""),
            ("REVIEWING; r note Verdict: changes. no", "r", "assign=w, sendback"),
            ("REVIEWING; r reject no", "r", "assign=w, release"),
        ],
    );
}
