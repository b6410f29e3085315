//! Finding the tasks of a plan that the caller has already made, so that a repeat doubles none.

use std::collections::{BTreeSet, HashMap, HashSet};

use jiff::{SignedDuration, Timestamp};

use super::plan::{Ids, Planned};
use crate::{
    call::{Call, StepError},
    extras::{
        team::{events, executor::Executor, notes::Kind, state::State},
        toolsets::tasks::{self, Task, fold},
    },
    tack::Command,
};

/// A closed task that was made longer ago than this is not from the call that is being repeated.
const REPEAT_WITHIN: SignedDuration = SignedDuration::from_hours(1);
/// About twice the events of a whole plan, from its creation until it is done.
const RECENT_EVENTS: u64 = 2_000;

/// Adds a warning for each of the other tasks whose title is already open.
pub async fn made_earlier(
    call: &Call<'_>,
    me: &str,
    order: &[&Planned],
    warnings: &mut Vec<String>,
) -> Result<Ids, StepError> {
    let titles: HashSet<_> = order.iter().map(|planned| fold(planned.title.0.trim())).collect();
    let is_recent = |time| Timestamp::now().duration_since(time) < REPEAT_WITHIN;
    let recent = events::newest(call, RECENT_EVENTS).await?;
    let mut board = tasks::open(call).await?;
    // Closed tasks are many, so they are listed only if this may be a repeat.
    let open: HashSet<_> = board.iter().map(|task| Some(&task.id)).collect();
    let has_closed_one = recent.iter().any(|event| {
        let is_mine = event.event_type == "task.created" && event.actor == me;
        is_mine && is_recent(event.timestamp) && !open.contains(&event.task_id.as_ref())
    });
    if has_closed_one || board.iter().any(|task| titles.contains(&fold(&task.title))) {
        board = tasks::list(call, Command::new("list")).await?;
    }
    board.retain(|task| task.is_open() || is_recent(task.created_at));
    board.sort_by(|a, b| a.id.cmp(&b.id));

    let retitled = recent.iter().filter(|event| event.fields().contains(&"title"));
    let retitled: HashSet<_> = retitled.filter_map(|event| event.task_id.as_ref()).collect();
    let retitled: Vec<_> = board.iter().filter(|task| retitled.contains(&task.id)).collect();
    let mut by_title = HashMap::<_, Vec<_>>::new();
    board.iter().for_each(|task| by_title.entry(fold(&task.title)).or_default().push(task));
    let shares_a_title = titles.iter().any(|title| by_title.contains_key(title));

    let (mut ids, mut states) = (Ids::new(), HashMap::new());
    for planned in order {
        let namesakes = by_title.get(&fold(planned.title.0.trim())).map_or(&[][..], Vec::as_slice);
        // tack does not keep an old title, so something else must suggest that this is a repeat.
        let may_be_retitled = shares_a_title || planned.description.is_some();
        let exact = namesakes.iter().filter(|task| task.title == planned.title.0.trim());
        let mut found = None;
        for task in exact.chain(retitled.iter().filter(|_| may_be_retitled)) {
            let was_withdrawn = task.status == "cancelled" && planned.status().0 != "cancelled";
            if was_withdrawn || ids.values().any(|id| *id == task.id) {
                continue;
            }
            if !states.contains_key(&task.id) {
                states.insert(&task.id, Executor::read(call, me, &task.id).await?.state);
            }
            if is_same(planned, &states[&task.id], me, &ids) {
                found = Some(*task);
                break;
            }
        }
        let is_unclaimed = |task: &&&Task| task.is_open() && !ids.values().any(|id| *id == task.id);
        let key = planned.key();
        match (found, namesakes.iter().find(is_unclaimed)) {
            (Some(Task { id, title, .. }), _) => {
                if *title != planned.title.0.trim() {
                    warnings
                        .push(format!("{key}: taken to be {id}, whose title is now \"{title}\""));
                }
                ids.insert(key.into(), id.clone());
            }
            (None, Some(open)) => {
                warnings.push(format!("{key}: {} is open, and has the same title", open.id));
            }
            (None, None) => {}
        }
    }
    Ok(ids)
}

/// Whether `me` made this task, and each field is as planned or was so before an edit.
fn is_same(planned: &Planned, State { task, history, .. }: &State, me: &str, ids: &Ids) -> bool {
    let Some(created) = history.entries.first().filter(|created| created.by == me) else {
        return false;
    };
    let folded = |labels: Vec<&str>| BTreeSet::from_iter(labels.iter().map(|l| fold(l.trim())));
    let labels = folded(planned.labels.iter().map(String::as_str).collect());
    let [labels_now, labels_then] =
        [task.labels.iter().map(String::as_str).collect(), created.event.list("labels").collect()];

    let prerequisites_now = BTreeSet::from_iter(task.depends_on.clone());
    let mut prerequisites_then = prerequisites_now.clone();
    for entry in history.entries.iter().rev() {
        match entry.kind {
            Kind::DependencyAdded => prerequisites_then.remove(&entry.detail),
            Kind::DependencyRemoved => prerequisites_then.insert(entry.detail.clone()),
            _ => continue,
        };
    }
    let is_edited = task.title == planned.title.0.trim()
        && history.entries.iter().any(|entry| entry.changes("description"));
    [folded(labels_now), folded(labels_then)].contains(&labels)
        && [prerequisites_now, prerequisites_then].contains(&planned.prerequisites(ids))
        && (is_edited || task.description == planned.description.as_deref().unwrap_or_default())
}
