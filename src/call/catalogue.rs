//! Every tool that exists, and whether it is served.

use std::sync::OnceLock;

use serde_json::Value;

use super::{Tool, init};
use crate::{guard::Caller, tools::ToolInfo};

pub struct Catalogue(pub(super) Vec<Item>);

pub(super) struct Item {
    pub tool: Tool,
    pub availability: Availability,
    /// Built on first use, to keep start-up short.
    pub schema: OnceLock<Value>,
}

#[derive(Clone, PartialEq)]
pub(super) enum Availability {
    Served,
    /// Not served without this flag.
    Off(String),
    /// `--tools` does not name it.
    LeftOut,
    /// Only the server itself calls it.
    Internal,
}

impl Catalogue {
    /// Every tool that a client could be served.
    pub fn all(&self) -> Vec<ToolInfo> {
        let public = self.0.iter().filter(|item| item.availability != Availability::Internal);
        public.map(|item| item.tool.info).collect()
    }

    /// The tools that are served.
    pub fn tools(&self) -> impl Iterator<Item = &Tool> {
        self.0
            .iter()
            .filter(|item| item.availability == Availability::Served)
            .map(|item| &item.tool)
    }

    pub fn tool(&self, name: &str) -> Option<&Tool> {
        self.tools().find(|tool| tool.info.name == name)
    }

    pub(super) fn find(&self, name: &str) -> Option<&Item> {
        self.0.iter().find(|item| item.tool.info.name == name)
    }

    pub(super) fn callable(&self, name: &str, caller: &Caller) -> Option<&Tool> {
        let Item { tool, availability, .. } = self.find(name)?;
        let is_callable = match availability {
            Availability::Served => true,
            Availability::Off(_) => tool.info.callable_when_off,
            Availability::LeftOut => false,
            Availability::Internal => init::is_server(caller),
        };
        is_callable.then_some(tool)
    }

    pub fn schema(&self, tool: &Tool) -> &Value {
        self.find(tool.info.name).map_or(&Value::Null, |item| item.schema.get_or_init(tool.schema))
    }
}
