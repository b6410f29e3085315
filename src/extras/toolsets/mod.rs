//! The small toolsets, and the tools that come with a flag.

mod audit_recent;
mod board_admin;
mod board_info;
mod boards;
mod find;
pub mod inspect;
mod next_wait;
pub mod plan;
mod prompts;
pub mod tasks;
pub mod wait;

use clap::Args;

use self::{
    audit_recent::AuditRecent,
    board_admin::{BoardAttach, BoardCreate},
    board_info::BoardInfo,
};
use crate::{
    call::{Switch, Tool, Toolset},
    extra::Extra,
};

pub const EXTRA: Extra = Extra {
    command_line: board_admin::AdminFlags::augment_args,
    to_arguments: |settings| {
        Vec::from_iter(board_admin::is_on(settings).then(|| board_admin::FLAG.into()))
    },
    toolsets: TOOLSETS,
    wordings: prompts::WORDINGS,
    ..Extra::NONE
};

const TOOLSETS: &[Toolset] = &[
    Toolset { switch: Switch::Name("plan"), tools: plan::tools },
    Toolset {
        switch: Switch::Name("inspect"),
        tools: || {
            let recipes = [Tool::recipe::<find::Find>(), Tool::recipe::<BoardInfo>()];
            inspect::tools().into_iter().chain(recipes).collect()
        },
    },
    Toolset { switch: Switch::Name("wait"), tools: || vec![Tool::recipe::<next_wait::NextWait>()] },
    Toolset {
        switch: Switch::Flag("--board", |settings| !settings.boards.is_empty()),
        tools: || vec![Tool::recipe::<boards::Boards>()],
    },
    Toolset {
        switch: Switch::Flag(board_admin::FLAG, board_admin::is_on),
        tools: || {
            vec![
                Tool::recipe::<BoardInfo>(),
                Tool::recipe::<BoardCreate>(),
                Tool::recipe::<BoardAttach>(),
            ]
        },
    },
    Toolset {
        switch: Switch::Flag("--audit-log", |settings| settings.audit_log.is_some()),
        tools: || vec![Tool::recipe::<AuditRecent>()],
    },
];
