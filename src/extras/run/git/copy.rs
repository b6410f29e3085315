//! A copy: a repository of its own for one worker, reviewer or check.
//!
//! It borrows its objects from the store, so it costs no more than a linked worktree, and depends on
//! nothing that the person can change. It is built under another name and then renamed, and renamed
//! again before it is removed, so it is never half there.

use std::{
    collections::BTreeSet,
    fs, io,
    path::{Path, PathBuf},
};

use super::{
    Repository,
    command::Git,
    persons_refs::{GIVEN_REFS, PersonsRefs, write_loose},
    untrusted::{self, Untrusted},
};
use crate::extras::run::{Obstacle, folder::Folder};

/// In `.git`, once the files are checked out.
pub const CHECKOUT_MARK: &str = "tackboard-checked-out";
/// In `.git`, once `--setup` has succeeded.
pub const SET_UP_MARK: &str = "tackboard-set-up";

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Work,
    Review,
    Check,
    /// The base alone, to see whether a failure is the task's.
    Base,
}

pub struct Copy {
    pub(super) git: Git,
    pub(super) files: Untrusted,
    pub(super) purpose: Purpose,
    folder: Folder,
}

/// Where a new copy stands.
pub struct Position<'a> {
    pub commit: &'a str,
    /// The branch that is checked out, in full. With `None`, HEAD is detached.
    pub branch: Option<&'a str>,
    pub refs: &'a PersonsRefs,
}

impl Purpose {
    pub const ALL: [Self; 4] = [Self::Work, Self::Review, Self::Check, Self::Base];

    pub fn folder_name(self) -> &'static str {
        match self {
            Self::Work => "work",
            Self::Review => "review",
            Self::Check => "check",
            Self::Base => "base",
        }
    }
}

impl Copy {
    pub(super) fn at(repository: &Repository, path: &Path, purpose: Purpose) -> Self {
        let our_settings = repository.furniture.settings.clone();
        let files = Untrusted { top: path.into(), our_settings };
        let git = repository.git.in_copy(&files);
        Self { git, files, purpose, folder: repository.folder.clone() }
    }

    /// Replaces whatever is at this copy's place.
    pub(super) async fn make(
        &self,
        repository: &Repository,
        position: &Position<'_>,
    ) -> Result<(), Obstacle> {
        self.remove().await?;
        let partial = Self::at(repository, &self.path().with_extension("partial"), self.purpose);
        partial.remove().await?;
        let built = async {
            partial.init(repository, position).await?;
            let check_out = ["read-tree", "--reset", "-u", "--no-recurse-submodules", "HEAD"];
            partial.git.run(&check_out).await?;
            repository.furniture.bring_hooks(partial.path())?;
            fs::write(partial.git_dir().join(CHECKOUT_MARK), "")?;
            Ok::<_, Obstacle>(fs::rename(partial.path(), self.path())?)
        };
        if let Err(obstacle) = built.await {
            // On a full disk, this makes room again.
            partial.remove().await?;
            return Err(obstacle);
        }
        self.run_post_checkout(repository, position.commit).await;
        Ok(())
    }

    /// Makes `.git`, and checks nothing out.
    pub(super) async fn init(
        &self,
        repository: &Repository,
        position: &Position<'_>,
    ) -> Result<(), Obstacle> {
        let git_dir = self.git_dir();
        for folder in ["objects/info", "objects/pack", "refs/heads", "refs/tags"] {
            fs::create_dir_all(git_dir.join(folder))?;
        }
        self.borrow_from_store(repository).await?;
        self.files.write(&git_dir.join("config"), self.files.our_settings.as_bytes())?;
        repository.furniture.bring(self.path(), &repository.subfolder)?;
        position.refs.write(&git_dir)?;
        match position.branch {
            Some(branch) => {
                write_loose(&git_dir, branch, position.commit)?;
                write_loose(&git_dir, "HEAD", &format!("ref: {branch}"))?;
            }
            None => write_loose(&git_dir, "HEAD", position.commit)?,
        }
        Ok(())
    }

    /// As after `git worktree add`, it is the person's own hook that runs, and not one that a task
    /// has committed. It may need files that are not committed, and fail.
    async fn run_post_checkout(&self, repository: &Repository, commit: &str) {
        let hooks = &repository.furniture.hooks;
        if !hooks.join("post-checkout").exists() {
            return;
        }
        // Nobody has been in the copy yet, and the hook must find git as an agent would.
        let mut git = repository.git.at(self.path());
        git.tags = git.tags.confined_to(self.path());
        let place = format!("core.hooksPath={}", hooks.display());
        let nothing = "0".repeat(commit.len());
        let hook = ["-c", &place, "hook", "run", "post-checkout", "--", &nothing, commit, "1"];
        let _ = git.run(&hook).await;
    }

    /// Readies a copy in which an agent has been for our own commands. Nothing may still run in it.
    pub(super) async fn reopen(&self, repository: &Repository) -> Result<(), Obstacle> {
        let git_dir = self.files.git_dir_of(self.path())?;
        for lock in ["index.lock", "HEAD.lock"] {
            // Left by a git that was killed with its agent.
            let _ = fs::remove_file(git_dir.join(lock));
        }
        self.borrow_from_store(repository).await?;
        repository.furniture.bring_filters(&git_dir)?;
        if !git_dir.join(GIVEN_REFS).exists() {
            // An earlier release gave it the person's own settings and large files. The set-up runs
            // again, since what that has added to the settings goes with them.
            self.files.write(&git_dir.join("config"), self.files.our_settings.as_bytes())?;
            let _ = fs::remove_file(git_dir.join(SET_UP_MARK));
            self.files.write(&git_dir.join(GIVEN_REFS), b"")?;
        }
        Ok(())
    }

    /// The store's place is written each time, since the folder may have been moved.
    async fn borrow_from_store(&self, repository: &Repository) -> Result<(), Obstacle> {
        repository.fill_store().await?;
        let objects = self.folder.store().join("objects");
        let alternates = self.git_dir().join("objects/info/alternates");
        if untrusted::read(&alternates).is_none_or(|named| Path::new(&named) != objects) {
            self.files.write(&alternates, objects.as_os_str().as_encoded_bytes())?;
        }
        Ok(())
    }

    /// Tells a shallow copy where the history ends that the person has fetched since it was made.
    pub(super) fn follow_shallow_ends(&self, repository: &Repository) -> io::Result<()> {
        let Ok(theirs) = fs::read_to_string(repository.common_dir.join("shallow")) else {
            return Ok(());
        };
        let file = self.git_dir().join("shallow");
        let ours = untrusted::read(&file).unwrap_or_default();
        let ends: BTreeSet<_> = ours.lines().chain(theirs.lines()).collect();
        let lines: String = ends.iter().map(|commit| format!("{commit}\n")).collect();
        self.files.write(&file, lines.as_bytes())
    }

    pub fn path(&self) -> &Path {
        &self.git.dir
    }

    pub fn git_dir(&self) -> PathBuf {
        self.path().join(".git")
    }

    /// The folder that stands where `run` was started in the person's checkout.
    pub fn working_dir(&self, repository: &Repository) -> PathBuf {
        let inside: PathBuf = self.path().join(&repository.subfolder).components().collect();
        if inside.is_dir() { inside } else { self.path().into() }
    }

    pub async fn remove(&self) -> io::Result<()> {
        self.folder.discard(self.path()).await
    }

    /// Whether the copy is broken, as opposed to slow or short of space.
    pub(super) async fn is_damaged(&self) -> Result<bool, Obstacle> {
        if self.files.git_dir_of(self.path()).is_err() {
            return Ok(true);
        }
        let fsck = ["fsck", "--connectivity-only", "--no-dangling", "--no-reflogs"];
        for test in [&["rev-parse", "--verify", "HEAD^{tree}"][..], &fsck] {
            if self.git.output(self.git.command(test), "").await?.code.is_some_and(|code| code != 0)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The files stay as they are, and only what was staged is forgotten.
    pub(super) async fn rebuild_index(&self) -> Result<(), Obstacle> {
        fs::remove_file(self.files.git_dir_of(self.path())?.join("index"))?;
        self.git.run(&["read-tree", "HEAD"]).await.map(drop)
    }
}
