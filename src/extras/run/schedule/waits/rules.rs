//! The one rule for waiting. Each cause says what it holds up, how often it is tried before it needs
//! a person, and what ends it early. Every delay doubles.

use std::time::Duration;

/// A usage limit that has ended is noticed within this time.
const LONGEST_DELAY: Duration = Duration::from_mins(15);
/// Many obstacles last only a moment, such as an editor's lock on the index.
const FIRST_SHORT_DELAY: Duration = Duration::from_millis(500);
pub const MAX_TRIES: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    /// The task's agent has left it where it was.
    Stall,
    /// Any other reason for which a job cannot go on, such as the person's changes in its way.
    Obstacle,
    CannotSign,
    /// The check fails on the base alone.
    RedBase,
    /// A set-up or a check finds its port taken. Its job sits this out, and keeps its copy.
    AddressInUse,
    UsageLimit,
    /// Agents keep failing, and their client does not say why.
    FailingAgents,
    LostLogin,
    RefusedCommands,
    FullDisk,
    /// No copy of the base can be made and set up.
    SetUp,
}

/// What does not start while a wait lasts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Holds {
    ItsAgent,
    ItsJobs,
    AllAgents,
    /// All agents, checks and landings.
    AllWork,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    /// An agent has moved its task on.
    AgentSucceeded,
    /// An agent, a check or a landing has ended with no obstacle.
    WorkEnded,
    /// A clean-up or a question has.
    ChoreEnded,
    /// A copy has been made and set up.
    CopyWorks,
    Landed,
    BaseMoved,
}

/// What an event does to a wait.
#[derive(Clone, Copy)]
pub enum Effect {
    Ends,
    /// It holds up nothing more, but keeps its count. A disk may have room for a copy and none for
    /// its check, and then the delay must go on growing.
    Lifts,
    TriesNow,
}

pub struct Rule {
    pub holds: Holds,
    /// After so many failures it needs a person, and `--until-idle` no longer waits for it.
    pub max_tries: Option<u32>,
    pub events: &'static [(Event, Effect)],
}

impl Cause {
    pub fn rule(self) -> Rule {
        use self::{Effect::*, Event::*, Holds::*};

        let (holds, max_tries, events): (_, _, &[_]) = match self {
            Self::Stall => (ItsAgent, Some(MAX_TRIES), &[(AgentSucceeded, Ends)]),
            Self::Obstacle => (ItsJobs, Some(MAX_TRIES), &[(WorkEnded, Ends), (ChoreEnded, Ends)]),
            Self::CannotSign => (ItsJobs, Some(MAX_TRIES), &[(WorkEnded, Ends)]),
            // It is also tried now and then, since what the base lacked may not be in git.
            Self::RedBase => (ItsJobs, Some(1), &[(BaseMoved, TriesNow)]),
            Self::AddressInUse => (ItsJobs, Some(6), &[]),
            Self::UsageLimit | Self::FailingAgents => (AllAgents, None, &[(AgentSucceeded, Ends)]),
            Self::LostLogin | Self::RefusedCommands => {
                (AllAgents, Some(MAX_TRIES), &[(AgentSucceeded, Ends)])
            }
            Self::FullDisk | Self::SetUp => (
                AllWork,
                Some(MAX_TRIES),
                &[
                    (AgentSucceeded, Ends),
                    (Landed, Ends),
                    (CopyWorks, Lifts),
                    (BaseMoved, TriesNow),
                ],
            ),
        };
        Rule { holds, max_tries, events }
    }

    /// How long to wait after that many failures. `retry_after` is the flag.
    pub fn delay(self, tries: u32, retry_after: Duration) -> Duration {
        let (first, longest) = match self {
            // A person who clears these expects to see the work go on.
            Self::Obstacle | Self::CannotSign => {
                (FIRST_SHORT_DELAY, retry_after.max(FIRST_SHORT_DELAY * 4))
            }
            _ => (retry_after, retry_after.max(LONGEST_DELAY)),
        };
        first.saturating_mul(2u32.saturating_pow(tries.saturating_sub(1))).min(longest)
    }

    pub fn is_out_of_tries(self, tries: u32) -> bool {
        self.rule().max_tries.is_some_and(|max| tries >= max)
    }

    /// What the person is told, unless more is known.
    pub fn words(self) -> &'static str {
        match self {
            Self::Stall => "its agent has not moved it",
            Self::Obstacle => "something is in its way",
            Self::CannotSign => "git cannot sign its commit",
            Self::RedBase => "the check fails on the base alone",
            Self::AddressInUse => "an address that it needs is in use",
            Self::UsageLimit => "the client reports a usage limit",
            Self::FailingAgents => {
                "agents keep failing, so the client may have reached a usage limit or lost its login"
            }
            Self::LostLogin => "the client is not logged in",
            Self::RefusedCommands => {
                "the client refuses its agents' commands or edits. Allow them with its own flags, \
                 after `--`"
            }
            Self::FullDisk => "the disk is full",
            Self::SetUp => "the set-up fails on the base alone",
        }
    }
}

impl Holds {
    pub fn is_whole_run(self) -> bool {
        matches!(self, Self::AllAgents | Self::AllWork)
    }
}
