//! Serving, from start-up to exit.

use std::{
    io::{self, IsTerminal},
    process::ExitCode,
    sync::Arc,
    time::Duration,
};

use tokio_util::sync::CancellationToken;

use super::Cli;
use crate::{call::Gateway, error::Fatal, mcp};

/// What `--init` still gets at the end: enough for a sound tack, and less than clients wait.
const INIT_AT_EXIT: Duration = Duration::from_secs(1);

pub async fn run(cli: &Cli) -> Result<ExitCode, Fatal> {
    let gateway = cli.gateway()?;
    let stop = stop_on_signal()?;
    alongside(&gateway, listen(cli, gateway.clone(), stop)).await
}

/// What goes with serving on any transport.
pub async fn alongside(
    gateway: &Arc<Gateway>,
    serving: impl Future<Output = Result<(), Fatal>>,
) -> Result<ExitCode, Fatal> {
    for problem in gateway.settings.unexpanded() {
        say!("{problem}");
    }
    if let Some(Err(error)) = gateway.guard.audit.as_ref().map(|audit| audit.check()) {
        say!("writes will be refused, because the audit log cannot be written: {error}");
    }
    let for_init = gateway.clone();
    let mut init = tokio::spawn(async move { for_init.ensure_boards().await });
    let served = serving.await;
    let _ = tokio::time::timeout(INIT_AT_EXIT, &mut init).await;
    init.abort();
    gateway.settled().await;
    served.map(|()| ExitCode::SUCCESS)
}

#[cfg_attr(not(feature = "http"), allow(unused_variables))]
async fn listen(cli: &Cli, gateway: Arc<Gateway>, stop: CancellationToken) -> Result<(), Fatal> {
    #[cfg(feature = "http")]
    if let Some(address) = cli.http.http {
        return crate::extras::http::serve(gateway, address, &cli.http, stop).await;
    }
    if io::stdin().is_terminal() {
        say!(
            "waiting for an MCP client to speak on stdin (Ctrl-C quits). To check your set-up, run \
             `tackboard-mcp doctor`; to register with a client, `tackboard-mcp config CLIENT`."
        );
    }
    mcp::stdio::serve(gateway, stop).await
}

pub fn stop_on_signal() -> io::Result<CancellationToken> {
    #[cfg(unix)]
    let signals = {
        use tokio::signal::unix::{SignalKind, signal};
        // Caught, so that a log at its size limit fails a write and does not kill us.
        drop(signal(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw()))?);
        [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup()].map(signal)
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
