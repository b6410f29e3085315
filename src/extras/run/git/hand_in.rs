//! Which commit a hand-in means, and whether it is all of the task's work and nothing else.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};

use super::{
    Copy, Purpose, TaskGit,
    changes::{SUBMODULE_MODE, TreeChange, tree_changes},
    repository::Destination,
    set_up::MadeBySetUp,
    work::Saved,
};
use crate::extras::{run::Obstacle, team::Change};

/// Of the set-up's files that a task has committed, so many are named.
const MAX_NAMED: usize = 10;

/// A hand-in, as the board has it.
pub struct HandIn {
    pub event: u64,
    pub at: Timestamp,
    /// The hashes that its refs name. A branch's name would not say where the branch stood.
    pub commits: Vec<String>,
    /// False for an agent that a person started, which worked in no copy of ours.
    pub is_from_copy: bool,
    /// Whether a person has answered a question about the task since.
    pub is_answered: bool,
}

pub enum Judgement {
    Accepted(String),
    /// The text tells the author what to mend.
    GoesBack(String),
    /// The text tells the person what to do, since no agent can.
    NeedsPerson(String),
}

impl TaskGit<'_> {
    /// An accepted commit is kept in a ref, so that the check, the reviewer and the merge all get
    /// the same one, whatever happens to the branch.
    pub async fn judge(&mut self, hand_in: &HandIn) -> Result<Judgement, Obstacle> {
        let key = hand_in.event.to_string();
        if let Some(commit) = self.get(&key) {
            return Ok(Judgement::Accepted(commit.into()));
        }
        let saved = self.save().await?.filter(|_| hand_in.is_from_copy);
        if let Some(why) = saved.as_ref().and_then(what_is_unfinished) {
            return Ok(Judgement::GoesBack(why));
        }
        let mistaken = |fault: &str| {
            let named =
                if hand_in.commits.is_empty() { "HEAD" } else { &hand_in.commits.join(", ") };
            let advice = "Hand in again, and name your last commit";
            Ok(Judgement::GoesBack(format!("The hand-in names {named}, which {fault}. {advice}.")))
        };
        let Some(commit) = self.named_commit(hand_in, saved.as_ref()).await? else {
            return mistaken("is not one line of commits in this repository");
        };
        if hand_in.is_from_copy && self.leaves_out_work(&commit, hand_in, saved.as_ref()).await? {
            return mistaken(&format!(
                "leaves out later work on its branch {}",
                self.branch_name()
            ));
        }
        if let Some(saved) = &saved {
            self.fetch(&saved.copy, &commit).await?;
        }
        let new = self.git().commits(&[], &[&commit], &[&self.base_tip]).await?;
        if hand_in.is_from_copy
            && !hand_in.is_answered
            && let Some(branch) = self.branch_reached_unchecked(&commit, new.is_empty()).await?
        {
            return Ok(Judgement::NeedsPerson(format!(
                "It hands in commit {commit:.12}, which is already on {branch}, although it was not \
                 when its worker began. Unless you merged it, the worker has gone round the check \
                 and the review. Read it with `git show {commit:.12}`, and undo it there with `git \
                 revert {commit:.12}` if it is not wanted. Then answer, and the task goes on."
            )));
        }
        let refusal = if new.is_empty() {
            self.judge_no_code(saved.as_ref()).await?
        } else {
            self.judge_code(&commit, &new, hand_in, saved.as_ref()).await?
        };
        if let Some(refusal) = refusal {
            return Ok(refusal);
        }
        self.set(&[(key, &commit)]).await?;
        Ok(Judgement::Accepted(commit))
    }

    /// The base, or the person's branch for which the run's own is meant, if `commit` is new there.
    async fn branch_reached_unchecked(
        &self,
        commit: &str,
        is_on_base: bool,
    ) -> Result<Option<&str>, Obstacle> {
        let git = self.git();
        let given = self.former_base_tips();
        if is_on_base {
            let is_new =
                !given.is_empty() && !git.commits(&[], &[commit], &given).await?.is_empty();
            return Ok(is_new.then(|| self.base()));
        }
        let Some(Destination { branch: Some(branch), commit: at_start }) =
            &self.repository.destination
        else {
            return Ok(None);
        };
        let Some(tip) = self.persons_refs.tip_of(branch).filter(|tip| tip != at_start) else {
            return Ok(None);
        };
        let gained = git.commits(&[], &[tip], &[at_start]).await?;
        Ok(gained.iter().any(|it| it == commit).then_some(branch))
    }

    /// For a commit that the base has.
    async fn judge_no_code(&self, saved: Option<&Saved>) -> Result<Option<Judgement>, Obstacle> {
        let Some(saved) = saved else { return Ok(None) };
        Ok(self.strays(saved).await?.first().map(|stray| {
            Judgement::GoesBack(format!(
                "This hands in no code, but commit {stray:.12} is on another branch or in the \
                 stash. Merge it and hand in again, or first delete it if it is not wanted."
            ))
        }))
    }

    /// `new` are the commits that the base lacks.
    async fn judge_code(
        &self,
        commit: &str,
        new: &[String],
        hand_in: &HandIn,
        saved: Option<&Saved>,
    ) -> Result<Option<Judgement>, Obstacle> {
        if let Some(other) = self.task_that_rides_along(new).await? {
            let base = self.base();
            return Ok(Some(Judgement::GoesBack(format!(
                "This holds commits of {other}, which has not landed, and they may not land with \
                 this task. Put only your own commits on top of {base}, and hand in again. If you \
                 need that code, say so with `ask`."
            ))));
        }
        if !hand_in.is_from_copy {
            return Ok(None);
        }
        let start = self.began_on().map_or(&*self.base_tip, |(_, tip)| tip);
        let changes = tree_changes(self.git(), start, commit).await?;
        if let Some(why) = self.what_set_up_made(&changes) {
            return Ok(Some(Judgement::GoesBack(why)));
        }
        let Some(saved) = saved else { return Ok(None) };
        for pointer in changes.iter().filter(|change| change.new_mode == SUBMODULE_MODE) {
            if let Some(refusal) = self.judge_submodule(commit, pointer, &saved.copy).await? {
                return Ok(Some(refusal));
            }
        }
        Ok(None)
    }

    /// Such files belong to one machine, can hold secrets, and are in the way in every checkout.
    fn what_set_up_made(&self, changes: &[TreeChange]) -> Option<String> {
        let made = MadeBySetUp::read(self.copy(Purpose::Work).path());
        let added = changes.iter().filter(|it| it.change == Change::Added);
        let committed: BTreeSet<_> = added.filter_map(|it| made.find(&it.path)).collect();
        if committed.is_empty() {
            return None;
        }
        let paths = committed.iter().take(MAX_NAMED).map(|path| path.to_string_lossy());
        let paths = shell_words::join(paths);
        Some(format!(
            "This commits what the set-up made in your copy: {paths}. At the top of the copy, run \
             `git rm -r --cached -- {paths}`. Commit that without adding them again, and hand in \
             again. If the task is to commit such a file, and it is no link or .env file, first \
             write it anew yourself."
        ))
    }

    async fn named_commit(
        &self,
        hand_in: &HandIn,
        saved: Option<&Saved>,
    ) -> Result<Option<String>, Obstacle> {
        if hand_in.commits.is_empty() {
            return Ok(Some(self.work_at(hand_in.at, saved).await));
        }
        if let ([named], Some(work)) = (&hand_in.commits[..], self.work())
            && named == work
        {
            return Ok(Some(work.into()));
        }
        // A copy also sees all that the person's repository has.
        let git = saved.map_or(self.git(), |saved| &saved.copy.git);
        // Of several commits, this keeps those that are not part of another.
        let mut args = vec!["merge-base", "--independent"];
        args.extend(hand_in.commits.iter().map(String::as_str));
        let newest = git.output(git.command(&args), "").await?.text().ok();
        Ok(newest.filter(|newest| !newest.contains('\n')))
    }

    /// Where the task's work stood at `time`, by the copy's reflog.
    async fn work_at(&self, time: Timestamp, saved: Option<&Saved>) -> String {
        let Some(Saved { copy, work, .. }) = saved else {
            return self.work().unwrap_or(&self.base_tip).into();
        };
        let then = copy.git.commit(&format!("HEAD@{{{time}}}")).await;
        then.ok().flatten().unwrap_or(work.clone())
    }

    /// Only what was committed after the hand-in, on top of the named commit, may be left out.
    async fn leaves_out_work(
        &self,
        commit: &str,
        hand_in: &HandIn,
        saved: Option<&Saved>,
    ) -> Result<bool, Obstacle> {
        let Some(work) = self.work().filter(|work| *work != commit) else { return Ok(false) };
        let git = saved.map_or(self.git(), |saved| &saved.copy.git);
        let mut known = vec![commit, &self.base_tip];
        known.extend(self.began_on().map(|(_, tip)| tip));
        // An amend or a rebase has replaced the named commit.
        if !git.is_ancestor(commit, work).await? {
            return Ok(!git.commits(&[], &[work], &known).await?.is_empty());
        }
        let names_no_work = git.commits(&[], &[commit], &known[1..]).await?.is_empty();
        let must_be_in = if names_no_work {
            work.into()
        } else {
            // Times are whole seconds, so a commit in the hand-in's own second may have followed it.
            self.work_at(hand_in.at - SignedDuration::from_secs(1), saved).await
        };
        Ok(git.is_ancestor(commit, &must_be_in).await?
            && !git.commits(&["--no-merges"], &[&must_be_in], &known).await?.is_empty())
    }

    /// Another task that has handed in one of the commits `new`.
    async fn task_that_rides_along(&self, new: &[String]) -> Result<Option<String>, Obstacle> {
        let mut known = [vec![self.base_tip.as_str()], self.former_base_tips()].concat();
        known.extend(self.hand_ins().into_values());
        let shares_one = async |handed_in: &[&str]| {
            let theirs = self.git().commits(&[], handed_in, &known).await?;
            Ok::<_, Obstacle>(theirs.iter().any(|commit| new.contains(commit)))
        };
        let all: Vec<_> = self.others_hand_ins.iter().map(|(_, commit)| commit.as_str()).collect();
        if !all.is_empty() && shares_one(&all).await? {
            for (task, handed_in) in &self.others_hand_ins {
                if shares_one(&[handed_in]).await? {
                    return Ok(Some(task.clone()));
                }
            }
        }
        Ok(None)
    }

    /// Refuses a pointer to a submodule that the person could not check out.
    async fn judge_submodule(
        &self,
        commit: &str,
        pointer: &TreeChange,
        copy: &Copy,
    ) -> Result<Option<Judgement>, Obstacle> {
        let TreeChange { path, old_mode, new_object: target, .. } = pointer;
        // Tools that start a project often run `git init`, and `git add` then adds only a pointer.
        if old_mode != SUBMODULE_MODE && !self.declares_submodule(commit, path).await? {
            let path = shell_words::quote(path);
            return Ok(Some(Judgement::GoesBack(format!(
                "{path} was a repository of its own when you added it, so the commit has none of \
                 its files. Run `rm -rf {path}/.git && git rm --cached {path} && git add {path}`, \
                 or add it with `git submodule add`. Then commit, and hand in again."
            ))));
        }
        if !copy.alone_has(pointer, self.repository).await? {
            return Ok(None);
        }
        let folder = copy.path().join(path).display().to_string();
        let fetch = shell_words::join(["git", "-C", path, "fetch", &folder, target]);
        Ok(Some(Judgement::NeedsPerson(format!(
            "It points the submodule {path} at commit {target:.12}, which only {folder} has, so you \
             could not check it out. Push that commit from there, or run `{fetch}` in your \
             checkout. Then answer, and the task goes on."
        ))))
    }

    async fn declares_submodule(&self, commit: &str, path: &str) -> Result<bool, Obstacle> {
        let file = format!("--blob={commit}:.gitmodules");
        let find =
            ["config", &file, "--fixed-value", "--get-regexp", r"^submodule\..*\.path$", path];
        Ok(self.git().ask(&find).await?.is_some())
    }
}

fn what_is_unfinished(Saved { contents, .. }: &Saved) -> Option<String> {
    if let Some(operation) = contents.unfinished {
        return Some(format!(
            "It was handed in halfway through a {operation}. Finish or abort that, and hand in again."
        ));
    }
    let left = contents.uncommitted_lines();
    (!left.is_empty()).then(|| {
        format!("Changes were left uncommitted. Commit or remove them, and hand in again:\n{left}")
    })
}
