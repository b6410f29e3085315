//! The person's page.

mod app;
mod browser;
mod serving;
