//! The states of a board's tasks that still matter, kept up to date from its events.
//!
//! It holds only what the board says, and every read first asks tack what is new. So a warm read
//! costs one run of tack, however old or large the board is.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::{sync::Mutex, time::Instant};

use super::{
    events::{self, Event, EventId},
    executor::read_state,
    notes::CHECK_LANDING,
    state::State,
};
use crate::{
    call::{Call, StepError},
    extras::{
        per_board::PerBoard,
        toolsets::tasks::{self, Status, Task},
    },
    tack::Command,
};

/// The events that the first run asks for. With more news than this, a second run gets the rest.
const TAIL: u64 = 16;
/// With more news than this, starting again is quicker.
const MAX_NEWS: u64 = 5_000;
/// One run of tack costs about as much as listing this many more tasks, or events.
const TASKS_PER_RUN: usize = 100;
const EVENTS_PER_RUN: u64 = 500;
/// Reading so many events in one run stays within the limit on tack's output.
const MAX_BULK_EVENTS: u64 = 25_000;
/// On a board that never rests, the last changes are left to the next read.
const MAX_PASSES: usize = 4;
const PARALLEL_RUNS: usize = 4;

/// Most urgent first, and then oldest first, as tack hands them out.
pub type States = Arc<[Arc<State>]>;

/// Outside the backlog, a task's description may be missing.
#[derive(Clone)]
pub struct Tasks {
    pub open: States,
    /// Those that are closed, and labelled `check-landing`.
    pub closed_to_check: States,
}

type ById = HashMap<String, Arc<State>>;

#[derive(Default)]
struct Cache {
    /// The board's newest event that has been applied.
    cursor: Option<Event>,
    tasks: ById,
    /// The last result, and when its last pass began.
    result: Option<(Tasks, Instant)>,
    /// What the last call of [`other_tasks`] asked for.
    others: ById,
}

static CACHES: PerBoard<Mutex<Cache>> = PerBoard::new();

pub async fn read_tasks(call: &Call<'_>) -> Result<Tasks, StepError> {
    read_tasks_as_of(call, Instant::now()).await
}

pub async fn open_tasks(call: &Call<'_>) -> Result<States, StepError> {
    Ok(read_tasks(call).await?.open)
}

/// Callers who need the board as of the same moment share one read.
pub async fn read_tasks_as_of(call: &Call<'_>, moment: Instant) -> Result<Tasks, StepError> {
    let cache = CACHES.of(&call.board);
    let mut cache = cache.lock().await;
    if let Some((tasks, _)) = cache.result.as_ref().filter(|(_, began)| *began > moment) {
        return Ok(tasks.clone());
    }
    let mut began = Instant::now();
    // A task that moves while its fields are read can be missed. It then has an event, which the next
    // pass finds.
    for pass in 0..MAX_PASSES {
        began = Instant::now();
        let Some(news) = cache.news(call).await? else { break };
        let reads_fields = !news.follow_cursor || news.events.iter().any(may_change_fields);
        cache.catch_up(call, news, pass == 0).await?;
        if !reads_fields {
            break;
        }
    }
    cache.update_stale_claims(call).await?;

    let mut all = Vec::from_iter(cache.tasks.values().cloned());
    all.sort_by(|a, b| a.task.rank().cmp(&b.task.rank()));
    let (open, closed): (Vec<_>, Vec<_>) = all.into_iter().partition(|state| state.task.is_open());
    let tasks = Tasks { open: open.into(), closed_to_check: closed.into() };
    cache.result = Some((tasks.clone(), began));
    Ok(tasks)
}

/// The states of tasks that [`open_tasks`] lacks, or has no history of. Each id comes with the
/// task's newest event.
pub async fn other_tasks(
    call: &Call<'_>,
    wanted: Vec<(String, EventId)>,
) -> Result<ById, StepError> {
    let cache = CACHES.of(&call.board);
    let known = cache.lock().await.others.clone();
    let read = |(id, seen): (String, EventId)| {
        // An open task's state also changes with its prerequisites, and with no event of its own.
        let is_current =
            |state: &&Arc<State>| state.history.seen() == seen && !state.task.is_open();
        let known = known.get(&id).filter(is_current).cloned();
        async move {
            let state = match known {
                Some(state) => state,
                None => read_state(call, &id).await?,
            };
            Ok((id, state))
        }
    };
    let others = HashMap::from_iter(in_parallel(wanted, read).await?);
    cache.lock().await.others.clone_from(&others);
    Ok(others)
}

/// The board's events that the cache has not applied, oldest first.
struct News {
    events: Vec<Event>,
    /// If not, they are only the newest few, and what the cache knows is of no use: this is its
    /// first read, or too much has happened, or the board's file was replaced.
    follow_cursor: bool,
}

impl Cache {
    async fn news(&self, call: &Call<'_>) -> Result<Option<News>, StepError> {
        let mut events = events::newest(call, TAIL).await?;
        let Some(cursor) = &self.cursor else {
            return Ok((!events.is_empty()).then_some(News { events, follow_cursor: false }));
        };
        let gap = events::end_of(&events).0.saturating_sub(cursor.id.0);
        if (TAIL..MAX_NEWS).contains(&gap) {
            events = events::newest(call, gap + TAIL).await?;
        }
        let Some(at_cursor) = events.iter().position(|event| event == cursor) else {
            return Ok(Some(News { events, follow_cursor: false }));
        };
        let events = events.split_off(at_cursor + 1);
        Ok((!events.is_empty()).then_some(News { events, follow_cursor: true }))
    }

    /// It changes the cache only after its last run of tack, so that a call that is cancelled
    /// leaves it whole.
    async fn catch_up(
        &mut self,
        call: &Call<'_>,
        news: News,
        is_first_pass: bool,
    ) -> Result<(), StepError> {
        let mut states = if news.follow_cursor { self.tasks.clone() } else { ById::new() };

        // Read the fields of the tasks that may have changed: one by one, or by listing all.
        let changed = changed_tasks(&states, &news.events);
        let is_listing_quicker = is_first_pass && changed.len() > 5 + states.len() / TASKS_PER_RUN;
        let mut fields = HashMap::new();
        if !news.follow_cursor || is_listing_quicker {
            fields.extend(list_kept(call).await?.into_iter().map(|task| (task.id.clone(), task)));
            states.retain(|id, _| fields.contains_key(id));
        } else {
            let show = |id: String| async move { Ok((id.clone(), tasks::show(call, &id).await?)) };
            fields.extend(in_parallel(changed.into_iter().collect(), show).await?);
        }

        // A task that only got a note keeps its fields, but needs a new state too.
        let mut news_by_task = by_task(news.events.iter().cloned());
        for state in news_by_task.keys().filter_map(|id| states.get(id)) {
            fields.entry(state.task.id.clone()).or_insert_with(|| state.task.clone());
        }

        // Add each task's news to what is known of its history.
        let mut lacking_history = Vec::new();
        for (id, task) in fields {
            let new_events = news_by_task.remove(&id).unwrap_or_default();
            if new_events.is_empty() && states.get(&id).is_some_and(|state| state.task == task) {
                continue;
            }
            let old_state = states.remove(&id);
            if !is_kept(&task) {
                continue;
            }
            let old_events = old_state.iter().flat_map(|state| state.history.events());
            let events = Vec::from_iter(old_events.chain(new_events));
            if is_whole(&events) {
                states.insert(id, Arc::new(State::of(task, &events)));
            } else if needs_history(&task) {
                lacking_history.push(task);
            } else {
                states.insert(id, Arc::new(State::of(task, &[])));
            }
        }

        // Read the histories whose beginning is not known.
        let ids = lacking_history.iter().map(|task| task.id.clone()).collect();
        let mut histories = read_histories(call, ids, events::end_of(&news.events)).await?;
        for task in lacking_history {
            let events = histories.remove(&task.id).unwrap_or_default();
            states.insert(task.id.clone(), Arc::new(State::of(task, &events)));
        }

        self.tasks = states;
        self.cursor = news.events.last().cloned();
        Ok(())
    }

    /// From 0.5 tack says whether a claim is stale, and that changes with no event.
    async fn update_stale_claims(&mut self, call: &Call<'_>) -> Result<(), StepError> {
        if self.tasks.values().all(|s| s.task.claimed_by.is_none() || s.task.claim_stale.is_none())
        {
            return Ok(());
        }
        for Task { id, claim_stale, version, .. } in tasks::claimed(call, None).await? {
            let is_outdated = |s: &&mut Arc<State>| {
                s.task.version == version && s.task.claim_stale != claim_stale
            };
            if let Some(state) = self.tasks.get_mut(&id).filter(is_outdated) {
                let task = Task { claim_stale, ..state.task.clone() };
                *state = Arc::new(State::of(task, &Vec::from_iter(state.history.events())));
            }
        }
        Ok(())
    }
}

fn is_kept(task: &Task) -> bool {
    task.is_open() || task.has_label(CHECK_LANDING)
}

/// A task may be listed twice.
async fn list_kept(call: &Call<'_>) -> Result<Vec<Task>, StepError> {
    let labelled = tasks::list(call, Command::new("list").option("label", [CHECK_LANDING]));
    let (labelled, open) = futures_util::future::try_join(labelled, tasks::open(call)).await?;
    Ok([labelled, open].concat())
}

fn may_change_fields(event: &Event) -> bool {
    event.event_type != "note"
}

/// The tasks whose fields these events may have changed.
fn changed_tasks(known: &ById, news: &[Event]) -> HashSet<String> {
    let mut changed = HashSet::new();
    let mut opened_or_closed = HashSet::new();
    for event in news.iter().filter(|event| may_change_fields(event)) {
        let Some(id) = &event.task_id else { continue };
        changed.insert(id.clone());
        if ["from", "to"].iter().filter_map(|key| event.status(key)).any(|end| !end.is_open()) {
            opened_or_closed.insert(id);
        }
    }
    // Whether a task can be taken changes with its prerequisites.
    for task in known.values().map(|state| &state.task) {
        if task.depends_on.iter().any(|id| opened_or_closed.contains(id)) {
            changed.insert(task.id.clone());
        }
    }
    changed
}

/// A ready task that nobody has changed has the same state whatever its notes say. Its history is
/// not read, which keeps a large plan cheap, and its `seen` may then be 0.
fn needs_history(task: &Task) -> bool {
    task.version > 1
        || task.status != Status::Ready
        || task.assignee.is_some()
        || task.cancelled_prerequisites().next().is_some()
}

fn is_whole(history: &[Event]) -> bool {
    history.first().is_some_and(|first| first.event_type == "task.created")
}

fn by_task(events: impl IntoIterator<Item = Event>) -> HashMap<String, Vec<Event>> {
    let mut by_task = HashMap::<_, Vec<_>>::new();
    for event in events {
        by_task.entry(event.task_id.clone().unwrap_or_default()).or_default().push(event);
    }
    by_task
}

/// The histories of these tasks, up to the board's event `until`. Later events are the next news.
async fn read_histories(
    call: &Call<'_>,
    mut missing: HashSet<String>,
    until: EventId,
) -> Result<HashMap<String, Vec<Event>>, StepError> {
    let mut found = HashMap::new();
    // One read of the board's newest events can replace a run of tack for each task. Open tasks are
    // mostly recent, so a short read is tried first, and then one of the whole history.
    let runs_saved = missing.len().saturating_sub(1) as u64;
    let short = (runs_saved * EVENTS_PER_RUN / 10).min(MAX_BULK_EVENTS);
    let whole = until.0 + TAIL;
    for count in [short, whole] {
        let is_cheaper = count <= missing.len() as u64 * EVENTS_PER_RUN;
        if missing.len() > 2 && is_cheaper && count <= MAX_BULK_EVENTS {
            let histories = by_task(events::newest(call, count).await?).into_iter();
            found.extend(histories.filter(|(id, events)| is_whole(events) && missing.remove(id)));
        }
    }
    let read = |id: String| async move { Ok((id.clone(), events::of_task(call, &id).await?)) };
    found.extend(in_parallel(missing.into_iter().collect(), read).await?);
    for events in found.values_mut() {
        events.retain(|event| event.id <= until);
    }
    Ok(found)
}

/// Runs a few reads at a time. All at once, they would overflow the queue for tack's processes.
pub async fn in_parallel<T, U, F: Future<Output = Result<U, StepError>>>(
    items: Vec<T>,
    read: impl FnMut(T) -> F,
) -> Result<Vec<U>, StepError> {
    stream::iter(items).map(read).buffered(PARALLEL_RUNS).try_collect().await
}
