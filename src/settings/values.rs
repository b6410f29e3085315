//! Reading the values of flags.

use std::{convert::Infallible, time::Duration};

use super::NamedBoard;

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.trim().parse().ok().filter(|seconds| (0.001..=86_400.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected seconds, above 0 and at most 86400")
}

pub fn toolset(typed: &str, names: &[&str]) -> Result<String, String> {
    let (valid, name) = ([names, &["all"]].concat(), typed.trim().to_lowercase());
    let unknown = || format!("the toolsets are {}", valid.join(", "));
    valid.contains(&name.as_str()).then_some(name).ok_or_else(unknown)
}

pub fn word(text: &str) -> Result<String, Infallible> {
    Ok(text.trim().into())
}

pub fn is_name(text: &str) -> bool {
    (1..=64).contains(&text.len())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}

/// A name that tack takes as an actor. It would read a lone `--` as the end of its options.
pub fn agent_name(text: &str) -> Result<String, &'static str> {
    (is_name(&text.replace(':', ".")) && text != "--")
        .then(|| text.into())
        .ok_or("expected 1 to 64 ASCII letters, digits, `.`, `_`, `:` or `-`")
}

pub fn named_board(text: &str) -> Result<NamedBoard, &'static str> {
    let (name, db) = text.split_once('=').unwrap_or_default();
    let (name, db) = (name.trim(), db.trim());
    (is_name(name) && name.starts_with(|c: char| c.is_ascii_alphanumeric()) && !db.is_empty())
        .then(|| NamedBoard { name: name.into(), db: db.into() })
        .ok_or("expected NAME=PATH, with a name of letters, digits, `.`, `_` and `-`")
}
