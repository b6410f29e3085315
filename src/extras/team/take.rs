//! `take`: the caller's work, whatever it has forgotten.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    desk::{Desk, my_turn, without_nulls},
    remark::{Kind, Remark},
    story::{Story, is_parked_as_passed},
};
use crate::{
    call::{Call, Recipe, StepError},
    error::Failure,
    extras::toolsets::{
        tasks::{self, Task},
        wait::{Query, Wanted, wait},
    },
    tack::{Command, Document, Version},
    tools::{
        BuiltInRole::{Reviewer, Worker},
        Effect, ToolInfo,
        values::{Stage, Wait},
    },
};

/// From this tack on, work that is sent back is claimed for its author.
const REJECT_HANDS_BACK: Version = Version(0, 9, 0);
const NOTES: usize = 5;

/// Get your task, with all you need to start: the one you hold, else one that came back to you, else
/// the next. Safe to repeat. task is null if there is none.
#[derive(Deserialize, JsonSchema)]
pub struct Take {
    /// Default: your role's
    stage: Option<Stage>,
    /// Only new tasks with this label
    label: Option<String>,
    /// Seconds to wait for one
    wait_s: Option<Wait>,
}

impl Recipe for Take {
    const INFO: ToolInfo = ToolInfo::write("take", "Take your work", Effect::IdempotentWrite)
        .for_roles(&[Worker, Reviewer])
        .waiting();

    async fn run(self, call: Call<'_>) -> Result<Document, StepError> {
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
        let takes_work = !(is_review && only_reviews);
        let seconds = self.wait_s.map_or(0, |wait| wait.0);
        let mut queries = vec![if is_review { Query::Review } else { Query::Work }];
        if seconds > 0 && !is_review && call.gateway.launcher.version().await? >= REJECT_HANDS_BACK
        {
            queries.push(Query::Held);
        }
        let (me, label) = (call.actor.unwrap_or_default().to_owned(), self.label.clone());
        let may_suit = move |task: &Task| {
            let is_new = if is_review {
                awaits_review(task)
            } else {
                task.eligible && task.assignee.is_none()
            };
            task.is_held_by(&me)
                || is_routed_to(task, &me)
                || (is_new && task.may_have_label(label.as_deref()))
        };
        let attempt = || attempt(&call, is_review, takes_work, self.label.as_deref());
        wait(&call, seconds, Wanted { queries, may_suit: Box::new(may_suit) }, attempt).await
    }
}

fn is_routed_to(task: &Task, me: &str) -> bool {
    (task.eligible || task.reviewable) && task.assignee.as_deref() == Some(me)
}

/// A parked pass may have been outdated since.
fn awaits_review(task: &Task) -> bool {
    task.reviewable || (task.claimed_by.is_none() && is_parked_as_passed(task))
}

async fn attempt(
    call: &Call<'_>,
    is_review: bool,
    takes_work: bool,
    label: Option<&str>,
) -> Result<Document, StepError> {
    let (me, _turn) = my_turn(call).await?;
    let mine = match held(call, me).await? {
        None => returned(call, me, takes_work).await?,
        held => held,
    };
    let resumed = mine.is_some();
    let desk = match mine {
        None if is_review => next_review(call, me, label).await?,
        None => next_work(call, me, label).await?,
        mine => mine,
    };
    Ok(Document::own(
        json!({"document": "take", "actor": me, "resumed": resumed, "task": desk.as_ref().map(briefing)}),
    ))
}

async fn held<'a>(call: &'a Call<'a>, me: &'a str) -> Result<Option<Desk<'a>>, StepError> {
    let claims: Value = call.step(Command::new("claims").option("agent", [me])).await?.parse()?;
    for id in claims["items"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|claim| claim["task_id"].as_str())
    {
        let mut desk = Desk::open(call, me, id).await?;
        if desk.is_mine() {
            desk.finish_what_was_begun().await?;
        }
        if desk.is_mine() {
            return Ok(Some(desk));
        }
    }
    Ok(None)
}

async fn returned<'a>(
    call: &'a Call<'a>,
    me: &'a str,
    takes_work: bool,
) -> Result<Option<Desk<'a>>, StepError> {
    let assigned = tasks::list(call, Command::new("list").option("assignee", [me])).await?;
    for task in assigned.iter().filter(|task| is_routed_to(task, me)) {
        let story = Story::of(call, &task.id).await?;
        let came_back = story.latest(Kind::Changes).or(story.latest(Kind::Answer)).is_some();
        let suits = if task.eligible {
            takes_work
        } else {
            !story.is_work_of(me) && story.verdict().is_none()
        };
        if came_back
            && suits
            && let Some(desk) = claim(call, me, task).await?
        {
            return Ok(Some(desk));
        }
    }
    Ok(None)
}

async fn next_work<'a>(
    call: &'a Call<'a>,
    me: &'a str,
    label: Option<&str>,
) -> Result<Option<Desk<'a>>, StepError> {
    let claimed = call.step(Command::write("next --claim --full").option("label", label)).await?;
    if claimed.task.is_null() { Ok(None) } else { Desk::with(call, me, &claimed).await.map(Some) }
}

/// tack's `next` cannot leave out passed work, or a sub-agent's, so this goes down its list.
async fn next_review<'a>(
    call: &'a Call<'a>,
    me: &'a str,
    label: Option<&str>,
) -> Result<Option<Desk<'a>>, StepError> {
    let mut waiting =
        tasks::list(call, Command::new("list --status=review").option("label", label)).await?;
    waiting.retain(awaits_review);
    let mut recent = if waiting.len() > 1 || waiting.iter().any(is_parked_as_passed) {
        Story::recent(call).await?
    } else {
        Default::default()
    };
    for task in waiting {
        let story = match recent.remove(&task.id) {
            Some(story) if story.author.is_some() => story,
            None if is_parked_as_passed(&task) => continue,
            _ => Story::of(call, &task.id).await?,
        };
        // Work on plain tack often stays assigned to its author, which routes it nowhere.
        let is_anothers =
            task.assignee.as_ref().is_some_and(|name| name != me && !story.is_work_of(name));
        if story.is_work_of(me) || story.has_passed() || (is_anothers && task.reviewable) {
            continue;
        }
        if let Some(mut desk) = claim(call, me, &task).await? {
            desk.finish_what_was_begun().await?;
            if desk.is_mine() {
                return Ok(Some(desk));
            }
        }
    }
    Ok(None)
}

/// `None` if somebody else was quicker.
async fn claim<'a>(
    call: &'a Call<'a>,
    me: &'a str,
    task: &Task,
) -> Result<Option<Desk<'a>>, StepError> {
    let steps = async {
        let mut version = Some(task.version);
        if is_parked_as_passed(task) {
            let unpark = Command::write("update --clear-blocked-reason").task(&task.id);
            version = call.step(unpark.if_version(version)).await?.task["version"].as_i64();
        }
        call.step(Command::write("claim").task(&task.id).if_version(version)).await
    };
    match steps.await {
        Ok(claimed) => Desk::with(call, me, &claimed).await.map(Some),
        // `validation`: a prerequisite was reopened, which changes no version.
        Err(error)
            if matches!(error.code(), Some("stale_version" | "claim_conflict" | "validation")) =>
        {
            Ok(None)
        }
        Err(error) => Err(error),
    }
}

fn briefing(Desk { task, story, .. }: &Desk) -> Value {
    let all = |kind| story.remarks.iter().filter(move |remark: &&Remark| remark.kind == kind);
    let said = |remark: &Remark| json!({"by": remark.by, "text": remark.text});
    let answers = all(Kind::Answer).map(|answer| {
        let question =
            all(Kind::Question).rfind(|asked| asked.id < answer.id).map(|asked| &asked.text);
        without_nulls(json!({"question": question, "answer": answer.text, "by": answer.by}))
    });
    let older_notes = all(Kind::Note).count().saturating_sub(NOTES);
    without_nulls(json!({
        "id": task.id,
        "title": task.title,
        "status": task.status,
        "priority": task.priority,
        "labels": task.labels,
        "depends_on": task.depends_on,
        "blocked_reason": task.blocked_reason,
        "description": task.description,
        "author": story.author.as_ref().filter(|_| task.status == "review"),
        "report": story.latest(Kind::Report).map(|report| &report.text),
        "feedback": all(Kind::Changes).map(said).collect::<Value>(),
        "answers": answers.collect::<Value>(),
        "notes": all(Kind::Note).skip(older_notes).map(said).collect::<Value>(),
        "older_notes": (older_notes > 0).then_some(older_notes),
    }))
}
