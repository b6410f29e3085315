//! Streamable HTTP: the same handler, with a caller for each token.

mod accept;
mod auth;
mod endpoint;
mod hosts;
mod in_flight;
mod listener;
#[cfg(feature = "oauth")]
pub mod oauth;
mod options;
mod refusal;
pub mod token_command;
pub mod tokens;
mod turned_away;

use std::{net::SocketAddr, sync::Arc, time::Duration};

use axum::{Router, http::StatusCode, middleware::from_fn_with_state, routing};
use tokio::{net::TcpListener, time::timeout};
use tokio_util::sync::CancellationToken;

pub use self::{auth::Admission, options::Options, tokens::TokenFile};
use self::{
    auth::Auth, endpoint::Endpoint, hosts::Hosts, refusal::Refusal, turned_away::TurnedAway,
};
use crate::{call::Gateway, error::Fatal, extras::page};

/// How long running calls get after a signal, and then how long their last replies get.
const FINISH: Duration = Duration::from_secs(8);
const REPLY: Duration = Duration::from_secs(1);

pub async fn bind(address: SocketAddr) -> Result<TcpListener, Fatal> {
    let socket = TcpListener::bind(address).await;
    Ok(socket.map_err(|error| format!("cannot listen on {address}: {error}"))?)
}

/// Serves as the flags say.
pub async fn serve(
    gateway: Arc<Gateway>,
    address: SocketAddr,
    options: &Options,
    stop: CancellationToken,
) -> Result<(), Fatal> {
    let socket = bind(address).await?;
    let bound = socket.local_addr()?;
    say!("listening on http://{bound}/mcp");
    if options.ui {
        say!("the page is at / on that address");
    }
    if !bound.ip().is_loopback() {
        say!(
            "warning: this is not a loopback address and there is no TLS, so tokens cross the network in the clear. Put a reverse proxy in front, and give its name to --allow-host."
        );
    }
    let admission =
        options.tokens.clone().map_or(Admission::Open, |path| Admission::Tokens(TokenFile(path)));
    #[cfg(feature = "oauth")]
    let admission = match oauth::OAuth::start(&options.oauth, &gateway) {
        Some(oauth) => Admission::OAuth(oauth, options.tokens.clone().map(TokenFile)),
        None => admission,
    };
    serve_on(socket, gateway, options, admission, stop).await
}

pub async fn serve_on(
    socket: TcpListener,
    gateway: Arc<Gateway>,
    options: &Options,
    admission: Admission,
    stop: CancellationToken,
) -> Result<(), Fatal> {
    let stop_calls = CancellationToken::new();
    let hosts = Hosts::new(options, &gateway.settings, socket.local_addr()?);
    let turned_away = TurnedAway::start(gateway.clone());
    let discovery = admission.routes();
    let auth = Arc::new(Auth { gateway: gateway.clone(), admission });
    let elsewhere =
        format!("Nothing is served at this path. MCP is at POST /mcp. {}", auth.how_to_sign_in());
    let mcp = routing::any(Endpoint::handle)
        .with_state(Endpoint::new(gateway.clone(), stop_calls.clone(), stop.clone()))
        .layer(from_fn_with_state(auth, Auth::check));
    let app = if options.ui { page::routes() } else { Router::new() }
        .merge(discovery)
        .route("/mcp", mcp.clone())
        .route("/mcp/", mcp)
        .route_layer(from_fn_with_state(hosts, Hosts::check))
        .route_layer(from_fn_with_state(turned_away.clone(), TurnedAway::record))
        .route("/healthz", routing::get(async || "ok\n"))
        .fallback(async || Refusal::invalid(StatusCode::NOT_FOUND, elsewhere));
    let open = listener::accept(socket, app, stop).await;

    gateway.launcher.slots.stop();
    let _ = timeout(FINISH, async { tokio::join!(open.wait(), gateway.settled()) }).await;
    stop_calls.cancel();
    let _ = timeout(REPLY, open.wait()).await;
    turned_away.catch_up().await;
    Ok(())
}
