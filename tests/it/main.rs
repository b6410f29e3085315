//! Drives the built server, against the real tack unless a test names a stand-in.

mod arguments;
mod audit;
mod awkward_text;
mod board_admin;
mod boards;
mod catalogue;
mod command_line;
mod concurrency;
mod config;
mod dead_ends;
mod docs;
mod doctor;
mod environment;
mod feature;
mod find;
mod help;
#[cfg(feature = "http")]
mod http;
mod init;
mod layers;
mod moves;
mod newer_tack;
#[cfg(feature = "oauth")]
mod oauth;
#[cfg(feature = "http")]
mod page;
mod pause;
mod peers;
mod policy;
mod prestart;
mod processes;
mod protocol;
mod reinstall;
mod replies;
mod resources;
mod roles;
#[cfg(unix)]
mod run;
mod setup;
mod spare;
mod stress;
mod support;
mod team;
mod toolsets;
mod twin_board;
mod unserved;
mod waiting;
mod window_names;
mod wrappers;
