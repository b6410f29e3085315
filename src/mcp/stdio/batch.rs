//! The replies to a JSON-RPC batch, which must be sent together as one line.

use std::sync::{Arc, Mutex};

use super::stdout::StdoutQueue;
use crate::lock;

/// Each unanswered request holds a reference, so this is dropped, and sent, after the last reply.
pub struct Batch(StdoutQueue, Mutex<Vec<String>>);

impl Batch {
    pub fn new(stdout: StdoutQueue) -> Arc<Self> {
        Arc::new(Self(stdout, Mutex::default()))
    }

    pub fn add(&self, reply: String) {
        lock(&self.1).push(reply);
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        let replies = lock(&self.1);
        if !replies.is_empty() {
            self.0.send(format!("[{}]", replies.join(",")));
        }
    }
}
