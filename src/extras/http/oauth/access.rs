//! The access list: who may come in, and as whom.

use std::{fmt, path::PathBuf, sync::Arc};

use serde::Deserialize;
use toml::Spanned;

use super::claims::Claims;
use crate::{
    guard::{
        Caller, Guard, Role,
        toml_file::{self, FileError, Mistake, Word},
    },
    settings::{agent_name, is_name},
};

const VERSION: i64 = 1;

pub struct AccessList(pub PathBuf);

#[derive(Clone)]
pub struct Person {
    account: Account,
    client: Option<String>,
    agent: String,
    role: Arc<Role>,
    boards: Option<Vec<String>>,
}

#[derive(Clone, PartialEq)]
enum Account {
    Sub(String),
    /// In lower case.
    Email(String),
}

#[derive(Deserialize)]
struct Versioned {
    version: Option<Spanned<i64>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    #[serde(rename = "version")]
    _version: i64,
    #[serde(default)]
    people: Vec<Spanned<WrittenPerson>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenPerson {
    sub: Option<Word>,
    email: Option<Word>,
    client: Option<Word>,
    agent: Word,
    role: Word,
    boards: Option<Vec<Word>>,
}

impl AccessList {
    pub fn read(&self, guard: &Guard) -> Result<Vec<Person>, FileError> {
        toml_file::load("access list", &self.0, |text| people(text, guard))
    }
}

/// The most exact entry: one for this client before one for any, and then `sub` before `email`.
pub fn entry_for(claims: &Claims, mut people: Vec<Person>) -> Option<Person> {
    people.retain(|person| match &person.account {
        Account::Sub(sub) => *sub == claims.sub,
        Account::Email(email) => {
            claims.verified_email().is_some_and(|own| own.eq_ignore_ascii_case(email))
        }
    });
    // A token that names no client could be from a client that its own entry limits.
    if claims.client().is_none() && people.iter().any(|person| person.client.is_some()) {
        return None;
    }
    people.retain(|person| person.client.as_deref().is_none_or(|id| Some(id) == claims.client()));
    people
        .into_iter()
        .max_by_key(|person| (person.client.is_some(), matches!(person.account, Account::Sub(_))))
}

impl Person {
    pub fn caller(&self) -> Caller {
        let Self { agent, role, boards, .. } = self.clone();
        Caller { agent: Some(agent), role: Some(role), boards, task: None, credential: None }
    }

    pub fn has_rights_of(&self, other: &Self) -> bool {
        (&self.agent, &self.role.name, &self.boards)
            == (&other.agent, &other.role.name, &other.boards)
    }
}

impl fmt::Display for Person {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (Account::Sub(account) | Account::Email(account)) = &self.account;
        let client = self.client.as_ref().map(|id| format!(" through {id}")).unwrap_or_default();
        write!(out, "{account}{client} is {}, {}", self.agent, self.role.name)?;
        self.boards.as_ref().map_or(Ok(()), |names| write!(out, " on [{}]", names.join(", ")))
    }
}

fn people(text: &str, guard: &Guard) -> Result<Vec<Person>, Mistake> {
    // The version is checked first, or a newer format would be refused for its unknown keys.
    match toml_file::parse::<Versioned>(text)?.version {
        None => {
            return Err(Mistake::new(0, format!("the file must begin with `version = {VERSION}`")));
        }
        Some(version) if *version.get_ref() != VERSION => {
            let cause = format!("this tackboard-mcp reads only version {VERSION}");
            return Err(Mistake::at(&version, cause));
        }
        Some(_) => {}
    }
    let mut people: Vec<Person> = Vec::new();
    for entry in toml_file::parse::<Written>(text)?.people {
        let start = entry.span().start;
        let new = entry.into_inner().person(start, guard)?;
        if people.iter().any(|old| old.account == new.account && old.client == new.client) {
            let cause = "this person is listed already; only `client` tells entries apart";
            return Err(Mistake::new(start, cause));
        }
        people.push(new);
    }
    Ok(people)
}

impl WrittenPerson {
    fn person(self, start: usize, guard: &Guard) -> Result<Person, Mistake> {
        let account = match (&self.sub, &self.email) {
            (Some(sub), None) => Account::Sub(id(sub)?),
            (None, Some(email)) => Account::Email(address(email)?),
            _ => return Err(Mistake::new(start, "a person needs `sub` or `email`, and not both")),
        };
        let role = guard.role(self.role.get_ref().trim());
        Ok(Person {
            account,
            client: self.client.as_ref().map(id).transpose()?,
            agent: agent(&self.agent)?,
            role: role.map_err(|unknown| Mistake::at(&self.role, unknown))?,
            boards: self.boards.map(|boards| boards.iter().map(board).collect()).transpose()?,
        })
    }
}

/// An id with an invisible character would match nobody, and the operator could not see why.
fn id(word: &Word) -> Result<String, Mistake> {
    let is_id = |text: &str| {
        !text.is_empty() && text.chars().all(|c| matches!(c, ' '..='~')) && text != "*"
    };
    checked(word, is_id, "the provider's own id, in ASCII, and no wildcard")
}

fn address(word: &Word) -> Result<String, Mistake> {
    let is_address = |text: &str| {
        text.split_once('@').is_some_and(|(user, _)| !user.is_empty())
            && text
                .chars()
                .all(|c| c.is_alphanumeric() || (c.is_ascii_graphic() && !"*<>,;:".contains(c)))
    };
    checked(word, is_address, "one whole address").map(|address| address.to_ascii_lowercase())
}

fn agent(word: &Word) -> Result<String, Mistake> {
    let name = agent_name(word.get_ref().trim()).map_err(|rule| Mistake::at(word, rule))?;
    // `a` could act as `a:b`.
    checked(word, |name| !name.contains(':'), "no `:`, which marks a sub-agent").and(Ok(name))
}

fn board(word: &Word) -> Result<String, Mistake> {
    checked(word, is_name, "a name that --board gives")
}

fn checked(word: &Word, is_valid: fn(&str) -> bool, expected: &str) -> Result<String, Mistake> {
    let text = word.get_ref().trim();
    is_valid(text)
        .then(|| text.into())
        .ok_or_else(|| Mistake::at(word, format!("expected {expected}")))
}
