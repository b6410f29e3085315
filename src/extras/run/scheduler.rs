//! The main loop. After each change to the board it reads the open tasks, and starts what it can.

use std::{
    collections::HashMap,
    sync::{Arc, atomic::Ordering::Relaxed},
    time::{Duration, Instant},
};

use futures_util::{FutureExt, future::BoxFuture};
use serde_json::json;
use tokio::{task::JoinSet, time::sleep_until};

use super::{
    Run,
    agent::Assignment,
    board::Board,
    landing,
    retry::{MAX_TRIES, Next, Retries},
    stage::Stage,
    terminal,
};
use crate::{error::Fatal, extras::team::Summary, tack::Watcher};

/// For a board whose file we cannot see, and after an error.
const POLL_INTERVAL: Duration = Duration::from_secs(2);
/// Before `--until-idle` exits, another run has this long to take what we cannot.
const IDLE_FOR: Duration = Duration::from_secs(1);

#[derive(PartialEq)]
enum Job {
    Agent(Stage, String),
    Landing,
    CleanUp,
}

pub enum Outcome {
    /// The agent moved its task on.
    Moved,
    /// The agent left its task where it was. The text says how it ended, and names its log.
    Failed(String),
    Landed,
    /// Nothing to count: say, the task was cancelled or sent back, or the run was stopped.
    Other,
}

pub struct Scheduler {
    run: Arc<Run>,
    running: JoinSet<(String, Result<Outcome, Fatal>)>,
    /// By task id, so a task never has two.
    jobs: HashMap<String, Job>,
    retries: Retries,
    /// When to return to each task whose job ended in an error.
    postponed: HashMap<String, Instant>,
    /// The last lasting condition printed for each subject, which is not printed again.
    printed: HashMap<String, String>,
    landed: usize,
}

impl Scheduler {
    pub async fn run(run: Arc<Run>, watcher: Arc<Watcher>) -> Result<(), Fatal> {
        let mut scheduler = Self {
            run: run.clone(),
            running: JoinSet::new(),
            jobs: HashMap::new(),
            retries: Retries::new(run.flags.retry_after),
            postponed: HashMap::new(),
            printed: HashMap::new(),
            landed: 0,
        };
        let served = run.stop.run_until_cancelled(scheduler.serve(&watcher)).await;
        run.stop.cancel();
        while let Some(finished) = scheduler.running.join_next().await {
            scheduler.landed += usize::from(matches!(finished, Ok((_, Ok(Outcome::Landed)))));
        }
        let open = run.lander.open_tasks().await?;
        terminal::summary(run.agents_ended.load(Relaxed), scheduler.landed, &open);
        served.unwrap_or(Ok(()))
    }

    async fn serve(&mut self, watcher: &Watcher) -> Result<(), Fatal> {
        let run = self.run.clone();
        let mut exit_at = None;
        loop {
            // Taken first, so that a write during the round leads to another round.
            let began = Instant::now();
            let look = watcher.look();
            let was_paused = run.gateway.guard.is_paused();
            let round = self.round().await;
            let retry_time = round.is_err().then(|| began + POLL_INTERVAL);
            let is_idle = round.unwrap_or_else(|error| {
                self.print_once("", format!("trying again: {error}"));
                false
            });
            if self.jobs.is_empty() && self.is_spent() {
                terminal::line("", "--max-runs is reached");
                return Ok(());
            }
            exit_at =
                (is_idle && run.flags.until_idle).then(|| exit_at.unwrap_or(began + IDLE_FOR));
            if exit_at.is_some_and(|exit_at| began >= exit_at) {
                return Ok(());
            }

            let deadlines = self.retries.deadlines().chain(self.postponed.values().copied());
            let deadlines = deadlines.chain(exit_at).chain(retry_time).filter(|due| *due > began);
            let wake_at = deadlines.min();
            tokio::select! {
                Some(finished) = self.running.join_next() => {
                    let (id, outcome) = finished?;
                    if let Err(why) = self.finish(&id, outcome).await {
                        self.print_once(&id, format!("waits: {why}"));
                        // Retries that came any sooner would keep `--until-idle` from exiting.
                        let delay = run.flags.retry_after.max(IDLE_FOR * 2);
                        self.postponed.insert(id, Instant::now() + delay);
                    }
                }
                () = watcher.changed_since(look, POLL_INTERVAL) => {}
                () = run.gateway.guard.pause_changed(was_paused) => {}
                () = sleep_until(wake_at.unwrap_or(began).into()), if wake_at.is_some() => {}
            }
        }
    }

    /// True if only a person can make progress.
    async fn round(&mut self) -> Result<bool, Fatal> {
        let run = self.run.clone();
        let mut tasks = run.lander.open_tasks().await?;
        run.open_tasks.send_replace(tasks.clone());
        if run.gateway.guard.is_paused() {
            self.print_once("", "paused: nothing new starts while the pause file exists".into());
            return Ok(self.jobs.is_empty());
        }
        self.printed.remove("");

        // Unfinished work comes before new work. Work that has failed comes last, since trying
        // another task shows whether the client is at fault.
        tasks.sort_by_key(|task| (task.holder.is_none(), self.retries.due(&task.id)));
        let mut has_work = false;
        for task in &tasks {
            let (run, id) = (run.clone(), task.id.clone());
            if !self.is_free(&id) {
                continue;
            } else if let Some(stage) = run.stage_of(task) {
                has_work = true;
                if let Some(name) = self.name_for(stage, task, &tasks) {
                    self.retries.started(Instant::now());
                    let job = Job::Agent(stage, name.clone());
                    self.spawn(&task.id, job, Assignment { run, stage, name, id }.run().boxed());
                }
            } else if run.may_land(task) && !self.jobs.values().any(|job| *job == Job::Landing) {
                self.spawn(&task.id, Job::Landing, landing::land(run, id).boxed());
            } else if task.holder.as_ref().is_some_and(|name| run.stage_named(name).is_none()) {
                // What another's agent holds may still yield something for us.
                has_work |= task.stale.is_none();
            }
        }
        for (id, folder) in run.folder.tasks_with_worktrees()? {
            if run.flags.worktrees && self.is_free(&id) && !tasks.iter().any(|task| task.id == id) {
                self.spawn(
                    &id,
                    Job::CleanUp,
                    landing::clean_up(run.clone(), id.clone(), folder).boxed(),
                );
            }
        }
        Ok(self.jobs.is_empty() && !has_work)
    }

    /// The name under which an agent can start on `task` now.
    fn name_for(&self, stage: Stage, task: &Summary, tasks: &[Summary]) -> Option<String> {
        let busy = self.agents().filter(|(other, _)| *other == stage);
        let busy: Vec<_> = busy.map(|(_, name)| name).collect();
        let limit = self.run.flags.agents(stage);
        if busy.len() >= limit || self.is_spent() || !self.retries.is_due(&task.id, Instant::now())
        {
            return None;
        }
        if let Some(holder) = &task.holder {
            return (!busy.contains(&holder)).then(|| holder.clone());
        }
        // Each agent is fresh, so work that came back need not wait for the name that it had.
        let names = (1..=limit).map(|number| format!("{}{number}", self.run.stem(stage)));
        let holds_one = |name: &String| tasks.iter().any(|task| task.holder.as_ref() == Some(name));
        let free = names.filter(|name| !busy.contains(&name) && !holds_one(name));
        free.min_by_key(|name| task.reserved_for.as_ref() != Some(name))
    }

    fn agents(&self) -> impl Iterator<Item = (Stage, &String)> {
        self.jobs.values().filter_map(|job| match job {
            Job::Agent(stage, name) => Some((*stage, name)),
            Job::Landing | Job::CleanUp => None,
        })
    }

    fn is_free(&self, id: &str) -> bool {
        !self.jobs.contains_key(id)
            && self.postponed.get(id).is_none_or(|due| *due <= Instant::now())
    }

    /// Whether `--max-runs` allows no more agents, counting those that are about to start.
    fn is_spent(&self) -> bool {
        let runs = self.run.agents_ended.load(Relaxed) + self.agents().count();
        self.run.flags.max_runs.is_some_and(|max| runs >= max.get())
    }

    fn spawn(&mut self, id: &str, job: Job, work: BoxFuture<'static, Result<Outcome, Fatal>>) {
        let id = id.to_owned();
        self.jobs.insert(id.clone(), job);
        self.running.spawn(async move { (id, work.await) });
    }

    async fn finish(&mut self, id: &str, outcome: Result<Outcome, Fatal>) -> Result<(), Fatal> {
        let job = self.jobs.remove(id);
        match (outcome?, job) {
            (Outcome::Moved, _) => self.retries.succeeded(id),
            (Outcome::Failed(how), Some(Job::Agent(_, name))) => {
                self.retry(id, &name, &how).await?
            }
            (Outcome::Landed, _) => self.landed += 1,
            _ => {}
        }
        self.printed.remove(id);
        Ok(())
    }

    async fn retry(&mut self, id: &str, name: &str, how: &str) -> Result<(), Fatal> {
        let board = Board::new(&self.run.gateway, name);
        terminal::line(id, how);
        match self.retries.failed(id, Instant::now()) {
            Next::Retry(delay) => terminal::line(id, &format!("will be tried again in {delay:?}")),
            Next::BackOff(delay) => {
                let why = "the client may have reached a usage limit or lost its login";
                let text =
                    format!("backing off for {delay:?}: different tasks fail in a row, so {why}");
                terminal::line("", &text);
            }
            Next::Ask => {
                let question = format!("{MAX_TRIES} tries have failed. At the last, {how:.450}");
                board.change("ask", id, json!({"question": question})).await?;
                terminal::line(id, "is now a question for you");
                return Ok(());
            }
        }
        board.change("release", id, json!({})).await
    }

    fn print_once(&mut self, subject: &str, text: String) {
        if self.printed.get(subject) != Some(&text) {
            terminal::line(subject, &text);
            self.printed.insert(subject.into(), text);
        }
    }
}
