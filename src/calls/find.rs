//! `find`: a compact, searchable view of tack's `list`.

use serde::{Deserialize, Serialize};
use serde_json::json;
use unicode_normalization::UnicodeNormalization;

use crate::{
    error::Failure,
    tack::{Command, Document},
    tools::Args,
};

const DEFAULT_LIMIT: usize = 25;
/// The list stays here, so it may be far larger than a reply: 10,000 tasks are about 10 MiB.
const MAX_LIST_BYTES: usize = 64 << 20;

#[derive(Deserialize)]
pub struct Listing {
    pub tasks: Vec<Row>,
}

#[derive(Deserialize, Serialize)]
pub struct Row {
    pub id: String,
    title: String,
    status: String,
    priority: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    claimed_by: Option<String>,
    #[serde(default, skip_serializing)]
    labels: Vec<String>,
    #[serde(default, skip_serializing)]
    description: String,
}

pub fn command(args: &Args) -> Command {
    let list = args.command().printing_up_to(MAX_LIST_BYTES);
    if args.text("text").is_some() { list.words("--full") } else { list }
}

pub fn view(args: &Args, list: Document) -> Result<Document, Failure> {
    if list.failed() {
        return Ok(list);
    }
    let mut tasks = list.parse::<Listing>()?.tasks;
    if let Some(words) = args.text("text").map(fold) {
        tasks.retain(|task| {
            let text =
                fold(&format!("{}\n{}\n{}", task.title, task.labels.join("\n"), task.description));
            words.split_whitespace().all(|word| text.contains(word))
        });
    }
    let offset = args.number("offset").unwrap_or(0);
    let limit = args.number("limit").unwrap_or(DEFAULT_LIMIT);
    let page: Vec<_> = tasks.iter().skip(offset).take(limit).collect();
    Ok(Document::own(
        json!({"document": "find", "total": tasks.len(), "offset": offset, "tasks": page}),
    ))
}

/// One spelling for all cases and encodings of a text. Turkish has four letters i, which fold to one.
fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let folded: String = caseless::Caseless::default_case_fold(text.nfkd()).nfkc().collect();
    folded.replace("i\u{307}", "i").replace('ı', "i")
}
