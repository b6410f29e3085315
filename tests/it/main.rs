//! Drives the built server, against the real tack unless a test names a stand-in.

mod arguments;
mod awkward_text;
mod catalogue;
mod concurrency;
mod config;
mod doctor;
mod newer_tack;
mod peers;
mod prestart;
mod processes;
mod protocol;
mod replies;
mod setup;
mod support;
mod twin_board;
mod wrappers;
