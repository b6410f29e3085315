//! The tool that comes with `--audit-log`.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    call::{Call, Recipe, StepError},
    guard::Rule,
    tack::Document,
    tools::ToolInfo,
};

const DEFAULT_LIMIT: usize = 20;

/// Read the audit log's latest records, newest first: who called what, and how it ended.
#[derive(Deserialize, JsonSchema)]
pub struct AuditRecent {
    /// How many records; default 20, at most 1000
    #[schemars(range(max = 1000))]
    limit: Option<NonZeroUsize>,
}

impl Recipe for AuditRecent {
    const INFO: ToolInfo = ToolInfo::read("audit_recent", "Read the audit log").for_roles(&[]);

    async fn run(self, call: Call<'_>) -> Result<Document, StepError> {
        let caller = &call.request.caller;
        let boards = call.addressing.board.clone().map(|name| vec![name]).or(caller.boards.clone());
        let wanted = |record: &Value| {
            // The page polls with `changes`, and those records would crowd out the rest.
            let is_poll = record["tool"] == "changes" && record["outcome"] == "ok";
            !is_poll
                && boards.as_ref().is_none_or(|all| all.iter().any(|one| record["board"] == *one))
        };
        let limit = self.limit.map_or(DEFAULT_LIMIT, Into::into);
        let unreadable =
            |error| caller.denied(Rule::Audit, &format!("The audit log cannot be read: {error}"));
        let records = match &call.gateway.guard.audit {
            Some(audit) => audit.recent(limit, wanted).map_err(unreadable)?,
            None => Vec::new(),
        };
        Ok(Document::own(json!({"document": "audit_recent", "records": records})))
    }
}
