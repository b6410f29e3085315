//! The file of `--policy`, which defines more roles.

use std::{collections::BTreeMap, path::Path};

use serde::Deserialize;

use super::{
    role::Role,
    toml_file::{self, FileError, Mistake, Word},
};
use crate::tools::{
    ToolInfo,
    values::{STATUSES, choice},
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Policy {
    #[serde(default)]
    roles: BTreeMap<Word, Rules>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rules {
    extends: Option<Word>,
    tools: Option<Vec<Word>>,
    statuses: Option<Vec<Word>>,
    moves: Option<Vec<Word>>,
    force: Option<bool>,
}

pub fn add_roles(path: &Path, tools: &[ToolInfo], roles: &mut Vec<Role>) -> Result<(), FileError> {
    toml_file::load("policy", path, |text| read(text, tools, roles))
}

fn read(text: &str, tools: &[ToolInfo], roles: &mut Vec<Role>) -> Result<(), Mistake> {
    let policy: Policy = toml_file::parse(text)?;
    let named = |roles: &[Role], name: &Word| {
        roles.iter().find(|role| role.name == *name.get_ref()).cloned()
    };
    let mut waiting = Vec::from_iter(policy.roles);
    // A role may extend one that is defined later in the file.
    while let Some(at) = waiting.iter().position(|(_, rules)| {
        rules.extends.as_ref().is_none_or(|base| named(roles, base).is_some())
    }) {
        let (name, rules) = waiting.remove(at);
        if named(roles, &name).is_some() {
            return Err((
                name.span().start,
                format!("role `{name}` is built in; choose another name"),
            ));
        }
        let base = rules.extends.as_ref().and_then(|base| named(roles, base));
        roles.push(rules.role(name, base, tools)?);
    }
    match waiting.into_iter().find_map(|(_, rules)| rules.extends) {
        Some(base) => {
            Err((base.span().start, format!("role `{base}` is unknown, or extends itself")))
        }
        None => Ok(()),
    }
}

impl Rules {
    fn role(self, name: Word, base: Option<Role>, tools: &[ToolInfo]) -> Result<Role, Mistake> {
        if base.is_none() && self.tools.is_none() {
            return Err((name.span().start, format!("role `{name}` needs `tools`, or `extends`")));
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
            role.statuses.iter_mut().for_each(|all| all.extend(moves.iter().map(|[_, to]| to)));
            role.moves = Some(moves);
        }
        if let Some(written) = self.statuses {
            let status = |word: &Word| one_of(STATUSES, "status", word.get_ref(), word);
            role.statuses = Some(written.iter().map(status).collect::<Result<_, _>>()?);
        }
        role.statuses.iter_mut().for_each(|all| {
            *all = STATUSES.iter().copied().filter(|status| all.contains(status)).collect()
        });
        role.force = self.force.unwrap_or(role.force);
        Ok(role)
    }
}

/// `FROM>TO`, where `*` is any status.
fn moves(word: &Word) -> Result<Vec<[&'static str; 2]>, Mistake> {
    let text = word.get_ref().replace("->", ">").replace('→', ">");
    let form = || {
        (word.span().start, format!("move `{word}` must be FROM>TO, such as in_progress>review"))
    };
    let (from, to) = text.split_once('>').ok_or_else(form)?;
    let end = |end: &str| match end.trim() {
        "*" => Ok(STATUSES.to_vec()),
        status => one_of(STATUSES, "status", status, word).map(|status| vec![status]),
    };
    let (from, to) = (end(from)?, end(to)?);
    Ok(from.iter().flat_map(|from| to.iter().map(|to| [*from, *to])).collect())
}

fn one_of(
    known: &[&'static str],
    kind: &str,
    text: &str,
    place: &Word,
) -> Result<&'static str, Mistake> {
    choice(text, known.iter().copied()).ok_or_else(|| {
        (
            place.span().start,
            format!("unknown {kind} `{text}`, expected one of {}", known.join(", ")),
        )
    })
}
