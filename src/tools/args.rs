//! The arguments of one call, and the tack command that they make.

use serde_json::{Map, Value};

use super::{
    Tool,
    arg::{Arg, Kind, Pass},
    lenient::{self, Given},
};
use crate::{error::Failure, tack::Command};

pub struct Args {
    pub tool: &'static Tool,
    given: Vec<(&'static Arg, Given)>,
}

impl Args {
    /// Reads all that it can even of a bad call, so that its refusal can be recorded.
    pub fn parse(
        tool: &'static Tool,
        declared: &[&'static Arg],
        sent: &Map<String, Value>,
    ) -> (Self, Result<(), Failure>) {
        let mut args = Self { tool, given: Vec::new() };
        let mut verdict = all_known(tool, declared, sent);
        for arg in declared {
            match lenient::read(arg, sent.get(arg.name).unwrap_or(&Value::Null)) {
                Ok(value) => args.given.extend(value.map(|value| (*arg, value))),
                Err(problem) => verdict = verdict.and(Err(Failure::argument(arg.name, problem))),
            }
        }
        let verdict = verdict.and_then(|()| args.agree());
        (args, verdict)
    }

    /// Refuses the combinations of which tack would silently drop a part.
    fn agree(&self) -> Result<(), Failure> {
        for arg in self.given() {
            if let Pass::Empty(flag) = arg.pass
                && let Some(setter) =
                    self.given().find(|other| other.name != arg.name && other.flag() == flag)
            {
                return Err(Failure::argument(arg.name, format!("contradicts `{}`", setter.name)));
            }
        }
        let has_force = self.tool.args.iter().any(|arg| arg.name == "force");
        match (has_force, self.get("force").is_some(), self.forced()) {
            (true, true, false) => Err(Failure::argument("reason", "is required with `force`")),
            (true, false, true) => Err(Failure::argument(
                "reason",
                "is recorded only with `force`; leave it out, or write a `note` instead",
            )),
            _ => Ok(()),
        }
    }

    pub fn given(&self) -> impl Iterator<Item = &'static Arg> {
        self.given.iter().map(|(arg, _)| *arg)
    }

    fn get(&self, name: &str) -> Option<&Given> {
        self.given.iter().find(|(arg, _)| arg.name == name).map(|(_, value)| value)
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        if let Given::Text(text) = self.get(name)? { Some(text) } else { None }
    }

    pub fn number(&self, name: &str) -> Option<usize> {
        if let Given::Number(number) = self.get(name)? { (*number).try_into().ok() } else { None }
    }

    /// What this call asks a task to become. On a read, `status` is only a filter.
    pub fn target_status(&self) -> Option<&str> {
        self.tool.asks_for.or(self.text("status").filter(|_| self.tool.writes()))
    }

    /// The size in bytes of each argument that holds free text.
    pub fn text_lengths(&self) -> impl Iterator<Item = (&'static str, usize)> {
        self.given.iter().filter_map(|(arg, value)| match value {
            Given::Text(text)
                if arg.kind == Kind::Text && !arg.choices.contains(&text.as_str()) =>
            {
                Some((arg.name, text.len()))
            }
            Given::List(items) => Some((arg.name, items.iter().map(String::len).sum())),
            _ => None,
        })
    }

    pub fn forced(&self) -> bool {
        self.given().any(|arg| arg.pass == Pass::ForceReason)
    }

    pub fn command(&self) -> Command {
        self.given.iter().fold(Command::new(self.tool.command), |command, (arg, value)| {
            let option = |command: Command, text: &str| command.option(arg.name, &arg.flag(), text);
            match (arg.pass, value) {
                (Pass::Kept, _) => command,
                (Pass::Empty(_), _) => option(command, ""),
                (Pass::Operand, Given::Text(text)) => command.operand(arg.name, text),
                (Pass::ForceReason, Given::Text(text)) => option(command.words("--force"), text),
                (_, Given::Text(text)) => option(command, text),
                (_, Given::Number(number)) => option(command, &number.to_string()),
                (_, Given::List(items)) => items.iter().map(String::as_str).fold(command, option),
                (_, Given::True) => command.words(&arg.flag()),
            }
        })
    }
}

fn all_known(tool: &Tool, declared: &[&Arg], sent: &Map<String, Value>) -> Result<(), Failure> {
    let valid: Vec<_> = declared.iter().map(|arg| arg.name).collect();
    let Some(name) = sent.keys().find(|name| !valid.contains(&name.as_str())) else {
        return Ok(());
    };
    let takes = if valid.is_empty() { "no arguments".into() } else { valid.join(", ") };
    let problem = format!("is unknown: `{}` takes {takes}", tool.name);
    Err(Failure::argument(&format!("{name:.100}"), problem).detail("valid", valid))
}
