//! Every tool that exists, and whether it is served.

use std::sync::OnceLock;

use serde_json::Value;

use super::{Tool, init};
use crate::{guard::Caller, tools::ToolInfo};

pub struct Catalogue(pub(super) Vec<Known>);

pub(super) struct Known {
    pub tool: Tool,
    pub status: Status,
    /// Built on first use, to keep start-up short.
    pub schema: OnceLock<Value>,
}

#[derive(Clone, PartialEq)]
pub(super) enum Status {
    Served,
    /// It holds the flag that turns the tool on.
    Off(String),
    /// `--tools` does not name it.
    LeftOut,
    /// Only the server itself calls it.
    Internal,
}

impl Catalogue {
    /// Served or not.
    pub fn all(&self) -> Vec<ToolInfo> {
        let public = self.0.iter().filter(|known| known.status != Status::Internal);
        public.map(|known| known.tool.info).collect()
    }

    /// The tools that are served.
    pub fn tools(&self) -> impl Iterator<Item = &Tool> {
        self.0.iter().filter(|known| known.status == Status::Served).map(|known| &known.tool)
    }

    pub fn tool(&self, name: &str) -> Option<&Tool> {
        self.tools().find(|tool| tool.info.name == name)
    }

    pub(super) fn known(&self, name: &str) -> Option<&Known> {
        self.0.iter().find(|known| known.tool.info.name == name)
    }

    pub(super) fn callable(&self, name: &str, caller: &Caller) -> Option<&Tool> {
        let Known { tool, status, .. } = self.known(name)?;
        let is_callable = match status {
            Status::Served => true,
            Status::Off(_) => tool.info.callable_when_off,
            Status::LeftOut => false,
            Status::Internal => init::is_server(caller),
        };
        is_callable.then_some(tool)
    }

    pub fn schema(&self, tool: &Tool) -> &Value {
        self.known(tool.info.name)
            .map_or(&Value::Null, |known| known.schema.get_or_init(tool.schema))
    }
}
