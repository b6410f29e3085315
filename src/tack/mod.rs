//! The only place that runs tack.

// What every call passes through.
mod board;
mod cache;
mod command;
mod command_line;
mod document;
#[cfg(unix)]
mod fork;
mod installation;
mod launcher;
mod process;
mod slots;
mod watcher;

// Finding and starting tack.
mod console_script;
mod discovery;
#[cfg(unix)]
mod preload;
mod program;
mod spawn;

// Error messages, advice and checks.
mod errors;
mod location;
mod misplaced;
mod probe;
mod upgrade;
mod version;

#[cfg(test)]
mod tests;

pub use self::{
    board::{Board, Source},
    cache::Cached,
    command::{Command, Intent},
    command_line::MAX_REPLY_BYTES,
    document::Document,
    installation::Installation,
    launcher::Launcher,
    location::{BoardFile, ConfigFile, board_exists, config_file, locate},
    misplaced::misplaced,
    probe::{keeps_text, prestart_status},
    program::Program,
    slots::{Slot, Slots},
    upgrade::upgrade_advice,
    version::{Version, version_of},
    watcher::{Look, Watcher},
};
