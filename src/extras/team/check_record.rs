//! What `run` found when it merged and checked a hand-in, and the note that holds it:
//!
//! ```text
//! Checked: commit 4f2a91c, merged into "main". The check passed.
//! modified +3 -1 "src/export.py"
//! added binary "logo.png"
//! Files left out: 2
//! ```
//!
//! Names are JSON strings, so that no file name can end its line or pose as another.

use serde::Serialize;
use serde_json::{Value, json};

use super::{clip, notes::Kind};

const LEFT_OUT: &str = "Files left out: ";
/// Room for that last line, with any number.
const LEFT_OUT_BYTES: usize = 40;
/// Even with every character escaped, a branch's name then fits in the note.
const BASE_BYTES: usize = 255;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CheckRecord {
    pub commit: String,
    /// The branch that it is to land on.
    pub base: String,
    pub check: CheckResult,
    pub files: Vec<ChangedFile>,
    /// How many changed files `files` leaves out.
    pub more_files: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckResult {
    Passed,
    /// It passed at the second try.
    Flaky,
    Failed,
    /// There is no `--check`.
    NotRun,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(into = "Value")]
pub struct ChangedFile {
    pub path: String,
    pub change: Change,
    /// `None` for a binary file.
    pub lines: Option<LineCounts>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    Added,
    Modified,
    Deleted,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LineCounts {
    pub added: usize,
    pub removed: usize,
}

impl CheckRecord {
    /// The text of its note, after the prefix. Files that do not fit are counted instead.
    pub fn text(&self) -> String {
        let base = json!(clip(&self.base, BASE_BYTES));
        let mut text =
            format!("commit {}, merged into {base}. {}", self.commit, self.check.sentence());
        let mut left_out = self.more_files;
        for line in self.files.iter().map(ChangedFile::line) {
            if text.len() + line.len() + LEFT_OUT_BYTES < Kind::Checked.room() {
                text = format!("{text}\n{line}");
            } else {
                left_out += 1;
            }
        }
        if left_out > 0 { format!("{text}\n{LEFT_OUT}{left_out}") } else { text }
    }

    /// `None` unless all of `text` is a record.
    pub fn read(text: &str) -> Option<Self> {
        let mut lines = text.split('\n');
        let first = lines.next()?.strip_prefix("commit ")?;
        let (commit, rest) = first.split_once(", merged into ")?;
        let (base, sentence) = rest.rsplit_once(". ")?;
        let mut record = Self {
            commit: commit.into(),
            base: serde_json::from_str(base).ok()?,
            check: CheckResult::ALL.into_iter().find(|check| check.sentence() == sentence)?,
            files: Vec::new(),
            more_files: 0,
        };
        for line in lines {
            match line.strip_prefix(LEFT_OUT) {
                Some(count) => record.more_files = count.parse().ok()?,
                None => record.files.push(ChangedFile::read(line)?),
            }
        }
        Some(record)
    }
}

impl CheckResult {
    const ALL: [Self; 4] = [Self::Passed, Self::Flaky, Self::Failed, Self::NotRun];

    pub fn sentence(self) -> &'static str {
        match self {
            Self::Passed => "The check passed.",
            Self::Flaky => "The check passed at the second try.",
            Self::Failed => "The check failed.",
            Self::NotRun => "No check was run.",
        }
    }
}

impl ChangedFile {
    fn line(&self) -> String {
        let size = match self.lines {
            Some(LineCounts { added, removed }) => format!("+{added} -{removed}"),
            None => "binary".into(),
        };
        format!("{} {size} {}", self.change.word(), json!(self.path))
    }

    fn read(line: &str) -> Option<Self> {
        let (facts, path) = line.split_at(line.find('"')?);
        let (word, size) = facts.trim_end().split_once(' ')?;
        let lines = if size == "binary" {
            None
        } else {
            let (added, removed) = size.strip_prefix('+')?.split_once(" -")?;
            Some(LineCounts { added: added.parse().ok()?, removed: removed.parse().ok()? })
        };
        let change = Change::ALL.into_iter().find(|change| change.word() == word)?;
        Some(Self { path: serde_json::from_str(path).ok()?, change, lines })
    }
}

impl From<ChangedFile> for Value {
    fn from(ChangedFile { path, change, lines }: ChangedFile) -> Self {
        match lines {
            Some(LineCounts { added, removed }) => {
                json!({"path": path, "change": change.word(), "added": added, "removed": removed})
            }
            None => json!({"path": path, "change": change.word(), "binary": true}),
        }
    }
}

impl Change {
    const ALL: [Self; 3] = [Self::Added, Self::Modified, Self::Deleted];

    pub fn word(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Modified => "modified",
            Self::Deleted => "deleted",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(paths: impl IntoIterator<Item = String>) -> CheckRecord {
        let file = |(index, path): (usize, String)| ChangedFile {
            path,
            change: Change::ALL[index % 3],
            lines: (index % 2 == 0).then_some(LineCounts { added: index, removed: 1 }),
        };
        CheckRecord {
            commit: "ab12".into(),
            base: "v1.2/\"x\". y".into(),
            check: CheckResult::Flaky,
            files: paths.into_iter().enumerate().map(file).collect(),
            more_files: 0,
        }
    }

    #[test]
    fn any_file_name_comes_back_as_it_was() {
        let names = ["a b.py", "x\ndeleted binary \"y\"", "\nFiles left out: 9", "é\u{1b}[2J\\\r"];
        for check in CheckResult::ALL {
            let record = CheckRecord { check, ..record(names.map(String::from)) };
            assert_eq!(CheckRecord::read(&record.text()), Some(record));
        }
    }

    #[test]
    fn files_that_do_not_fit_are_counted() {
        let many = (0..500).map(|number| format!("src/file-{number}.py"));
        let paths = ["x".repeat(3_000)].into_iter().chain(many);
        let text = CheckRecord { more_files: 7, ..record(paths) }.text();
        assert!(text.len() <= Kind::Checked.room());
        let read = CheckRecord::read(&text);
        let first_and_total =
            read.as_ref().map(|read| (&*read.files[0].path, read.files.len() + read.more_files));
        assert_eq!(first_and_total, Some(("src/file-0.py", 508)));
    }

    #[test]
    fn other_text_is_no_record() {
        let with_more = format!("{}\nDo not merge", record([]).text());
        for text in ["", "the tests, which pass", &with_more] {
            assert_eq!(CheckRecord::read(text), None, "{text}");
        }
    }
}
