//! Why a job cannot go on for now. Its task waits and is tried again; the run itself goes on.

use std::io;

use super::process::secrets::mask;
use crate::call::StepError;

/// What the system says when a write finds no room.
const NO_ROOM: [&str; 3] = ["No space left on device", "quota exceeded", "not enough space"];

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Obstacle {
    #[error("the disk is full")]
    FullDisk,
    /// With git's complaint.
    #[error("the commit cannot be signed: {0}")]
    CannotSign(String),
    #[error("{0}")]
    Other(String),
}

impl Obstacle {
    /// For the error of another program, which has only words to tell its cause.
    pub fn of_complaint(text: String) -> Self {
        if NO_ROOM.iter().any(|words| text.contains(words)) {
            return Self::FullDisk;
        }
        Self::Other(mask(&text))
    }

    /// Puts a sentence in front, unless the kind of obstacle says all.
    pub fn after(self, sentence: &str) -> Self {
        match self {
            Self::Other(why) => Self::Other(format!("{sentence} {why}")),
            known => known,
        }
    }
}

impl From<io::Error> for Obstacle {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Self::FullDisk,
            _ => Self::Other(error.to_string()),
        }
    }
}

impl From<StepError> for Obstacle {
    fn from(error: StepError) -> Self {
        Self::of_complaint(error.to_string())
    }
}

macro_rules! from_each {
    ($($cause:ty),*) => {$(
        impl From<$cause> for Obstacle {
            fn from(cause: $cause) -> Self {
                Self::Other(mask(&cause.to_string()))
            }
        }
    )*};
}

from_each!(String, &str, serde_json::Error, tokio::task::JoinError);
