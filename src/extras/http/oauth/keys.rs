//! The provider's keys, kept fresh at a rate that no caller can raise.

use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use super::{provider::Provider, url::Url};
use crate::lock;

const REFRESH_EVERY: Duration = Duration::from_secs(5 * 60);
const PAUSE_BETWEEN_FETCHES: Duration = Duration::from_secs(5);
/// How long keys outlast a provider that is down, and so cannot withdraw one.
const TRUSTED_FOR: Duration = Duration::from_secs(60 * 60);

pub struct Keys {
    issuer: Url,
    held: Mutex<Option<(Instant, Arc<Provider>)>>,
    /// Locked for the length of a fetch.
    last_fetch: Arc<tokio::sync::Mutex<LastFetch>>,
}

#[derive(Default)]
struct LastFetch {
    ended: Option<Instant>,
    complaint: Option<String>,
}

impl Keys {
    pub fn follow(issuer: Url) -> Arc<Self> {
        let keys = Arc::new(Self { issuer, held: Mutex::default(), last_fetch: Arc::default() });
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
        self.held().map_or_else(|| self.issuer.to_string(), |provider| provider.issuer.clone())
    }

    pub fn held(&self) -> Option<Arc<Provider>> {
        let (fetched, provider) = lock(&self.held).clone()?;
        (fetched.elapsed() < TRUSTED_FOR && !provider.keys.is_empty()).then_some(provider)
    }

    /// Joins a fetch that is under way, and does nothing just after one.
    pub async fn refresh(self: &Arc<Self>) {
        let mut last = self.last_fetch.clone().lock_owned().await;
        if last.ended.is_some_and(|ended| ended.elapsed() < PAUSE_BETWEEN_FETCHES) {
            return;
        }
        // The thread takes the lock along, so a caller who hangs up neither loses nor repeats it.
        let keys = self.clone();
        let fetch = move || {
            let complaint = match Provider::fetch(&keys.issuer) {
                Ok(provider) => lock(&keys.held).insert((Instant::now(), provider.into())).1.lack(),
                Err(trouble) => Some(trouble),
            };
            let complaint = complaint.map(|trouble| format!("{trouble}. {}", trouble.fix));
            if let Some(new) = complaint.as_ref().filter(|_| complaint != last.complaint) {
                say!("the provider's keys are not to be had: {new}");
            }
            *last = LastFetch { ended: Some(Instant::now()), complaint };
        };
        let _ = tokio::task::spawn_blocking(fetch).await;
    }
}
