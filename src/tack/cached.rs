//! A value that is slow to get, kept for as long as it holds.

use std::time::Instant;

use tokio::sync::Mutex;

use crate::error::Failure;

/// The last attempt's end and outcome.
pub struct Cached<T>(Mutex<Option<(Instant, Result<T, Failure>)>>);

impl<T> Default for Cached<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Cached<T> {
    /// A failure is tried again by the next caller. Those who arrive during an attempt share its
    /// outcome, so slow failures do not add up.
    pub async fn get(
        &self,
        still_holds: impl FnOnce(&T) -> bool,
        attempt: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        let asked = Instant::now();
        let mut last = self.0.lock().await;
        if let Some((ended, outcome)) = &*last
            && outcome.as_ref().map_or(*ended > asked, still_holds)
        {
            return outcome.clone();
        }
        let outcome = attempt.await;
        last.insert((Instant::now(), outcome)).1.clone()
    }
}
