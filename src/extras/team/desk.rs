//! One task in one caller's hands, and the steps that several tools share.

use std::sync::{Arc, Mutex, Weak};

use serde_json::{Value, json};
use tokio::sync::OwnedMutexGuard;

use super::{
    clip,
    notify::notify,
    remark::{Kind, Remark},
    story::{PASSED, Story, is_parked_as_passed, newest},
};
use crate::{
    call::{Call, StepError},
    error::{Code, Failure},
    extras::{links::Links, toolsets::tasks::Task},
    lock,
    tack::{Command, Document, Version},
    tools::{twelve::set_status, typed},
};

const HAS_REJECT: Version = Version(0, 7, 0);
/// `reject` takes a shorter text than a note, which has all of it.
const REJECT_REASON_BYTES: usize = 1_000;

pub struct Desk<'a> {
    pub call: &'a Call<'a>,
    pub me: &'a str,
    /// As of our last step. Each step names this version, so none acts on a task that has moved on.
    pub task: Task,
    /// As of before our first step.
    pub story: Story,
    changed: bool,
}

/// The caller's name, once its other calls of these tools have ended: a repeat that overtook the
/// call that it repeats would double it.
pub async fn my_turn<'a>(call: &Call<'a>) -> Result<(&'a str, OwnedMutexGuard<()>), Failure> {
    type Turns = Vec<((Option<String>, String), Weak<tokio::sync::Mutex<()>>)>;
    static TURNS: Mutex<Turns> = Mutex::new(Vec::new());
    let nameless =
        || Failure::new(Code::InvalidArguments, "This tool must know who you are: set --agent.");
    let me = call.actor.ok_or_else(nameless)?;
    let turn = {
        let (mut all, key) = (lock(&TURNS), (call.board.name.clone(), me.to_owned()));
        all.retain(|(_, turn)| turn.strong_count() > 0);
        all.iter()
            .find(|(other, _)| *other == key)
            .and_then(|(_, turn)| turn.upgrade())
            .unwrap_or_else(|| {
                let turn = Arc::default();
                all.push((key, Arc::downgrade(&turn)));
                turn
            })
    };
    Ok((me, turn.lock_owned().await))
}

impl<'a> Desk<'a> {
    pub async fn open(call: &'a Call<'a>, me: &'a str, id: &str) -> Result<Self, StepError> {
        Self::with(call, me, &call.step(Command::new("show").task(id)).await?).await
    }

    /// For the task of a document that tack has just printed.
    pub async fn with(
        call: &'a Call<'a>,
        me: &'a str,
        document: &Document,
    ) -> Result<Self, StepError> {
        let task: Task = typed(&document.task)?;
        Ok(Self { story: Story::of(call, &task.id).await?, call, me, task, changed: false })
    }

    pub fn is_mine(&self) -> bool {
        self.task.is_held_by(self.me)
    }

    pub fn command(&self, words: &str) -> Command {
        Command::write(words).task(&self.task.id)
    }

    pub fn to_status(&self, status: &str) -> Command {
        set_status(&self.task.id, status)
    }

    fn pinned(&self, mut command: Command) -> Command {
        command.intent.from = Some(self.task.status.clone());
        command.if_version(Some(self.task.version))
    }

    /// Asks the guards ahead, so that a refusal leaves nothing half done.
    pub fn may(&self, command: Command) -> Result<(), Failure> {
        self.call.admitted(&self.pinned(command).intent)
    }

    pub async fn change(&mut self, command: Command) -> Result<(), StepError> {
        let version = self.task.version;
        self.task = typed(&self.call.step(self.pinned(command)).await?.task)?;
        self.changed |= self.task.version != version;
        Ok(())
    }

    /// Always a tool's first write, so that tack refuses a long text before anything has changed.
    pub async fn note(
        &mut self,
        kind: Kind,
        argument: &'static str,
        text: &str,
    ) -> Result<(), StepError> {
        let note = self.command("note").operand(argument, format!("{}{text}", kind.prefix()));
        let mut written = self.call.step(note).await;
        if let Err(StepError::Tack(refusal)) = &mut written
            && let Some(max) = refusal.error["details"]["max"].as_u64()
        {
            let room = max.saturating_sub(kind.prefix().len() as u64);
            refusal.advise(&format!("Nothing has changed. `{argument}` may hold {room} bytes; put the rest in a file or in other notes."));
        }
        self.changed = true;
        written.map(drop)
    }

    /// A made-up `seen`, or one from another board's row, would cover events that nobody read.
    pub async fn ensure_is_event(&self, seen: u64) -> Result<(), StepError> {
        let Call { gateway, request, addressing, .. } = self.call;
        if seen == 0 || self.story.events.iter().any(|event| event.id == seen) {
            return Ok(());
        }
        let problem = if addressing.board.is_none() && gateway.boards_of(&request.caller).len() > 1
        {
            "is no event of this task on the default board; name its `board`"
        } else if newest(self.call, 1).await?.last().is_none_or(|event| event.id < seen) {
            "is no event of this board; take it from the task's row in `inbox`"
        } else {
            return Ok(());
        };
        Err(Failure::argument("seen", problem).into())
    }

    /// Leaves it to tack to say who holds the task.
    pub async fn refuse_if_held_by_another(&mut self) -> Result<(), StepError> {
        if self.task.claimed_by.is_some() && !self.is_mine() {
            self.change(self.command("claim")).await
        } else {
            Ok(())
        }
    }

    pub async fn let_go(&mut self) -> Result<(), StepError> {
        if self.is_mine() { self.change(self.command("release")).await } else { Ok(()) }
    }

    /// The block comes first: a task that was only released would be handed out again.
    async fn park(&mut self, reason: &str, kind: &str, text: &str) -> Result<(), StepError> {
        if self.task.blocked_reason.as_deref() != Some(reason.trim()) {
            let block = self.command("update").option("blocked_reason", [reason]);
            // An answer may have routed it to its reviewer, who is finished with it.
            let unroute = reason == PASSED && self.task.assignee.as_deref() == Some(self.me);
            self.change(block.option("assignee", unroute.then_some(""))).await?;
        }
        self.let_go().await?;
        self.notify(kind, text).await;
        Ok(())
    }

    pub async fn park_with_question(&mut self, question: &str) -> Result<(), StepError> {
        self.park(&format!("{}{question}", Kind::Question.prefix()), "question", question).await
    }

    pub async fn park_as_passed(&mut self, reason: &str) -> Result<(), StepError> {
        self.park(PASSED, "passed", reason).await
    }

    pub async fn unpark_if_passed(&mut self) -> Result<(), StepError> {
        if is_parked_as_passed(&self.task) {
            self.change(self.command("update --clear-blocked-reason")).await
        } else {
            Ok(())
        }
    }

    pub async fn sending_back(&self, reason: &str) -> Result<Command, Failure> {
        if self.call.gateway.launcher.version().await? < HAS_REJECT {
            return Ok(self.to_status("ready"));
        }
        // The prefix keeps a reason of exactly `--` from being lost.
        let reason = clip(&format!("{}{reason}", Kind::Changes.prefix()), REJECT_REASON_BYTES);
        Ok(self.command("reject").option("reason", [reason]).target_status(Some("in_progress")))
    }

    /// The route comes first, so that nobody else can take the task on its way.
    pub async fn send_back(&mut self, reason: &str) -> Result<(), StepError> {
        if self.task.status == "review" {
            let route = self.command("update").option("assignee", &self.story.author);
            self.change(route.switch("--clear-blocked-reason", is_parked_as_passed(&self.task)))
                .await?;
            match self.change(self.sending_back(reason).await?).await {
                // `reject` needs every prerequisite done, and one may have been reopened.
                Err(error) if error.code() == Some("validation") => {
                    self.change(self.to_status("ready")).await?
                }
                outcome => outcome?,
            }
        }
        // Before tack 0.9, `reject` leaves the claim with the reviewer.
        if self.story.is_work_of(self.me) { Ok(()) } else { self.let_go().await }
    }

    /// Carries out what a note says, where the call that wrote it was cut short.
    pub async fn finish_what_was_begun(&mut self) -> Result<(), StepError> {
        let story = &self.story;
        // A question that the task went on from, with no block, was only a note.
        let asked = story.open_question().filter(|asked| {
            asked.by == self.me
                && story.is_since_claim(asked)
                && (asked.id == story.seen() || story.blocked_at > asked.id)
        });
        let is_mine_to_finish =
            |verdict: &&Remark| verdict.by == self.me && story.is_since_claim(verdict);
        let verdict = story
            .verdict()
            .filter(|verdict| self.task.status == "review" || is_mine_to_finish(verdict));
        let Some((kind, text)) = asked
            .filter(|_| self.is_mine())
            .or(verdict)
            .map(|remark| (remark.kind, remark.text.clone()))
        else {
            return Ok(());
        };
        match kind {
            Kind::Question => self.park_with_question(&text).await,
            Kind::Pass => self.park_as_passed(&text).await,
            _ => self.send_back(&text).await,
        }
    }

    pub async fn notify(&self, kind: &str, text: &str) {
        if self.changed {
            let (board, task) = (&self.call.board.name, &self.task);
            let line = json!({"kind": kind, "board": board, "task_id": task.id, "title": task.title, "by": self.me, "text": text, "url": self.url()});
            notify(&self.call.gateway.settings, line).await;
        }
    }

    fn url(&self) -> Option<String> {
        Links::of(&self.call.gateway.settings).to_task(&self.call.board, &self.task.id)
    }

    /// The task is not in a state for this. `problem` follows its id.
    pub fn conflict(&self, problem: &str) -> Failure {
        let failure = Failure::new(
            super::CONFLICT,
            format!("{} {problem}. Nothing has changed.", self.task.id),
        );
        failure.detail("status", self.task.status.as_str())
    }

    /// `more` is an object, whose keys are added.
    pub fn reply(&self, more: Value) -> Document {
        let Task { id, status, assignee, claimed_by, .. } = &self.task;
        let task = without_nulls(
            json!({"id": id, "status": status, "assignee": assignee, "claimed_by": claimed_by}),
        );
        let mut reply = json!({"document": self.call.info.name, "changed": self.changed, "task": task, "url": self.url()});
        more.as_object().into_iter().flatten().for_each(|(key, value)| reply[key] = value.clone());
        Document::own(without_nulls(reply))
    }
}

/// Also without empty lists: every byte is in a model's context.
pub fn without_nulls(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null() && *value != json!([]));
    }
    object
}
