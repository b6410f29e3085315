//! How a job has ended, for the scheduler to act on.

use std::sync::Arc;

use super::{blame::Stall, waits::Trouble};
use crate::extras::{
    run::Obstacle,
    team::{State, run_folder::Usage},
};

pub enum Outcome {
    AgentEnded {
        usage: Usage,
        result: AgentResult,
    },
    SentBack,
    /// It went back, because these files conflict with the base.
    Conflict(Vec<String>),
    /// The set-up or the check fails on the base alone, whose tip this is.
    BaseFails {
        tip: String,
        trouble: Trouble,
    },
    Landed,
    /// With the task as it was then, unless the board has no such task.
    Tidied(Option<Arc<State>>),
    /// Nothing to count: say, the task was cancelled, or the run was stopped.
    Other,
}

pub enum AgentResult {
    /// It moved its task on.
    Moved,
    Stalled(Stalled),
    /// It was stopped, because its task was taken from it or the run ends.
    Interrupted,
    Obstacle(Obstacle),
}

/// An agent has left its task where it was.
pub struct Stalled {
    pub stall: Stall,
    /// How it ended, with the end of its log.
    pub how: String,
    pub last_line: Option<String>,
}
