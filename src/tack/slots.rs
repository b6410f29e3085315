//! The cap on running children, and the queue behind it.

use tokio::sync::{Semaphore, SemaphorePermit};

use crate::error::{Code, Failure};

const CHILDREN: usize = 16;
const QUEUE: usize = 256;

pub struct Slots {
    admitted: Semaphore,
    running: Semaphore,
}

impl Slots {
    pub fn new() -> Self {
        Self { admitted: Semaphore::new(CHILDREN + QUEUE), running: Semaphore::new(CHILDREN) }
    }

    pub async fn take(&self) -> Result<[SemaphorePermit<'_>; 2], Failure> {
        let admitted = self.admitted.try_acquire().map_err(|_| {
            busy(&format!("{CHILDREN} calls are running and {QUEUE} more are queued"))
        })?;
        let running = self.running.acquire().await.map_err(|_| busy("The server is stopping"))?;
        Ok([admitted, running])
    }
}

fn busy(cause: &str) -> Failure {
    Failure::new(Code::Busy, format!("{cause}. This call did not run; send it again shortly."))
}
