//! One task in the person's repository: its refs, and the way between them and its copies.
//!
//! All that `run` remembers of a task's code is in refs. With NAME for the task's unique name:
//!
//! | Ref | Points at |
//! |---|---|
//! | `refs/heads/tackboard/NAME` | Its work, for the person to look at |
//! | `refs/tackboard/NAME/work` | Its work, as last fetched from its copy |
//! | `refs/tackboard/NAME/base/BRANCH` | The base's tip when its last worker started. Like the next, it stays while a closed task's branch has work |
//! | `refs/tackboard/NAME/rebase-onto/COMMIT` | That tip instead, if the work had commits that the base has lost |
//! | `refs/tackboard/NAME/EVENT` | The commit that was accepted for the hand-in with this id |
//! | `refs/tackboard/NAME/passed/CHECK/COMMIT` | The one commit that stands for that one, and passed that check. It is what lands |
//! | `refs/tackboard/NAME/red-base/told` | The base that its author was told is red |
//! | `refs/tackboard/NAME/red-base/COMMIT` | The red base on which that commit last failed |
//! | `refs/tackboard/NAME/reviewers-change/COMMIT` | What a reviewer changed, for the author to take |
//! | `refs/tackboard/NAME/landed` | Work that needs no landing any more. It stays as long as the task's branch does |
//!
//! An earlier release also wrote `keep/COMMIT`, and had merges under `passed/`.

use std::{collections::BTreeMap, fs, path::PathBuf};

use super::{
    BaseMove, Copy, Purpose, Repository,
    base::Move,
    command::Git,
    copy::Position,
    persons_refs::{HEADS, PersonsRefs, REMOTES, TAGS},
    repository::{BRANCHES, OUR_REFS},
};
use crate::extras::run::Obstacle;

pub const WORK: &str = "work";
pub const BEGAN_ON: &str = "base/";
pub const REBASE_ONTO: &str = "rebase-onto/";
pub const LANDED: &str = "landed";
const TOLD_OF_RED_BASE: &str = "red-base/told";

/// The caller holds the task's lock, so only the base and the person's branch can change under it.
pub struct TaskGit<'a> {
    pub(super) repository: &'a Repository,
    pub(super) name: String,
    /// As of the last [`Self::read`].
    pub base_tip: String,
    is_base_checked_out: bool,
    pub(super) persons_refs: PersonsRefs,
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
            is_base_checked_out: false,
            persons_refs: PersonsRefs::default(),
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
    /// Reads the person's refs and ours in one command.
    pub async fn read(&mut self) -> Result<(), Obstacle> {
        let base = self.repository.base_ref();
        let branch = self.branch_ref();
        let format = "--format=%(objectname) %(refname) %(symref) %(worktreepath)";
        let listed =
            self.git().run(&["for-each-ref", format, HEADS, REMOTES, TAGS, OUR_REFS]).await?;
        let mut base_tip = None;
        self.persons_refs = PersonsRefs::default();
        self.own_refs.clear();
        self.others_hand_ins.clear();
        self.branch = None;
        for line in listed.lines() {
            let [object, name, target, checkout] = line.splitn(4, ' ').collect::<Vec<_>>()[..]
            else {
                continue;
            };
            if let Some(ours) = name.strip_prefix(OUR_REFS) {
                self.add_our_ref(ours, object);
                continue;
            }
            self.persons_refs.add(name, object, target);
            let is_checked_out = !checkout.is_empty();
            if name == base {
                base_tip = Some(object.into());
                self.is_base_checked_out = is_checked_out;
            } else if name == branch {
                self.branch = Some(Branch { commit: object.into(), is_checked_out });
            }
        }
        self.base_tip = match base_tip {
            Some(tip) => tip,
            None => self.repository.restore_base().await?,
        };
        self.persons_refs.add(&base, &self.base_tip, "");
        Ok(())
    }

    fn add_our_ref(&mut self, name: &str, commit: &str) {
        let Some((task, key)) = name.split_once('/') else { return };
        if task == self.name {
            self.own_refs.insert(key.into(), commit.into());
        } else if key.parse::<u64>().is_ok() {
            let id = task.rsplit_once('-').map_or(task, |(id, _)| id);
            self.others_hand_ins.push((id.into(), commit.into()));
        }
    }

    pub(super) fn git(&self) -> &Git {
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

    /// Sets some of the task's refs, all or none. Its branch follows its work.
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
        let update = ["update-ref", "--stdin"];
        // Nothing depends on the branch, so a failure to move it is no obstacle.
        if let Some(work) = updates.get(WORK)
            && let Some(follows) = self.line_to_move_branch(work)
            && self.git().run_with(&update, &format!("{input}{follows}")).await.is_ok()
        {
            self.branch = Some(Branch { commit: work.clone(), is_checked_out: false });
        } else {
            self.git().run_with(&update, &input).await?;
        }
        self.own_refs.append(&mut updates);
        Ok(())
    }

    /// `None` if the person has checked the branch out, or has committed on it.
    fn line_to_move_branch(&self, work: &str) -> Option<String> {
        let name = self.branch_ref();
        let Some(Branch { commit, is_checked_out }) = &self.branch else {
            return Some(format!("create {name} {work}\n"));
        };
        let is_ours = !is_checked_out && self.work() == Some(commit);
        is_ours.then(|| format!("update {name} {work} {commit}\n"))
    }

    /// The task's work, as last fetched. After a clean-up, only its branch has what did not land.
    pub fn work(&self) -> Option<&str> {
        let branch = self.branch.as_ref().filter(|_| self.get(LANDED).is_none());
        self.get(WORK).or(branch.map(|branch| branch.commit.as_str()))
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
        refs.find_map(|(key, tip)| Some((key.strip_prefix(BEGAN_ON)?, tip.as_str())))
    }

    /// The tips of the base that its workers may have built on.
    pub(super) fn former_base_tips(&self) -> Vec<&str> {
        let rewritten = self.own_refs.iter().filter(|(key, _)| key.starts_with(REBASE_ONTO));
        let rewritten = rewritten.map(|(_, tip)| tip.as_str());
        rewritten.chain(self.began_on().map(|(_, tip)| tip)).collect()
    }

    /// Refuses a task that began on another base, whose commits it would bring along. The run's own
    /// branch also takes those that began on the branch into which it is to be merged.
    pub fn ensure_same_base(&self) -> Result<(), Obstacle> {
        let destination = self.repository.destination.as_ref().and_then(|it| it.branch.as_deref());
        match self.began_on() {
            Some((began, _)) if began != self.base() && Some(began) != destination => {
                let flags = match began.split_once('/') {
                    Some((BRANCHES, run)) => format!("--agent {run} and no --base"),
                    _ => format!("--base {began}"),
                };
                Err(format!("its branch began on {began}, so it needs a run with {flags}").into())
            }
            _ => Ok(()),
        }
    }

    /// The commits that were accepted for its hand-ins, by each hand-in's event, oldest first.
    pub fn hand_ins(&self) -> BTreeMap<u64, &str> {
        let refs = self.own_refs.iter();
        refs.filter_map(|(key, commit)| Some((key.parse().ok()?, commit.as_str()))).collect()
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

    pub async fn move_base_to(&self, new: &str, reason: &str) -> Result<BaseMove, Obstacle> {
        let was_checked_out = self.is_base_checked_out;
        self.repository.move_base(&Move { old: &self.base_tip, new, reason, was_checked_out }).await
    }

    pub(super) async fn is_on_base(&self, commit: &str) -> Result<bool, Obstacle> {
        self.git().is_ancestor(commit, &self.base_tip).await
    }

    pub(super) fn folder(&self) -> PathBuf {
        self.repository.folder.copies_of(&self.name)
    }

    /// The task's copy for that purpose, whether or not it is there.
    pub(super) fn copy(&self, purpose: Purpose) -> Copy {
        Copy::at(self.repository, &self.folder().join(purpose.folder_name()), purpose)
    }

    pub fn existing_copy(&self, purpose: Purpose) -> Option<Copy> {
        Some(self.copy(purpose)).filter(|copy| copy.path().exists())
    }

    /// A new copy of exactly `commit`.
    pub async fn new_copy(&mut self, purpose: Purpose, commit: &str) -> Result<Copy, Obstacle> {
        let branch = (purpose == Purpose::Work).then(|| self.branch_ref());
        let position = Position { commit, branch: branch.as_deref(), refs: &self.persons_refs };
        let copy = self.copy(purpose);
        copy.make(self.repository, &position).await?;
        Ok(copy)
    }
}
