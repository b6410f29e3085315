//! `create_many`: a plan, prerequisites first, each task in one step with its dependencies.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{
    plan::{self, Ids, Outside, Planned},
    repeat::made_earlier,
};
use crate::{
    call::{Call, Recipe, StepError},
    extras::{
        team::{executor::lock_caller, without_nulls},
        toolsets::tasks,
    },
    tack::Document,
    tools::{BuiltInRole::Planner, Effect, ToolInfo},
};

/// Create a plan's tasks in one call, and get their ids by key. Safe to repeat: what you have
/// already created is not made twice.
#[derive(Deserialize, JsonSchema)]
pub struct CreateMany {
    /// Up to 100, in any order
    #[schemars(length(min = 1, max = 100))]
    tasks: Vec<Planned>,
}

impl Recipe for CreateMany {
    const INFO: ToolInfo =
        ToolInfo::write("create_many", "Create a plan's tasks", Effect::IdempotentWrite)
            .for_roles(&[Planner]);

    async fn run(mut self, call: Call<'_>) -> Result<Document, StepError> {
        let outside = plan::resolve(&mut self.tasks)?;
        let (me, _lock) = lock_caller(&call).await?;
        let mut reply = json!({"document": "create_many"});
        create(&call, me, &self.tasks, &outside, &mut reply).await?;
        Ok(Document::own(without_nulls(reply)))
    }
}

/// Gives the tasks' ids in the plan's order, and adds `ids`, `existing` and `warnings` to `reply`.
pub async fn create(
    call: &Call<'_>,
    me: &str,
    tasks: &[Planned],
    outside: &[Outside],
    reply: &mut Value,
) -> Result<Vec<String>, StepError> {
    let order = plan::in_order(tasks)?;
    for planned in tasks {
        let command = planned.command(me, &Ids::new())?;
        let checked = command.ensure_it_fits().and_then(|()| call.admitted(&command.intent));
        checked.map_err(|failure| stopped_at(failure.into(), planned, &Ids::new()))?;
    }
    let mut warnings = check_outside(call, outside).await?;
    let mut ids = made_earlier(call, me, &order, &mut warnings).await?;
    let existing: Vec<_> =
        tasks.iter().map(Planned::key).filter(|k| ids.contains_key(*k)).collect();
    for planned in order {
        if !ids.contains_key(planned.key()) {
            let made = call.step(planned.command(me, &ids)?).await;
            let made = made.map_err(|error| stopped_at(error, planned, &ids))?;
            ids.insert(planned.key().into(), made.task["id"].as_str().unwrap_or_default().into());
        }
    }
    let ids: Vec<_> = tasks.iter().filter_map(|planned| ids.remove(planned.key())).collect();
    let by_key = tasks.iter().zip(&ids).map(|(planned, id)| (planned.key().into(), json!(id)));
    reply["ids"] = by_key.collect::<Map<_, _>>().into();
    reply["existing"] = existing.into();
    reply["warnings"] = warnings.into();
    Ok(ids)
}

/// Refuses a prerequisite that does not exist. A short id gets a warning, since it may have been
/// meant as a place in the plan.
async fn check_outside(call: &Call<'_>, outside: &[Outside]) -> Result<Vec<String>, StepError> {
    let mut titles = Ids::new();
    let mut warnings = Vec::new();
    for Outside { key, as_typed, id } in outside {
        if !titles.contains_key(id) {
            let task = match tasks::show(call, id).await {
                // A missing board has the same code, and a message that does not name the task.
                Err(error)
                    if error.code() == Some("not_found") && error.to_string().contains(id) =>
                {
                    return Err(plan::unknown(as_typed).into());
                }
                shown => shown?,
            };
            titles.insert(id.clone(), task.title);
        }
        if as_typed != id {
            let title = &titles[id];
            warnings.push(format!("{key}: `{as_typed}` is no key, so it means {id}, \"{title}\""));
        }
    }
    Ok(warnings)
}

fn stopped_at(error: StepError, planned: &Planned, made: &Ids) -> StepError {
    let mut made = Vec::from_iter(made.iter().map(|(key, id)| format!("{id} (`{key:.40}`)")));
    made.sort();
    let made = match made.len() {
        0 => "No task was made.".into(),
        count => format!(
            "{count} of the tasks exist: {}. Send the whole plan again, and they are not made twice.",
            made.join(", ")
        ),
    };
    let advice = format!("That was at the task `{:.100}`. {made}", planned.key());
    match error {
        StepError::Tack(mut refusal) => {
            refusal.advise(&advice);
            StepError::Tack(refusal)
        }
        StepError::Failure(failure) => failure.adding(&advice).into(),
    }
}
