//! What `run` prints, and saves in a log of its own.

use std::{
    cell::RefCell,
    collections::{BTreeMap, HashMap},
    io::Write,
    path::PathBuf,
    sync::Arc,
};

use crate::extras::{
    run::{
        process::{log::Log, secrets::mask},
        schedule::waits::{Cause, Trouble, Wait},
    },
    team::{State, plain, run_folder::RunStatus},
};

pub struct Terminal {
    log: RefCell<Log>,
    /// The last lasting condition that was printed for each subject.
    conditions: RefCell<HashMap<String, String>>,
}

impl Terminal {
    pub fn new(log: PathBuf) -> Self {
        Self { log: RefCell::new(Log::open(log)), conditions: RefCell::default() }
    }

    /// One line, with the time in UTC as on the board. `subject` is a task's id, or empty for the run.
    pub fn line(&self, subject: &str, text: &str) {
        let time = jiff::Timestamp::now().strftime("%H:%M:%SZ");
        let text = mask(&plain(text)).split_whitespace().collect::<Vec<_>>().join(" ");
        self.print(&format!("{time}  {subject:8}  {text}\n"));
    }

    /// A line that is not printed again while it holds. True if it was new.
    pub fn condition(&self, subject: &str, text: &str) -> bool {
        let before = self.conditions.borrow_mut().insert(subject.into(), text.into());
        let is_new = before.as_deref() != Some(text);
        if is_new {
            self.line(subject, text);
        }
        is_new
    }

    pub fn end_condition(&self, subject: &str) {
        self.conditions.borrow_mut().remove(subject);
    }

    /// For a wait that has just begun, or has begun again.
    pub fn waits(&self, wait: &Wait) {
        let Wait { trouble: Trouble { cause, why, last_line, ends_at }, delay, .. } = wait;
        let quoted =
            last_line.as_ref().map(|line| format!(". It said: {line}")).unwrap_or_default();
        let Some(id) = &wait.task else {
            let how_long =
                ends_at.map_or(format!("for {delay:?}"), |end| format!("until {end:.0}"));
            return self.line("", &format!("backing off {how_long}: {why}{quoted}"));
        };
        match cause {
            Cause::Stall => self.line(id, &format!("will be tried again in {delay:?}")),
            Cause::RedBase if wait.tries > 1 => {}
            Cause::RedBase => self.line(id, &format!("waits for the base: {why}{quoted}")),
            _ => _ = self.condition(id, &format!("waits: {why}{quoted}")),
        }
    }

    /// `started` and `done` count from this start of the run.
    pub fn summary(&self, status: &RunStatus, started: usize, done: usize, open: &[Arc<State>]) {
        let mut counts = BTreeMap::<_, u32>::new();
        for state in open {
            *counts.entry(label(state)).or_default() += 1;
        }
        let counts: Vec<_> =
            counts.iter().map(|(label, count)| format!("{count} {label}")).collect();
        let open = if counts.is_empty() {
            "none.".into()
        } else {
            format!("{}. `tackboard-mcp inbox` shows what waits for you.", counts.join(", "))
        };
        let mut lines = Vec::new();
        let stop = status.why_stopped();
        if !status.problems.is_empty() {
            lines.push(stop.why);
            lines.extend(stop.last_line.map(|line| format!("It said: {line}")));
        }
        if !status.usage.is_empty() {
            let earlier = status.night_began.filter(|began| *began < status.started);
            let since = earlier.map(|began| format!(" since {began:.0}")).unwrap_or_default();
            lines.push(format!("Used{since}: {}.", status.usage));
        }
        lines.push(format!("Agents started: {started}. Tasks done: {done}. Open: {open}"));
        if let Some(branch) = status.branch.as_ref().filter(|branch| branch.commits > 0) {
            lines.push(String::new());
            lines.extend(branch.facts());
            lines.push(format!("To read it:  {}", branch.read_command()));
            lines.push(format!("To merge it: {}", branch.merge_command()));
        }
        self.print(&plain(&format!("\n{}\n", lines.join("\n"))));
    }

    /// The terminal may have been closed, and the run goes on.
    fn print(&self, text: &str) {
        let _ = std::io::stdout().write_all(text.as_bytes());
        self.log.borrow_mut().write(text);
    }
}

/// A task's state in a word or two.
pub fn label(state: &State) -> String {
    serde_json::json!(state.phase()).as_str().unwrap_or_default().replace('_', " ")
}
