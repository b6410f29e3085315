//! The list of extras. To delete one, remove its folder and every line here that names it.
//!
//! An extra may use those above it in the list. Where two could answer, the lower one does.

mod config;
#[cfg(feature = "http")]
mod http;
mod links;
mod page;
mod run;
mod team;
mod toolsets;

// Helpers that several extras share.
mod atomic;
mod urls;

#[rustfmt::skip]
pub const ALL: &[crate::extra::Extra] = &[
    config::EXTRA,
    links::EXTRA,
    toolsets::EXTRA,
    team::EXTRA,
    #[cfg(feature = "http")] http::EXTRA,
    #[cfg(feature = "oauth")] http::oauth::EXTRA,
    page::EXTRA,
    run::EXTRA,
];
