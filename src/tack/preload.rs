//! Starting and stopping the warm parent. `preload.py` is what it does first.

use std::{
    ffi::OsStr,
    io,
    os::unix::{ffi::OsStrExt, fs::MetadataExt},
    path::{Path, PathBuf},
    process::Stdio,
    sync::Arc,
    time::{Duration, Instant},
};

use jiff::Timestamp;
use tokio::{io::AsyncReadExt, net::UnixStream, process::Command};
use tokio_util::sync::CancellationToken;

use super::{
    console_script::Python,
    errors,
    fork::{HANG_TIMEOUT, Parent, State, file_stamp, socket_pair},
    spawn,
};
use crate::{child::Child, error::Failure, time_limit};

/// `python -c` takes one program, so the two files are joined.
const PROGRAM: &str = concat!(include_str!("parent.py"), include_str!("preload.py"));
const IDLE_TIMEOUT: Duration = Duration::from_secs(180);
/// A tack that cannot be forked must not pay for two starts of Python on every call.
const RETRY_INTERVAL: Duration = Duration::from_secs(60);

pub async fn start(python: &Python, script: &Path, dir: &Path) -> Result<State, Failure> {
    match start_process(python, script, dir).await {
        Ok(parent) => {
            let idle = time_limit(IDLE_TIMEOUT, "TACKBOARD_MCP_TEST_IDLE_MS");
            let parent = Arc::new(parent);
            let state = State::Started(Arc::downgrade(&parent));
            tokio::spawn(parent.keep_spare(idle));
            Ok(state)
        }
        // tack or its Python is missing, as during a reinstall, so the next call tries again.
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            Ok(State::FailedUntil(Instant::now()))
        }
        Err(error) => {
            errors::fail_on_shortage(&error)?;
            Ok(State::FailedUntil(Instant::now() + RETRY_INTERVAL))
        }
    }
}

async fn start_process(python: &Python, script: &Path, dir: &Path) -> io::Result<Parent> {
    let (mut requests, theirs) = socket_pair()?;
    let mut command = Command::new(&python.path);
    // `-P` keeps the working directory off the import path.
    command.args(&python.options).args(["-P", "-c", PROGRAM]).arg(script);
    // Python notes at start-up what kind of file each stream is, and the children inherit that.
    command.stdin(theirs).stdout(Stdio::piped()).stderr(Stdio::piped());
    command.current_dir(dir);
    spawn::set_environment(&mut command);
    let started = Timestamp::now();
    let exit = Child::start(command)?.output();

    let (stop, retired) = (CancellationToken::new(), CancellationToken::new());
    let (stop_guard, retire_on_exit) = (stop.clone().drop_guard(), retired.clone().drop_guard());
    tokio::spawn(async move {
        // When its socket closes, the parent reaps its children and exits. If it does not do so
        // in time, dropping `exit` kills it.
        tokio::select! {
            _ = exit => {}
            () = async { stop.cancelled().await; tokio::time::sleep(HANG_TIMEOUT).await } => {}
        }
        drop(retire_on_exit);
    });

    let files = read_sources(&mut requests).await?;
    // A file that changed during the import may have been loaded as it was before. It gets no
    // stamp, so that the next call finds it changed.
    let stamp = |file: &Path| file_stamp(file).filter(|_| !changed_since(file, started));
    let sources = files.into_iter().map(|file| (file.clone(), stamp(&file))).collect();
    let (spare, called) = Default::default();
    Ok(Parent { requests, sources, retired, spare, called, _stop: stop_guard })
}

/// The parent's only message, which `preload.py` describes.
async fn read_sources(socket: &mut UnixStream) -> io::Result<Vec<PathBuf>> {
    let mut list = vec![0; socket.read_u32().await? as usize];
    if list.is_empty() {
        return Err(io::ErrorKind::NotFound.into());
    }
    socket.read_exact(&mut list).await?;
    Ok(list.split(|byte| *byte == 0).map(|name| OsStr::from_bytes(name).into()).collect())
}

/// By the inode's change time, since an installer may keep a file's modification time. A time in the
/// future comes from another machine's clock, and does not count.
fn changed_since(file: &Path, start: Timestamp) -> bool {
    let time =
        |file: std::fs::Metadata| Timestamp::new(file.ctime(), file.ctime_nsec() as i32).ok();
    file.metadata()
        .ok()
        .and_then(time)
        .is_some_and(|time| (start..Timestamp::now()).contains(&time))
}
