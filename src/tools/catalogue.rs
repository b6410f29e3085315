//! The tools that these settings enable.

use serde_json::{Map, Value};

use super::{Arg, Tool, audit, inspect, plan, shared::SUB_AGENT, twelve, wait};
use crate::settings::{Settings, Toolset};

const OPTIONAL: [(Toolset, &[Tool]); 3] = [
    (Toolset::Plan, plan::TOOLS),
    (Toolset::Inspect, inspect::TOOLS),
    (Toolset::Wait, wait::TOOLS),
];

/// Every tool, enabled or not.
pub fn all() -> impl Iterator<Item = &'static Tool> {
    twelve::TOOLS
        .iter()
        .chain(OPTIONAL.into_iter().flat_map(|(_, tools)| tools))
        .chain(audit::TOOLS)
}

pub struct Catalogue {
    pub tools: Vec<&'static Tool>,
    pub toolsets: Vec<Toolset>,
    sub_agents: bool,
}

impl Catalogue {
    pub fn new(settings: &Settings) -> Self {
        let chosen =
            |toolset| settings.toolsets.iter().any(|set| [toolset, Toolset::All].contains(set));
        let (toolsets, added): (_, Vec<_>) =
            OPTIONAL.into_iter().filter(|(set, _)| chosen(*set)).unzip();
        let audit = audit::TOOLS.iter().filter(|_| settings.audit_log.is_some());
        let tools = twelve::TOOLS.iter().chain(added.into_iter().flatten()).chain(audit).collect();
        Self { tools, toolsets, sub_agents: settings.sub_agents }
    }

    pub fn tool(&self, name: &str) -> Option<&'static Tool> {
        self.tools.iter().copied().find(|tool| tool.name == name)
    }

    pub fn args(&self, tool: &Tool) -> Vec<&'static Arg> {
        tool.args.iter().chain((self.sub_agents && tool.writes()).then_some(&SUB_AGENT)).collect()
    }

    pub fn schema(&self, tool: &Tool) -> Map<String, Value> {
        let args = self.args(tool);
        let properties: Map<_, _> =
            args.iter().map(|arg| (arg.name.into(), arg.schema())).collect();
        let required: Vec<_> = args.iter().filter(|arg| arg.required).map(|arg| arg.name).collect();
        let mut schema = Map::new();
        schema.insert("type".into(), "object".into());
        schema.insert("properties".into(), properties.into());
        if !required.is_empty() {
            schema.insert("required".into(), required.into());
        }
        schema
    }
}
