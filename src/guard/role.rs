//! What a role is, and the five that are built in.

use super::Rule;
use crate::{
    tack::Intent,
    tools::{BuiltInRole, ToolInfo},
};

#[derive(Clone)]
pub struct Role {
    pub name: String,
    pub tools: Vec<&'static str>,
    /// The statuses that it may move a task to; `None` is any status.
    pub statuses: Option<Vec<&'static str>>,
    /// The changes of status that it may make, as `[from, to]`; `None` is any move.
    pub moves: Option<Vec<[&'static str; 2]>>,
    pub force: bool,
}

pub fn built_in(tools: &[ToolInfo]) -> Vec<Role> {
    let limited = |name: &str, member: BuiltInRole, statuses: &[&'static str]| Role {
        name: name.into(),
        tools: tools
            .iter()
            .filter(|tool| tool.roles.contains(&member))
            .map(|tool| tool.name)
            .collect(),
        statuses: Some(statuses.into()),
        moves: None,
        force: false,
    };
    let all = tools.iter().map(|tool| tool.name).collect();
    vec![
        limited("reader", BuiltInRole::Reader, &[]),
        limited("worker", BuiltInRole::Worker, &["backlog", "ready", "in_progress", "review"]),
        limited("reviewer", BuiltInRole::Reviewer, &["ready", "in_progress"]),
        limited("planner", BuiltInRole::Planner, &["backlog", "ready"]),
        Role { name: "owner".into(), tools: all, statuses: None, moves: None, force: true },
    ]
}

impl Role {
    pub(super) fn refusal(&self, tool: &ToolInfo, intent: &Intent) -> Option<(Rule, String)> {
        if !self.tools.contains(&tool.name) {
            return Some((Rule::Tools, format!("`{}` is not among your tools", tool.name)));
        }
        let to = intent.to.as_deref().or(tool.asks_for);
        if let (Some(allowed), Some(to)) = (&self.statuses, to)
            && !allowed.contains(&to)
        {
            let cause = format!("You may not make a task {to:.20}, only [{}]", allowed.join(", "));
            return Some((Rule::Statuses, cause));
        }
        if let (Some(allowed), Some(from), Some(to)) = (&self.moves, intent.from.as_deref(), to)
            && from != to
            && !allowed.contains(&[from, to])
        {
            let allowed: Vec<_> = allowed.iter().map(|ends| ends.join(">")).collect();
            let cause =
                format!("You may not move a task {from}>{to:.20}, only [{}]", allowed.join(", "));
            return Some((Rule::Moves, cause));
        }
        let cause = "You may not force, and a `reason` here means force";
        (intent.forced && !self.force).then(|| (Rule::Force, cause.into()))
    }
}
