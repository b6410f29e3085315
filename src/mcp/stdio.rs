//! Serving over stdio: one JSON-RPC message to a line.
//!
//! rmcp has a stdio transport of its own. This one also answers every request that it has read, even
//! a broken one or one that outlasts stdin, and it stops reading while the client is behind with its
//! replies, so that memory stays bounded. Stdin and stdout each have a thread, since they block.

use std::{
    collections::{HashMap, VecDeque},
    io::{self, BufRead, Read, Write},
    sync::{Arc, Mutex},
    thread,
    time::Duration,
};

use rmcp::{
    ErrorData, RoleServer, ServiceExt, model::*, service::ServerInitializeError,
    transport::Transport,
};
use serde::Deserialize;
use serde_json::Value;
use tokio::{
    sync::{mpsc, watch},
    time::timeout,
};
use tokio_util::sync::CancellationToken;

use super::{
    Handler,
    naming::Naming,
    wire::{self, Incoming},
};
use crate::{
    call::{Gateway, Request},
    error::Fatal,
    lock,
};

/// After a signal, how long to wait for the client to read the last replies.
const FLUSH_TIMEOUT: Duration = Duration::from_secs(1);

pub async fn serve(gateway: Arc<Gateway>, stop: CancellationToken) -> Result<(), Fatal> {
    #[cfg(unix)]
    cancel_on_hang_up(stop.clone());
    let request = Request::new(gateway.guard.local.clone(), stop);
    serve_streams(gateway, request, Box::new(io::stdin()), Box::new(io::stdout())).await
}

/// Serves the caller of `request`, whose stdin and stdout may have been relayed from elsewhere.
pub async fn serve_streams(
    gateway: Arc<Gateway>,
    mut request: Request,
    input: Box<dyn Read + Send>,
    output: Box<dyn Write + Send>,
) -> Result<(), Fatal> {
    let stop = request.stop.clone();
    let stdout = StdoutQueue::open(output, &stop);
    request.is_behind = Some(stdout.is_behind());
    let transport =
        StdioTransport::new(read_lines(input), stdout.clone(), request.stop_waiting.clone());
    let naming = Naming::for_caller(&gateway, &request.caller).await;
    let handler = Handler::new(gateway, move |context| {
        let mut request = request.clone();
        if let Some(naming) = &naming {
            request.caller.agent = Some(naming.name(context));
        }
        Some(request)
    });
    // A child token, because rmcp cancels its own when it is done.
    let served = match Box::pin(handler.serve_with_ct(transport, stop.child_token())).await {
        Ok(service) => service.waiting().await.map(drop).map_err(Into::into),
        Err(ServerInitializeError::ConnectionClosed(_) | ServerInitializeError::Cancelled) => {
            Ok(())
        }
        Err(_) => Err("the client did not open an MCP conversation".into()),
    };
    stop.run_until_cancelled(stdout.flushed()).await;
    let _ = timeout(FLUSH_TIMEOUT, stdout.flushed()).await;
    served
}

const MAX_LINE_BYTES: usize = 16 << 20;

struct StdioTransport {
    stdin: mpsc::Receiver<Incoming>,
    stdout: StdoutQueue,
    /// Messages that are parsed, and not yet handed to rmcp.
    parsed: VecDeque<ClientJsonRpcMessage>,
    /// The requests that have no reply yet, each with its batch if it came in one.
    unanswered: HashMap<RequestId, Option<Arc<Batch>>>,
    /// Cancelled when stdin ends, so that waiting calls return.
    stdin_closed: CancellationToken,
}

impl StdioTransport {
    fn new(
        stdin: mpsc::Receiver<Incoming>,
        stdout: StdoutQueue,
        stdin_closed: CancellationToken,
    ) -> Self {
        Self { stdin, stdout, parsed: VecDeque::new(), unanswered: HashMap::new(), stdin_closed }
    }

    fn accept(&mut self, sent: &Value, batch: Option<Arc<Batch>>) {
        let message = ClientJsonRpcMessage::deserialize(sent);
        let is_notification = sent["method"].is_string() && sent["id"].is_null();
        let is_response = sent.get("result").or(sent.get("error")).is_some();
        match &message {
            Ok(JsonRpcMessage::Request(sent)) => {
                self.unanswered.insert(sent.id.clone(), batch);
            }
            Ok(JsonRpcMessage::Notification(sent)) => {
                // A cancelled request gets no reply.
                if let ClientNotification::CancelledNotification(cancelled) = &sent.notification
                    && let Some(id) = &cancelled.params.request_id
                {
                    self.unanswered.remove(id);
                }
            }
            Err(_) if !is_notification && !is_response => {
                let error = wire::invalid(&sent["id"], "this is no JSON-RPC request");
                self.write(error.to_string(), batch);
            }
            _ => {}
        }
        if let Ok(message) = message {
            self.parsed.push_back(message);
        }
    }

    fn write(&self, message: String, batch: Option<Arc<Batch>>) {
        match batch {
            Some(batch) => batch.add(message),
            None => self.stdout.send(message),
        }
    }
}

impl Transport<RoleServer> for StdioTransport {
    type Error = io::Error;

    fn send(
        &mut self,
        item: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + 'static {
        let id = match &item {
            JsonRpcMessage::Response(response) => Some(&response.id),
            JsonRpcMessage::Error(error) => error.id.as_ref(),
            _ => None,
        };
        let batch = id.and_then(|id| self.unanswered.remove(id)).flatten();
        let written = serde_json::to_string(&item).map(|message| self.write(message, batch));
        std::future::ready(written.map_err(Into::into))
    }

    /// rmcp drops this future whenever it has to `send`, so all state is kept in `self`.
    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        while self.parsed.is_empty() {
            let _ = self.stdout.is_behind().wait_for(|is_behind| !is_behind).await;
            match self.stdin.recv().await {
                Some(Incoming::One(message)) => self.accept(&message, None),
                Some(Incoming::Batch(messages)) => {
                    let batch = Some(Batch::new(self.stdout.clone()));
                    for message in &messages {
                        self.accept(message, batch.clone());
                    }
                }
                Some(Incoming::Refused(reply)) => self.stdout.send(reply.to_string()),
                Some(Incoming::Ignored) => {}
                None if self.unanswered.is_empty() => return None,
                // rmcp cancels calls 5 s after stdin ends, so we hide the end until they finish.
                None => {
                    self.stdin_closed.cancel();
                    std::future::pending::<()>().await;
                }
            }
        }
        self.parsed.pop_front()
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn read_lines(input: impl Read + Send + 'static) -> mpsc::Receiver<Incoming> {
    let (sender, incoming) = mpsc::channel(1);
    thread::spawn(move || -> Option<()> {
        let mut stdin = io::BufReader::new(input);
        loop {
            let mut line = Vec::new();
            let length =
                (&mut stdin).take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut line).ok()?;
            let read = match length {
                0 => return None,
                MAX_LINE_BYTES if !line.ends_with(b"\n") => {
                    stdin.skip_until(b'\n').ok()?;
                    let cause =
                        format!("Nothing ran: a line holds at most {MAX_LINE_BYTES} bytes.");
                    wire::unreadable(&line, ErrorData::invalid_request(cause, None))
                }
                _ if line.trim_ascii().is_empty() => continue,
                _ => wire::read(&line),
            };
            sender.blocking_send(read).ok()?;
        }
    });
    incoming
}

/// The replies to a JSON-RPC batch, which must be sent together as one line.
///
/// Each unanswered request holds a reference, so this is dropped, and sent, after the last reply.
struct Batch {
    stdout: StdoutQueue,
    replies: Mutex<Vec<String>>,
}

impl Batch {
    fn new(stdout: StdoutQueue) -> Arc<Self> {
        Arc::new(Self { stdout, replies: Mutex::default() })
    }

    fn add(&self, reply: String) {
        lock(&self.replies).push(reply);
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        let replies = lock(&self.replies);
        if !replies.is_empty() {
            self.stdout.send(format!("[{}]", replies.join(",")));
        }
    }
}

/// While more than this is queued, the client is behind: no request is read and no tack is run.
const MAX_UNREAD_BYTES: usize = 4 << 20;

/// The lines that wait for stdout. A thread writes them, so a slow client blocks no call.
#[derive(Clone)]
struct StdoutQueue {
    lines: std::sync::mpsc::Sender<String>,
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
    fn open(mut stdout: impl Write + Send + 'static, stop: &CancellationToken) -> Self {
        let (lines, queued) = std::sync::mpsc::channel::<String>();
        let queue = Self { lines, unread: Unread::default() };
        let unread = queue.unread.clone();
        let on_error = stop.clone();
        thread::spawn(move || {
            for line in queued {
                if stdout.write_all(line.as_bytes()).and_then(|()| stdout.flush()).is_err() {
                    on_error.cancel();
                }
                unread.change(|bytes| *bytes -= line.len());
            }
        });
        queue
    }

    fn send(&self, mut line: String) {
        line.push('\n');
        self.unread.change(|bytes| *bytes += line.len());
        let _ = self.lines.send(line);
    }

    fn is_behind(&self) -> watch::Receiver<bool> {
        self.unread.is_over_limit.subscribe()
    }

    async fn flushed(&self) {
        let _ = self.unread.bytes.subscribe().wait_for(|bytes| *bytes == 0).await;
    }
}

/// Notices a closed stdout at once, and not only at the next write.
#[cfg(unix)]
fn cancel_on_hang_up(stop: CancellationToken) {
    use rustix::event::{PollFd, PollFlags, poll};

    // With no events requested, `poll` returns only when the other end is closed.
    thread::spawn(move || {
        let stdout = io::stdout();
        let mut watched = [PollFd::new(&stdout, PollFlags::empty())];
        let _ = rustix::io::retry_on_intr(|| poll(&mut watched, None));
        if watched[0].revents().intersects(PollFlags::ERR | PollFlags::HUP) {
            stop.cancel();
        }
    });
}
