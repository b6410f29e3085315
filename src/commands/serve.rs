//! Serving, from start-up to exit.

use std::{
    io::{self, IsTerminal},
    process::ExitCode,
    sync::Arc,
};

use tokio_util::sync::CancellationToken;

use super::Cli;
use crate::{calls::Gateway, error::Fatal, server};

pub async fn run(cli: &Cli) -> Result<ExitCode, Fatal> {
    let gateway = Arc::new(Gateway::new(cli.settings.clone(), cli.guard()?));
    for problem in cli.settings.unexpanded() {
        say!("{problem}");
    }
    if let Some(Err(error)) = gateway.guard.audit.as_ref().map(|audit| audit.check()) {
        say!("writes will be refused, because the audit log cannot be written: {error}");
    }
    let stop = stop_on_signal()?;
    let warming = gateway.clone();
    tokio::spawn(async move { warming.tack.keep_warm().await });
    let (served, _) = tokio::join!(
        listen(cli, gateway.clone(), stop.clone()),
        stop.run_until_cancelled(gateway.ensure_board()),
    );
    gateway.settled().await;
    served.map(|()| ExitCode::SUCCESS)
}

#[cfg_attr(not(feature = "http"), allow(unused_variables))]
async fn listen(cli: &Cli, gateway: Arc<Gateway>, stop: CancellationToken) -> Result<(), Fatal> {
    #[cfg(feature = "http")]
    if let Some(address) = cli.http.http {
        return crate::http::serve(gateway, address, &cli.http, stop).await;
    }
    if io::stdin().is_terminal() {
        say!(
            "waiting for an MCP client to speak on stdin (Ctrl-C quits). To check your set-up, run \
             `tackboard-mcp doctor`; to register with a client, `tackboard-mcp config CLIENT`."
        );
    }
    server::stdio::serve(gateway, stop).await
}

fn stop_on_signal() -> io::Result<CancellationToken> {
    #[cfg(unix)]
    let signals = {
        use tokio::signal::unix::{SignalKind, signal};
        let kinds = [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup()];
        kinds.map(signal)
    };
    #[cfg(windows)]
    let signals = [tokio::signal::windows::ctrl_c()];

    let stop = CancellationToken::new();
    for signal in signals {
        let (mut signal, stop) = (signal?, stop.clone());
        tokio::spawn(async move {
            signal.recv().await;
            stop.cancel();
        });
    }
    Ok(stop)
}
