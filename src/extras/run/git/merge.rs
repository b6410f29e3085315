//! Merging a task's work and the base, in the person's repository but in no checkout.

use super::{Repository, TaskGit};
use crate::extras::run::Obstacle;

pub enum Merge {
    /// The base has all of it.
    NotNeeded,
    Made(String),
    Conflicts(Vec<String>),
    /// It was built on this commit, which the person has since removed from the base.
    BringsBack(String),
}

pub enum MergedTree {
    Clean(String),
    Conflicts(Vec<String>),
}

impl Repository {
    /// `merge=union` and the like are as in the commit `attributes`, whatever is checked out.
    pub(super) async fn merge_trees(
        &self,
        ours: &str,
        theirs: &str,
        attributes: &str,
    ) -> Result<MergedTree, Obstacle> {
        let merge_tree = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z"];
        let mut command = self.git.command(&[&merge_tree[..], &[ours, theirs]].concat());
        // git 2.41 and 2.42 know this variable, and crash on it.
        if self.git_version >= [2, 43] {
            command.env("GIT_ATTR_SOURCE", attributes);
        }
        let output = self.git.output(command, "").await?;
        if output.code == Some(1) && !output.stdout.is_empty() {
            let listed = String::from_utf8_lossy(&output.stdout);
            let files = listed.split_terminator('\0').skip(1).map(Into::into).collect();
            return Ok(MergedTree::Conflicts(files));
        }
        Ok(MergedTree::Clean(output.text()?.trim_end_matches('\0').into()))
    }
}

impl TaskGit<'_> {
    /// The newest commit that `work` got from the base, if the person has since removed it from the
    /// base with a reset, an amend or a rebase.
    pub(super) async fn removed_from_base(&self, work: &str) -> Result<Option<String>, Obstacle> {
        let former_tips = self.former_base_tips();
        if former_tips.iter().all(|tip| *tip == self.base_tip) {
            return Ok(None);
        }
        let shared =
            self.git().ask(&[&["merge-base", "--all", work], &*former_tips].concat()).await?;
        for commit in shared.unwrap_or_default().lines() {
            if !self.has_landed(commit).await? {
                return Ok(Some(commit.into()));
            }
        }
        Ok(None)
    }

    /// Merges `commit` into the base's tip. No checkout is needed, and no branch moves.
    pub async fn merge(&self, commit: &str, title: &str) -> Result<Merge, Obstacle> {
        if self.has_landed(commit).await? {
            return Ok(Merge::NotNeeded);
        }
        if let Some(removed) = self.removed_from_base(commit).await? {
            return Ok(Merge::BringsBack(removed));
        }
        // Tools that check a commit's message accept one that begins as git's own does.
        let message = format!("Merge branch '{}': {title}\n", self.branch_name());
        self.merge_commits(&self.base_tip, commit, &message).await
    }

    async fn merge_commits(
        &self,
        ours: &str,
        theirs: &str,
        message: &str,
    ) -> Result<Merge, Obstacle> {
        let tree = match self.repository.merge_trees(ours, theirs, &self.base_tip).await? {
            MergedTree::Clean(tree) => tree,
            MergedTree::Conflicts(files) => return Ok(Merge::Conflicts(files)),
        };
        let mut commit = vec!["commit-tree", "-p", ours, "-p", theirs, &tree];
        if self.repository.settings.is_on("commit.gpgsign") {
            commit.push("--gpg-sign");
        }
        self.git().run_with(&commit, message).await.map(Merge::Made)
    }

    /// `work` with the base merged in, or as it is if that conflicts.
    pub(super) async fn brought_up_to_date(&self, work: &str) -> Result<String, Obstacle> {
        if self.has_landed(work).await? {
            return Ok(self.base_tip.clone());
        }
        if self.git().is_ancestor(&self.base_tip, work).await? {
            return Ok(work.into());
        }
        let message =
            format!("Merge branch '{}' into {}\n", self.repository.base, self.branch_name());
        Ok(match self.merge_commits(work, &self.base_tip, &message).await? {
            Merge::Made(merge) => merge,
            _ => work.into(),
        })
    }
}
