//! The cap on running processes, and the queue behind it.

use tokio::sync::{Semaphore, SemaphorePermit};

use crate::error::Failure;

const QUEUE: usize = 256;

/// Reads and writes are counted apart, so that writes stuck on a locked board hold up no read.
pub struct Slots {
    each: usize,
    reads: Pool,
    writes: Pool,
}

struct Pool {
    admitted: Semaphore,
    running: Semaphore,
}

pub type Slot<'a> = [SemaphorePermit<'a>; 2];

impl Slots {
    pub fn new(each: usize) -> Self {
        let pool =
            || Pool { admitted: Semaphore::new(each + QUEUE), running: Semaphore::new(each) };
        Self { each, reads: pool(), writes: pool() }
    }

    /// Running processes go on; queued and later ones are refused.
    pub fn stop(&self) {
        self.reads.running.close();
        self.writes.running.close();
    }

    pub async fn take(&self, for_write: bool) -> Result<Slot<'_>, Failure> {
        let pool = if for_write { &self.writes } else { &self.reads };
        let admitted = pool.admitted.try_acquire().map_err(|_| {
            Failure::busy(&format!("{} calls are running and {QUEUE} more are queued", self.each))
        })?;
        let running = pool.running.acquire().await;
        Ok([admitted, running.map_err(|_| Failure::busy("The server is stopping"))?])
    }
}
