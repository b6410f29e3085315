//! The tasks of `create_many` and `split`: their arguments, their order, and their commands.

use std::collections::{BTreeSet, HashMap};

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    error::Failure,
    extras::toolsets::tasks::fold,
    tack::Command,
    tools::{
        OneCommand,
        twelve::Create,
        values::{FirstStatus, NotBlank, Priority, TaskId, task_id},
    },
};

#[derive(Deserialize, JsonSchema)]
pub struct Planned {
    /// A short name for depends_on; default the title
    key: Option<NotBlank>,
    pub title: NotBlank,
    /// The goal, and how to check it
    pub description: Option<String>,
    pub priority: Option<Priority>,
    pub assignee: Option<String>,
    pub labels: Vec<String>,
    /// Keys, or ids of existing tasks
    pub depends_on: Vec<String>,
    /// Default ready
    status: Option<FirstStatus>,
}

/// From keys to the ids of the tasks that exist.
pub type Ids = HashMap<String, String>;

impl Planned {
    pub fn key(&self) -> &str {
        &self.key.as_ref().unwrap_or(&self.title).0
    }

    pub fn status(&self) -> FirstStatus {
        self.status.clone().unwrap_or(FirstStatus("ready".into()))
    }

    pub fn prerequisites(&self, ids: &Ids) -> BTreeSet<String> {
        self.depends_on.iter().map(|name| ids.get(name).unwrap_or(name).clone()).collect()
    }

    pub fn command(&self, ids: &Ids) -> Result<Command, Failure> {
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
}

/// A prerequisite that is not in the plan.
pub struct Outside {
    /// The task that needs it.
    pub key: String,
    pub as_typed: String,
    pub id: String,
}

/// Rewrites each `depends_on` to an exact key or a full id, and gives the latter.
pub fn resolve(tasks: &mut [Planned]) -> Result<Vec<Outside>, Failure> {
    let keys: Vec<String> = tasks.iter().map(|planned| planned.key().into()).collect();
    let spelling = |name: &str| task_id(name).unwrap_or(fold(name.trim()));
    let mut outside = Vec::new();
    for (planned, key) in tasks.iter_mut().zip(&keys) {
        for name in planned.depends_on.iter_mut().filter(|name| !keys.contains(name)) {
            let id = task_id(name);
            // A full id always means the board's task.
            let is_alike = |other: &&String| {
                *other != key && spelling(other) == spelling(name) && id.as_ref() != Some(name)
            };
            *name = match (&Vec::from_iter(keys.iter().filter(is_alike))[..], id.clone()) {
                ([only], _) => (*only).clone(),
                ([], Some(id)) => {
                    outside.push(Outside {
                        key: key.clone(),
                        as_typed: name.clone(),
                        id: id.clone(),
                    });
                    id
                }
                ([], None) => return Err(unknown(name)),
                ([one, other, ..], _) => {
                    let problem =
                        format!("names `{name:.100}`, which may be `{one:.100}` or `{other:.100}`");
                    return Err(Failure::argument("depends_on", problem));
                }
            };
        }
    }
    Ok(outside)
}

pub fn unknown(name: &str) -> Failure {
    Failure::argument(
        "depends_on",
        format!("names `{name:.100}`, which is neither a key nor a task"),
    )
}

/// Prerequisites first, and otherwise as given.
pub fn in_order(tasks: &[Planned]) -> Result<Vec<&Planned>, Failure> {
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
