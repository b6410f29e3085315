//! Waiting for work. One watcher for each board notices a change, and then gives each waiting call a
//! turn to try again, longest waiting first. Only tack decides who gets what.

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
    lock,
    tack::{self, Board, BoardFile, Command, Document, Intent, Stamp},
    upgrade_all,
};

const WATCH_INTERVAL: Duration = Duration::from_millis(50);
/// For a board whose file we cannot see.
const POLL_INTERVAL: Duration = Duration::from_secs(5);
/// Even a watched board is tried now and then, in case the file that we see is not tack's.
const RECHECK_INTERVAL: Duration = Duration::from_secs(15);
/// How often a waiting call checks for a pause or a revoked token.
const GUARD_INTERVAL: Duration = Duration::from_secs(1);
/// A waiter that is stuck in its turn must not hold up the rest for long.
const TURN_LIMIT: Duration = Duration::from_secs(3);

/// Lets the watcher skip a waiter's turn when the board has nothing for it.
pub struct Wanted {
    pub is_review: bool,
    /// Must be true of every task that an attempt could get.
    pub may_suit: Box<dyn Fn(&Task) -> bool + Send + Sync>,
}

struct Turn {
    /// When the watcher noticed the change.
    changed_at: Instant,
    /// For the id of the task that the waiter got. Dropped if it got none.
    taken: oneshot::Sender<String>,
}

struct Waiter {
    wanted: Option<Wanted>,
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
    /// The board as of the last round, and when that was. Held for the length of a round.
    seen: tokio::sync::Mutex<(Option<Stamp>, Instant)>,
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
    let watcher = Watcher::of(call).await;
    // Those who were here first get what is there now.
    watcher.round().await;
    let (turns, mut my_turns) = mpsc::unbounded_channel();
    let me = Arc::new(Waiter { wanted, turns, declined: Mutex::default() });
    lock(&watcher.waiters).push(Arc::downgrade(&me));

    let mut document = attempt(None).await?;
    while !document.failed() && document.task.is_null() {
        let patience = GUARD_INTERVAL.min(deadline.saturating_duration_since(Instant::now()));
        // A task claimed for a client that has left would be nobody's.
        match call
            .request
            .stop_waiting
            .run_until_cancelled(timeout(patience, my_turns.recv()))
            .await
        {
            None => break,
            Some(Ok(turn)) => {
                document = attempt(turn.as_ref().map(|turn| turn.changed_at)).await?;
                if let Some((turn, id)) = turn.zip(document.task["id"].as_str()) {
                    let _ = turn.taken.send(id.into());
                }
            }
            Some(Err(_)) => call.admitted(&Intent::default())?,
        }
        if Instant::now() >= deadline && document.task.is_null() {
            return if watcher.file.is_none() { attempt(None).await } else { Ok(document) };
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
            upgrade_all(&mut all).into_iter().find(|w| Arc::ptr_eq(&w.board, &call.board))
        {
            return watcher;
        }
        let (gateway, board) = (call.gateway.clone(), call.board.clone());
        let seen = (None, Instant::now()).into();
        let watcher = Arc::new(Self { gateway, board, file, waiters: Mutex::default(), seen });
        let watching = Arc::downgrade(&watcher);
        all.push(watching.clone());
        tokio::spawn(async move {
            while let Some(watcher) = watching.upgrade() {
                watcher.round().await;
                drop(watcher);
                sleep(WATCH_INTERVAL).await;
            }
        });
        watcher
    }

    async fn round(&self) {
        let mut seen = self.seen.lock().await;
        // Taken first, so that a write which lands during the round is not missed.
        let stamp = self.file.as_ref().and_then(BoardFile::stamp);
        let is_due =
            seen.1.elapsed() >= if stamp.is_some() { RECHECK_INTERVAL } else { POLL_INTERVAL };
        if stamp == seen.0 && !is_due {
            return;
        }
        let (waiters, changed_at) = (upgrade_all(&mut lock(&self.waiters)), Instant::now());
        let stages = waiters.iter().filter_map(|waiter| Some(waiter.wanted.as_ref()?.is_review));
        let mut tasks = self.on_offer(stages.collect()).await;
        for waiter in waiters {
            let mut suited = HashSet::new();
            // If the listing failed, each waiter is to meet the error for itself.
            if let Some((wanted, tasks)) = waiter.wanted.as_ref().zip(tasks.as_ref()) {
                let suits = tasks.iter().filter(|task| (wanted.may_suit)(task));
                suited.extend(suits.map(|task| (task.id.clone(), task.version)));
                if suited.is_empty() || (!is_due && suited.is_subset(&lock(&waiter.declined))) {
                    continue;
                }
            }
            let (taken, outcome) = oneshot::channel();
            let _ = waiter.turns.send(Turn { changed_at, taken });
            match timeout(TURN_LIMIT, outcome).await {
                Ok(Ok(id)) => tasks.iter_mut().for_each(|all| all.retain(|task| task.id != id)),
                _ => *lock(&waiter.declined) = suited,
            }
        }
        *seen = (stamp, Instant::now());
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
