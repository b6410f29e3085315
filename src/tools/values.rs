//! The types of arguments. A schema's choices are a hint to the model: tack validates the value.

use std::{fmt, num::NonZeroI64};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const STATUSES: &[&str] = &["backlog", "ready", "in_progress", "review", "done", "cancelled"];
pub const PRIORITIES: &[&str] = &["low", "normal", "high", "urgent"];

/// How `lenient` treats a value. It is the schema's `format`, which clients do not see.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Format {
    TaskId,
    Status,
    /// Letters, digits, `.`, `_` and `-`.
    Name,
    /// Text that tack would read as "no value" if it were only white space.
    NotBlank,
    /// Seconds, up to `--max-wait`.
    Wait,
}

/// A number for which 0 means absent, because models send 0 for a number that they do not need.
pub type Count = Option<NonZeroI64>;

macro_rules! text {
    ($($name:ident $keywords:tt;)*) => {$(
        #[derive(Clone, Deserialize, Serialize, JsonSchema)]
        #[schemars(extend $keywords)]
        pub struct $name(pub String);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

text! {
    TaskId("format" = Format::TaskId, "description" = "T-000001");
    Status("format" = Format::Status, "enum" = STATUSES);
    FirstStatus("format" = Format::Status, "enum" = ["backlog", "ready", "cancelled"]);
    Priority("enum" = PRIORITIES);
    StageName("enum" = ["work", "review"]);
    Sort("enum" = ["priority", "status", "created_at", "updated_at", "id", "title"]);
    Name("format" = Format::Name);
    NotBlank("format" = Format::NotBlank);
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[schemars(extend("format" = Format::Wait))]
pub struct Wait(pub u64);

/// The id that `T-2`, `t2`, `#2` or `2` stands for.
pub fn task_id(typed: &str) -> Option<String> {
    let rest = typed.trim().trim_start_matches('#');
    let dashes = ['-', '_', ' ', '\u{2010}', '\u{2011}', '\u{2013}'];
    let digits = rest.strip_prefix(['T', 't']).map_or(rest, |rest| rest.trim_start_matches(dashes));
    let number: u32 = digits.parse().ok().filter(|_| !digits.starts_with('+'))?;
    (number < 10_000_000).then(|| format!("T-{number:06}"))
}

/// The choice that `In Progress`, `in-progress` or ` HIGH` stands for.
pub fn choice<'a>(typed: &str, choices: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let bare = |text: &str| {
        let is_gap = |c: char| c.is_whitespace() || c == '_' || c == '-';
        text.trim_end().replace(is_gap, "").to_ascii_lowercase().replace("canceled", "cancelled")
    };
    choices.into_iter().find(|choice| !typed.starts_with('-') && bare(choice) == bare(typed))
}

/// Whether tack would read it as empty: it has only characters that Python's `strip` removes.
pub fn is_blank(text: &str) -> bool {
    text.chars().all(|c| c.is_whitespace() || ('\x1c'..='\x1f').contains(&c))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_as_people_type_them() {
        for typed in ["T-000002", "T-2", "t-02", "T2", "#2", "#T-2", " 2\n", "T\u{2011}000002"] {
            assert_eq!(task_id(typed).as_deref(), Some("T-000002"), "{typed}");
        }
        for other in ["", "T-", "-2", "+2", "2.0", "TASK-2", "T-2,T-3", "4111111111"] {
            assert_eq!(task_id(other), None, "{other}");
        }
    }

    #[test]
    fn choices_as_people_type_them() {
        let status = |typed| choice(typed, STATUSES.iter().copied());
        for typed in ["In Progress", "in-progress", "INPROGRESS", " in\u{a0}progress\n"] {
            assert_eq!(status(typed), Some("in_progress"));
        }
        assert_eq!(
            [status("Canceled"), status("--done"), status("todo")],
            [Some("cancelled"), None, None]
        );
    }
}
