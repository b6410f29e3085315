//! The requests in flight, by token: the only state that the HTTP server has.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use serde_json::Value;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::auth::Bearer;
use crate::{error::Failure, guard::Credential};

const REQUESTS_PER_TOKEN: usize = 32;
/// A quarter of all slots, so that one token's slow calls leave room for the others.
const CHILDREN_PER_TOKEN: usize = 4;

/// One request. It counts as in flight for as long as anything holds it.
pub struct Visit {
    /// `None` with `--no-auth`, where all callers are one and only the server's limits apply.
    bearer: Option<Bearer>,
    id: Value,
    children: Arc<Semaphore>,
    pub cancel: CancellationToken,
}

impl Credential for Visit {
    fn still_valid(&self) -> Result<(), Failure> {
        self.bearer.as_ref().map_or(Ok(()), |bearer| bearer.token().map(drop))
    }

    fn children(&self) -> Option<&Semaphore> {
        self.bearer.as_ref().map(|_| &*self.children)
    }
}

#[derive(Default)]
pub struct Visits(Mutex<Vec<Weak<Visit>>>);

impl Visits {
    pub fn begin(
        &self,
        bearer: Option<Bearer>,
        id: Value,
        cancel: CancellationToken,
    ) -> Result<Arc<Visit>, Failure> {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        all.retain(|visit| visit.strong_count() > 0);
        let others: Vec<_> =
            all.iter().filter_map(Weak::upgrade).filter(|other| other.bearer == bearer).collect();
        // A notification has no id, and must get through to cancel one of the others.
        if bearer.is_some() && !id.is_null() && others.len() >= REQUESTS_PER_TOKEN {
            return Err(Failure::busy(&format!(
                "This token has {REQUESTS_PER_TOKEN} requests in flight"
            )));
        }
        let shared = others.first().map(|other| other.children.clone());
        let children = shared.unwrap_or_else(|| Arc::new(Semaphore::new(CHILDREN_PER_TOKEN)));
        let visit = Arc::new(Visit { bearer, id, children, cancel });
        all.push(Arc::downgrade(&visit));
        Ok(visit)
    }

    /// Without sessions, two clients on one token can use the same id. Then neither is cancelled.
    pub fn cancel(&self, sender: &Visit, id: &Value) {
        let all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let live = all.iter().filter_map(Weak::upgrade);
        let named: Vec<_> =
            live.filter(|visit| visit.bearer == sender.bearer && visit.id == *id).collect();
        if let [visit] = &named[..] {
            visit.cancel.cancel();
        }
    }
}
