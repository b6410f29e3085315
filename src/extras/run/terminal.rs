//! What `run` prints.

use std::collections::BTreeMap;

use crate::{
    extras::team::{Summary, plain},
    print,
};

/// One line, with the time in UTC as on the board. `subject` is a task's id, or empty for the run.
pub fn line(subject: &str, text: &str) {
    let time = jiff::Timestamp::now().strftime("%H:%M:%SZ");
    let text = plain(text).split_whitespace().collect::<Vec<_>>().join(" ");
    let _ = print(&format!("{time}  {subject:8}  {text}"));
}

pub fn state(task: &Summary) -> String {
    serde_json::json!(task.state).as_str().unwrap_or_default().replace('_', " ")
}

pub fn summary(started: usize, done: usize, open: &[Summary]) {
    let mut counts = BTreeMap::<_, u32>::new();
    open.iter().for_each(|task| *counts.entry(state(task)).or_default() += 1);
    let counts: Vec<_> = counts.iter().map(|(state, count)| format!("{count} {state}")).collect();
    let open = match counts.join(", ") {
        none if none.is_empty() => "none.".into(),
        counts => format!("{counts}. `tackboard-mcp inbox` shows what waits for you."),
    };
    let _ = print(&format!("\nAgents started: {started}. Tasks done: {done}. Open: {open}"));
}
