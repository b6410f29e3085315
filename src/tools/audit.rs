//! The tool that comes with `--audit-log`.

use super::{Action, Effect::Read, Tool, arg::Arg};

pub const TOOLS: &[Tool] = &[Tool::new("audit_recent", "Read the audit log", Read)
    .action(Action::RecentAudit)
    .about("Read the audit log's latest records, newest first: who called what, and how it ended.")
    .args(&[Arg::count("limit", "How many records; default 20, at most 1000").at_most(1_000)])];
