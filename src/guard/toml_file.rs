//! Reads a TOML file that a user wrote, and reports a mistake with its line.

use std::{
    io,
    path::{Path, PathBuf},
};

use serde::de::DeserializeOwned;
use toml::Spanned;

use crate::paths::{line_at, read_text};

pub type Word = Spanned<String>;
/// An offset in the file, and what is wrong there.
pub type Mistake = (usize, String);

#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("{} {} cannot be read: {}", .0, .1.display(), .2)]
    Unreadable(&'static str, PathBuf, io::Error),
    // The line is escaped, so that a no-break space or another invisible character shows.
    #[error("{kind} {}, line {line}: {problem}. It reads {written:?}", .path.display())]
    Mistake { kind: &'static str, path: PathBuf, line: usize, problem: String, written: String },
}

/// `kind` is what messages call the file.
pub fn load<T>(
    kind: &'static str,
    path: &Path,
    interpret: impl FnOnce(&str) -> Result<T, Mistake>,
) -> Result<T, FileError> {
    let text = read_text(path).map_err(|error| FileError::Unreadable(kind, path.into(), error))?;
    interpret(&text).map_err(|(offset, problem)| {
        let line = line_at(text.as_bytes(), offset);
        let written = text.lines().nth(line - 1).unwrap_or_default().into();
        FileError::Mistake { kind, path: path.into(), line, problem, written }
    })
}

pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Mistake> {
    toml::from_str(text)
        .map_err(|error| (error.span().unwrap_or_default().start, error.message().into()))
}
