//! One record of the audit log. A caller's free text may be secret, so only its length is kept.

use std::{
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::Instant,
};

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Map, Value};

use super::Caller;
use crate::{
    error::{Code, Failure},
    tack::{Document, Intent},
    tools::{
        lenient, schema,
        values::{Format, STATUSES, task_id},
    },
};

const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Serialize)]
pub struct AuditRecord {
    version: u32,
    time: String,
    call: String,
    pub actor: Option<String>,
    role: Option<String>,
    pub tool: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub board: Option<String>,
    pub task_id: Option<String>,
    status: Option<String>,
    forced: bool,
    text_bytes: Map<String, Value>,
    outcome: Outcome,
    error_code: Option<String>,
    duration_ms: Option<u128>,
    /// Set for an HTTP request that was refused before it became a call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub http_status: Option<u16>,
    /// How many such requests were refused since the last record, and only counted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unrecorded: Option<u64>,
    #[serde(skip)]
    began: Instant,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Started,
    Ok,
    Error,
    Denied,
    Invalid,
    Timeout,
    Cancelled,
    /// tack was sent a write and never answered, so it may have committed.
    Unknown,
}

impl AuditRecord {
    pub fn new(caller: Option<&Caller>) -> Self {
        static CALLS: AtomicU64 = AtomicU64::new(1);
        Self {
            version: FORMAT_VERSION,
            time: String::new(),
            call: format!("{}-{}", std::process::id(), CALLS.fetch_add(1, Relaxed)),
            actor: caller.and_then(|caller| caller.agent.clone()),
            role: caller.and_then(Caller::role_name).map(Into::into),
            tool: None,
            board: None,
            task_id: None,
            status: None,
            forced: false,
            text_bytes: Map::new(),
            outcome: Outcome::Started,
            error_code: None,
            duration_ms: None,
            http_status: None,
            unrecorded: None,
            began: Instant::now(),
        }
    }

    pub fn set_intent(&mut self, intent: &Intent) {
        self.task_id = intent.task.as_deref().and_then(task_id);
        self.status = intent.to.clone().filter(|status| STATUSES.contains(&status.as_str()));
        self.forced = intent.forced;
    }

    /// Notes the length of each argument that is free text. Call it after [`Self::set_intent`].
    pub fn set_arguments(&mut self, schema: &Value, arguments: &Value) {
        for (name, schema) in schema::properties(schema) {
            let value = &arguments[name];
            let is_known = match lenient::format(schema) {
                Some(Format::Name) => true,
                Some(Format::TaskId) => value.as_str() == self.task_id.as_deref(),
                _ => schema["enum"].as_array().is_some_and(|choices| choices.contains(value)),
            };
            if !is_known && text_bytes(value) > 0 {
                self.text_bytes.insert(name.clone(), text_bytes(value).into());
            }
        }
    }

    pub fn set_document(&mut self, document: &Document) {
        if let Some(id) = document.task["id"].as_str() {
            self.task_id = Some(id.into());
        }
        let outcome = if document.failed() { Outcome::Error } else { Outcome::Ok };
        self.end(outcome, document.error_code().map(Into::into));
    }

    pub fn set_success(&mut self) {
        self.end(Outcome::Ok, None);
    }

    pub fn set_failure(&mut self, failure: &Failure) {
        let outcome = match failure.code {
            _ if failure.is_outcome_unknown() => Outcome::Unknown,
            Code::Denied | Code::ExtraDenied(_) => Outcome::Denied,
            Code::InvalidArguments | Code::ExtraInvalid(_) => Outcome::Invalid,
            Code::Timeout => Outcome::Timeout,
            Code::Cancelled => Outcome::Cancelled,
            _ => Outcome::Error,
        };
        self.end(outcome, Some(failure.code.to_string()));
    }

    fn end(&mut self, outcome: Outcome, error_code: Option<String>) {
        self.outcome = outcome;
        self.error_code = error_code;
        self.duration_ms = Some(self.began.elapsed().as_millis());
    }

    pub(super) fn line(&self) -> serde_json::Result<String> {
        let stamped = Self { time: format!("{:.3}", Timestamp::now()), ..self.clone() };
        Ok(serde_json::to_string(&stamped)? + "\n")
    }
}

fn text_bytes(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(text_bytes).sum(),
        Value::Object(fields) => fields.values().map(text_bytes).sum(),
        _ => 0,
    }
}
