//! What `run` found when it merged and checked a hand-in, and the note that holds it:
//!
//! ```text
//! Checked: commit 4f2a91c, tried against "main". The check passed.
//! modified +3 -1 "src/export.py"
//! renamed +1 -1 "src/csv.py" from "src/table.py"
//! added binary "logo.png"
//! Files left out: 2
//! ```
//!
//! Names are JSON strings, so that no file name can end its line or pose as another.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{clip, notes::Kind};

const TRIED_AGAINST: &str = ", tried against ";
/// What an earlier release wrote in its place.
const MERGED_INTO: &str = ", merged into ";
const LEFT_OUT: &str = "Files left out: ";
/// Room for that last line, with any number.
const LEFT_OUT_BYTES: usize = 40;
/// Even with every character escaped, a branch's name then fits in the note.
const BASE_BYTES: usize = 255;
/// A file with a longer line is only counted, or it would keep all others out of the note.
const LINE_BYTES: usize = 1_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckRecord {
    pub commit: String,
    /// The branch that it is to land on.
    pub base: String,
    pub check: CheckResult,
    pub files: Vec<ChangedFile>,
    /// How many changed files `files` leaves out.
    pub more_files: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckResult {
    Passed,
    /// It passed at the second try.
    Flaky,
    Failed,
    /// It failed, and that says nothing about the task.
    BaseFails,
    /// There is no `--check`.
    NotRun,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "Value")]
pub struct ChangedFile {
    pub path: String,
    pub change: Change,
    /// The former path of a file that was renamed.
    pub from: Option<String>,
    /// `None` for a binary file.
    #[serde(flatten)]
    pub lines: Option<LineCounts>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Added,
    Modified,
    Renamed,
    Deleted,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub struct LineCounts {
    pub added: usize,
    pub removed: usize,
}

impl CheckRecord {
    /// With at most `count` files, in the order of [`ChangedFile::rank`]. The others are counted.
    pub fn cut_to(&self, count: usize) -> Self {
        let mut cut = self.clone();
        cut.files.sort_by_key(ChangedFile::rank);
        cut.files.truncate(count);
        cut.more_files = self.file_count() - cut.files.len();
        cut
    }

    pub fn file_count(&self) -> usize {
        self.files.len().saturating_add(self.more_files)
    }

    /// The first line of its note.
    pub fn headline(&self) -> String {
        let base = json!(clip(&self.base, BASE_BYTES));
        format!("commit {}{TRIED_AGAINST}{base}. {}", self.commit, self.check.sentence())
    }

    /// The text of its note, after the prefix. Files that do not fit are counted instead.
    pub fn text(&self) -> String {
        let mut text = self.headline();
        let mut left_out = self.file_count();
        let ranked = self.cut_to(usize::MAX).files;
        for line in ranked.iter().map(ChangedFile::line).filter(|line| line.len() <= LINE_BYTES) {
            if text.len() + line.len() + LEFT_OUT_BYTES >= Kind::Checked.room() {
                break;
            }
            text = format!("{text}\n{line}");
            left_out -= 1;
        }
        if left_out > 0 { format!("{text}\n{LEFT_OUT}{left_out}") } else { text }
    }

    /// `None` unless all of `text` is a record.
    pub fn read(text: &str) -> Option<Self> {
        let mut lines = text.split('\n');
        let first = lines.next()?.strip_prefix("commit ")?;
        let (commit, rest) = first.split_at(first.find(',')?);
        let rest = rest.strip_prefix(TRIED_AGAINST).or(rest.strip_prefix(MERGED_INTO))?;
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
    const ALL: [Self; 5] = [Self::Passed, Self::Flaky, Self::Failed, Self::BaseFails, Self::NotRun];

    pub fn sentence(self) -> &'static str {
        match self {
            Self::Passed => "The check passed.",
            Self::Flaky => "The check passed at the second try.",
            Self::Failed => "The check failed.",
            Self::BaseFails => "The check fails on the base alone too.",
            Self::NotRun => "No check was run.",
        }
    }
}

impl ChangedFile {
    /// The order of every list that may be cut. A deletion is the easiest to miss, so deleted files
    /// come first, and then those with the most changed lines.
    pub fn rank(&self) -> (bool, Reverse<usize>) {
        let size = self.lines.map_or(0, |lines| lines.added.saturating_add(lines.removed));
        (self.change != Change::Deleted, Reverse(size))
    }

    pub fn line(&self) -> String {
        let size = match self.lines {
            Some(LineCounts { added, removed }) => format!("+{added} -{removed}"),
            None => "binary".into(),
        };
        let from = self.from.as_ref().map(|from| format!(" from {}", json!(from)));
        format!("{} {size} {}{}", self.change.word(), json!(self.path), from.unwrap_or_default())
    }

    fn read(line: &str) -> Option<Self> {
        let (facts, names) = line.split_at(line.find('"')?);
        let (word, size) = facts.trim_end().split_once(' ')?;
        let lines = if size == "binary" {
            None
        } else {
            let (added, removed) = size.strip_prefix('+')?.split_once(" -")?;
            Some(LineCounts { added: added.parse().ok()?, removed: removed.parse().ok()? })
        };
        let change = Change::ALL.into_iter().find(|change| change.word() == word)?;
        let mut strings = serde_json::Deserializer::from_str(names).into_iter();
        let path = strings.next()?.ok()?;
        let from = match &names[strings.byte_offset()..] {
            "" => None,
            rest => Some(serde_json::from_str(rest.strip_prefix(" from ")?).ok()?),
        };
        Some(Self { path, change, from, lines })
    }
}

impl From<ChangedFile> for Value {
    fn from(ChangedFile { path, change, from, lines }: ChangedFile) -> Self {
        let mut file = match lines {
            Some(LineCounts { added, removed }) => {
                json!({"path": path, "change": change.word(), "added": added, "removed": removed})
            }
            None => json!({"path": path, "change": change.word(), "binary": true}),
        };
        if let Some(from) = from {
            file["from"] = from.into();
        }
        file
    }
}

impl Change {
    const ALL: [Self; 4] = [Self::Added, Self::Modified, Self::Renamed, Self::Deleted];

    pub fn word(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Modified => "modified",
            Self::Renamed => "renamed",
            Self::Deleted => "deleted",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(paths: impl IntoIterator<Item = String>) -> CheckRecord {
        let file = |(index, path): (usize, String)| ChangedFile {
            from: (index % 4 == 2).then(|| format!("\" from \"{path}")),
            path,
            change: Change::ALL[index % 4],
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
            assert_eq!(CheckRecord::read(&record.text()), Some(record.cut_to(4)));
            assert_eq!(serde_json::from_value(json!(record)).ok(), Some(record));
        }
    }

    #[test]
    fn a_cut_list_has_the_deleted_files_and_then_the_largest() {
        let cut = record((0..8).map(|number| number.to_string())).cut_to(4);
        assert_eq!(Vec::from_iter(cut.files.iter().map(|file| &file.path)), ["3", "7", "6", "4"]);
        assert_eq!(cut.more_files, 4);
    }

    #[test]
    fn files_that_do_not_fit_in_the_note_are_counted() {
        let name = |number| if number == 3 { "x".repeat(3_000) } else { format!("{number}.py") };
        let text = CheckRecord { more_files: 7, ..record((0..900).map(name)) }.text();
        assert!(text.len() <= Kind::Checked.room());
        let read = CheckRecord::read(&text);
        let first_and_total = read.as_ref().map(|read| (&*read.files[0].path, read.file_count()));
        assert_eq!(first_and_total, Some(("7.py", 907)));
        assert!(text.lines().all(|line| !line.starts_with("modified")));
        assert_eq!(read.map(|read| read.text()), Some(text));
    }

    #[test]
    fn an_earlier_note_is_read_and_no_longer_says_merged() {
        let read = CheckRecord::read(r#"commit ab12, merged into "main". The check passed."#);
        let headline = r#"commit ab12, tried against "main". The check passed."#;
        assert_eq!(read.map(|read| read.headline()).as_deref(), Some(headline));
    }

    #[test]
    fn other_text_is_no_record() {
        let with_more = format!("{}\nDo not merge", record([]).text());
        for text in ["", "the tests, which pass", &with_more] {
            assert_eq!(CheckRecord::read(text), None, "{text}");
        }
    }
}
