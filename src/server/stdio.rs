//! The stdio transport: rmcp's, except that every request that was read gets its answer.

use std::{collections::HashSet, io, sync::Arc};

use rmcp::{
    ErrorData, RoleServer, ServiceExt,
    model::{
        ClientJsonRpcMessage, ClientNotification, JsonRpcMessage, RequestId, ServerJsonRpcMessage,
    },
    service::ServerInitializeError,
    transport::{Transport, async_rw::AsyncRwTransport},
};
use tokio::{
    io::AsyncReadExt,
    sync::{mpsc, watch},
};
use tokio_util::{io::InspectReader, sync::CancellationToken};

use super::{Handler, unreadable::watch_lines};
use crate::{calls::Gateway, error::Fatal};

pub async fn serve(gateway: Arc<Gateway>, stop: CancellationToken) -> Result<(), Fatal> {
    let (report, unreadable) = mpsc::unbounded_channel();
    // The last line counts even without its newline.
    let input = InspectReader::new(tokio::io::stdin().chain(&b"\n"[..]), watch_lines(report));
    let inner = AsyncRwTransport::new_server(input, tokio::io::stdout());
    let closing = CancellationToken::new();
    let transport =
        Answering { inner, unreadable, open: watch::Sender::default(), ended: closing.clone() };
    match Handler::new(gateway, stop.clone(), closing).serve_with_ct(transport, stop).await {
        Ok(service) => Ok(service.waiting().await.map(drop)?),
        Err(ServerInitializeError::ConnectionClosed(_) | ServerInitializeError::Cancelled) => {
            Ok(())
        }
        Err(_) => Err("the client did not open an MCP conversation".into()),
    }
}

struct Answering<T> {
    inner: T,
    unreadable: mpsc::UnboundedReceiver<(RequestId, String)>,
    /// The requests that still await their answers.
    open: watch::Sender<HashSet<RequestId>>,
    ended: CancellationToken,
}

impl<T: Transport<RoleServer, Error = io::Error>> Transport<RoleServer> for Answering<T> {
    type Error = io::Error;

    fn send(
        &mut self,
        item: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + 'static {
        let id = match &item {
            JsonRpcMessage::Response(response) => Some(response.id.clone()),
            JsonRpcMessage::Error(error) => error.id.clone(),
            _ => None,
        };
        let (sending, open) = (self.inner.send(item), self.open.clone());
        async move {
            let sent = sending.await;
            open.send_if_modified(|open| id.is_some_and(|id| open.remove(&id)));
            sent
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        let mut open = self.open.subscribe();
        loop {
            tokio::select! {
                biased;
                Some((id, cause)) = self.unreadable.recv() => {
                    self.open.send_modify(|open| _ = open.insert(id.clone()));
                    let error = ErrorData::parse_error(cause, None);
                    tokio::spawn(self.send(JsonRpcMessage::error(error, Some(id))));
                }
                message = self.inner.receive(), if !self.ended.is_cancelled() => match message {
                    Some(message) => {
                        self.open.send_modify(|open| track(open, &message));
                        return Some(message);
                    }
                    None => self.ended.cancel(),
                },
                // rmcp gives calls only 5 s after EOF, so it is told once they are answered.
                _ = async { open.wait_for(HashSet::is_empty).await.is_ok() }, if self.ended.is_cancelled() => return None,
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.inner.close().await
    }
}

fn track(open: &mut HashSet<RequestId>, message: &ClientJsonRpcMessage) {
    match message {
        JsonRpcMessage::Request(request) => _ = open.insert(request.id.clone()),
        JsonRpcMessage::Notification(sent) => {
            if let ClientNotification::CancelledNotification(cancelled) = &sent.notification
                && let Some(id) = &cancelled.params.request_id
            {
                open.remove(id);
            }
        }
        _ => {}
    }
}
