//! A cache of the provider's keys. Its refreshes have a rate limit, since any caller can cause one.

use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use super::provider::Provider;
use crate::{
    extras::urls::{self, Url},
    lock,
};

const REFRESH_EVERY: Duration = Duration::from_secs(5 * 60);
const PAUSE_BETWEEN_FETCHES: Duration = Duration::from_secs(5);
/// How long cached keys are used while the provider is down. It cannot revoke a key in that time.
const MAX_AGE: Duration = Duration::from_secs(60 * 60);

pub struct Keys {
    issuer: Url,
    cached: Mutex<Option<(Instant, Arc<Provider>)>>,
    /// Locked for the length of a fetch.
    last_fetch: Arc<tokio::sync::Mutex<LastFetch>>,
}

#[derive(Default)]
struct LastFetch {
    ended: Option<Instant>,
    error: Option<String>,
}

impl Keys {
    pub fn follow(issuer: Url) -> Arc<Self> {
        let keys = Arc::new(Self { issuer, cached: Mutex::default(), last_fetch: Arc::default() });
        let following = keys.clone();
        tokio::spawn(async move {
            loop {
                following.refresh().await;
                tokio::time::sleep(REFRESH_EVERY).await;
            }
        });
        keys
    }

    pub fn issuer(&self) -> String {
        self.cached()
            .map_or_else(|| urls::trimmed(&self.issuer).into(), |provider| provider.issuer.clone())
    }

    pub fn cached(&self) -> Option<Arc<Provider>> {
        let (fetched, provider) = lock(&self.cached).clone()?;
        (fetched.elapsed() < MAX_AGE && !provider.keys.is_empty()).then_some(provider)
    }

    /// Waits for a fetch that is under way, and starts none just after another.
    pub async fn refresh(self: &Arc<Self>) {
        let mut last = self.last_fetch.clone().lock_owned().await;
        if last.ended.is_some_and(|ended| ended.elapsed() < PAUSE_BETWEEN_FETCHES) {
            return;
        }
        // The thread owns the lock, so the fetch finishes and counts even if this caller disconnects.
        let keys = self.clone();
        let fetch = move || {
            let error = match Provider::fetch(&keys.issuer) {
                Ok(provider) => {
                    let problem = provider.no_keys();
                    *lock(&keys.cached) = Some((Instant::now(), provider.into()));
                    problem
                }
                Err(problem) => Some(problem),
            };
            let error = error.map(|problem| problem.to_string());
            if let Some(new) = error.as_ref().filter(|_| error != last.error) {
                say!("the provider's keys cannot be fetched: {new}");
            }
            *last = LastFetch { ended: Some(Instant::now()), error };
        };
        let _ = tokio::task::spawn_blocking(fetch).await;
    }
}
