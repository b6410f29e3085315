//! Why a job cannot go on for now. Its task waits and is tried again; the run itself goes on.

use std::io;

use crate::call::StepError;

/// What the system says, in git's messages and in ours, when a write finds no room.
const NO_ROOM: [&str; 3] = ["No space left on device", "quota exceeded", "not enough space"];

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Obstacle(String);

impl Obstacle {
    pub fn full_disk() -> Self {
        NO_ROOM[0].into()
    }

    pub fn is_full_disk(&self) -> bool {
        NO_ROOM.iter().any(|words| self.0.contains(words))
    }
}

macro_rules! from_each {
    ($($cause:ty),*) => {$(
        impl From<$cause> for Obstacle {
            fn from(cause: $cause) -> Self {
                Self(cause.to_string())
            }
        }
    )*};
}

from_each!(String, &str, io::Error, StepError, serde_json::Error, tokio::task::JoinError);
