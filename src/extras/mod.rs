//! Everything that is opt-in.

pub mod config;
#[cfg(feature = "http")]
pub mod http;
pub mod links;
pub mod page;
pub mod team;
pub mod toolsets;
