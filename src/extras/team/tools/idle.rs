//! What `take` says when it has no task: what waits for whom, and whether waiting can help.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::extras::team::{
    state::{Phase, State},
    summary::Viewer,
};

/// Counts of 0 are left out.
pub fn idle(open: &[Arc<State>], viewer: &Viewer) -> Value {
    let mut idle = json!({"then": "stop"});
    for state in open {
        let needs_person = viewer.stale(state).is_some() || viewer.is_landing_held_up(state);
        let whom = match state.phase() {
            _ if needs_person => "for_person",
            Phase::Waiting => "for_other_tasks",
            Phase::Ready | Phase::SentBack => "for_workers",
            Phase::Held => "being_worked_on",
            Phase::InReview => "in_review",
            Phase::Approved => "for_landing",
            _ => "for_person",
        };
        idle[whom] = (idle[whom].as_u64().unwrap_or(0) + 1).into();
        // Whatever is in agents' hands may be split, released, handed in or sent back.
        if !["for_person", "for_other_tasks"].contains(&whom) {
            idle["then"] = "wait".into();
        }
    }
    idle
}
