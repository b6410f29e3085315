//! The `team` toolset: a day's hand-offs, kept in tack's own fields.
//!
//! No run is atomic. So each tool first writes its note, which records what is meant, and the steps
//! that follow are derived from the board. Whoever comes next can finish them, and none is doubled.

mod answer;
mod approve;
mod ask;
mod changes;
mod create_many;
mod desk;
mod free;
mod hand_in;
pub mod inbox;
mod notify;
mod remark;
mod story;
mod take;
mod verdict;

use crate::call::Tool;

/// What `inbox` and `changes` stay under, unless a `limit` asks for more.
const DEFAULT_REPLY_BYTES: usize = 3_900;

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::recipe::<take::Take>(),
        Tool::recipe::<hand_in::HandIn>(),
        Tool::recipe::<ask::Ask>(),
        Tool::recipe::<verdict::Verdict>(),
        Tool::recipe::<inbox::Inbox>(),
        Tool::recipe::<answer::Answer>(),
        Tool::recipe::<approve::Approve>(),
        Tool::recipe::<free::Free>(),
        Tool::recipe::<create_many::CreateMany>(),
        Tool::recipe::<changes::Changes>(),
    ]
}

/// Ends in `…` if it was cut.
fn clip(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.into();
    }
    format!("{}…", &text[..text.floor_char_boundary(bytes.saturating_sub('…'.len_utf8()))])
}
