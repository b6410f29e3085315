//! Prompts and instructions are lists of named steps. A step has several wordings, and a caller
//! gets the first one whose tools it has. If there is none, the step is left out.

use crate::call::{Extra, Wording};

/// Whether the caller has a tool, and may ask it for a status.
pub(super) type CanUse<'a> = &'a dyn Fn(&str, Option<&str>) -> bool;

fn is_usable(wording: &Wording, can_use: CanUse) -> bool {
    wording.needs.iter().all(|tool| can_use(tool, None))
        && wording.status.is_none_or(|status| can_use("status", Some(status)))
}

/// The text of each step. The extras' wordings are tried first, since their tools do more.
pub(super) fn texts(
    steps: &[&str],
    core: &'static [Wording],
    extras: &'static [Extra],
    can_use: CanUse,
) -> Vec<&'static str> {
    let all = || extras.iter().rev().flat_map(|extra| extra.wordings).chain(core);
    let best =
        |step: &&str| all().find(|wording| wording.step == *step && is_usable(wording, can_use));
    steps.iter().filter_map(best).map(|wording| wording.text).collect()
}
