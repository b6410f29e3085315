//! Landing one task: merge in a scratch worktree, check, move the base branch, complete.
//!
//! Nothing is remembered across a crash. Work that the base branch already has is only completed.

use std::{
    fs::File,
    io::{Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    process::Stdio,
    sync::Arc,
};

use tokio::{process::Command, time::timeout};

use super::{
    Run,
    board::Task,
    repository::{Rejection, Repository},
    scheduler::Outcome,
    terminal,
};
use crate::{
    error::Fatal,
    extras::team::{Phase, plain},
    lock,
};

/// With the sentence before it, this fits one of tack's notes.
const OUTPUT_TAIL_BYTES: u64 = 1_500;
/// The shell's exit codes for a program that it cannot execute, and cannot find.
const CANNOT_START: [Option<i32>; 2] = [Some(126), Some(127)];

/// An error means that the task waits, and says why.
pub async fn land(run: Arc<Run>, id: String) -> Result<Outcome, Fatal> {
    // Another run may send it back first, and then keep the lock for as long as its agent works.
    let lock_of_task = tokio::select! {
        lock = run.lock_task(&id) => lock?,
        () = withdrawn(&run, &id) => None,
    };
    let (Some(_lock), Some(_turn)) = (lock_of_task, run.lock("landing").await?) else {
        return Ok(Outcome::Other);
    };
    let task = run.lander.task(&id).await?;
    if !run.may_land(&task) {
        return Ok(Outcome::Other);
    }
    let landed = match (run.check_branch(&task).await, &run.repository) {
        (Err(why), _) => Err(why),
        (Ok(()), Some(repository)) => merge(&run, repository, &task).await,
        (Ok(()), None) => Ok(Some("There was nothing to merge.".into())),
    };
    match landed {
        Ok(None) => Ok(Outcome::Other),
        Ok(Some(text)) => {
            run.lander.record_landing(&task, "landed", &text).await.map(|()| Outcome::Landed)
        }
        Err(why) => {
            run.lander.record_landing(&task, "waiting", &why.to_string()).await.and(Err(why))
        }
    }
}

/// Ends when the task may no longer land.
async fn withdrawn(run: &Run, id: &str) {
    let mut updates = run.open_tasks.subscribe();
    let _ =
        updates.wait_for(|all| !all.iter().any(|task| task.id == id && run.may_land(task))).await;
}

/// What to record, once the base branch has the work. `None` if it went back, or may no longer land.
async fn merge(run: &Run, repository: &Repository, task: &Task) -> Result<Option<String>, Fatal> {
    let Some(commit) = run.commit_handed_in(task).await? else { return Ok(None) };
    // This repeats only when the person has committed meanwhile.
    while !repository.has_landed(&commit).await {
        let tip = repository.base_tip().await?;
        let parents = [tip.clone(), commit.clone()];
        let mut merged = lock(&run.checked).get(&parents).cloned().map(Ok);
        if merged.is_none() {
            let scratch = repository.checkout(task, "landing", &tip).await?;
            merged = Some(match repository.merge(task, &scratch, &commit).await? {
                Ok(merge) => check(run, task, &scratch).await?.and(Ok(merge)),
                conflict => conflict,
            });
        }

        // A check can take long, and the decision to land must still stand.
        let now = run.lander.task(&task.id).await?;
        let hand_in = |task: &Task| task.hand_in().map(|entry| entry.id);
        let stands = run.may_land(&now) && hand_in(&now) == hand_in(task) && !run.must_not_start();
        let merge = match merged.filter(|_| stands) {
            None => return Ok(None),
            Some(Ok(merge)) => merge,
            Some(Err(Rejection(why))) => {
                return run.lander.record_landing(task, "failed", &why).await.map(|()| None);
            }
        };
        lock(&run.checked).insert(parents, merge.clone());
        if repository.base_tip().await? == tip
            && let Err(refusal) = repository.move_base(&merge).await
            && repository.base_tip().await? == tip
        {
            return Err(format!("{} cannot be moved. {refusal}", repository.base).into());
        }
    }
    Ok(Some(format!("{} has commit {commit:.12}.", repository.base)))
}

async fn check(run: &Run, task: &Task, scratch: &Path) -> Result<Result<(), Rejection>, Fatal> {
    let Some(script) = &run.flags.check else { return Ok(Ok(())) };
    let [shell, flag] = if cfg!(windows) { ["cmd", "/C"] } else { ["sh", "-c"] };
    let mut command = Command::new(shell);
    command.args([flag, script]).current_dir(scratch).stdin(Stdio::null());
    let path = run.folder.log(task, "check");
    if task.landing_waits.is_none() {
        terminal::line(&task.id, "the check starts");
    }
    let interrupt =
        run.stop.run_until_cancelled(timeout(run.flags.task_timeout, withdrawn(run, &task.id)));
    let ending = match run.tags(&task.id).run(command, File::create(&path)?, interrupt).await? {
        Some(status) if status.success() => return Ok(Ok(())),
        // Most likely a slip in --check, for which no author should be started again.
        Some(status) if CANNOT_START.contains(&status.code()) => {
            let fault = "the check needs a program that is missing or not executable";
            return Err(format!("{fault}. See {}", path.display()).into());
        }
        Some(status) => format!("failed with {status}"),
        None => "did not end in time".into(),
    };
    let (mut log, mut tail) = (File::open(&path)?, Vec::new());
    log.seek(SeekFrom::Start(log.metadata()?.len().saturating_sub(OUTPUT_TAIL_BYTES)))?;
    log.read_to_end(&mut tail)?;
    let (log, tail) = (path.display(), plain(&String::from_utf8_lossy(&tail)));
    Ok(Err(Rejection(format!("After the merge, the check {ending}. The end of {log}:\n{tail}"))))
}

/// Removes the `worktrees` of a task that is closed.
pub async fn clean_up(run: Arc<Run>, id: String, worktrees: PathBuf) -> Result<Outcome, Fatal> {
    let Some(_lock) = run.lock_task(&id).await? else { return Ok(Outcome::Other) };
    let task = run.lander.task(&id).await?;
    if run.folder.worktrees(&task) != worktrees {
        return Err(format!("{} is left from an earlier board", worktrees.display()).into());
    }
    if let Some(repository) = &run.repository
        && matches!(task.state, Phase::Done | Phase::Cancelled)
        && worktrees.exists()
    {
        for branch in repository.clean_up(&task).await? {
            terminal::line(&id, &format!("is closed, and what did not land is on {branch}"));
        }
    }
    Ok(Outcome::Other)
}
