//! Waiting for work. The calls that wait on a board form a queue. After each change to the board,
//! each gets a turn to try again, longest waiting first. Only tack decides who gets what.

use std::{
    collections::HashSet,
    sync::{Arc, Mutex, Weak},
    time::Duration,
};

use tokio::{
    sync::{mpsc, oneshot},
    time::{Instant, sleep, timeout},
};

use tokio_util::sync::{CancellationToken, DropGuard};

use super::tasks::{Listing, MAX_LIST_BYTES, Task};
use crate::{
    call::{Call, Gateway, StepError},
    extras::per_board::PerBoard,
    lock,
    tack::{Board, Command, Document, Intent, Look, Watcher},
};

/// The least time between two rounds, so that a busy board does not keep tack running.
const REST: Duration = Duration::from_millis(40);
/// For a board whose file we cannot see.
const BLIND_INTERVAL: Duration = Duration::from_secs(5);
/// How often a waiting call checks for a pause or a revoked token.
const GUARD_INTERVAL: Duration = Duration::from_secs(1);
/// A waiter that is stuck in its turn must not hold up the rest for long.
const TURN_LIMIT: Duration = Duration::from_secs(3);

static QUEUES: PerBoard<Mutex<Weak<Queue>>> = PerBoard::new();

/// Lets the queue skip a waiter's turn when the board has nothing for it.
pub struct Wanted {
    pub is_review: bool,
    /// Must be true of every task that an attempt could get.
    pub may_suit: Box<dyn Fn(&Task) -> bool + Send + Sync>,
}

struct Turn {
    /// When the change was noticed.
    noticed: Instant,
    /// For the id of the task that the waiter got. Dropped if it got none.
    taken: oneshot::Sender<String>,
}

struct Waiter {
    wanted: Option<Wanted>,
    turns: mpsc::UnboundedSender<Turn>,
    /// Tasks, each at one version, that it was offered and could not take.
    declined: Mutex<HashSet<(String, i64)>>,
}

/// The waiting calls own it, so it ends with the last of them.
struct Queue {
    gateway: Arc<Gateway>,
    board: Arc<Board>,
    watcher: Arc<Watcher>,
    /// Longest first.
    waiters: Mutex<Vec<Weak<Waiter>>>,
    /// The board as of the last round. Locked for the length of a round.
    last_round: tokio::sync::Mutex<Look>,
    _stop_rounds: DropGuard,
}

/// Repeats `attempt` until its document has a task or an error, or the time is up. On a turn,
/// `attempt` gets the moment at which the change was noticed. With no `wanted`, every change is a turn.
pub async fn wait<F: Future<Output = Result<Document, StepError>>>(
    call: &Call<'_>,
    seconds: u64,
    wanted: Option<Wanted>,
    attempt: impl Fn(Option<Instant>) -> F,
) -> Result<Document, StepError> {
    if seconds == 0 {
        return attempt(None).await;
    }
    let deadline = Instant::now() + Duration::from_secs(seconds);
    let queue = Queue::of(call).await;
    // Those who were here first get what is there now.
    queue.round().await;
    let (turns, mut my_turns) = mpsc::unbounded_channel();
    let me = Arc::new(Waiter { wanted, turns, declined: Mutex::default() });
    lock(&queue.waiters).push(Arc::downgrade(&me));

    let mut document = attempt(None).await?;
    while !document.failed() && document.task.is_null() {
        let patience = GUARD_INTERVAL.min(deadline.saturating_duration_since(Instant::now()));
        tokio::select! {
            biased;
            // A task claimed for a client that has left would be nobody's.
            () = call.request.stop_waiting.cancelled() => break,
            Some(turn) = my_turns.recv() => {
                document = attempt(Some(turn.noticed)).await?;
                if let Some(id) = document.task["id"].as_str() {
                    let _ = turn.taken.send(id.into());
                }
            }
            () = sleep(patience) => call.admitted(&Intent::default())?,
        }
        if Instant::now() >= deadline && document.task.is_null() {
            // A board that we cannot see may have changed since its last round.
            return if queue.watcher.sees_file() { Ok(document) } else { attempt(None).await };
        }
    }
    Ok(document)
}

impl Queue {
    async fn of(call: &Call<'_>) -> Arc<Self> {
        let watcher = call.board.watcher(&call.gateway.launcher).await;
        let current = QUEUES.of(&call.board);
        let mut current = lock(&current);
        if let Some(queue) = current.upgrade() {
            return queue;
        }
        let stop = CancellationToken::new();
        let queue = Arc::new(Self {
            gateway: call.gateway.clone(),
            board: call.board.clone(),
            watcher: watcher.clone(),
            waiters: Mutex::default(),
            last_round: watcher.look().into(),
            _stop_rounds: stop.clone().drop_guard(),
        });
        *current = Arc::downgrade(&queue);
        tokio::spawn(stop.run_until_cancelled_owned(Self::keep_serving(current.clone(), watcher)));
        queue
    }

    async fn keep_serving(queue: Weak<Self>, watcher: Arc<Watcher>) {
        while let Some(queue) = queue.upgrade() {
            let look = queue.round().await;
            drop(queue);
            sleep(REST).await;
            watcher.changed_since(look, BLIND_INTERVAL).await;
        }
    }

    /// Gives out turns if the board may have changed. Returns the look that the last turns covered.
    async fn round(&self) -> Look {
        let mut last_round = self.last_round.lock().await;
        let look = self.watcher.look();
        let is_overdue = last_round.expiry(BLIND_INTERVAL) <= Instant::now();
        if is_overdue || look.differs_from(&last_round) {
            self.give_turns(is_overdue).await;
            *last_round = look;
        }
        *last_round
    }

    /// With `is_overdue`, a waiter is also offered again what it could not take before.
    async fn give_turns(&self, is_overdue: bool) {
        let noticed = Instant::now();
        let waiters = self.living_waiters();
        let stages = waiters.iter().filter_map(|waiter| Some(waiter.wanted.as_ref()?.is_review));
        // If the listing fails, each waiter gets a turn, and meets the error for itself.
        let mut on_offer = self.on_offer(stages.collect()).await;
        for waiter in waiters {
            let mut suited = HashSet::new();
            if let Some(wanted) = &waiter.wanted
                && let Some(tasks) = &on_offer
            {
                let suits = tasks.iter().filter(|task| (wanted.may_suit)(task));
                suited.extend(suits.map(|task| (task.id.clone(), task.version)));
                if suited.is_empty() || (!is_overdue && suited.is_subset(&lock(&waiter.declined))) {
                    continue;
                }
            }
            let (taken, outcome) = oneshot::channel();
            let _ = waiter.turns.send(Turn { noticed, taken });
            let Ok(Ok(taken)) = timeout(TURN_LIMIT, outcome).await else {
                *lock(&waiter.declined) = suited;
                continue;
            };
            if let Some(tasks) = &mut on_offer {
                tasks.retain(|task| task.id != taken);
            }
        }
    }

    fn living_waiters(&self) -> Vec<Arc<Waiter>> {
        let mut waiters = lock(&self.waiters);
        waiters.retain(|waiter| waiter.strong_count() > 0);
        waiters.iter().filter_map(Weak::upgrade).collect()
    }

    /// `stages` holds `true` for review, and `false` for work.
    async fn on_offer(&self, stages: HashSet<bool>) -> Option<Vec<Task>> {
        let mut tasks = Vec::new();
        for is_review in stages {
            let words =
                if is_review { "list --status=review" } else { "list --status=ready --eligible" };
            let list = Command::new(words).output_limit(MAX_LIST_BYTES);
            let listed = self.gateway.launcher.read(&self.board, &list).await;
            tasks.extend(listed.ok()?.parse::<Listing>().ok()?.tasks);
        }
        Some(tasks)
    }
}
