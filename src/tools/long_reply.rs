//! Advice for a list that is so long that the client may show the model only a part of it.

use serde::Deserialize;
use serde_json::Value;

use crate::tack::Document;

/// The smallest of the sizes at which common clients cut a reply, less a margin.
const UNCUT_BYTES: usize = 10_000;
/// Room for what a document holds besides its rows, and for rows that grow before the next call.
const SPARE_BYTES: usize = 1_000;

#[derive(Deserialize)]
struct Rows {
    #[serde(alias = "items")]
    tasks: Vec<Value>,
}

pub fn may_be_cut(document: &Document) -> Option<String> {
    if document.text.len() <= UNCUT_BYTES {
        return None;
    }
    let ask_for_less = match rows_that_fit(document) {
        0 => "Call again with a filter, or without `full`; `show` reads one task".into(),
        rows => format!("Call again with a filter or `limit` {rows}"),
    };
    Some(format!(
        "This reply is {} KB, and your client may have cut it. Do not rely on what seems to be \
         missing. {ask_for_less}; `board_brief` counts the whole board.",
        document.text.len() / 1000
    ))
}

/// Rows differ in length, and a `limit` keeps the first ones, so those are measured.
fn rows_that_fit(document: &Document) -> usize {
    let rows = document.parse::<Rows>().map(|rows| rows.tasks).unwrap_or_default();
    let mut bytes = SPARE_BYTES;
    let fits = |row: &&Value| {
        let text = row.to_string();
        // tack prints a space after each `,` and `:`.
        bytes += text.len() + text.matches([',', ':']).count() + ", ".len();
        bytes <= UNCUT_BYTES
    };
    rows.iter().take_while(fits).count()
}
