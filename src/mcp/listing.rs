//! A tool as `tools/list` describes it.

use rmcp::model;
use serde_json::{Map, Value};

use super::Context;
use crate::{
    call::{Gateway, Request, Tool, schema_for},
    tools::{Effect, schema::properties},
};

pub fn of(gateway: &Gateway, tool: &Tool, request: &Request, context: &Context) -> model::Tool {
    let info = &tool.info;
    let hints = model::ToolAnnotations::new()
        .read_only(!info.writes())
        .destructive(info.effect == Effect::Overwrite)
        .idempotent(info.effect != Effect::Write)
        .open_world(false);
    let mut schema = published(&schema_for(gateway, &request.caller, tool));
    let description = schema.shift_remove("description").unwrap_or_default();
    let description = description.as_str().unwrap_or_default().to_owned();
    let mut listing =
        model::Tool::new(info.name, description, schema).with_title(info.title).annotate(hints);
    let mut extras = gateway.extras.all.iter();
    listing.meta = extras.find_map(|extra| (extra.tool_meta)(info, request, context));
    listing
}

/// Keeps only the keywords that every client accepts. A client that rejects one schema may drop
/// all of the server's tools.
pub(super) fn published(schema: &Value) -> Map<String, Value> {
    let keyword = |name: &str| {
        let value =
            schema.get(name).filter(|value| value.as_array().is_none_or(|all| !all.is_empty()))?;
        let value = match name {
            "items" => Map::from_iter(
                published(value).into_iter().filter(|(name, _)| name != "description"),
            )
            .into(),
            "properties" => {
                properties(schema).map(|(name, schema)| (name, published(schema))).collect()
            }
            _ => value.clone(),
        };
        Some((name.to_owned(), value))
    };
    ["type", "properties", "required", "items", "enum", "description"]
        .into_iter()
        .filter_map(keyword)
        .collect()
}
