//! The tools that these settings serve.

use std::{collections::HashMap, sync::OnceLock};

use serde::Deserialize;
use serde_json::Value;

use super::{Tool, init, parse::Addressing};
use crate::{
    guard::Caller,
    settings::Settings,
    tack::Version,
    tools::{ToolInfo, schema},
};

/// Arguments that Gemini CLI, Cline, Cursor and n8n add to every call for their own use.
const CLIENTS_OWN: [&str; 8] = [
    "wait_for_previous",
    "task_progress",
    "random_string",
    "tool",
    "toolCallId",
    "sessionId",
    "action",
    "chatInput",
];

type IsOn = fn(&Settings) -> bool;

/// Every tool that exists, in groups, each with the test of whether the settings turn it on.
pub struct Toolsets {
    pub groups: Vec<(IsOn, Vec<Tool>)>,
    /// Tools that answer for themselves when they are off, instead of being unknown.
    pub callable_when_off: Vec<&'static str>,
}

impl Toolsets {
    fn tools(&self) -> impl Iterator<Item = &Tool> {
        self.groups.iter().flat_map(|(_, tools)| tools)
    }

    pub fn infos(&self) -> Vec<ToolInfo> {
        self.tools().map(|tool| tool.info).collect()
    }
}

pub struct Catalogue {
    pub ignored: Vec<String>,
    pub(super) addressing: Value,
    served: Vec<&'static Tool>,
    /// Unlisted, and they say why they are off.
    off: Vec<&'static Tool>,
    init: Tool,
    schemas: HashMap<&'static str, OnceLock<Value>>,
}

impl Catalogue {
    pub fn new(settings: &Settings, all: &'static Toolsets) -> Self {
        let served = if settings.tools.is_empty() {
            all.groups
                .iter()
                .filter(|(is_on, _)| is_on(settings))
                .flat_map(|(_, tools)| tools)
                .collect()
        } else {
            all.tools()
                .filter(|tool| settings.tools.iter().any(|name| name == tool.info.name))
                .collect()
        };
        let off =
            all.groups.iter().filter(|(is_on, _)| !is_on(settings)).flat_map(|(_, tools)| tools);
        let off = off.filter(|tool| all.callable_when_off.contains(&tool.info.name)).collect();
        let init = init::tool();
        Self {
            ignored: CLIENTS_OWN
                .map(String::from)
                .into_iter()
                .chain(settings.ignore_args.clone())
                .collect(),
            addressing: schema::of::<Addressing>(),
            schemas: all
                .tools()
                .chain([&init])
                .map(|tool| (tool.info.name, OnceLock::new()))
                .collect(),
            served,
            off,
            init,
        }
    }

    pub fn tools(&self) -> impl Iterator<Item = &'static Tool> {
        self.served.iter().copied()
    }

    pub fn tool(&self, name: &str) -> Option<&'static Tool> {
        self.tools().find(|tool| tool.info.name == name)
    }

    /// Also the tools that are never listed.
    pub(super) fn callable(&self, name: &str, caller: &Caller) -> Option<&Tool> {
        let off = self.off.iter().copied().find(|tool| tool.info.name == name);
        let init = (name == self.init.info.name && init::is_server(caller)).then_some(&self.init);
        self.tool(name).or(off).or(init)
    }

    pub fn schema(&self, tool: &Tool) -> &Value {
        self.schemas[tool.info.name].get_or_init(tool.schema)
    }

    /// The arguments that not every tack has, or `None` for the whole tool, and the first that does.
    pub fn newer_parts(&self, tool: &Tool) -> impl Iterator<Item = (Option<&str>, Version)> {
        let arguments = schema::properties(self.schema(tool)).filter_map(|(name, argument)| {
            Some((Some(name.as_str()), Version::deserialize(&argument["since"]).ok()?))
        });
        tool.info.since.map(|since| (None, since)).into_iter().chain(arguments)
    }
}
