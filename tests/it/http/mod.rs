//! Streamable HTTP, on loopback.

mod access;
mod by_hand;
mod confined;
mod endings;
mod fleet;
mod limits;
mod peers;
mod refusal_log;
mod tokens;
