//! `run`, with real git, the real tack, and the scripted agent of `fixtures/agent.sh`.

mod agents;
mod branches;
mod checks;
mod copies;
mod crashes;
mod hand_ins;
mod landing;
mod logs;
mod morning;
mod persons_git;
mod plans;
pub mod project;
mod relay;
mod retries;
#[cfg(target_os = "linux")]
mod sandbox;
mod secrets;
mod set_up;
mod sharing;
mod start_up;
mod upgrade;

use serde_json::json;

use self::project::*;
use crate::support::*;
