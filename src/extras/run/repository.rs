//! What `run` does with git: a task's branch and worktrees, the commit handed in, and the merge.
//!
//! Each method can be repeated after a crash. Of the board's text, only a task's id and a commit's
//! hex digits reach a command line.

use std::{
    fs,
    path::{Path, PathBuf},
};

use jiff::{SignedDuration, Timestamp};

use super::{
    board::{Entry, Task},
    folder::Folder,
    git::Git,
};
use crate::error::Fatal;

/// The first part of the name of each task's branch.
const BRANCHES: &str = "tackboard";
/// The setting for the base that a branch began on.
const BASE: &str = "tackboardBase";
/// The setting for that base's tip when the branch's last worker started.
const BASE_TIP: &str = "tackboardBaseTip";

pub struct Repository {
    /// At the top of the person's checkout.
    git: Git,
    /// Where below that `run` was started. Agents and checks run in the same place in theirs.
    subfolder: String,
    /// The branch that work starts from and lands on.
    pub base: String,
    folder: Folder,
}

/// Why work goes back to its author.
pub struct Rejection(pub String);

fn branch(task: &Task) -> String {
    format!("{BRANCHES}/{}", task.unique_name())
}

/// A git setting of the task's branch, which git deletes with the branch.
fn setting(task: &Task, key: &str) -> String {
    format!("branch.{}.{key}", branch(task))
}

impl Repository {
    pub async fn open(start: PathBuf, base: Option<String>, folder: Folder) -> Result<Self, Fatal> {
        let needs = |what: &str, error| format!("--worktrees needs {what} ({error})");
        let git = Git { dir: start, folder: folder.clone() };
        let top = git.run(&["rev-parse", "--show-toplevel"]).await;
        let top = top.map_err(|error| needs("a git repository", error))?;
        let subfolder = git.run(&["rev-parse", "--show-prefix"]).await?;
        let base = match base {
            Some(base) => base,
            None => git.run(&["branch", "--show-current"]).await?,
        };
        let repository = Self { git: git.at(top.as_ref()), subfolder, base, folder };
        if repository.base_tip().await.is_err() {
            let base = &repository.base;
            return Err(format!(
                "--worktrees needs a local branch with a commit, and `{base}` is none: check one \
                 out, or name it with --base"
            )
            .into());
        }
        if git.commit(&format!("refs/heads/{BRANCHES}")).await.is_ok() {
            return Err(format!(
                "--worktrees makes branches named {BRANCHES}/…, which git refuses while you have a \
                 branch `{BRANCHES}`. Rename it with `git branch --move {BRANCHES} NAME`"
            )
            .into());
        }
        let identity = git.run(&["var", "GIT_COMMITTER_IDENT"]).await;
        identity.map_err(|error| needs("git's user.name and user.email", error))?;
        Ok(repository)
    }

    /// Refuses a task that began on another base, whose commits it would bring along.
    pub async fn check_base(&self, task: &Task) -> Result<(), Fatal> {
        match self.git.run(&["config", &setting(task, BASE)]).await {
            Ok(began) if began != self.base => {
                Err(format!("its branch began on {began}, so it needs a run with --base {began}")
                    .into())
            }
            _ => Ok(()),
        }
    }

    /// The task's own worktree, with whatever an earlier agent left in it.
    pub async fn worktree(&self, task: &Task) -> Result<PathBuf, Fatal> {
        let (work, branch, tip) = (self.work(task), branch(task), self.base_tip().await?);
        let is_new = !work.dir.exists() && self.git.commit(&branch).await.is_err();
        if is_new {
            self.git.run(&["config", &setting(task, BASE), &self.base]).await?;
            self.git.run(&["config", &setting(task, BASE_TIP), &tip]).await?;
            self.git.add_worktree(&work.dir, &["-b", &branch, &tip]).await?;
        } else if !work.dir.exists() {
            self.git.add_worktree(&work.dir, &[&branch]).await?;
        }
        // Prerequisites may have landed since the branch began. A conflict is left to the agent,
        // and so is a base that was rewritten, which needs a rebase.
        if !is_new && self.removed_from_base(task, &branch).await.is_none() {
            self.git.run(&["config", &setting(task, BASE_TIP), &tip]).await?;
            if work.uncommitted().await?.is_empty()
                && work.run(&["merge", "--quiet", "--ff", "--no-edit", &tip]).await.is_err()
            {
                let _ = work.run(&["merge", "--abort"]).await;
            }
        }
        Ok(self.inside(work.dir))
    }

    /// A new checkout of exactly `commit`, for one `purpose`.
    pub async fn checkout(
        &self,
        task: &Task,
        purpose: &str,
        commit: &str,
    ) -> Result<PathBuf, Fatal> {
        let path = self.folder.worktrees(task).join(purpose);
        self.git.remove_worktree(&path).await?;
        self.git.add_worktree(&path, &["--detach", commit]).await?;
        Ok(self.inside(path))
    }

    /// The commit that was handed in. The first answer is kept in a ref, so that the reviewer and
    /// the merge get the same commit, whatever happens to the branch.
    pub async fn handed_in(&self, task: &Task) -> Result<Result<String, Rejection>, Fatal> {
        let hand_in = task.hand_in().ok_or("its hand-in is not in its recent history")?;
        let pin = format!("refs/tackboard/{}/{}", task.unique_name(), hand_in.id);
        if let Ok(commit) = self.git.commit(&pin).await {
            return Ok(Ok(commit));
        }
        let work = self.work(task);
        let left = if work.dir.exists() { work.uncommitted().await? } else { String::new() };
        if !left.is_empty() {
            let advice = "Commit or remove them, and hand in again";
            return Ok(Err(Rejection(format!("Changes were left uncommitted. {advice}:\n{left}"))));
        }
        let commit = match hand_in.commits().next() {
            None => self.head_at(task, hand_in.at).await?,
            Some(_) => match self.named_commit(task, hand_in).await? {
                Ok(commit) => commit,
                rejection => return Ok(rejection),
            },
        };
        // `clean_up` is called for the tasks that have this folder.
        fs::create_dir_all(self.folder.worktrees(task))?;
        self.git.run(&["update-ref", &pin, &commit]).await?;
        Ok(Ok(commit))
    }

    async fn named_commit(
        &self,
        task: &Task,
        hand_in: &Entry,
    ) -> Result<Result<String, Rejection>, Fatal> {
        let named: Vec<_> = hand_in.commits().collect();
        let reject = |fault: &str| {
            let (named, advice) = (named.join(", "), "Hand in again, and name your last commit");
            Ok(Err(Rejection(format!("The hand-in names {named}, which {fault}. {advice}."))))
        };
        // Of several commits, this keeps those that are not part of another.
        let newest = self.git.run(&[&["merge-base", "--independent"], &named[..]].concat()).await;
        let Some(commit) = newest.ok().filter(|newest| !newest.contains('\n')) else {
            return reject("is not one line of commits in this repository");
        };
        // Times are whole seconds, so a commit in the hand-in's own second may have come after it.
        let head = self.head_at(task, hand_in.at - SignedDuration::from_secs(1)).await?;
        let later = ["rev-list", "--no-merges", &head, "--not", &commit, &self.base_ref()];
        if self.git.is_ancestor(&commit, &head).await && !self.git.run(&later).await?.is_empty() {
            return reject("leaves out later work on its branch");
        }
        Ok(Ok(commit))
    }

    /// Where the task's work stood at `time`, by the reflog.
    async fn head_at(&self, task: &Task, time: Timestamp) -> Result<String, Fatal> {
        let (work, branch) = (self.work(task), branch(task));
        if work.dir.exists() {
            work.commit(&format!("HEAD@{{{time}}}")).await
        } else if self.git.commit(&branch).await.is_ok() {
            self.git.commit(&format!("{branch}@{{{time}}}")).await
        } else {
            self.base_tip().await
        }
    }

    /// The newest commit that `work` got from the base, if the person has since removed it from the
    /// base with a reset, an amend or a rebase.
    async fn removed_from_base(&self, task: &Task, work: &str) -> Option<String> {
        let former_tip = self.git.run(&["config", &setting(task, BASE_TIP)]).await.ok()?;
        let shared = self.git.run(&["merge-base", &former_tip, work]).await.ok()?;
        (!self.has_landed(&shared).await).then_some(shared)
    }

    /// Merges `commit` into the scratch `checkout`, and gives the merge commit.
    pub async fn merge(
        &self,
        task: &Task,
        checkout: &Path,
        commit: &str,
    ) -> Result<Result<String, Rejection>, Fatal> {
        let (base, scratch) = (&self.base, self.git.at(checkout));
        if let Some(removed) = self.removed_from_base(task, commit).await {
            return Ok(Err(Rejection(format!(
                "This would bring back commit {removed:.12}, which was removed from {base}. Run \
                 `git rebase --onto {base} {removed:.12}`, and hand in again."
            ))));
        }
        // Hooks that check a commit's message accept one that begins as git's own does.
        let message = self.folder.worktrees(task).join("merge-message");
        fs::write(&message, format!("Merge branch '{}': {}\n", branch(task), task.title))?;
        let file = format!("--file={}", message.display());
        let Err(error) = scratch.run(&["merge", "--no-ff", "--no-edit", &file, commit]).await
        else {
            return Ok(Ok(scratch.commit("HEAD").await?));
        };
        let files = scratch.run(&["diff", "--name-only", "--diff-filter=U"]).await?;
        if files.is_empty() {
            return Err(error);
        }
        Ok(Err(Rejection(format!(
            "This conflicts with {base}. Run `git merge {base}`, resolve these files, commit, and \
             hand in again:\n{files}"
        ))))
    }

    /// Only ever a fast-forward, so git refuses if the person has committed meanwhile. It also
    /// refuses to overwrite their files, and to move a branch that they are rebasing.
    pub async fn move_base(&self, to: &str) -> Result<(), Fatal> {
        let name = self.base_ref();
        let checkout = self.git.run(&["for-each-ref", "--format=%(worktreepath)", &name]).await?;
        let moved = if checkout.is_empty() {
            let refspec = format!("{to}:{name}");
            let only_this = ["--no-write-fetch-head", "--no-recurse-submodules", "--no-prune"];
            self.git.run(&[&["fetch"], &only_this[..], &[".", &refspec]].concat()).await
        } else {
            let merge =
                ["merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore"];
            self.git.at(checkout.as_ref()).run(&[&merge[..], &[to]].concat()).await
        };
        moved.map(drop)
    }

    /// Removes a closed task's worktrees, and gives the branches that keep work which did not land.
    pub async fn clean_up(&self, task: &Task) -> Result<Vec<String>, Fatal> {
        let (worktrees, work) = (self.folder.worktrees(task), self.work(task));
        let mut branches = vec![branch(task)];
        if work.dir.exists() {
            // The agent may have checked out another branch, even the base, which must not move.
            work.run(&["update-ref", "--no-deref", "HEAD", "HEAD"]).await?;
            if !work.uncommitted().await?.is_empty() {
                let message = "--message=Save what was uncommitted when the task was closed";
                work.run(&["add", "--all"]).await?;
                work.run(&["commit", "--quiet", "--no-verify", message]).await?;
            }
            if !work.is_ancestor(&branches[0], "HEAD").await {
                branches.push(format!("{}-saved", branches[0]));
            }
            let keeper = format!("refs/heads/{}", branches[branches.len() - 1]);
            work.run(&["update-ref", &keeper, "HEAD"]).await?;
        }
        for purpose in ["work", "review", "landing"] {
            self.git.remove_worktree(&worktrees.join(purpose)).await?;
        }
        let mut kept = Vec::new();
        for branch in branches {
            if self.has_landed(&branch).await {
                self.git.run(&["branch", "--quiet", "--delete", "--force", &branch]).await?;
            } else if self.git.commit(&branch).await.is_ok() {
                kept.push(branch);
            }
        }
        let pins = format!("refs/tackboard/{}", task.unique_name());
        for pin in self.git.run(&["for-each-ref", "--format=%(refname)", &pins]).await?.lines() {
            self.git.run(&["update-ref", "-d", pin]).await?;
        }
        fs::remove_dir_all(worktrees)?;
        Ok(kept)
    }

    /// Where git keeps the index and HEAD of one worktree.
    pub async fn git_dir(&self, worktree: &Path) -> Result<String, Fatal> {
        self.git.at(worktree).run(&["rev-parse", "--absolute-git-dir"]).await
    }

    pub async fn base_tip(&self) -> Result<String, Fatal> {
        self.git.commit(&self.base_ref()).await
    }

    pub async fn has_landed(&self, commit: &str) -> bool {
        self.git.is_ancestor(commit, &self.base_ref()).await
    }

    fn base_ref(&self) -> String {
        format!("refs/heads/{}", self.base)
    }

    /// git in the worktree of the task's workers.
    fn work(&self, task: &Task) -> Git {
        self.git.at(&self.folder.worktrees(task).join("work"))
    }

    fn inside(&self, checkout: PathBuf) -> PathBuf {
        Some(checkout.join(&self.subfolder)).filter(|place| place.is_dir()).unwrap_or(checkout)
    }
}
