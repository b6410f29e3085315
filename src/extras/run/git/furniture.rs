//! What a copy gets from the person's repository besides commits: settings, hooks and the like.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Component, Path, PathBuf},
    sync::Arc,
};

use super::{
    command::Git,
    settings::{GitSettings, entry},
};
use crate::extras::run::{Obstacle, folder::Folder};

/// Claude Code's allow rules, which are not committed.
const LOCAL_RULES: &str = ".claude/settings.local.json";
/// What a filter's command may name in `.git`, and a copy has of its own or must not get.
const NOT_FOR_FILTERS: [&str; 13] = [
    "", ".", "..", "config", "index", "info", "hooks", "logs", "refs", "objects", "lfs", "annex",
    "modules",
];

pub struct Furniture {
    /// The text of `.git/config`.
    pub settings: Arc<str>,
    /// The folder from which git runs the person's hooks.
    pub hooks: PathBuf,
    checkout: PathBuf,
    common_dir: PathBuf,
    sparse_patterns: PathBuf,
    /// What `core.hooksPath` has in the checkout and git does not track, as with husky.
    untracked_hooks: Vec<String>,
    /// The names in `.git` that a filter needs.
    of_filters: Vec<String>,
}

impl Furniture {
    pub async fn find(
        git: &Git,
        common_dir: &Path,
        settings: &GitSettings,
        folder: &Folder,
    ) -> Result<Self, Obstacle> {
        let path_of = async |name| {
            let path = git.run(&["rev-parse", "--path-format=absolute", "--git-path", name]).await;
            path.map(PathBuf::from)
        };
        let hooks = path_of("hooks").await?;
        let mut text = settings.for_copies(git, folder.scratch()?.path()).await?;
        let mut untracked_hooks = String::new();
        let named = settings.get("core.hookspath").filter(|it| !it.starts_with('~'));
        if let Some(named) = named.filter(|named| Path::new(named).is_relative()) {
            let is_in_checkout = hooks.starts_with(&git.dir) && !hooks.starts_with(common_dir);
            if is_in_checkout && hooks != git.dir {
                let list = ["--literal-pathspecs", "ls-files", "--others", "-z", "--", named];
                untracked_hooks = git.run(&list).await?;
            } else {
                text += &entry("core.hooksPath", &hooks.to_string_lossy());
            }
        }
        let is_needed = |name: &&str| {
            !NOT_FOR_FILTERS.contains(name) && *name != "HEAD" && common_dir.join(name).exists()
        };
        let of_filters = settings.words_of_drivers().into_iter().filter(is_needed);
        Ok(Self {
            settings: text.into(),
            hooks,
            checkout: git.dir.clone(),
            common_dir: common_dir.into(),
            sparse_patterns: path_of("info/sparse-checkout").await?,
            untracked_hooks: untracked_hooks.split_terminator('\0').map(Into::into).collect(),
            of_filters: of_filters.map(Into::into).collect(),
        })
    }

    /// For a new copy at `top`, before its files are checked out, which may replace some of these.
    /// `subfolder` is where in the checkout `run` was started.
    pub fn bring(&self, top: &Path, subfolder: &str) -> io::Result<()> {
        let git_dir = top.join(".git");
        for name in ["shallow", "info/exclude", "info/attributes"] {
            copy_tree(&self.common_dir.join(name), &git_dir.join(name))?;
        }
        copy_tree(&self.sparse_patterns, &git_dir.join("info/sparse-checkout"))?;
        self.bring_filters(&git_dir)?;

        let mut excluded = format!("\n**/{LOCAL_RULES}\n");
        for hook in &self.untracked_hooks {
            self.bring_hook(&self.checkout.join(hook), Path::new(hook), top)?;
            excluded += &format!("/{}\n", as_pattern(hook));
        }
        fs::create_dir_all(git_dir.join("info"))?;
        let exclude = File::options().append(true).create(true).open(git_dir.join("info/exclude"));
        exclude?.write_all(excluded.as_bytes())?;

        let main_checkout = self.common_dir.parent().unwrap_or(&self.checkout);
        for rules in [LOCAL_RULES.into(), Path::new(subfolder).join(LOCAL_RULES)] {
            // The person may be in a linked worktree, whose own rules come first.
            for checkout in [main_checkout, &self.checkout] {
                copy_tree(&checkout.join(&rules), &top.join(&rules))?;
            }
        }
        Ok(())
    }

    /// Replaces what an agent may have made of them, since our own git runs the filters too.
    pub fn bring_filters(&self, git_dir: &Path) -> io::Result<()> {
        for name in &self.of_filters {
            let place = git_dir.join(name);
            if place.symlink_metadata().is_ok() {
                fs::remove_file(&place).or_else(|_| fs::remove_dir_all(&place))?;
            }
            copy_tree(&self.common_dir.join(name), &place)?;
        }
        Ok(())
    }

    /// For a new copy at `top`, once its files are checked out.
    pub fn bring_hooks(&self, top: &Path) -> io::Result<()> {
        self.bring_hook(&self.common_dir.join("hooks"), Path::new(".git/hooks"), top)
    }

    /// Hooks are copied, so that an agent which installs one changes only its own. But one that is
    /// a link often finds its other files by where the link leads.
    fn bring_hook(&self, from: &Path, in_copy: &Path, top: &Path) -> io::Result<()> {
        let to = top.join(in_copy);
        fs::create_dir_all(to.with_file_name(""))?;
        let target = from.canonicalize().ok().filter(|_| from.is_symlink());
        let in_checkout = target.as_ref().and_then(|it| it.strip_prefix(&self.checkout).ok());
        if let Some(tracked) = in_checkout.filter(|path| !path.starts_with(".git"))
            && top.join(tracked).exists()
        {
            let up: PathBuf = in_copy.components().skip(1).map(|_| Component::ParentDir).collect();
            if link(&up.join(tracked), &to).is_ok() {
                return Ok(());
            }
        }
        if from.is_dir() {
            for entry in fs::read_dir(from)? {
                let name = entry?.file_name();
                if !name.to_string_lossy().ends_with(".sample") {
                    self.bring_hook(&from.join(&name), &in_copy.join(&name), top)?;
                }
            }
            return Ok(());
        }
        // Hooks have no extension, and the files that they read do.
        if target.is_some() && from.extension().is_none() && from.is_file() {
            let hook = shell_words::quote(&from.to_string_lossy()).into_owned();
            fs::write(&to, format!("#!/bin/sh\nexec {hook} \"$@\"\n"))?;
            return fs::set_permissions(&to, from.metadata()?.permissions());
        }
        copy_tree(from, &to)
    }
}

#[cfg(unix)]
fn link(target: &Path, place: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, place)
}

#[cfg(not(unix))]
fn link(_target: &Path, _place: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// A pattern of `.gitignore` that matches only this path.
fn as_pattern(path: &str) -> String {
    let mut pattern = String::new();
    for c in path.chars() {
        if r"\*?[ ".contains(c) {
            pattern.push('\\');
        }
        pattern.push(c);
    }
    pattern
}

/// Copies a file or a folder, if it is there. Links are followed.
pub fn copy_tree(from: &Path, to: &Path) -> io::Result<()> {
    if from.is_dir() {
        for entry in fs::read_dir(from)? {
            let name = entry?.file_name();
            copy_tree(&from.join(&name), &to.join(&name))?;
        }
    } else if from.is_file() {
        fs::create_dir_all(to.with_file_name(""))?;
        // The earlier file may be read-only.
        let _ = fs::remove_file(to);
        fs::copy(from, to)?;
    }
    Ok(())
}
