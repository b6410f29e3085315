//! Drives the built server, against the real tack unless a test names a stand-in.

mod arguments;
mod awkward_text;
mod catalogue;
mod concurrency;
mod newer_tack;
mod peers;
mod processes;
mod protocol;
mod replies;
mod support;
mod twin_board;
