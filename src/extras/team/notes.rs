//! The words that the team writes on a board. They are a stored format, and must stay readable.

use serde::{Deserialize, Serialize};

use crate::extras::toolsets::tasks::Task;

/// tack refuses a longer note or blocked reason. Texts that we compose are cut to fit.
pub const NOTE_BYTES: usize = 2_048;

/// The reasons of the two forced claims with which `amend` edits a task that an agent holds.
pub const TAKE_OVER: &str = "Taken for an amendment";
pub const HAND_BACK: &str = "Handed back by the owner after an amendment";

/// Labels.
pub const NEEDS_LANDING: &str = "needs-landing";
pub const NEEDS_PERSON: &str = "needs-person";
/// The board and the base branch disagree about the task.
pub const CHECK_LANDING: &str = "check-landing";
/// A number follows.
pub const SPLIT_DEPTH: &str = "split-depth:";
/// The id of the task that was split follows.
pub const PART_OF: &str = "part-of:";
/// A hash follows, by which a repeat of `create_many` or `split` finds the task.
pub const MADE: &str = "made:";

/// The end of the name under which `run` checks and lands work.
pub const LANDER_SUFFIX: &str = "-lander";

/// In the description of a part of a split, the owner's messages about the whole follow this.
pub const CARRIED_MESSAGES: &str = "Messages about the task that this is a part of:";

/// Before tack 0.7 the refs of a report or a landing are its last lines, each after this.
const REF_LINE: &str = "\nRef: ";
const REF_KINDS: [&str; 4] = ["commit", "url", "path", "task"];

/// The blocked reasons that the team sets. Each keeps a task from agents while it waits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Block<'a> {
    Passed,
    /// For a pass that was found in a note, which may only have been typed. It lands nothing.
    PassedByNote,
    Approved,
    /// These two last a moment. If a call is cut short they show as questions, and are worded so.
    Splitting,
    Shelving,
    /// A question, or whatever somebody has set with plain tack.
    Other(&'a str),
}

impl<'a> Block<'a> {
    pub fn of(task: &'a Task) -> Option<Self> {
        let reason = task.blocked_reason.as_deref()?;
        let ours = [Self::Passed, Self::Approved, Self::Splitting, Self::Shelving];
        Some(match ours.into_iter().find(|block| block.reason() == reason) {
            Some(block) => block,
            None if reason.starts_with(Self::Passed.reason()) => Self::PassedByNote,
            None => Self::Other(reason),
        })
    }

    pub fn reason(self) -> &'a str {
        match self {
            Self::Passed => "Passed review; waiting for a person",
            Self::PassedByNote => "Passed review; waiting for a person (read from a note)",
            Self::Approved => "Approved; waiting to land",
            Self::Splitting => {
                "Its split into smaller tasks has not ended. Answer to go on as it is."
            }
            Self::Shelving => "Its move to the backlog has not ended. Answer to go on as it is.",
            Self::Other(reason) => reason,
        }
    }
}

/// What an entry of a task's history is. Those with a prefix are notes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Note,
    Report,
    Question,
    Answer,
    /// The question that an answer is for, where no note has it yet.
    AnsweredQuestion,
    Pass,
    Changes,
    #[serde(rename = "approved")]
    Approval,
    Amendment,
    /// The holder has been told of an amendment.
    AmendmentRead,
    Split,
    LandingWaits,
    Landed,
    /// A request for changes that does not count as a round.
    Conflict,
    /// A [`CheckRecord`](super::CheckRecord).
    Checked,
    /// The board and the base branch disagree.
    Mismatch,

    Created,
    Claimed,
    Released,
    /// The two forced claims of an amendment.
    TakenOver,
    HandedBack,
    Moved,
    Updated,
    DependencyAdded,
    DependencyRemoved,
    Other,
}

impl Kind {
    const PREFIXES: [(Self, &str); 16] = [
        (Self::Report, "Report: "),
        (Self::Question, "Question: "),
        (Self::Answer, "Answer: "),
        (Self::AnsweredQuestion, "That answers the question: "),
        (Self::Pass, "Verdict: pass. "),
        (Self::Changes, "Verdict: changes. "),
        // As the `review` prompt has agents write it without this toolset.
        (Self::Changes, "Verdict: fail. "),
        (Self::Approval, "Approved. "),
        (Self::Amendment, "Amendment: "),
        (Self::AmendmentRead, "Told of the amendment: "),
        (Self::Split, "Split into: "),
        (Self::LandingWaits, "Landing waits: "),
        (Self::Landed, "Landed: "),
        (Self::Conflict, "Landing conflict: "),
        (Self::Checked, "Checked: "),
        (Self::Mismatch, "Check the landing: "),
    ];

    pub fn prefix(self) -> &'static str {
        Self::PREFIXES.iter().find(|(kind, _)| *kind == self).map_or("", |(_, prefix)| prefix)
    }

    /// How many bytes of text fit in a note of this kind.
    pub fn room(self) -> usize {
        NOTE_BYTES - self.prefix().len()
    }

    /// The kind that a note's first words name, and its text after them.
    pub fn read(note: &str) -> (Self, &str) {
        let read = |(kind, prefix): &(Self, &str)| {
            // A verdict that was typed may end its line, or go on after another mark.
            let typed = || {
                let rest = note.strip_prefix(prefix.strip_suffix(". ")?)?;
                let is_whole = rest.is_empty()
                    || rest.starts_with(['\n', '\r', '.', ',', ':', ';'])
                    || rest.starts_with(" -");
                is_whole.then(|| rest.trim_start_matches([' ', '\n', '\r', '.', ',', ':', ';']))
            };
            Some((*kind, note.strip_prefix(prefix).or_else(typed)?))
        };
        Self::PREFIXES.iter().find_map(read).unwrap_or((Self::Note, note))
    }
}

pub fn question_about_rounds(send_backs: usize) -> String {
    let times = if send_backs == 1 { "once".into() } else { format!("{send_backs} times") };
    format!("It has been sent back {times}. How should it go on?")
}

/// A task's labels, without the one that says nothing to a reader.
pub fn shown_labels(task: &Task) -> Vec<String> {
    task.labels.iter().filter(|label| !label.starts_with(MADE)).cloned().collect()
}

/// The name of the run that started this agent. A run's agents are `NAME-worker-1`,
/// `NAME-reviewer-1` and so on, and their sub-agents add a colon and a name of their own.
pub fn run_of_agent(agent: &str) -> Option<&str> {
    let (stem, number) = agent.split(':').next()?.rsplit_once('-')?;
    number.parse::<u32>().ok()?;
    stem.strip_suffix("-worker").or(stem.strip_suffix("-reviewer"))
}

/// Whether this is `KIND:VALUE` on one line, and so can be read back from a note's text.
pub fn is_ref(text: &str) -> bool {
    text.split_once(':').is_some_and(|(kind, value)| {
        REF_KINDS.contains(&kind) && !value.trim().is_empty() && !value.contains(['\n', '\r'])
    })
}

pub fn ref_lines(refs: &[String]) -> String {
    refs.iter().map(|one| format!("{REF_LINE}{one}")).collect()
}

/// A description's own text, and the messages that it carries from the task that was split.
pub fn split_carried(description: &str) -> (&str, &str) {
    match description.split_once(CARRIED_MESSAGES) {
        Some((own, messages)) => (own.strip_suffix("\n\n").unwrap_or(own), messages),
        None => (description, ""),
    }
}

/// A note's text without the refs at its end, and those refs.
pub fn split_refs(mut text: &str) -> (&str, Vec<String>) {
    let mut refs = Vec::new();
    while let Some((before, last)) = text.rsplit_once(REF_LINE).filter(|(_, last)| is_ref(last)) {
        refs.insert(0, last.into());
        text = before;
    }
    (text, refs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn notes_are_read_as_they_were_written_or_typed() {
        for (note, kind, text) in [
            ("Report: Verdict: pass. x", Kind::Report, "Verdict: pass. x"),
            ("Verdict: pass.  - a", Kind::Pass, " - a"),
            ("Verdict: pass\n- a", Kind::Pass, "- a"),
            ("Verdict: fail", Kind::Changes, ""),
            ("Verdict: passable", Kind::Note, "Verdict: passable"),
            ("Verdict: pass is not possible", Kind::Note, "Verdict: pass is not possible"),
        ] {
            assert_eq!(Kind::read(note), (kind, text));
        }
    }

    #[test]
    fn refs_come_back_from_the_end_of_a_text() {
        let refs = ["commit:ab12", "url:https://example.com/a?b=c:d"].map(String::from).to_vec();
        let text = "Built\nRef: see the manual";
        assert_eq!(split_refs(&format!("{text}{}", ref_lines(&refs))), (text, refs));
    }
}
