//! Keeping the default reply small.

use serde_json::Value;

use super::SECTIONS;
use crate::extras::team::{DEFAULT_REPLY_BYTES, clip};

const TEXTS: [&str; 7] = ["question", "verdict", "report", "notes", "title", "description", "why"];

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
            .map(|(_, name, _)| *name)
            .max_by_key(|name| rows(inbox, name))
            .unwrap_or_default();
        let Some(bytes) = sizes.next() else {
            if inbox.get_mut(fullest).and_then(Value::as_array_mut).and_then(Vec::pop).is_none() {
                break;
            }
            continue;
        };
        for (_, name, _) in SECTIONS {
            let rows = inbox.get_mut(name).and_then(Value::as_array_mut).into_iter().flatten();
            for row in rows {
                for key in TEXTS {
                    if let Some(text) = row[key].as_str().filter(|text| text.len() > bytes) {
                        (row[key], row["cut"]) = (clip(text, bytes).into(), true.into());
                    }
                }
            }
        }
    }
    !did_fit
}
