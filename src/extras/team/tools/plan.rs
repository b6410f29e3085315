//! The tasks of `create_many` and `split`: their arguments, their order, and their commands.

use std::collections::{BTreeSet, HashMap};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::{
    error::Failure,
    extras::{
        hex,
        team::notes::{MADE, split_carried},
        toolsets::tasks::fold,
    },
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
    assignee: Option<String>,
    pub labels: Vec<String>,
    /// Keys, or ids of existing tasks
    depends_on: Vec<String>,
    /// Default ready
    pub status: Option<FirstStatus>,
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

    fn prerequisites(&self, ids: &Ids) -> BTreeSet<String> {
        self.depends_on.iter().map(|name| ids.get(name).unwrap_or(name).clone()).collect()
    }

    /// The label by which a repeat finds this task. How it is worked out is a stored format.
    pub fn mark(&self, maker: &str, ids: &Ids) -> String {
        // `split` adds the owner's messages, of which there may be more at a repeat.
        let (description, _) = split_carried(self.description.as_deref().unwrap_or_default());
        let labels: BTreeSet<_> = self.own_labels().map(|label| fold(label.trim())).collect();
        let asked_for =
            json!([maker, self.title.0.trim(), description, labels, self.prerequisites(ids)]);
        format!("{MADE}{}", hex(&Sha256::digest(asked_for.to_string())[..6]))
    }

    /// Without a mark that was copied from another task.
    fn own_labels(&self) -> impl Iterator<Item = &String> {
        self.labels.iter().filter(|label| !label.starts_with(MADE))
    }

    pub fn command(&self, maker: &str, ids: &Ids) -> Result<Command, Failure> {
        Create {
            title: self.title.0.clone(),
            description: self.description.clone(),
            priority: self.priority.clone(),
            assignee: self.assignee.clone(),
            labels: self.own_labels().cloned().chain([self.mark(maker, ids)]).collect(),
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
