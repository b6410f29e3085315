//! The audit file: JSON lines that several servers append to.

use std::{
    fs::{File, OpenOptions, TryLockError},
    io::{self, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use serde_json::Value;

use super::{AuditRecord, Caller, Rule};
use crate::error::Failure;

/// How much of the end of the file is searched for recent records.
const TAIL_BYTES: u64 = 8 << 20;
const LOCK_TIMEOUT: Duration = Duration::from_secs(5);

/// Opened again for each record, so that the file can be rotated under a running server.
pub struct AuditLog(pub PathBuf);

impl AuditLog {
    /// Records a write before it runs. If that fails, the write is refused.
    pub async fn record_start(&self, caller: &Caller, record: &AuditRecord) -> Result<(), Failure> {
        self.append(record, true).await.map_err(|error| {
            let cause = format!("No write runs while the audit log cannot be written: {error}");
            Failure::shortage("The audit log cannot be opened", &error)
                .unwrap_or_else(|| caller.denied(Rule::Audit, &cause))
        })
    }

    /// Records how a call ended. It is too late to refuse it, so a failure only goes to stderr.
    pub async fn record_end(&self, record: &AuditRecord) {
        let _ = self.append(record, false).await;
    }

    /// With `durable`, the record is on disk when this returns.
    async fn append(&self, record: &AuditRecord, durable: bool) -> io::Result<()> {
        let (path, line) = (self.0.clone(), record.line()?);
        let appended = tokio::task::spawn_blocking(move || append(&path, line, durable)).await?;
        appended.inspect_err(|error| {
            say!("the audit log {} cannot be written: {error}", self.0.display())
        })
    }

    /// Newest first. Lines that a crash left incomplete are skipped.
    pub fn recent(&self, limit: usize, wanted: impl Fn(&Value) -> bool) -> io::Result<Vec<Value>> {
        let tail = match File::open(&self.0) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            file => tail(&file?, TAIL_BYTES)?,
        };
        let records =
            tail.rsplit(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok());
        let records = records.filter(|record: &Value| record["version"].is_u64() && wanted(record));
        Ok(records.take(limit).collect())
    }

    /// Checks that a record could be written, without creating the file.
    pub fn check(&self) -> io::Result<()> {
        if self.0.exists() {
            return open(&self.0).map(drop);
        }
        let folder = self.0.parent().unwrap_or(&self.0).metadata()?;
        let usable = folder.is_dir() && !folder.permissions().readonly();
        if usable { Ok(()) } else { Err(io::Error::other("its folder takes no new file")) }
    }
}

fn open(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.read(true).append(true).create(true).open(path)?;
    // A device such as /dev/stdout would put records into the protocol's stream.
    if file.metadata()?.is_file() {
        Ok(file)
    } else {
        Err(io::Error::other("it is not a regular file"))
    }
}

fn append(path: &Path, mut line: String, durable: bool) -> io::Result<()> {
    let mut file = open(path)?;
    #[cfg(unix)]
    {
        use std::{fs::Permissions, os::unix::fs::PermissionsExt};
        if file.metadata()?.permissions().mode() & 0o077 != 0 {
            file.set_permissions(Permissions::from_mode(0o600))?;
        }
    }
    lock(&file)?;
    if tail(&file, 1)?.first().is_some_and(|last| *last != b'\n') {
        // A crash left the last line incomplete, so this record must start a new one.
        line.insert(0, '\n');
    }
    file.write_all(line.as_bytes())?;
    file.unlock()?;
    if durable { file.sync_data() } else { Ok(()) }
}

/// Gives up after a while, in case the server that holds the lock is suspended.
fn lock(file: &File) -> io::Result<()> {
    let deadline = Instant::now() + LOCK_TIMEOUT;
    loop {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) if Instant::now() < deadline => {
                std::thread::sleep(Duration::from_millis(1));
            }
            outcome => return Ok(outcome?),
        }
    }
}

fn tail(mut file: &File, bytes: u64) -> io::Result<Vec<u8>> {
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(bytes)))?;
    let mut tail = Vec::new();
    file.take(bytes).read_to_end(&mut tail)?;
    Ok(tail)
}
