//! Prompts and instructions are lists of named steps. A step has several wordings, and a caller
//! gets the first one whose tools it has. If there is none, the step is left out.

use crate::extra::Extra;

pub struct Wording {
    step: &'static str,
    needs: &'static [&'static str],
    status: Option<&'static str>,
    text: &'static str,
}

/// Steps that replace those of the named prompt, for a caller who has every tool in `needs`.
pub struct PromptVariant {
    pub prompt: &'static str,
    pub needs: &'static [&'static str],
    pub steps: &'static [&'static str],
}

/// Whether the caller has a tool, and may ask it for a status.
pub(super) type CanUse<'a> = &'a dyn Fn(&str, Option<&str>) -> bool;

impl Wording {
    /// `text` is the wording of `step` for a caller who has every tool in `needs`.
    pub const fn new(
        step: &'static str,
        needs: &'static [&'static str],
        text: &'static str,
    ) -> Self {
        Self { step, needs, status: None, text }
    }

    /// The caller must also be allowed to set this status with the `status` tool.
    pub const fn setting(self, status: &'static str) -> Self {
        Self { status: Some(status), ..self }
    }

    fn is_usable(&self, can_use: CanUse) -> bool {
        self.needs.iter().all(|tool| can_use(tool, None))
            && self.status.is_none_or(|status| can_use("status", Some(status)))
    }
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
        |step: &&str| all().find(|wording| wording.step == *step && wording.is_usable(can_use));
    steps.iter().filter_map(best).map(|wording| wording.text).collect()
}
