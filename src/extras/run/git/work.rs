//! What agents leave in their copies: saving a worker's commits, and readying its copy for the next.

use super::{
    Copy, Purpose, TaskGit,
    contents::{Contents, Files},
    persons_refs::{REMOTES, TAGS},
    task::{BEGAN_ON, REBASE_ONTO, WORK},
};
use crate::extras::run::Obstacle;

const REVIEWERS_CHANGE: &str = "reviewers-change/";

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
        if self.landed().await?.is_some() {
            // It was reopened before its clean-up.
            let remains = self.keep_remains().await?;
            self.remove_copies_and_refs(&remains).await?;
            self.read().await?;
        }
        let saved = self.save().await?;
        let base_tip = self.base_tip.clone();
        let mut work = self.work().unwrap_or(&base_tip).to_owned();
        let has_unsaved = match &saved {
            Some(saved) => self.has_unsaved(saved).await?,
            None => false,
        };
        if !has_unsaved && self.former_base_tips().contains(&work.as_str()) {
            // It has no commit of its own, so what has become of that base does not matter.
            work.clone_from(&base_tip);
        }

        let is_rewritten = self.removed_from_base(&work).await?.is_some();
        if !has_unsaved && !is_rewritten {
            work = self.brought_up_to_date(&work).await?;
        }
        let key_of_base = match self.began_on() {
            _ if is_rewritten => format!("{REBASE_ONTO}{base_tip}"),
            Some((began, _)) => format!("{BEGAN_ON}{began}"),
            None => format!("{BEGAN_ON}{}", self.base()),
        };
        let former_tip = self.began_on().map(|(_, tip)| tip.to_owned());
        self.set(&[(WORK.into(), &work), (key_of_base, &base_tip)]).await?;

        match saved {
            Some(saved) if has_unsaved || saved.contents.head == work => {
                self.straighten(&saved, former_tip.as_deref()).await?;
                self.pass_on_fetches(&saved).await?;
                saved.copy.mark_used()?;
                Ok(saved.copy)
            }
            // A new copy, because it cannot be left half merged, and because `--setup` then runs again.
            _ => self.new_copy(Purpose::Work, &work).await,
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

    /// Gives a copy the remote branches and the tags that the person has fetched since it was made.
    async fn pass_on_fetches(&self, Saved { copy, contents, .. }: &Saved) -> Result<(), Obstacle> {
        copy.follow_shallow_ends(self.repository)?;
        let fetched = self.persons_refs.of_kinds(&[REMOTES, TAGS]);
        let new = fetched.filter(|(name, object)| contents.commit_of(name) != Some(object));
        let input: String = new.map(|(name, object)| format!("update {name} {object}\n")).collect();
        if !input.is_empty() {
            // A name can clash with an older one, and the work goes on without them.
            let _ = copy.git.run_with(&["update-ref", "--stdin"], &input).await;
        }
        Ok(())
    }

    /// Fetches the task's work from the workers' copy, if there is one. A copy that is damaged is
    /// set aside.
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
        self.set_aside(&copy)?;
        Ok(None)
    }

    async fn fetch_work(&mut self, copy: &Copy) -> Result<(Contents, String), Obstacle> {
        let contents = copy.contents(self.repository).await?;
        let work = self.work_among(copy, &contents).await?.to_owned();
        if self.work() != Some(&work) {
            self.fetch(copy, &work).await?;
            self.set(&[(WORK.into(), &work)]).await?;
        }
        self.uncommitted = contents.uncommitted_lines();
        Ok((contents, work))
    }

    /// Whichever branch the agent has checked out, HEAD is its work. But the task's own branch is,
    /// if HEAD has no commit of the agent's, or if it lacks one that is on that branch.
    async fn work_among<'a>(
        &self,
        copy: &Copy,
        contents: &'a Contents,
    ) -> Result<&'a str, Obstacle> {
        let head = contents.head.as_str();
        let branch = contents.commit_of(&self.branch_ref()).unwrap_or(head);
        let is_on_branch = branch == head
            || !self.has_own_commits(copy, contents, head, &[]).await?
            || self.has_own_commits(copy, contents, branch, &[head]).await?;
        Ok(if is_on_branch { branch } else { head })
    }

    /// Whether `tip` has commits that were made in the copy, and that none of `others` has.
    async fn has_own_commits(
        &self,
        copy: &Copy,
        contents: &Contents,
        tip: &str,
        others: &[&str],
    ) -> Result<bool, Obstacle> {
        let mut known = [others, &[&self.base_tip], &self.former_base_tips()].concat();
        known.extend(contents.others_tips.iter().map(String::as_str));
        Ok(!known.contains(&tip)
            && !copy.git.commits(&["--max-count=1"], &[tip], &known).await?.is_empty())
    }

    /// The agent's tips in the copy that are not part of the task's work.
    pub(super) async fn strays(&self, saved: &Saved) -> Result<Vec<String>, Obstacle> {
        let Saved { copy, contents, work } = saved;
        let mut strays: Vec<String> = Vec::new();
        for tip in contents.own_branches.iter().chain(&contents.stashes).chain([&contents.head]) {
            if !strays.contains(tip) && self.has_own_commits(copy, contents, tip, &[work]).await? {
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
    /// The task's next copies have that commit.
    pub async fn reviewers_change(
        &mut self,
        copy: &Copy,
        reviewed: &str,
    ) -> Result<Option<String>, Obstacle> {
        let Ok(contents) = copy.contents(self.repository).await else { return Ok(None) };
        let change = if contents.has_changed_tracked_files()
            && contents.unfinished.is_none()
            && !copy.is_as_set_up().await?
        {
            Some(copy.snapshot(&contents, Files::Tracked, "Keep the reviewer's change\n").await?)
        } else {
            self.reviewers_commit(copy, &contents, reviewed).await?
        };
        if let Some(change) = &change {
            self.fetch(copy, change).await?;
            self.set(&[(format!("{REVIEWERS_CHANGE}{change}"), change)]).await?;
        }
        Ok(change)
    }

    /// A reviewer may well check out or merge another branch to compare, and that is no change.
    async fn reviewers_commit(
        &self,
        copy: &Copy,
        contents: &Contents,
        reviewed: &str,
    ) -> Result<Option<String>, Obstacle> {
        let ours = self.own_refs.iter().filter(|(key, _)| !key.starts_with(REVIEWERS_CHANGE));
        let mut known = vec![reviewed, &self.base_tip];
        known.extend(
            ours.map(|(_, commit)| commit).chain(&contents.others_tips).map(String::as_str),
        );
        for tip in [&contents.head].into_iter().chain(&contents.own_branches) {
            if !known.contains(&tip.as_str())
                && !copy.git.commits(&["--no-merges"], &[tip], &known).await?.is_empty()
            {
                return Ok(Some(tip.clone()));
            }
        }
        Ok(None)
    }
}
