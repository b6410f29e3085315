//! A copy: a repository of its own for one worker, reviewer or check.
//!
//! It borrows the person's objects, so it costs no more than a linked worktree. But it has its own
//! branches, stash, hooks and settings, so no slip in it can reach the person's. It is built under
//! another name and then renamed, and renamed again before it is removed, so it is never half there.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use super::{Repository, command::Git};
use crate::extras::run::{Obstacle, folder::Folder};

/// Claude Code's allow rules, which are not committed.
const LOCAL_RULES: &str = ".claude/settings.local.json";
/// Left in `.git` once `--setup` has succeeded. It holds what that did to tracked files, as a patch.
const SET_UP_MARK: &str = "tackboard-set-up";
/// What git leaves in `.git` in the middle of an operation.
const UNFINISHED: [(&str, &str); 6] = [
    ("rebase-merge", "rebase"),
    ("rebase-apply", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
    ("sequencer", "cherry-pick"),
];
/// The mode of a submodule's entry in a tree.
pub const SUBMODULE_MODE: &str = "160000";
pub const STASH: &str = "refs/stash";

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
    folder: Folder,
}

/// Where a new copy stands.
pub struct Position<'a> {
    pub commit: &'a str,
    /// The branch that is checked out, in full. With `None`, HEAD is detached.
    pub branch: Option<&'a str>,
    pub base_tip: &'a str,
}

/// What an agent has left in a copy.
pub struct Contents {
    pub head: String,
    /// Each branch and each stash, as its full name and its commit.
    pub refs: Vec<(String, String)>,
    /// A line for each file with changes that are not committed.
    pub uncommitted: String,
    /// The operation, such as a rebase, that was begun and not ended.
    pub unfinished: Option<&'static str>,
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
    pub(super) fn at(repository: &Repository, path: &Path) -> Self {
        Self { git: repository.git.in_copy(path), folder: repository.folder.clone() }
    }

    /// Replaces whatever is at `path`. The caller keeps a ref to each commit of `position`, or the
    /// person's `git gc` could remove what the copy borrows.
    pub(super) async fn make(
        repository: &Repository,
        path: &Path,
        position: &Position<'_>,
    ) -> Result<Self, Obstacle> {
        repository.folder.discard(path).await?;
        let partial = Self::at(repository, &path.with_extension("partial"));
        partial.remove().await?;
        let built = async {
            partial.init(repository, position).await?;
            let check_out = ["read-tree", "--reset", "-u", "--no-recurse-submodules", "HEAD"];
            partial.git.run(&check_out).await?;
            partial.bring_local_rules(repository)?;
            Ok::<_, Obstacle>(fs::rename(partial.path(), path)?)
        };
        if let Err(obstacle) = built.await {
            // On a full disk, this makes room again.
            partial.remove().await?;
            return Err(obstacle);
        }

        // As after `git worktree add`. The hook may need files that are not committed, and fail.
        let copy = Self::at(repository, path);
        if copy.git_dir().join("hooks/post-checkout").exists()
            || repository.settings.get("core.hookspath").is_some()
        {
            let nothing = "0".repeat(position.commit.len());
            let hook = ["hook", "run", "--ignore-missing", "post-checkout", "--"];
            let hook = [&hook[..], &[&nothing, position.commit, "1"]].concat();
            let _ = repository.git.at(path).run(&hook).await;
        }
        Ok(copy)
    }

    /// Makes `.git`, and checks nothing out.
    pub(super) async fn init(
        &self,
        repository: &Repository,
        position: &Position<'_>,
    ) -> Result<(), Obstacle> {
        fs::create_dir_all(self.path())?;
        let format = format!("--object-format={}", repository.object_format);
        let outside = repository.git.at(self.path());
        let mut init = outside.command(&["init", "--quiet", "--template=", &format]);
        // Refs are written below as files, which is quicker than a command for each.
        init.env("GIT_DEFAULT_REF_FORMAT", "files");
        outside.output(init, "").await?.text()?;

        let ours = self.git_dir();
        let theirs = &repository.common_dir;
        let objects = theirs.join("objects");
        fs::write(ours.join("objects/info/alternates"), objects.as_os_str().as_encoded_bytes())?;
        // Hooks are copied and not linked, so that an agent which installs one changes only its own.
        for name in ["shallow", "info/exclude", "info/attributes", "hooks"] {
            copy_tree(&theirs.join(name), &ours.join(name))?;
        }
        append(&ours.join("info/exclude"), &format!("\n**/{LOCAL_RULES}\n"))?;
        // Settings can hold secrets, and only its owner can read a temporary file.
        let mut config = tempfile::NamedTempFile::new_in(&ours)?;
        config.write_all(&fs::read(ours.join("config"))?)?;
        config.write_all(repository.settings.for_copy(theirs).as_bytes())?;
        config.persist(ours.join("config")).map_err(io::Error::from)?;

        let mut refs = self.labels_of_base(repository, position.base_tip).await?;
        refs += &format!("{} {}\n", position.base_tip, repository.base_ref());
        fs::write(ours.join("packed-refs"), refs)?;
        let head = position.branch.map_or(position.commit.into(), |name| format!("ref: {name}"));
        fs::write(ours.join("HEAD"), head + "\n")?;
        // By a command, so that the reflog starts here.
        self.git.run(&["update-ref", "HEAD", position.commit]).await?;
        Ok(())
    }

    /// The tags and remote branches in the base's history, as lines of `packed-refs`. Builds often
    /// take their version from a tag.
    async fn labels_of_base(&self, repository: &Repository, tip: &str) -> Result<String, Obstacle> {
        let format = "--format=%(objecttype) %(objectname) %(refname)";
        let list = ["for-each-ref", format, "--merged", tip, "refs/tags", "refs/remotes"];
        let mut lines = String::new();
        let mut annotations = String::new();
        for line in repository.git.run(&list).await?.lines() {
            let Some((kind, packed)) = line.split_once(' ') else { continue };
            lines += &format!("{packed}\n");
            if let ("tag", Some((object, _))) = (kind, packed.split_once(' ')) {
                annotations += &format!("{object}\n");
            }
        }
        if !annotations.is_empty() {
            // Copied, since no ref of ours keeps them when the person deletes a tag.
            let pack = ["pack-objects", "--quiet", ".git/objects/pack/pack"];
            self.git.run_with(&pack, &annotations).await?;
        }
        Ok(lines)
    }

    fn bring_local_rules(&self, repository: &Repository) -> io::Result<()> {
        let rules = Path::new(&repository.subfolder).join(LOCAL_RULES);
        for file in [&rules, Path::new(LOCAL_RULES)] {
            for checkout in [repository.checkout(), repository.main_checkout()] {
                if !self.path().join(file).exists() {
                    copy_tree(&checkout.join(file), &self.path().join(file))?;
                }
            }
        }
        Ok(())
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

    pub fn is_set_up(&self) -> bool {
        self.git_dir().join(SET_UP_MARK).exists()
    }

    pub async fn mark_set_up(&self) -> Result<(), Obstacle> {
        Ok(fs::write(self.git_dir().join(SET_UP_MARK), self.uncommitted_patch().await?)?)
    }

    /// A set-up often rewrites a tracked file, such as a lock file.
    pub(super) async fn is_as_set_up(&self) -> Result<bool, Obstacle> {
        let by_set_up = fs::read_to_string(self.git_dir().join(SET_UP_MARK)).unwrap_or_default();
        Ok(self.uncommitted_patch().await? == by_set_up)
    }

    async fn uncommitted_patch(&self) -> Result<String, Obstacle> {
        self.git.run(&["diff-index", "--patch", "--full-index", "HEAD", "--"]).await
    }

    pub async fn remove(&self) -> io::Result<()> {
        self.folder.discard(self.path()).await
    }

    /// Nothing may still run in the copy.
    pub(super) async fn contents(&self) -> Result<Contents, Obstacle> {
        for lock in ["index.lock", "HEAD.lock"] {
            // Left by a git that was killed with its agent.
            let _ = fs::remove_file(self.git_dir().join(lock));
        }
        let mut head = None;
        let mut refs = Vec::new();
        for line in self.git.run(&["show-ref", "--head"]).await?.lines() {
            match line.split_once(' ') {
                Some((commit, "HEAD")) => head = Some(commit.to_owned()),
                Some((commit, name)) if name.starts_with("refs/heads/") => {
                    refs.push((name.into(), commit.into()));
                }
                Some((_, STASH)) => {
                    let stashes = self.git.run(&["rev-list", "--walk-reflogs", STASH]).await?;
                    refs.extend(stashes.lines().map(|commit| (STASH.into(), commit.into())));
                }
                _ => {}
            }
        }
        let status =
            ["status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none"];
        let unfinished = UNFINISHED.iter().find(|(file, _)| self.git_dir().join(file).exists());
        Ok(Contents {
            head: head.ok_or("the copy has no HEAD")?,
            refs,
            uncommitted: self.git.run(&status).await?,
            unfinished: unfinished.map(|(_, operation)| *operation),
        })
    }

    /// Whether git itself finds the copy broken, as opposed to slow or short of space.
    pub(super) async fn is_damaged(&self) -> Result<bool, Obstacle> {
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
        fs::remove_file(self.git_dir().join("index"))?;
        self.git.run(&["read-tree", "HEAD"]).await.map(drop)
    }

    /// A commit of the files as they are now, on top of `head`. No branch moves.
    pub(super) async fn snapshot(
        &self,
        head: &str,
        files: Files,
        message: &str,
    ) -> Result<String, Obstacle> {
        self.git.run(&["add", if files == Files::All { "--all" } else { "--update" }]).await?;
        let tree = self.git.run(&["write-tree"]).await?;
        self.git.run_with(&["commit-tree", "--no-gpg-sign", "-p", head, &tree], message).await
    }

    /// Whether a submodule or a nested repository holds work that exists nowhere else: not on its
    /// remote, and not in the person's checkout.
    pub(super) async fn has_lone_submodule_work(
        &self,
        repository: &Repository,
    ) -> Result<bool, Obstacle> {
        for entry in self.git.run(&["ls-files", "--stage", "-z"]).await?.split('\0') {
            let submodule = entry.split_once('\t').filter(|_| entry.starts_with(SUBMODULE_MODE));
            let Some((_, path)) = submodule else { continue };
            let folder = self.path().join(path);
            let is_lone = if folder.join(".git").exists() {
                let tips = ["rev-list", "--max-count=1", "HEAD", "--branches"];
                let list = [&tips[..], &["--not", "--remotes", "--tags"]].concat();
                let newest = self.git.in_copy(&folder).run(&list).await?;
                !newest.is_empty() && !repository.has_submodule_commit(path, &newest).await?
            } else {
                // git takes no notice of files in there. A set-up may have copied the person's.
                fs::read_dir(folder).is_ok_and(|mut files| files.next().is_some())
                    && !repository.checkout().join(path).join(".git").exists()
            };
            if is_lone {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Which files go into a snapshot.
#[derive(PartialEq)]
pub enum Files {
    All,
    Tracked,
}

impl Contents {
    pub fn commit_of(&self, name: &str) -> Option<&str> {
        self.refs.iter().find(|(own, _)| own == name).map(|(_, commit)| commit.as_str())
    }

    pub fn has_changed_tracked_files(&self) -> bool {
        self.uncommitted.lines().any(|line| !line.starts_with("??"))
    }
}

impl Repository {
    pub(super) async fn has_submodule_commit(
        &self,
        path: &str,
        commit: &str,
    ) -> Result<bool, Obstacle> {
        let folder = self.checkout().join(path);
        Ok(folder.join(".git").exists() && self.git.at(&folder).commit(commit).await?.is_some())
    }
}

/// Copies a file or a folder, if it is there. Links are followed.
pub fn copy_tree(from: &Path, to: &Path) -> io::Result<()> {
    if from.is_dir() {
        for entry in fs::read_dir(from)? {
            let name = entry?.file_name();
            if !name.to_string_lossy().ends_with(".sample") {
                copy_tree(&from.join(&name), &to.join(&name))?;
            }
        }
    } else if from.is_file() {
        fs::create_dir_all(to.with_file_name(""))?;
        fs::copy(from, to)?;
    }
    Ok(())
}

fn append(path: &Path, text: &str) -> io::Result<()> {
    fs::create_dir_all(path.with_file_name(""))?;
    File::options().append(true).create(true).open(path)?.write_all(text.as_bytes())
}
