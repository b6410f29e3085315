//! Stdout: lines on their way to the client, and what happens when it stops taking them.

use std::{
    io::{self, Write},
    sync::{Arc, Mutex, mpsc},
    thread,
};

use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::lock;

/// With more than this unread, no request is read and no tack is run.
const MAX_UNREAD_BYTES: usize = 4 << 20;

#[derive(Clone)]
pub struct Outbox {
    lines: mpsc::Sender<String>,
    unread: Unread,
}

#[derive(Clone, Default)]
struct Unread {
    bytes: watch::Sender<usize>,
    is_too_much: watch::Sender<bool>,
}

impl Unread {
    fn change(&self, change: impl FnOnce(&mut usize)) {
        self.bytes.send_modify(|bytes| {
            change(bytes);
            self.is_too_much.send_replace(*bytes > MAX_UNREAD_BYTES);
        });
    }
}

impl Outbox {
    /// Cancels `stop` once nobody can hear us, so that nothing more is claimed for nobody.
    pub fn open(stop: &CancellationToken) -> Self {
        let (lines, queued) = mpsc::channel::<String>();
        let outbox = Self { lines, unread: Unread::default() };
        let (unread, on_error) = (outbox.unread.clone(), stop.clone());
        thread::spawn(move || {
            for line in queued {
                let mut stdout = io::stdout().lock();
                if stdout.write_all(line.as_bytes()).and_then(|()| stdout.flush()).is_err() {
                    on_error.cancel();
                }
                unread.change(|bytes| *bytes -= line.len());
            }
        });
        #[cfg(unix)]
        {
            use rustix::event::{PollFd, PollFlags, poll};
            let on_hang_up = stop.clone();
            // Asked for no event, this returns only when the other end is closed.
            thread::spawn(move || {
                let stdout = io::stdout();
                let mut watched = [PollFd::new(&stdout, PollFlags::empty())];
                let _ = rustix::io::retry_on_intr(|| poll(&mut watched, None));
                if watched[0].revents().intersects(PollFlags::ERR | PollFlags::HUP) {
                    on_hang_up.cancel();
                }
            });
        }
        outbox
    }

    pub fn send(&self, mut line: String) {
        line.push('\n');
        self.unread.change(|bytes| *bytes += line.len());
        let _ = self.lines.send(line);
    }

    pub fn is_behind(&self) -> watch::Receiver<bool> {
        self.unread.is_too_much.subscribe()
    }

    pub async fn flushed(&self) {
        let _ = self.unread.bytes.subscribe().wait_for(|bytes| *bytes == 0).await;
    }
}

/// Where a request's reply goes.
#[derive(Clone)]
pub enum ReplyTo {
    Line(Outbox),
    Batch(Arc<Batch>),
}

/// Sent as one line when its last request is answered or cancelled.
pub struct Batch(Outbox, Mutex<Vec<String>>);

impl ReplyTo {
    pub fn batch(outbox: &Outbox) -> Self {
        Self::Batch(Arc::new(Batch(outbox.clone(), Mutex::default())))
    }

    pub fn send(&self, reply: String) {
        match self {
            Self::Line(outbox) => outbox.send(reply),
            Self::Batch(batch) => lock(&batch.1).push(reply),
        }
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
