//! Logs: plain text, of a bounded size, and not kept for ever.

pub mod excerpt;
pub mod transcript;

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

use self::transcript::{Complaint, Transcript};
use super::secrets::mask;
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
/// How much of the end of a program's output is searched for what went wrong.
const OUTPUT_BYTES: usize = 1_000_000;
/// A daemon that was not found may hold the pipe open.
const TIME_TO_DRAIN: Duration = Duration::from_secs(2);

/// Writes never fail: a full disk must not end the agent whose log this is.
pub struct Log {
    file: Option<File>,
    pub path: PathBuf,
}

impl Log {
    pub fn open(path: PathBuf) -> Self {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        Self { file: options.read(true).append(true).create(true).open(&path).ok(), path }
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
    output: String,
    last_write: Instant,
}

pub struct Recording {
    recorder: Arc<Mutex<Recorder>>,
    ended: oneshot::Receiver<()>,
}

/// What a process's output told.
pub struct Recorded {
    pub log: PathBuf,
    /// Its end, as the log has it.
    pub output: String,
    pub usage: Usage,
    pub complaint: Option<Complaint>,
}

impl Recorder {
    /// `heading` says what starts.
    pub fn new(path: PathBuf, heading: &str, transcript: Option<Transcript>) -> Self {
        let mut log = Log::open(path);
        log.write(&format!("--- {heading} at {:.0}\n", jiff::Timestamp::now()));
        Self { log, transcript, output: String::new(), last_write: Instant::now() }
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
        match &mut self.transcript {
            Some(transcript) => {
                let text: String = lines.lines().map(|line| transcript.read(line)).collect();
                self.keep(&text);
            }
            None => self.keep(lines),
        }
    }

    /// `text` is whole lines, so that no secret is split.
    fn keep(&mut self, text: &str) {
        let text = mask(&plain(text));
        self.log.write(&text);
        self.output += &text;
        if self.output.len() > 2 * OUTPUT_BYTES {
            self.output.drain(..self.output.ceil_char_boundary(self.output.len() - OUTPUT_BYTES));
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
        let rest = recorder.transcript.as_mut().map(Transcript::unfinished_line);
        recorder.keep(&rest.unwrap_or_default());
        let usage = recorder.transcript.as_ref().map(Transcript::usage).unwrap_or_default();
        if !usage.is_empty() {
            recorder.log.write(&format!("--- {usage}\n"));
        }
        Recorded {
            log: recorder.log.path.clone(),
            output: std::mem::take(&mut recorder.output),
            usage,
            complaint: recorder.transcript.as_ref().and_then(Transcript::complaint),
        }
    }
}

impl Recorded {
    /// An excerpt for a note or a question, with where the rest is.
    pub fn quote(&self, lines: &str) -> String {
        let log = self.log.display();
        if lines.is_empty() {
            return format!("It printed nothing. See {log}");
        }
        format!("From its output:\n{lines}\nSee {log}")
    }
}
