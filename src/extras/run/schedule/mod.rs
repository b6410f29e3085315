//! The main loop: read the board, start what `schedule` says, and act on how each job ends.

pub mod blame;
pub mod outcome;
pub mod starts;

use std::{
    collections::{HashMap, HashSet},
    rc::Rc,
    sync::Arc,
    time::{Duration, Instant},
};

use jiff::Timestamp;
use tokio::{
    task::JoinSet,
    time::{sleep, sleep_until, timeout},
};

use self::{
    blame::{Blame, Circumstances, Failure, LONGEST_DELAY, MAX_TRIES, Next, Retries, Stall, blame},
    outcome::{AgentResult, Outcome, Trouble},
    starts::{Job, Memory, Repair, Sight, what_starts},
};
use super::{
    Obstacle, Run,
    agent::Assignment,
    board::{Board, unique_name},
    landing::{self, check, tidy},
    report::status::Status,
};
use crate::{
    error::Fatal,
    extras::team::{
        EventId, State, Tasks,
        run_folder::{Problem, ProblemKind},
    },
    tack::Watcher,
};

/// For a board whose file we cannot see, after an error, and for a base that something waits on.
const POLL_INTERVAL: Duration = Duration::from_secs(2);
/// A tool's call is several writes. Waiting this long after the first saves a read for each.
const TIME_TO_SETTLE: Duration = Duration::from_millis(60);
/// Before `--until-idle` exits, another run has this long to take what we cannot.
const IDLE_FOR: Duration = Duration::from_secs(1);
/// After Ctrl-C, the person is told what takes longer than this to stop.
const QUICK_STOP: Duration = Duration::from_millis(300);

pub struct Scheduler {
    run: Rc<Run>,
    running: JoinSet<(String, Result<Outcome, Obstacle>)>,
    memory: Memory,
    status: Status,
    /// The tasks that wait for a red base, each with its last delay.
    behind_red_base: HashMap<String, Duration>,
    /// For each task whose last job met an obstacle, how many have.
    obstacles_in_a_row: HashMap<String, u32>,
    /// The base's tip when it was last looked at, if anything waits for it to move.
    watched_tip: Option<String>,
    /// The names of folders that an earlier board with this file's name has left.
    foreign_folders: HashSet<String>,
    landed: usize,
}

impl Scheduler {
    pub async fn run(run: Rc<Run>, watcher: &Watcher) -> Result<(), Fatal> {
        let mut scheduler = Self {
            running: JoinSet::new(),
            memory: Memory::new(Retries::new(run.flags.retry_after)),
            status: Status::new(&run),
            behind_red_base: HashMap::new(),
            obstacles_in_a_row: HashMap::new(),
            watched_tip: None,
            foreign_folders: HashSet::new(),
            landed: 0,
            run: run.clone(),
        };
        scheduler.status.write(&run);
        let served = run.stop.run_until_cancelled(scheduler.serve(watcher)).await;
        run.stop.cancel();
        scheduler.wind_down().await?;
        served.unwrap_or(Ok(()))
    }

    async fn serve(&mut self, watcher: &Watcher) -> Result<(), Fatal> {
        let run = self.run.clone();
        let mut exit_time = None;
        loop {
            let began = Instant::now();
            let was_paused = run.gateway.guard.is_paused();
            // Taken before the read, so that a write during it leads to another round.
            let look = watcher.look();
            let round = self.round().await;
            let poll_time =
                (round.is_err() || self.watched_tip.is_some()).then(|| began + POLL_INTERVAL);
            let is_idle = round.unwrap_or_else(|obstacle| {
                run.terminal.condition("", &format!("trying again: {obstacle}"));
                false
            });
            self.status.write(&run);

            let Memory { jobs, agents_ended, retries, postponed, .. } = &self.memory;
            if jobs.is_empty() && run.policy.is_spent(*agents_ended, jobs) {
                run.terminal.line("", "--max-runs is reached");
                return Ok(());
            }
            exit_time =
                (is_idle && run.flags.until_idle).then(|| exit_time.unwrap_or(began + IDLE_FOR));
            if exit_time.is_some_and(|time| began >= time) {
                return Ok(());
            }

            let deadlines = retries.deadlines().chain(postponed.values().copied());
            let wake_time =
                deadlines.chain(exit_time).chain(poll_time).filter(|it| *it > began).min();
            let board_changed = async {
                watcher.changed_since(look, POLL_INTERVAL).await;
                sleep(TIME_TO_SETTLE).await;
            };
            tokio::select! {
                Some(ended) = self.running.join_next() => {
                    let (id, outcome) = ended?;
                    self.finish(&id, outcome).await;
                }
                () = board_changed => {}
                () = run.machine_works.notified() => self.memory.retries.machine_works(),
                () = run.gateway.guard.pause_changed(was_paused) => {}
                () = sleep_until(wake_time.unwrap_or(began).into()), if wake_time.is_some() => {}
            }
        }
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
        let now = Instant::now();
        let schedule = what_starts(&run.policy, &sight, &self.memory, now);
        for (id, job) in schedule.starts {
            if let Some(back_off) =
                self.memory.retries.back_off.as_mut().filter(|it| job.is_held_up_by(it.blame))
            {
                back_off.try_begins(now);
            }
            let state = tasks.open.iter().find(|state| state.task.id == id).cloned();
            self.spawn(id, job, state);
        }
        Ok(self.memory.jobs.is_empty() && !schedule.expects_more)
    }

    fn forget_what_is_over(&mut self, tasks: &Tasks) {
        let policy = &self.run.policy;
        let open: HashMap<_, _> = tasks.open.iter().map(|state| (&state.task.id, state)).collect();
        self.memory.repairs.retain(|repair| open.contains_key(&repair.id));
        self.memory.starts.retain(|id, _| open.contains_key(id));
        self.behind_red_base.retain(|id, _| open.get(id).is_some_and(|it| policy.is_unchecked(it)));
        if self.behind_red_base.is_empty() {
            self.status.end_problem(ProblemKind::RedBase);
        }
        if self.memory.retries.back_off.is_none() {
            self.status.end_problem(ProblemKind::BackingOff);
        }
        self.status.now.work_left = self.work_left(tasks);
    }

    fn work_left(&self, tasks: &Tasks) -> Vec<String> {
        let ours = tasks.open.iter().filter(|state| self.run.policy.has_work_on(state));
        ours.map(|state| state.task.id.clone()).collect()
    }

    /// A commit on the base may mend a red base or a broken set-up, or merge a task by hand.
    async fn watch_base(&mut self, tasks: &Tasks) -> Result<(), Obstacle> {
        let back_off =
            self.memory.retries.back_off.as_mut().filter(|it| it.blame == Blame::Machine);
        let is_awaited = back_off.is_some()
            || !self.behind_red_base.is_empty()
            || !tasks.closed_to_check.is_empty();
        if !is_awaited {
            self.watched_tip = None;
            return Ok(());
        }
        let tip = self.run.repository.base_tip().await?;
        if self.watched_tip.replace(tip.clone()).is_some_and(|earlier| earlier != tip) {
            if let Some(back_off) = back_off {
                back_off.until = Instant::now();
            }
            self.memory.postponed.retain(|id, _| !self.behind_red_base.contains_key(id));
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
            let outcome = carry_out(&run, &id, job, state).await;
            (id, outcome)
        });
    }

    async fn finish(&mut self, id: &str, outcome: Result<Outcome, Obstacle>) {
        let run = self.run.clone();
        let job = self.count(id, &outcome);
        let waits_out_a_back_off =
            job.as_ref().is_some_and(|job| job.is_held_up_by(Blame::Machine));
        let ended = match outcome {
            Ok(outcome) => self.act_on(id, job, outcome).await,
            Err(obstacle) => Err(obstacle),
        };
        let Err(obstacle) = ended else {
            self.obstacles_in_a_row.remove(id);
            return run.terminal.end_condition(id);
        };
        if obstacle.is_full_disk() || run.is_disk_full() {
            self.back_off(id, Blame::Machine, Trouble::full_disk());
            if waits_out_a_back_off {
                return;
            }
        } else {
            run.terminal.condition(id, &format!("waits: {obstacle}"));
        }
        let in_a_row = self.obstacles_in_a_row.entry(id.into()).or_default();
        *in_a_row += 1;
        // Many last only a moment, such as an editor's lock on the index. `--until-idle` waits for a
        // retry that comes within `IDLE_FOR`, and for no later one.
        let delay = if *in_a_row < MAX_TRIES {
            IDLE_FOR / 2
        } else {
            run.flags.retry_after.max(IDLE_FOR * 2)
        };
        self.memory.postponed.insert(id.into(), Instant::now() + delay);
    }

    /// Takes a job that has ended off the list, and adds it to the figures.
    fn count(&mut self, id: &str, outcome: &Result<Outcome, Obstacle>) -> Option<Job> {
        let job = self.memory.jobs.remove(id);
        self.status.job_ended(id);
        match outcome {
            Ok(Outcome::AgentEnded { usage, .. }) => {
                self.memory.agents_ended += 1;
                self.status.add_usage(id, *usage);
            }
            Ok(Outcome::Landed) => self.landed += 1,
            _ if matches!(job, Some(Job::Agent { .. })) => self.uncount_start(id),
            _ => {}
        }
        job
    }

    fn uncount_start(&mut self, id: &str) {
        self.memory.starts.get_mut(id).and_then(Vec::pop);
    }

    async fn act_on(
        &mut self,
        id: &str,
        job: Option<Job>,
        outcome: Outcome,
    ) -> Result<(), Obstacle> {
        match outcome {
            Outcome::AgentEnded { result, .. } => match (result, job) {
                (AgentResult::Moved, _) => self.memory.retries.agent_succeeded(id),
                (AgentResult::Stalled { stall, how, last_line }, Some(Job::Agent { name, .. })) => {
                    self.after_stall(id, &name, stall, &how, last_line).await?;
                }
                (AgentResult::Obstacle(obstacle), _) => return Err(obstacle),
                _ => {}
            },
            Outcome::Conflict(files) => match self.memory.repairs.iter_mut().find(|it| it.id == id)
            {
                Some(repair) => repair.files.extend(files),
                None => self.memory.repairs.push(Repair { id: id.into(), files }),
            },
            Outcome::WaitsForBase { tip, trouble } => self.wait_for_base(id, tip, trouble),
            Outcome::MachineFails(trouble) => self.back_off(id, Blame::Machine, trouble),
            Outcome::Landed => self.memory.retries.task_landed(),
            Outcome::Tidied(state) => self.after_tidying(id, state.as_deref())?,
            Outcome::SentBack | Outcome::Other => {}
        }
        Ok(())
    }

    async fn after_stall(
        &mut self,
        id: &str,
        name: &str,
        stall: Stall,
        how: &str,
        last_line: Option<String>,
    ) -> Result<(), Obstacle> {
        let run = self.run.clone();
        let known = Circumstances {
            disk_is_full: run.is_disk_full(),
            must_come_to_an_end: run.flags.until_idle && run.flags.client.is_none(),
            ..self.memory.retries.agent_failed(id)
        };
        let board = Board::new(&run.gateway, name);
        match blame(Failure::Agent(stall), known) {
            Blame::Task => match self.memory.retries.next(id, Blame::Task, Instant::now()) {
                Next::Retry(delay) => {
                    run.terminal.line(id, &format!("will be tried again in {delay:?}"))
                }
                _ => {
                    let question = format!("{MAX_TRIES} tries have failed. At the last, {how}");
                    return run.ask(&board, &board.state(id).await?, &question).await;
                }
            },
            Blame::Machine => {
                self.uncount_start(id);
                self.back_off(id, Blame::Machine, Trouble::full_disk());
            }
            blame => {
                let why = match stall {
                    Stall::Limit => "the client reports a usage limit",
                    _ if known.others_fail_too => {
                        "different tasks fail in a row, so the client may have reached a usage limit or lost its login"
                    }
                    _ => {
                        "the agent keeps exiting with an error, having changed nothing, so it may have reached a usage limit or lost its login"
                    }
                };
                self.uncount_start(id);
                self.back_off(id, blame, Trouble { why: why.into(), last_line });
            }
        }
        Ok(board.release(id).await?)
    }

    fn back_off(&mut self, id: &str, blame: Blame, Trouble { why, last_line }: Trouble) {
        let Next::BackOff(delay) = self.memory.retries.next(id, blame, Instant::now()) else {
            return;
        };
        let quoted =
            last_line.as_ref().map(|line| format!(". Its last line: {line}")).unwrap_or_default();
        self.run.terminal.line("", &format!("backing off for {delay:?}: {why}{quoted}"));
        let until = Timestamp::now().checked_add(delay).ok();
        let why = format!("Work is held back, since {why}");
        self.status.set_problem(
            &self.run,
            Problem {
                kind: ProblemKind::BackingOff,
                why,
                until,
                last_line,
                passes_by_itself: false,
            },
        );
    }

    /// The base is tried again when it moves. It is also tried now and then, since what it lacked
    /// may not be in git.
    fn wait_for_base(&mut self, id: &str, tip: String, Trouble { why, last_line }: Trouble) {
        let first_delay = self.run.flags.retry_after.max(IDLE_FOR * 2);
        let doubled = self.behind_red_base.get(id).map(|delay| (*delay * 2).min(LONGEST_DELAY));
        if doubled.is_none() {
            self.run.terminal.line(id, &format!("waits for the base: {why}"));
        }
        let delay = doubled.unwrap_or(first_delay);
        self.behind_red_base.insert(id.into(), delay);
        self.memory.postponed.insert(id.into(), Instant::now() + delay);
        // If the base has moved since that try, the next round then notices.
        self.watched_tip = Some(tip);
        let why = format!("No work can land: {why}");
        self.status.set_problem(
            &self.run,
            Problem {
                kind: ProblemKind::RedBase,
                why,
                until: None,
                last_line,
                passes_by_itself: false,
            },
        );
    }

    fn after_tidying(&mut self, id: &str, state: Option<&State>) -> Result<(), Obstacle> {
        let own_name = state.map(|state| unique_name(&state.task));
        for folder in self.run.folder.task_folders()? {
            if folder.id == id && Some(&folder.name) != own_name.as_ref() {
                let text =
                    format!("has a folder, {}, that is left from an earlier board", folder.name);
                self.run.terminal.line(id, &text);
                self.foreign_folders.insert(folder.name);
            }
        }
        self.memory.tidied.insert(id.into(), state.map_or(EventId::START, |it| it.history.seen()));
        Ok(())
    }

    /// Waits for the jobs, which have been told to stop, and prints the summary.
    async fn wind_down(&mut self) -> Result<(), Fatal> {
        let run = self.run.clone();
        let mut is_told = false;
        while !self.running.is_empty() {
            match timeout(QUICK_STOP, self.running.join_next()).await {
                Ok(Some(Ok((id, outcome)))) => drop(self.count(&id, &outcome)),
                Ok(_) => {}
                Err(_) if is_told => {}
                Err(_) => {
                    is_told = true;
                    let jobs: Vec<_> = self
                        .memory
                        .jobs
                        .iter()
                        .map(|(id, job)| format!("{} {id}", job.words()))
                        .collect();
                    let text = format!(
                        "stopping, and waiting for {}. Ctrl-C again ends at once",
                        jobs.join(", ")
                    );
                    run.terminal.line("", &text);
                }
            }
        }
        self.status.now.stopped = Some(Timestamp::now());
        let tasks = run.lander.tasks().await;
        if let Ok(tasks) = &tasks {
            self.status.now.work_left = self.work_left(tasks);
        }
        self.status.write(&run);
        run.terminal.summary(
            self.memory.agents_ended,
            self.landed,
            self.status.now.usage,
            &tasks?.open,
        );
        Ok(())
    }
}

async fn carry_out(
    run: &Run,
    id: &str,
    job: Job,
    state: Option<Arc<State>>,
) -> Result<Outcome, Obstacle> {
    let open = || state.as_ref().ok_or("it is closed");
    match job {
        Job::Agent { role, name } => {
            Assignment { run, role, name: &name, id }.carry_out(open()?).await
        }
        Job::Check => check::check(run, id).await,
        Job::Land => landing::land(run, id).await,
        Job::Tidy => tidy::tidy(run, id, state).await,
        Job::Ask(question) => {
            run.ask(&run.lander, open()?, &question).await.map(|()| Outcome::Other)
        }
        Job::Shelve => run.shelve(open()?).await.map(|()| Outcome::Other),
    }
}
