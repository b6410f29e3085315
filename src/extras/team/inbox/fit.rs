//! Keeping the default reply small.

use serde_json::Value;

use super::{RUNS, SECTIONS, row_count};
use crate::extras::team::{DEFAULT_REPLY_BYTES, clip};

/// The keys of a row, or of a run's problem, whose texts may be cut.
const TEXTS: [&str; 8] =
    ["question", "verdict", "report", "notes", "title", "description", "why", "last_line"];
const TEXT_BYTES: [usize; 4] = [800, 400, 200, 100];
/// Room for the sentence that says what is left out.
const LEFT_OUT_BYTES: usize = 100;

/// Cuts texts, then drops the runs' agents, and then rows, until the reply fits. True if it had to.
pub fn shorten(inbox: &mut Value) -> bool {
    if fits(inbox) {
        return false;
    }
    for bytes in TEXT_BYTES {
        cut_texts(inbox, bytes);
        if fits(inbox) {
            return true;
        }
    }
    for run in items(inbox, RUNS) {
        if run.as_object_mut().and_then(|run| run.shift_remove("agents")).is_some() {
            run["cut"] = true.into();
        }
    }
    while !fits(inbox) && drop_a_row(inbox).is_some() {}
    true
}

fn fits(inbox: &Value) -> bool {
    inbox.to_string().len() + LEFT_OUT_BYTES <= DEFAULT_REPLY_BYTES
}

fn cut_texts(inbox: &mut Value, bytes: usize) {
    let cut = |object: &mut Value| {
        for key in TEXTS {
            if let Some(text) = object[key].as_str().filter(|text| text.len() > bytes) {
                object[key] = clip(text, bytes).into();
                object["cut"] = true.into();
            }
        }
    };
    for section in SECTIONS {
        items(inbox, section.key).for_each(cut);
    }
    for run in items(inbox, RUNS) {
        items(run, "problems").for_each(cut);
    }
}

/// The last of the longest list. `None` if no row is left.
fn drop_a_row(inbox: &mut Value) -> Option<Value> {
    let keys = [RUNS].into_iter().chain(SECTIONS.map(|section| section.key));
    let longest = keys.max_by_key(|key| row_count(inbox, key))?;
    inbox.get_mut(longest)?.as_array_mut()?.pop()
}

fn items<'a>(object: &'a mut Value, key: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    object.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten()
}
