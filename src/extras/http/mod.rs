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
mod token_command;
pub mod tokens;
mod turned_away;

use std::{net::SocketAddr, process::ExitCode, sync::Arc, time::Duration};

use axum::{http::StatusCode, middleware::from_fn_with_state, routing};
use clap::Args;
use futures_util::FutureExt;
use tokio::{net::TcpListener, time::timeout};
use tokio_util::sync::CancellationToken;

pub use self::{auth::Admission, options::Options, tokens::TokenFile};
use self::{
    auth::Auth, endpoint::Endpoint, hosts::Hosts, refusal::Refusal, turned_away::TurnedAway,
};
use crate::{
    call::Gateway,
    cli::serve,
    error::{Code, Fatal},
    extra::{Extra, Job},
    settings::Settings,
};

pub const EXTRA: Extra = Extra {
    command_line: |command| Options::augment_args(command).subcommand(token_command::command()),
    adjust,
    run,
    check: |gateway| gateway.settings.flags::<Options>().check(&gateway.settings),
    ..Extra::NONE
};

const AUTH_REQUIRED: Code = Code::ExtraDenied("adapter_auth_required");

/// How long running calls get after a signal, and then how long their last replies get.
const FINISH: Duration = Duration::from_secs(8);
const REPLY: Duration = Duration::from_secs(1);

fn adjust(settings: &mut Settings) {
    let options: Options = settings.flags();
    settings.is_remote = options.http.is_some();
    // `ui` and `config` have one caller, whatever the variables say.
    if matches!(settings.matches.subcommand_name(), None | Some("doctor")) {
        settings.callers_have_own_roles = options.names_callers();
    }
    if settings.callers_have_own_roles && settings.matches.subcommand_name() == Some("doctor") {
        settings.agent = Some("named-by-each-token".into());
    }
}

fn run(settings: &Settings) -> Option<Job<'_>> {
    if let Some(token) = settings.subcommand::<token_command::TokenCommand>("token") {
        return Some(async { token.run(settings) }.boxed_local());
    }
    serving(settings, settings.flags())
}

/// `Some` if this command line serves over HTTP.
pub fn serving(settings: &Settings, options: Options) -> Option<Job<'_>> {
    let address = options.http.filter(|_| settings.matches.subcommand().is_none())?;
    Some(serve(settings, address, options).boxed_local())
}

pub async fn bind(address: SocketAddr) -> Result<TcpListener, Fatal> {
    let socket = TcpListener::bind(address).await;
    Ok(socket.map_err(|error| format!("cannot listen on {address}: {error}"))?)
}

async fn serve(
    settings: &Settings,
    address: SocketAddr,
    options: Options,
) -> Result<ExitCode, Fatal> {
    let (gateway, stop) = (serve::gateway(settings)?, serve::stop_on_signal()?);
    let socket = bind(address).await?;
    let bound = socket.local_addr()?;
    say!("listening on http://{bound}/mcp");
    if options.page.is_some() {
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
    serve::alongside(&gateway, serve_on(socket, gateway.clone(), &options, admission, stop)).await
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
    let app = options
        .page
        .clone()
        .unwrap_or_default()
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
