//! From a call's arguments to its plan, its board and its actor.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Gateway, Plan, Tool};
use crate::{
    error::Failure,
    guard::{Caller, Entry, Rule},
    tack::{Board, Intent, Version},
    tools::{
        lenient::{self, format},
        schema, typed,
        values::{Format, Name},
    },
};

/// The arguments that the settings add to every tool.
#[derive(Deserialize, JsonSchema)]
pub struct Addressing {
    /// Default the first
    pub board: Option<String>,
    /// If you are a sub-agent: your own name, on every call
    sub_agent: Option<Name>,
}

pub struct Parsed {
    pub plan: Plan,
    pub board: Arc<Board>,
    pub addressing: Addressing,
    /// The tool or argument in this call that came to tack last, and with which version.
    pub needs: Option<(String, Version)>,
}

impl Gateway {
    /// A tool's schema on this server, for this caller.
    pub fn schema(&self, caller: &Caller, tool: &Tool) -> Value {
        let mut schema = self.catalogue.schema(tool).clone();
        let max_wait = self.settings.max_wait;
        for property in schema["properties"].as_object_mut().into_iter().flat_map(Map::values_mut) {
            if format(property) == Some(Format::Wait) {
                let description = property["description"].as_str().unwrap_or_default();
                property["description"] = format!("{description}, at most {max_wait}").into();
                property["maximum"] = max_wait.into();
            }
        }
        let added = &self.catalogue.addressing["properties"];
        if self.settings.sub_agents && tool.info.writes() {
            schema["properties"]["sub_agent"] = added["sub_agent"].clone();
        }
        if !self.settings.boards.is_empty() {
            schema["properties"]["board"] = added["board"].clone();
            schema["properties"]["board"]["enum"] = self.board_names(caller).into();
        }
        schema
    }

    pub fn board_names(&self, caller: &Caller) -> Vec<String> {
        self.boards_of(caller).iter().filter_map(|board| board.name.clone()).collect()
    }

    /// Tells `entry` what it learns on the way, so that a refusal can be recorded too.
    pub(super) fn parse(
        &self,
        caller: &Caller,
        tool: &Tool,
        sent: &Map<String, Value>,
        entry: &mut Entry,
    ) -> Result<Parsed, Failure> {
        let boards = self.boards_of(caller);
        let default =
            boards.first().ok_or_else(|| caller.denied(Rule::Boards, "You have no board here"))?;
        let mut parse = || {
            let schema = self.schema(caller, tool);
            let arguments = lenient::object(&schema, sent, "", &self.catalogue.ignored)?;
            let addressing: Addressing = typed(&arguments)?;
            let board = match &addressing.board {
                Some(name) => boards.iter().find(|board| board.name.as_ref() == Some(name)),
                None => Some(default),
            };
            let board = board.ok_or_else(|| {
                let valid = self.board_names(caller);
                Failure::argument("board", format!("must be one of {}", valid.join(", ")))
                    .detail("valid", valid)
            })?;
            entry.board.clone_from(&board.name);
            if let Some(sub_agent) = &addressing.sub_agent {
                let unnamed =
                    || Failure::argument("sub_agent", "needs an agent: set TACKBOARD_AGENT");
                entry.actor =
                    Some(format!("{}:{sub_agent}", caller.agent.as_ref().ok_or_else(unnamed)?));
            }
            let plan = (tool.plan)(&arguments)?;
            entry.asks(&plan.intent, &schema, &arguments);

            let is_used = |name: &str| {
                let given = &arguments[name];
                !given.is_null()
                    && Some(given) != schema::when_absent(&schema["properties"][name]).as_ref()
            };
            let used = self
                .catalogue
                .newer_parts(tool)
                .filter(|(argument, _)| argument.is_none_or(is_used));
            let needs = used.max_by_key(|(_, since)| *since);
            let needs =
                needs.map(|(argument, since)| (argument.unwrap_or(tool.info.name).into(), since));
            Ok(Parsed { plan, board: board.clone(), addressing, needs })
        };
        // Whoever may not use a tool is told that, and not how to call it.
        parse().or_else(|invalid| {
            self.guard.admits(caller, &tool.info, default, &Intent::default())?;
            Err(invalid)
        })
    }
}
