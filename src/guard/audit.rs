//! The audit log: JSON lines that several servers append to.
//!
//! Every call gets a record when it ends. A write also gets one before it is sent, which must be on
//! disk first, so that no crash can hide a write. A caller's free text may be secret, so only its
//! length is kept.

use std::{
    fs::{File, OpenOptions, TryLockError},
    io::{self, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::{Duration, Instant},
};

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Map, Value};

use super::{Caller, Rule};
use crate::{
    error::{Code, Failure},
    tack::{Document, Intent},
    tools::{
        schema,
        values::{Format, STATUSES, task_id},
    },
};

const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Serialize)]
pub struct AuditRecord {
    version: u32,
    time: String,
    /// The same in both records of a write.
    call: String,
    pub actor: Option<String>,
    role: Option<String>,
    pub tool: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub board: Option<String>,
    pub task_id: Option<String>,
    status: Option<String>,
    forced: bool,
    text_bytes: Map<String, Value>,
    outcome: Outcome,
    error_code: Option<String>,
    duration_ms: Option<u128>,
    /// Set for an HTTP request that was refused before it became a call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub http_status: Option<u16>,
    /// How many such requests were refused since the last record, and only counted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unrecorded: Option<u64>,
    #[serde(skip)]
    began: Instant,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Started,
    Ok,
    Error,
    Denied,
    Invalid,
    Timeout,
    Cancelled,
    /// tack was sent a write and never answered, so it may have committed.
    Unknown,
}

impl AuditRecord {
    pub fn new(caller: Option<&Caller>) -> Self {
        static CALLS: AtomicU64 = AtomicU64::new(1);
        Self {
            version: FORMAT_VERSION,
            time: String::new(),
            call: format!("{}-{}", std::process::id(), CALLS.fetch_add(1, Relaxed)),
            actor: caller.and_then(|caller| caller.agent.clone()),
            role: caller.and_then(Caller::role_name).map(Into::into),
            tool: None,
            board: None,
            task_id: None,
            status: None,
            forced: false,
            text_bytes: Map::new(),
            outcome: Outcome::Started,
            error_code: None,
            duration_ms: None,
            http_status: None,
            unrecorded: None,
            began: Instant::now(),
        }
    }

    pub fn set_intent(&mut self, intent: &Intent) {
        self.task_id = intent.task.as_deref().and_then(task_id);
        self.status = intent.to.clone().filter(|status| STATUSES.contains(&status.as_str()));
        self.forced = intent.forced;
    }

    /// Notes the length of each argument that is free text. Call it after [`Self::set_intent`].
    pub fn set_arguments(&mut self, schema: &Value, arguments: &Value) {
        for (name, schema) in schema::properties(schema) {
            let value = &arguments[name];
            // A name, an id or one of a few choices is not free text.
            let is_known = match schema::format(schema) {
                Some(Format::Name) => true,
                Some(Format::TaskId) => value.as_str() == self.task_id.as_deref(),
                _ => schema["enum"].as_array().is_some_and(|choices| choices.contains(value)),
            };
            if !is_known && text_bytes(value) > 0 {
                self.text_bytes.insert(name.clone(), text_bytes(value).into());
            }
        }
    }

    pub fn set_document(&mut self, document: &Document) {
        if let Some(id) = document.task["id"].as_str() {
            self.task_id = Some(id.into());
        }
        let outcome = if document.failed() { Outcome::Error } else { Outcome::Ok };
        self.end(outcome, document.error_code().map(Into::into));
    }

    pub fn set_success(&mut self) {
        self.end(Outcome::Ok, None);
    }

    pub fn set_failure(&mut self, failure: &Failure) {
        let outcome = match failure.code {
            _ if failure.is_outcome_unknown() => Outcome::Unknown,
            Code::Denied | Code::ExtraDenied(_) => Outcome::Denied,
            Code::InvalidArguments | Code::ExtraInvalid(_) => Outcome::Invalid,
            Code::Timeout => Outcome::Timeout,
            Code::Cancelled => Outcome::Cancelled,
            _ => Outcome::Error,
        };
        self.end(outcome, Some(failure.code.to_string()));
    }

    fn end(&mut self, outcome: Outcome, error_code: Option<String>) {
        self.outcome = outcome;
        self.error_code = error_code;
        self.duration_ms = Some(self.began.elapsed().as_millis());
    }

    fn line(&self) -> serde_json::Result<String> {
        let stamped = Self { time: format!("{:.3}", Timestamp::now()), ..self.clone() };
        Ok(serde_json::to_string(&stamped)? + "\n")
    }
}

fn text_bytes(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(text_bytes).sum(),
        Value::Object(fields) => fields.values().map(text_bytes).sum(),
        _ => 0,
    }
}

/// How much of the end of the file is searched for recent records.
const TAIL_BYTES: u64 = 8 << 20;
const LOCK_TIMEOUT: Duration = Duration::from_secs(5);

/// Opened again for each record, so that the file can be rotated under a running server.
pub struct AuditLog {
    pub path: PathBuf,
}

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
        let path = self.path.clone();
        let line = record.line()?;
        let appended = tokio::task::spawn_blocking(move || append(&path, line, durable)).await?;
        appended.inspect_err(|error| {
            say!("the audit log {} cannot be written: {error}", self.path.display())
        })
    }

    /// Newest first. Lines that a crash left incomplete are skipped.
    pub fn recent(&self, limit: usize, wanted: impl Fn(&Value) -> bool) -> io::Result<Vec<Value>> {
        let tail = match File::open(&self.path) {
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
        if self.path.exists() {
            return open(&self.path).map(drop);
        }
        let folder = self.path.parent().unwrap_or(&self.path).metadata()?;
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
    lock_file(&file)?;
    if tail(&file, 1)?.first().is_some_and(|last| *last != b'\n') {
        // A crash left the last line incomplete, so this record must start a new one.
        line.insert(0, '\n');
    }
    file.write_all(line.as_bytes())?;
    file.unlock()?;
    if durable { file.sync_data() } else { Ok(()) }
}

/// Gives up after a while, in case the server that holds the lock is suspended.
fn lock_file(file: &File) -> io::Result<()> {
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
