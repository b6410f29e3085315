//! Serving, from start-up to exit.

use std::{
    io::{self, IsTerminal},
    process::ExitCode,
    sync::Arc,
    time::Duration,
};

use tokio_util::sync::CancellationToken;

use crate::{
    call::{Gateway, init},
    error::Fatal,
    mcp,
    settings::Flag,
};

/// How long an unfinished `--init` may delay the exit. Clients kill a server that takes much longer.
const INIT_AT_EXIT: Duration = Duration::from_secs(1);

pub async fn over_stdio(gateway: Arc<Gateway>) -> Result<ExitCode, Fatal> {
    let stop = stop_on_signal()?;
    if io::stdin().is_terminal() {
        say!(
            "waiting for an MCP client to speak on stdin (Ctrl-C quits). To check your set-up, run \
             `tackboard-mcp doctor`; to register with a client, `tackboard-mcp config CLIENT`."
        );
    }
    with_lifecycle(&gateway, mcp::stdio::serve(gateway.clone(), stop)).await
}

/// Runs `serving` with what every transport needs: warnings, `--init` and a clean shutdown.
pub async fn with_lifecycle(
    gateway: &Arc<Gateway>,
    serving: impl Future<Output = Result<(), Fatal>>,
) -> Result<ExitCode, Fatal> {
    for problem in gateway.flags().iter().filter_map(Flag::unexpanded) {
        say!("{problem}");
    }
    if let Some(audit) = &gateway.guard.audit
        && let Err(error) = audit.check()
    {
        say!("writes will be refused, because the audit log cannot be written: {error}");
    }
    let for_init = gateway.clone();
    let mut init = tokio::spawn(async move { init::at_start_up(&for_init).await });
    let served = serving.await;
    let _ = tokio::time::timeout(INIT_AT_EXIT, &mut init).await;
    init.abort();
    gateway.drain().await;
    served.map(|()| ExitCode::SUCCESS)
}

/// The token is cancelled by Ctrl-C, SIGTERM or SIGHUP.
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
        let mut signal = signal?;
        let stop = stop.clone();
        tokio::spawn(async move {
            signal.recv().await;
            stop.cancel();
        });
    }
    Ok(stop)
}
