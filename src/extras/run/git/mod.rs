//! Everything that `run` does with git.
//!
//! An agent's copy is not trusted. The truth is the board and the person's repository, which only
//! `run` writes. There it uses plumbing commands, which the person's settings do not bend. Each
//! step can be repeated after a crash. Of the board's text, only a task's id and a commit's hex
//! digits reach a command line.
//!
//! ```text
//! the person's repository ── links ──> the store ── borrowed by ──> a copy
//!            ^───────────────────────── fetch ───────────────────────┘
//! ```

// The person's repository.
mod base;
mod changes;
mod command;
mod diff;
mod own_branch;
mod repository;
mod settings;
mod start;
mod upgrade;

// A copy.
mod contents;
mod copy;
mod furniture;
mod persons_refs;
mod set_up;
mod store;
mod submodules;
mod untrusted;

// A task, from its first copy to its clean-up.
mod fetch;
mod hand_in;
mod markers;
mod merge;
mod remains;
mod task;
mod work;

pub use self::{
    base::BaseMove,
    copy::{Copy, Purpose},
    hand_in::{HandIn, Judgement},
    merge::{Description, EarlierMerge, Merge},
    remains::Remains,
    repository::{Base, Repository, location_of},
    task::TaskGit,
};
