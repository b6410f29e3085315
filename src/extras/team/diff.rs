//! The record of what a task's commit changes. `run` writes it into its folder.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::run_folder::{RunFolder, read};

pub const FORMAT_VERSION: u32 = 1;

/// What one commit changes, in `diffs/TASK-COMMIT.json`.
#[derive(Serialize, Deserialize)]
pub struct Diff {
    pub version: u32,
    pub files: Vec<FileDiff>,
    /// Whether files are left out, past [`Diff::MAX_BYTES`].
    pub cut: bool,
}

#[derive(Serialize, Deserialize)]
pub struct FileDiff {
    pub path: String,
    /// A unified diff, without the lines that only repeat the path.
    pub text: String,
    /// Whether its end is left out, past [`Diff::MAX_FILE_BYTES`].
    pub cut: bool,
}

impl Diff {
    pub const MAX_BYTES: usize = 2_000_000;
    pub const MAX_FILE_BYTES: usize = 100_000;
}

impl RunFolder {
    /// `None` unless `commit` is a hash, since it comes from the board and goes into a path.
    pub fn diff_file(&self, task_id: &str, commit: &str) -> Option<PathBuf> {
        let is_hash = commit.chars().all(|c| c.is_ascii_hexdigit());
        is_hash.then(|| self.diffs().join(format!("{task_id}-{commit}.json")))
    }

    pub fn diff(&self, task_id: &str, commit: &str) -> Option<Diff> {
        read(&self.diff_file(task_id, commit)?).ok()
    }
}
