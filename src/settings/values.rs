//! Reading the values of flags.

use std::{convert::Infallible, time::Duration};

use clap::ValueEnum;

use super::{NamedBoard, Toolset, name_of};
use crate::paths::command_words;

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.trim().parse().ok().filter(|seconds| (0.001..=86_400.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected seconds, above 0 and at most 86400")
}

pub fn toolset(name: &str) -> Result<Toolset, String> {
    Toolset::from_str(name.trim(), true).map_err(|_| {
        let valid: Vec<_> = Toolset::value_variants().iter().map(name_of).collect();
        format!("the toolsets are {}", valid.join(", "))
    })
}

pub fn word(text: &str) -> Result<String, Infallible> {
    Ok(text.trim().into())
}

/// As the Python package reads its variable: any other value is off.
pub fn yes(text: &str) -> Result<bool, Infallible> {
    Ok(["1", "true", "yes"].contains(&text.trim().to_lowercase().as_str()))
}

pub fn is_name(text: &str) -> bool {
    (1..=64).contains(&text.len())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}

pub fn named_board(text: &str) -> Result<NamedBoard, &'static str> {
    let (name, db) = text.split_once('=').unwrap_or_default();
    let (name, db) = (name.trim(), db.trim());
    (is_name(name) && name.starts_with(|c: char| c.is_ascii_alphanumeric()) && !db.is_empty())
        .then(|| NamedBoard { name: name.into(), db: db.into() })
        .ok_or("expected NAME=PATH, with a name of letters, digits, `.`, `_` and `-`")
}

pub fn link_base(text: &str) -> Result<String, &'static str> {
    let url = text.trim().trim_end_matches('/');
    let rest = url.strip_prefix("https://").or(url.strip_prefix("http://"));
    // A pasted sign-in link would put its token into every reply.
    rest.filter(|rest| !rest.contains(['#', '?', '@', ' '])).map(|_| url.into()).ok_or(
        "expected the page's URL, such as https://board.example.com, with no `#`, `?` or `@`",
    )
}

pub fn command(text: &str) -> Result<String, &'static str> {
    let words = command_words(text).ok().filter(|(program, _)| !program.as_os_str().is_empty());
    words.map(|_| text.into()).ok_or("expected a file, or shell words")
}
