//! Everything that `run` does with git.
//!
//! An agent's copy is not trusted. The truth is the board and the person's repository, which only
//! `run` writes. There it uses plumbing commands, which the person's settings do not bend. Each
//! step can be repeated after a crash. Of the board's text, only a task's id and a commit's hex
//! digits reach a command line.

mod base;
mod changes;
mod command;
mod copy;
mod diff;
mod hand_in;
mod merge;
mod own_branch;
mod remains;
mod repository;
mod settings;
mod start;
mod task;
mod upgrade;
mod work;

pub use self::{
    base::BaseMove,
    copy::{Copy, Purpose},
    hand_in::{HandIn, Judgement},
    merge::Merge,
    remains::Remains,
    repository::{Base, Repository},
    task::TaskGit,
};
