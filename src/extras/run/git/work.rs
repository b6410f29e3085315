//! What agents leave in their copies: saving a worker's commits, and readying its copy for the next.

use std::fs;

use super::{
    Copy, Purpose, TaskGit,
    copy::{Contents, Files, STASH},
    task::{REBASE_ONTO, WORK, keep},
};
use crate::extras::run::Obstacle;

/// What was in the workers' copy when its commits were fetched.
pub struct Saved {
    pub copy: Copy,
    pub contents: Contents,
    /// Where the task's work stands.
    pub work: String,
}

impl TaskGit<'_> {
    /// The workers' copy, with whatever an earlier agent left, and with the base merged in if that
    /// is simple. A conflict is left to the agent, and so is a base that needs a rebase.
    pub async fn copy_for_worker(&mut self) -> Result<Copy, Obstacle> {
        let saved = self.save().await?;
        let base_tip = self.base_tip.clone();
        let work = self.work().unwrap_or(&base_tip).to_owned();
        let former_tip = self.began_on().map(|(_, tip)| tip.to_owned());
        let has_unsaved = match &saved {
            Some(saved) => self.has_unsaved(saved).await?,
            None => false,
        };

        let mut start = work.clone();
        let is_rewritten = self.removed_from_base(&work).await?.is_some();
        if !has_unsaved && !is_rewritten {
            start = self.brought_up_to_date(&work).await?;
        }
        let mut refs = vec![(WORK.into(), start.as_str()), keep(&start), keep(&base_tip)];
        if is_rewritten {
            refs.push((format!("{REBASE_ONTO}{base_tip}"), &base_tip));
        } else {
            refs.push((format!("base/{}", self.repository.base), &base_tip));
        }
        let shown = self.work().map(str::to_owned);
        self.set(&refs).await?;
        self.show_on_branch(shown.as_deref(), &start).await;

        match saved {
            Some(saved) if start == work => {
                self.straighten(&saved, former_tip.as_deref()).await?;
                Ok(saved.copy)
            }
            // A new copy, because it cannot be left half merged, and because `--setup` then runs again.
            _ => self.new_copy(Purpose::Work, &start).await,
        }
    }

    /// Puts a copy back on the task's branch, and its base where the person's is. No file changes.
    async fn straighten(&self, saved: &Saved, former_tip: Option<&str>) -> Result<(), Obstacle> {
        let Saved { copy, contents, work } = saved;
        let base = self.repository.base_ref();
        let branch = self.branch_ref();
        if contents.head == *work && contents.unfinished.is_none() {
            copy.git.run(&["update-ref", &branch, work]).await?;
            copy.git.run(&["symbolic-ref", "HEAD", &branch]).await?;
        } else if contents.commit_of(&base) == Some(&contents.head) {
            copy.git.run(&["update-ref", "--no-deref", "HEAD", &contents.head]).await?;
        }
        if let Some(moved) = contents.commit_of(&base).filter(|tip| Some(*tip) != former_tip)
            && !copy.git.commits(&[], &[moved], &[work, &self.base_tip]).await?.is_empty()
        {
            // An agent committed on the base, and those commits are on no other branch.
            copy.git.run(&["update-ref", &format!("{base}-{moved:.7}"), moved]).await?;
        }
        copy.git.run(&["update-ref", &base, &self.base_tip]).await.map(drop)
    }

    /// Fetches the task's work from the workers' copy, if there is one. A copy that is damaged is
    /// set aside until the task is closed.
    pub async fn save(&mut self) -> Result<Option<Saved>, Obstacle> {
        let Some(copy) = self.existing_copy(Purpose::Work) else { return Ok(None) };
        let obstacle = match self.fetch_work(&copy).await {
            Ok((contents, work)) => return Ok(Some(Saved { copy, contents, work })),
            Err(obstacle) => obstacle,
        };
        if obstacle == Obstacle::FullDisk || !copy.is_damaged().await? {
            return Err(obstacle);
        }
        // After a power cut it is most often the index, and the commits are whole.
        if copy.rebuild_index().await.is_ok()
            && let Ok((contents, work)) = self.fetch_work(&copy).await
        {
            return Ok(Some(Saved { copy, contents, work }));
        }
        let aside = self.folder().join("damaged");
        self.repository.folder.discard(&aside).await?;
        fs::rename(copy.path(), aside)?;
        Ok(None)
    }

    async fn fetch_work(&mut self, copy: &Copy) -> Result<(Contents, String), Obstacle> {
        let contents = copy.contents().await?;
        // Whichever branch the agent has checked out, HEAD is its work, unless that would drop
        // commits of the task's own branch.
        let mut work = contents.head.clone();
        if let Some(branch) = contents.commit_of(&self.branch_ref())
            && !copy.git.is_ancestor(branch, &work).await?
        {
            let former_tip = self.began_on().map_or(&*self.base_tip, |(_, tip)| tip);
            let has_own_commits = !copy.git.is_ancestor(branch, former_tip).await?;
            if has_own_commits || copy.git.is_ancestor(&work, former_tip).await? {
                work = branch.into();
            }
        }
        let before = self.work().map(str::to_owned);
        if before.as_ref() != Some(&work) {
            self.fetch(copy, &work).await?;
            self.set(&[(WORK.into(), &work)]).await?;
            self.show_on_branch(before.as_deref(), &work).await;
        }
        self.uncommitted.clone_from(&contents.uncommitted);
        Ok((contents, work))
    }

    /// The tips in the copy that are neither part of the task's work nor of the base.
    pub(super) async fn strays(&self, saved: &Saved) -> Result<Vec<String>, Obstacle> {
        let mut known = vec![saved.work.as_str(), &self.base_tip];
        known.extend(self.began_on().map(|(_, tip)| tip));
        let mut strays: Vec<String> = Vec::new();
        for tip in saved.contents.refs.iter().map(|(_, tip)| tip).chain([&saved.contents.head]) {
            if !known.contains(&tip.as_str())
                && !strays.contains(tip)
                && !saved.copy.git.commits(&["--max-count=1"], &[tip], &known).await?.is_empty()
            {
                strays.push(tip.clone());
            }
        }
        Ok(strays)
    }

    async fn has_unsaved(&self, saved: &Saved) -> Result<bool, Obstacle> {
        Ok(!saved.contents.uncommitted.is_empty()
            || saved.contents.unfinished.is_some()
            || !self.strays(saved).await?.is_empty()
            || saved.copy.has_lone_submodule_work(self.repository).await?)
    }

    /// Removes the workers' copy if it holds nothing that is not saved.
    pub async fn remove_idle_copy(&mut self) -> Result<(), Obstacle> {
        if let Some(saved) = self.save().await?
            && !self.has_unsaved(&saved).await?
        {
            saved.copy.remove().await?;
        }
        Ok(())
    }

    /// A commit with what a reviewer has changed in its copy of `reviewed`, if it changed anything.
    pub async fn reviewers_change(
        &mut self,
        copy: &Copy,
        reviewed: &str,
    ) -> Result<Option<String>, Obstacle> {
        let Ok(contents) = copy.contents().await else { return Ok(None) };
        let mut change = None;
        if contents.has_changed_tracked_files()
            && contents.unfinished.is_none()
            && !copy.is_as_set_up().await?
        {
            let message = "Keep the reviewer's change\n";
            change = Some(copy.snapshot(&contents.head, Files::Tracked, message).await?);
        } else {
            // A reviewer may well check out or merge the base to compare, and that is no change.
            let branches = contents.refs.iter().filter(|(name, _)| name != STASH);
            let mut known: Vec<_> = self.own_refs.values().map(String::as_str).collect();
            known.extend([reviewed, &self.base_tip]);
            for tip in [&contents.head].into_iter().chain(branches.map(|(_, tip)| tip)) {
                if !known.contains(&tip.as_str())
                    && !copy.git.commits(&["--no-merges"], &[tip], &known).await?.is_empty()
                {
                    change = Some(tip.clone());
                    break;
                }
            }
        }
        Ok(change)
    }
}
