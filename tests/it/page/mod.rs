//! The person's page.

mod app;
mod browser;
#[cfg(unix)]
mod diffs;
mod serving;
