//! Serving over stdio, from the first message to the last reply.

mod batch;
mod stdout;
mod transport;

use std::{sync::Arc, time::Duration};

use rmcp::{ServiceExt, service::ServerInitializeError};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use self::{stdout::StdoutQueue, transport::StdioTransport};
use super::Handler;
use crate::{
    call::{Gateway, Request},
    error::Fatal,
};

/// After a signal, how long to wait for the client to read the last replies.
const FLUSH_TIMEOUT: Duration = Duration::from_secs(1);

pub async fn serve(gateway: Arc<Gateway>, stop: CancellationToken) -> Result<(), Fatal> {
    let stdout = StdoutQueue::open(&stop);
    let mut request = Request::new(gateway.guard.local.clone(), stop.clone());
    request.is_behind = Some(stdout.is_behind());
    let transport = StdioTransport::new(stdout.clone(), request.stop_waiting.clone());
    let handler = Handler::new(gateway, move |_| Some(request.clone()));
    // A child token, because rmcp cancels its own when it is done.
    let served = match handler.serve_with_ct(transport, stop.child_token()).await {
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
