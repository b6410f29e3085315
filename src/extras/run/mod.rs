//! `run`: starts an agent for each task, and lands the work that is accepted.

use crate::extra::Extra;

pub const EXTRA: Extra = Extra::NONE;
