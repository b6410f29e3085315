//! What differs between two commits.

use super::{TaskGit, command::Git, diff::record_diff};
use crate::extras::{
    run::Obstacle,
    team::{Change, ChangedFile},
};

/// A rename shows as a deletion and an addition, so that no file's loss is hidden.
const DIFF_TREE: [&str; 4] = ["diff-tree", "-r", "--no-renames", "--ignore-submodules=none"];

/// The mode of a submodule's entry in a tree.
pub const SUBMODULE_MODE: &str = "160000";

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
    /// Saves what `merge` changes in the base as the diff of `handed_in`, and gives its files.
    pub async fn record_diff(
        &self,
        task_id: &str,
        handed_in: &str,
        merge: &str,
    ) -> Result<Vec<ChangedFile>, Obstacle> {
        let records = &self.repository.folder.records;
        record_diff(self.git(), records, task_id, handed_in, &self.base_tip, merge).await
    }

    pub async fn patch(&self, old: &str, new: &str) -> Result<String, Obstacle> {
        self.git().run(&[&DIFF_TREE[..], &["--patch", old, new]].concat()).await
    }
}
