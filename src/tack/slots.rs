//! The limit on running tack processes, and the queue of calls that wait for one.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

use super::Board;
use crate::{error::Failure, lock};

const QUEUE: usize = 256;

/// Reads have one pool and each board's writes have another, so that writes which wait on a locked
/// board hold up no other call.
pub struct Slots {
    per_pool: usize,
    /// By the name of the board that is written, or `None` for reads.
    pools: Mutex<HashMap<Option<String>, Pool>>,
    stopping: CancellationToken,
}

/// A permit to be in the pool at all, and a permit to run.
type Pool = [Arc<Semaphore>; 2];
pub type Slot = [OwnedSemaphorePermit; 2];

impl Slots {
    pub fn new(per_pool: usize) -> Self {
        Self { per_pool, pools: Mutex::default(), stopping: CancellationToken::new() }
    }

    /// Running processes go on. Queued and later calls are refused.
    #[allow(dead_code, reason = "only extras use it")]
    pub fn stop(&self) {
        self.stopping.cancel();
    }

    pub async fn take(&self, writes_to: Option<&Board>) -> Result<Slot, Failure> {
        let (key, size) = (writes_to.map(|it| it.name.clone().unwrap_or_default()), self.per_pool);
        let new_pool = || [size + QUEUE, size].map(|permits| Arc::new(Semaphore::new(permits)));
        let [admitted, running] = lock(&self.pools).entry(key).or_insert_with(new_pool).clone();
        let admitted = admitted.try_acquire_owned().map_err(|_| {
            Failure::busy(&format!("{size} calls are running and {QUEUE} more are queued"))
        })?;
        let running = self.stopping.run_until_cancelled(running.acquire_owned()).await;
        let Some(Ok(running)) = running else {
            return Err(Failure::busy("The server is stopping"));
        };
        Ok([admitted, running])
    }
}
