//! Everything that is opt-in. An extra may use the core and other extras, but never in a circle.
//! Only `cli.rs` names them from outside.

pub mod config;
#[cfg(feature = "http")]
pub mod http;
pub mod links;
pub mod page;
pub mod run;
pub mod team;
pub mod toolsets;

// Helpers that several extras share.
mod atomic;
mod per_board;
mod urls;

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
