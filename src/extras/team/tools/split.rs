//! `split`: smaller tasks, for which the caller's task then waits.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    create_many::create,
    plan::{self, Outside, Planned},
};
use crate::{
    call::{Call, Recipe, StepError},
    error::Failure,
    extras::team::{
        cache,
        executor::{Executor, lock_caller},
        notes::{self, CARRIED_MESSAGES, CHECK_LANDING, Kind, NEEDS_PERSON, PART_OF, SPLIT_DEPTH},
        replies::{self, NOTES_BYTES},
        rules::{Action, noted_children, split_depth},
        state::State,
    },
    tack::Document,
    tools::{
        BuiltInRole::Worker,
        Effect, ToolInfo,
        values::{Priority, TaskId},
    },
};

/// Split a task that you hold and that is too large. It is let go, and comes back when the new tasks
/// are done. Safe to repeat.
#[derive(Deserialize, JsonSchema)]
pub struct Split {
    task_id: TaskId,
    /// Up to 20. Priority and labels default to the task's
    #[schemars(length(min = 1, max = 20))]
    tasks: Vec<Planned>,
}

impl Recipe for Split {
    const INFO: ToolInfo =
        ToolInfo::write("split", "Split a task", Effect::IdempotentWrite).for_roles(&[Worker]);

    fn task(&self) -> Option<&str> {
        Some(&self.task_id.0)
    }

    async fn run(mut self, call: Call<'_>) -> Result<Document, StepError> {
        let outside = plan::resolve(&mut self.tasks)?;
        let (me, _lock) = lock_caller(&call).await?;
        let mut executor = Executor::read(&call, me, &self.task_id.0).await?;
        executor.apply(&Action::Split { children: &[] }).await?;
        let parent = executor.state.clone();
        ensure_no_cycle(&call, &parent.task.id, &outside).await?;

        for part in &mut self.tasks {
            inherit(part, &parent, me);
            // Nothing else would make the parts of an unattended agent ready.
            if call.request.caller.task.is_some() {
                part.status = None;
            }
        }
        // A late repeat makes nothing new, whatever has become of the children.
        let children = match noted_children(&parent, me) {
            Some(noted) => {
                let keys = self.tasks.iter().map(Planned::key);
                executor.added["ids"] = keys.zip(noted.iter().cloned()).collect();
                noted
            }
            None => create(&call, me, &self.tasks, &outside, &mut executor.added).await?,
        };
        let action = Action::Split { children: &children };
        executor.apply(&action).await?;
        executor.reply(&action).await
    }
}

/// Gives a part what it gets from the task that `me` splits.
fn inherit(part: &mut Planned, parent: &State, me: &str) {
    let messages = messages_to_carry(parent);
    if !messages.is_empty() {
        let own = part.description.take().map(|own| own + "\n\n").unwrap_or_default();
        part.description = Some(format!("{own}{CARRIED_MESSAGES}{messages}"));
    }
    part.priority.get_or_insert(Priority(parent.task.priority.clone()));

    // Without `needs-person`, a part of the work could land with nobody having read it.
    let inherits_all = part.labels.is_empty();
    let labels = parent.task.labels.iter();
    let inherited = labels.filter(|it| inherits_all || it.eq_ignore_ascii_case(NEEDS_PERSON));
    part.labels.extend(inherited.cloned());
    part.labels.retain(|label| {
        !label.starts_with(SPLIT_DEPTH) && !label.starts_with(PART_OF) && label != CHECK_LANDING
    });
    part.labels.push(format!("{SPLIT_DEPTH}{}", split_depth(parent, me)));
    part.labels.push(format!("{PART_OF}{}", parent.task.id));
}

/// The owner's messages about the task, after those that it carries itself. They go into each part's
/// description, since a note could come after another worker has taken the part.
fn messages_to_carry(parent: &State) -> String {
    let (_, carried) = notes::split_carried(&parent.task.description);
    let messages = replies::newest(parent.history.all(Kind::Amendment), NOTES_BYTES);
    let lines = messages.iter().map(|message| format!("\n- {}: {}", message.by, message.text));
    carried.to_owned() + &lines.collect::<String>()
}

/// tack would refuse the parent's new dependency too, but only after the children were made.
async fn ensure_no_cycle(
    call: &Call<'_>,
    parent: &str,
    outside: &[Outside],
) -> Result<(), StepError> {
    if outside.is_empty() {
        return Ok(());
    }
    let open = cache::open_tasks(call).await?;
    let mut waiting = vec![parent];
    let mut next = 0;
    while let Some(&id) = waiting.get(next) {
        if let Some(Outside { as_typed, .. }) = outside.iter().find(|needed| needed.id == id) {
            let problem = format!("names `{as_typed}`, which cannot be done before {parent} is");
            return Err(Failure::argument("depends_on", problem).into());
        }
        for task in open.iter().map(|state| &state.task) {
            if task.depends_on.iter().any(|needed| needed == id) && !waiting.contains(&&*task.id) {
                waiting.push(&task.id);
            }
        }
        next += 1;
    }
    Ok(())
}
