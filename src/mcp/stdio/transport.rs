//! One JSON-RPC message to a line. Unlike rmcp's own stdio transport, this one answers every
//! request that it has read, even a broken one, and stops reading while the client is behind.

use std::{
    collections::{HashMap, VecDeque},
    io::{self, BufRead, Read},
    sync::Arc,
};

use rmcp::{ErrorData, RoleServer, model::*, transport::Transport};
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::{batch::Batch, stdout::StdoutQueue};
use crate::mcp::{
    unreadable,
    wire::{self, Incoming},
};

const MAX_LINE_BYTES: usize = 16 << 20;

pub struct StdioTransport {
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
    pub fn new(stdout: StdoutQueue, stdin_closed: CancellationToken) -> Self {
        let (parsed, unanswered) = Default::default();
        Self { stdin: read_stdin(), stdout, parsed, unanswered, stdin_closed }
    }

    fn accept(&mut self, sent: &Value, batch: Option<Arc<Batch>>) {
        let message = ClientJsonRpcMessage::deserialize(sent);
        let is_notification = sent["method"].is_string() && sent["id"].is_null();
        match &message {
            Ok(JsonRpcMessage::Request(sent)) => _ = self.unanswered.insert(sent.id.clone(), batch),
            Ok(JsonRpcMessage::Notification(sent)) => {
                if let ClientNotification::CancelledNotification(cancelled) = &sent.notification
                    && let Some(id) = &cancelled.params.request_id
                {
                    self.unanswered.remove(id);
                }
            }
            Err(_) if !is_notification && sent.get("result").or(sent.get("error")).is_none() => {
                let error = wire::invalid(&sent["id"], "this is no JSON-RPC request");
                self.write(error.to_string(), batch);
            }
            _ => {}
        }
        self.parsed.extend(message);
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
                    messages.iter().for_each(|message| self.accept(message, batch.clone()));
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

fn read_stdin() -> mpsc::Receiver<Incoming> {
    let (sender, incoming) = mpsc::channel(1);
    std::thread::spawn(move || -> Option<()> {
        let mut stdin = io::stdin().lock();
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
                    unreadable::refuse(&line, ErrorData::invalid_request(cause, None))
                }
                _ if line.trim_ascii().is_empty() => continue,
                _ => wire::read(&line),
            };
            sender.blocking_send(read).ok()?;
        }
    });
    incoming
}
