//! The kinds of note that the team writes, and how each is told from its first words.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Report,
    Question,
    Answer,
    Pass,
    Changes,
    /// Any other note.
    Note,
}

impl Kind {
    /// These prefixes are on users' boards, and must stay readable.
    const PREFIXES: [(Self, &str); 6] = [
        (Self::Report, "Report: "),
        (Self::Question, "Question: "),
        (Self::Answer, "Answer: "),
        (Self::Pass, "Verdict: pass. "),
        (Self::Changes, "Verdict: changes. "),
        // As the `review` prompt has agents write it without this toolset.
        (Self::Changes, "Verdict: fail. "),
    ];

    pub fn prefix(self) -> &'static str {
        Self::PREFIXES.iter().find(|(kind, _)| *kind == self).map_or("", |(_, prefix)| prefix)
    }

    /// A note's kind, and its text without the prefix.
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

pub struct Remark {
    pub kind: Kind,
    pub id: u64,
    pub by: String,
    pub text: String,
    /// Whether its writer held the task then.
    pub as_holder: bool,
}

impl Remark {
    pub fn is_verdict(&self) -> bool {
        [Kind::Pass, Kind::Changes].contains(&self.kind)
    }
}

#[cfg(test)]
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
