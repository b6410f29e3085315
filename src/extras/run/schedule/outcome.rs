//! How a job has ended, for the scheduler to act on.

use std::sync::Arc;

use super::blame::Stall;
use crate::extras::run::{Obstacle, landing::scripts::Fault};
use crate::extras::team::{State, run_folder::Usage};

pub enum Outcome {
    AgentEnded {
        usage: Usage,
        result: AgentResult,
    },
    SentBack,
    /// It went back, because these files conflict with the base.
    Conflict(Vec<String>),
    /// The check fails on the base alone, whose tip this is.
    WaitsForBase {
        tip: String,
        trouble: Trouble,
    },
    MachineFails(Trouble),
    Landed,
    /// With the task as it was then, unless the board has no such task.
    Tidied(Option<Arc<State>>),
    /// Nothing to count: say, the task was cancelled, or the run was stopped.
    Other,
}

pub enum AgentResult {
    /// It moved its task on.
    Moved,
    /// It left its task where it was. `how` says how it ended, and quotes its log.
    Stalled {
        stall: Stall,
        how: String,
        last_line: Option<String>,
    },
    /// It was stopped, because its task was taken from it or the run ends.
    Interrupted,
    Obstacle(Obstacle),
}

/// Something that is no task's fault, for the person to read.
pub struct Trouble {
    pub why: String,
    pub last_line: Option<String>,
}

impl Trouble {
    pub fn on_base(base: &str, Fault { what, last_line, log, .. }: Fault) -> Self {
        let see = log.map(|log| format!(". See {}", log.display())).unwrap_or_default();
        Self { why: format!("on {base} alone, {what}{see}"), last_line }
    }

    pub fn full_disk() -> Self {
        Self { why: "the disk is full".into(), last_line: None }
    }
}
