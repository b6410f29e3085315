//! Which tools the settings turn on.

use std::sync::OnceLock;

use super::{
    Catalogue, Gateway, Tool,
    catalogue::{Known, Status},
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
    /// Another flag, and the test of whether it is set.
    Flag(&'static str, fn(&Settings) -> bool),
}

pub fn catalogue(settings: &Settings) -> Result<Catalogue, Fatal> {
    let toolsets = settings.extras.iter().flat_map(|extra| extra.toolsets).map(|toolset| {
        let (is_on, flag) = match toolset.switch {
            Switch::Name(name) => (settings.has(name), format!("--toolsets {name}")),
            Switch::Flag(flag, is_set) => (is_set(settings), flag.into()),
        };
        (if is_on { Status::Served } else { Status::Off(flag) }, (toolset.tools)())
    });
    let mut known: Vec<Known> = Vec::new();
    for (status, tools) in [(Status::Served, twelve::tools())].into_iter().chain(toolsets) {
        for tool in tools {
            match known.iter_mut().find(|known| known.tool.info.name == tool.info.name) {
                Some(known) if status == Status::Served => known.status = Status::Served,
                Some(_) => {}
                None => known.push(Known { tool, status: status.clone(), schema: OnceLock::new() }),
            }
        }
    }
    if !settings.tools.is_empty() {
        serve_only(&settings.tools, &mut known)?;
    }
    known.push(Known { tool: init::tool(), status: Status::Internal, schema: OnceLock::new() });
    Ok(Catalogue(known))
}

/// `--tools`, which overrides the toolsets.
fn serve_only(chosen: &[String], known: &mut [Known]) -> Result<(), String> {
    let names: Vec<_> = known.iter().map(|known| known.tool.info.name).collect();
    if let Some(name) = chosen.iter().find(|name| !names.contains(&name.as_str())) {
        return Err(format!("--tools names `{name}`, and the tools are {}", names.join(", ")));
    }
    for Known { tool, status, .. } in known {
        if chosen.iter().any(|name| name == tool.info.name) {
            *status = Status::Served;
        } else if *status == Status::Served || !tool.info.callable_when_off {
            *status = Status::LeftOut;
        }
    }
    Ok(())
}

/// How to turn on a tool that exists but is not served. A caller who could not use it then either
/// learns nothing of it.
pub fn how_to_serve(gateway: &Gateway, caller: &Caller, name: &str) -> Option<String> {
    let known = gateway.catalogue.known(name)?;
    let change = match &known.status {
        _ if !gateway.guard.offers(caller, &known.tool.info, None) => return None,
        Status::Off(flag) => format!("started with {flag}"),
        Status::LeftOut => "named in --tools".into(),
        Status::Served | Status::Internal => return None,
    };
    Some(format!("This server offers it only when {change}. Go on with the tools that are listed."))
}
