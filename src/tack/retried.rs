//! Something that calls need first, and that is tried again until it has worked.

use std::time::Instant;

use tokio::sync::Mutex;

/// The last attempt's end and outcome.
pub struct Retried<T>(Mutex<Option<(Instant, Result<T, String>)>>);

impl<T: Clone> Retried<T> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    /// Callers who arrive during an attempt share its outcome, so slow failures do not add up.
    pub async fn get(
        &self,
        still_holds: impl FnOnce(&T) -> bool,
        attempt: impl Future<Output = Result<T, String>>,
    ) -> Result<T, String> {
        let asked = Instant::now();
        let mut last = self.0.lock().await;
        if let Some((ended, outcome)) = &*last
            && (*ended > asked || outcome.as_ref().is_ok_and(still_holds))
        {
            return outcome.clone();
        }
        let outcome = attempt.await;
        last.insert((Instant::now(), outcome)).1.clone()
    }
}
