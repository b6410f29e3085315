//! What a tool is: one struct, whose fields are its arguments and whose comments describe them.
//! That gives its schema and its parser.

pub mod inspect;
pub mod lenient;
pub mod plan;
pub mod schema;
pub mod twelve;
pub mod values;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{
    error::{Code, Failure},
    tack::{Command, Version},
};

/// A tool that is one tack command, and answers with its document.
pub trait OneCommand: DeserializeOwned + JsonSchema {
    const ABOUT: About;

    fn command(self) -> Result<Command, Failure>;
}

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Read,
    Write,
    IdempotentWrite,
    /// An idempotent write that replaces or removes something.
    Overwrite,
}

/// The built-in roles below the owner, who has every tool.
#[derive(Clone, Copy, PartialEq)]
pub enum Member {
    Reader,
    Worker,
    Reviewer,
    Planner,
}

#[derive(Clone, Copy)]
pub struct About {
    pub name: &'static str,
    pub title: &'static str,
    pub effect: Effect,
    pub members: &'static [Member],
    /// The status that every call asks a task to take.
    pub asks_for: Option<&'static str>,
    /// The first tack that has the command.
    pub since: Option<Version>,
    /// It may wait for work, and so must not outlast its client.
    pub waits: bool,
    /// It takes a path, which no remote caller may name.
    pub local_only: bool,
}

impl About {
    pub const fn read(name: &'static str, title: &'static str) -> Self {
        use Member::*;
        Self::write(name, title, Effect::Read).for_members(&[Reader, Worker, Reviewer, Planner])
    }

    /// The owner's alone, until [`Self::for_members`] says otherwise.
    pub const fn write(name: &'static str, title: &'static str, effect: Effect) -> Self {
        let (asks_for, since) = (None, None);
        Self { name, title, effect, members: &[], asks_for, since, waits: false, local_only: false }
    }

    pub const fn for_members(self, members: &'static [Member]) -> Self {
        Self { members, ..self }
    }

    pub const fn asks_for(self, status: &'static str) -> Self {
        Self { asks_for: Some(status), ..self }
    }

    pub const fn since(self, version: Version) -> Self {
        Self { since: Some(version), ..self }
    }

    pub const fn waiting(self) -> Self {
        Self { waits: true, ..self }
    }

    pub const fn local_only(self) -> Self {
        Self { local_only: true, ..self }
    }

    pub fn writes(&self) -> bool {
        self.effect != Effect::Read
    }
}

/// A declaration with its type erased. `Plan` is what a call's arguments become.
pub struct Tool<Plan> {
    pub about: About,
    pub schema: fn() -> Value,
    /// Takes arguments that [`lenient`] has made to fit the schema.
    pub plan: fn(&Value) -> Result<Plan, Failure>,
}

impl<Plan: From<Command>> Tool<Plan> {
    pub fn command<T: OneCommand>() -> Self {
        let plan = |arguments: &Value| {
            let mut command = typed::<T>(arguments)?.command()?;
            if T::ABOUT.writes() {
                command = command.writing();
            }
            command.intent.to = command.intent.to.or(T::ABOUT.asks_for.map(Into::into));
            Ok(command.into())
        };
        Self { about: T::ABOUT, schema: schema::of::<T>, plan }
    }
}

pub fn typed<T: DeserializeOwned>(arguments: &Value) -> Result<T, Failure> {
    T::deserialize(arguments).map_err(|error| {
        Failure::new(Code::InvalidArguments, format!("The arguments cannot be read: {error}."))
    })
}
