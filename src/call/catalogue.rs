//! Every tool that exists, and whether these settings serve it. A tool that is not served is still
//! known, so that a policy can name it, and so that a caller can be told how to turn it on.

use std::sync::OnceLock;

use serde_json::Value;

use super::{Extras, Gateway, Switch, Tool};
use crate::{
    guard::Caller,
    settings::Settings,
    tools::{ToolInfo, twelve},
};

fn the_twelve() -> Vec<Tool> {
    vec![
        Tool::command::<twelve::MemoRead>(),
        Tool::command::<twelve::List>(),
        Tool::command::<twelve::Show>(),
        Tool::command::<twelve::BoardBrief>(),
        Tool::command::<twelve::NextClaim>(),
        Tool::command::<twelve::Claim>(),
        Tool::command::<twelve::Status>(),
        Tool::command::<twelve::Reject>(),
        Tool::command::<twelve::Note>(),
        Tool::command::<twelve::Complete>(),
        Tool::command::<twelve::Release>(),
        Tool::command::<twelve::Create>(),
    ]
}

pub struct Catalogue(Vec<Item>);

struct Item {
    tool: Tool,
    availability: Availability,
    /// Built on first use, to keep start-up short.
    schema: OnceLock<Value>,
}

#[derive(Clone, PartialEq)]
enum Availability {
    Served,
    /// Not served without this flag.
    Off(String),
    /// `--tools` does not name it.
    LeftOut,
}

impl Catalogue {
    pub(super) fn new(
        settings: &Settings,
        extras: &Extras,
        own_tools: Vec<Tool>,
    ) -> Result<Self, String> {
        let mut catalogue = Self(Vec::new());
        catalogue.add(own_tools, Availability::Served);
        catalogue.add(the_twelve(), Availability::Served);
        let given = extras.flags_with(settings);
        for toolset in extras.all.iter().flat_map(|extra| extra.toolsets) {
            let availability = match toolset.switch {
                Switch::Name(name) if settings.has(name) => Availability::Served,
                Switch::Name(name) => Availability::Off(format!("--toolsets {name}")),
                Switch::Flag(name) if given.iter().any(|it| it.name == name) => {
                    Availability::Served
                }
                Switch::Flag(name) => Availability::Off(name.into()),
            };
            catalogue.add((toolset.tools)(), availability);
        }
        if !settings.tools.is_empty() {
            catalogue.serve_only(&settings.tools)?;
        }
        Ok(catalogue)
    }

    /// A tool that is in several toolsets is served if any of them is on.
    fn add(&mut self, tools: Vec<Tool>, availability: Availability) {
        for tool in tools {
            let availability = availability.clone();
            match self.0.iter_mut().find(|item| item.tool.info.name == tool.info.name) {
                Some(item) if availability == Availability::Served => {
                    item.availability = availability;
                }
                Some(_) => {}
                None => self.0.push(Item { tool, availability, schema: OnceLock::new() }),
            }
        }
    }

    /// `--tools`, which overrides the toolsets.
    fn serve_only(&mut self, chosen: &[String]) -> Result<(), String> {
        if let Some(name) = chosen.iter().find(|name| self.find(name).is_none()) {
            let names: Vec<_> = self.0.iter().map(|item| item.tool.info.name).collect();
            return Err(format!("--tools names `{name}`, and the tools are {}", names.join(", ")));
        }
        for Item { tool, availability, .. } in &mut self.0 {
            if chosen.iter().any(|name| name == tool.info.name) {
                *availability = Availability::Served;
            } else if *availability == Availability::Served || !tool.info.callable_when_off {
                *availability = Availability::LeftOut;
            }
        }
        Ok(())
    }

    /// Every tool that a client could be served.
    pub fn all(&self) -> Vec<ToolInfo> {
        self.0.iter().map(|item| item.tool.info).collect()
    }

    /// The tools that are served.
    pub fn tools(&self) -> impl Iterator<Item = &Tool> {
        let served = self.0.iter().filter(|item| item.availability == Availability::Served);
        served.map(|item| &item.tool)
    }

    pub fn tool(&self, name: &str) -> Option<&Tool> {
        self.tools().find(|tool| tool.info.name == name)
    }

    pub(super) fn callable(&self, name: &str) -> Option<&Tool> {
        let Item { tool, availability, .. } = self.find(name)?;
        let is_callable = match availability {
            Availability::Served => true,
            Availability::Off(_) => tool.info.callable_when_off,
            Availability::LeftOut => false,
        };
        is_callable.then_some(tool)
    }

    pub fn schema(&self, tool: &Tool) -> &Value {
        self.find(tool.info.name).map_or(&Value::Null, |item| item.schema.get_or_init(tool.schema))
    }

    fn find(&self, name: &str) -> Option<&Item> {
        self.0.iter().find(|item| item.tool.info.name == name)
    }
}

/// A sentence that says how to turn on a tool that exists but is not served. `None` if the caller
/// could not use the tool anyway, so that it does not learn that the tool exists.
pub fn how_to_serve(gateway: &Gateway, caller: &Caller, name: &str) -> Option<String> {
    let item = gateway.catalogue.find(name)?;
    if !gateway.guard.offers(caller, &item.tool.info, None) {
        return None;
    }
    let change = match &item.availability {
        Availability::Off(flag) => format!("started with {flag}"),
        Availability::LeftOut => "named in --tools".into(),
        Availability::Served => return None,
    };
    Some(format!("This server offers it only when {change}. Go on with the tools that are listed."))
}
