//! `task_diff`: the code that a person is asked to approve, as `run` stored it. It runs no git.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    call::{Call, Recipe, StepError},
    error::Failure,
    extras::team::{
        diff::{Diff, FileDiff},
        executor::read_state,
        plain, runs,
        state::State,
        without_nulls,
    },
    tack::Document,
    tools::{ToolInfo, values::TaskId},
};

/// List the files that a task's commit changes, or read one file's diff.
#[derive(Deserialize, JsonSchema)]
pub struct TaskDiff {
    task_id: TaskId,
    /// One of its files
    path: Option<String>,
}

impl Recipe for TaskDiff {
    /// Only for those who approve, since the others may have no right to read the code.
    const INFO: ToolInfo = ToolInfo::read("task_diff", "Read a task's diff").for_roles(&[]);

    fn task(&self) -> Option<&str> {
        Some(&self.task_id.0)
    }

    async fn run(self, call: Call<'_>) -> Result<Document, StepError> {
        let state = read_state(&call, &self.task_id.0).await?;
        let diff = stored_diff(&call, &state).await;
        let reply = match self.path {
            Some(path) => one_file(diff, &path)?,
            None => overview(&state, diff),
        };
        Ok(Document::own(reply))
    }
}

/// Only for the commit that `run` checked. A report could name any other.
async fn stored_diff(call: &Call<'_>, state: &State) -> Option<Diff> {
    let commit = &state.checked()?.commit;
    runs::folder_of(call).await?.diff(&state.task.id, commit)
}

fn one_file(diff: Option<Diff>, path: &str) -> Result<Value, Failure> {
    let Some(diff) = diff else {
        return Err(Failure::argument("path", "cannot be read: no diff of this task is stored"));
    };
    let Some(FileDiff { text, cut, .. }) = diff.files.iter().find(|file| file.path == path) else {
        return Err(Failure::argument("path", "is not among the `files` of this task's diff"));
    };
    Ok(without_nulls(json!({
        "document": "task_diff", "path": path, "text": text, "cut": cut.then_some(true),
    })))
}

fn overview(state: &State, diff: Option<Diff>) -> Value {
    let commit = commit_of(state);
    let base = state.checked().map(|checked| checked.base.as_str());
    let mut reply = without_nulls(json!({
        "document": "task_diff",
        "commit": commit,
        "base": base,
        "command": commit.map(|commit| git_command(base, commit)),
    }));
    if let Some(Diff { files, cut, .. }) = diff {
        let line = |file: &FileDiff| json!({"path": file.path, "bytes": file.text.len()});
        reply["files"] = files.iter().map(line).collect();
        if cut || files.iter().any(|file| file.cut) {
            reply["cut"] = true.into();
        }
    }
    reply
}

/// The commit that was checked, or else the last that the report names. Only a hash counts, since
/// it goes into a command that a person will run.
fn commit_of(state: &State) -> Option<&str> {
    let is_hash =
        |text: &&str| (4..=64).contains(&text.len()) && text.chars().all(|c| c.is_ascii_hexdigit());
    if let Some(checked) = state.checked() {
        return Some(checked.commit.as_str()).filter(is_hash);
    }
    let refs = state.report()?.refs.iter();
    refs.filter_map(|one| one.strip_prefix("commit:")).rfind(is_hash)
}

fn git_command(base: Option<&str>, commit: &str) -> String {
    // git would read a leading dash as an option, and a terminal would not show the rest as it is.
    let is_a_branch = |name: &&str| {
        !name.starts_with('-') && !name.contains(char::is_whitespace) && plain(name) == *name
    };
    let base = base.filter(is_a_branch).unwrap_or("HEAD");
    shell_words::join(["git", "diff", &format!("{base}...{commit}")])
}
