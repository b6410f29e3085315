//! How a tool is declared. It is one struct: the fields are its arguments, and the comments
//! describe them. The schema and the parser are both derived from that struct. A tool knows nothing
//! of processes, roles' rules or transports.

pub mod lenient;
pub mod long_reply;
pub mod schema;
pub mod twelve;
pub mod values;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{
    error::{Code, Failure},
    tack::{Command, Intent, Version},
};

/// A tool that runs one tack command, and replies with tack's document.
pub trait OneCommand: DeserializeOwned + JsonSchema {
    const INFO: ToolInfo;

    fn command(self) -> Result<Command, Failure>;
}

/// What a tool does to the board. Clients get it as hints, and read-only mode and the pause refuse
/// all but `Read`.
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
pub enum BuiltInRole {
    Reader,
    Worker,
    Reviewer,
    Planner,
}

/// All that is fixed about a tool, apart from its arguments.
#[derive(Clone, Copy)]
pub struct ToolInfo {
    pub name: &'static str,
    pub title: &'static str,
    pub effect: Effect,
    pub roles: &'static [BuiltInRole],
    /// The status that it always moves a task to, such as `done` for `complete`.
    pub asks_for: Option<&'static str>,
    /// The first version of tack that has the command.
    pub since: Option<Version>,
    /// Another tool whose job this one also does, so that `doctor` need not warn if tack lacks that one.
    pub replaces: Option<&'static str>,
    /// It may wait for work, so it must end when its client disconnects.
    pub waits: bool,
    /// It takes a file's path, so it is refused to remote callers.
    pub local_only: bool,
    /// While it is not served, a call gets the tool's own error instead of "Unknown tool".
    pub callable_when_off: bool,
}

impl ToolInfo {
    pub const fn read(name: &'static str, title: &'static str) -> Self {
        use BuiltInRole::*;
        Self::write(name, title, Effect::Read).for_roles(&[Reader, Worker, Reviewer, Planner])
    }

    /// Only the owner role has it, unless [`Self::for_roles`] adds others.
    pub const fn write(name: &'static str, title: &'static str, effect: Effect) -> Self {
        Self {
            name,
            title,
            effect,
            roles: &[],
            asks_for: None,
            since: None,
            replaces: None,
            waits: false,
            local_only: false,
            callable_when_off: false,
        }
    }

    pub const fn for_roles(self, roles: &'static [BuiltInRole]) -> Self {
        Self { roles, ..self }
    }

    pub const fn asks_for(self, status: &'static str) -> Self {
        Self { asks_for: Some(status), ..self }
    }

    pub const fn since(self, version: Version) -> Self {
        Self { since: Some(version), ..self }
    }

    pub const fn replaces(self, tool: &'static str) -> Self {
        Self { replaces: Some(tool), ..self }
    }

    pub const fn waiting(self) -> Self {
        Self { waits: true, ..self }
    }

    pub const fn local_only(self) -> Self {
        Self { local_only: true, ..self }
    }

    pub const fn callable_when_off(self) -> Self {
        Self { callable_when_off: true, ..self }
    }

    pub fn writes(&self) -> bool {
        self.effect != Effect::Read
    }

    /// What a call of this tool is about to do, if its arguments add nothing but the task.
    pub fn intent(&self, task: Option<&str>) -> Intent {
        Intent {
            writes: self.writes(),
            task: task.map(Into::into),
            to: self.asks_for.map(Into::into),
            ..Intent::default()
        }
    }
}

/// Reads JSON as a `T`.
pub fn typed<T: DeserializeOwned>(arguments: &Value) -> Result<T, Failure> {
    T::deserialize(arguments).map_err(|error| {
        Failure::new(Code::InvalidArguments, format!("The arguments cannot be read: {error}."))
    })
}
