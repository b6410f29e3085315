//! Every tool, and the setting that turns it on. An extra is registered here and nowhere else.

use std::sync::{Arc, LazyLock};

use crate::{
    call::{Gateway, Recipe, Tool, Toolsets},
    error::Fatal,
    extras::{
        team,
        toolsets::{
            audit_recent::AuditRecent,
            board_admin::{BoardAttach, BoardCreate},
            board_info::BoardInfo,
            boards::Boards,
            find::Find,
            inspect,
            next_wait::NextWait,
            plan,
        },
    },
    guard::Guard,
    settings::{Settings, Toolset},
    tools::twelve,
};

static ALL: LazyLock<Toolsets> = LazyLock::new(|| Toolsets {
    groups: vec![
        (|_| true, twelve::tools()),
        (|on| on.has(Toolset::Plan), plan::tools()),
        (|on| on.has(Toolset::Inspect), inspect::tools()),
        (|on| on.has(Toolset::Inspect), vec![Tool::recipe::<Find>()]),
        (|on| on.has(Toolset::Inspect) || on.allow_board_admin, vec![Tool::recipe::<BoardInfo>()]),
        (|on| on.has(Toolset::Wait), vec![Tool::recipe::<NextWait>()]),
        (|on| on.has(Toolset::Team), team::tools()),
        (|on| !on.boards.is_empty(), vec![Tool::recipe::<Boards>()]),
        (
            |on| on.allow_board_admin,
            vec![Tool::recipe::<BoardCreate>(), Tool::recipe::<BoardAttach>()],
        ),
        (|on| on.audit_log.is_some(), vec![Tool::recipe::<AuditRecent>()]),
    ],
    callable_when_off: vec![BoardCreate::INFO.name, BoardAttach::INFO.name],
});

/// Served or not.
pub fn names() -> Vec<&'static str> {
    ALL.infos().iter().map(|tool| tool.name).collect()
}

/// What these settings would serve, or why they would not start.
pub fn gateway(settings: &Settings, roles_come_from_tokens: bool) -> Result<Arc<Gateway>, Fatal> {
    let names = names();
    if let Some(name) = settings.tools.iter().find(|name| !names.contains(&name.as_str())) {
        return Err(
            format!("--tools names `{name}`, and the tools are {}", names.join(", ")).into()
        );
    }
    let boards = &settings.boards;
    if let Some(twice) =
        boards.iter().find(|a| boards.iter().filter(|b| a.name == b.name).count() > 1)
    {
        return Err(format!("--board names `{}` twice", twice.name).into());
    }
    let guard = Guard::load(settings, &ALL.infos(), roles_come_from_tokens)?;
    Ok(Gateway::new(settings.clone(), guard, &ALL))
}
