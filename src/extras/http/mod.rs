//! Streamable HTTP: the same handler, with a caller for each token.
//!
//! A request passes `listener`, `hosts`, `auth` and `endpoint`, in that order. There are no sessions,
//! so a restart loses nothing, and a revoked token stops working with its next request.

mod accept;
mod auth;
mod endpoint;
mod flags;
mod hosts;
mod in_flight;
mod listener;
mod refusal;
mod refusal_log;
mod token_command;
pub mod tokens;

#[cfg(feature = "oauth")]
pub mod oauth;

use std::{net::SocketAddr, process::ExitCode, sync::Arc, time::Duration};

use axum::{Router, http::StatusCode, middleware::from_fn_with_state, routing};
use tokio::{net::TcpListener, time::timeout};
use tokio_util::sync::CancellationToken;

pub use self::{auth::Admission, flags::HttpFlags, token_command::TokenCommand, tokens::TokenFile};
use self::{
    auth::Auth, endpoint::Endpoint, hosts::Hosts, refusal::Refusal, refusal_log::RefusalLog,
};
use crate::{
    call::Gateway,
    error::{Code, Fatal},
    serve, time_limit,
};

const AUTH_REQUIRED: Code = Code::ExtraDenied("adapter_auth_required");

/// After a signal, how long running calls get to finish, and then how long their replies get.
const TIME_TO_FINISH: Duration = Duration::from_secs(8);
const TIME_TO_REPLY: Duration = Duration::from_secs(1);

pub async fn bind(address: SocketAddr) -> Result<TcpListener, Fatal> {
    let socket = TcpListener::bind(address).await;
    Ok(socket.map_err(|error| format!("cannot listen on {address}: {error}"))?)
}

/// Serves until a signal. `page` has routes that are served beside `/mcp`, with no token.
pub async fn serve(
    gateway: Arc<Gateway>,
    flags: &HttpFlags,
    page: Option<Router>,
) -> Result<ExitCode, Fatal> {
    let address = flags.address.ok_or("give the address to serve at, as --http ADDR")?;
    let stop = serve::stop_on_signal()?;
    let socket = bind(address).await?;
    let bound = socket.local_addr()?;
    say!("listening on http://{bound}/mcp");
    if page.is_some() {
        say!("the page is at / on that address");
    }
    if !bound.ip().is_loopback() {
        say!(
            "warning: this is not a loopback address and there is no TLS, so tokens cross the network in the clear. Put a reverse proxy in front, and give its name to --allow-host."
        );
    }
    let admission = flags.admission(&gateway);
    let serving = serve_on(socket, gateway.clone(), flags, page, admission, stop);
    serve::with_lifecycle(&gateway, serving).await
}

pub async fn serve_on(
    socket: TcpListener,
    gateway: Arc<Gateway>,
    flags: &HttpFlags,
    page: Option<Router>,
    admission: Admission,
    stop: CancellationToken,
) -> Result<(), Fatal> {
    let stop_calls = CancellationToken::new();
    let auth = Arc::new(Auth { gateway: gateway.clone(), admission });
    let public_host = auth.external().map(|external| external.public_host());
    let hosts = Hosts::new(flags, &gateway, page.is_some(), socket.local_addr()?, public_host);
    let refusal_log = RefusalLog::start(gateway.clone());
    let discovery = auth.external().map(|external| external.clone().routes()).unwrap_or_default();
    // After a 401 some clients try other routes, and report only the last answer.
    let elsewhere =
        format!("Nothing is served at this path. MCP is at POST /mcp. {}", auth.how_to_sign_in());
    let mcp = routing::any(Endpoint::handle)
        .with_state(Endpoint::new(gateway.clone(), stop_calls.clone(), stop.clone()))
        .layer(from_fn_with_state(auth, Auth::check));
    let app = page
        .unwrap_or_default()
        .merge(discovery)
        .route("/mcp", mcp.clone())
        .route("/mcp/", mcp)
        .route_layer(from_fn_with_state(hosts, Hosts::check))
        .route_layer(from_fn_with_state(refusal_log.clone(), RefusalLog::record))
        .route("/healthz", routing::get(async || "ok\n"))
        .fallback(async || Refusal::invalid(StatusCode::NOT_FOUND, elsewhere));
    let open = listener::accept(socket, app, stop).await;

    gateway.launcher.slots.stop();
    let time_to_finish = time_limit(TIME_TO_FINISH, "TACKBOARD_MCP_TEST_FINISH_MS");
    let _ = timeout(time_to_finish, async { tokio::join!(open.wait(), gateway.drain()) }).await;
    stop_calls.cancel();
    let _ = timeout(TIME_TO_REPLY, open.wait()).await;
    refusal_log.flush().await;
    Ok(())
}
