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

pub use self::board_admin::AdminFlags;
use self::{
    audit_recent::AuditRecent,
    board_admin::{BoardAttach, BoardCreate},
    board_info::BoardInfo,
};
use crate::call::{Extra, Switch, Tool, Toolset};

pub const EXTRA: Extra = Extra { toolsets: TOOLSETS, wordings: prompts::WORDINGS, ..Extra::NONE };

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
    Toolset { switch: Switch::Flag("--board"), tools: || vec![Tool::recipe::<boards::Boards>()] },
    Toolset {
        switch: Switch::Flag(board_admin::FLAG),
        tools: || {
            vec![
                Tool::recipe::<BoardInfo>(),
                Tool::recipe::<BoardCreate>(),
                Tool::recipe::<BoardAttach>(),
            ]
        },
    },
    Toolset { switch: Switch::Flag("--audit-log"), tools: || vec![Tool::recipe::<AuditRecent>()] },
];
