//! One task in the person's repository: its refs, and the way between them and its copies.
//!
//! All that `run` remembers of a task's code is in refs. With NAME for the task's unique name:
//!
//! | Ref | Points at |
//! |---|---|
//! | `refs/heads/tackboard/NAME` | Its work, for the person to look at |
//! | `refs/tackboard/NAME/work` | Its work, as last fetched from its copy |
//! | `refs/tackboard/NAME/base/BRANCH` | The base's tip when its last worker started |
//! | `refs/tackboard/NAME/rebase-onto/COMMIT` | That tip instead, if the work had commits that the base has lost |
//! | `refs/tackboard/NAME/EVENT` | The commit that was accepted for the hand-in with this id |
//! | `refs/tackboard/NAME/passed/CHECK/COMMIT` | The merge of that commit that passed that check |
//! | `refs/tackboard/NAME/red-base/told` | The base that its author was told is red |
//! | `refs/tackboard/NAME/red-base/COMMIT` | The red base on which that commit last failed |
//! | `refs/tackboard/NAME/keep/COMMIT` | A commit that a copy borrows, or that was fetched from one |

use std::{collections::BTreeMap, fs, path::PathBuf};

use super::{
    Copy, Purpose, Repository,
    copy::Position,
    repository::{BRANCHES, OUR_REFS},
};
use crate::extras::run::Obstacle;

pub const WORK: &str = "work";
pub const REBASE_ONTO: &str = "rebase-onto/";
const TOLD_OF_RED_BASE: &str = "red-base/told";

/// The caller holds the task's lock, so only the base and the person's branch can change under it.
pub struct TaskGit<'a> {
    pub(super) repository: &'a Repository,
    pub(super) name: String,
    /// As of the last [`Self::read`].
    pub base_tip: String,
    /// This task's refs, by what follows its name.
    pub(super) own_refs: BTreeMap<String, String>,
    /// The commits that other tasks have handed in, with each task's id.
    pub(super) others_hand_ins: Vec<(String, String)>,
    pub(super) branch: Option<Branch>,
    /// What was not committed in the workers' copy when it was last saved.
    pub(super) uncommitted: String,
}

pub(super) struct Branch {
    pub(super) commit: String,
    pub(super) is_checked_out: bool,
}

impl Repository {
    /// `name` is the task's unique name.
    pub async fn task(&self, name: &str) -> Result<TaskGit<'_>, Obstacle> {
        let mut task = TaskGit {
            repository: self,
            name: name.into(),
            base_tip: String::new(),
            own_refs: BTreeMap::new(),
            others_hand_ins: Vec::new(),
            branch: None,
            uncommitted: String::new(),
        };
        task.read().await?;
        Ok(task)
    }
}

impl TaskGit<'_> {
    /// Reads the base and all of our refs in one command.
    pub async fn read(&mut self) -> Result<(), Obstacle> {
        let base = self.repository.base_ref();
        let branch = self.branch_ref();
        let format = "--format=%(objectname) %(refname) %(worktreepath)";
        let listed = self.git().run(&["for-each-ref", format, &base, &branch, OUR_REFS]).await?;
        let mut base_tip = None;
        self.own_refs.clear();
        self.others_hand_ins.clear();
        self.branch = None;
        for line in listed.lines() {
            let [commit, name, checkout] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else {
                continue;
            };
            let commit = commit.to_owned();
            match name.strip_prefix(OUR_REFS).and_then(|rest| rest.split_once('/')) {
                Some((task, key)) if task == self.name => {
                    self.own_refs.insert(key.into(), commit);
                }
                Some((task, key)) if key.parse::<u64>().is_ok() => {
                    let id = task.rsplit_once('-').map_or(task, |(id, _)| id);
                    self.others_hand_ins.push((id.into(), commit));
                }
                None if name == base => base_tip = Some(commit),
                None if name == branch => {
                    self.branch = Some(Branch { commit, is_checked_out: !checkout.is_empty() });
                }
                _ => {}
            }
        }
        self.base_tip = base_tip.ok_or_else(|| self.repository.base_is_gone())?;
        Ok(())
    }

    pub(super) fn git(&self) -> &super::command::Git {
        &self.repository.git
    }

    pub fn branch_name(&self) -> String {
        format!("{BRANCHES}/{}", self.name)
    }

    pub(super) fn branch_ref(&self) -> String {
        format!("refs/heads/{}", self.branch_name())
    }

    pub(super) fn get(&self, key: &str) -> Option<&str> {
        self.own_refs.get(key).map(String::as_str)
    }

    /// Sets some of the task's refs, all or none.
    pub(super) async fn set(&mut self, refs: &[(String, &str)]) -> Result<(), Obstacle> {
        let mut updates = BTreeMap::new();
        for (key, commit) in refs.iter().filter(|(key, commit)| self.get(key) != Some(commit)) {
            updates.insert(key.clone(), commit.to_string());
        }
        if updates.is_empty() {
            return Ok(());
        }
        // The folder is how a later run finds that this task has refs to remove.
        fs::create_dir_all(self.folder())?;
        let line = |(key, commit)| format!("update {OUR_REFS}{}/{key} {commit}\n", self.name);
        let input: String = updates.iter().map(line).collect();
        self.git().run_with(&["update-ref", "--stdin"], &input).await?;
        self.own_refs.append(&mut updates);
        Ok(())
    }

    /// The task's work, as last fetched. After a clean-up, only the person's branch has it.
    pub fn work(&self) -> Option<&str> {
        self.get(WORK).or(self.branch.as_ref().map(|branch| branch.commit.as_str()))
    }

    /// Differs after an agent has committed, or has changed a file that was clean.
    pub fn progress(&self) -> String {
        format!("{}\n{}", self.work().unwrap_or_default(), self.uncommitted)
    }

    /// Also true for work that none of our workers did.
    pub fn base_has_moved_since_work_began(&self) -> bool {
        self.began_on().is_none_or(|(_, tip)| tip != self.base_tip)
    }

    /// The base that its work began on, and that base's tip when its last worker started.
    pub(super) fn began_on(&self) -> Option<(&str, &str)> {
        let mut refs = self.own_refs.iter();
        refs.find_map(|(key, tip)| Some((key.strip_prefix("base/")?, tip.as_str())))
    }

    /// The tips of the base that its workers may have built on.
    pub(super) fn former_base_tips(&self) -> Vec<&str> {
        let rewritten = self.own_refs.iter().filter(|(key, _)| key.starts_with(REBASE_ONTO));
        let rewritten = rewritten.map(|(_, tip)| tip.as_str());
        rewritten.chain(self.began_on().map(|(_, tip)| tip)).collect()
    }

    /// Refuses a task that began on another base, whose commits it would bring along.
    pub fn ensure_same_base(&self) -> Result<(), Obstacle> {
        match self.began_on() {
            Some((began, _)) if began != self.repository.base => {
                Err(format!("its branch began on {began}, so it needs a run with --base {began}")
                    .into())
            }
            _ => Ok(()),
        }
    }

    /// The commits that were accepted for its hand-ins, by each hand-in's event, oldest first.
    pub fn hand_ins(&self) -> BTreeMap<u64, &str> {
        let refs = self.own_refs.iter();
        refs.filter_map(|(key, commit)| Some((key.parse().ok()?, commit.as_str()))).collect()
    }

    /// The merge of `commit` that last passed the check with this id.
    pub fn passed_merge(&self, check: &str, commit: &str) -> Option<&str> {
        self.get(&format!("passed/{check}/{commit}"))
    }

    pub async fn mark_passed(
        &mut self,
        check: &str,
        commit: &str,
        merge: &str,
    ) -> Result<(), Obstacle> {
        self.set(&[(format!("passed/{check}/{commit}"), merge)]).await
    }

    /// One of its merges that the base has, if any has landed.
    pub async fn landed_merge(&self) -> Result<Option<String>, Obstacle> {
        for (_, merge) in self.own_refs.iter().filter(|(key, _)| key.starts_with("passed/")) {
            if self.has_landed(merge).await? {
                return Ok(Some(merge.clone()));
            }
        }
        Ok(None)
    }

    pub fn was_told_of_red_base(&self) -> bool {
        self.get(TOLD_OF_RED_BASE).is_some()
    }

    pub async fn mark_told_of_red_base(&mut self) -> Result<(), Obstacle> {
        let tip = self.base_tip.clone();
        self.set(&[(TOLD_OF_RED_BASE.into(), &tip)]).await
    }

    /// Whether `commit` has failed the check on this very base, which failed it too.
    pub fn failed_on_red_base(&self, commit: &str) -> bool {
        self.get(&format!("red-base/{commit}")) == Some(&self.base_tip)
    }

    pub async fn mark_failed_on_red_base(&mut self, commit: &str) -> Result<(), Obstacle> {
        let tip = self.base_tip.clone();
        self.set(&[(format!("red-base/{commit}"), &tip)]).await
    }

    pub fn base(&self) -> &str {
        &self.repository.base
    }

    pub async fn move_base_to(
        &self,
        merge: &str,
        reason: &str,
    ) -> Result<super::BaseMove, Obstacle> {
        self.repository.move_base(&self.base_tip, merge, reason).await
    }

    pub async fn has_landed(&self, commit: &str) -> Result<bool, Obstacle> {
        self.git().is_ancestor(commit, &self.base_tip).await
    }

    /// Whether `merge` was made on the base as it is now.
    pub async fn is_on_base_tip(&self, merge: &str) -> Result<bool, Obstacle> {
        Ok(self.git().commit(&format!("{merge}^1")).await?.as_ref() == Some(&self.base_tip))
    }

    pub(super) fn folder(&self) -> PathBuf {
        self.repository.folder.copies_of(&self.name)
    }

    pub fn existing_copy(&self, purpose: Purpose) -> Option<Copy> {
        let path = self.folder().join(purpose.folder_name());
        path.exists().then(|| Copy::at(self.repository, &path))
    }

    /// A new copy of exactly `commit`.
    pub async fn new_copy(&mut self, purpose: Purpose, commit: &str) -> Result<Copy, Obstacle> {
        let base_tip = self.base_tip.clone();
        self.set(&[keep(commit), keep(&base_tip)]).await?;
        let branch = (purpose == Purpose::Work).then(|| self.branch_ref());
        let position = Position { commit, branch: branch.as_deref(), base_tip: &base_tip };
        Copy::make(self.repository, &self.folder().join(purpose.folder_name()), &position).await
    }

    /// The one way from a copy into the person's repository.
    pub async fn fetch(&mut self, copy: &Copy, commit: &str) -> Result<(), Obstacle> {
        let (key, _) = keep(commit);
        if self.get(&key).is_some() {
            return Ok(());
        }
        let refspec = format!("+{commit}:{OUR_REFS}{}/{key}", self.name);
        let source = copy.git_dir().display().to_string();
        // Only version 2 of the protocol asks for a commit by its hash.
        let settings = ["-c", "protocol.version=2", "-c", "protocol.file.allow=always"];
        let only_this = [
            "--no-tags",
            "--no-prune",
            "--no-write-fetch-head",
            "--no-recurse-submodules",
            "--no-auto-maintenance",
            "--no-write-commit-graph",
        ];
        let fetch = [&settings[..], &["fetch", "--quiet"], &only_this, &[&source, &refspec]];
        self.git().run(&fetch.concat()).await?;
        self.own_refs.insert(key, commit.into());
        Ok(())
    }

    /// Moves the person's branch from `before` to `work`, unless they have checked it out or
    /// committed on it. Nothing depends on this branch, so a failure is no obstacle.
    pub(super) async fn show_on_branch(&mut self, before: Option<&str>, work: &str) {
        let old = match &self.branch {
            None => "",
            Some(Branch { commit, is_checked_out: false })
                if Some(commit.as_str()) == before && commit != work =>
            {
                commit
            }
            Some(_) => return,
        };
        if self.git().run(&["update-ref", &self.branch_ref(), work, old]).await.is_ok() {
            self.branch = Some(Branch { commit: work.into(), is_checked_out: false });
        }
    }
}

pub(super) fn keep(commit: &str) -> (String, &str) {
    (format!("keep/{commit}"), commit)
}
