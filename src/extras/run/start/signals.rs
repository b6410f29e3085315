//! The signals that stop a run.

use std::io;

use tokio::sync::mpsc;

pub struct Signals(mpsc::UnboundedReceiver<()>);

impl Signals {
    pub fn listen() -> io::Result<Self> {
        #[cfg(unix)]
        let signals = {
            use std::io::IsTerminal;

            use tokio::signal::unix::{SignalKind, signal};
            // Caught, so that a file at its size limit fails a write and does not kill us.
            drop(signal(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw()))?);
            let hangup = signal(SignalKind::hangup())?;
            let mut signals =
                vec![signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?];
            // `nohup` sends our output to a file. A closed terminal is then no reason to stop.
            if io::stdout().is_terminal() {
                signals.push(hangup);
            }
            signals
        };
        #[cfg(windows)]
        let signals = [tokio::signal::windows::ctrl_c()?];

        let (sender, receiver) = mpsc::unbounded_channel();
        for mut signal in signals {
            let sender = sender.clone();
            tokio::spawn(async move {
                while signal.recv().await.is_some() && sender.send(()).is_ok() {}
            });
        }
        Ok(Self(receiver))
    }

    pub async fn next(&mut self) {
        self.0.recv().await;
    }
}
