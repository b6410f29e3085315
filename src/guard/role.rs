//! What a role is, and the five that are built in.

use crate::tools::{self, Action};

pub struct Role {
    pub name: String,
    pub tools: Vec<&'static str>,
    /// What it may ask a task to become; `None` is any status.
    pub statuses: Option<Vec<&'static str>>,
    pub force: bool,
}

pub fn built_in() -> Vec<Role> {
    let reads = || tools::all().filter(|tool| !tool.writes() && tool.action != Action::RecentAudit);
    let limited = |name: &str, writes: &'static str, statuses: &[&'static str]| Role {
        name: name.into(),
        tools: reads().map(|tool| tool.name).chain(writes.split_whitespace()).collect(),
        statuses: Some(statuses.into()),
        force: false,
    };
    vec![
        limited("reader", "", &[]),
        limited(
            "worker",
            "next_claim next_wait claim status note release create",
            &["backlog", "ready", "in_progress", "review"],
        ),
        limited(
            "reviewer",
            "next_claim next_wait claim status note release reject",
            &["ready", "in_progress"],
        ),
        limited(
            "planner",
            "create update depend_add depend_remove reopen memo_append status note",
            &["backlog", "ready"],
        ),
        Role {
            name: "owner".into(),
            tools: tools::all().map(|tool| tool.name).collect(),
            statuses: None,
            force: true,
        },
    ]
}
