//! The one place that turns the rules' steps into tack commands, and runs them.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, Weak},
};

use serde_json::{Value, json};
use tokio::sync::OwnedMutexGuard;

use super::{
    TeamFlags,
    events::{self, EventId},
    notes::{self, Kind},
    notify::notify,
    replies::{self, ActionReply, TaskAfterAction, compact},
    rules::{self, Action, Actor, Edit, Field, Refusal, Step},
    state::State,
    without_nulls,
};
use crate::{
    call::{Call, StepError},
    error::{Code, Failure},
    extras::{
        per_board::PerBoard,
        toolsets::tasks::{self, Status, Task},
    },
    lock,
    tack::{Command, Document, Version},
    tools::{twelve::set_status, typed},
};

const HAS_NOTE_REFS: Version = Version(0, 7, 0);
/// A call decides this often at most, when others keep changing the task under it.
const MAX_DECISIONS: usize = 4;

static CALLER_LOCKS: PerBoard<CallerLocks> = PerBoard::new();

/// A lock for each name under which a call is running on a board.
#[derive(Default)]
struct CallerLocks(Mutex<HashMap<String, Weak<tokio::sync::Mutex<()>>>>);

impl CallerLocks {
    fn of(&self, name: &str) -> Arc<tokio::sync::Mutex<()>> {
        let mut all = lock(&self.0);
        all.retain(|_, held| held.strong_count() > 0);
        let own = all.get(name).and_then(Weak::upgrade).unwrap_or_default();
        all.insert(name.into(), Arc::downgrade(&own));
        own
    }
}

/// The caller's name, and a lock that keeps its other calls of these tools waiting. A repeat that
/// overtook the call that it repeats would double it.
pub async fn lock_caller<'a>(call: &Call<'a>) -> Result<(&'a str, OwnedMutexGuard<()>), Failure> {
    let nameless =
        || Failure::new(Code::InvalidArguments, "This tool must know who you are: set --agent.");
    let me = call.actor.ok_or_else(nameless)?;
    Ok((me, CALLER_LOCKS.of(&call.board).of(me).lock_owned().await))
}

/// A whole tool call: one action on one task.
pub async fn perform(call: &Call<'_>, id: &str, action: Action<'_>) -> Result<Document, StepError> {
    let (me, _lock) = lock_caller(call).await?;
    let mut executor = Executor::read(call, me, id).await?;
    executor.apply(&action).await?;
    executor.reply(&action).await
}

/// One caller's steps on one task.
pub struct Executor<'a> {
    call: &'a Call<'a>,
    me: &'a str,
    /// What the steps were decided on.
    pub state: Arc<State>,
    /// As of our last step. Each step names this version, so none acts on a task that has moved on.
    pub task: Task,
    changed: bool,
    round: usize,
    /// What the steps add to the reply.
    pub added: Value,
}

/// How a list of steps ended.
enum Ending {
    Finished,
    DecideAgain,
}

impl<'a> Executor<'a> {
    pub fn new(call: &'a Call<'a>, me: &'a str, state: Arc<State>) -> Self {
        let task = state.task.clone();
        let round = state.round();
        Self { call, me, state, task, changed: false, round, added: json!({}) }
    }

    pub async fn read(call: &'a Call<'a>, me: &'a str, id: &str) -> Result<Self, StepError> {
        Ok(Self::new(call, me, read_state(call, id).await?))
    }

    /// Decides on the state that it was given, with no new read. `self.task` then has the result.
    pub async fn apply(&mut self, action: &Action<'_>) -> Result<(), StepError> {
        self.ensure_is_event(action.seen().unwrap_or_default()).await?;
        let caller = &self.call.request.caller;
        let max_rounds = TeamFlags::of(&self.call.gateway.extras).max_rounds;
        let actor = Actor {
            name: self.me,
            is_person: caller.role.as_ref().is_some_and(|r| r.force && r.tools.contains(&"answer")),
            has_take: caller.task.is_none() && self.call.gateway.offers(caller, "take", None),
            max_rounds: max_rounds.map(|max| max.get() as usize),
        };
        for decision in 1.. {
            let steps = rules::decide(&self.state, &actor, action)
                .unwrap_or_else(|refusal| vec![Step::Refuse(refusal)]);
            let may_decide_again = decision < MAX_DECISIONS;
            match self.run(steps).await {
                Ok(Ending::Finished) => break,
                Ok(Ending::DecideAgain) if may_decide_again => {}
                Ok(Ending::DecideAgain) => {
                    return Err(self.conflict("keeps changing; try again").into());
                }
                // An agent was quicker than the owner, whose amendment holds in any state.
                Err(error)
                    if error.code() == Some("stale_version")
                        && matches!(action, Action::Amend { .. })
                        && may_decide_again => {}
                Err(error) => return Err(error),
            }
            self.state = read_state(self.call, &self.task.id).await?;
            self.task = self.state.task.clone();
        }
        Ok(())
    }

    async fn run(&mut self, steps: Vec<Step>) -> Result<Ending, StepError> {
        // The guards are asked about every step first, so that a refusal leaves nothing half done.
        let mut status = self.task.status.to_string();
        let mut commands = Vec::new();
        for step in &steps {
            let mut command = self.command(step).await?;
            if let Some(command) = &mut command {
                command.intent.from = Some(status.clone());
                self.admit(step, command)?;
                status = command.intent.to.clone().unwrap_or(status);
            }
            commands.push(command);
        }
        for (step, command) in steps.into_iter().zip(commands) {
            match (step, command) {
                (Step::Note(kind, text, refs), Some(note)) => {
                    self.note(note, kind, &text, &refs).await?;
                }
                // tack checks the values before the claim, so this refusal means that they are good.
                (Step::CheckEdit(_), Some(update)) => match self.change(update).await {
                    Err(error) if error.code() != Some("claim_conflict") => return Err(error),
                    _ => {}
                },
                (Step::Refuse(refusal), claim) => return Err(self.refusal(refusal, claim).await),
                (Step::Recheck, _) => return Ok(Ending::DecideAgain),
                (step, Some(command)) => {
                    let ends_round = match step {
                        Step::SendBack { ends_round } => ends_round,
                        Step::Move(Status::Ready) => self.task.status == Status::Review,
                        _ => false,
                    };
                    self.change(command).await?;
                    self.round += usize::from(ends_round);
                }
                (Step::Notify(kind, text, refs), _) => self.notify(kind, &text, &refs),
                (Step::Reply(key, value), _) => self.added[key] = value,
                (_, None) => {}
            }
        }
        Ok(Ending::Finished)
    }

    async fn command(&self, step: &Step) -> Result<Option<Command>, Failure> {
        let id = &self.task.id;
        let write = |words| Command::write(words).task(id);
        Ok(Some(match step {
            Step::Note(kind, text, refs) => {
                if refs.is_empty() || self.call.gateway.launcher.version().await? < HAS_NOTE_REFS {
                    note_with_ref_lines(id, *kind, text, refs)
                } else {
                    note_command(id, *kind, text).option_as("refs", "--ref", refs)
                }
            }
            Step::Edit(edit) | Step::CheckEdit(edit) => {
                let Edit { title, description, priority } = edit;
                write("update")
                    .option("title", title)
                    .option("description", description)
                    .option("priority", priority)
            }
            Step::Route { blocked_reason, assignee } => {
                let update = match assignee {
                    Field::Keep => write("update"),
                    Field::Set(agent) => write("update").option("assignee", [agent]),
                    Field::Clear => write("update").option("assignee", [""]),
                };
                match blocked_reason {
                    Field::Keep => update,
                    Field::Set(reason) => update.option("blocked_reason", [reason]),
                    Field::Clear => update.words("--clear-blocked-reason"),
                }
            }
            Step::AddLabel(label) => write("update").option("add_label", [label]),
            Step::RemoveLabel(label) => write("update").option("remove_label", [label]),
            Step::Claim | Step::Refuse(Refusal::HeldByAnother) => write("claim"),
            Step::ForceClaim(agent, reason) => Command::anonymous_write("claim")
                .task(id)
                .option("agent", [agent])
                .forced(Some(reason)),
            Step::Release => write("release"),
            Step::ForceRelease(reason) => write("release").forced(Some(reason)),
            Step::Move(status) => set_status(id, &status.to_string()),
            Step::SendBack { .. } => set_status(id, "ready"),
            Step::Complete => write("complete").target_status(Some("done")),
            Step::AddDependency(on) => write("depend add").option("on", [on]),
            Step::RemoveDependency(on) => write("depend remove").option("on", [on]),
            Step::Recheck | Step::Notify(..) | Step::Reply(..) | Step::Refuse(_) => {
                return Ok(None);
            }
        }))
    }

    fn admit(&self, step: &Step, command: &mut Command) -> Result<(), Failure> {
        command.ensure_it_fits()?;
        self.call.admitted(&command.intent).or_else(|denial| {
            // A role that may send work back as tack's `reject` does may also do it our way.
            if !matches!(step, Step::SendBack { .. }) {
                return Err(denial);
            }
            command.intent.to = Some("in_progress".into());
            self.call.admitted(&command.intent).map_err(|_| denial)
        })
    }

    async fn change(&mut self, command: Command) -> Result<(), StepError> {
        let changed = self.call.step(command.if_version(Some(self.task.version))).await?;
        let task: Task = typed(&changed.task)?;
        self.changed |= task.version != self.task.version;
        self.task = task;
        Ok(())
    }

    async fn note(
        &mut self,
        note: Command,
        kind: Kind,
        text: &str,
        refs: &[String],
    ) -> Result<(), StepError> {
        let mut written = self.call.step(note).await;
        // From 0.7 tack refuses a whole note for one ref that it does not take, or for too many.
        // A URL that Python cannot parse gives `internal`, also before anything is written.
        if let Err(error) = &written
            && matches!(error.code(), Some("validation" | "not_found" | "internal"))
            && error.error()["details"]["field"] != "note"
            && !refs.is_empty()
        {
            written = self.call.step(note_with_ref_lines(&self.task.id, kind, text, refs)).await;
        }
        if let Err(StepError::Tack(refusal)) = &mut written
            && let Some(max) = refusal.error["details"]["max"].as_u64()
            && !self.changed
        {
            let argument = argument_of(kind);
            let room = max.saturating_sub(kind.prefix().len() as u64);
            let refs = if refs.is_empty() { "" } else { ", and `refs` may count towards that" };
            refusal.advise(&format!(
                "Nothing has changed. `{argument}` may hold {room} bytes{refs}; put the rest in a \
                 file or in other notes."
            ));
        }
        self.changed = true;
        written.map(drop)
    }

    fn notify(&self, kind: &str, text: &str, refs: &[String]) {
        let Task { id, title, .. } = &self.task;
        let board = &self.call.board.name;
        let line = json!({
            "kind": kind, "board": board, "task_id": id, "title": title, "by": self.me,
            "text": text, "refs": refs, "round": self.round, "url": replies::url(self.call, id),
        });
        if self.changed {
            notify(self.call.gateway, line);
        }
    }

    /// A made-up `seen`, or one from another board's row, would cover events that nobody read.
    async fn ensure_is_event(&self, seen: EventId) -> Result<(), StepError> {
        let Call { gateway, request, addressing, .. } = self.call;
        let problem = if seen == EventId::START || self.state.history.entry(seen).is_some() {
            return Ok(());
        } else if addressing.board.is_none() && gateway.boards_of(&request.caller).len() > 1 {
            "is no event of this task on the default board; name its `board`"
        } else if events::last_id(self.call).await? < seen {
            "is no event of this board; take it from the task's row in `inbox`"
        } else {
            return Ok(());
        };
        Err(Failure::argument("seen", problem).into())
    }

    /// `claim` is the command that makes tack say who holds the task.
    async fn refusal(&mut self, refusal: Refusal, claim: Option<Command>) -> StepError {
        if let Some(claim) = claim
            && let Err(error) = self.change(claim).await
        {
            return error;
        }
        StepError::from(match refusal {
            Refusal::Conflict(problem) => self.conflict(&problem),
            Refusal::HeldByAnother => self.conflict("is held by another agent"),
            Refusal::News(problem, events) => self
                .conflict(problem)
                .detail("seen", self.state.history.seen().0)
                .detail("events", compact(&replies::events(&self.state, &events))),
            Refusal::Amended(since) => replies::amended(&self.state, since, self.call.info.name),
            Refusal::OwnWork => self.call.request.caller.denied(
                super::OWN_WORK,
                "This is your own work, or your sub-agent's; somebody else reviews it",
            ),
            Refusal::AgentOfRun => self.call.request.caller.denied(
                super::OWN_WORK,
                "Your name is that of an agent of `run`, and only a person approves",
            ),
            Refusal::TooLong(argument, max) => {
                Failure::argument(argument, format!("is too long: it may hold {max} bytes"))
            }
        })
    }

    fn conflict(&self, problem: &str) -> Failure {
        let unchanged = if self.changed { "" } else { " Nothing has changed." };
        Failure::new(super::CONFLICT, format!("{} {problem}.{unchanged}", self.task.id))
            .detail("status", self.task.status.to_string())
    }

    pub async fn reply(self, action: &Action<'_>) -> Result<Document, StepError> {
        let Task { id, status, assignee, claimed_by, .. } = self.task.clone();
        let mut reply = ActionReply {
            document: self.call.info.name.into(),
            changed: self.changed,
            round: self.round,
            url: replies::url(self.call, &id),
            task: TaskAfterAction { id, status, assignee, claimed_by },
            notes: Vec::new(),
            seen: None,
            unseen: Vec::new(),
            added: without_nulls(self.added),
        };
        if let Action::HandIn { .. } = action {
            reply.notes = replies::others_notes(&self.state, self.me);
        }
        if action.seen().is_some() {
            // A note changes no version, so tack cannot refuse one that came during our steps.
            let now = with_history(self.call, self.task).await?;
            reply.seen = Some(now.history.seen());
            reply.unseen = replies::events(&now, &rules::news(&now, self.me, action));
        }
        Ok(Document::own(compact(&reply)))
    }
}

/// A task with its whole history, in two runs of tack.
pub async fn read_state(call: &Call<'_>, id: &str) -> Result<Arc<State>, StepError> {
    with_history(call, tasks::show(call, id).await?).await
}

/// The state of a task that tack has just printed. Its history is read second, so if the two
/// disagree the task is the older, and tack refuses the step that names its version.
pub async fn with_history(call: &Call<'_>, task: Task) -> Result<Arc<State>, StepError> {
    let events = events::of_task(call, &task.id).await?;
    Ok(Arc::new(State::of(task, &events)))
}

fn note_command(id: &str, kind: Kind, text: &str) -> Command {
    Command::write("note").task(id).operand(argument_of(kind), format!("{}{text}", kind.prefix()))
}

/// A note with its refs as its last lines, which every tack takes.
fn note_with_ref_lines(id: &str, kind: Kind, text: &str, refs: &[String]) -> Command {
    note_command(id, kind, &format!("{text}{}", notes::ref_lines(refs)))
}

/// The tool's argument that a note's text comes from.
fn argument_of(kind: Kind) -> &'static str {
    match kind {
        Kind::Report => "report",
        Kind::Question => "question",
        Kind::Pass | Kind::Changes => "reason",
        Kind::Approval => "note",
        Kind::Amendment => "message",
        _ => "text",
    }
}
