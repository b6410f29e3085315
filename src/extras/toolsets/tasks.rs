//! The parts of tack's task documents that recipes read.

use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;

use crate::{
    call::{Call, StepError},
    tack::Command,
};

/// This list is not sent to the client, so it may be larger than a reply: 10,000 tasks are about 10 MiB.
pub const MAX_LIST_BYTES: usize = 64 << 20;

#[derive(Deserialize)]
pub struct Listing {
    pub tasks: Vec<Task>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Task {
    pub id: String,
    pub title: String,
    pub description: String,
    pub status: String,
    pub priority: String,
    pub assignee: Option<String>,
    pub labels: Vec<String>,
    pub depends_on: Vec<String>,
    pub dependency_ready: bool,
    pub eligible: bool,
    pub reviewable: bool,
    pub blocked_reason: Option<String>,
    pub claimed_by: Option<String>,
    pub claimed_at: Option<String>,
    /// From tack 0.5.
    pub claim_stale: Option<bool>,
    pub created_at: String,
    pub updated_at: String,
    pub version: i64,
}

impl Task {
    pub fn is_open(&self) -> bool {
        !["done", "cancelled"].contains(&self.status.as_str())
    }

    pub fn is_held_by(&self, actor: &str) -> bool {
        self.claimed_by.as_deref() == Some(actor)
    }

    /// True whenever tack's own label filter would match, and in a few more cases.
    pub fn may_have_label(&self, label: Option<&str>) -> bool {
        label.is_none_or(|label| self.labels.iter().any(|own| fold(own) == fold(label.trim())))
    }
}

pub async fn list(call: &Call<'_>, command: Command) -> Result<Vec<Task>, StepError> {
    Ok(call.step(command.output_limit(MAX_LIST_BYTES)).await?.parse::<Listing>()?.tasks)
}

/// Normalises case and Unicode composition, for comparing. Turkish's four letters i become one.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let folded: String = caseless::Caseless::default_case_fold(text.nfkd()).nfkc().collect();
    folded.replace("i\u{307}", "i").replace('ı', "i")
}
