//! The two kinds of agent, and the names under which a run writes on the board.

use crate::extras::team::{Standing, State};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Worker,
    Reviewer,
}

impl Role {
    pub const BOTH: [Self; 2] = [Self::Worker, Self::Reviewer];

    /// As `--role` spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Worker => "worker",
            Self::Reviewer => "reviewer",
        }
    }

    pub fn needed_by(state: &State) -> Option<Self> {
        match state.standing() {
            Standing::Ready { .. } | Standing::SentBack { .. } | Standing::Held { .. } => {
                Some(Self::Worker)
            }
            Standing::InReview { .. } => Some(Self::Reviewer),
            _ => None,
        }
    }
}

/// An agent's name, such as `night-worker-2`, taken apart.
pub struct AgentName<'a> {
    /// The name of its run.
    pub run: &'a str,
    pub role: Role,
}

impl<'a> AgentName<'a> {
    pub fn read(name: &'a str) -> Option<Self> {
        let (stem, number) = name.rsplit_once('-')?;
        let (run, role) = stem.rsplit_once('-')?;
        let role = Role::BOTH.into_iter().find(|known| known.name() == role)?;
        number.parse::<u8>().is_ok().then_some(Self { run, role })
    }
}

pub fn agent(run: &str, role: Role, number: usize) -> String {
    format!("{run}-{}-{number}", role.name())
}

/// Whoever checks and lands. The team trusts the record of a check only from such a name.
pub fn lander(run: &str) -> String {
    format!("{run}-lander")
}
