//! Streamable HTTP: the same handler, with a caller for each token.

mod accept;
mod auth;
mod endpoint;
mod hosts;
mod in_flight;
mod listener;
mod options;
mod refusal;
mod refusal_log;
mod token_command;
pub mod tokens;

#[cfg(feature = "oauth")]
pub mod oauth;

use std::{net::SocketAddr, process::ExitCode, sync::Arc, time::Duration};

use axum::{http::StatusCode, middleware::from_fn_with_state, routing};
use clap::Args;
use futures_util::FutureExt;
use tokio::{net::TcpListener, time::timeout};
use tokio_util::sync::CancellationToken;

pub use self::{auth::Admission, options::Options, tokens::TokenFile};
use self::{
    auth::{Auth, ExternalTokens},
    endpoint::Endpoint,
    hosts::Hosts,
    refusal::Refusal,
    refusal_log::RefusalLog,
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

/// After a signal, how long running calls get to finish, and then how long their replies get.
const TIME_TO_FINISH: Duration = Duration::from_secs(8);
const TIME_TO_REPLY: Duration = Duration::from_secs(1);

/// An issuer of tokens, other than the `token` command.
struct TokenSource {
    is_chosen: fn(&Settings) -> bool,
    start: fn(&Arc<Gateway>) -> Option<Arc<dyn ExternalTokens>>,
}

#[rustfmt::skip]
const SOURCES: &[TokenSource] = &[
    #[cfg(feature = "oauth")] oauth::SOURCE,
];

/// Whether each caller has its own actor and role.
pub fn names_callers(settings: &Settings) -> bool {
    settings.flags::<Options>().tokens.is_some()
        || SOURCES.iter().any(|source| (source.is_chosen)(settings))
}

fn adjust(settings: &mut Settings) {
    settings.is_remote = settings.flags::<Options>().http.is_some();
    // `ui` and `config` have one caller, whatever the variables say.
    if matches!(settings.matches.subcommand_name(), None | Some("doctor")) {
        settings.callers_have_own_roles = names_callers(settings);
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
    let file = options.tokens.clone().map(TokenFile);
    let admission = match SOURCES.iter().find_map(|source| (source.start)(&gateway)) {
        Some(external) => Admission::External(external, file),
        None => file.map_or(Admission::Open, Admission::Tokens),
    };
    serve::with_lifecycle(&gateway, serve_on(socket, gateway.clone(), &options, admission, stop))
        .await
}

pub async fn serve_on(
    socket: TcpListener,
    gateway: Arc<Gateway>,
    options: &Options,
    admission: Admission,
    stop: CancellationToken,
) -> Result<(), Fatal> {
    let stop_calls = CancellationToken::new();
    let auth = Arc::new(Auth { gateway: gateway.clone(), admission });
    let public_host = auth.external().map(|external| external.public_host());
    let hosts = Hosts::new(options, &gateway.settings, socket.local_addr()?, public_host);
    let refusal_log = RefusalLog::start(gateway.clone());
    let discovery = auth.external().map(|external| external.clone().routes()).unwrap_or_default();
    // After a 401 some clients try other routes, and report only the last answer.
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
        .route_layer(from_fn_with_state(refusal_log.clone(), RefusalLog::record))
        .route("/healthz", routing::get(async || "ok\n"))
        .fallback(async || Refusal::invalid(StatusCode::NOT_FOUND, elsewhere));
    let open = listener::accept(socket, app, stop).await;

    gateway.launcher.slots.stop();
    let _ = timeout(TIME_TO_FINISH, async { tokio::join!(open.wait(), gateway.drain()) }).await;
    stop_calls.cancel();
    let _ = timeout(TIME_TO_REPLY, open.wait()).await;
    refusal_log.flush().await;
    Ok(())
}
