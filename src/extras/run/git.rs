//! Every git command: a task's branch and worktrees, the commit handed in, and the merge.
//!
//! Each method can be repeated after a crash. Of the board's text, only a task's id and a commit's
//! hex digits reach a command line.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Stdio,
};

use tokio::process::Command;

use super::{board::Task, folder::Folder, process::spawn_detached};
use crate::error::Fatal;

pub struct Repository {
    /// Where the person started `run`.
    start: PathBuf,
    /// That place below the top of a checkout. Agents and checks run in the same place in theirs.
    subfolder: String,
    /// The branch that work starts from and lands on.
    pub base: String,
    folder: Folder,
}

/// Why work goes back to its author.
pub struct Rejection(pub String);

fn branch(task: &Task) -> String {
    format!("tackboard/{}", task.unique_name())
}

impl Repository {
    pub async fn open(start: PathBuf, base: Option<String>, folder: Folder) -> Result<Self, Fatal> {
        let mut repository = Self { start, subfolder: String::new(), base: String::new(), folder };
        let needs = |what: &'static str| move |error| format!("--worktrees needs {what} ({error})");
        let subfolder = repository.git(&["rev-parse", "--show-prefix"]).await;
        repository.subfolder = subfolder.map_err(needs("a git repository"))?;
        repository.base = match base {
            Some(base) => base,
            None => repository.git(&["branch", "--show-current"]).await?,
        };
        let tip = repository.base_tip().await;
        tip.map_err(needs("a local branch with a commit: check one out, or name it with --base"))?;
        let identity = repository.git(&["var", "GIT_COMMITTER_IDENT"]).await;
        identity.map_err(needs("git's user.name and user.email"))?;
        Ok(repository)
    }

    /// The task's own worktree, with whatever an earlier agent left in it.
    pub async fn worktree(&self, task: &Task) -> Result<PathBuf, Fatal> {
        let (path, branch) = (self.folder.worktrees(task).join("work"), branch(task));
        let (name, tip) = (path.to_string_lossy(), self.base_tip().await?);
        if !path.exists() {
            // With --force, git accepts a path that it still lists after someone deleted it.
            let add = ["worktree", "add", "--quiet", "--force", &name];
            if self.commit(&branch).await.is_err() {
                self.git(&[&add[..], &["-b", &branch, &tip]].concat()).await?;
                return Ok(self.inside(path));
            }
            self.git(&[&add[..], &[&branch]].concat()).await?;
        }
        // Prerequisites may have landed since the branch began. A conflict is left to the agent.
        if self.uncommitted(&path).await?.is_empty()
            && self.git_in(&path, &["merge", "--quiet", "--ff", "--no-edit", &tip]).await.is_err()
        {
            let _ = self.git_in(&path, &["merge", "--abort"]).await;
        }
        Ok(self.inside(path))
    }

    /// A new checkout of exactly `commit`, for one `purpose`.
    pub async fn checkout(
        &self,
        task: &Task,
        purpose: &str,
        commit: &str,
    ) -> Result<PathBuf, Fatal> {
        let path = self.folder.worktrees(task).join(purpose);
        self.remove_worktree(&path).await?;
        let name = path.to_string_lossy();
        self.git(&["worktree", "add", "--quiet", "--force", "--detach", &name, commit]).await?;
        Ok(self.inside(path))
    }

    /// The commit that was handed in. The first answer is kept in a ref, so that the reviewer and
    /// the merge get the same commit, whatever happens to the branch.
    pub async fn handed_in(&self, task: &Task) -> Result<Result<String, Rejection>, Fatal> {
        let hand_in = task.hand_in().ok_or("its hand-in is not in its recent history")?;
        let pin = format!("refs/tackboard/{}/{}", task.unique_name(), hand_in.id);
        if let Ok(commit) = self.commit(&pin).await {
            return Ok(Ok(commit));
        }
        let work = self.folder.worktrees(task).join("work");
        let left = if work.exists() { self.uncommitted(&work).await? } else { String::new() };
        if !left.is_empty() {
            let advice = "Commit or remove them, and hand in again";
            return Ok(Err(Rejection(format!("Changes were left uncommitted. {advice}:\n{left}"))));
        }
        let named: Vec<_> = hand_in.commits().collect();
        let commit = if named.is_empty() {
            // The reflog knows where the work stood at that time.
            let then = |name: &str| format!("{name}@{{{}}}", hand_in.at);
            if work.exists() {
                self.git_in(&work, &["rev-parse", "--verify", &then("HEAD")]).await?
            } else if self.commit(&branch(task)).await.is_ok() {
                self.commit(&then(&branch(task))).await?
            } else {
                self.base_tip().await?
            }
        } else {
            // Of several commits, this keeps those that are not part of another.
            match self.git(&[&["merge-base", "--independent"], &named[..]].concat()).await {
                Ok(newest) if !newest.contains('\n') => newest,
                _ => {
                    let named = named.join(", ");
                    return Ok(Err(Rejection(format!(
                        "The hand-in names {named}, which is not one line of commits in this \
                         repository. Hand in again, and name your last commit."
                    ))));
                }
            }
        };
        // `clean_up` is called for the tasks that have this folder.
        fs::create_dir_all(self.folder.worktrees(task))?;
        self.git(&["update-ref", &pin, &commit]).await?;
        Ok(Ok(commit))
    }

    /// Merges `commit` into the scratch `checkout`, and gives the merge commit.
    pub async fn merge(
        &self,
        task: &Task,
        checkout: &Path,
        commit: &str,
    ) -> Result<Result<String, Rejection>, Fatal> {
        let message = self.folder.worktrees(task).join("merge-message");
        fs::write(&message, format!("Merge {}: {}\n", task.id, task.title))?;
        let file = format!("--file={}", message.display());
        let merged = self.git_in(checkout, &["merge", "--no-ff", "--no-edit", &file, commit]).await;
        let Err(error) = merged else {
            return Ok(Ok(self.git_in(checkout, &["rev-parse", "HEAD"]).await?));
        };
        let files = self.git_in(checkout, &["diff", "--name-only", "--diff-filter=U"]).await?;
        if files.is_empty() {
            return Err(error);
        }
        let base = &self.base;
        Ok(Err(Rejection(format!(
            "This conflicts with {base}. Run `git merge {base}`, resolve these files, commit, and \
             hand in again:\n{files}"
        ))))
    }

    /// Only ever a fast-forward, so git refuses if the person has committed meanwhile. It also
    /// refuses to overwrite their files, and to move a branch that they are rebasing.
    pub async fn move_base(&self, to: &str) -> Result<(), Fatal> {
        let name = format!("refs/heads/{}", self.base);
        let checkout = self.git(&["for-each-ref", "--format=%(worktreepath)", &name]).await?;
        let moved = if checkout.is_empty() {
            let refspec = format!("{to}:{name}");
            let only_this = ["--no-write-fetch-head", "--no-recurse-submodules", "--no-prune"];
            self.git(&[&["fetch"], &only_this[..], &[".", &refspec]].concat()).await
        } else {
            let merge =
                ["merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore"];
            self.git_in(checkout.as_ref(), &[&merge[..], &[to]].concat()).await
        };
        moved.map(drop)
    }

    /// Removes a closed task's worktrees. Work that did not land stays on its branch.
    pub async fn clean_up(&self, task: &Task) -> Result<(), Fatal> {
        let (worktrees, branch) = (self.folder.worktrees(task), branch(task));
        let work = worktrees.join("work");
        if work.exists() && !self.uncommitted(&work).await?.is_empty() {
            let message = "--message=Save what was uncommitted when the task was closed";
            self.git_in(&work, &["add", "--all"]).await?;
            self.git_in(&work, &["commit", "--quiet", "--no-verify", message]).await?;
        }
        for purpose in ["work", "review", "landing"] {
            self.remove_worktree(&worktrees.join(purpose)).await?;
        }
        if self.has_landed(&branch).await {
            self.git(&["branch", "--quiet", "--delete", "--force", &branch]).await?;
        }
        let pins = format!("refs/tackboard/{}", task.unique_name());
        for pin in self.git(&["for-each-ref", "--format=%(refname)", &pins]).await?.lines() {
            self.git(&["update-ref", "-d", pin]).await?;
        }
        Ok(fs::remove_dir_all(worktrees)?)
    }

    /// Where git keeps the index and HEAD of one worktree.
    pub async fn git_dir(&self, worktree: &Path) -> Result<String, Fatal> {
        self.git_in(worktree, &["rev-parse", "--absolute-git-dir"]).await
    }

    pub async fn base_tip(&self) -> Result<String, Fatal> {
        self.commit(&format!("refs/heads/{}", self.base)).await
    }

    pub async fn has_landed(&self, commit: &str) -> bool {
        let base = format!("refs/heads/{}", self.base);
        self.git(&["merge-base", "--is-ancestor", commit, &base]).await.is_ok()
    }

    async fn commit(&self, name: &str) -> Result<String, Fatal> {
        self.git(&["rev-parse", "--verify", &format!("{name}^{{commit}}")]).await
    }

    async fn uncommitted(&self, worktree: &Path) -> Result<String, Fatal> {
        self.git_in(worktree, &["status", "--porcelain", "--untracked-files=normal"]).await
    }

    async fn remove_worktree(&self, path: &Path) -> Result<(), Fatal> {
        if path.exists() {
            self.git(&["worktree", "remove", "--force", "--force", &path.to_string_lossy()])
                .await?;
        }
        Ok(())
    }

    fn inside(&self, checkout: PathBuf) -> PathBuf {
        Some(checkout.join(&self.subfolder)).filter(|place| place.is_dir()).unwrap_or(checkout)
    }

    async fn git(&self, args: &[&str]) -> Result<String, Fatal> {
        self.git_in(&self.start, args).await
    }

    async fn git_in(&self, dir: &Path, args: &[&str]) -> Result<String, Fatal> {
        let mut git = Command::new("git");
        git.args(["-c", "core.quotePath=false", "-C"]).arg(dir).args(args);
        // Our folder may be inside the person's checkout, which a broken worktree must not reach.
        git.env("GIT_CEILING_DIRECTORIES", self.folder.path());
        // git holds the lock itself, as its stdin. If `run` is killed, git still finishes its
        // command, and the next run waits for that.
        git.stdin(self.folder.lock("git").await?);
        // A file, because git would die of a pipe that a killed `run` had closed.
        let errors = tempfile::NamedTempFile::new()?;
        git.stdout(Stdio::piped()).stderr(errors.reopen()?);
        let output = Box::into_pin(spawn_detached(git)?.wait_with_output()).await?;
        if output.status.success() {
            return Ok(String::from_utf8_lossy(&output.stdout).trim_end().into());
        }
        let errors = fs::read(errors.path())?;
        Err(format!("git {}: {}", args[0], String::from_utf8_lossy(&errors).trim()).into())
    }
}
