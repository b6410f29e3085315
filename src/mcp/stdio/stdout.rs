//! The queue of lines for stdout. A thread writes them, so a slow client blocks no call.

use std::{
    io::{self, Write},
    sync::mpsc,
    thread,
};

use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

/// While more than this is queued, the client is behind: no request is read and no tack is run.
const MAX_UNREAD_BYTES: usize = 4 << 20;

#[derive(Clone)]
pub struct StdoutQueue {
    lines: mpsc::Sender<String>,
    unread: Unread,
}

#[derive(Clone, Default)]
struct Unread {
    bytes: watch::Sender<usize>,
    is_over_limit: watch::Sender<bool>,
}

impl Unread {
    fn change(&self, change: impl FnOnce(&mut usize)) {
        self.bytes.send_modify(|bytes| {
            change(bytes);
            self.is_over_limit.send_replace(*bytes > MAX_UNREAD_BYTES);
        });
    }
}

impl StdoutQueue {
    /// Cancels `stop` when the client closes stdout, so that no task is claimed for a dead agent.
    pub fn open(stop: &CancellationToken) -> Self {
        let (lines, queued) = mpsc::channel::<String>();
        let queue = Self { lines, unread: Unread::default() };
        let (unread, on_error) = (queue.unread.clone(), stop.clone());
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
            // With no events requested, `poll` returns only when the other end is closed.
            thread::spawn(move || {
                let stdout = io::stdout();
                let mut watched = [PollFd::new(&stdout, PollFlags::empty())];
                let _ = rustix::io::retry_on_intr(|| poll(&mut watched, None));
                if watched[0].revents().intersects(PollFlags::ERR | PollFlags::HUP) {
                    on_hang_up.cancel();
                }
            });
        }
        queue
    }

    pub fn send(&self, mut line: String) {
        line.push('\n');
        self.unread.change(|bytes| *bytes += line.len());
        let _ = self.lines.send(line);
    }

    pub fn is_behind(&self) -> watch::Receiver<bool> {
        self.unread.is_over_limit.subscribe()
    }

    pub async fn flushed(&self) {
        let _ = self.unread.bytes.subscribe().wait_for(|bytes| *bytes == 0).await;
    }
}
