//! Keeping the default reply small.

use serde_json::Value;

use super::SECTIONS;
use crate::extras::team::{DEFAULT_REPLY_BYTES, clip};

const TEXTS: [&str; 5] = ["question", "verdict", "report", "notes", "title"];

pub fn rows(inbox: &Value, section: &str) -> usize {
    inbox[section].as_array().map_or(0, Vec::len)
}

/// Cuts texts, and then rows, until the reply fits. True if it had to.
pub fn shorten(inbox: &mut Value) -> bool {
    let fits = |inbox: &Value| inbox.to_string().len() + 100 <= DEFAULT_REPLY_BYTES;
    let did_fit = fits(inbox);
    let mut sizes = [800, 400, 200, 100].into_iter();
    while !fits(inbox) {
        let fullest = SECTIONS
            .iter()
            .map(|(_, name)| *name)
            .max_by_key(|name| rows(inbox, name))
            .unwrap_or_default();
        let Some(bytes) = sizes.next() else {
            if inbox[fullest].as_array_mut().and_then(Vec::pop).is_none() {
                break;
            }
            continue;
        };
        for (_, name) in SECTIONS {
            let fields = inbox[name]
                .as_array_mut()
                .into_iter()
                .flatten()
                .filter_map(Value::as_object_mut)
                .flatten();
            for (_, text) in fields.filter(|(key, _)| TEXTS.contains(&key.as_str())) {
                *text = clip(text.as_str().unwrap_or_default(), bytes).into();
            }
        }
    }
    !did_fit
}
