//! The person's branches, tags and remote branches, as a copy gets them.

use std::{collections::BTreeMap, fs, io, path::Path};

use super::repository::BRANCHES;

pub const HEADS: &str = "refs/heads/";
pub const REMOTES: &str = "refs/remotes/";
pub const TAGS: &str = "refs/tags/";
/// In a copy's `.git`: the refs that it was given, a line of `OBJECT NAME` for each. Copies of the
/// release that borrowed the person's objects have no such file.
pub const GIVEN_REFS: &str = "tackboard-given-refs";

#[derive(Default)]
pub struct PersonsRefs {
    /// By each ref's full name.
    objects: BTreeMap<String, String>,
    /// Such as `origin/HEAD`, each with the ref that it names.
    symbolic: Vec<(String, String)>,
}

impl PersonsRefs {
    /// `target` is empty unless the ref is symbolic. A task's branch is left out, since its work has
    /// not been accepted.
    pub fn add(&mut self, name: &str, object: &str, target: &str) {
        if is_of_a_task(name) {
            return;
        }
        if target.is_empty() {
            self.objects.insert(name.into(), object.into());
        } else {
            self.symbolic.push((name.into(), target.into()));
        }
    }

    pub fn tip_of(&self, branch: &str) -> Option<&str> {
        self.objects.get(&format!("{HEADS}{branch}")).map(String::as_str)
    }

    /// Each ref whose name begins with one of `kinds`, and its object.
    pub fn of_kinds<'a>(&'a self, kinds: &'a [&str]) -> impl Iterator<Item = (&'a str, &'a str)> {
        let all = self.objects.iter().map(|(name, object)| (name.as_str(), object.as_str()));
        all.filter(|(name, _)| kinds.iter().any(|kind| name.starts_with(kind)))
    }

    /// Into the `.git` of a new copy.
    pub fn write(&self, git_dir: &Path) -> io::Result<()> {
        let lines: String =
            self.objects.iter().map(|(name, object)| format!("{object} {name}\n")).collect();
        fs::write(git_dir.join("packed-refs"), &lines)?;
        fs::write(git_dir.join(GIVEN_REFS), &lines)?;
        for (name, target) in &self.symbolic {
            if self.objects.contains_key(target) {
                write_loose(git_dir, name, &format!("ref: {target}"))?;
            }
        }
        Ok(())
    }
}

pub fn write_loose(git_dir: &Path, name: &str, value: &str) -> io::Result<()> {
    let file = git_dir.join(name);
    fs::create_dir_all(file.with_file_name(""))?;
    fs::write(file, format!("{value}\n"))
}

/// Such as `refs/heads/tackboard/T-000001-6b3a91c0`, also where the person has pushed it.
fn is_of_a_task(name: &str) -> bool {
    let id = name.split_once(&format!("/{BRANCHES}/T-")).and_then(|(_, rest)| rest.split_once('-'));
    id.is_some_and(|(number, _)| number.len() >= 6 && number.parse::<u64>().is_ok())
}
