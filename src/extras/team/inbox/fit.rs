//! Keeping the default reply small.

use std::mem::take;

use super::reply::Reply;
use crate::extras::team::{DEFAULT_REPLY_BYTES, clip, replies::compact};

const TEXT_BYTES: [usize; 4] = [800, 400, 200, 100];
/// Room for the sentence that says what is left out.
const LEFT_OUT_BYTES: usize = 100;

/// True if it had to be shortened. The lists that `since` adds do not count, and stay whole.
pub fn shorten(inbox: &mut Reply) -> bool {
    let activity = (take(&mut inbox.changed), take(&mut inbox.working));
    let is_too_long = !fits(inbox);
    if is_too_long {
        cut_until_it_fits(inbox);
    }
    (inbox.changed, inbox.working) = activity;
    is_too_long
}

/// Cuts texts, then the runs' lists, and then drops rows.
fn cut_until_it_fits(inbox: &mut Reply) {
    for bytes in TEXT_BYTES {
        cut_texts(inbox, bytes);
        if fits(inbox) {
            return;
        }
    }
    for run in &mut inbox.runs {
        run.drop_lists();
    }
    while !fits(inbox) && drop_a_row(inbox) {}
}

fn fits(inbox: &Reply) -> bool {
    compact(inbox).to_string().len() + LEFT_OUT_BYTES <= DEFAULT_REPLY_BYTES
}

fn cut_texts(inbox: &mut Reply, bytes: usize) {
    let cut = |text: &mut String, was_cut: &mut bool| {
        *was_cut |= text.len() > bytes;
        *text = clip(text, bytes);
    };
    for row in inbox.sections.values_mut().flatten() {
        for text in [&mut row.task.title].into_iter().chain(row.quote.text()).chain(&mut row.notes)
        {
            cut(text, &mut row.cut);
        }
    }
    for run in &mut inbox.runs {
        for problem in &mut run.problems {
            for text in [&mut problem.why].into_iter().chain(&mut problem.last_line) {
                cut(text, &mut run.cut);
            }
        }
    }
}

/// The last of the longest list. False if no row is left.
fn drop_a_row(inbox: &mut Reply) -> bool {
    match inbox.sections.values_mut().max_by_key(|rows| rows.len()) {
        Some(rows) if rows.len() >= inbox.runs.len() => rows.pop().is_some(),
        _ => inbox.runs.pop().is_some(),
    }
}
