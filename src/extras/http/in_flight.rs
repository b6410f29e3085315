//! The requests in flight, by token: the only state that the HTTP server has.

use std::sync::{Arc, Mutex, Weak};

use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::{auth::SignedIn, refusal::Refusal};
use crate::{
    error::Failure,
    guard::Credential,
    lock,
    tack::{Intent, Slots},
    tools::ToolInfo,
};

const REQUESTS_PER_TOKEN: usize = 32;
/// A quarter of the server's, so that one token's slow calls leave room for the others.
const PROCESSES_PER_TOKEN: usize = 4;

/// It counts as in flight for as long as anything holds it.
pub struct OpenRequest {
    signed_in: SignedIn,
    id: Value,
    slots: Arc<Slots>,
    pub stop: CancellationToken,
    /// Set if the call was refused, and a wider scope would allow it.
    pub step_up: Arc<Mutex<Option<Refusal>>>,
}

impl Credential for OpenRequest {
    fn still_valid(&self) -> Result<(), Failure> {
        (self.signed_in.still_valid)()
    }

    fn slots(&self) -> Option<&Slots> {
        self.signed_in.key.as_ref().map(|_| &*self.slots)
    }

    fn refused(&self, tool: &ToolInfo, intent: &Intent) {
        let step_up = self.signed_in.step_up.as_ref();
        *lock(&self.step_up) = step_up.and_then(|step_up| step_up.for_refused_call(tool, intent));
    }
}

#[derive(Default)]
pub struct InFlight(Mutex<Vec<Weak<OpenRequest>>>);

impl InFlight {
    pub fn begin(
        &self,
        signed_in: &SignedIn,
        id: Value,
        stop: CancellationToken,
    ) -> Result<Arc<OpenRequest>, Failure> {
        let others = self.of(signed_in);
        // A notification has no id, and must get through to cancel one of the others.
        if signed_in.key.is_some() && !id.is_null() && others.len() >= REQUESTS_PER_TOKEN {
            return Err(Failure::busy(&format!(
                "This token has {REQUESTS_PER_TOKEN} requests in flight"
            )));
        }
        let shared = others.first().map(|other| other.slots.clone());
        let slots = shared.unwrap_or_else(|| Arc::new(Slots::new(PROCESSES_PER_TOKEN)));
        let signed_in = signed_in.clone();
        let step_up = Arc::default();
        let request = Arc::new(OpenRequest { signed_in, id, slots, stop, step_up });
        lock(&self.0).push(Arc::downgrade(&request));
        Ok(request)
    }

    /// Without sessions, two clients on one token can use the same id. Then neither is stopped.
    pub fn stop(&self, sender: &SignedIn, id: &Value) {
        let named: Vec<_> =
            self.of(sender).into_iter().filter(|request| request.id == *id).collect();
        if let [request] = &named[..] {
            request.stop.cancel();
        }
    }

    fn of(&self, signed_in: &SignedIn) -> Vec<Arc<OpenRequest>> {
        let mut all = lock(&self.0);
        all.retain(|request| request.strong_count() > 0);
        let open = all.iter().filter_map(Weak::upgrade);
        open.filter(|request| request.signed_in.key == signed_in.key).collect()
    }
}
