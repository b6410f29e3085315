//! Waiting for work. One watcher for each board looks after a change, and gives a turn to those
//! waiters, longest first, whom something may suit. Only tack decides who gets what.

use std::{
    collections::HashSet,
    sync::{Arc, Mutex, Weak},
    time::Duration,
};

use tokio::{
    sync::{mpsc, oneshot},
    time::{Instant, sleep, timeout},
};

use super::tasks::{Listing, MAX_LIST_BYTES, Task};
use crate::{
    call::{Call, Gateway, StepError},
    living, lock,
    tack::{self, Board, BoardFile, Command, Document, Intent, Stamp},
};

const LOOK_EVERY: Duration = Duration::from_millis(50);
/// For a board whose file we cannot see.
const POLL_EVERY: Duration = Duration::from_secs(5);
/// Even a watched board is tried now and then, in case the file that we see is not tack's.
const RECHECK_INTERVAL: Duration = Duration::from_secs(15);
const GUARDS_EVERY: Duration = Duration::from_secs(1);
/// A waiter that is stuck in its turn must not hold up the rest for long.
const TURN: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Query {
    Work,
    Review,
    Held,
}

pub struct Wanted {
    pub queries: Vec<Query>,
    /// Must be true of every task that an attempt could get.
    pub may_suit: Box<dyn Fn(&Task) -> bool + Send + Sync>,
}

/// Answered with the task that the waiter got. Dropped if it got none.
type Turn = oneshot::Sender<String>;

struct Waiter {
    wanted: Wanted,
    turns: mpsc::UnboundedSender<Turn>,
    /// Tasks, each at one version, that it was offered and could not take.
    declined: Mutex<HashSet<(String, i64)>>,
}

struct Watcher {
    gateway: Arc<Gateway>,
    board: Arc<Board>,
    file: Option<BoardFile>,
    /// Longest first.
    waiters: Mutex<Vec<Weak<Waiter>>>,
    /// Blocked tasks, each at one version, that a waiter has declined. One speaks for all there.
    parked: Mutex<HashSet<(String, i64)>>,
    /// The board as of the last round, and when that was. Held for the length of a round.
    seen: tokio::sync::Mutex<(Option<Stamp>, Instant)>,
}

/// Repeats `attempt` until its document has a task or an error, or the time is up.
pub async fn wait<F: Future<Output = Result<Document, StepError>>>(
    call: &Call<'_>,
    seconds: u64,
    wanted: Wanted,
    attempt: impl Fn() -> F,
) -> Result<Document, StepError> {
    if seconds == 0 {
        return attempt().await;
    }
    let deadline = Instant::now() + Duration::from_secs(seconds);
    let watcher = Watcher::of(call).await;
    // Those who were here first get what is there now.
    watcher.round().await;
    let (turns, mut my_turns) = mpsc::unbounded_channel();
    let me = Arc::new(Waiter { wanted, turns, declined: Mutex::default() });
    lock(&watcher.waiters).push(Arc::downgrade(&me));

    let mut document = attempt().await?;
    while !document.failed() && document.task.is_null() {
        let patience = GUARDS_EVERY.min(deadline.saturating_duration_since(Instant::now()));
        // A task claimed for a client that has left would be nobody's.
        match call
            .request
            .stop_waiting
            .run_until_cancelled(timeout(patience, my_turns.recv()))
            .await
        {
            None => break,
            Some(Ok(turn)) => {
                document = attempt().await?;
                if let Some((turn, id)) = turn.zip(document.task["id"].as_str()) {
                    let _ = turn.send(id.into());
                }
            }
            Some(Err(_)) => call.admitted(&Intent::default())?,
        }
        if Instant::now() >= deadline && document.task.is_null() {
            return if watcher.file.is_none() { attempt().await } else { Ok(document) };
        }
    }
    Ok(document)
}

impl Watcher {
    async fn of(call: &Call<'_>) -> Arc<Self> {
        static ALL: Mutex<Vec<Weak<Watcher>>> = Mutex::new(Vec::new());
        let file = tack::locate(&call.gateway.launcher, &call.board).await;
        let mut all = lock(&ALL);
        if let Some(watcher) =
            living(&mut all).into_iter().find(|w| Arc::ptr_eq(&w.board, &call.board))
        {
            return watcher;
        }
        let (gateway, board) = (call.gateway.clone(), call.board.clone());
        let seen = (None, Instant::now()).into();
        let watcher = Arc::new(Self {
            gateway,
            board,
            file,
            waiters: Mutex::default(),
            parked: Mutex::default(),
            seen,
        });
        let watching = Arc::downgrade(&watcher);
        all.push(watching.clone());
        tokio::spawn(async move {
            while let Some(watcher) = watching.upgrade() {
                watcher.round().await;
                drop(watcher);
                sleep(LOOK_EVERY).await;
            }
        });
        watcher
    }

    async fn round(&self) {
        let mut seen = self.seen.lock().await;
        // Taken first, so that a write which lands during the round is not missed.
        let stamp = self.file.as_ref().and_then(BoardFile::stamp);
        let is_due =
            seen.1.elapsed() >= if stamp.is_some() { RECHECK_INTERVAL } else { POLL_EVERY };
        if stamp == seen.0 && !is_due {
            return;
        }
        let waiters = living(&mut lock(&self.waiters));
        let mut tasks = self
            .look(waiters.iter().flat_map(|waiter| waiter.wanted.queries.clone()).collect())
            .await;
        for waiter in waiters {
            let suited = tasks.iter().flatten().filter(|task| (waiter.wanted.may_suit)(task));
            let key = |task: &Task| (task.id.clone(), task.version);
            let blocked: Vec<_> =
                suited.clone().filter(|task| task.blocked_reason.is_some()).map(key).collect();
            let suited = &suited.map(key).collect::<HashSet<_>>() - &*lock(&self.parked);
            let has_news =
                !suited.is_subset(&lock(&waiter.declined)) || (is_due && !suited.is_empty());
            // If the look failed, each is to meet the error for itself.
            if tasks.is_some() && !has_news {
                continue;
            }
            let (turn, outcome) = oneshot::channel();
            let _ = waiter.turns.send(turn);
            match timeout(TURN, outcome).await {
                Ok(Ok(taken)) => {
                    tasks.iter_mut().for_each(|tasks| tasks.retain(|task| task.id != taken))
                }
                _ => {
                    *lock(&waiter.declined) = suited;
                    lock(&self.parked).extend(blocked);
                }
            }
        }
        *seen = (stamp, Instant::now());
    }

    async fn look(&self, queries: HashSet<Query>) -> Option<Vec<Task>> {
        let mut tasks = Vec::new();
        for look in queries {
            let list = Command::new(match look {
                Query::Work => "list --status=ready --eligible",
                Query::Review => "list --status=review",
                Query::Held => "list --status=in_progress",
            });
            let listed =
                self.gateway.launcher.read(&self.board, &list.output_limit(MAX_LIST_BYTES)).await;
            tasks.extend(listed.ok()?.parse::<Listing>().ok()?.tasks);
        }
        Some(tasks)
    }
}
