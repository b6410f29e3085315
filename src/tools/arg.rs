//! One argument of a tool: its schema, and how it reaches tack.

use serde_json::{Value, json};

use crate::tack::Version;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Text,
    /// Letters, digits, `.`, `_` and `-`.
    Name,
    Number,
    /// A whole number, with 0 for absent.
    Count,
    Boolean,
    List,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Pass {
    Operand,
    /// As an option named after the argument: `if_version` is `--if-version`.
    Named,
    As(&'static str),
    /// As this option with an empty value, which is how tack clears a field.
    Empty(&'static str),
    /// As `--force --reason=…`, the only way in which `--force` is ever sent.
    ForceReason,
    /// Not to tack: the adapter reads it.
    Kept,
}

#[derive(Clone, Copy)]
pub struct Arg {
    pub name: &'static str,
    pub kind: Kind,
    pub pass: Pass,
    pub required: bool,
    pub since: Option<Version>,
    /// Advertised only: tack judges the value.
    pub choices: &'static [&'static str],
    /// Set where tack would take white space for "no value", and so clear a field.
    pub not_blank: bool,
    /// The limit of a number that the adapter reads.
    pub max: i64,
    about: &'static str,
}

impl Arg {
    pub const fn new(kind: Kind, name: &'static str, about: &'static str) -> Self {
        Self {
            name,
            kind,
            pass: Pass::Named,
            required: false,
            since: None,
            choices: &[],
            not_blank: false,
            max: i64::MAX,
            about,
        }
    }

    pub const fn text(name: &'static str, about: &'static str) -> Self {
        Self::new(Kind::Text, name, about)
    }

    pub const fn count(name: &'static str, about: &'static str) -> Self {
        Self::new(Kind::Count, name, about)
    }

    pub const fn boolean(name: &'static str, about: &'static str) -> Self {
        Self::new(Kind::Boolean, name, about)
    }

    pub const fn list(name: &'static str, flag: &'static str, about: &'static str) -> Self {
        Self::new(Kind::List, name, about).pass(Pass::As(flag))
    }

    pub const fn operand(name: &'static str, about: &'static str) -> Self {
        Self::text(name, about).pass(Pass::Operand).required(true)
    }

    pub const fn pass(self, pass: Pass) -> Self {
        Self { pass, ..self }
    }

    pub const fn kept(self) -> Self {
        self.pass(Pass::Kept)
    }

    pub const fn at_most(self, max: i64) -> Self {
        Self { max, ..self.kept() }
    }

    pub const fn not_blank(self) -> Self {
        Self { not_blank: true, ..self }
    }

    pub const fn required(self, required: bool) -> Self {
        Self { required, ..self }
    }

    pub const fn one_of(self, choices: &'static [&'static str]) -> Self {
        Self { choices, ..self }
    }

    pub const fn since(self, version: Version) -> Self {
        Self { since: Some(version), ..self }
    }

    pub(super) fn flag(&self) -> String {
        match self.pass {
            Pass::As(flag) | Pass::Empty(flag) => flag.into(),
            _ => format!("--{}", self.name.replace('_', "-")),
        }
    }

    /// Only keywords that every client accepts: one schema that a client rejects can cost all tools.
    pub(super) fn schema(&self) -> Value {
        let mut schema = match self.kind {
            Kind::Text | Kind::Name => json!({"type": "string"}),
            Kind::Number | Kind::Count => json!({"type": "integer"}),
            Kind::Boolean => json!({"type": "boolean"}),
            Kind::List => json!({"type": "array", "items": {"type": "string"}}),
        };
        if !self.choices.is_empty() {
            schema["enum"] = self.choices.into();
        }
        schema["description"] = self.about.into();
        schema
    }
}
