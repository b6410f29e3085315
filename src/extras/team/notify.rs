//! `--notify-cmd`: the user's own way of hearing that something waits. It never fails a call.

use std::{io, process::Stdio, time::Duration};

use serde_json::Value;
use tokio::{io::AsyncWriteExt, process::Command, sync::Semaphore, time::timeout};

use crate::{
    paths::command_words,
    settings::{Settings, TOKEN_VARIABLE},
};

const PATIENCE: Duration = Duration::from_secs(30);
/// A line fits any pipe but the smallest, and the call does not wait for a command to read it.
const TO_TAKE_THE_LINE: Duration = Duration::from_millis(200);
static RUNNING: Semaphore = Semaphore::const_new(16);

pub fn command(text: &str) -> Result<String, &'static str> {
    let words = command_words(text).ok().filter(|(program, _)| !program.as_os_str().is_empty());
    words.map(|_| text.into()).ok_or("expected a file, or shell words")
}

pub async fn notify(settings: &Settings, line: Value) {
    if let Some(command) = &settings.flags::<super::TeamFlags>().notify_cmd
        && let Err(error) = start(command, format!("{line}\n")).await
    {
        say!("--notify-cmd cannot start: {error}");
    }
}

async fn start(command: &str, line: String) -> io::Result<()> {
    let running =
        RUNNING.try_acquire().map_err(|_| io::Error::other("too many are still running"))?;
    let (program, args) = command_words(command).map_err(io::Error::other)?;
    let mut command = Command::new(program);
    // Our stdout is the protocol's, and a client may wait for our stderr to close.
    command
        .args(args)
        .env_remove(TOKEN_VARIABLE)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let mut child = command.spawn()?;
    if let Some(mut stdin) = child.stdin.take() {
        let _ = timeout(TO_TAKE_THE_LINE, stdin.write_all(line.as_bytes())).await;
    }
    tokio::spawn(async move {
        match timeout(PATIENCE, child.wait()).await {
            Ok(Ok(status)) if status.success() => {}
            Ok(Ok(status)) => say!("--notify-cmd failed with {status}"),
            _ => {
                say!("--notify-cmd did not end in {PATIENCE:?}, and is stopped");
                let _ = child.kill().await;
            }
        }
        drop(running);
    });
    Ok(())
}
