//! Taking over the tasks of the release that used linked worktrees.
//!
//! It kept a task's base in `.git/config`, as `branch.NAME.tackboardBase` and `tackboardBaseTip`.
//! Its worktrees become copies where they stand, with every file, and with what was staged.

use std::{fs, path::Path};

use super::{
    Copy, Purpose, Repository, copy::Position, furniture::copy_tree, repository::BRANCHES,
};
use crate::extras::run::Obstacle;

/// What makes a worktree's own folder in `.git/worktrees` a link to the person's repository.
const LINK_FILES: [&str; 4] = ["HEAD", "commondir", "gitdir", "config.worktree"];

pub async fn linked_worktrees(repository: &Repository) -> Result<(), Obstacle> {
    let _lock = repository.folder.lock("upgrade").await?;
    bases_to_refs(repository).await?;
    for (id, folder) in repository.folder.former_worktrees()? {
        let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let is_linked = |purpose: &str| folder.join(purpose).join(".git").is_file();
        if ["work", "review", "landing"].into_iter().any(is_linked) || folder.join("ready").exists()
        {
            let _task = repository.folder.lock_task(&id).await?;
            for purpose in ["review", "landing"] {
                unlink(&folder.join(purpose))?;
                repository.folder.discard(&folder.join(purpose)).await?;
            }
            to_copy(repository, &name, &folder).await?;
        }
        let place = repository.folder.copies_of(&name);
        if !place.exists() {
            fs::rename(folder, place)?;
        }
    }
    Ok(())
}

async fn bases_to_refs(repository: &Repository) -> Result<(), Obstacle> {
    let start = format!("branch.{BRANCHES}/");
    for setting in repository.settings.all() {
        let name =
            setting.key.strip_prefix(&start).and_then(|it| it.strip_suffix(".tackboardbase"));
        let Some(name) = name else { continue };
        let mut task = repository.task(name).await?;
        let tip = repository.settings.get(&format!("{start}{name}.tackboardbasetip"));
        // No ref kept that commit, so it may be gone.
        let tip = repository.git.commit(tip.unwrap_or_default()).await?;
        let tip = tip.unwrap_or(task.base_tip.clone());
        if task.began_on().is_none() {
            task.set(&[(format!("base/{}", setting.value), &tip)]).await?;
        }
        // Another run may have been quicker.
        let _ =
            repository.git.run(&["config", "--remove-section", &format!("{start}{name}")]).await;
    }
    Ok(())
}

/// The new `.git` is built in `ready` first, so that a crash at any step loses nothing.
async fn to_copy(repository: &Repository, name: &str, folder: &Path) -> Result<(), Obstacle> {
    let work = folder.join("work");
    let ready = folder.join("ready");
    if !ready.exists() {
        let Some(own_folder) = own_folder(&work) else { return Ok(()) };
        // git keeps this file until the first checkout is whole.
        let was_cut_short =
            own_folder.join("locked").exists() && !own_folder.join("index").exists();
        let head = repository.git.at(&work).commit("HEAD").await.ok().flatten();
        let Some(head) = head.filter(|_| !was_cut_short) else {
            unlink(&work)?;
            return Ok(fs::rename(&work, folder.join("damaged"))?);
        };
        let task = repository.task(name).await?;
        let commit = task.work().unwrap_or(&head);
        let partial = Copy::at(repository, &folder.join("ready.partial"), Purpose::Work);
        partial.remove().await?;
        let branch = task.branch_ref();
        let position = Position { commit, branch: Some(&branch), refs: &task.persons_refs };
        partial.init(repository, &position).await?;
        repository.furniture.bring_hooks(partial.path())?;
        // The agent may have checked out one of the person's branches.
        if fs::read_to_string(own_folder.join("HEAD"))?.trim() != format!("ref: {branch}") {
            fs::write(partial.git_dir().join("HEAD"), format!("{head}\n"))?;
        }
        for entry in fs::read_dir(&own_folder)?.flatten() {
            if !LINK_FILES.iter().any(|link| entry.file_name() == *link) {
                copy_tree(&entry.path(), &partial.git_dir().join(entry.file_name()))?;
            }
        }
        fs::rename(partial.path(), &ready)?;
    }
    if ready.join(".git").exists() {
        unlink(&work)?;
        fs::rename(ready.join(".git"), work.join(".git"))?;
    }
    Ok(fs::remove_dir(ready)?)
}

/// A linked worktree's folder in the person's `.git/worktrees`.
fn own_folder(worktree: &Path) -> Option<std::path::PathBuf> {
    let link = fs::read_to_string(worktree.join(".git")).ok()?;
    Some(worktree.join(link.strip_prefix("gitdir:")?.trim()))
}

/// Has the person's repository forget a linked worktree, and leaves its files.
fn unlink(worktree: &Path) -> std::io::Result<()> {
    let Some(own_folder) = own_folder(worktree) else { return Ok(()) };
    if own_folder.join("modules").exists() {
        // Its submodules live in there. Without this file, git no longer lists the worktree.
        fs::write(own_folder.join("locked"), "It holds submodules of a tackboard-mcp task.")?;
        let _ = fs::remove_file(own_folder.join("gitdir"));
    } else if own_folder.join("commondir").exists() {
        fs::remove_dir_all(own_folder)?;
    }
    fs::remove_file(worktree.join(".git"))
}
