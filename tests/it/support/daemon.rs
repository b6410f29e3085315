//! A server that a test started, and ends.

use std::{
    ops::{Deref, DerefMut},
    process::{Child, ExitStatus},
};

use super::client::eventually;

pub struct Daemon(pub Child);

impl Daemon {
    pub fn exit(&mut self) -> ExitStatus {
        eventually("the server exits", || self.try_wait().unwrap().is_some());
        self.wait().unwrap()
    }
}

impl Deref for Daemon {
    type Target = Child;

    fn deref(&self) -> &Child {
        &self.0
    }
}

impl DerefMut for Daemon {
    fn deref_mut(&mut self) -> &mut Child {
        &mut self.0
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.kill();
        let _ = self.wait();
    }
}
