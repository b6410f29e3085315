//! `take`: the caller's work, with all that it needs to start.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::idle::idle;
use crate::{
    call::{Call, Recipe, StepError},
    error::Failure,
    extras::{
        team::{
            briefing::briefing,
            cache::{self, States},
            executor::{Executor, lock_caller, with_history},
            notes::{Block, Kind},
            rules::Action,
            state::State,
            summary::Viewer,
        },
        toolsets::{tasks, wait::wait},
    },
    tack::{Command, Document},
    tools::{
        BuiltInRole::{Reviewer, Worker},
        Effect, ToolInfo, typed,
        values::{StageName, Wait},
    },
};

/// Get the task that you hold, else one that came back to you, else the next. Safe to repeat. If task
/// is null, see idle.then.
#[derive(Deserialize, JsonSchema)]
pub struct Take {
    /// Default: your role's
    stage: Option<StageName>,
    /// Only new tasks with this label
    label: Option<String>,
    /// Seconds to wait for one
    wait_s: Option<Wait>,
    skip_notes: Option<usize>,
}

impl Recipe for Take {
    const INFO: ToolInfo = ToolInfo::write("take", "Take your work", Effect::IdempotentWrite)
        .for_roles(&[Worker, Reviewer])
        .waiting();

    async fn run(self, call: Call<'_>) -> Result<Document, StepError> {
        let skip_notes = self.skip_notes.unwrap_or(0);
        if let Some(id) = &call.request.caller.task {
            return take_only(&call, id, skip_notes).await;
        }
        let has = |tool| call.gateway.offers(&call.request.caller, tool, None);
        let only_reviews = has("verdict") && !has("hand_in");
        let is_review = match self.stage.as_ref().map(|stage| stage.0.as_str()) {
            None => only_reviews,
            Some("work") => false,
            Some("review") => true,
            Some(_) => return Err(Failure::argument("stage", "must be work or review").into()),
        };
        let finishing = if is_review { "verdict" } else { "hand_in" };
        if is_review != only_reviews && !has(finishing) && !has("release") {
            let problem =
                format!("would leave you stuck with a task, since you lack `{finishing}`");
            return Err(Failure::argument("stage", problem).into());
        }
        let taker = Taker {
            call: &call,
            me: call.actor.unwrap_or_default(),
            is_review,
            takes_work: !(is_review && only_reviews),
            takes_reviews: is_review || has("verdict"),
            label: self.label.as_deref(),
            skip_notes,
        };
        let seconds = self.wait_s.map_or(0, |wait| wait.0);
        wait(&call, seconds, None, |changed_at| taker.attempt(changed_at)).await
    }
}

/// For an agent of `run`, which is given its one task and claims none.
async fn take_only(call: &Call<'_>, id: &str, skip_notes: usize) -> Result<Document, StepError> {
    let (me, _lock) = lock_caller(call).await?;
    match resume(call, me, id).await? {
        Some(state) => reply_with(call, &state, true, skip_notes).await,
        None => Ok(reply_with_none(call, json!({"then": "stop"}))),
    }
}

/// Finishes a call that was cut short, and gives the task if `me` holds it after that.
async fn resume(call: &Call<'_>, me: &str, id: &str) -> Result<Option<Arc<State>>, StepError> {
    let mut executor = Executor::read(call, me, id).await?;
    executor.apply(&Action::Resume).await?;
    Ok(executor.task.is_held_by(me).then_some(executor.state))
}

async fn reply_with(
    call: &Call<'_>,
    state: &State,
    resumed: bool,
    skip_notes: usize,
) -> Result<Document, StepError> {
    let mut task = briefing(call, state, skip_notes).await?;
    if task.get("older_notes").is_some() {
        let skip = skip_notes.saturating_add(task["notes"].as_array().map_or(0, Vec::len));
        task["next"] = format!("For older notes, call `take` with skip_notes={skip}.").into();
    }
    let reply = json!({"document": "take", "actor": call.actor, "resumed": resumed, "task": task});
    Ok(Document::own(reply))
}

fn reply_with_none(call: &Call<'_>, idle: Value) -> Document {
    Document::own(
        json!({"document": "take", "actor": call.actor, "resumed": false, "task": null, "idle": idle}),
    )
}

struct Taker<'a> {
    call: &'a Call<'a>,
    me: &'a str,
    /// The stage of a new task. One that comes back may be at either.
    is_review: bool,
    takes_work: bool,
    takes_reviews: bool,
    label: Option<&'a str>,
    skip_notes: usize,
}

enum Next {
    Claimed(Arc<State>),
    /// The open tasks, none of which is for the caller.
    NoneAmong(States),
}

impl Taker<'_> {
    /// `changed_at` is set for a waiting call's turn. All waiters then share one read of the board.
    async fn attempt(&self, changed_at: Option<Instant>) -> Result<Document, StepError> {
        if let Some(moment) = changed_at {
            let open = cache::read_tasks_as_of(self.call, moment).await?.open;
            let may_suit = |state: &Arc<State>| {
                state.task.is_held_by(self.me) || self.has_come_back(state) || self.is_new(state)
            };
            if !open.iter().any(may_suit) {
                return Ok(self.nothing(&open));
            }
        }
        let _lock = lock_caller(self.call).await?;
        let (resumed, state) = match self.own().await? {
            Some(own) => (true, own),
            None => match self.next().await? {
                Next::Claimed(next) => (false, next),
                Next::NoneAmong(open) => return Ok(self.nothing(&open)),
            },
        };
        if changed_at.is_some() {
            // So that the waiters after this one do not try for the same task.
            let _ = cache::open_tasks(self.call).await;
        }
        reply_with(self.call, &state, resumed, self.skip_notes).await
    }

    fn nothing(&self, open: &[Arc<State>]) -> Document {
        reply_with_none(self.call, idle(open, &Viewer::of(self.call)))
    }

    fn has_come_back(&self, state: &State) -> bool {
        let history = &state.history;
        state.reserved_for() == Some(self.me)
            && (history.author.is_some() || history.last(Kind::Answer).is_some())
            && ((self.takes_work && state.is_work_for(self.me))
                || (self.takes_reviews && state.is_review_for(self.me)))
    }

    fn is_new(&self, state: &State) -> bool {
        let is_offered =
            if self.is_review { state.is_review_for(self.me) } else { state.is_work_for(self.me) };
        is_offered && self.label.is_none_or(|label| state.task.has_label(label))
    }

    /// The task that the caller holds, or else one that came back to it.
    async fn own(&self) -> Result<Option<Arc<State>>, StepError> {
        for held in tasks::claimed(self.call, Some(self.me)).await? {
            if let Some(state) = resume(self.call, self.me, &held.id).await? {
                return Ok(Some(state));
            }
        }
        let assigned = Command::new("list --status=ready").option("assignee", [self.me]);
        // At version 1 the planner has assigned it, and nobody has touched it since.
        for task in tasks::list(self.call, assigned).await?.into_iter().filter(|t| t.version > 1) {
            if Block::of(&task) == Some(Block::Splitting) {
                let mut executor = Executor::read(self.call, self.me, &task.id).await?;
                lost_race(executor.apply(&Action::Resume).await)?;
            } else if task.eligible {
                let state = with_history(self.call, task).await?;
                if self.has_come_back(&state)
                    && let Some(claimed) = self.claim_first(vec![state]).await?
                {
                    return Ok(Some(claimed));
                }
            }
        }
        if !self.takes_reviews {
            return Ok(None);
        }
        let assigned = Command::new("list --status=review").option("assignee", [self.me]);
        if !tasks::list(self.call, assigned).await?.iter().any(|task| task.reviewable) {
            return Ok(None);
        }
        // The caller's own work on plain tack is among these, and there may be much of it.
        let open = cache::open_tasks(self.call).await?;
        self.claim_first(open.iter().filter(|s| self.has_come_back(s)).cloned().collect()).await
    }

    async fn next(&self) -> Result<Next, StepError> {
        if !self.is_review {
            let next = Command::write("next --claim --full").option("label", self.label);
            let claimed = self.call.step(next).await?;
            if !claimed.task.is_null() {
                return Ok(Next::Claimed(with_history(self.call, typed(&claimed.task)?).await?));
            }
        }
        // tack's `next` cannot leave out passed work or a sub-agent's, nor offer work that is still
        // assigned to its reviewer.
        let open = cache::open_tasks(self.call).await?;
        let offered = Vec::from_iter(open.iter().filter(|state| self.is_new(state)).cloned());
        if offered.is_empty() {
            return Ok(Next::NoneAmong(open));
        }
        Ok(match self.claim_first(offered).await? {
            Some(claimed) => Next::Claimed(claimed),
            None => Next::NoneAmong(cache::open_tasks(self.call).await?),
        })
    }

    async fn claim_first(&self, offered: Vec<Arc<State>>) -> Result<Option<Arc<State>>, StepError> {
        for state in offered {
            let mut executor = Executor::new(self.call, self.me, state);
            lost_race(executor.apply(&Action::Take).await)?;
            if executor.task.is_held_by(self.me) {
                return with_history(self.call, executor.task).await.map(Some);
            }
        }
        Ok(None)
    }
}

/// It is no error if somebody else was quicker. A prerequisite that was reopened changes no version,
/// and gives `validation`.
fn lost_race(outcome: Result<(), StepError>) -> Result<(), StepError> {
    outcome.or_else(|error| match error.code() {
        Some("stale_version" | "claim_conflict" | "validation" | "cycle") => Ok(()),
        _ => Err(error),
    })
}
