//! Paths and files as users write them.

use std::path::{Path, PathBuf};

/// Whether it has a `${NAME}`, `$NAME`, `%NAME%` or `{env:NAME}` that a client failed to expand.
pub fn holds_variable(value: &str) -> bool {
    let names_one = |rest: &str| rest.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    value.split("${").skip(1).any(names_one)
        || value.strip_prefix(['$', '%']).is_some_and(names_one)
        || value.contains("{env:")
}

/// Clients start us without a shell, so `~` arrives as it was typed.
pub fn expand_home(path: &str) -> PathBuf {
    match (Path::new(path).strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}

/// Reads a text file in UTF-8, or UTF-16 with its byte order mark.
pub fn read_text(path: &Path) -> std::io::Result<String> {
    Ok(encoding_rs::UTF_8.decode(&std::fs::read(path)?).0.into_owned())
}

pub fn line_at(text: &[u8], offset: usize) -> usize {
    1 + text.iter().take(offset).filter(|byte| **byte == b'\n').count()
}

pub fn local_path(text: &str) -> std::io::Result<PathBuf> {
    if holds_variable(text) { Ok(text.into()) } else { std::path::absolute(expand_home(text)) }
}

/// A program and its arguments: the whole text if it names a file, and otherwise shell words.
pub fn command_words(text: &str) -> Result<(PathBuf, Vec<String>), shell_words::ParseError> {
    let whole = expand_home(text);
    if whole.is_file() {
        return Ok((std::path::absolute(&whole).unwrap_or(whole), Vec::new()));
    }
    let mut words = shell_words::split(text)?.into_iter();
    Ok((expand_home(&words.next().unwrap_or_default()), words.collect()))
}
