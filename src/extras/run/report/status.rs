//! What the inbox and the page are told of this run, through a file in its folder.

use jiff::Timestamp;
use serde_json::json;

use crate::extras::run::{
    Run, folder::log_name, landing::check, names::Role, schedule::starts::Job,
};
use crate::extras::{
    atomic::{self, Readers},
    team::{
        self,
        run_folder::{
            Activity, ActivityKind, FORMAT_VERSION, Problem, ProblemKind, RunStatus, Usage,
        },
    },
};

pub struct Status {
    pub now: RunStatus,
    written: Option<RunStatus>,
}

impl Status {
    pub fn new(run: &Run) -> Self {
        let name = run.policy.run.clone();
        let earlier = run.folder.records.statuses().into_iter().find(|it| it.name == name);
        let now = RunStatus {
            version: FORMAT_VERSION,
            name,
            started: Timestamp::now(),
            stopped: None,
            stop_cause: None,
            restart: None,
            night_began: None,
            landed: Vec::new(),
            branch: None,
            work_left: Vec::new(),
            activities: Vec::new(),
            problems: Vec::new(),
            usage: Usage::default(),
            task_usage: earlier.map(|earlier| earlier.task_usage).unwrap_or_default(),
        };
        Self { now, written: None }
    }

    pub fn job_began(&mut self, run: &Run, id: &str, job: &Job) {
        let (stage, name) = match job {
            Job::Agent { role: Role::Worker, name } => (ActivityKind::Work, name),
            Job::Agent { role: Role::Reviewer, name } => (ActivityKind::Review, name),
            Job::Check => (ActivityKind::Check, &run.lander.name),
            Job::Land => (ActivityKind::Landing, &run.lander.name),
            Job::Tidy | Job::Shelve | Job::Ask(_) => return,
        };
        let writer = if matches!(job, Job::Agent { .. }) { name } else { check::LOG_NAME };
        self.now.activities.push(Activity {
            name: name.clone(),
            task_id: id.into(),
            stage,
            since: Timestamp::now(),
            log: log_name(id, writer),
        });
    }

    pub fn job_ended(&mut self, id: &str) {
        self.now.activities.retain(|activity| activity.task_id != id);
    }

    pub fn add_usage(&mut self, id: &str, usage: Usage) {
        if !usage.is_empty() {
            self.now.usage += usage;
            *self.now.task_usage.entry(id.into()).or_default() += usage;
        }
    }

    /// A problem that lasts is one problem, so `--notify-cmd` hears only of its beginning.
    pub fn set_problem(&mut self, run: &Run, problem: Problem) {
        match self.now.problems.iter_mut().find(|other| other.kind == problem.kind) {
            Some(earlier) => *earlier = problem,
            None => {
                let Problem { kind, why, until, last_line, .. } = &problem;
                let line = json!({
                    "kind": kind, "run": run.policy.run, "by": run.lander.name, "text": why,
                    "until": until, "last_line": last_line,
                });
                team::notify(&run.gateway, line);
                self.now.problems.push(problem);
            }
        }
    }

    pub fn end_problem(&mut self, kind: ProblemKind) {
        self.now.problems.retain(|problem| problem.kind != kind);
    }

    /// A failure costs only what is shown, and the next change tries again.
    pub fn write(&mut self, run: &Run) {
        if self.written.as_ref() != Some(&self.now) {
            let path = run.folder.records.status_file(&self.now.name);
            let written = atomic::write(&path, &json!(self.now).to_string(), Readers::Unchanged);
            self.written = written.ok().map(|()| self.now.clone());
        }
    }
}
