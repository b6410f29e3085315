//! What a call has done so far. That decides whether its caller may safely send it again after a
//! failure, and it is what the audit log records.

use std::sync::Mutex;

use crate::{
    error::{Code, Failure},
    guard::{AuditLog, AuditRecord, Caller},
    lock,
    tack::Document,
};

pub(super) struct Trail<'a> {
    progress: Mutex<Progress>,
    /// `None` without `--audit-log`.
    audit: Option<(&'a AuditLog, Mutex<AuditRecord>)>,
}

#[derive(Clone, PartialEq)]
enum Progress {
    NoWriteYet,
    /// tack was sent a write, and has not answered.
    Writing,
    /// tack has answered a write, and a recipe may have more steps.
    Written {
        task: Option<String>,
    },
}

impl<'a> Trail<'a> {
    pub fn new(log: Option<&'a AuditLog>, caller: &Caller) -> Self {
        let audit = log.map(|log| (log, Mutex::new(AuditRecord::new(Some(caller)))));
        Self { progress: Mutex::new(Progress::NoWriteYet), audit }
    }

    /// Adds to the call's audit record, if there is one.
    pub fn add(&self, fill_in: impl FnOnce(&mut AuditRecord)) {
        if let Some((_, record)) = &self.audit {
            fill_in(&mut lock(record));
        }
    }

    /// Whether the call still needs its `started` record, which goes before its first write.
    pub fn must_record_start(&self) -> bool {
        self.audit.is_some() && *lock(&self.progress) == Progress::NoWriteYet
    }

    /// If this fails, the write is refused.
    pub async fn record_start(&self, caller: &Caller) -> Result<(), Failure> {
        let Some((log, record)) = &self.audit else { return Ok(()) };
        let record = lock(record).clone();
        log.record_start(caller, &record).await
    }

    pub fn write_sent(&self) {
        *lock(&self.progress) = Progress::Writing;
    }

    pub fn write_answered(&self, document: &Document) {
        let task = document.task["id"].as_str().map(Into::into);
        *lock(&self.progress) = Progress::Written { task };
    }

    /// A failure that may have left the board changed says so.
    pub fn explain(&self, failure: Failure) -> Failure {
        let progress = lock(&self.progress).clone();
        match (progress, failure.code) {
            // The command was sent, but Python could not import tack, so nothing ran.
            (Progress::Writing, Code::TackNotFound) => failure,
            (Progress::Writing, _) => failure.outcome_unknown(),
            // A recipe was cut short between its writes.
            (Progress::Written { task: Some(task) }, Code::Cancelled | Code::Timeout) => {
                self.add(|record| record.task_id = Some(task));
                failure.outcome_unknown()
            }
            _ => failure,
        }
    }

    /// The call can no longer be refused, so a failure to record it only goes to stderr.
    pub async fn record_end(&self) {
        if let Some((log, record)) = &self.audit {
            let record = lock(record).clone();
            log.record_end(&record).await;
        }
    }
}
