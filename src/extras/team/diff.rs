//! The record of what one checked commit changes, which `run` writes and the team's tools read.
//!
//! It is `diffs/TASK-COMMIT.jsonl` in `run`'s folder. The first line lists every file, so that the
//! inbox reads no more than that. Each further line is one file's diff, as a JSON string, in the
//! order of the list. Version 1 was `TASK-COMMIT.json`: one object, with texts but no counts.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, BufWriter, Write},
    path::PathBuf,
};

use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::{
    check_record::{Change, ChangedFile, CheckRecord, LineCounts},
    run_folder::RunFolder,
    state::State,
};

const VERSION: u32 = 2;

/// What `run` found in a task's last hand-in, with every file. The note on the board has room for
/// only some, and has to do where the record is missing.
pub fn whole_check(folder: Option<&RunFolder>, state: &State) -> Option<CheckRecord> {
    let noted = state.checked()?;
    let Some(diff) = folder.and_then(|folder| Diff::open(folder, &state.task.id, noted)) else {
        return Some(noted.clone());
    };
    let files = diff.files.into_iter().map(|listed| listed.file).collect();
    Some(CheckRecord { files, more_files: diff.more_files, ..noted.clone() })
}

/// One file's change, as `run` hands it over to be saved.
pub struct FileDiff {
    pub file: ChangedFile,
    /// A unified diff, without the lines that only repeat the list.
    pub text: String,
    /// Whether its end is left out.
    pub cut: bool,
}

/// A record whose list has been read.
pub struct Diff {
    pub files: Vec<ListedFile>,
    /// Only version 1 left files out.
    pub more_files: usize,
    texts: Texts,
}

#[derive(Serialize, Deserialize)]
pub struct ListedFile {
    #[serde(flatten)]
    pub file: ChangedFile,
    /// The length of its text.
    pub bytes: usize,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cut: bool,
}

#[derive(Serialize, Deserialize)]
struct FirstLine {
    version: u32,
    files: Vec<ListedFile>,
}

enum Texts {
    /// The rest of the record.
    Unread(BufReader<File>),
    Read(Vec<String>),
}

impl Diff {
    /// A reader gets the former record of this commit or the new one, and never a mixture.
    pub fn save(
        folder: &RunFolder,
        task_id: &str,
        commit: &str,
        files: &[FileDiff],
    ) -> io::Result<()> {
        let path = path_of(folder, task_id, commit).ok_or(io::ErrorKind::InvalidFilename)?;
        let listed = |FileDiff { file, text, cut }: &FileDiff| ListedFile {
            file: file.clone(),
            bytes: text.len(),
            cut: *cut,
        };
        let first_line = FirstLine { version: VERSION, files: files.iter().map(listed).collect() };
        let mut record = BufWriter::new(NamedTempFile::new_in(folder.diffs())?);
        writeln!(record, "{}", serde_json::to_string(&first_line)?)?;
        for file in files {
            writeln!(record, "{}", serde_json::to_string(&file.text)?)?;
        }
        record.into_inner()?.persist(path)?;
        Ok(())
    }

    /// The record of the commit that `noted` names. Its files are in the order of their paths.
    pub fn open(folder: &RunFolder, task_id: &str, noted: &CheckRecord) -> Option<Self> {
        let path = path_of(folder, task_id, &noted.commit)?;
        let Ok(file) = File::open(&path) else {
            let text = fs::read(path.with_extension("json")).ok()?;
            return Some(serde_json::from_slice::<Version1>(&text).ok()?.completed_from(noted));
        };
        let mut record = BufReader::new(file);
        let FirstLine { files, .. } = serde_json::from_str(&next_line(&mut record)?).ok()?;
        Some(Self { files, more_files: 0, texts: Texts::Unread(record) })
    }

    /// The diff of the file at this place in the list.
    pub fn into_text(self, index: usize) -> Option<String> {
        match self.texts {
            Texts::Read(texts) => texts.into_iter().nth(index),
            Texts::Unread(mut record) => {
                for _ in 0..index {
                    record.skip_until(b'\n').ok()?;
                }
                serde_json::from_str(&next_line(&mut record)?).ok()
            }
        }
    }
}

/// `None` unless `commit` is a hash, since it comes from the board and goes into a path.
fn path_of(folder: &RunFolder, task_id: &str, commit: &str) -> Option<PathBuf> {
    let is_hash = commit.chars().all(|c| c.is_ascii_hexdigit());
    is_hash.then(|| folder.diffs().join(format!("{task_id}-{commit}.jsonl")))
}

fn next_line(record: &mut BufReader<File>) -> Option<String> {
    record.lines().next()?.ok()
}

#[derive(Deserialize)]
struct Version1 {
    files: Vec<FileInVersion1>,
}

#[derive(Deserialize)]
struct FileInVersion1 {
    path: String,
    text: String,
    cut: bool,
}

impl Version1 {
    /// The record and the note were cut at different places, so each may have files of its own.
    fn completed_from(self, noted: &CheckRecord) -> Diff {
        let mut files = Vec::new();
        for stored in &self.files {
            let in_note = noted.files.iter().find(|file| file.path == stored.path);
            let file = in_note.cloned().unwrap_or_else(|| stored.read_from_its_text());
            files.push(ListedFile { file, bytes: stored.text.len(), cut: stored.cut });
        }
        for file in &noted.files {
            if self.files.iter().all(|stored| stored.path != file.path) {
                files.push(ListedFile { file: file.clone(), bytes: 0, cut: true });
            }
        }
        let texts = Texts::Read(self.files.into_iter().map(|stored| stored.text).collect());
        Diff { more_files: noted.file_count().saturating_sub(files.len()), files, texts }
    }
}

impl FileInVersion1 {
    fn read_from_its_text(&self) -> ChangedFile {
        let count = |start: &str| self.text.lines().filter(|line| line.starts_with(start)).count();
        let change = match (count("new file mode"), count("deleted file mode")) {
            (1, 0) => Change::Added,
            (0, 1) => Change::Deleted,
            _ => Change::Modified,
        };
        let lines = LineCounts { added: count("+"), removed: count("-") };
        let is_text = count("Binary files") == 0;
        ChangedFile { path: self.path.clone(), change, from: None, lines: is_text.then_some(lines) }
    }
}
