//! The cap on running children, and the queue behind it.

use tokio::sync::{Notify, Semaphore, SemaphorePermit};

use crate::error::Failure;

const CHILDREN: usize = 16;
const QUEUE: usize = 256;

pub struct Slots {
    admitted: Semaphore,
    running: Semaphore,
    pub freed: Notify,
}

pub struct Slot<'a> {
    _permits: [SemaphorePermit<'a>; 2],
    freed: &'a Notify,
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        self.freed.notify_one();
    }
}

impl Slots {
    pub fn new() -> Self {
        Self {
            admitted: Semaphore::new(CHILDREN + QUEUE),
            running: Semaphore::new(CHILDREN),
            freed: Notify::new(),
        }
    }

    pub fn close(&self) {
        self.running.close();
    }

    pub fn in_use(&self) -> usize {
        CHILDREN - self.running.available_permits()
    }

    pub async fn take(&self) -> Result<Slot<'_>, Failure> {
        let admitted = self.admitted.try_acquire().map_err(|_| {
            Failure::busy(&format!("{CHILDREN} calls are running and {QUEUE} more are queued"))
        })?;
        let running =
            self.running.acquire().await.map_err(|_| Failure::busy("The server is stopping"))?;
        Ok(Slot { _permits: [admitted, running], freed: &self.freed })
    }
}
