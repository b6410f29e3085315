//! `task_diff`: the code that a person is asked to approve, as `run` stored it. It runs no git.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    call::{Call, Recipe, StepError},
    error::Failure,
    extras::team::{
        diff::Diff, executor::read_state, history::Entry, notes::Kind, plain, runs, state::State,
        without_nulls,
    },
    tack::Document,
    tools::{ToolInfo, values::TaskId},
};

const PAGE_FILES: usize = 200;
const PAGE_BYTES: usize = 50_000;

/// List the files that a task's commit changes, or read one file's diff.
#[derive(Deserialize, JsonSchema)]
pub struct TaskDiff {
    task_id: TaskId,
    /// One of its files
    path: Option<String>,
    /// For more: next, in the last reply
    offset: Option<usize>,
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
        let offset = self.offset.unwrap_or(0);
        let reply = match self.path {
            Some(path) => one_file(diff, &path, offset)?,
            None => overview(&state, diff, offset),
        };
        Ok(Document::own(without_nulls(reply)))
    }
}

/// Only for the commit that `run` checked. A report could name any other.
async fn stored_diff(call: &Call<'_>, state: &State) -> Option<Diff> {
    let checked = state.checked()?;
    Diff::open(&runs::folder_of(call).await?, &state.task.id, checked)
}

fn one_file(diff: Option<Diff>, path: &str, offset: usize) -> Result<Value, Failure> {
    let not_stored = || Failure::argument("path", "cannot be read: no diff of it is stored");
    let diff = diff.ok_or_else(not_stored)?;
    let Some(index) = diff.files.iter().position(|listed| listed.file.path == path) else {
        return Err(Failure::argument("path", "is not among the `files` of this task's diff"));
    };
    let cut = diff.files[index].cut;
    let text = diff.into_text(index).ok_or_else(not_stored)?;
    let Some(rest) = text.get(offset..) else {
        return Err(Failure::argument("offset", "must be the `next` of an earlier reply"));
    };
    let page = first_page(rest);
    Ok(json!({
        "document": "task_diff",
        "path": path,
        "text": page,
        "next": (page.len() < rest.len()).then_some(offset + page.len()),
        "cut": cut.then_some(true),
    }))
}

/// It ends with a whole line, unless its first line is longer than a page.
fn first_page(text: &str) -> &str {
    if text.len() <= PAGE_BYTES {
        return text;
    }
    let most = &text[..text.floor_char_boundary(PAGE_BYTES)];
    most.rfind('\n').map_or(most, |end| &most[..=end])
}

fn overview(state: &State, diff: Option<Diff>, offset: usize) -> Value {
    let mut files = diff.map(|diff| diff.files).unwrap_or_default();
    files.sort_by_key(|listed| listed.file.rank());
    let end = offset.saturating_add(PAGE_FILES);
    json!({
        "document": "task_diff",
        "commit": commit_of(state),
        "base": state.checked().map(|checked| &checked.base),
        "command": git_command(state),
        "files": files.iter().take(end).skip(offset).collect::<Vec<_>>(),
        "next": (end < files.len()).then_some(end),
        "cut": files.iter().any(|listed| listed.cut).then_some(true),
    })
}

/// The commit that was checked, or else the last that the report names.
fn commit_of(state: &State) -> Option<&str> {
    match state.checked() {
        Some(checked) => Some(checked.commit.as_str()).filter(|commit| is_hash(commit)),
        None => commit_named_by(state.report()?),
    }
}

fn commit_named_by(note: &Entry) -> Option<&str> {
    note.refs.iter().filter_map(|one| one.strip_prefix("commit:")).rfind(|text| is_hash(text))
}

/// Nothing else counts as a commit, since it goes into a command that a person will run.
fn is_hash(text: &str) -> bool {
    (4..=64).contains(&text.len()) && text.chars().all(|c| c.is_ascii_hexdigit())
}

/// The command that shows the whole change.
fn git_command(state: &State) -> Option<String> {
    let is_landing = |note: &&Entry| note.is(Kind::Landed) && state.history.is_lander(&note.by);
    if let Some(landing) = state.history.after(state.last_offer()).rfind(is_landing) {
        return Some(format!("git show {}", commit_named_by(landing)?));
    }
    // git would read a leading dash as an option, and a terminal would not show the rest as it is.
    let is_a_branch = |name: &&str| {
        !name.starts_with('-') && !name.contains(char::is_whitespace) && plain(name) == *name
    };
    let base = state.checked().map(|checked| checked.base.as_str());
    let range = format!("{}...{}", base.filter(is_a_branch).unwrap_or("HEAD"), commit_of(state)?);
    Some(shell_words::join(["git", "diff", &range]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_ends_at_a_line_or_else_at_a_character() {
        let lines = "+a line\n".repeat(PAGE_BYTES);
        assert_eq!(first_page(&lines[1..]).len(), PAGE_BYTES - 1);
        let one_line = format!("+{}", "é".repeat(PAGE_BYTES));
        assert_eq!(first_page(&one_line).len(), PAGE_BYTES - 1);
        assert_eq!(first_page("+no end"), "+no end");
    }
}
