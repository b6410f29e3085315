//! `create_many`: a plan, prerequisites first, each task in one step with its dependencies.

use std::collections::{BTreeSet, HashMap};

use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::desk::{Desk, my_turn, without_nulls};
use crate::{
    call::{Call, Recipe, StepError},
    error::{Code, Failure},
    extras::toolsets::tasks::{self, Task, fold},
    tack::{Command, Document, Version},
    tools::{
        BuiltInRole::Planner,
        Effect, OneCommand, ToolInfo,
        twelve::Create,
        values::{FirstStatus, NotBlank, Priority, TaskId, task_id},
    },
};

const HAS_PLAN_APPLY: Version = Version(0, 7, 0);
/// Work that was finished longer ago than this is not the first half of an interrupted call.
const REPEAT_WITHIN: SignedDuration = SignedDuration::from_hours(1);

/// Create a plan's tasks in one call, and get their ids by key. Safe to repeat: what you have
/// already created is not made twice.
#[derive(Deserialize, JsonSchema)]
pub struct CreateMany {
    /// Up to 100, in any order
    #[schemars(length(min = 1, max = 100))]
    tasks: Vec<Planned>,
}

#[derive(Deserialize, JsonSchema)]
struct Planned {
    /// A short name for depends_on; default the title
    key: Option<NotBlank>,
    title: NotBlank,
    /// The goal, and how to check it
    description: Option<String>,
    priority: Option<Priority>,
    assignee: Option<String>,
    labels: Vec<String>,
    /// Keys, or ids of existing tasks
    depends_on: Vec<String>,
    /// Default ready
    status: Option<FirstStatus>,
}

type Ids = HashMap<String, String>;

impl Recipe for CreateMany {
    const INFO: ToolInfo =
        ToolInfo::write("create_many", "Create a plan's tasks", Effect::IdempotentWrite)
            .for_roles(&[Planner]);

    async fn run(self, call: Call<'_>) -> Result<Document, StepError> {
        let order = in_order(&self.tasks)?;
        for planned in &self.tasks {
            let command = planned.command(&Ids::new())?;
            command.ensure_it_fits()?;
            call.admitted(&command.intent)?;
        }
        let (me, _turn) = my_turn(&call).await?;
        let board = tasks::list(&call, Command::new("list --sort=id")).await?;
        let is_key = |name: &String| self.tasks.iter().any(|planned| planned.key() == name);
        let outside: Vec<_> = self
            .tasks
            .iter()
            .flat_map(|planned| &planned.depends_on)
            .filter(|name| !is_key(name))
            .collect();
        if let Some(name) = outside
            .iter()
            .find(|name| !board.iter().any(|task| task_id(name).as_ref() == Some(&task.id)))
        {
            return Err(Failure::argument(
                "depends_on",
                format!("names `{name:.100}`, which is neither a key nor a task"),
            )
            .into());
        }

        let (mut ids, mut warnings) = (Ids::new(), Vec::new());
        let mut by_title = HashMap::<_, Vec<_>>::new();
        for task in &board {
            by_title.entry(fold(&task.title)).or_default().push(task);
        }
        for planned in &order {
            let Some(namesakes) = by_title.get(&fold(planned.title.0.trim())) else { continue };
            if let Some(id) = planned.made_earlier(&call, me, namesakes, &ids).await? {
                ids.insert(planned.key().into(), id);
            } else if let Some(open) = namesakes
                .iter()
                .find(|task| task.is_open() && !ids.values().any(|id| *id == task.id))
            {
                warnings.push(format!(
                    "{}: {} is open, and has the same title",
                    planned.key(),
                    open.id
                ));
            }
        }
        let existing: Vec<_> =
            self.tasks.iter().map(Planned::key).filter(|key| ids.contains_key(*key)).collect();
        if ids.is_empty() && outside.is_empty() {
            ids = at_once(&call, &self.tasks).await?;
        }
        for planned in order {
            if !ids.contains_key(planned.key()) {
                let made = call
                    .step(planned.command(&ids)?)
                    .await
                    .map_err(|error| interrupted(error, planned, ids.len()))?;
                ids.insert(
                    planned.key().into(),
                    made.task["id"].as_str().unwrap_or_default().into(),
                );
            }
        }
        let ids: Map<_, _> = self
            .tasks
            .iter()
            .map(|planned| (planned.key().into(), json!(ids.get(planned.key()))))
            .collect();
        Ok(Document::own(without_nulls(
            json!({"document": "create_many", "ids": ids, "existing": existing, "warnings": warnings}),
        )))
    }
}

impl Planned {
    fn key(&self) -> &str {
        &self.key.as_ref().unwrap_or(&self.title).0
    }

    fn status(&self) -> FirstStatus {
        self.status.clone().unwrap_or(FirstStatus("ready".into()))
    }

    fn prerequisites(&self, ids: &Ids) -> BTreeSet<String> {
        let id = |name: &String| {
            ids.get(name).cloned().or_else(|| task_id(name)).unwrap_or(name.clone())
        };
        self.depends_on.iter().map(id).collect()
    }

    fn command(&self, ids: &Ids) -> Result<Command, Failure> {
        Create {
            title: self.title.0.clone(),
            description: self.description.clone(),
            priority: self.priority.clone(),
            assignee: self.assignee.clone(),
            labels: self.labels.clone(),
            depends_on: self.prerequisites(ids).into_iter().map(TaskId).collect(),
            status: Some(self.status()),
        }
        .command()
    }

    /// The same task, if this caller has just made it.
    async fn made_earlier(
        &self,
        call: &Call<'_>,
        me: &str,
        namesakes: &[&Task],
        ids: &Ids,
    ) -> Result<Option<String>, StepError> {
        let folded = |labels: &[String]| {
            labels.iter().map(|label| fold(label.trim())).collect::<BTreeSet<_>>()
        };
        for task in namesakes {
            let is_recent = task
                .created_at
                .parse()
                .is_ok_and(|made| Timestamp::now().duration_since(made) < REPEAT_WITHIN);
            let was_withdrawn = task.status == "cancelled" && self.status().0 != "cancelled";
            let looks_alike = (task.is_open() || is_recent)
                && !was_withdrawn
                && !ids.values().any(|id| *id == task.id)
                && task.title == self.title.0.trim()
                && folded(&task.labels) == folded(&self.labels)
                && BTreeSet::from_iter(task.depends_on.clone()) == self.prerequisites(ids);
            if looks_alike {
                let Desk { task, story, .. } = Desk::open(call, me, &task.id).await?;
                let is_mine = story.events.first().is_some_and(|created| created.actor == me);
                if is_mine && task.description == self.description.as_deref().unwrap_or_default() {
                    return Ok(Some(task.id));
                }
            }
        }
        Ok(None)
    }
}

/// Prerequisites first, and otherwise as given.
fn in_order(tasks: &[Planned]) -> Result<Vec<&Planned>, Failure> {
    let mut keys = BTreeSet::new();
    if let Some(twice) = tasks.iter().find(|planned| !keys.insert(planned.key())) {
        return Err(Failure::argument(
            "tasks",
            format!("has the key `{:.100}` twice", twice.key()),
        ));
    }
    let mut order = Vec::new();
    while let Some(next) = tasks.iter().find(|planned| {
        keys.contains(planned.key())
            && !planned.depends_on.iter().any(|name| keys.contains(name.as_str()))
    }) {
        keys.remove(next.key());
        order.push(next);
    }
    let stuck = Vec::from_iter(keys).join(", ");
    if stuck.is_empty() {
        Ok(order)
    } else {
        Err(Failure::argument("depends_on", format!("makes a cycle, which holds up {stuck:.500}")))
    }
}

/// The whole plan in one transaction, or no ids if this tack cannot do that.
async fn at_once(call: &Call<'_>, tasks: &[Planned]) -> Result<Ids, StepError> {
    if call.gateway.launcher.version().await? < HAS_PLAN_APPLY {
        return Ok(Ids::new());
    }
    let element = |planned: &Planned| {
        let Planned { title, description, priority, assignee, labels, depends_on, .. } = planned;
        without_nulls(json!({
            "key": planned.key(), "title": title, "description": description, "status": planned.status(),
            "priority": priority, "assignee": assignee, "labels": labels, "depends_on": depends_on,
        }))
    };
    let plan = json!({"tasks": tasks.iter().map(element).collect::<Value>()});
    let applied: Value =
        match call.step(Command::write("plan apply -").stdin(plan.to_string())).await {
            // A wrapper drops stdin.
            Err(StepError::Failure(failure)) if failure.code == Code::InvalidArguments => {
                return Ok(Ids::new());
            }
            applied => applied?.parse()?,
        };
    let made = applied["tasks"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|task| task["id"].as_str().unwrap_or_default().into());
    Ok(tasks.iter().map(|planned| planned.key().into()).zip(made).collect())
}

fn interrupted(error: StepError, planned: &Planned, made: usize) -> StepError {
    let advice = format!(
        "That was at `{:.100}`, with {made} tasks made. Send the whole plan again: they are not made twice.",
        planned.key()
    );
    match error {
        StepError::Tack(mut refusal) => {
            refusal.advise(&advice);
            StepError::Tack(refusal)
        }
        StepError::Failure(failure) => failure.adding(&advice).into(),
    }
}
