//! The record of what a task changes, for the person and the reviewer to read.

use super::{
    TaskGit,
    changes::{DIFF_TREE, TreeChange, tree_changes},
};
use crate::extras::{
    run::Obstacle,
    team::{
        ChangedFile, LineCounts,
        diff::{Diff, FORMAT_VERSION, FileDiff},
    },
};

impl TaskGit<'_> {
    pub async fn changed_files(&self, old: &str, new: &str) -> Result<Vec<ChangedFile>, Obstacle> {
        let changes = tree_changes(self.git(), old, new).await?;
        let counts =
            self.git().run(&[&DIFF_TREE[..], &["-z", "--numstat", old, new]].concat()).await?;
        // A binary file has `-` for both numbers.
        let lines_of = |entry: &str| {
            let mut numbers = entry.split('\t').map(str::parse);
            Some(LineCounts { added: numbers.next()?.ok()?, removed: numbers.next()?.ok()? })
        };
        let file = |(TreeChange { path, change, .. }, entry)| ChangedFile {
            path,
            change,
            lines: lines_of(entry),
        };
        Ok(changes.into_iter().zip(counts.split('\0')).map(file).collect())
    }

    /// `files` are the [`Self::changed_files`] of the same two commits.
    pub async fn diff(
        &self,
        old: &str,
        new: &str,
        files: &[ChangedFile],
    ) -> Result<Diff, Obstacle> {
        let patch = self.patch(old, new).await?;
        let mut diff = Diff { version: FORMAT_VERSION, files: Vec::new(), cut: false };
        let mut room = Diff::MAX_BYTES;
        for (file, mut text) in files.iter().zip(split_by_file(&patch)) {
            let cut = text.len() > Diff::MAX_FILE_BYTES;
            text.truncate(text.floor_char_boundary(Diff::MAX_FILE_BYTES));
            let Some(left) = room.checked_sub(text.len() + file.path.len()) else { break };
            room = left;
            diff.files.push(FileDiff { path: file.path.clone(), text, cut });
        }
        diff.cut = diff.files.len() < files.len();
        Ok(diff)
    }
}

/// Each file's part of a patch, without the lines that only name the file or its objects.
fn split_by_file(patch: &str) -> Vec<String> {
    let mut parts: Vec<String> = Vec::new();
    let mut last_heading = "";
    let mut is_in_heading = false;
    for line in patch.split_inclusive('\n') {
        if line.starts_with("diff --git ") {
            // A file that became a link has two parts under the same heading.
            if line != last_heading {
                parts.push(String::new());
            }
            last_heading = line;
            is_in_heading = true;
            continue;
        }
        is_in_heading &= !line.starts_with("@@");
        let is_noise = ["index ", "--- ", "+++ "].iter().any(|start| line.starts_with(start));
        if let Some(part) = parts.last_mut().filter(|_| !(is_in_heading && is_noise)) {
            part.push_str(line);
        }
    }
    parts
}
