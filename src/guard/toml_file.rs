//! Reads a TOML file that a user wrote, and reports a mistake with its line.

use std::{
    io,
    path::{Path, PathBuf},
};

use serde::de::DeserializeOwned;
use toml::Spanned;

use crate::paths::{line_at, read_text};

/// A string, with its place in the file.
pub type Word = Spanned<String>;

pub struct Mistake {
    pub offset: usize,
    pub problem: String,
}

impl Mistake {
    pub fn new(offset: usize, problem: impl Into<String>) -> Self {
        Self { offset, problem: problem.into() }
    }

    pub fn at<T>(value: &Spanned<T>, problem: impl Into<String>) -> Self {
        Self::new(value.span().start, problem)
    }
}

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
    interpret(&text).map_err(|Mistake { offset, problem }| {
        let line = line_at(text.as_bytes(), offset);
        let written = text.lines().nth(line - 1).unwrap_or_default().into();
        FileError::Mistake { kind, path: path.into(), line, problem, written }
    })
}

pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Mistake> {
    toml::from_str(text)
        .map_err(|error| Mistake::new(error.span().unwrap_or_default().start, error.message()))
}
