//! Refused requests in the audit log, with a rate limit so that a flood cannot fill the disk.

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
    guard::{AuditRecord, Caller},
    lock,
};

const BURST: u32 = 20;
const ONE_MORE_EVERY: Duration = Duration::from_secs(60);

pub struct RefusalLog {
    gateway: Arc<Gateway>,
    anonymous: Mutex<RateLimit>,
    /// A limit of their own, so that a flood of requests with no token cannot hide them.
    signed_in: Mutex<RateLimit>,
}

impl RefusalLog {
    pub fn start(gateway: Arc<Gateway>) -> Arc<Self> {
        let log =
            Arc::new(Self { gateway, anonymous: Mutex::default(), signed_in: Mutex::default() });
        let ticking = log.clone();
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(ONE_MORE_EVERY).await;
                ticking.flush().await;
            }
        });
        log
    }

    pub async fn record(State(log): State<Arc<Self>>, request: Request, next: Next) -> Response {
        let response = next.run(request).await;
        let status = response.status().as_u16();
        if matches!(status, 401 | 403 | 429)
            && let Some(failure) = response.extensions().get::<Failure>()
        {
            let caller = response.extensions().get::<Caller>();
            let mut record = AuditRecord::new(caller);
            record.set_failure(failure);
            record.http_status = Some(status);
            let limit = if caller.is_some() { &log.signed_in } else { &log.anonymous };
            let due = lock(limit).spend(record);
            log.write(due).await;
        }
        response
    }

    pub async fn flush(&self) {
        for limit in [&self.anonymous, &self.signed_in] {
            let due = lock(limit).earn();
            self.write(due).await;
        }
    }

    async fn write(&self, record: Option<AuditRecord>) {
        if let Some(audit) = &self.gateway.guard.audit
            && let Some(record) = record
        {
            audit.record_end(&record).await;
        }
    }
}

#[derive(Default)]
struct RateLimit {
    spent: u32,
    /// The latest record that was over the limit. It holds the count of those before it.
    held_back: Option<AuditRecord>,
}

impl RateLimit {
    fn spend(&mut self, mut record: AuditRecord) -> Option<AuditRecord> {
        if self.spent < BURST {
            self.spent += 1;
            return Some(record);
        }
        record.unrecorded = self.held_back.take().map(|last| last.unrecorded.unwrap_or(0) + 1);
        self.held_back = Some(record);
        None
    }

    /// Allows one more record. If one was held back, that is the one, and it is returned.
    fn earn(&mut self) -> Option<AuditRecord> {
        if self.held_back.is_none() {
            self.spent = self.spent.saturating_sub(1);
        }
        self.held_back.take()
    }
}

#[cfg(test)]
#[test]
fn a_flood_gets_one_record_a_period_and_quiet_earns_them_back() {
    let mut limit = RateLimit::default();
    let flood = |limit: &mut RateLimit| {
        (0..100).filter_map(|_| limit.spend(AuditRecord::new(None))).count()
    };
    let earn = |limit: &mut RateLimit| limit.earn().and_then(|record| record.unrecorded);
    assert_eq!((flood(&mut limit), earn(&mut limit)), (20, Some(79)));
    assert_eq!((flood(&mut limit), earn(&mut limit)), (0, Some(99)));
    assert_eq!([earn(&mut limit), earn(&mut limit)], [None, None]);
    assert_eq!(flood(&mut limit), 2);
}
