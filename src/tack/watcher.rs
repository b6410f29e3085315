//! Noticing that a board may have changed, without opening it and without running tack.
//!
//! tack announces nothing, so the watcher polls the size and time of the board's files. That says
//! only when it is worth asking tack again. Take a [`Look`] before reading the board, so that a
//! write during the read is not missed:
//!
//! ```text
//! loop {
//!     let look = watcher.look();
//!     read the board;
//!     watcher.changed_since(look, interval).await;
//! }
//! ```

use std::{
    sync::Arc,
    time::{Duration, SystemTime},
};

use tokio::{
    sync::watch,
    time::{Instant, sleep, timeout_at},
};

use super::{BoardFile, location::with_suffix};

const LOOK_INTERVAL: Duration = Duration::from_millis(40);
/// Even an unchanged file is read now and then: it may not be the one that tack uses, and a claim
/// goes stale with no write.
const RECHECK_INTERVAL: Duration = Duration::from_secs(15);

pub struct Watcher {
    /// `None` if a wrapper runs tack where we cannot see the board.
    file: Option<BoardFile>,
    /// The first look that found the files as they are now.
    latest: watch::Sender<Look>,
}

/// The size and modification time of a board's file and of its write-ahead log.
type Stamp = [Option<(u64, SystemTime)>; 2];

/// The board's files at one moment.
#[derive(Clone, Copy)]
pub struct Look {
    stamp: Option<Stamp>,
    time: Instant,
}

impl Watcher {
    pub(super) fn start(file: Option<BoardFile>) -> Arc<Self> {
        let latest = watch::Sender::new(Look { stamp: None, time: Instant::now() });
        let watcher = Arc::new(Self { file, latest });
        if watcher.sees_file() {
            let watching = Arc::downgrade(&watcher);
            tokio::spawn(async move {
                while watching.upgrade().map(|watcher| watcher.look()).is_some() {
                    sleep(LOOK_INTERVAL).await;
                }
            });
        }
        watcher
    }

    pub fn sees_file(&self) -> bool {
        self.file.is_some()
    }

    pub fn look(&self) -> Look {
        let look = Look { stamp: self.file.as_ref().and_then(stamp), time: Instant::now() };
        if look.differs_from(&self.latest.borrow()) {
            self.latest.send_replace(look);
        }
        look
    }

    /// A read of the board that began after this moment need not be repeated.
    pub fn unchanged_since(&self) -> Instant {
        let now = self.look();
        let first = *self.latest.borrow();
        let oldest = now.time.checked_sub(RECHECK_INTERVAL).unwrap_or(first.time);
        if now.stamp.is_some() { first.time.max(oldest) } else { now.time }
    }

    /// Ends when the board is worth reading again: its files have changed, or `look` is too old.
    pub async fn changed_since(&self, look: Look, blind_interval: Duration) {
        let mut latest = self.latest.subscribe();
        let changed = async { latest.wait_for(|now| now.differs_from(&look)).await.is_ok() };
        let _ = timeout_at(look.expiry(blind_interval), changed).await;
    }
}

impl Look {
    pub fn differs_from(&self, other: &Self) -> bool {
        self.stamp != other.stamp
    }

    /// When to read the board again even if its files seem unchanged. `blind_interval` is how often
    /// to read one whose files cannot be seen.
    pub fn expiry(&self, blind_interval: Duration) -> Instant {
        self.time + if self.stamp.is_some() { RECHECK_INTERVAL } else { blind_interval }
    }
}

/// Changes with every write. A read creates and removes an empty write-ahead log. That is ignored,
/// or else waiting calls would keep waking each other with their reads.
fn stamp(file: &BoardFile) -> Option<Stamp> {
    let board = file.path.canonicalize().ok()?;
    let log = with_suffix(&board, "-wal");
    Some([board, log].map(|file| {
        let file = file.metadata().ok().filter(|file| file.len() > 0)?;
        Some((file.len(), file.modified().ok()?))
    }))
}
