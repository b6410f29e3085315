//! Serving, from start-up to exit.

use std::{io, process::ExitCode, sync::Arc};

use tokio_util::sync::CancellationToken;

use crate::{calls::Gateway, error::Fatal, server, settings::Settings};

pub async fn run(settings: Settings) -> Result<ExitCode, Fatal> {
    let stop = stop_on_signal()?;
    let gateway = Arc::new(Gateway::new(settings));
    let served = server::stdio::serve(gateway.clone(), stop).await;
    gateway.settled().await;
    served.map(|()| ExitCode::SUCCESS)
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
