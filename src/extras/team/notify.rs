//! `--notify-cmd`: the user's own way of hearing that something waits. It never fails a call.

use std::{io, process::Stdio, sync::Arc, time::Duration};

use serde_json::Value;
use tokio::{io::AsyncWriteExt, process::Command, sync::Semaphore, time::sleep};

use crate::{call::Gateway, child::Child, paths::command_words, time_limit};

const TIME_LIMIT: Duration = Duration::from_secs(30);
/// How long notifications may delay the server's exit. Clients kill a server that takes much longer.
const TIME_AT_EXIT: Duration = Duration::from_secs(1);
const POLL_INTERVAL: Duration = Duration::from_millis(100);
const MAX_RUNNING: usize = 16;
const MAX_QUEUED: usize = 256;

static RUNNING: Semaphore = Semaphore::const_new(MAX_RUNNING);
static ACCEPTED: Semaphore = Semaphore::const_new(MAX_RUNNING + MAX_QUEUED);

pub fn command(text: &str) -> Result<String, &'static str> {
    let words = command_words(text).ok().filter(|(program, _)| !program.as_os_str().is_empty());
    words.map(|_| text.into()).ok_or("expected a file, or shell words")
}

pub fn notify(gateway: &Arc<Gateway>, line: Value) {
    let Some(command) = super::TeamFlags::of(&gateway.extras).notify_cmd else { return };
    let Ok(accepted) = ACCEPTED.try_acquire() else {
        return say!("--notify-cmd is {MAX_QUEUED} notifications behind, so one is dropped");
    };
    let calls = gateway.running.clone();
    gateway.running.spawn(async move {
        let server_exits = async {
            while !calls.is_closed() {
                sleep(POLL_INTERVAL).await;
            }
            sleep(TIME_AT_EXIT).await;
        };
        tokio::select! {
            ran = run(&command, format!("{line}\n")) => {
                ran.unwrap_or_else(|error| say!("--notify-cmd {error}"));
            }
            () = server_exits => say!("--notify-cmd is stopped, because the server exits"),
        }
        drop(accepted);
    });
}

async fn run(command: &str, line: String) -> Result<(), String> {
    let running = RUNNING.acquire().await;
    let mut child = start(command).map_err(|error| format!("cannot start: {error}"))?;
    let to_its_end = async |child: &mut Child| {
        if let Some(mut stdin) = child.stdin.take() {
            let _ = stdin.write_all(line.as_bytes()).await;
        }
        let status = child.wait().await;
        drop(running);
        // What it left in the background gets the rest of the time.
        while child.has_left_processes() {
            sleep(POLL_INTERVAL).await;
        }
        child.let_live();
        status
    };
    let limit = time_limit(TIME_LIMIT, "TACKBOARD_MCP_TEST_NOTIFY_MS");
    match child.within(limit, to_its_end).await {
        None => Err(format!("did not end in {limit:?}, and is stopped")),
        Some(Ok(status)) if !status.success() => Err(format!("failed with {status}")),
        Some(_) => Ok(()),
    }
}

fn start(command: &str) -> io::Result<Child> {
    let (program, args) = command_words(command).map_err(io::Error::other)?;
    let mut command = Command::new(program);
    // Our stdout is the protocol's, and a client may wait for our stderr to close.
    command.args(args).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    Child::start(command)
}
