//! The main loop: read the board, start what `starts` says, and hand each job's end to `endings`.
//!
//! What is decided is pure, and tested as tables: `starts` says what starts next, `blame` who pays
//! for a failure, and `waits` when to try again.

pub mod blame;
mod endings;
pub mod outcome;
pub mod starts;
pub mod waits;

use std::{
    collections::{HashMap, HashSet},
    rc::Rc,
    sync::Arc,
    time::{Duration, Instant},
};

use jiff::Timestamp;
use tokio::{
    task::JoinSet,
    time::{sleep, timeout},
};

use self::{
    outcome::Outcome,
    starts::{Job, Memory, Sight, what_starts},
    waits::{Cause, Event, Waits},
};
use super::{
    Obstacle, Run,
    agent::Assignment,
    landing::{self, check, tidy},
    report::status::Status,
};
use crate::{
    error::Fatal,
    extras::team::{Landing, State, Tasks, run_folder::StopCause},
    tack::Watcher,
};

/// For a board whose file we cannot see, after an error, and for a base that something waits on.
const POLL_INTERVAL: Duration = Duration::from_secs(2);
/// A tool's call is several writes. Waiting this long after the first saves a read for each.
const TIME_TO_SETTLE: Duration = Duration::from_millis(60);
/// Before `--until-idle` exits, another run that shares the board has this long to take what we
/// cannot, which may then yield work for us.
const TIME_FOR_OTHERS: Duration = Duration::from_secs(1);
/// A timer stands still while the machine sleeps, so the clock is read again this often.
const LONGEST_SLEEP: Duration = Duration::from_mins(1);
/// After Ctrl-C, the person is told what takes longer than this to stop.
const QUICK_STOP: Duration = Duration::from_millis(300);

pub struct Scheduler {
    run: Rc<Run>,
    running: JoinSet<Ended>,
    memory: Memory,
    status: Status,
    /// The base's tip when it was last looked at, if anything waits for it to move.
    watched_tip: Option<String>,
    /// The names of folders that an earlier board with this file's name has left.
    foreign_folders: HashSet<String>,
    landed: usize,
}

struct Ended {
    id: String,
    job: Job,
    /// The task when the job began, if it was open.
    before: Option<Arc<State>>,
    outcome: Result<Outcome, Obstacle>,
}

impl Scheduler {
    pub async fn run(run: Rc<Run>, watcher: &Watcher) -> Result<(), Fatal> {
        let mut scheduler = Self {
            running: JoinSet::new(),
            memory: Memory::new(Waits::new(run.flags.retry_after)),
            status: Status::new(&run),
            watched_tip: None,
            foreign_folders: HashSet::new(),
            landed: 0,
            run: run.clone(),
        };
        scheduler.status.look_at_branch(&run).await;
        scheduler.status.write(&run);
        let served = run.stop.run_until_cancelled(scheduler.serve(watcher)).await;
        let served = served.unwrap_or(Ok(StopCause::Interrupted));
        run.stop.cancel();
        let cause = match &served {
            Ok(cause) => cause.clone(),
            Err(error) => StopCause::Error(error.to_string()),
        };
        // Written at once, since a second Ctrl-C may cut the rest short.
        scheduler.status.stop(cause);
        scheduler.status.write(&run);
        scheduler.wind_down().await;
        scheduler.sum_up().await?;
        served.map(drop)
    }

    async fn serve(&mut self, watcher: &Watcher) -> Result<StopCause, Fatal> {
        let run = self.run.clone();
        let mut idle_since = None;
        loop {
            let (began, clock) = (Instant::now(), Timestamp::now());
            let was_paused = run.gateway.guard.is_paused();
            // Taken before the read, so that a write during it leads to another round.
            let look = watcher.look();
            let round = self.round().await;
            let poll = (round.is_err() || self.watched_tip.is_some()).then_some(POLL_INTERVAL);
            let is_idle = round.unwrap_or_else(|obstacle| {
                run.terminal.condition("", &format!("trying again: {obstacle}"));
                false
            });
            self.status.show_problems(&run, &self.memory.waits);
            self.status.write(&run);

            let Memory { jobs, agents_ended, waits, .. } = &self.memory;
            if jobs.is_empty() && run.policy.is_spent(*agents_ended, jobs) {
                run.terminal.line("", "--max-runs is reached");
                return Ok(StopCause::MaxRuns);
            }
            idle_since = (is_idle && run.flags.until_idle).then(|| idle_since.unwrap_or(began));
            let exit_in =
                idle_since.map(|since| self.time_to_linger().saturating_sub(began - since));
            if exit_in == Some(Duration::ZERO) && !watcher.look().differs_from(&look) {
                return Ok(StopCause::Idle);
            }
            if self.status.is_branch_outdated() {
                self.status.look_at_branch(&run).await;
                self.status.write(&run);
            }

            let ahead = waits.all().filter(|wait| wait.until > clock);
            let ahead = ahead.map(|wait| wait.until.duration_since(clock).unsigned_abs());
            let alarm = ahead.chain(exit_in).chain(poll).min().map(|it| it.min(LONGEST_SLEEP));
            let board_changed = async {
                watcher.changed_since(look, POLL_INTERVAL).await;
                sleep(TIME_TO_SETTLE).await;
            };
            tokio::select! {
                Some(ended) = self.running.join_next() => self.finish(ended?).await,
                () = board_changed => {}
                () = self.status.watch_branch(&run) => {}
                () = run.machine_works.notified() => self.happened(Event::CopyWorks, None),
                () = run.gateway.guard.pause_changed(was_paused) => {}
                () = sleep(alarm.unwrap_or_default().saturating_sub(began.elapsed())), if alarm.is_some() => {}
            }
        }
    }

    fn time_to_linger(&self) -> Duration {
        let records = &self.run.folder.records;
        let is_another = |name: &String| *name != self.run.policy.run && records.is_running(name);
        if records.run_names().iter().any(is_another) { TIME_FOR_OTHERS } else { Duration::ZERO }
    }

    fn happened(&mut self, event: Event, task: Option<&str>) {
        self.memory.waits.happened(event, task, Timestamp::now());
    }

    /// True if only a person can make progress.
    async fn round(&mut self) -> Result<bool, Obstacle> {
        let run = self.run.clone();
        let (tasks, stale) = run.lander.tasks_and_stale().await?;
        run.tasks.send_replace(tasks.clone());
        self.forget_what_is_over(&tasks);
        self.watch_base(&tasks).await?;
        if run.gateway.guard.is_paused() {
            run.terminal.condition("", "paused: nothing new starts while the pause file exists");
            return Ok(self.memory.jobs.is_empty());
        }
        run.terminal.end_condition("");

        let mut folders = run.folder.task_folders()?;
        folders.retain(|folder| !self.foreign_folders.contains(&folder.name));
        let runs = run.folder.records.run_names();
        let sight = Sight { tasks: &tasks, folders: &folders, stale: &stale, runs: &runs };
        let now = Timestamp::now();
        let schedule = what_starts(&run.policy, &sight, &self.memory, now);
        for (id, job) in schedule.starts {
            self.memory.waits.try_begins(|holds| job.is_held_by(holds), now);
            let state = tasks.open.iter().find(|state| state.task.id == id).cloned();
            self.spawn(id, job, state);
        }
        Ok(self.memory.jobs.is_empty() && !schedule.expects_more)
    }

    fn forget_what_is_over(&mut self, tasks: &Tasks) {
        let policy = &self.run.policy;
        let open: HashMap<_, _> = tasks.open.iter().map(|it| (it.task.id.as_str(), it)).collect();
        self.memory.repairs.retain(|repair| open.contains_key(&*repair.id));
        self.memory.starts.retain(|id, _| open.contains_key(&**id));
        self.memory.waits.keep_only(|id, cause| match cause {
            // A closed task still has its clean-up.
            Cause::Obstacle => true,
            Cause::RedBase => open.get(id).is_some_and(|state| policy.is_unchecked(state)),
            _ => open.get(id).is_some_and(|state| policy.has_work_on(state)),
        });
        self.status.show_work_left(policy, tasks);
    }

    /// A commit on the base may mend a red base or a broken set-up, or merge a task by hand.
    async fn watch_base(&mut self, tasks: &Tasks) -> Result<(), Obstacle> {
        if !self.memory.waits.awaits(Event::BaseMoved) && tasks.closed_to_check.is_empty() {
            self.watched_tip = None;
            return Ok(());
        }
        let tip = self.run.repository.base_tip().await?;
        if self.watched_tip.replace(tip.clone()).is_some_and(|earlier| earlier != tip) {
            self.happened(Event::BaseMoved, None);
            for state in tasks.closed_to_check.iter() {
                self.memory.tidied.remove(&state.task.id);
            }
        }
        Ok(())
    }

    /// `state` is set for an open task.
    fn spawn(&mut self, id: String, job: Job, state: Option<Arc<State>>) {
        if let (Job::Agent { .. }, Some(state)) = (&job, &state) {
            self.memory.starts.entry(id.clone()).or_default().push(state.history.seen());
        }
        self.status.job_began(&self.run, &id, &job);
        self.memory.jobs.insert(id.clone(), job.clone());
        let run = self.run.clone();
        self.running.spawn_local(async move {
            let outcome = carry_out(&run, &id, &job, state.clone()).await;
            Ended { id, job, before: state, outcome }
        });
    }

    /// Waits for the jobs, which have been told to stop.
    async fn wind_down(&mut self) {
        let mut is_told = false;
        while !self.running.is_empty() {
            match timeout(QUICK_STOP, self.running.join_next()).await {
                Ok(Some(Ok(ended))) => self.count(&ended),
                Ok(_) => {}
                Err(_) if is_told => {}
                Err(_) => {
                    is_told = true;
                    let jobs = self.memory.jobs.iter().map(|(id, job)| job.words(id));
                    let jobs = jobs.collect::<Vec<_>>().join(", ");
                    let text =
                        format!("stopping, and waiting for {jobs}. Ctrl-C again ends at once");
                    self.run.terminal.line("", &text);
                }
            }
        }
    }

    /// Tells the inbox and the terminal how the run has ended.
    async fn sum_up(&mut self) -> Result<(), Fatal> {
        let run = self.run.clone();
        self.status.look_at_branch(&run).await;
        let tasks = run.lander.tasks().await;
        if let Ok(tasks) = &tasks {
            self.status.show_work_left(&run.policy, tasks);
        }
        self.status.write(&run);
        run.terminal.summary(&self.status.now, self.memory.agents_ended, self.landed, &tasks?.open);
        Ok(())
    }
}

async fn carry_out(
    run: &Run,
    id: &str,
    job: &Job,
    state: Option<Arc<State>>,
) -> Result<Outcome, Obstacle> {
    let open = || state.as_ref().ok_or("it is closed");
    match job {
        Job::Agent { role, name } => {
            Assignment { run, role: *role, name, id }.carry_out(open()?).await
        }
        Job::Check => check::check(run, id).await,
        Job::Land => landing::land(run, id).await,
        Job::Tidy => tidy::tidy(run, id, state).await,
        Job::Explain(why) => {
            run.lander.record(open()?, Landing::Waiting(why)).await?;
            Ok(Outcome::Other)
        }
        Job::Ask(question) => {
            run.ask(&run.lander, open()?, question).await.map(|()| Outcome::Other)
        }
    }
}
