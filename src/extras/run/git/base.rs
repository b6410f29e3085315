//! Moving the base branch, and with it the files of the checkout that has it.
//!
//! `git merge` would obey settings such as `mergeOptions`, and would move whichever branch is checked
//! out at that moment. So this locks the branch at the expected commit, updates the files, and only
//! then lets the branch move. While the files are being written, a record says so. If that is cut
//! short by a crash or a full disk, the next landing puts them back first.

use std::{
    collections::{HashMap, HashSet},
    fs::{self, File},
    path::{Path, PathBuf},
    process::Stdio,
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Lines},
    process::{ChildStdin, ChildStdout},
    time::timeout,
};

use super::{
    Repository,
    changes::{SUBMODULE_MODE, TreeChange, tree_changes},
    command::Git,
};
use crate::{
    child::Child,
    extras::{
        run::{Obstacle, process},
        team::Change,
    },
};

/// What git leaves in a worktree's own folder while it rewrites or searches the branch named there.
const BUSY_BRANCH: [&str; 3] = ["rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"];
/// How long after its record a move may still have been writing files.
const TIME_TO_WRITE: Duration = Duration::from_mins(1);

#[derive(PartialEq)]
pub enum BaseMove {
    Moved,
    /// The person has committed meanwhile, and nothing was changed.
    Overtaken,
}

/// The record that a checkout's files are on their way from one commit to another.
#[derive(Serialize, Deserialize)]
struct FilesInMotion {
    checkout: PathBuf,
    old: String,
    new: String,
}

/// One step of the base.
pub struct Move<'a> {
    pub old: &'a str,
    pub new: &'a str,
    /// For the reflog.
    pub reason: &'a str,
    /// Whether a checkout had the base a while ago. If that has changed, the move is overtaken.
    pub was_checked_out: bool,
}

impl Repository {
    /// The caller holds the lock on landing.
    pub(super) async fn move_base(&self, step: &Move<'_>) -> Result<BaseMove, Obstacle> {
        let Move { old, new, .. } = *step;
        self.undo_unfinished_move().await?;
        let attempt = self.try_to_move(step).await;
        if attempt == Ok(BaseMove::Moved) {
            // The files and the branch agree again.
            let _ = fs::remove_file(self.folder.files_in_motion());
            return attempt;
        }
        self.undo_unfinished_move().await?;
        // Judged by where the branch is, since a hook can fail a command that did its work.
        let tip = self.base_tip().await?;
        if self.git.is_ancestor(new, &tip).await? {
            return Ok(BaseMove::Moved);
        }
        match attempt {
            Err(why) if tip == old => Err(why.after(&format!("{} cannot be moved.", self.base))),
            _ => Ok(BaseMove::Overtaken),
        }
    }

    async fn try_to_move(&self, step: &Move<'_>) -> Result<BaseMove, Obstacle> {
        let Move { old, new, reason, was_checked_out } = *step;
        if self.is_base_being_rewritten() {
            return Err("You are in the middle of a rebase or a bisect of it.".into());
        }
        let checkout = if was_checked_out { self.checkout_of_base().await? } else { None };
        // From that checkout git also locks its HEAD, so nobody can switch branches there.
        let git = checkout.as_ref().map_or(self.git.clone(), |checkout| self.git.at(checkout));
        let lock = BranchLock::take(&git, &self.base_ref(), old, new, reason).await?;
        let updated = async {
            if self.checkout_of_base().await? != checkout {
                return Ok(BaseMove::Overtaken);
            }
            if checkout.is_some() {
                self.update_files(&git, old, new).await?;
            }
            Ok(BaseMove::Moved)
        };
        let updated = updated.await;
        lock.end(updated == Ok(BaseMove::Moved)).await?;
        updated
    }

    pub(super) async fn checkout_of_base(&self) -> Result<Option<PathBuf>, Obstacle> {
        let listed = self.git.run(&["worktree", "list", "--porcelain", "-z"]).await?;
        let has_base = format!("branch {}", self.base_ref());
        let mut worktrees = listed.split("\0\0").map(|lines| lines.split('\0'));
        let path = worktrees.find(|lines| lines.clone().any(|line| line == has_base));
        let path = path.and_then(|mut lines| lines.next()?.strip_prefix("worktree "));
        Ok(match path.map(Path::new) {
            // Where `.git` is a file that points elsewhere, git lists that place as the checkout.
            Some(path) if path == self.common_dir => Some(self.checkout().into()),
            path => path.filter(|path| path.exists()).map(Into::into),
        })
    }

    /// git then lists no checkout of it, but will move it at the end.
    pub(super) fn is_base_being_rewritten(&self) -> bool {
        let linked =
            fs::read_dir(self.common_dir.join("worktrees")).into_iter().flatten().flatten();
        let folders = linked.map(|entry| entry.path()).chain([self.common_dir.clone()]);
        let files = folders.flat_map(|folder| BUSY_BRANCH.map(|file| folder.join(file)));
        let mut named = files.flat_map(fs::read_to_string);
        named.any(|name| name.trim().trim_start_matches("refs/heads/") == self.base)
    }

    /// Refuses, with nothing changed, if any of the person's changes or files is in the way.
    async fn update_files(&self, git: &Git, old: &str, new: &str) -> Result<(), Obstacle> {
        if git.commit("MERGE_HEAD").await?.is_some() {
            return Err("You are in the middle of a merge.".into());
        }
        // git itself would overwrite a file that it ignores, such as `.env`.
        let changes = tree_changes(git, old, new).await?;
        if let Some(path) = untracked_in_the_way(&git.dir, &changes) {
            return Err(format!("Your own {} would be overwritten.", path.display()).into());
        }
        // Without this, a file that was only touched would count as changed.
        git.ask(&["update-index", "--ignore-submodules", "--refresh"]).await?;
        let update = ["read-tree", "-m", "-u", "--no-recurse-submodules"];
        let dry_run = git.run(&[&update[..], &["--dry-run", old, new]].concat()).await;
        dry_run.map_err(|why| why.after("Your uncommitted changes are in the way."))?;

        let record = FilesInMotion { checkout: git.dir.clone(), old: old.into(), new: new.into() };
        fs::write(self.folder.files_in_motion(), serde_json::to_string(&record)?)?;
        git.run(&[&update[..], &[old, new]].concat()).await.map(drop)
    }

    /// Puts back the files of a move whose branch did not follow.
    pub async fn undo_unfinished_move(&self) -> Result<(), Obstacle> {
        let path = self.folder.files_in_motion();
        let Ok(record) = fs::read(&path) else { return Ok(()) };
        // A record that was itself cut short was followed by nothing.
        if let Ok(FilesInMotion { checkout, old, new }) = serde_json::from_slice(&record)
            && checkout.exists()
            && self.git.at(&checkout).commit("HEAD").await?.as_ref() == Some(&old)
        {
            put_back(&self.git.at(&checkout), &old, &new, &path).await?;
        }
        Ok(fs::remove_file(path)?)
    }
}

/// Whatever the person has edited or staged since the move stays as it is.
async fn put_back(git: &Git, old: &str, new: &str, record: &Path) -> Result<(), Obstacle> {
    let writing_ended = record.metadata()?.modified()? + TIME_TO_WRITE;
    let staged = git.run(&["ls-files", "-z", "--format=%(objectname) %(path)"]).await?;
    let staged = staged.split('\0').filter_map(|entry| entry.split_once(' '));
    let staged: HashMap<_, _> = staged.map(|(object, path)| (path, object)).collect();

    let mut old_entries = String::new();
    let mut missing = String::new();
    for change in tree_changes(git, old, new).await? {
        let TreeChange { path, old_mode, old_object, new_object, .. } = &change;
        let is_staged_by_person = match staged.get(path.as_str()) {
            Some(object) => object != old_object && object != new_object,
            None => change.change == Change::Modified,
        };
        if is_staged_by_person {
            continue;
        }
        let file = git.dir.join(path);
        if is_written_by_us(git, &change, writing_ended).await? {
            fs::remove_file(&file)?;
        }
        old_entries += &format!("{old_mode} {old_object}\t{path}\0");
        if change.change != Change::Added && file.symlink_metadata().is_err() {
            missing += &format!("{path}\0");
        }
    }
    // Writing these can be cut short too.
    File::options().append(true).open(record)?.set_modified(SystemTime::now())?;
    git.run_with(&["update-index", "-z", "--index-info"], &old_entries).await?;
    git.run_with(&["checkout-index", "--index", "-z", "--stdin"], &missing).await.map(drop)
}

/// Whether the file is its new or its old version, or the start of one that was cut short. After
/// `writing_ended`, it is the person who has removed its last lines.
async fn is_written_by_us(
    git: &Git,
    change: &TreeChange,
    writing_ended: SystemTime,
) -> Result<bool, Obstacle> {
    let file = git.dir.join(&change.path);
    let written = match file.read_link() {
        Ok(target) => target.into_os_string().into_encoded_bytes(),
        Err(_) if file.is_file() => fs::read(&file)?,
        Err(_) => return Ok(false),
    };
    let may_be_cut_short = file.symlink_metadata()?.modified()? <= writing_ended;
    for object in [&change.new_object, &change.old_object] {
        let path = format!("--path={}", change.path);
        let whole = git.output(git.command(&["cat-file", "--filters", &path, object]), "").await?;
        if let Ok(whole) = whole.bytes()
            && (whole == written || (may_be_cut_short && whole.starts_with(&written)))
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Something that git does not track, at a path where the move adds a file or needs a folder.
fn untracked_in_the_way(checkout: &Path, changes: &[TreeChange]) -> Option<PathBuf> {
    let deleted = changes.iter().filter(|it| it.change == Change::Deleted);
    let deleted: HashSet<_> = deleted.map(|it| Path::new(&it.path)).collect();
    let replaces_submodule = |it: &TreeChange| {
        it.change == Change::Modified && it.old_mode == SUBMODULE_MODE && it.new_mode != it.old_mode
    };
    for added in changes.iter().filter(|it| it.change == Change::Added || replaces_submodule(it)) {
        let added = Path::new(&added.path);
        for path in added.ancestors() {
            if (path == added || !is_folder(&checkout.join(path)))
                && let Some(untracked) = first_file_not_among(&deleted, checkout, path)
            {
                return Some(untracked);
            }
        }
    }
    None
}

/// Looks at `path` and at all below it.
fn first_file_not_among(known: &HashSet<&Path>, checkout: &Path, path: &Path) -> Option<PathBuf> {
    let place = checkout.join(path);
    if !is_folder(&place) {
        return (place.symlink_metadata().is_ok() && !known.contains(path)).then(|| path.into());
    }
    let Ok(entries) = fs::read_dir(place) else { return Some(path.into()) };
    let mut inside = entries.flatten().map(|entry| path.join(entry.file_name()));
    inside.find_map(|path| first_file_not_among(known, checkout, &path))
}

/// A link to a folder is none.
fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir())
}

/// A `git update-ref` that has locked a branch at its old commit, and waits for our word. If `run`
/// is killed, it reads the end of its input and lets go.
struct BranchLock<'a> {
    git: &'a Git,
    child: Child,
    stdin: ChildStdin,
    replies: Lines<BufReader<ChildStdout>>,
}

impl<'a> BranchLock<'a> {
    async fn take(
        git: &'a Git,
        branch: &str,
        old: &str,
        new: &str,
        reason: &str,
    ) -> Result<Self, Obstacle> {
        let mut command = git.command(&["update-ref", "-m", reason, "--stdin"]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = git.tags.spawn(command)?;
        // Killed, it would leave its locks in the person's repository.
        child.let_live();
        let stdin = child.stdin.take().ok_or("git has no stdin")?;
        let replies = BufReader::new(child.stdout.take().ok_or("git has no stdout")?).lines();
        let mut lock = Self { git, child, stdin, replies };
        lock.send(&format!("start\nupdate {branch} {new} {old}\n"), "prepare").await?;
        Ok(lock)
    }

    async fn end(mut self, moves: bool) -> Result<(), Obstacle> {
        self.send("", if moves { "commit" } else { "abort" }).await?;
        drop(self.stdin);
        self.child.wait().await?;
        Ok(())
    }

    /// Sends `lines` and then `word`, and waits until git confirms that word.
    async fn send(&mut self, lines: &str, word: &str) -> Result<(), Obstacle> {
        let exchange = async {
            // If git has ended, its stderr says why.
            let _ = self.stdin.write_all(format!("{lines}{word}\n").as_bytes()).await;
            while let Some(reply) = self.replies.next_line().await? {
                if reply == format!("{word}: ok") {
                    return Ok(());
                }
            }
            let mut complaint = String::new();
            self.child
                .stderr
                .take()
                .ok_or("git has no stderr")?
                .read_to_string(&mut complaint)
                .await?;
            Err(Obstacle::of_complaint(format!("git update-ref: {}", complaint.trim())))
        };
        let Ok(outcome) = timeout(self.git.deadline, exchange).await else {
            process::stop(self.child.id()).await?;
            return Err(self.git.too_slow("update-ref"));
        };
        outcome
    }
}
