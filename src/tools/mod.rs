//! What a tool is. Its declaration gives its schema, its hints, its parser and its tack command.

mod arg;
mod args;
mod lenient;
mod shared;
mod twelve;

use serde_json::{Map, Value};

pub use self::{arg::Arg, args::Args};
use crate::tack::Version;

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Read,
    Write,
    IdempotentWrite,
}

#[derive(Clone, Copy)]
pub struct Tool {
    pub name: &'static str,
    pub title: &'static str,
    pub about: &'static str,
    pub effect: Effect,
    pub args: &'static [Arg],
    /// The first tack that has the command.
    pub since: Option<Version>,
    command: &'static str,
}

impl Tool {
    const fn new(name: &'static str, title: &'static str, effect: Effect) -> Self {
        Self { name, title, about: "", effect, args: &[], since: None, command: name }
    }

    const fn runs(self, command: &'static str) -> Self {
        Self { command, ..self }
    }

    const fn about(self, about: &'static str) -> Self {
        Self { about, ..self }
    }

    const fn args(self, args: &'static [Arg]) -> Self {
        Self { args, ..self }
    }

    const fn since(self, version: Version) -> Self {
        Self { since: Some(version), ..self }
    }

    pub fn writes(&self) -> bool {
        self.effect != Effect::Read
    }

    pub fn schema(&self) -> Map<String, Value> {
        let args = self.args.iter();
        let properties: Map<_, _> =
            args.clone().map(|arg| (arg.name.into(), arg.schema())).collect();
        let required: Vec<_> = args.filter(|arg| arg.required).map(|arg| arg.name).collect();
        let mut schema = Map::new();
        schema.insert("type".into(), "object".into());
        schema.insert("properties".into(), properties.into());
        if !required.is_empty() {
            schema.insert("required".into(), required.into());
        }
        schema
    }
}

pub fn all() -> impl Iterator<Item = &'static Tool> {
    twelve::TOOLS.iter()
}
