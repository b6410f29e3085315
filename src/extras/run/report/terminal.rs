//! What `run` prints, and saves in a log of its own.

use std::{
    cell::RefCell,
    collections::{BTreeMap, HashMap},
    io::Write,
    path::PathBuf,
    sync::Arc,
};

use crate::extras::run::process::log::Log;
use crate::extras::team::{State, plain, run_folder::Usage};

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
        let text = plain(text).split_whitespace().collect::<Vec<_>>().join(" ");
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

    pub fn summary(&self, started: usize, done: usize, usage: Usage, open: &[Arc<State>]) {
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
        let usage = if usage.is_empty() { String::new() } else { format!("Used: {usage}.\n") };
        self.print(&format!(
            "\n{usage}Agents started: {started}. Tasks done: {done}. Open: {open}\n"
        ));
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
