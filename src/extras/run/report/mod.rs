//! What `run` tells the person: lines in the terminal, and a status for the inbox and the page.

pub mod status;
pub mod terminal;
