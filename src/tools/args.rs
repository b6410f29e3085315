//! The arguments of one call, and the tack command that they make.

use serde_json::{Map, Value};

use super::{
    Tool,
    arg::{Arg, Pass},
    lenient::{self, Given},
};
use crate::{error::Failure, tack::Command};

pub struct Args {
    tool: &'static Tool,
    given: Vec<(&'static Arg, Given)>,
}

impl Args {
    pub fn parse(tool: &'static Tool, sent: &Map<String, Value>) -> Result<Self, Failure> {
        let valid: Vec<_> = tool.args.iter().map(|arg| arg.name).collect();
        if let Some(name) = sent.keys().find(|name| !valid.contains(&name.as_str())) {
            let takes = if valid.is_empty() { "no arguments".into() } else { valid.join(", ") };
            let name = &name[..name.floor_char_boundary(100)];
            let problem = format!("is unknown: `{}` takes {takes}", tool.name);
            return Err(Failure::argument(name, problem).detail("valid", valid));
        }
        let mut given = Vec::new();
        for arg in tool.args {
            let value = lenient::read(arg, sent.get(arg.name).unwrap_or(&Value::Null));
            let value = value.map_err(|problem| Failure::argument(arg.name, problem))?;
            given.extend(value.map(|value| (arg, value)));
        }
        let args = Self { tool, given };
        match (valid.contains(&"force"), args.get("force").is_some(), args.forced()) {
            (true, true, false) => Err(Failure::argument("reason", "is required with `force`")),
            (true, false, true) => Err(Failure::argument(
                "reason",
                "is recorded only with `force`; leave it out, or write a `note` instead",
            )),
            _ => Ok(args),
        }
    }

    pub fn given(&self) -> impl Iterator<Item = &'static Arg> {
        self.given.iter().map(|(arg, _)| *arg)
    }

    fn get(&self, name: &str) -> Option<&Given> {
        self.given.iter().find(|(arg, _)| arg.name == name).map(|(_, value)| value)
    }

    pub fn forced(&self) -> bool {
        self.given().any(|arg| arg.pass == Pass::ForceReason)
    }

    pub fn command(&self) -> Command {
        self.given.iter().fold(Command::new(self.tool.command), |command, (arg, value)| {
            let option =
                |command: Command, text: &String| command.option(arg.name, &arg.flag(), text);
            match (arg.pass, value) {
                (Pass::Kept, _) => command,
                (Pass::Operand, Given::Text(text)) => command.operand(arg.name, text),
                (Pass::ForceReason, Given::Text(text)) => option(command.words("--force"), text),
                (_, Given::Text(text)) => option(command, text),
                (_, Given::Number(number)) => option(command, &number.to_string()),
                (_, Given::List(items)) => items.iter().fold(command, option),
                (_, Given::True) => command.words(&arg.flag()),
            }
        })
    }
}
