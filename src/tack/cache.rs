//! A cache for one value that is slow to get.

use std::time::Instant;

use tokio::sync::Mutex;

use crate::error::Failure;

/// When the last attempt ended, and its outcome.
pub struct Cached<T>(Mutex<Option<(Instant, Result<T, Failure>)>>);

impl<T> Default for Cached<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Cached<T> {
    /// Runs `attempt` unless a valid value is cached. A failure is not cached, but callers who
    /// arrive during an attempt share its outcome, so that slow failures do not add up.
    pub async fn get(
        &self,
        is_valid: impl Fn(&T) -> bool,
        attempt: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        let asked = Instant::now();
        let mut last = self.0.lock().await;
        match &*last {
            Some((_, Ok(value))) if is_valid(value) => return Ok(value.clone()),
            Some((ended, Err(failure))) if *ended > asked => return Err(failure.clone()),
            _ => {}
        }
        let outcome = attempt.await;
        *last = Some((Instant::now(), outcome.clone()));
        outcome
    }
}
