//! What starts next: a pure function of the tasks, the jobs and the time.

#[cfg(test)]
mod tests;

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use jiff::Timestamp;

use super::waits::{Holds, Wait, Waits};
use crate::extras::{
    run::{
        board::unique_name,
        folder::TaskFolder,
        names::{self, AgentName, Role},
        start::flags::MayLand,
    },
    team::{EventId, Land, NEEDS_LANDING, Standing, State, Tasks},
    toolsets::tasks::Status,
};

/// A round takes two agents. This leaves room for conflicts and for failed tries.
const STARTS_PER_ROUND: usize = 5;
const MAX_TIDYING: usize = 2;

/// A task has one at a time.
#[derive(Clone, Debug, PartialEq)]
pub enum Job {
    Agent {
        role: Role,
        name: String,
    },
    /// Merge and check a hand-in, before anyone reads it.
    Check,
    Land,
    /// Remove the copies that are not needed, and for a closed task its refs too.
    Tidy,
    /// It keeps coming back, so make it this question.
    Ask(String),
    /// It could land, so note on it why it does not yet.
    Explain(String),
}

/// What the flags allow.
pub struct Policy {
    /// The run's name.
    pub run: String,
    pub workers: usize,
    pub reviewers: usize,
    pub may_land: MayLand,
    pub max_runs: Option<usize>,
    pub max_rounds: usize,
}

/// What a run has done so far. A new run starts with none of it, which costs at most a few starts.
pub struct Memory {
    /// By task id.
    pub jobs: HashMap<String, Job>,
    pub agents_ended: usize,
    pub waits: Waits,
    /// The tasks that went back for a conflict, oldest first.
    pub repairs: Vec<Repair>,
    /// For each task, its newest event at each start that was not lost to the client or the machine.
    pub starts: HashMap<String, Vec<EventId>>,
    /// For each task, its newest event when it was last tidied.
    pub tidied: HashMap<String, EventId>,
}

pub struct Repair {
    pub id: String,
    pub files: Vec<String>,
}

/// What was just read.
pub struct Sight<'a> {
    pub tasks: &'a Tasks,
    pub folders: &'a [TaskFolder],
    /// The tasks whose holder seems to be gone.
    pub stale: &'a [String],
    /// The names of all runs that have used this board.
    pub runs: &'a [String],
}

pub struct Schedule {
    /// Each with its task's id.
    pub starts: Vec<(String, Job)>,
    /// False once only a person can make progress, leaving aside the jobs that run.
    pub expects_more: bool,
}

impl Memory {
    pub fn new(waits: Waits) -> Self {
        Self {
            jobs: HashMap::new(),
            agents_ended: 0,
            waits,
            repairs: Vec::new(),
            starts: HashMap::new(),
            tidied: HashMap::new(),
        }
    }
}

impl Policy {
    pub fn agents(&self, role: Role) -> usize {
        match role {
            Role::Worker => self.workers,
            Role::Reviewer => self.reviewers,
        }
    }

    /// `None` if the name is not one of ours. An earlier run may have had more agents than we do.
    fn role_of(&self, name: &str) -> Option<Role> {
        AgentName::read(name).filter(|agent| agent.run == self.run).map(|agent| agent.role)
    }

    /// Which of our agents the task needs, if any.
    pub fn role_for(&self, state: &State) -> Option<Role> {
        let is_ours = state.reserved_for().is_none_or(|name| self.role_of(name).is_some());
        let role = match state.holder() {
            Some(holder) => self.role_of(holder),
            None => Role::needed_by(state).filter(|_| is_ours),
        };
        role.filter(|role| self.agents(*role) > 0)
    }

    pub fn may_land(&self, state: &State) -> bool {
        match state.land() {
            Some(Land::Approved) => true,
            Some(Land::Passed) => self.may_land == MayLand::Passed,
            None => false,
        }
    }

    /// Whether it waits for this run to merge and check it.
    pub fn is_unchecked(&self, state: &State) -> bool {
        let is_ours = state.task.has_label(NEEDS_LANDING)
            || self.role_for(state).is_some()
            || self.may_land(state);
        is_ours && state.awaits_check()
    }

    /// Whether this run has anything to do for the task, now or after a delay.
    pub fn has_work_on(&self, state: &State) -> bool {
        self.role_for(state).is_some() || self.may_land(state) || self.is_unchecked(state)
    }

    /// Whether `--max-runs` allows no more agents, counting those in `jobs`.
    pub fn is_spent(&self, agents_ended: usize, jobs: &HashMap<String, Job>) -> bool {
        let running = jobs.values().filter(|job| matches!(job, Job::Agent { .. })).count();
        self.max_runs.is_some_and(|max| agents_ended + running >= max)
    }
}

pub fn what_starts(policy: &Policy, sight: &Sight, memory: &Memory, now: Timestamp) -> Schedule {
    let mut planner = Planner {
        policy,
        sight,
        memory,
        now,
        jobs: memory.jobs.clone(),
        has_tried_during_back_off: false,
        schedule: Schedule { starts: Vec::new(), expects_more: false },
    };
    // Unfinished work comes before new work. Work that has failed comes last, since trying another
    // task shows whether the client is at fault.
    let mut open: Vec<&State> = sight.tasks.open.iter().map(Arc::as_ref).collect();
    open.sort_by_key(|state| {
        let is_new = !planner.is_in_repair(&state.task.id);
        (state.holder().is_none(), planner.next_try(&state.task.id, Holds::ItsAgent), is_new)
    });

    planner.tidy_closed_tasks();
    planner.tidy_idle_copies(&open);
    for state in open {
        if planner.is_free(&state.task.id) {
            planner.consider(state);
        }
    }
    let is_tried_soon =
        |wait: &Wait| wait.holds() == Holds::ItsJobs && wait.until > now && !wait.needs_person();
    planner.schedule.expects_more |= memory.waits.all().any(is_tried_soon);
    planner.schedule
}

struct Planner<'a> {
    policy: &'a Policy,
    sight: &'a Sight<'a>,
    memory: &'a Memory,
    now: Timestamp,
    /// Those that run, and those that are about to.
    jobs: HashMap<String, Job>,
    has_tried_during_back_off: bool,
    schedule: Schedule,
}

impl Planner<'_> {
    fn consider(&mut self, state: &State) {
        let Self { policy, sight, .. } = *self;
        let id = &state.task.id;
        let holder = state.holder();
        if holder.is_none() && policy.is_unchecked(state) {
            if self.count(|job| *job == Job::Check) < policy.reviewers.max(1) {
                self.start_unless_backing_off(id, Job::Check);
            }
        } else if let Some(role) = policy.role_for(state) {
            self.consider_agent(state, role);
        } else if policy.may_land(state) {
            self.consider_landing(state);
        } else if holder.is_some_and(|name| policy.role_of(name).is_none()) {
            // What another's agent holds may still yield something for us.
            self.schedule.expects_more |= !sight.stale.contains(id);
        }
    }

    fn consider_landing(&mut self, state: &State) {
        let id = &state.task.id;
        let why = if let Some(repair) = self.repair_that_it_would_overtake(state) {
            format!("{repair} is mending a conflict in the same files, and lands first.")
        } else {
            if self.count(|job| *job == Job::Land) == 0 {
                self.start_unless_backing_off(id, Job::Land);
            }
            let mut waits = self.memory.waits.all();
            let back_off = waits.find(|wait| wait.holds() == Holds::AllWork);
            let Some(back_off) = back_off.filter(|_| self.is_free(id)) else { return };
            format!("All work is held back, since {:.300}", back_off.trouble.why)
        };
        if state.last_wait().is_none() {
            self.start(id, Job::Explain(why));
        }
    }

    fn consider_agent(&mut self, state: &State, role: Role) {
        let id = &state.task.id;
        if state.holder().is_none() {
            if self.lacks_code_of_a_prerequisite(state) || self.waits_for_a_repair(state) {
                return;
            }
            if let Some(question) = self.reason_to_ask(state).filter(|_| role == Role::Worker) {
                return self.start(id, Job::Ask(question));
            }
        }
        let is_due = self.is_due(id, Holds::ItsAgent);
        match self.name_for(role, state) {
            Some(name) if is_due => self.start_unless_backing_off(id, Job::Agent { role, name }),
            Some(_) => self.schedule.expects_more = true,
            // A job that runs will wake us. So will a task that a free name still holds.
            None => {}
        }
    }

    /// The name under which an agent can start on the task now.
    fn name_for(&self, role: Role, state: &State) -> Option<String> {
        let is_busy = |name: &str| {
            self.count(|job| matches!(job, Job::Agent { name: own, .. } if own == name)) > 0
        };
        let running = self.count(|job| matches!(job, Job::Agent { role: own, .. } if *own == role));
        let limit = self.policy.agents(role);
        if running >= limit || self.policy.is_spent(self.memory.agents_ended, &self.jobs) {
            return None;
        }
        if let Some(holder) = state.holder() {
            return (!is_busy(holder)).then(|| holder.into());
        }
        // Each agent is fresh, so work that came back need not wait for the name that it had.
        let open = &self.sight.tasks.open;
        let holds_one = |name: &str| open.iter().any(|other| other.holder() == Some(name));
        let names = (1..=limit).map(|number| names::agent(&self.policy.run, role, number));
        let free = names.filter(|name| !is_busy(name) && !holds_one(name));
        free.min_by_key(|name| state.reserved_for() != Some(name))
    }

    /// The bounds on a task that keeps coming back. Anything that a person does to it resets them.
    fn reason_to_ask(&self, state: &State) -> Option<String> {
        let history = &state.history;
        let is_of_a_run =
            |name: &str| agent_of_a_run(name, self.sight.runs) || history.is_lander(name);
        let mut entries = history.entries.iter();
        let by_person = entries.rfind(|entry| !is_of_a_run(&entry.by));
        let since = by_person.map_or(EventId::START, |entry| entry.id);

        if let Some(question) = state.question_about_rounds(self.policy.max_rounds, since) {
            return Some(question);
        }
        let starts = self.memory.starts.get(&state.task.id).into_iter().flatten();
        let starts = starts.filter(|start| **start >= since).count();
        (starts >= self.policy.max_rounds * STARTS_PER_ROUND).then(|| {
            format!(
                "{starts} agents have worked on it, and it keeps coming back. How should it go on?"
            )
        })
    }

    /// A prerequisite that was completed by hand is done, but the base may not have its code. Until
    /// its folder is tidied, that is not known.
    fn lacks_code_of_a_prerequisite(&self, state: &State) -> bool {
        let Sight { tasks, folders, .. } = self.sight;
        state.task.depends_on.iter().any(|id| {
            let is_this = |other: &Arc<State>| other.task.id == *id;
            let is_untidied =
                folders.iter().any(|folder| folder.id == *id) && !tasks.open.iter().any(is_this);
            is_untidied || tasks.closed_to_check.iter().any(is_this)
        })
    }

    fn is_in_repair(&self, id: &str) -> bool {
        self.memory.repairs.iter().any(|repair| repair.id == id)
    }

    /// The tasks ahead of this one in the queue of repairs that conflicted in any of `files`.
    fn repairs_ahead(&self, id: &str, files: &HashSet<&String>) -> Vec<&State> {
        let ahead = self.memory.repairs.iter().take_while(|repair| repair.id != id);
        let alike = ahead.filter(|repair| repair.files.iter().any(|file| files.contains(file)));
        let open = &self.sight.tasks.open;
        let states = alike.filter_map(|repair| open.iter().find(|it| it.task.id == repair.id));
        states.map(Arc::as_ref).collect()
    }

    /// Repairs in the same files go one at a time, since each would conflict with the one before.
    fn waits_for_a_repair(&self, state: &State) -> bool {
        let id = &state.task.id;
        let Some(own) = self.memory.repairs.iter().find(|repair| repair.id == *id) else {
            return false;
        };
        let is_on_its_way = |other: &&State| {
            self.policy.has_work_on(other) || matches!(other.standing(), Standing::Passed { .. })
        };
        Role::needed_by(state) == Some(Role::Worker)
            && self.repairs_ahead(id, &own.files.iter().collect()).iter().any(is_on_its_way)
    }

    /// Landing this would make a repair conflict again. One that waits for a person holds up nothing.
    fn repair_that_it_would_overtake(&self, state: &State) -> Option<&str> {
        let files = state.checked().into_iter().flat_map(|record| &record.files);
        let ahead = self.repairs_ahead(&state.task.id, &files.map(|file| &file.path).collect());
        let overtaken = ahead.into_iter().find(|other| {
            let is_under_way = self.jobs.contains_key(&other.task.id)
                || (self.is_free(&other.task.id) && !self.waits_for_a_repair(other));
            self.policy.has_work_on(other) && is_under_way
        });
        overtaken.map(|other| other.task.id.as_str())
    }

    fn tidy_closed_tasks(&mut self) {
        let Sight { tasks, folders, .. } = *self.sight;
        for folder in folders {
            if !tasks.open.iter().any(|state| state.task.id == folder.id) {
                self.tidy(&folder.id);
            }
        }
        // To see whether the person has merged it since.
        for state in tasks.closed_to_check.iter().filter(|it| it.task.status == Status::Done) {
            if self.memory.tidied.get(&state.task.id) != Some(&state.history.seen()) {
                self.tidy(&state.task.id);
            }
        }
    }

    /// Copies grow with the agents, and not with the tasks that wait.
    fn tidy_idle_copies(&mut self, open: &[&State]) {
        let names = self.sight.folders.iter().filter(|it| it.has_copy).map(|it| &it.name);
        let with_copy: HashSet<_> = names.collect();
        let mut spared = 0;
        for state in open.iter().filter(|state| with_copy.contains(&unique_name(&state.task))) {
            let id = &state.task.id;
            let is_tidy = self.memory.tidied.get(id) == Some(&state.history.seen());
            if is_tidy || !self.is_free(id) || state.holder().is_some() {
                continue;
            }
            // A hand-in that is still to be checked may well come back.
            let may_need_it = self.policy.role_for(state) == Some(Role::Worker)
                || self.policy.is_unchecked(state);
            if may_need_it && spared < self.policy.workers.max(1) {
                spared += 1;
            } else {
                self.tidy(id);
            }
        }
    }

    fn tidy(&mut self, id: &str) {
        if self.is_free(id) && self.count(|job| *job == Job::Tidy) < MAX_TIDYING {
            self.start(id, Job::Tidy);
        }
    }

    fn start_unless_backing_off(&mut self, id: &str, job: Job) {
        let is_back_off = |wait: &&Wait| wait.task.is_none() && job.is_held_by(wait.holds());
        let back_offs: Vec<_> = self.memory.waits.all().filter(is_back_off).collect();
        if back_offs.is_empty() {
            return self.start(id, job);
        }
        self.schedule.expects_more |= !back_offs.iter().any(|wait| wait.needs_person());
        if back_offs.iter().all(|wait| wait.until <= self.now) && !self.has_tried_during_back_off {
            self.has_tried_during_back_off = true;
            self.start(id, job);
        }
    }

    fn start(&mut self, id: &str, job: Job) {
        self.jobs.insert(id.into(), job.clone());
        self.schedule.starts.push((id.into(), job));
    }

    fn is_free(&self, id: &str) -> bool {
        !self.jobs.contains_key(id) && self.is_due(id, Holds::ItsJobs)
    }

    fn is_due(&self, id: &str, holds: Holds) -> bool {
        self.next_try(id, holds).is_none_or(|next| next <= self.now)
    }

    fn next_try(&self, id: &str, holds: Holds) -> Option<Timestamp> {
        self.memory.waits.of_task(id, holds).map(|wait| wait.until)
    }

    fn count(&self, is_counted: impl Fn(&Job) -> bool) -> usize {
        self.jobs.values().filter(|job| is_counted(job)).count()
    }
}

impl Job {
    pub fn words(&self, id: &str) -> String {
        match self {
            Self::Agent { name, .. } => format!("{name} on {id}"),
            Self::Check => format!("the check of {id}"),
            Self::Land => format!("the landing of {id}"),
            Self::Tidy => format!("the clean-up of {id}"),
            Self::Ask(_) | Self::Explain(_) => format!("a write to {id}"),
        }
    }

    /// Whether it needs neither a client nor a new copy.
    pub fn is_chore(&self) -> bool {
        !matches!(self, Self::Agent { .. } | Self::Check | Self::Land)
    }

    pub fn is_held_by(&self, holds: Holds) -> bool {
        match holds {
            Holds::ItsAgent | Holds::AllAgents => matches!(self, Self::Agent { .. }),
            Holds::AllWork => !self.is_chore(),
            Holds::ItsJobs => true,
        }
    }
}

fn agent_of_a_run(name: &str, runs: &[String]) -> bool {
    AgentName::read(name).is_some_and(|agent| runs.iter().any(|run| run == agent.run))
}
