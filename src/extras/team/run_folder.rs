//! The folder in which `run` keeps what is too large, or changes too often, for the board.
//!
//! `run` writes these files and the team's tools only read them, so no tool has to run git or look
//! at a process. Nothing is decided from them: without the folder, less is shown and that is all.

use std::{
    collections::BTreeMap,
    fmt,
    fs::{self, File, TryLockError},
    io,
    ops::AddAssign,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    call::Gateway,
    tack::{self, Board},
};

pub const RUN_FOLDER_NAME: &str = ".tackboard-run";
pub const FORMAT_VERSION: u32 = 2;
/// How many of the files that a branch deletes are named in a sentence.
const NAMED_FILES: usize = 10;

/// Runs that share a board share this folder.
#[derive(Clone)]
pub struct RunFolder(pub PathBuf);

/// What one run is doing, in `runs/NAME.json`. Version 1 lacks the fields that have a default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunStatus {
    pub version: u32,
    /// The start of its agents' names.
    pub name: String,
    pub started: Timestamp,
    /// Not set if it was killed, so only [`RunFolder::is_running`] says whether it runs.
    pub stopped: Option<Timestamp>,
    #[serde(default)]
    pub stop_cause: Option<StopCause>,
    /// A shell's line that starts it again as it was.
    #[serde(default)]
    pub restart: Option<String>,
    /// Whether a reviewer's pass is enough for it, with no approval.
    #[serde(default)]
    pub lands_passed: bool,
    /// The tasks that it has yet to work on, review or land.
    pub work_left: Vec<String>,
    pub activities: Vec<Activity>,
    /// Once it has stopped, those that it had then.
    pub problems: Vec<Problem>,
    /// Since when `usage` and `landed` count. A restart does not begin another night.
    #[serde(default)]
    pub night_began: Option<Timestamp>,
    pub usage: Usage,
    /// Oldest first.
    #[serde(default)]
    pub landed: Vec<LandedTask>,
    /// By task id, and also from earlier nights.
    pub task_usage: BTreeMap<String, Usage>,
    /// Not set if it lands on a branch of the person's.
    #[serde(default)]
    pub branch: Option<RunBranch>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StopCause {
    /// With `--until-idle`, only a person could make progress.
    Idle,
    Interrupted,
    MaxRuns,
    Error(String),
}

/// Why a run does not run, for the person to read.
#[derive(Clone, Debug, PartialEq)]
pub struct Stop {
    pub why: String,
    pub last_line: Option<String>,
    /// Starting it again as things are would only repeat a failure.
    pub needs_mending: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LandedTask {
    pub task_id: String,
    pub title: String,
}

/// The run's own branch, as it was at the run's start, its last landing or its end.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RunBranch {
    pub name: String,
    /// The person's branch, or their commit if they are on no branch.
    pub into: String,
    pub checkout: PathBuf,
    /// Those that `into` lacks.
    pub commits: usize,
    pub deleted_files: Vec<String>,
    /// False if any of those commits landed with no `--check`.
    pub has_check: bool,
}

/// An agent, a check or a landing that is under way.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Activity {
    /// The name under which it writes on the board.
    pub name: String,
    pub task_id: String,
    pub stage: ActivityKind,
    pub since: Timestamp,
    /// A file in [`RunFolder::logs`]. Its modification time is when this last wrote.
    pub log: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ActivityKind {
    Work,
    Review,
    Check,
    Landing,
}

/// Something that holds up the whole run, and that a person may be able to end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub kind: ProblemKind,
    pub why: String,
    /// The next try.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<Timestamp>,
    /// The line of the output that tells most about what failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_line: Option<String>,
    /// As a usage limit does.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub passes_by_itself: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ProblemKind {
    BackingOff,
    /// The check fails on the base alone.
    RedBase,
    /// git cannot sign the commit that would land.
    CannotSign,
    /// Never stored. A reader adds it for a run that has stopped.
    WorkLeft,
}

/// What clients have reported. A price is never estimated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub input_tokens: u64,
    pub output_tokens: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_usd: Option<f64>,
    /// Commands and edits that the client did not allow.
    pub refused: u64,
}

impl RunFolder {
    /// Beside the board's file, or in the working directory if that file cannot be seen from here.
    pub async fn of(gateway: &Gateway, board: &Board) -> Self {
        let file = tack::locate(&gateway.launcher, board).await;
        match file.and_then(|file| file.path.canonicalize().ok()) {
            Some(path) => {
                let name = path.file_name().unwrap_or_default();
                Self(path.with_file_name(RUN_FOLDER_NAME).join(name))
            }
            None => Self(gateway.settings.working_dir().join(RUN_FOLDER_NAME)),
        }
    }

    pub fn logs(&self) -> PathBuf {
        self.0.join("logs")
    }

    pub fn locks(&self) -> PathBuf {
        self.0.join("locks")
    }

    pub fn runs(&self) -> PathBuf {
        self.0.join("runs")
    }

    pub fn diffs(&self) -> PathBuf {
        self.0.join("diffs")
    }

    /// A run holds a lock on this file for as long as it lives.
    pub fn lock_of_run(&self, name: &str) -> PathBuf {
        self.locks().join(format!("{name}.run"))
    }

    /// Of all runs that have used this board. A run takes its lock before it does anything else.
    pub fn run_names(&self) -> Vec<String> {
        let files = fs::read_dir(self.locks()).into_iter().flatten().flatten();
        files
            .filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".run")?.into()))
            .collect()
    }

    pub fn status_file(&self, name: &str) -> PathBuf {
        self.runs().join(format!("{name}.json"))
    }

    /// Every run that has used this board, by name. A file that cannot be read is left out.
    pub fn statuses(&self) -> Vec<RunStatus> {
        let files = fs::read_dir(self.runs()).into_iter().flatten().flatten().map(|it| it.path());
        let files = files.filter(|path| path.extension().is_some_and(|end| end == "json"));
        let mut statuses: Vec<RunStatus> = files.filter_map(|path| read(&path).ok()).collect();
        statuses.sort_by(|a, b| a.name.cmp(&b.name));
        statuses
    }

    pub fn is_running(&self, name: &str) -> bool {
        File::open(self.lock_of_run(name))
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }
}

pub(super) fn read<T: DeserializeOwned>(path: &Path) -> io::Result<T> {
    Ok(serde_json::from_slice(&fs::read(path)?)?)
}

impl RunStatus {
    /// For a run that is not running.
    pub fn why_stopped(&self) -> Stop {
        let (cause, error) = match (&self.stop_cause, self.stopped) {
            (Some(StopCause::Idle), _) => ("It stopped when only a person could go on.", None),
            (Some(StopCause::Interrupted), _) => ("It was interrupted.", None),
            (Some(StopCause::MaxRuns), _) => ("It reached --max-runs.", None),
            (Some(StopCause::Error(error)), _) => ("It stopped with an error.", Some(error)),
            (None, Some(_)) => ("It stopped.", None),
            (None, None) => ("It was killed, or the machine went down.", None),
        };
        let problems = self.problems.iter().map(|it| format!(" {}.", it.why.trim_end_matches('.')));
        let mut last_lines = self.problems.iter().filter_map(|it| it.last_line.as_ref());
        Stop {
            why: format!("{cause}{}", problems.collect::<String>()),
            last_line: error.or(last_lines.next()).cloned(),
            needs_mending: error.is_some() || self.problems.iter().any(|it| !it.passes_by_itself),
        }
    }
}

impl RunBranch {
    pub const UNCHECKED: &str = "No --check was given, so only the agents have tested it.";

    /// What to know before merging it, a sentence for each.
    pub fn facts(&self) -> Vec<String> {
        let Self { name, into, commits, deleted_files, .. } = self;
        let mut facts =
            vec![format!("{name} has {} that {into} lacks.", count(*commits, "commit"))];
        if !deleted_files.is_empty() {
            let named = deleted_files.iter().take(NAMED_FILES).map(|file| format!("{file:?}"));
            let unnamed = deleted_files.len().saturating_sub(NAMED_FILES);
            let more = (unnamed > 0).then(|| format!("and {unnamed} more"));
            let files = named.chain(more).collect::<Vec<_>>().join(", ");
            facts.push(format!("It deletes {}: {files}.", count(deleted_files.len(), "file")));
        }
        if !self.has_check {
            facts.push(Self::UNCHECKED.into());
        }
        facts
    }

    pub fn read_command(&self) -> String {
        self.git(&["log", "--patch", "--reverse", &format!("{}..{}", self.into, self.name)])
    }

    pub fn merge_command(&self) -> String {
        self.git(&["merge", &self.name])
    }

    /// It works from any folder.
    fn git(&self, arguments: &[&str]) -> String {
        shell_words::join(["git", "-C", &self.checkout.to_string_lossy()].iter().chain(arguments))
    }
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

impl Usage {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
        self.refused = self.refused.saturating_add(other.refused);
        if let Some(cost) = other.cost_usd {
            *self.cost_usd.get_or_insert(0.0) += cost;
        }
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} tokens in, {} out", self.input_tokens, self.output_tokens)?;
        if let Some(cost) = self.cost_usd {
            write!(f, ", ${cost:.2}")?;
        }
        if self.refused > 0 {
            write!(f, ", {} refused", self.refused)?;
        }
        Ok(())
    }
}
