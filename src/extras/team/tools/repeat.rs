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
    let mut found = Ids::new();
    for planned in order {
        if let Some(id) = find(call, me, planned, &found).await? {
            found.insert(planned.key().into(), id);
        }
    }

    let mut others = tasks::open(call).await?;
    others.retain(|task| !found.values().any(|id| *id == task.id));
    others.sort_by(|a, b| a.id.cmp(&b.id));
    for planned in order.iter().filter(|planned| !found.contains_key(planned.key())) {
        let title = fold(planned.title.0.trim());
        if let Some(open) = others.iter().find(|task| fold(&task.title) == title) {
            let key = planned.key();
            warnings.push(format!("{key}: {} is open, and has the same title", open.id));
        }
    }
    Ok(found)
}

/// Asks by label, since a list of all tasks would grow with the finished ones.
async fn find(
    call: &Call<'_>,
    me: &str,
    planned: &Planned,
    found: &Ids,
) -> Result<Option<String>, StepError> {
    let by_mark = Command::new("list").option("label", [planned.mark(me, found)]);
    let mut marked = tasks::list(call, by_mark).await?;
    marked.sort_by(|a, b| a.id.cmp(&b.id));
    for task in marked {
        // A plan may hold several tasks that are alike.
        let is_taken = found.values().any(|id| *id == task.id);
        let was_withdrawn = task.status == Status::Cancelled && planned.status().0 != "cancelled";
        if is_taken || was_withdrawn || was_closed_long_ago(&task) {
            continue;
        }
        // Anyone can copy a label.
        let history = events::of_task(call, &task.id).await?;
        if history.first().is_some_and(|created| created.actor == me) {
            return Ok(Some(task.id));
        }
    }
    Ok(None)
}

fn was_closed_long_ago(task: &Task) -> bool {
    !task.is_open() && Timestamp::now().duration_since(task.updated_at) >= CLOSED_LONG_AGO
}
