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
    time::sleep,
};

use crate::extras::{
    hex,
    run::{
        Obstacle, Run, RunFlags,
        git::{Copy, Purpose, TaskGit},
        process::{
            Ending, TimeLimits,
            log::{
                Recorded, Recorder,
                excerpt::{Excerpt, finds_address_in_use},
            },
        },
        schedule::waits::{Cause, Trouble},
    },
    team::{CheckResult, State},
};

/// The shell's exit codes for a program that it cannot execute, and cannot find.
const CANNOT_START: [i32; 2] = [126, 127];
/// Tasks that fail at about the same time share one try of a base that is red.
const RED_BASE_HOLDS_FOR: Duration = Duration::from_secs(2);
const SANDBOX_ADVICE: &str = "If the sandbox is in its way, open what it needs with --allow-path, \
    --allow-read or --allow-env. A command that uses sudo needs --no-sandbox";

pub struct Scripts {
    /// Tells these commands from others, so that a pass of another check does not count.
    pub id: String,
    /// The last try of the base's tip that failed, and when it ended.
    red_base: Mutex<Option<(String, Instant, Fault)>>,
    /// For all checks: early ones, those at landing and those of the base. Tests may share a port.
    turns: Semaphore,
    all_turns: u32,
}

/// How making a copy, setting it up or checking it went wrong.
#[derive(Clone)]
pub struct Fault {
    pub step: Step,
    /// Such as "the check failed with exit code 1".
    pub what: String,
    /// The line of its output that tells most.
    line: Option<String>,
    /// More of its output, and where the rest is.
    pub quoted: String,
    log: Option<std::path::PathBuf>,
    pub lack: Option<Lack>,
    is_in_sandbox: bool,
}

/// What a script lacked, that is not in the code.
#[derive(Clone, Copy, PartialEq)]
pub enum Lack {
    /// The shell found no such program, which may be a slip in the flag.
    Program,
    FreeAddress,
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
    pub is_wanted: &'a dyn Fn(&State) -> bool,
}

impl Scripts {
    pub fn new(flags: &RunFlags) -> Self {
        let hash = Sha256::digest(format!("{:?}", [&flags.setup, &flags.check]));
        let all_turns = flags.reviewers.max(1);
        Self {
            id: hex(&hash[..4]),
            red_base: Mutex::default(),
            turns: Semaphore::new(all_turns.into()),
            all_turns: all_turns.into(),
        }
    }
}

impl Fault {
    /// For an obstacle to making a copy. One whose cause is known stays an obstacle.
    pub fn of_copy(obstacle: Obstacle) -> Result<Self, Obstacle> {
        let Obstacle::Other(complaint) = obstacle else { return Err(obstacle) };
        let Excerpt { line, lines } = Excerpt::of_end(&complaint);
        Ok(Self {
            step: Step::Copy,
            what: "a copy of the repository cannot be made".into(),
            line,
            quoted: lines,
            log: None,
            lack: None,
            is_in_sandbox: false,
        })
    }

    /// One line that shows the failure, since a row of the inbox has room for no more.
    pub fn summary(&self) -> String {
        match &self.line {
            Some(line) => format!("{}: {line}", self.what),
            None => format!("{}.", self.what),
        }
    }

    /// For a fault of the base alone.
    pub fn on_base(self, base: &str, cause: Cause) -> Trouble {
        let advice = self.is_in_sandbox.then(|| SANDBOX_ADVICE.to_owned());
        let see = self.log.map(|log| format!("See {}", log.display()));
        let what = format!("on {base} alone, {}", self.what);
        let sentences: Vec<_> = [Some(what), advice, see].into_iter().flatten().collect();
        Trouble { why: sentences.join(". "), last_line: self.line, ..Trouble::of(cause) }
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
        let copy = match git.new_copy(purpose, commit).await {
            Ok(copy) => copy,
            Err(obstacle) => return Fault::of_copy(obstacle).map(Trial::Failed),
        };
        let trial = self.try_until_sure(&copy, last_step).await;
        // Looked at while the copy still takes up its room.
        let is_full = matches!(trial, Ok(Trial::Failed(_))) && self.run.is_disk_full();
        copy.remove().await?;
        if is_full { Err(Obstacle::FullDisk) } else { trial }
    }

    /// A script can fail by chance, as when a download times out, so it gets a second try. That runs
    /// with no other check beside it, since two may want the same port or database.
    async fn try_until_sure(
        &self,
        copy: &Copy,
        last_step: Step,
    ) -> Result<Trial<CheckResult>, Obstacle> {
        let Self { run, id, .. } = *self;
        let (mut failures, mut clashes) = (0, 0);
        let mut result = CheckResult::Passed;
        loop {
            let turns = if failures + clashes == 0 { 1 } else { run.scripts.all_turns };
            let fault = match self.try_once(copy, last_step, turns).await? {
                Trial::Passed(()) => return Ok(Trial::Passed(result)),
                Trial::Stopped => return Ok(Trial::Stopped),
                Trial::Failed(fault) => fault,
            };
            if fault.lack != Some(Lack::FreeAddress) {
                failures += 1;
                if failures > 1 {
                    return Ok(Trial::Failed(fault));
                }
                if fault.step == Step::Check {
                    result = CheckResult::Flaky;
                }
                continue;
            }
            clashes += 1;
            if Cause::AddressInUse.is_out_of_tries(clashes) {
                return Ok(Trial::Failed(fault));
            }
            // Beside another check, that check is the likely cause, and there is no need to wait.
            if turns == run.scripts.all_turns {
                let delay = Cause::AddressInUse.delay(clashes, run.flags.retry_after);
                let why = Cause::AddressInUse.words();
                run.terminal
                    .line(id, &format!("waits for {delay:?}, since {why}: {}", fault.summary()));
                if self.while_wanted(sleep(delay)).await.is_none() {
                    return Ok(Trial::Stopped);
                }
            }
        }
    }

    async fn try_once(
        &self,
        copy: &Copy,
        last_step: Step,
        turns: u32,
    ) -> Result<Trial<()>, Obstacle> {
        let Some(check) = self.run.flags.check.as_ref().filter(|_| last_step == Step::Check) else {
            return self.set_up(copy).await;
        };
        let Some(_turns) = self.while_wanted(self.run.scripts.turns.acquire_many(turns)).await
        else {
            return Ok(Trial::Stopped);
        };
        match self.set_up(copy).await? {
            Trial::Passed(()) => self.script(Step::Check, check, copy).await,
            other => Ok(other),
        }
    }

    async fn while_wanted<T>(&self, future: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            value = future => Some(value),
            () = self.run.until_not(self.id, self.is_wanted) => None,
        }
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
        Ok(judge(step, name, ending, &recorded, !run.flags.no_sandbox))
    }
}

fn judge(
    step: Step,
    name: &str,
    ending: Ending,
    recorded: &Recorded,
    is_in_sandbox: bool,
) -> Trial<()> {
    let mut lack = None;
    let how = match ending {
        Ending::Stopped => return Trial::Stopped,
        Ending::Exited(status) if status.success() => return Trial::Passed(()),
        Ending::Exited(status)
            if status.code().is_some_and(|code| CANNOT_START.contains(&code)) =>
        {
            lack = Some(Lack::Program);
            "needs a program that is missing or not executable".into()
        }
        Ending::Exited(status) => match status.code() {
            Some(code) => format!("failed with exit code {code}"),
            None => format!("was ended by {status}"),
        },
        Ending::TimedOut(_) | Ending::Silent(_) => "did not end in time".into(),
    };
    let Excerpt { line, lines } = Excerpt::of_failure(&recorded.output);
    Trial::Failed(Fault {
        step,
        what: format!("{name} {how}"),
        line,
        quoted: recorded.quote(&lines),
        log: Some(recorded.log.clone()),
        lack: lack.or(finds_address_in_use(&recorded.output).then_some(Lack::FreeAddress)),
        is_in_sandbox,
    })
}
