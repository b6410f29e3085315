//! Finding the tasks of a plan that the caller has already made, so that a repeat doubles none.
//!
//! A plan leaves no mark on its tasks. So a task counts as made if the caller created it, and its
//! title, description, labels and prerequisites are as planned, or were so before an edit.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use jiff::{SignedDuration, Timestamp};

use super::plan::{Ids, Planned};
use crate::{
    call::{Call, StepError},
    extras::{
        team::{
            events::{self, Event},
            executor::read_state,
            notes::{Kind, split_carried},
            state::State,
        },
        toolsets::tasks::{self, Status, Task, fold},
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
    let recent = events::newest(call, RECENT_EVENTS).await?;
    let board = tasks_to_compare(call, me, &titles, &recent).await?;

    let mut by_title = HashMap::<String, Vec<&Task>>::new();
    for task in &board {
        by_title.entry(fold(&task.title)).or_default().push(task);
    }
    let shares_a_title = titles.iter().any(|title| by_title.contains_key(title));
    let retitled = retitled(&board, &recent);

    let mut search = Search { call, me, found: Ids::new(), states: HashMap::new() };
    for planned in order {
        let key = planned.key();
        let title = planned.title.0.trim();
        let namesakes = by_title.get(&fold(title)).cloned().unwrap_or_default();
        let mut candidates = namesakes.clone();
        candidates.retain(|task| task.title == title);
        // tack does not keep an old title, so something else must suggest that this is a repeat.
        if shares_a_title || !own_description(planned).is_empty() {
            candidates.extend(&retitled);
        }

        if let Some(made) = search.first_match(planned, &candidates).await? {
            if made.title != title {
                let Task { id, title, .. } = made;
                warnings.push(format!("{key}: taken to be {id}, whose title is now \"{title}\""));
            }
            search.found.insert(key.into(), made.id.clone());
        } else if let Some(open) = namesakes.iter().find(|t| t.is_open() && !search.has_found(t)) {
            warnings.push(format!("{key}: {} is open, and has the same title", open.id));
        }
    }
    Ok(search.found)
}

/// The open tasks and the recent closed ones, oldest first. `titles` are the plan's, folded.
async fn tasks_to_compare(
    call: &Call<'_>,
    me: &str,
    titles: &HashSet<String>,
    recent: &[Event],
) -> Result<Vec<Task>, StepError> {
    let is_recent = |time| Timestamp::now().duration_since(time) < REPEAT_WITHIN;
    let mut board = tasks::open(call).await?;

    // Closed tasks are many, so they are listed only if this may be a repeat.
    let open: HashSet<_> = board.iter().map(|task| &task.id).collect();
    let made_one_that_is_closed = recent
        .iter()
        .filter(|event| event.event_type == "task.created" && event.actor == me)
        .filter(|event| is_recent(event.timestamp))
        .any(|event| event.task_id.as_ref().is_some_and(|id| !open.contains(id)));
    if made_one_that_is_closed || board.iter().any(|task| titles.contains(&fold(&task.title))) {
        board = tasks::list(call, Command::new("list")).await?;
    }
    board.retain(|task| task.is_open() || is_recent(task.created_at));
    board.sort_by(|a, b| a.id.cmp(&b.id));
    Ok(board)
}

fn retitled<'a>(board: &'a [Task], recent: &[Event]) -> Vec<&'a Task> {
    let edits = recent.iter().filter(|event| event.fields().contains(&"title"));
    let ids: HashSet<_> = edits.filter_map(|event| event.task_id.as_ref()).collect();
    board.iter().filter(|task| ids.contains(&task.id)).collect()
}

struct Search<'a> {
    call: &'a Call<'a>,
    me: &'a str,
    found: Ids,
    /// Of the candidates so far, so that none is read twice.
    states: HashMap<String, Arc<State>>,
}

impl Search<'_> {
    fn has_found(&self, task: &Task) -> bool {
        self.found.values().any(|id| *id == task.id)
    }

    async fn first_match<'t>(
        &mut self,
        planned: &Planned,
        candidates: &[&'t Task],
    ) -> Result<Option<&'t Task>, StepError> {
        for task in candidates {
            let was_withdrawn =
                task.status == Status::Cancelled && planned.status().0 != "cancelled";
            if was_withdrawn || self.has_found(task) {
                continue;
            }
            if !self.states.contains_key(&task.id) {
                self.states.insert(task.id.clone(), read_state(self.call, &task.id).await?);
            }
            let state = &self.states[&task.id];
            let is_mine = state.history.entries.first().is_some_and(|first| first.by == self.me);
            if is_mine
                && has_planned_labels(state, planned)
                && has_prerequisites(state, &planned.prerequisites(&self.found))
                && has_planned_description(state, planned)
            {
                return Ok(Some(task));
            }
        }
        Ok(None)
    }
}

/// Now, or when it was made.
fn has_planned_labels(State { task, history }: &State, planned: &Planned) -> bool {
    let wanted = folded(&planned.labels);
    let at_first = history.entries.first().map(|created| folded(created.event.list("labels")));
    folded(&task.labels) == wanted || at_first == Some(wanted)
}

fn folded(labels: impl IntoIterator<Item: AsRef<str>>) -> BTreeSet<String> {
    labels.into_iter().map(|label| fold(label.as_ref().trim())).collect()
}

/// Now, or when it was made, which undoing each later change shows.
fn has_prerequisites(State { task, history }: &State, wanted: &BTreeSet<String>) -> bool {
    let now = BTreeSet::from_iter(task.depends_on.clone());
    let mut at_first = now.clone();
    for entry in history.entries.iter().rev() {
        if entry.kind == Kind::DependencyAdded {
            at_first.remove(&entry.detail);
        } else if entry.kind == Kind::DependencyRemoved {
            at_first.insert(entry.detail.clone());
        }
    }
    now == *wanted || at_first == *wanted
}

/// tack does not keep an old description, so an edited one counts if the title is the same.
fn has_planned_description(State { task, history }: &State, planned: &Planned) -> bool {
    let is_edited = history.entries.iter().any(|entry| entry.changes("description"));
    let (description, _) = split_carried(&task.description);
    description == own_description(planned) || (is_edited && task.title == planned.title.0.trim())
}

/// Without the messages that `split` adds, of which there may be more at a repeat.
fn own_description(planned: &Planned) -> &str {
    split_carried(planned.description.as_deref().unwrap_or_default()).0
}
