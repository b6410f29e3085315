//! The one store of objects from which all copies borrow.
//!
//! Its files are hard links to the person's, so it takes no room until they repack. Whatever they
//! prune or rename, it keeps. Git LFS looks beside the objects that a repository borrows, and so
//! finds the large files here too.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

use sha2::{Digest, Sha256};

use super::Repository;
use crate::extras::{hex, run::Obstacle};

/// As far as git itself follows one repository that borrows from another.
const MAX_BORROWING_DEPTH: usize = 5;
/// A `git gc` can move objects while they are being linked. The next pass then finds their pack.
const MAX_PASSES: usize = 5;
/// Of the files in `objects/pack`, those without which an object would be missed.
const PACK_FILES: [&str; 3] = ["pack", "idx", "promisor"];

impl Repository {
    /// Gives the store all that the person's repository has now. A copy's folder must exist first,
    /// or another run could empty the store again.
    pub(super) async fn fill_store(&self) -> Result<(), Obstacle> {
        let _lock = self.folder.lock("store").await?;
        let store = self.folder.store();
        let objects = self.common_dir.join("objects");
        let large_files = self.large_files();
        let fill = move || {
            for source in with_lenders(objects, MAX_BORROWING_DEPTH) {
                link_all(&source, &store.join("objects"))?;
                // A clone that borrows objects also borrows large files.
                link_all(&source.with_file_name("lfs/objects"), &store.join("lfs/objects"))?;
            }
            link_all(&large_files, &store.join("lfs/objects"))
        };
        Ok(tokio::task::spawn_blocking(fill).await??)
    }

    /// So that it does not keep for ever what the person has deleted.
    pub(super) async fn empty_store_if_unused(&self) -> Result<(), Obstacle> {
        let _lock = self.folder.lock("store").await?;
        if !self.folder.has_copies()? {
            self.folder.discard(&self.folder.store()).await?;
        }
        Ok(())
    }

    /// Gives the person the large files that they lack, from a copy's `.git`.
    pub(super) async fn fetch_large_files(&self, git_dir: &Path) -> Result<(), Obstacle> {
        let from = git_dir.join("lfs/objects");
        let to = self.large_files();
        let fetch = move || {
            for file in object_files(&from)?.iter().filter(|file| !to.join(file).exists()) {
                // Copied and not linked, so that no agent can change the person's file afterwards.
                let place = to.join(file);
                let copied = copy_beside(&from.join(file), &place)?;
                if file.ends_with(sha256_of(&copied)?) {
                    copied.persist(place)?;
                }
            }
            io::Result::Ok(())
        };
        Ok(tokio::task::spawn_blocking(fetch).await??)
    }
}

/// `objects`, and the folders from which it borrows.
fn with_lenders(objects: PathBuf, depth: usize) -> Vec<PathBuf> {
    let named = fs::read_to_string(objects.join("info/alternates")).unwrap_or_default();
    let lenders = named.lines().filter(|line| depth > 0 && !line.is_empty());
    let lenders = lenders.flat_map(|line| with_lenders(objects.join(line), depth - 1));
    let mut all: Vec<_> = lenders.collect();
    all.push(objects);
    all
}

fn link_all(from: &Path, to: &Path) -> io::Result<()> {
    for _ in 1..MAX_PASSES {
        match link_new(from, to) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            ended => return ended,
        }
    }
    link_new(from, to)
}

fn link_new(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for file in object_files(from)? {
        let place = to.join(&file);
        if !place.exists() {
            fs::create_dir_all(place.with_file_name(""))?;
            if fs::hard_link(from.join(&file), &place).is_err() {
                copy_beside(&from.join(&file), &place)?.persist(place)?;
            }
        }
    }
    Ok(())
}

/// The files of git's or Git LFS's objects below `folder`. Loose ones are looked for before packs,
/// which is the way that they move.
fn object_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let is_hash = |name: &str| name.bytes().all(|byte| byte.is_ascii_hexdigit());
    let mut entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?.collect::<io::Result<Vec<_>>>()?,
    };
    entries.sort_by_key(|entry| entry.file_name() == "pack");
    let mut files = Vec::new();
    for entry in entries {
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_of_a_pack = name.rsplit_once('.').is_some_and(|(stem, extension)| {
            PACK_FILES.contains(&extension) && !stem.starts_with('.')
        });
        let kind = entry.file_type()?;
        if kind.is_dir() && (name == "pack" || is_hash(&name)) {
            let below = object_files(&entry.path())?;
            files.extend(below.iter().map(|file| Path::new(&name).join(file)));
        } else if kind.is_file() && (is_hash(&name) || is_of_a_pack) {
            files.push(name.into());
        }
    }
    Ok(files)
}

/// A copy of `file` in the folder of `place`, under a name that git ignores.
fn copy_beside(file: &Path, place: &Path) -> io::Result<tempfile::TempPath> {
    let folder = place.with_file_name("");
    fs::create_dir_all(&folder)?;
    let copied = tempfile::Builder::new().prefix("tmp_").tempfile_in(folder)?.into_temp_path();
    fs::copy(file, &copied)?;
    Ok(copied)
}

fn sha256_of(path: &Path) -> io::Result<String> {
    let mut file = File::open(path)?;
    let mut hash = Sha256::new();
    let mut buffer = vec![0; 1 << 16];
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hex(&hash.finalize())),
            length => hash.update(&buffer[..length]),
        }
    }
}
