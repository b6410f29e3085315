//! Where `run` keeps its copies, logs and locks. Runs that share a board share this folder.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use super::{git::Purpose, process::Tags};
use crate::extras::team::run_folder::{RUN_FOLDER_NAME, RunFolder};

/// Claude Code refuses to edit any file below a folder with one of these names.
const PROTECTED: [&str; 5] = [".claude", ".git", ".vscode", ".idea", ".husky"];
/// A disk that cannot take this much counts as full.
const PROBE_BYTES: usize = 1 << 20;

#[derive(Clone)]
pub struct Folder {
    /// The part that the team's tools read.
    pub records: RunFolder,
    /// Holds a folder for each task that has refs or copies.
    copies: PathBuf,
}

/// A task's folder. It is there from the task's first ref until its clean-up.
#[derive(Clone)]
pub struct TaskFolder {
    pub id: String,
    /// The task's unique name.
    pub name: String,
    pub has_copy: bool,
}

impl Folder {
    pub fn create(records: RunFolder) -> io::Result<Self> {
        let home = outside_protected(&records.0);
        let folder = Self { copies: home.join("worktrees"), records };
        let Self { records, copies } = &folder;
        for part in [&records.logs(), &records.locks(), &records.runs(), &records.diffs(), copies] {
            fs::create_dir_all(part)?;
        }
        // Logs, diffs and copies can hold secrets. An earlier release let everyone read them.
        keep_to_owner(&records.0)?;
        keep_to_owner(&home)?;
        // The board, and so these folders, may be inside the repository.
        for ignore in [records.0.join(".gitignore"), home.join(".gitignore")] {
            if !fs::read(&ignore).is_ok_and(|text| text == b"*\n") {
                fs::write(ignore, "*\n")?;
            }
        }
        // What a crash has left, or what could not be deleted last time.
        let _ = delete(&folder.trash());
        // An earlier release kept a copy of Gemini CLI's settings here.
        let _ = delete(&records.0.join("homes"));
        Ok(folder)
    }

    pub fn path(&self) -> &Path {
        &self.records.0
    }

    /// The lock that a run holds for as long as it lives. `None` if a run of that name has it.
    pub async fn lock_run(&self, name: &str) -> io::Result<Option<File>> {
        let file = open_lock(&self.records.lock_of_run(name))?;
        // The inbox takes it for a moment, to see whether the run lives.
        for _ in 0..10 {
            if file.try_lock().is_ok() {
                return Ok(Some(file));
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        Ok(None)
    }

    /// A lock that other runs respect too. It ends when the file is closed, also by a crash.
    pub async fn lock(&self, name: &str) -> io::Result<File> {
        let file = open_lock(&self.records.locks().join(name))?;
        tokio::task::spawn_blocking(move || file.lock().map(|()| file)).await?
    }

    /// Waits until no run has a job on the task.
    pub async fn lock_task(&self, id: &str) -> Result<File, super::Obstacle> {
        let lock = self.lock(id).await?;
        // The lock was free, so whatever still runs was left by a run that was killed.
        self.tags().of_task(id).stop_all().await?;
        Ok(lock)
    }

    /// Finds every process that a run on this board has started.
    pub fn tags(&self) -> Tags {
        Tags::of_folder(self.path())
    }

    pub fn log_of(&self, id: &str, writer: &str) -> PathBuf {
        self.records.logs().join(log_name(id, writer))
    }

    pub fn copies_of(&self, task_name: &str) -> PathBuf {
        self.copies.join(task_name)
    }

    /// The objects that all copies borrow.
    pub fn store(&self) -> PathBuf {
        self.copies.with_file_name("store")
    }

    /// The copies that outlast their tasks, since they hold something that could not be saved.
    pub fn kept(&self) -> PathBuf {
        self.copies.with_file_name("kept")
    }

    /// Whether any task has a copy, whole or not, or any copy is kept.
    pub fn has_copies(&self) -> io::Result<bool> {
        let has_folders = |folder: &Path| {
            fs::read_dir(folder).is_ok_and(|all| all.flatten().any(|it| it.path().is_dir()))
        };
        let tasks = by_task_id(&self.copies)?;
        Ok(has_folders(&self.kept()) || tasks.iter().any(|(_, folder)| has_folders(folder)))
    }

    /// A folder for a moment's use, in the same place as the copies.
    pub fn scratch(&self) -> io::Result<tempfile::TempDir> {
        tempfile::tempdir_in(self.copies.with_file_name(""))
    }

    /// Removes a folder, if it is there. It is moved to the trash first, so it is never half there,
    /// and so that a file which cannot be deleted, such as one of Docker's, holds nothing up.
    pub async fn discard(&self, path: &Path) -> io::Result<()> {
        if !path.exists() {
            return Ok(());
        }
        fs::create_dir_all(self.trash())?;
        let moved = tempfile::Builder::new().make_in(self.trash(), |to| fs::rename(path, to))?;
        let (_, moved) = moved.keep()?;
        let _ = tokio::task::spawn_blocking(move || delete(&moved)).await?;
        Ok(())
    }

    fn trash(&self) -> PathBuf {
        self.copies.with_file_name("trash")
    }

    /// The record that a landing is writing the person's files.
    pub fn files_in_motion(&self) -> PathBuf {
        self.path().join("landing.json")
    }

    pub fn task_folders(&self) -> io::Result<Vec<TaskFolder>> {
        let folder = |(id, path): (String, PathBuf)| TaskFolder {
            id,
            name: path.file_name().unwrap_or_default().to_string_lossy().into(),
            has_copy: Purpose::ALL.iter().any(|purpose| path.join(purpose.folder_name()).exists()),
        };
        Ok(by_task_id(&self.copies)?.into_iter().map(folder).collect())
    }

    /// Where an earlier release had each task's worktrees, by the task's id.
    pub fn former_worktrees(&self) -> io::Result<Vec<(String, PathBuf)>> {
        by_task_id(&self.path().join("worktrees"))
    }

    /// Whether a file can no longer be written here, in `also`, or in the temporary folder.
    pub fn is_disk_full(&self, also: Option<&Path>) -> bool {
        let temporary = std::env::temp_dir();
        let is_full = |folder: &Path| {
            let written = tempfile::tempfile_in(folder)
                .and_then(|mut it| it.write_all(&vec![1; PROBE_BYTES]));
            let kind = written.err().map(|error| error.kind());
            matches!(kind, Some(io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded))
        };
        [self.copies.as_path(), &temporary].into_iter().chain(also).any(is_full)
    }
}

pub fn log_name(id: &str, writer: &str) -> String {
    format!("{id}-{writer}.log")
}

/// `folder` itself, or if it is below a protected folder, a place beside that one.
fn outside_protected(folder: &Path) -> PathBuf {
    let is_protected = |path: &&Path| PROTECTED.iter().any(|name| path.ends_with(name));
    let outermost = folder.ancestors().filter(is_protected).last();
    let Some(parent) = outermost.and_then(Path::parent) else { return folder.into() };
    // The same path with no leading dots, which no other board's can be.
    let below = folder.strip_prefix(parent).unwrap_or(folder).iter();
    let below: Vec<_> = below.map(|part| part.to_string_lossy().replacen('.', "_", 1)).collect();
    parent.join(RUN_FOLDER_NAME).join(below.join("-"))
}

fn by_task_id(folder: &Path) -> io::Result<Vec<(String, PathBuf)>> {
    let mut found = Vec::new();
    if folder.exists() {
        for entry in fs::read_dir(folder)?.flatten() {
            if let Some((id, _)) = entry.file_name().to_string_lossy().rsplit_once('-') {
                found.push((id.into(), entry.path()));
            }
        }
    }
    Ok(found)
}

/// Some tools, such as Go, leave folders that are read-only.
fn delete(folder: &Path) -> io::Result<()> {
    fs::remove_dir_all(folder).or_else(|_| {
        make_writable(folder)?;
        fs::remove_dir_all(folder)
    })
}

fn make_writable(folder: &Path) -> io::Result<()> {
    keep_to_owner(folder)?;
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            make_writable(&entry.path())?;
        }
    }
    Ok(())
}

/// Its owner can do everything in the folder, and others nothing.
fn keep_to_owner(folder: &Path) -> io::Result<()> {
    #[cfg(unix)]
    fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    #[cfg(not(unix))]
    let _ = folder;
    Ok(())
}

fn open_lock(path: &Path) -> io::Result<File> {
    File::options().read(true).append(true).create(true).open(path)
}
