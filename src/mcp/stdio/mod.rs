//! The stdio transport. Every request that was read gets its answer, and memory stays bounded.

mod outbox;

use std::{
    collections::{HashMap, VecDeque},
    io::{self, BufRead, Read},
    sync::Arc,
    time::Duration,
};

use rmcp::{
    ErrorData, RoleServer, ServiceExt,
    model::{
        ClientJsonRpcMessage, ClientNotification, JsonRpcMessage, RequestId, ServerJsonRpcMessage,
    },
    service::ServerInitializeError,
    transport::Transport,
};
use serde::Deserialize;
use serde_json::Value;
use tokio::{sync::mpsc, time::timeout};
use tokio_util::sync::CancellationToken;

use self::outbox::{Outbox, ReplyTo};
use super::{
    Handler,
    wire::{self, Incoming},
};
use crate::{
    call::{Gateway, Request},
    error::Fatal,
};

const MAX_LINE_BYTES: usize = 16 << 20;
/// How long the last replies get after a signal.
const LAST_REPLIES: Duration = Duration::from_secs(1);

pub async fn serve(gateway: Arc<Gateway>, stop: CancellationToken) -> Result<(), Fatal> {
    let outbox = Outbox::open(&stop);
    let mut request = Request::new(gateway.guard.local.clone(), stop.clone());
    request.is_behind = Some(outbox.is_behind());
    let transport = Lines {
        incoming: read_stdin(),
        accepted: VecDeque::new(),
        outbox: outbox.clone(),
        open: HashMap::new(),
        at_end: request.stop_waiting.clone(),
    };
    let handler = Handler::new(gateway, move |_| Some(request.clone()));
    // A child token, because rmcp cancels its own when it is done.
    let served = match handler.serve_with_ct(transport, stop.child_token()).await {
        Ok(service) => service.waiting().await.map(drop).map_err(Into::into),
        Err(ServerInitializeError::ConnectionClosed(_) | ServerInitializeError::Cancelled) => {
            Ok(())
        }
        Err(_) => Err("the client did not open an MCP conversation".into()),
    };
    stop.run_until_cancelled(outbox.flushed()).await;
    let _ = timeout(LAST_REPLIES, outbox.flushed()).await;
    served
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

struct Lines {
    incoming: mpsc::Receiver<Incoming>,
    accepted: VecDeque<ClientJsonRpcMessage>,
    outbox: Outbox,
    /// The requests that still await their answers.
    open: HashMap<RequestId, ReplyTo>,
    at_end: CancellationToken,
}

impl Lines {
    fn accept(&mut self, sent: &Value, reply_to: &ReplyTo) {
        let message = ClientJsonRpcMessage::deserialize(sent);
        match &message {
            Ok(JsonRpcMessage::Request(request)) => {
                _ = self.open.insert(request.id.clone(), reply_to.clone())
            }
            Ok(JsonRpcMessage::Notification(sent)) => {
                if let ClientNotification::CancelledNotification(cancelled) = &sent.notification
                    && let Some(id) = &cancelled.params.request_id
                {
                    self.open.remove(id);
                }
            }
            Ok(_) => {}
            Err(_) => {
                let is_notification = sent["method"].is_string() && sent["id"].is_null();
                if !is_notification && sent.get("result").or(sent.get("error")).is_none() {
                    reply_to.send(
                        wire::invalid(&sent["id"], "this is no JSON-RPC request").to_string(),
                    );
                }
            }
        }
        self.accepted.extend(message);
    }
}

impl Transport<RoleServer> for Lines {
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
        let reply_to =
            id.and_then(|id| self.open.remove(id)).unwrap_or(ReplyTo::Line(self.outbox.clone()));
        std::future::ready(
            serde_json::to_string(&item).map(|line| reply_to.send(line)).map_err(Into::into),
        )
    }

    /// rmcp drops this future in order to `send`, and then calls it again.
    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        while self.accepted.is_empty() {
            let _ = self.outbox.is_behind().wait_for(|is_behind| !is_behind).await;
            match self.incoming.recv().await {
                Some(Incoming::One(message)) => {
                    self.accept(&message, &ReplyTo::Line(self.outbox.clone()))
                }
                Some(Incoming::Batch(messages)) => {
                    let batch = ReplyTo::batch(&self.outbox);
                    messages.iter().for_each(|message| self.accept(message, &batch));
                }
                Some(Incoming::Refused(reply)) => self.outbox.send(reply.to_string()),
                Some(Incoming::Ignored) => {}
                None if self.open.is_empty() => return None,
                // rmcp gives calls only 5 s after the end, so it is told once they are answered.
                None => {
                    self.at_end.cancel();
                    std::future::pending::<()>().await;
                }
            }
        }
        self.accepted.pop_front()
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
