//! What a role is, the five that are built in, and the file of `--policy`, which defines more.

use std::{collections::BTreeMap, path::Path};

use serde::Deserialize;

use super::{
    Rule,
    toml_file::{self, FileError, Mistake, Word},
};
use crate::{
    tack::Intent,
    tools::{
        BuiltInRole, ToolInfo,
        values::{STATUSES, choice},
    },
};

#[derive(Clone)]
pub struct Role {
    pub name: String,
    pub tools: Vec<&'static str>,
    /// The statuses that it may move a task to; `None` is any status.
    pub statuses: Option<Vec<&'static str>>,
    /// The changes of status that it may make, as `[from, to]`; `None` is any move.
    pub moves: Option<Vec<[&'static str; 2]>>,
    /// Whether it may use tack's `--force`.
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
    // Reviving a task would undo a person's decision, so these moves start only from an open status.
    // They may end anywhere, since `statuses` already limits that.
    let open = STATUSES.iter().filter(|status| !["done", "cancelled"].contains(status));
    let from_open = open.flat_map(|from| STATUSES.iter().map(|to| [*from, *to]));
    let on_open_tasks = |role: Role| Role { moves: Some(from_open.clone().collect()), ..role };
    let all = tools.iter().map(|tool| tool.name).collect();
    vec![
        limited("reader", BuiltInRole::Reader, &[]),
        on_open_tasks(limited(
            "worker",
            BuiltInRole::Worker,
            &["backlog", "ready", "in_progress", "review"],
        )),
        on_open_tasks(limited("reviewer", BuiltInRole::Reviewer, &["ready", "in_progress"])),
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
        if let Some(allowed) = &self.statuses
            && let Some(to) = to
            && !allowed.contains(&to)
        {
            let cause = format!("You may not make a task {to:.20}, only [{}]", allowed.join(", "));
            return Some((Rule::Statuses, cause));
        }
        if let Some(allowed) = &self.moves
            && let Some(from) = intent.from.as_deref()
            && let Some(to) = to
            && from != to
            && !allowed.contains(&[from, to])
        {
            let from_there = allowed.iter().filter(|[start, _]| *start == from);
            let from_there: Vec<_> = from_there.map(|ends| ends.join(">")).collect();
            let instead = if from_there.is_empty() {
                format!("or make any other move from {from}")
            } else {
                format!("only [{}]", from_there.join(", "))
            };
            let cause = format!("You may not move a task {from}>{to:.20}, {instead}");
            return Some((Rule::Moves, cause));
        }
        let cause = "You may not force, and a `reason` here means force";
        (intent.forced && !self.force).then(|| (Rule::Force, cause.into()))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Policy {
    #[serde(default)]
    roles: BTreeMap<Word, Definition>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Definition {
    extends: Option<Word>,
    tools: Option<Vec<Word>>,
    statuses: Option<Vec<Word>>,
    moves: Option<Vec<Word>>,
    force: Option<bool>,
}

pub fn add_from_policy(
    path: &Path,
    tools: &[ToolInfo],
    roles: &mut Vec<Role>,
) -> Result<(), FileError> {
    toml_file::load("policy", path, |text| read_policy(text, tools, roles))
}

fn read_policy(text: &str, tools: &[ToolInfo], roles: &mut Vec<Role>) -> Result<(), Mistake> {
    let policy: Policy = toml_file::parse(text)?;
    let named = |roles: &[Role], name: &Word| {
        roles.iter().find(|role| role.name == *name.get_ref()).cloned()
    };
    let mut waiting = Vec::from_iter(policy.roles);
    // A role may extend one that is defined later in the file.
    while let Some(at) = waiting.iter().position(|(_, definition)| {
        definition.extends.as_ref().is_none_or(|base| named(roles, base).is_some())
    }) {
        let (name, definition) = waiting.remove(at);
        if named(roles, &name).is_some() {
            return Err(Mistake::at(
                &name,
                format!("role `{name}` is built in; choose another name"),
            ));
        }
        let base = definition.extends.as_ref().and_then(|base| named(roles, base));
        roles.push(definition.role(name, base, tools)?);
    }
    match waiting.into_iter().find_map(|(_, definition)| definition.extends) {
        Some(base) => {
            Err(Mistake::at(&base, format!("role `{base}` is unknown, or extends itself")))
        }
        None => Ok(()),
    }
}

impl Definition {
    fn role(self, name: Word, base: Option<Role>, tools: &[ToolInfo]) -> Result<Role, Mistake> {
        if base.is_none() && self.tools.is_none() {
            return Err(Mistake::at(&name, format!("role `{name}` needs `tools`, or `extends`")));
        }
        let blank =
            Role { name: String::new(), tools: vec![], statuses: None, moves: None, force: false };
        let mut role = Role { name: name.into_inner(), ..base.unwrap_or(blank) };
        let tool_names: Vec<_> = tools.iter().map(|tool| tool.name).collect();
        for tool in self.tools.iter().flatten() {
            role.tools.push(one_of(&tool_names, "tool", tool.get_ref(), tool)?);
        }
        if let Some(written) = self.moves {
            let moves = written.iter().map(moves).collect::<Result<Vec<_>, _>>()?.concat();
            // Inherited `statuses` must allow the target of each move, or the move would be useless.
            if let Some(statuses) = &mut role.statuses {
                statuses.extend(moves.iter().map(|[_, to]| to));
            }
            role.moves = Some(moves);
        }
        if let Some(written) = self.statuses {
            let status = |word: &Word| one_of(STATUSES, "status", word.get_ref(), word);
            role.statuses = Some(written.iter().map(status).collect::<Result<_, _>>()?);
        }
        if let Some(statuses) = &mut role.statuses {
            // Each once, and in tack's order.
            *statuses = STATUSES.iter().copied().filter(|it| statuses.contains(it)).collect();
        }
        role.force = self.force.unwrap_or(role.force);
        Ok(role)
    }
}

/// `FROM>TO`, where `*` is any status.
fn moves(word: &Word) -> Result<Vec<[&'static str; 2]>, Mistake> {
    let text = word.get_ref().replace("->", ">").replace('→', ">");
    let form =
        || Mistake::at(word, format!("move `{word}` must be FROM>TO, such as in_progress>review"));
    let (from, to) = text.split_once('>').ok_or_else(form)?;
    let end = |end: &str| match end.trim() {
        "*" => Ok(STATUSES.to_vec()),
        status => one_of(STATUSES, "status", status, word).map(|status| vec![status]),
    };
    let from = end(from)?;
    let to = end(to)?;
    Ok(from.iter().flat_map(|from| to.iter().map(|to| [*from, *to])).collect())
}

fn one_of(
    known: &[&'static str],
    kind: &str,
    text: &str,
    place: &Word,
) -> Result<&'static str, Mistake> {
    choice(text, known.iter().copied()).ok_or_else(|| {
        Mistake::at(place, format!("unknown {kind} `{text}`, expected one of {}", known.join(", ")))
    })
}
