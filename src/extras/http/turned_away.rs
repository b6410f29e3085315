//! Refused requests in the audit log, at a rate that a stranger cannot raise.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use axum::{
    extract::{Request, State},
    middleware::Next,
    response::Response,
};

use crate::{
    call::Gateway,
    error::Failure,
    guard::{Caller, Entry},
    lock,
};

const BURST: u32 = 20;
const ONE_MORE_EVERY: Duration = Duration::from_secs(60);

pub struct TurnedAway {
    gateway: Arc<Gateway>,
    strangers: Mutex<Allowance>,
    /// Apart, so that a stranger's flood cannot hide them.
    signed_in: Mutex<Allowance>,
}

impl TurnedAway {
    pub fn start(gateway: Arc<Gateway>) -> Arc<Self> {
        let log =
            Arc::new(Self { gateway, strangers: Mutex::default(), signed_in: Mutex::default() });
        let ticking = log.clone();
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(ONE_MORE_EVERY).await;
                ticking.catch_up().await;
            }
        });
        log
    }

    pub async fn record(State(log): State<Arc<Self>>, request: Request, next: Next) -> Response {
        let response = next.run(request).await;
        let status = response.status().as_u16();
        if let (401 | 403 | 429, Some(failure)) = (status, response.extensions().get::<Failure>()) {
            let caller = response.extensions().get::<Caller>();
            let mut entry = Entry::new(caller);
            entry.failed(failure);
            entry.http_status = Some(status);
            let allowance = if caller.is_some() { &log.signed_in } else { &log.strangers };
            let due = lock(allowance).spend(entry);
            log.write(due).await;
        }
        response
    }

    pub async fn catch_up(&self) {
        for allowance in [&self.strangers, &self.signed_in] {
            let due = lock(allowance).earn();
            self.write(due).await;
        }
    }

    async fn write(&self, entry: Option<Entry>) {
        if let Some((audit, entry)) = self.gateway.guard.audit.as_ref().zip(entry) {
            let _ = audit.append(&entry, false).await;
        }
    }
}

#[derive(Default)]
struct Allowance {
    spent: u32,
    /// The latest that could not be written, which counts those before it.
    held_back: Option<Entry>,
}

impl Allowance {
    fn spend(&mut self, mut entry: Entry) -> Option<Entry> {
        if self.spent < BURST {
            self.spent += 1;
            return Some(entry);
        }
        entry.unrecorded = self.held_back.take().map(|last| last.unrecorded.unwrap_or(0) + 1);
        self.held_back = Some(entry);
        None
    }

    /// One more record, which goes first to what was held back.
    fn earn(&mut self) -> Option<Entry> {
        if self.held_back.is_none() {
            self.spent = self.spent.saturating_sub(1);
        }
        self.held_back.take()
    }
}

#[cfg(test)]
#[test]
fn a_flood_gets_one_record_a_period_and_quiet_earns_them_back() {
    let mut allowance = Allowance::default();
    let flood = |allowance: &mut Allowance| {
        (0..100).filter_map(|_| allowance.spend(Entry::new(None))).count()
    };
    let earn = |allowance: &mut Allowance| allowance.earn().and_then(|entry| entry.unrecorded);
    assert_eq!((flood(&mut allowance), earn(&mut allowance)), (20, Some(79)));
    assert_eq!((flood(&mut allowance), earn(&mut allowance)), (0, Some(99)));
    assert_eq!([earn(&mut allowance), earn(&mut allowance)], [None, None]);
    assert_eq!(flood(&mut allowance), 2);
}
