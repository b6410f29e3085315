//! Streamable HTTP, on loopback.

mod access;
mod endings;
mod fleet;
mod limits;
mod peers;
mod tokens;
