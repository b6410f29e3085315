//! Streamable HTTP: the same handler, with a caller for each token.

mod auth;
mod endpoint;
mod listener;
mod options;
mod tokens;
mod visits;

use std::{net::SocketAddr, sync::Arc, time::Duration};

use axum::{Router, routing};
use tokio::{net::TcpListener, time::timeout};
use tokio_util::sync::CancellationToken;

use self::endpoint::Endpoint;
pub use self::{
    options::Options,
    tokens::{Token, TokenFile},
};
use crate::{calls::Gateway, error::Fatal, server::Handler};

/// How long running calls get after a signal, and then how long their last replies get.
const FINISH: Duration = Duration::from_secs(8);
const REPLY: Duration = Duration::from_secs(1);

pub async fn serve(
    gateway: Arc<Gateway>,
    address: SocketAddr,
    options: &Options,
    stop: CancellationToken,
) -> Result<(), Fatal> {
    let socket = TcpListener::bind(address)
        .await
        .map_err(|error| format!("cannot listen on {address}: {error}"))?;
    let bound = socket.local_addr()?;
    say!("listening on http://{bound}/mcp");
    if !bound.ip().is_loopback() {
        say!(
            "warning: this is not a loopback address and there is no TLS, so tokens cross the network in the clear. Put a reverse proxy in front, and give its name to --allow-host."
        );
    }

    let abort = CancellationToken::new();
    let handler =
        Handler { over_http: true, ..Handler::new(gateway.clone(), abort.clone(), stop.clone()) };
    let app = Router::new()
        .route("/healthz", routing::get(async || "ok\n"))
        .route("/mcp", routing::any(Endpoint::handle))
        .with_state(Arc::new(Endpoint::new(handler, options, bound)));
    let open = listener::accept(socket, app, stop).await;

    gateway.tack.start_no_more();
    let _ = timeout(FINISH, async { tokio::join!(open.wait(), gateway.settled()) }).await;
    abort.cancel();
    let _ = timeout(REPLY, open.wait()).await;
    Ok(())
}
