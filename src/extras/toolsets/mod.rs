//! Opt-in tools of several tack commands, a file each. All run them through `calls::Call`.

pub mod audit_recent;
pub mod board_admin;
pub mod board_info;
pub mod boards;
pub mod find;
pub mod inspect;
pub mod next_wait;
pub mod plan;
pub mod tasks;
pub mod wait;
