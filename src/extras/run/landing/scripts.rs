//! `--setup` and `--check`: the person's own commands, in a copy.
//!
//! When one fails on a task's code, it is also tried on the base alone, which tells whose fault it is.

use std::{
    process::Stdio,
    time::{Duration, Instant},
};

use sha2::{Digest, Sha256};
use tokio::{
    process::Command,
    sync::{Mutex, Semaphore},
};

use crate::extras::run::{
    Obstacle, Run, RunFlags,
    git::{Copy, Purpose, TaskGit},
    process::{
        Ending, TimeLimits,
        log::{Recorded, Recorder},
    },
};
use crate::extras::{hex, team::CheckResult};

/// The shell's exit codes for a program that it cannot execute, and cannot find.
const CANNOT_START: [i32; 2] = [126, 127];
/// Tasks that fail at about the same time share one try of a base that is red.
const RED_BASE_HOLDS_FOR: Duration = Duration::from_secs(2);

pub struct Scripts {
    /// Tells these commands from others, so that a pass of another check does not count.
    pub id: String,
    /// The last try of the base's tip that failed, and when it ended.
    red_base: Mutex<Option<(String, Instant, Fault)>>,
    /// For all checks: early ones, those at landing and those of the base. Tests may share a port.
    turns: Semaphore,
}

/// How making a copy, setting it up or checking it went wrong.
#[derive(Clone)]
pub struct Fault {
    pub step: Step,
    /// Such as "the check failed with exit status: 1".
    pub what: String,
    /// The end of its output, and where the rest is.
    pub quoted: String,
    pub last_line: Option<String>,
    pub log: Option<std::path::PathBuf>,
    /// The shell found no such program, which may be a slip in the flag.
    pub cannot_start: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    Copy,
    SetUp,
    Check,
}

pub enum Trial<T> {
    Passed(T),
    Failed(Fault),
    /// It was no longer wanted.
    Stopped,
}

/// Runs the scripts for one job on one task.
pub struct ScriptRunner<'a> {
    pub run: &'a Run,
    pub id: &'a str,
    /// The name of the log's writer.
    pub writer: &'a str,
    /// Whether the job still has a purpose, given the task's state.
    pub is_wanted: &'a dyn Fn(&crate::extras::team::State) -> bool,
}

impl Scripts {
    pub fn new(flags: &RunFlags) -> Self {
        let hash = Sha256::digest(format!("{:?}", [&flags.setup, &flags.check]));
        Self {
            id: hex(&hash[..4]),
            red_base: Mutex::default(),
            turns: Semaphore::new(flags.reviewers.max(1).into()),
        }
    }
}

impl Fault {
    /// For an obstacle to making a copy. A full disk stays an obstacle.
    pub fn of_copy(obstacle: Obstacle) -> Result<Self, Obstacle> {
        if obstacle.is_full_disk() {
            return Err(obstacle);
        }
        let quoted = format!("{:.600}", obstacle.to_string());
        let last_line = quoted.lines().next_back().map(Into::into);
        let what = "a copy of the repository cannot be made".into();
        Ok(Self { step: Step::Copy, what, quoted, last_line, log: None, cannot_start: false })
    }
}

impl ScriptRunner<'_> {
    /// Runs `--setup`, unless it has already succeeded in this copy.
    pub async fn set_up(&self, copy: &Copy) -> Result<Trial<()>, Obstacle> {
        if let Some(script) = self.run.flags.setup.as_ref().filter(|_| !copy.is_set_up()) {
            match self.script(Step::SetUp, script, copy).await? {
                Trial::Passed(()) => copy.mark_set_up().await?,
                other => return Ok(other),
            }
        }
        self.run.machine_works.notify_one();
        Ok(Trial::Passed(()))
    }

    /// Sets up a new copy of `commit`, and if `last_step` says so, checks it.
    pub async fn try_commit(
        &self,
        git: &mut TaskGit<'_>,
        purpose: Purpose,
        commit: &str,
        last_step: Step,
    ) -> Result<Trial<CheckResult>, Obstacle> {
        let mut _turn = None;
        if last_step == Step::Check {
            tokio::select! {
                turn = self.run.scripts.turns.acquire() => _turn = Some(turn),
                () = self.run.until_not(self.id, self.is_wanted) => return Ok(Trial::Stopped),
            }
        }
        let copy = match git.new_copy(purpose, commit).await {
            Ok(copy) => copy,
            Err(obstacle) => return Fault::of_copy(obstacle).map(Trial::Failed),
        };
        let trial = async {
            let mut result = CheckResult::Passed;
            // Either can fail by chance, as when a download times out.
            for is_last_try in [false, true] {
                let mut trial = self.set_up(&copy).await?;
                let check = self.run.flags.check.as_ref().filter(|_| last_step == Step::Check);
                if let (Trial::Passed(()), Some(script)) = (&trial, check) {
                    trial = self.script(Step::Check, script, &copy).await?;
                }
                match trial {
                    Trial::Passed(()) => break,
                    Trial::Stopped => return Ok(Trial::Stopped),
                    Trial::Failed(fault) if is_last_try => return Ok(Trial::Failed(fault)),
                    Trial::Failed(fault) if fault.step == Step::Check => {
                        result = CheckResult::Flaky
                    }
                    Trial::Failed(_) => {}
                }
            }
            Ok(Trial::Passed(result))
        };
        let trial: Result<_, Obstacle> = trial.await;
        // Looked at while the copy still takes up its room.
        let is_full = matches!(trial, Ok(Trial::Failed(_))) && self.run.is_disk_full();
        copy.remove().await?;
        if is_full { Err(Obstacle::full_disk()) } else { trial }
    }

    /// Takes the base alone as far as `last_step`.
    pub async fn try_base(
        &self,
        git: &mut TaskGit<'_>,
        last_step: Step,
    ) -> Result<Trial<CheckResult>, Obstacle> {
        let tip = git.base_tip.clone();
        if last_step != Step::Check {
            return self.try_commit(git, Purpose::Base, &tip, last_step).await;
        }
        let asked = Instant::now();
        let mut red_base = self.run.scripts.red_base.lock().await;
        if let Some((red, ended, fault)) = &*red_base
            && *red == tip
            && *ended + RED_BASE_HOLDS_FOR.max(self.run.flags.retry_after) > asked
        {
            return Ok(Trial::Failed(fault.clone()));
        }
        let trial = self.try_commit(git, Purpose::Base, &tip, last_step).await?;
        *red_base = match &trial {
            Trial::Failed(fault) => Some((tip, Instant::now(), fault.clone())),
            _ => None,
        };
        Ok(trial)
    }

    async fn script(&self, step: Step, script: &str, copy: &Copy) -> Result<Trial<()>, Obstacle> {
        let Self { run, id, writer, is_wanted } = self;
        let repository = &run.repository;
        let [shell, flag] = if cfg!(windows) { ["cmd", "/C"] } else { ["sh", "-c"] };
        let directory = copy.working_dir(repository);
        let mut command = Command::new(shell);
        command.args([flag, script]).stdin(Stdio::null());
        command.env("TACKBOARD_RUN_CHECKOUT", repository.checkout());
        command.env("PWD", &directory).current_dir(directory);

        let name = if step == Step::Check { "the check" } else { "the set-up" };
        let heading = format!("{name} starts in {}", copy.path().display());
        let recorder = Recorder::new(run.folder.log_of(id, writer), &heading, None);
        let limits = TimeLimits { total: run.flags.task_timeout, silence: None };
        let (ending, recorded) = run
            .tags(id)
            .confined_to(copy.path())
            .run(command, recorder, limits, run.until_not(id, is_wanted))
            .await?;
        Ok(judge(step, name, ending, &recorded))
    }
}

fn judge(step: Step, name: &str, ending: Ending, recorded: &Recorded) -> Trial<()> {
    let mut cannot_start = false;
    let how = match ending {
        Ending::Stopped => return Trial::Stopped,
        Ending::Exited(status) if status.success() => return Trial::Passed(()),
        Ending::Exited(status)
            if status.code().is_some_and(|code| CANNOT_START.contains(&code)) =>
        {
            cannot_start = true;
            "needs a program that is missing or not executable".into()
        }
        Ending::Exited(status) => format!("failed with {status}"),
        Ending::TimedOut(_) | Ending::Silent(_) => "did not end in time".into(),
    };
    let what = format!("{name} {how}");
    Trial::Failed(Fault {
        step,
        what,
        quoted: recorded.quoted(),
        last_line: recorded.last_line(),
        log: Some(recorded.log.clone()),
        cannot_start,
    })
}
