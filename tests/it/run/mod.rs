//! `run`, with real git, the real tack, and the scripted agent of `fixtures/agent.sh`.

mod agents;
mod branches;
mod crashes;
mod landing;
pub mod project;
mod retries;
mod start_up;

use serde_json::json;

use self::project::*;
use crate::support::*;
