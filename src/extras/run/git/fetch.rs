//! The one way from a copy into the person's repository.
//!
//! `git fetch` would start a git in the copy by itself, outside the sandbox. So one command packs
//! the new objects there, and another unpacks them here.

use std::io::{Read, Seek};

use super::{
    Copy, TaskGit,
    command::range,
    persons_refs::{HEADS, REMOTES},
};
use crate::extras::run::Obstacle;

/// From so many objects on they stay in their pack, as after `git fetch`.
const UNPACK_LIMIT: u32 = 100;

impl TaskGit<'_> {
    /// The copy has just been reopened. The caller goes on to give `commit` a ref, if it is to stay.
    pub(super) async fn fetch(&self, copy: &Copy, commit: &str) -> Result<(), Obstacle> {
        // Only what a ref holds now is sure to be there. The store has more.
        let branches = self.persons_refs.of_kinds(&[HEADS, REMOTES]).map(|(_, tip)| tip);
        let known: Vec<_> = branches.chain(self.own_refs.values().map(String::as_str)).collect();
        if known.contains(&commit) {
            return Ok(());
        }
        self.repository.fetch_large_files(&copy.git_dir()).await?;

        let pack = ["pack-objects", "--revs", "--stdout", "--quiet", "--delta-base-offset"];
        let pack = copy.git.output(copy.git.command(&pack), &range(&[commit], &known)).await?;
        let mut pack = pack.file()?;
        let mut signature_and_version = [0; 8];
        let mut count = [0; 4];
        pack.read_exact(&mut signature_and_version)?;
        pack.read_exact(&mut count)?;
        pack.rewind()?;
        let is_small = u32::from_be_bytes(count) < UNPACK_LIMIT;
        let unpack = if is_small { ["unpack-objects", "-q"] } else { ["index-pack", "--stdin"] };
        self.git().output_from(self.git().command(&unpack), pack).await?.file()?;

        // Such a copy packs a commit without its parents, and this fails if one of them is missing.
        if ["shallow", "info/grafts"].iter().any(|file| copy.git_dir().join(file).exists()) {
            self.git().commits(&["--quiet"], &[commit], &known).await?;
        }
        Ok(())
    }
}
