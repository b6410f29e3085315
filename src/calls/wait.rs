//! `next_wait`: `next --claim`, again whenever the board has changed.

use std::{sync::atomic::Ordering::Relaxed, time::Duration};

use tokio::time::{Instant, sleep};

use super::run::Run;
use crate::{
    error::Failure,
    tack::{BoardFile, Document},
};

const DEFAULT_TIMEOUT_S: usize = 25;
const LOOK_EVERY: Duration = Duration::from_millis(100);
/// For a board whose file we cannot see.
const POLL_EVERY: Duration = Duration::from_secs(5);
/// Even a watched board is tried now and then, in case the file that we see is not tack's.
const DOUBT_EVERY: Duration = Duration::from_secs(15);

impl Run<'_> {
    pub(super) async fn wait(&self) -> Result<Document, Failure> {
        let seconds = self.args.number("timeout_s").unwrap_or(DEFAULT_TIMEOUT_S);
        let deadline = Instant::now() + Duration::from_secs(seconds as u64);
        let board = self.gateway.tack.local_board().await;
        let stamp = || board.as_ref().and_then(BoardFile::stamp);
        loop {
            // Taken first, so that a write which lands during the attempt is not missed.
            let seen = stamp();
            let document = self.tack(self.args.command()).await?;
            if document.failed() || !document.task.is_null() || Instant::now() >= deadline {
                return Ok(document);
            }
            self.writing.store(false, Relaxed);
            let retry = match seen {
                Some(_) => Instant::now() + DOUBT_EVERY,
                None => deadline.min(Instant::now() + POLL_EVERY),
            };
            loop {
                sleep(LOOK_EVERY).await;
                self.admitted()?;
                // A task claimed for a client that has left would be nobody's.
                if self.origin.leaving.is_cancelled() {
                    return Ok(document);
                }
                if stamp() != seen || Instant::now() >= retry {
                    break;
                }
                if Instant::now() >= deadline {
                    return Ok(document);
                }
            }
        }
    }
}
