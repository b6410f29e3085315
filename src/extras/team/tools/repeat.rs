//! Finding the tasks of a plan that the caller has already made, so that a repeat doubles none.
//!
//! Each task is born with the label `made:HASH`, which stands for its maker and for what was asked
//! for. So it is found again however it has been edited since.

use jiff::{SignedDuration, Timestamp};

use super::plan::{Ids, Planned};
use crate::{
    call::{Call, StepError},
    extras::{
        team::events,
        toolsets::tasks::{self, Status, Task, fold},
    },
    tack::Command,
};

/// Whoever asks for a task again so long after it was closed wants a new one.
const CLOSED_LONG_AGO: SignedDuration = SignedDuration::from_hours(1);

/// `order` has prerequisites first. Adds a warning for each new task whose title is already open.
pub async fn made_earlier(
    call: &Call<'_>,
    me: &str,
    order: &[&Planned],
    warnings: &mut Vec<String>,
) -> Result<Ids, StepError> {
    let mut board = tasks::list(call, Command::new("list")).await?;
    let now = Timestamp::now();
    board.retain(|task| task.is_open() || now.duration_since(task.updated_at) < CLOSED_LONG_AGO);
    board.sort_by(|a, b| a.id.cmp(&b.id));

    let mut found = Ids::new();
    for planned in order {
        let key = planned.key();
        // Each task is taken off the list, since a plan may hold several that are alike.
        if let Some(index) = position_of(call, me, planned, &found, &board).await? {
            found.insert(key.into(), board.remove(index).id);
            continue;
        }
        let title = fold(planned.title.0.trim());
        if let Some(open) = board.iter().find(|task| task.is_open() && fold(&task.title) == title) {
            warnings.push(format!("{key}: {} is open, and has the same title", open.id));
        }
    }
    Ok(found)
}

async fn position_of(
    call: &Call<'_>,
    me: &str,
    planned: &Planned,
    ids: &Ids,
    board: &[Task],
) -> Result<Option<usize>, StepError> {
    let mark = planned.mark(me, ids);
    for (index, task) in board.iter().enumerate() {
        let was_withdrawn = task.status == Status::Cancelled && planned.status().0 != "cancelled";
        if was_withdrawn || !task.labels.contains(&mark) {
            continue;
        }
        // Anyone can copy a label.
        let history = events::of_task(call, &task.id).await?;
        if history.first().is_some_and(|created| created.actor == me) {
            return Ok(Some(index));
        }
    }
    Ok(None)
}
