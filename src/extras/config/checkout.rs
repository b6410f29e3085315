//! The git checkout that is being configured, and its list of files that stay out of commits.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use crate::paths::{common_git_dir, resolved};

pub struct Checkout {
    pub top: PathBuf,
    /// The `.git` folder that all worktrees of the repository share.
    pub git_dir: PathBuf,
}

impl Checkout {
    /// An error says why `dir` is not the top of a project's checkout, and what to do about that.
    pub fn at(dir: &Path) -> Result<Self, String> {
        let dir = resolved(dir);
        let checkout = |top: &Path| Some(Self { top: top.into(), git_dir: common_git_dir(top)? });
        // A home that is kept in git holds every project, and is none itself.
        let home = std::env::home_dir().map(|home| resolved(&home)).unwrap_or_default();
        match dir.ancestors().find_map(checkout).filter(|found| !home.starts_with(&found.top)) {
            Some(found) if found.top == dir => Ok(found),
            Some(Self { top, .. }) => {
                Err(format!("this is not the top of the checkout. Do this in {}", top.display()))
            }
            None => Err(format!(
                "{} is no project's git checkout. Run `git init` in the project",
                dir.display()
            )),
        }
    }

    /// Lists a file in `.git/info/exclude`. `name` is relative to the top, and has no wildcard.
    pub fn exclude(&self, name: &str) -> Result<(), String> {
        let list = self.git_dir.join("info").join("exclude");
        add_line(&list, &format!("/{name}"))
            .map_err(|error| format!("cannot write {}: {error}", list.display()))
    }
}

/// For a project's file in the current directory. False if git may still commit it.
pub fn keep_out_of_commits(file: &Path) -> bool {
    let checkout = Checkout::at(Path::new(".")).ok().filter(|_| file.is_relative());
    checkout.is_some_and(|checkout| checkout.exclude(&file.to_string_lossy()).is_ok())
}

/// Only appends, since the user's own lines may be in any encoding.
fn add_line(file: &Path, line: &str) -> io::Result<()> {
    let old = fs::read(file).unwrap_or_default();
    if String::from_utf8_lossy(&old).lines().any(|old| old == line) {
        return Ok(());
    }
    let line_break = if old.is_empty() || old.ends_with(b"\n") { "" } else { "\n" };
    fs::create_dir_all(file.with_file_name(""))?;
    writeln!(File::options().append(true).create(true).open(file)?, "{line_break}{line}")
}
