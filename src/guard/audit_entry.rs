//! What the audit log says of a call. Whatever a caller wrote is kept only if it cannot be a secret.

use std::{
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::Instant,
};

use jiff::Timestamp;
use serde_json::{Map, Value, json};

use super::Caller;
use crate::{
    error::Code,
    tack::Document,
    tools::{Args, STATUSES},
};

const FORMAT_VERSION: u32 = 1;

#[derive(Clone)]
pub struct Entry {
    fields: Value,
    began: Instant,
}

impl Entry {
    /// `args` is `None` for a tool that does not exist.
    pub fn new(caller: &Caller, actor: Option<&str>, args: Option<&Args>) -> Self {
        static CALLS: AtomicU64 = AtomicU64::new(1);
        let task_id = args.and_then(|args| args.text("task_id")).filter(|id| is_task_id(id));
        let lengths = args.into_iter().flat_map(Args::text_lengths);
        let withheld = lengths.filter(|(name, _)| *name != "task_id" || task_id.is_none());
        let fields = json!({
            "version": FORMAT_VERSION,
            "time": null,
            "call": format!("{}-{}", std::process::id(), CALLS.fetch_add(1, Relaxed)),
            "actor": actor,
            "role": caller.role_name(),
            "tool": args.map(|args| args.tool.name),
            "task_id": task_id,
            "status": args.and_then(Args::target_status).filter(|status| STATUSES.contains(status)),
            "forced": args.is_some_and(Args::forced),
            "text_bytes": withheld.map(|(name, length)| (name.into(), length.into())).collect::<Map<_, _>>(),
            "outcome": "started",
            "error_code": null,
            "duration_ms": null,
        });
        Self { fields, began: Instant::now() }
    }

    pub fn answered(&mut self, document: &Document) {
        if let Some(id) = document.task["id"].as_str() {
            self.fields["task_id"] = id.into();
        }
        self.end(if document.failed() { "error" } else { "ok" }, document.error["code"].as_str());
    }

    pub fn failed(&mut self, code: Code) {
        let outcome = match code {
            Code::Denied | Code::AuthRequired => "denied",
            Code::InvalidArguments => "invalid",
            Code::Timeout => "timeout",
            Code::Cancelled => "cancelled",
            _ => "error",
        };
        self.end(outcome, Some(code.as_str()));
    }

    fn end(&mut self, outcome: &str, error_code: Option<&str>) {
        self.fields["outcome"] = outcome.into();
        self.fields["error_code"] = error_code.into();
        self.fields["duration_ms"] = json!(self.began.elapsed().as_millis());
    }

    pub(super) fn line(&self) -> String {
        let mut fields = self.fields.clone();
        fields["time"] = format!("{:.3}", Timestamp::now()).into();
        format!("{fields}\n")
    }
}

fn is_task_id(text: &str) -> bool {
    text.strip_prefix("T-")
        .is_some_and(|digits| digits.len() <= 7 && digits.bytes().all(|byte| byte.is_ascii_digit()))
}
