//! The person's commands: `inbox`, `approve`, `answer` and `send-back`.
//!
//! Each only calls the team's tools, as the page does, and prints their replies. So it has the same
//! rules and guards as any other caller.

mod listing;
mod person;
mod screen;
mod task;

use std::{
    io::{self, IsTerminal, Write},
    num::NonZeroU64,
    process::ExitCode,
};

use serde_json::{Value, json};

use self::{
    person::{Person, Refused, TaskName},
    screen::{Screen, items, text},
};
use super::plain::escaped_json;
use crate::{call::Extras, error::Fatal, settings::Settings};

/// List what waits for a person, or show one task
#[derive(clap::Args)]
pub struct Inbox {
    /// Show this task, and the commands to run next: T-12, or BOARD/T-12
    #[arg(conflicts_with_all = ["limit", "since"])]
    task: Option<TaskName>,

    /// Print the tool's JSON document
    #[arg(long)]
    json: bool,

    /// At most this many rows of each kind
    #[arg(long, default_value_t = 20)]
    limit: u32,

    /// Also list what became of each task since then: 8h, 2d, 22:00 or 2026-01-31
    #[arg(long, value_name = "WHEN")]
    since: Option<String>,
}

#[derive(clap::Subcommand)]
pub enum Decision {
    /// Approve a task's work, which makes it done or lets `run` merge it
    Approve {
        #[command(flatten)]
        target: Target,
    },
    /// Answer a task's question
    Answer {
        #[command(flatten)]
        target: Target,
        /// Your answer, in quotes
        #[arg(allow_hyphen_values = true)]
        text: String,
    },
    /// Return a task's work to its author
    SendBack {
        #[command(flatten)]
        target: Target,
        /// What must change, in quotes
        #[arg(allow_hyphen_values = true)]
        reason: String,
    },
}

#[derive(clap::Args)]
pub struct Target {
    /// T-12, or BOARD/T-12
    task: TaskName,

    /// Do not ask, but refuse if the task has changed since this event; `inbox TASK` prints it
    #[arg(long, value_name = "N")]
    seen: Option<NonZeroU64>,
}

impl Inbox {
    pub async fn run(self, settings: &Settings, extras: &Extras) -> Result<ExitCode, Fatal> {
        let person = Person::new(settings, extras)?;
        let reply = match &self.task {
            Some(task) => person.call_about(task, "task_state", json!({})).await,
            None => person.call("inbox", json!({"limit": self.limit, "since": self.since})).await,
        };
        let document = match reply {
            Ok(document) => document,
            Err(Refused(document)) if self.json => {
                crate::print(&escaped_json(&document))?;
                return Ok(ExitCode::FAILURE);
            }
            Err(refused) => return Err(refused.into()),
        };

        let mut screen = Screen::new();
        match &self.task {
            _ if self.json => screen.line(&escaped_json(&document)),
            Some(task) => {
                task::show(&mut screen, &person, task, &document).await;
                task::next_commands(&mut screen, &person, task, &document);
            }
            None => listing::show(&mut screen, &document),
        }
        screen.print()?;
        Ok(ExitCode::SUCCESS)
    }
}

impl Decision {
    pub async fn run(self, settings: &Settings, extras: &Extras) -> Result<ExitCode, Fatal> {
        let person = Person::new(settings, extras)?;
        let Target { task, seen } = self.target();
        let seen = match seen {
            Some(seen) => json!(seen),
            None => self.show_and_ask(&person).await?,
        };
        let reply = match &self {
            Self::Approve { .. } => person.call_about(task, "approve", json!({"seen": seen})).await,
            Self::Answer { text, .. } => {
                person.call_about(task, "answer", json!({"seen": seen, "text": text})).await
            }
            Self::SendBack { reason, .. } => {
                let verdict = json!({"seen": seen, "verdict": "changes", "reason": reason});
                person.call_about(task, "verdict", verdict).await
            }
        };
        person.finish().await;

        let mut screen = Screen::new();
        match reply {
            Ok(reply) => {
                self.confirm(&mut screen, &reply);
                screen.print()?;
                Ok(ExitCode::SUCCESS)
            }
            Err(refused) if refused.news().is_empty() => Err(refused.into()),
            Err(refused) => {
                screen.line(&format!("{task} has changed since you read it:"));
                list_events(&mut screen, refused.news());
                screen.heading("Read it, and decide again:");
                screen.command(&person.command("inbox", task, &[]));
                Err(screen.into_text().into())
            }
        }
    }

    fn target(&self) -> &Target {
        let (Self::Approve { target }
        | Self::Answer { target, .. }
        | Self::SendBack { target, .. }) = self;
        target
    }

    /// The `seen` of what was shown, once the person has agreed.
    async fn show_and_ask(&self, person: &Person) -> Result<Value, Fatal> {
        let task = &self.target().task;
        if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
            let read = person.command("inbox", task, &[]);
            let advice = "To decide without one, add the --seen that this prints";
            return Err(format!("there is no terminal to ask in. {advice}: {read}").into());
        }
        let state = person.call_about(task, "task_state", json!({})).await?;
        let mut screen = Screen::new();
        task::show(&mut screen, person, task, &state).await;
        screen.print()?;

        let question = match self {
            Self::Answer { .. } if task::is_asked(&state) => "Send your answer",
            Self::Answer { .. } => return Err(format!("{task} has no open question").into()),
            _ if !task::is_handed_in(&state) => {
                return Err(format!("{task} has no work that waits for a decision").into());
            }
            Self::Approve { .. } => task::offer_to_approve(&state),
            Self::SendBack { .. } => "Send it back",
        };
        write!(io::stdout(), "\n{question}? [y/N] ")?;
        io::stdout().flush()?;
        let typed = tokio::task::spawn_blocking(|| io::stdin().lines().next()).await?;
        match typed.transpose()?.unwrap_or_default().trim().to_lowercase().as_str() {
            "y" | "yes" => Ok(state["seen"].clone()),
            _ => Err("nothing has changed".into()),
        }
    }

    fn confirm(&self, screen: &mut Screen, reply: &Value) {
        let task = self.target().task.with_id(&reply["task"]["id"]);
        let outcome = match self {
            _ if reply["changed"] == false => {
                format!("is unchanged, and its status is {}", text(&reply["task"]["status"]))
            }
            Self::Approve { .. } if reply["task"]["status"] == "done" => "is done".into(),
            Self::Approve { .. } => "is approved, and is done once `run` has merged it".into(),
            Self::Answer { .. } => "has your answer".into(),
            Self::SendBack { .. } => "is sent back".into(),
        };
        screen.line(&format!("{task} {outcome}."));
        if !items(&reply["unseen"]).is_empty() {
            screen.heading("This came at the same moment, and you have not read it:");
            list_events(screen, items(&reply["unseen"]));
        }
    }
}

fn list_events(screen: &mut Screen, events: &[Value]) {
    for event in events {
        screen.line(&format!("  {} by {}", text(&event["event"]), text(&event["by"])));
        screen.quote(&event["detail"]);
    }
}
