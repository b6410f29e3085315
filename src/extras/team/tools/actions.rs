//! The tools that are one action on one task. Each only reads its arguments; `rules` has the rest.

use std::num::NonZeroU64;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    call::{Call, Recipe, StepError},
    error::Failure,
    extras::{
        team::{
            events::EventId,
            executor::perform,
            notes,
            rules::{Action, Amendment, Edit, Landing},
        },
        toolsets::{plan::or_cleared, tasks::Status},
    },
    tack::Document,
    tools::{
        BuiltInRole::{Planner, Reviewer, Worker},
        Effect::{IdempotentWrite, Overwrite},
        ToolInfo,
        values::{FirstStatus, NotBlank, Priority, TaskId, task_id},
    },
};

/// Report on the task that you hold, and offer it for review. Safe to repeat.
#[derive(Deserialize, JsonSchema)]
pub struct HandIn {
    task_id: TaskId,
    /// What changed, and the evidence. Up to 2,040 bytes
    report: NotBlank,
    /// Where the work is: commit:HASH
    refs: Vec<String>,
}

impl Recipe for HandIn {
    const INFO: ToolInfo = ToolInfo::write("hand_in", "Hand work in", IdempotentWrite)
        .for_roles(&[Worker])
        .asks_for("review");

    fn task(&self) -> Option<&str> {
        Some(&self.task_id.0)
    }

    async fn run(self, call: Call<'_>) -> Result<Document, StepError> {
        // A report that ends in lines of refs reads back the same as one that was given them.
        let (report, mut refs) = notes::split_refs(&self.report.0);
        for given in &self.refs {
            let clean = match given.split_once(':').map(|(kind, value)| (kind.trim(), value.trim()))
            {
                Some(("task", id)) => format!("task:{}", task_id(id).unwrap_or(id.into())),
                Some((kind, value)) => format!("{}:{value}", kind.to_lowercase()),
                None => String::new(),
            };
            if !notes::is_ref(&clean) {
                let problem = "must each be commit:, url:, path: or task: and a value, on one line";
                return Err(Failure::argument("refs", problem).into());
            }
            if !refs.contains(&clean) {
                refs.push(clean);
            }
        }
        perform(&call, &self.task_id.0, Action::HandIn { report, refs: &refs }).await
    }
}

/// Set a task aside until a person answers. It then comes back to you, with the answer.
#[derive(Deserialize, JsonSchema)]
pub struct Ask {
    task_id: TaskId,
    /// With the options you see. Up to 2,038 bytes
    question: NotBlank,
}

impl Recipe for Ask {
    const INFO: ToolInfo = ToolInfo::write("ask", "Ask a person", IdempotentWrite)
        .for_roles(&[Worker, Reviewer, Planner]);

    fn task(&self) -> Option<&str> {
        Some(&self.task_id.0)
    }

    async fn run(self, call: Call<'_>) -> Result<Document, StepError> {
        perform(&call, &self.task_id.0, Action::Ask { question: &self.question.0 }).await
    }
}

/// Decide on another's work in review. pass leaves it for a person; changes returns it to its author.
/// Safe to repeat.
#[derive(Deserialize, JsonSchema)]
pub struct Verdict {
    task_id: TaskId,
    #[schemars(extend("enum" = ["pass", "changes"]))]
    verdict: String,
    /// What you checked, or what must change. Up to 2,030 bytes
    reason: NotBlank,
    /// As in approve
    seen: Option<NonZeroU64>,
}

impl Recipe for Verdict {
    const INFO: ToolInfo = ToolInfo::write("verdict", "Give a verdict", IdempotentWrite)
        .replaces("reject")
        .for_roles(&[Reviewer]);

    fn task(&self) -> Option<&str> {
        Some(&self.task_id.0)
    }

    async fn run(self, call: Call<'_>) -> Result<Document, StepError> {
        let pass = match self.verdict.as_str() {
            "pass" => true,
            "changes" => false,
            _ => return Err(Failure::argument("verdict", "must be pass or changes").into()),
        };
        let seen = self.seen.map(Into::into);
        perform(&call, &self.task_id.0, Action::Verdict { pass, reason: &self.reason.0, seen })
            .await
    }
}

/// Give the person's answer to a task's question. The task goes back to whoever asked.
#[derive(Deserialize, JsonSchema)]
pub struct Answer {
    task_id: TaskId,
    text: NotBlank,
    /// seen, in inbox: refuse if a question or a note is newer
    seen: Option<NonZeroU64>,
}

impl Recipe for Answer {
    const INFO: ToolInfo = ToolInfo::write("answer", "Answer a question", IdempotentWrite);

    fn task(&self) -> Option<&str> {
        Some(&self.task_id.0)
    }

    async fn run(self, call: Call<'_>) -> Result<Document, StepError> {
        let seen = self.seen.map(Into::into);
        perform(&call, &self.task_id.0, Action::Answer { text: &self.text.0, seen }).await
    }
}

/// Make a task done on the person's word, unless anything has happened to it since they read it. One
/// labelled needs-landing is done only once it has landed.
#[derive(Deserialize, JsonSchema)]
pub struct Approve {
    task_id: TaskId,
    /// The id of the newest event that they saw: seen, in inbox
    seen: u64,
    /// To record with the approval
    note: Option<NotBlank>,
}

impl Recipe for Approve {
    const INFO: ToolInfo =
        ToolInfo::write("approve", "Approve work", IdempotentWrite).asks_for("done");

    fn task(&self) -> Option<&str> {
        Some(&self.task_id.0)
    }

    async fn run(self, call: Call<'_>) -> Result<Document, StepError> {
        let note = self.note.as_ref().map(|note| note.0.as_str());
        perform(&call, &self.task_id.0, Action::Approve { note, seen: EventId(self.seen) }).await
    }
}

/// Change, move or cancel any open task on the person's word, or send its holder a message. A holder
/// keeps it unless it is moved, and is told before it can hand in. status=ready accepts a
/// filed task, or reopens a closed one.
#[derive(Deserialize, JsonSchema)]
pub struct Amend {
    task_id: TaskId,
    /// For whoever works on it. Up to 2,037 bytes
    message: Option<NotBlank>,
    title: Option<String>,
    /// In full
    description: Option<String>,
    clear_description: bool,
    priority: Option<Priority>,
    status: Option<FirstStatus>,
    /// Refuse if anything is newer than this event
    seen: Option<NonZeroU64>,
}

impl Recipe for Amend {
    const INFO: ToolInfo = ToolInfo::write("amend", "Amend a task", Overwrite);

    fn task(&self) -> Option<&str> {
        Some(&self.task_id.0)
    }

    async fn run(self, call: Call<'_>) -> Result<Document, StepError> {
        let edit = Edit {
            title: self.title,
            description: or_cleared("description", self.description, self.clear_description)?.pop(),
            priority: self.priority.map(|priority| priority.0),
        };
        let message = self.message.as_ref().map(|message| message.0.as_str());
        let status = match self.status.as_ref().map(|status| status.0.as_str()) {
            None => None,
            Some("ready") => Some(Status::Ready),
            Some("backlog") => Some(Status::Backlog),
            Some("cancelled") => Some(Status::Cancelled),
            Some(_) => {
                return Err(
                    Failure::argument("status", "must be ready, backlog or cancelled").into()
                );
            }
        };
        let amendment = Amendment { message, edit, status };
        let seen = self.seen.map(Into::into);
        perform(&call, &self.task_id.0, Action::Amend { amendment, seen }).await
    }
}

/// Let any agent take a stale task: end its claim, its assignment, and its dependencies on cancelled
/// tasks. Also removes the label check-landing.
#[derive(Deserialize, JsonSchema)]
pub struct Free {
    task_id: TaskId,
    /// Refuse if anything is newer than this event
    seen: Option<NonZeroU64>,
}

impl Recipe for Free {
    const INFO: ToolInfo = ToolInfo::write("free", "Free a stale task", IdempotentWrite);

    fn task(&self) -> Option<&str> {
        Some(&self.task_id.0)
    }

    async fn run(self, call: Call<'_>) -> Result<Document, StepError> {
        perform(&call, &self.task_id.0, Action::Free { seen: self.seen.map(Into::into) }).await
    }
}

/// For whoever lands passed or approved work: record how that went. landed makes the task done,
/// failed returns it to its author, and waiting shows the text in inbox. It runs no git.
#[derive(Deserialize, JsonSchema)]
pub struct RecordLanding {
    task_id: TaskId,
    #[schemars(extend("enum" = ["landed", "failed", "waiting"]))]
    outcome: String,
    /// Cut to fit one note
    text: NotBlank,
    /// Refuse if the work was handed in after this event
    seen: Option<NonZeroU64>,
}

impl Recipe for RecordLanding {
    const INFO: ToolInfo = ToolInfo::write("record_landing", "Record a landing", IdempotentWrite);

    fn task(&self) -> Option<&str> {
        Some(&self.task_id.0)
    }

    async fn run(self, call: Call<'_>) -> Result<Document, StepError> {
        let text = &self.text.0;
        let outcome = match self.outcome.as_str() {
            "landed" => Landing::Landed(text),
            "failed" => Landing::Failed(text),
            "waiting" => Landing::Waiting(text),
            _ => {
                return Err(
                    Failure::argument("outcome", "must be landed, failed or waiting").into()
                );
            }
        };
        let seen = self.seen.map(Into::into);
        perform(&call, &self.task_id.0, Action::Land { outcome, seen }).await
    }
}
