//! The only place that runs tack.
//!
//! A [`Command`] goes to the [`Launcher`], which finds the [`Installation`], forks or spawns a
//! process, and returns the [`Document`] that it prints.

// What every call passes through.
mod board;
mod cache;
mod command;
mod document;
#[cfg(unix)]
mod fork;
mod launcher;
mod process;

// Finding tack, and the board's file.
mod installation;
mod location;
mod program;

// Everything else.
mod probe;
mod watcher;

pub use self::{
    board::{Board, Source},
    cache::Cached,
    command::{Command, Intent, MAX_REPLY_BYTES},
    document::Document,
    installation::{Installation, Version, upgrade_advice, version_of},
    launcher::{Launcher, Ready, Slot, Slots},
    location::{
        BoardFile, CONFIG_FILE, ConfigFile, board_exists, config_file, locate, misplaced,
        unwritable, with_suffix,
    },
    probe::{Echo, StdinTrial, echo, prestart_status},
    program::Program,
    watcher::{Look, Watcher},
};
