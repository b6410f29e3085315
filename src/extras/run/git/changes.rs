//! What differs between two commits, for the person and the reviewer to read.

use super::{TaskGit, command::Git, copy::SUBMODULE_MODE};
use crate::extras::{
    run::Obstacle,
    team::{
        Change, ChangedFile, LineCounts,
        run_folder::{Diff, FORMAT_VERSION, FileDiff},
    },
};

/// A rename shows as a deletion and an addition, so that no file's loss is hidden.
const DIFF_TREE: [&str; 4] = ["diff-tree", "-r", "--no-renames", "--ignore-submodules=none"];

/// One path that differs between two trees.
pub struct TreeChange {
    pub path: String,
    pub change: Change,
    pub old_mode: String,
    pub old_object: String,
    pub new_mode: String,
    pub new_object: String,
}

pub async fn tree_changes(git: &Git, old: &str, new: &str) -> Result<Vec<TreeChange>, Obstacle> {
    let listed = git.run(&[&DIFF_TREE[..], &["-z", "--raw", old, new]].concat()).await?;
    let mut changes = Vec::new();
    let mut fields = listed.split('\0');
    while let (Some(facts), Some(path)) = (fields.next(), fields.next()) {
        let facts: Vec<_> = facts.trim_start_matches(':').split(' ').collect();
        let [old_mode, new_mode, old_object, new_object, letter] = facts[..] else { continue };
        changes.push(TreeChange {
            path: path.into(),
            change: match letter {
                "A" => Change::Added,
                "D" => Change::Deleted,
                _ => Change::Modified,
            },
            old_mode: old_mode.into(),
            old_object: old_object.into(),
            new_mode: new_mode.into(),
            new_object: new_object.into(),
        });
    }
    Ok(changes)
}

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

    pub async fn patch(&self, old: &str, new: &str) -> Result<String, Obstacle> {
        self.git().run(&[&DIFF_TREE[..], &["--patch", old, new]].concat()).await
    }

    /// The submodules that `commit` adds or moves.
    pub(super) async fn submodule_pointers(
        &self,
        commit: &str,
    ) -> Result<Vec<TreeChange>, Obstacle> {
        let start = self.began_on().map_or(&*self.base_tip, |(_, tip)| tip);
        let changes = tree_changes(self.git(), start, commit).await?.into_iter();
        Ok(changes.filter(|change| change.new_mode == SUBMODULE_MODE).collect())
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
