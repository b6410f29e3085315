//! Turns a call's arguments into its plan, its board and its actor.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Gateway, Tool, Trail, tool::Plan};
use crate::{
    error::Failure,
    guard::Caller,
    tack::Board,
    tools::{
        lenient, schema, typed,
        values::{Format, Name},
    },
};

/// The arguments that the settings add to every tool.
#[derive(Default, Deserialize, JsonSchema)]
pub struct Addressing {
    /// Default the first
    pub board: Option<String>,
    /// If you are a sub-agent: your own name, on every call
    sub_agent: Option<Name>,
}

pub(super) struct Parsed {
    pub plan: Plan,
    pub board: Arc<Board>,
    pub actor: Option<String>,
    pub addressing: Addressing,
    /// The arguments after `lenient` has converted them.
    pub arguments: Value,
}

/// A tool's schema on this server, for this caller.
pub fn schema_for(gateway: &Gateway, caller: &Caller, tool: &Tool) -> Value {
    let mut schema = gateway.catalogue.schema(tool).clone();
    let max_wait = gateway.settings.max_wait;
    for property in schema["properties"].as_object_mut().into_iter().flat_map(Map::values_mut) {
        if schema::format(property) == Some(Format::Wait) {
            let description = property["description"].as_str().unwrap_or_default();
            property["description"] = format!("{description}, at most {max_wait}").into();
            property["maximum"] = max_wait.into();
        }
    }
    let added = |name: &str| schema::of::<Addressing>()["properties"][name].take();
    if gateway.settings.sub_agents && tool.info.writes() {
        schema["properties"]["sub_agent"] = added("sub_agent");
    }
    if !gateway.settings.boards.is_empty() {
        schema["properties"]["board"] = added("board");
        schema["properties"]["board"]["enum"] = gateway.board_names(caller).into();
    }
    schema
}

/// Fills in the audit record as it goes, so that a call that fails here has a useful record too.
pub(super) fn parse(
    gateway: &Gateway,
    caller: &Caller,
    tool: &Tool,
    sent: &Map<String, Value>,
    trail: &Trail,
) -> Result<Parsed, Failure> {
    let schema = schema_for(gateway, caller, tool);
    let arguments = lenient::object(&schema, sent, "", &gateway.settings.ignore_args)?;
    let addressing: Addressing = typed(&arguments)?;

    let is_meant =
        |board: &Arc<Board>| addressing.board.is_none() || board.name == addressing.board;
    let board = gateway.boards_of(caller).into_iter().find(is_meant).ok_or_else(|| {
        let valid = gateway.board_names(caller);
        Failure::argument("board", format!("must be one of {}", valid.join(", ")))
            .detail("valid", valid)
    })?;
    trail.add(|record| record.board.clone_from(&board.name));

    let actor = match (&caller.agent, &addressing.sub_agent) {
        (agent, None) => agent.clone(),
        (Some(agent), Some(sub_agent)) => Some(format!("{agent}:{sub_agent}")),
        _ => return Err(Failure::argument("sub_agent", "needs an agent: set TACKBOARD_AGENT")),
    };
    trail.add(|record| record.actor.clone_from(&actor));

    let plan = (tool.plan)(&arguments)?;
    trail.add(|record| {
        record.set_intent(plan.intent());
        record.set_arguments(&schema, &arguments);
    });
    Ok(Parsed { plan, board, actor, addressing, arguments })
}
