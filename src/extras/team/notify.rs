//! `--notify-cmd`: the user's own way of hearing that something waits. It never fails a call.

use std::{io, process::Stdio, sync::Arc, time::Duration};

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use serde_json::Value;
use tokio::{
    io::AsyncWriteExt,
    sync::Semaphore,
    time::{sleep, timeout},
};

use crate::{call::Gateway, paths::command_words, settings::TOKEN_VARIABLE};

const TIME_LIMIT: Duration = Duration::from_secs(30);
/// How long notifications may delay the server's exit. Clients kill a server that takes much longer.
const TIME_AT_EXIT: Duration = Duration::from_secs(1);
const POLL_INTERVAL: Duration = Duration::from_millis(100);
const MAX_RUNNING: usize = 16;
const MAX_QUEUED: usize = 256;

static RUNNING: Semaphore = Semaphore::const_new(MAX_RUNNING);
static ACCEPTED: Semaphore = Semaphore::const_new(MAX_RUNNING + MAX_QUEUED);

/// Kills the command and all that it has started, unless they have ended.
struct Group(Option<Box<dyn ChildWrapper>>);

impl Drop for Group {
    fn drop(&mut self) {
        let _ = self.0.as_mut().map(|child| child.start_kill());
    }
}

pub fn command(text: &str) -> Result<String, &'static str> {
    let words = command_words(text).ok().filter(|(program, _)| !program.as_os_str().is_empty());
    words.map(|_| text.into()).ok_or("expected a file, or shell words")
}

pub fn notify(gateway: &Arc<Gateway>, line: Value) {
    let Some(command) = gateway.settings.flags::<super::TeamFlags>().notify_cmd else { return };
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
    let mut group = Group(Some(spawn(command).map_err(|error| format!("cannot start: {error}"))?));
    let ended = timeout(TIME_LIMIT, async {
        let child = group.0.as_mut()?;
        #[cfg(unix)]
        let group_id = rustix::process::Pid::from_raw(child.id()?.try_into().ok()?)?;
        let _ = child.stdin().take()?.write_all(line.as_bytes()).await;
        let status = child.wait().await.ok();
        drop(running);
        // What it left in the background gets the rest of the time.
        #[cfg(unix)]
        while rustix::process::test_kill_process_group(group_id).is_ok() {
            sleep(POLL_INTERVAL).await;
        }
        status
    });
    let status =
        ended.await.map_err(|_| format!("did not end in {TIME_LIMIT:?}, and is stopped"))?;
    group.0 = None;
    status
        .filter(|status| !status.success())
        .map_or(Ok(()), |how| Err(format!("failed with {how}")))
}

fn spawn(command: &str) -> io::Result<Box<dyn ChildWrapper>> {
    let (program, args) = command_words(command).map_err(io::Error::other)?;
    let mut command = CommandWrap::with_new(program, |command| {
        // Our stdout is the protocol's, and a client may wait for our stderr to close.
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        command.args(args).env_remove(TOKEN_VARIABLE);
    });
    #[cfg(unix)]
    command.wrap(process_wrap::tokio::ProcessSession);
    #[cfg(windows)]
    command.wrap(process_wrap::tokio::JobObject);
    command.spawn()
}
