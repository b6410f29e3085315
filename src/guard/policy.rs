//! The policy file: roles of the operator's own.

use std::{collections::BTreeMap, path::Path};

use serde::Deserialize;
use toml::Spanned;

use super::role::Role;
use crate::{paths::read_text, tools};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Policy {
    #[serde(default)]
    roles: BTreeMap<Spanned<String>, Rules>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rules {
    tools: Vec<Spanned<String>>,
    statuses: Option<Vec<Spanned<String>>>,
    #[serde(default)]
    force: bool,
}

pub fn add_roles(path: &Path, roles: &mut Vec<Role>) -> Result<(), String> {
    let text = read_text(path)
        .map_err(|error| format!("policy {} cannot be read: {error}", path.display()))?;
    let at = |offset: usize, problem: String| {
        let line = 1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count();
        // Escaped, so that a no-break space or another unseen character shows.
        let written = text.lines().nth(line - 1).unwrap_or_default();
        format!("policy {}, line {line}: {problem}. It reads {written:?}", path.display())
    };
    let policy: Policy = toml::from_str(&text)
        .map_err(|error| at(error.span().unwrap_or_default().start, error.message().into()))?;
    let tool_names: Vec<_> = tools::all().map(|tool| tool.name).collect();
    for (name, rules) in policy.roles {
        if roles.iter().any(|role| role.name == *name.get_ref()) {
            return Err(at(
                name.span().start,
                format!("role `{name}` is built in; choose another name"),
            ));
        }
        let among = |known: &[&'static str], kind: &str, written: Vec<Spanned<String>>| {
            let find = |word: Spanned<String>| {
                known.iter().copied().find(|known| known == word.get_ref()).ok_or_else(|| {
                    let problem = format!(
                        "unknown {kind} `{word}` in role `{name}`, expected one of {}",
                        known.join(", ")
                    );
                    at(word.span().start, problem)
                })
            };
            written.into_iter().map(find).collect::<Result<Vec<_>, _>>()
        };
        roles.push(Role {
            tools: among(&tool_names, "tool", rules.tools)?,
            statuses: rules
                .statuses
                .map(|written| among(tools::STATUSES, "status", written))
                .transpose()?,
            force: rules.force,
            name: name.into_inner(),
        });
    }
    Ok(())
}
