//! The states of a board's open tasks, kept up to date from its events.
//!
//! It holds only what the board says, and every read first asks tack what is new. So a warm read
//! costs one run of tack, however old or large the board is.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex, Weak},
};

use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::time::Instant;

use super::{
    events::{self, Event},
    executor::with_history,
    state::State,
};
use crate::{
    call::{Call, StepError},
    extras::toolsets::tasks::{self, Task},
    lock,
    tack::Board,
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
pub type OpenTasks = Arc<[Arc<State>]>;

#[derive(Default)]
struct Cache {
    /// The board's newest event that has been applied.
    cursor: Option<Event>,
    tasks: HashMap<String, Arc<State>>,
    /// The last result, and when its read began.
    result: Option<(OpenTasks, Instant)>,
    /// What the last call of [`other_tasks`] asked for.
    others: HashMap<String, Arc<State>>,
}

fn cache_of(board: &Arc<Board>) -> Arc<tokio::sync::Mutex<Cache>> {
    type Caches = Vec<(Weak<Board>, Arc<tokio::sync::Mutex<Cache>>)>;
    static CACHES: Mutex<Caches> = Mutex::new(Vec::new());
    let mut caches = lock(&CACHES);
    caches.retain(|(board, _)| board.strong_count() > 0);
    let found = caches.iter().find(|(other, _)| other.as_ptr() == Arc::as_ptr(board));
    found.map(|(_, cache)| cache.clone()).unwrap_or_else(|| {
        let cache = Arc::default();
        caches.push((Arc::downgrade(board), Arc::clone(&cache)));
        cache
    })
}

pub async fn open_tasks(call: &Call<'_>) -> Result<OpenTasks, StepError> {
    open_tasks_as_of(call, Instant::now()).await
}

/// Callers who need the board as of the same moment share one read.
pub async fn open_tasks_as_of(call: &Call<'_>, moment: Instant) -> Result<OpenTasks, StepError> {
    let cache = cache_of(&call.board);
    let mut cache = cache.lock().await;
    if let Some((tasks, _)) = cache.result.as_ref().filter(|(_, began)| *began > moment) {
        return Ok(tasks.clone());
    }
    let began = Instant::now();
    for pass in 0..MAX_PASSES {
        if !cache.catch_up(call, pass == 0).await? {
            break;
        }
    }
    cache.update_stale_claims(call).await?;
    let mut tasks = Vec::from_iter(cache.tasks.values().cloned());
    tasks.sort_by(|a, b| a.task.rank().cmp(&b.task.rank()));
    Ok(cache.result.insert((tasks.into(), began)).0.clone())
}

/// The states of tasks that [`open_tasks`] lacks, or has no history of. Each id comes with the
/// task's newest event.
pub async fn other_tasks(
    call: &Call<'_>,
    wanted: Vec<(String, u64)>,
) -> Result<HashMap<String, Arc<State>>, StepError> {
    let cache = cache_of(&call.board);
    let known = cache.lock().await.others.clone();
    let read = |(id, seen): (String, u64)| {
        // An open task's state also changes with its prerequisites, and with no event of its own.
        let is_current =
            |state: &&Arc<State>| state.history.seen() == seen && !state.task.is_open();
        let known = known.get(&id).filter(is_current).cloned();
        async move {
            let Some(state) = known else {
                let state = with_history(call, tasks::show(call, &id).await?).await?;
                return Ok((id, state));
            };
            Ok((id, state))
        }
    };
    let others = HashMap::from_iter(in_parallel(wanted, read).await?);
    cache.lock().await.others.clone_from(&others);
    Ok(others)
}

impl Cache {
    /// False if nothing was new. It changes the cache only after its last run of tack, so that a
    /// call that is cancelled leaves it whole.
    async fn catch_up(&mut self, call: &Call<'_>, is_first_pass: bool) -> Result<bool, StepError> {
        let mut tail = events::newest(call, TAIL).await?;
        let last_id = |events: &[Event]| events.last().map_or(0, |event| event.id);
        let gap = self.cursor.as_ref().map(|cursor| last_id(&tail).saturating_sub(cursor.id));
        if let Some(gap @ TAIL..MAX_NEWS) = gap {
            tail = events::newest(call, gap + TAIL).await?;
        }
        // The cursor is also missing if the board's file was replaced.
        let at_cursor = tail.iter().position(|event| Some(event) == self.cursor.as_ref());
        let news = at_cursor.map_or(&tail[..], |at| &tail[at + 1..]);
        if news.is_empty() && (at_cursor.is_some() || self.cursor.is_none()) {
            return Ok(false);
        }
        let nothing = HashMap::new();
        let known = if at_cursor.is_some() { &self.tasks } else { &nothing };

        // A task can slip between two lists. It then has an event, and the next pass shows it.
        let changed = changed_tasks(known, news);
        let is_listed = at_cursor.is_none()
            || (is_first_pass && changed.len() > 4 + known.len() / TASKS_PER_RUN);
        let mut now: HashMap<String, Task> = HashMap::new();
        if is_listed {
            now.extend(tasks::open(call).await?.into_iter().map(|task| (task.id.clone(), task)));
        } else {
            let show = |id: String| async move { Ok((id.clone(), tasks::show(call, &id).await?)) };
            now.extend(in_parallel(changed.into_iter().collect(), show).await?);
        }

        let mut histories = by_task(news.iter().cloned());
        for (id, news) in &mut histories {
            if let Some(state) = known.get(id) {
                news.splice(..0, state.history.events());
                if !is_listed {
                    now.entry(id.clone()).or_insert_with(|| state.task.clone());
                }
            }
        }
        let is_unchanged = |task: &Task| {
            !histories.contains_key(&task.id)
                && known.get(&task.id).is_some_and(|s| s.task == *task)
        };
        let (same, other): (Vec<_>, Vec<_>) = now.into_values().partition(is_unchanged);
        let (open, closed): (Vec<_>, Vec<_>) = other.into_iter().partition(Task::is_open);
        for task in &open {
            let events = known.get(&task.id).into_iter().flat_map(|state| state.history.events());
            histories.entry(task.id.clone()).or_insert_with(|| events.collect());
        }
        histories.retain(|_, events| is_whole(events));
        let missing = open.iter().filter(|task| needs_history(task));
        let missing = missing.map(|task| task.id.clone()).filter(|id| !histories.contains_key(id));
        histories.extend(read_histories(call, missing.collect(), last_id(&tail)).await?);

        if is_listed {
            let same = HashSet::<String>::from_iter(same.into_iter().map(|task| task.id));
            self.tasks.retain(|id, _| same.contains(id));
        }
        closed.iter().for_each(|task| _ = self.tasks.remove(&task.id));
        for task in open {
            let events = histories.remove(&task.id).unwrap_or_default();
            self.tasks.insert(task.id.clone(), Arc::new(State::of(task, &events)));
        }
        self.cursor = tail.pop();
        Ok(true)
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

/// The tasks whose fields these events may have changed. A move changes its task's dependents too.
fn changed_tasks(known: &HashMap<String, Arc<State>>, news: &[Event]) -> HashSet<String> {
    let ids = |keep: fn(&Event) -> bool| -> HashSet<_> {
        news.iter().filter(|event| keep(event)).filter_map(|event| event.task_id.clone()).collect()
    };
    let opened_or_closed = ids(|event| {
        ["from", "to"].iter().any(|key| matches!(event.text(key), Some("done" | "cancelled")))
    });
    let dependents = known.values().map(|state| &state.task);
    let dependents =
        dependents.filter(|task| task.depends_on.iter().any(|id| opened_or_closed.contains(id)));
    let mut changed = ids(|event| event.event_type != "note");
    changed.extend(dependents.map(|task| task.id.clone()));
    changed
}

/// A ready task that nobody has changed has the same state whatever its notes say. Its history is
/// not read, which keeps a large plan cheap, and its `seen` may then be 0.
fn needs_history(task: &Task) -> bool {
    task.version > 1
        || task.status != "ready"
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
    until: u64,
) -> Result<HashMap<String, Vec<Event>>, StepError> {
    let mut found = HashMap::new();
    // Open tasks are mostly recent, so the end of the board's history is tried before all of it.
    for is_all in [false, true] {
        let worth = missing.len().saturating_sub(1) as u64 * EVENTS_PER_RUN;
        let count = if is_all { until + TAIL } else { (worth / 10).min(MAX_BULK_EVENTS) };
        if missing.len() > 2 && count <= (worth + EVENTS_PER_RUN).min(MAX_BULK_EVENTS) {
            let histories = by_task(events::newest(call, count).await?).into_iter();
            found.extend(histories.filter(|(id, events)| is_whole(events) && missing.remove(id)));
        }
    }
    let read = |id: String| async move { Ok((id.clone(), events::of_task(call, &id).await?)) };
    found.extend(in_parallel(missing.into_iter().collect(), read).await?);
    found.values_mut().for_each(|events| events.retain(|event| event.id <= until));
    Ok(found)
}

/// Runs a few reads at a time. All at once, they would overflow the queue for tack's processes.
pub async fn in_parallel<T, U, F: Future<Output = Result<U, StepError>>>(
    items: Vec<T>,
    read: impl FnMut(T) -> F,
) -> Result<Vec<U>, StepError> {
    stream::iter(items).map(read).buffered(PARALLEL_RUNS).try_collect().await
}
