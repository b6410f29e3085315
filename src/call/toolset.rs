//! Which tools the settings turn on.

use std::sync::OnceLock;

use super::{
    Catalogue, Gateway, Tool,
    catalogue::{Availability, Item},
    init,
};
use crate::{error::Fatal, guard::Caller, settings::Settings, tools::twelve};

/// Tools that are turned on together. A tool may be in several toolsets.
pub struct Toolset {
    pub switch: Switch,
    pub tools: fn() -> Vec<Tool>,
}

pub enum Switch {
    /// Its name in `--toolsets`.
    Name(&'static str),
    /// Another flag, and a function that says whether it is set.
    Flag(&'static str, fn(&Settings) -> bool),
}

pub fn catalogue(settings: &Settings) -> Result<Catalogue, Fatal> {
    let toolsets = settings.extras.iter().flat_map(|extra| extra.toolsets).map(|toolset| {
        let (is_on, flag) = match toolset.switch {
            Switch::Name(name) => (settings.has(name), format!("--toolsets {name}")),
            Switch::Flag(flag, is_set) => (is_set(settings), flag.into()),
        };
        (if is_on { Availability::Served } else { Availability::Off(flag) }, (toolset.tools)())
    });
    let mut items: Vec<Item> = Vec::new();
    for (availability, tools) in
        [(Availability::Served, twelve::tools())].into_iter().chain(toolsets)
    {
        for tool in tools {
            match items.iter_mut().find(|item| item.tool.info.name == tool.info.name) {
                Some(item) if availability == Availability::Served => {
                    item.availability = Availability::Served
                }
                Some(_) => {}
                None => items.push(Item {
                    tool,
                    availability: availability.clone(),
                    schema: OnceLock::new(),
                }),
            }
        }
    }
    if !settings.tools.is_empty() {
        serve_only(&settings.tools, &mut items)?;
    }
    items.push(Item {
        tool: init::tool(),
        availability: Availability::Internal,
        schema: OnceLock::new(),
    });
    Ok(Catalogue(items))
}

/// `--tools`, which overrides the toolsets.
fn serve_only(chosen: &[String], items: &mut [Item]) -> Result<(), String> {
    let names: Vec<_> = items.iter().map(|item| item.tool.info.name).collect();
    if let Some(name) = chosen.iter().find(|name| !names.contains(&name.as_str())) {
        return Err(format!("--tools names `{name}`, and the tools are {}", names.join(", ")));
    }
    for Item { tool, availability, .. } in items {
        if chosen.iter().any(|name| name == tool.info.name) {
            *availability = Availability::Served;
        } else if *availability == Availability::Served || !tool.info.callable_when_off {
            *availability = Availability::LeftOut;
        }
    }
    Ok(())
}

/// A sentence that says how to turn on a tool that exists but is not served. `None` if the caller
/// could not use the tool anyway, so that it does not learn that the tool exists.
pub fn how_to_serve(gateway: &Gateway, caller: &Caller, name: &str) -> Option<String> {
    let item = gateway.catalogue.find(name)?;
    let change = match &item.availability {
        _ if !gateway.guard.offers(caller, &item.tool.info, None) => return None,
        Availability::Off(flag) => format!("started with {flag}"),
        Availability::LeftOut => "named in --tools".into(),
        Availability::Served | Availability::Internal => return None,
    };
    Some(format!("This server offers it only when {change}. Go on with the tools that are listed."))
}
