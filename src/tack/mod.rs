//! The installation of tack, the launcher that runs it, and the boards that it is run on.

mod board;
mod cached;
mod command;
mod console_script;
mod document;
mod environment;
#[cfg(unix)]
mod fork;
mod installation;
mod launcher;
mod line;
mod misplaced;
mod probe;
mod process;
mod program;
mod slots;
mod version;

pub use self::{
    board::{Board, BoardFile, Source, Stamp},
    cached::Cached,
    command::{Command, Intent},
    document::Document,
    installation::Installation,
    launcher::Launcher,
    program::{Program, UPGRADE},
    slots::{Slot, Slots},
    version::Version,
};

/// TypeScript clients drop the connection at a line of 10 MiB.
pub const MAX_REPLY_BYTES: usize = 8 << 20;
