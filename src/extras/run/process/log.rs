//! Logs: plain text, of a bounded size, and not kept for ever.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::{Duration, Instant, SystemTime},
};

use tokio::{
    sync::oneshot,
    time::{sleep, timeout},
};

use crate::extras::run::agent::transcript::Transcript;
use crate::{
    extras::team::{plain, run_folder::Usage},
    lock,
};

/// A log that grows past this keeps only its newer half.
const MAX_LOG_BYTES: u64 = 10_000_000;
/// For all the logs of a board, and again for its diffs.
const MAX_FOLDER_BYTES: u64 = 200_000_000;
const MAX_AGE: Duration = Duration::from_hours(30 * 24);
/// A longer line is recorded in parts.
const MAX_LINE_BYTES: u64 = 4 << 20;
/// With a sentence or two before it, this fits in one of tack's notes.
const LAST_LINES_BYTES: usize = 1_200;
/// A daemon that was not found may hold the pipe open.
const TIME_TO_DRAIN: Duration = Duration::from_secs(2);

/// Writes never fail: a full disk must not end the agent whose log this is.
pub struct Log {
    file: Option<File>,
    pub path: PathBuf,
}

impl Log {
    pub fn open(path: PathBuf) -> Self {
        Self { file: File::options().read(true).append(true).create(true).open(&path).ok(), path }
    }

    pub fn write(&mut self, text: &str) {
        if let Some(file) = &mut self.file {
            let _ = file.write_all(text.as_bytes()).and_then(|()| keep_bounded(file));
        }
    }
}

fn keep_bounded(file: &mut File) -> io::Result<()> {
    let length = file.metadata()?.len();
    if length > MAX_LOG_BYTES {
        let mut newer = Vec::new();
        file.seek(SeekFrom::Start(length - MAX_LOG_BYTES / 2))?;
        file.read_to_end(&mut newer)?;
        file.set_len(0)?;
        write!(file, "--- Earlier lines are cut.\n{}", String::from_utf8_lossy(&newer))?;
    }
    Ok(())
}

/// Removes the files that are too old, and then the oldest until the rest is within the bound.
pub fn prune(folder: &Path) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let facts = |entry: fs::DirEntry| {
        let metadata = entry.metadata().ok()?;
        let age = SystemTime::now().duration_since(metadata.modified().ok()?).unwrap_or_default();
        Some((age, metadata.len(), entry.path()))
    };
    let mut files: Vec<_> = entries.filter_map(facts).collect();
    files.sort();
    let mut total = 0;
    for (age, bytes, path) in files {
        total += bytes;
        if age > MAX_AGE || total > MAX_FOLDER_BYTES {
            let _ = fs::remove_file(path);
        }
    }
}

/// Copies one process's output to a log, as text.
pub struct Recorder {
    log: Log,
    /// Set for a known client, whose lines are JSON.
    transcript: Option<Transcript>,
    last_lines: String,
    last_write: Instant,
}

pub struct Recording {
    recorder: Arc<Mutex<Recorder>>,
    ended: oneshot::Receiver<()>,
}

/// What a process's output told.
pub struct Recorded {
    pub log: PathBuf,
    pub last_lines: String,
    pub usage: Usage,
    pub reported_limit: bool,
}

impl Recorder {
    /// `heading` says what starts.
    pub fn new(path: PathBuf, heading: &str, transcript: Option<Transcript>) -> Self {
        let mut log = Log::open(path);
        log.write(&format!("--- {heading} at {:.0}\n", jiff::Timestamp::now()));
        Self { log, transcript, last_lines: String::new(), last_write: Instant::now() }
    }

    /// In a thread of its own, so that a flood of output holds up no other task.
    pub fn start(self, output: io::PipeReader) -> io::Result<Recording> {
        let recorder = Arc::new(Mutex::new(self));
        let (end, ended) = oneshot::channel();
        let writer = recorder.clone();
        std::thread::Builder::new().spawn(move || {
            let mut output = BufReader::with_capacity(1 << 16, output);
            let mut lines = Vec::new();
            while (&mut output).take(MAX_LINE_BYTES).read_until(b'\n', &mut lines).unwrap_or(0) > 0
            {
                // Lines that have arrived together are written together.
                if !output.buffer().contains(&b'\n') {
                    lock(&writer).record(&String::from_utf8_lossy(&lines));
                    lines.clear();
                }
            }
            let _ = end.send(());
        })?;
        Ok(Recording { recorder, ended })
    }

    fn record(&mut self, lines: &str) {
        self.last_write = Instant::now();
        let text = match &mut self.transcript {
            Some(transcript) => {
                plain(&lines.lines().map(|line| transcript.read(line)).collect::<String>())
            }
            None => plain(lines),
        };
        self.log.write(&text);
        self.last_lines += &text;
        let start = self.last_lines.len().saturating_sub(LAST_LINES_BYTES);
        let start = self.last_lines.ceil_char_boundary(start);
        if start > 0 {
            // Keep whole lines, unless one alone is too long.
            let line_end = self.last_lines[start..].trim_end().find('\n');
            self.last_lines.drain(..start + line_end.map_or(0, |end| end + 1));
        }
    }
}

impl Recording {
    pub async fn silent_for(&self, limit: Duration) {
        loop {
            let silent = lock(&self.recorder).last_write.elapsed();
            let Some(left) = limit.checked_sub(silent) else { return };
            sleep(left).await;
        }
    }

    pub async fn end(self) -> Recorded {
        let _ = timeout(TIME_TO_DRAIN, self.ended).await;
        let mut recorder = lock(&self.recorder);
        let usage = recorder.transcript.as_ref().map(Transcript::usage).unwrap_or_default();
        if !usage.is_empty() {
            recorder.log.write(&format!("--- {usage}\n"));
        }
        Recorded {
            log: recorder.log.path.clone(),
            last_lines: recorder.last_lines.trim().into(),
            usage,
            reported_limit: recorder.transcript.as_ref().is_some_and(|it| it.reported_limit),
        }
    }
}

impl Recorded {
    /// For a note or a question.
    pub fn quoted(&self) -> String {
        let log = self.log.display();
        if self.last_lines.is_empty() {
            return format!("It printed nothing. See {log}");
        }
        format!("Its last lines:\n{}\nSee {log}", self.last_lines)
    }

    pub fn last_line(&self) -> Option<String> {
        self.last_lines.lines().next_back().map(|line| format!("{:.300}", line.trim()))
    }
}
