//! The person's commands: `inbox`, `approve`, `answer`, `send-back` and `free`.
//!
//! Each only calls the team's tools, as the page does, and prints their replies. So it has the same
//! rules and guards as any other caller.

mod choices;
mod listing;
mod person;
mod runs;
mod screen;
mod task;

use std::{
    io::{self, IsTerminal, Write},
    num::NonZeroU64,
    process::ExitCode,
};

use serde::de::DeserializeOwned;
use serde_json::json;

use self::{
    person::{Person, Refused, TaskName},
    screen::{Screen, one_line},
};
use super::{
    events::EventId,
    plain::escaped_json,
    replies::{ActionReply, EventRow},
    tools::task_state,
};
use crate::{call::Extras, error::Fatal, extras::toolsets::tasks::Status, settings::Settings};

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
    limit: usize,

    /// Also list what became of each task since then: 8h, 2d, 22:00 or 2026-01-31
    #[arg(long, value_name = "WHEN")]
    since: Option<String>,
}

#[derive(clap::Subcommand)]
pub enum Decision {
    /// Approve a task's work, which makes it done or lets `run` land it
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
    /// Return a task's work to its author, also once it is done
    SendBack {
        #[command(flatten)]
        target: Target,
        /// What must change, in quotes
        #[arg(allow_hyphen_values = true)]
        reason: String,
    },
    /// Let any agent take a stale task, or take a task whose landing needed a look out of the inbox
    Free {
        #[command(flatten)]
        target: Target,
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
        if self.json {
            let (document, code) = match self.read(&person).await {
                Ok(document) => (document, ExitCode::SUCCESS),
                Err(Refused(document)) => (document, ExitCode::FAILURE),
            };
            crate::print(&escaped_json(&document))?;
            return Ok(code);
        }

        let mut screen = Screen::new();
        match &self.task {
            Some(task) => {
                let state = self.read(&person).await?;
                task::show(&mut screen, &person, task, &state).await;
                choices::show(&mut screen, &person, task, &state);
            }
            None => listing::show(&mut screen, &person, &self.read(&person).await?, self.limit),
        }
        screen.print()?;
        Ok(ExitCode::SUCCESS)
    }

    async fn read<T: DeserializeOwned>(&self, person: &Person) -> Result<T, Refused> {
        match &self.task {
            Some(task) => person.call_about(task, "task_state", json!({})).await,
            None => person.call("inbox", json!({"limit": self.limit, "since": self.since})).await,
        }
    }
}

impl Decision {
    pub async fn run(self, settings: &Settings, extras: &Extras) -> Result<ExitCode, Fatal> {
        let person = Person::new(settings, extras)?;
        let Target { task, seen } = self.target();
        let seen = match seen {
            Some(seen) => EventId::from(*seen),
            None => self.show_and_ask(&person).await?,
        };
        let (tool, arguments) = match &self {
            Self::Approve { .. } => ("approve", json!({"seen": seen})),
            Self::Answer { text, .. } => ("answer", json!({"seen": seen, "text": text})),
            Self::SendBack { reason, .. } => {
                ("verdict", json!({"seen": seen, "verdict": "changes", "reason": reason}))
            }
            Self::Free { .. } => ("free", json!({"seen": seen})),
        };
        let reply = person.call_about(task, tool, arguments).await;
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
                list_events(&mut screen, &refused.news());
                screen.advise("Read it, and decide again", &person.command_to_read(task));
                Err(screen.into_text().into())
            }
        }
    }

    fn target(&self) -> &Target {
        let (Self::Approve { target }
        | Self::Answer { target, .. }
        | Self::SendBack { target, .. }
        | Self::Free { target }) = self;
        target
    }

    /// The `seen` of what was shown, once the person has agreed.
    async fn show_and_ask(&self, person: &Person) -> Result<EventId, Fatal> {
        let task = &self.target().task;
        if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
            let read = person.command_to_read(task);
            let advice = "To decide without one, add the --seen that this prints";
            return Err(format!("there is no terminal to ask in. {advice}: {read}").into());
        }
        let state: task_state::Reply = person.call_about(task, "task_state", json!({})).await?;
        let mut screen = Screen::new();
        task::show(&mut screen, person, task, &state).await;
        screen.print()?;

        let offer = match self {
            Self::Approve { .. } => choices::to_approve(&state),
            Self::Answer { .. } => choices::to_answer(&state),
            Self::SendBack { .. } => choices::to_send_back(&state),
            Self::Free { .. } => choices::to_free(&state),
        };
        let question = offer.map_err(|why_not| format!("{task} {why_not}"))?;
        write!(io::stdout(), "\n{question}? [y/N] ")?;
        io::stdout().flush()?;
        let typed = tokio::task::spawn_blocking(|| io::stdin().lines().next()).await?;
        match typed.transpose()?.unwrap_or_default().trim().to_lowercase().as_str() {
            "y" | "yes" => Ok(state.summary.seen),
            _ => Err("nothing has changed".into()),
        }
    }

    fn confirm(&self, screen: &mut Screen, reply: &ActionReply) {
        let task = self.target().task.with_id(&reply.task.id);
        let status = reply.task.status;
        let outcome = match self {
            _ if !reply.changed => &format!("is unchanged, and its status is {status}"),
            Self::Approve { .. } if status == Status::Done => "is done",
            Self::Approve { .. } => "is approved, and is done once `run` has landed it",
            Self::Answer { .. } => "has your answer",
            Self::SendBack { .. } => "is sent back",
            Self::Free { .. } => "is freed",
        };
        screen.line(&format!("{task} {outcome}."));
        if !reply.unseen.is_empty() {
            screen.heading("This came at the same moment, and you have not read it:");
            list_events(screen, &reply.unseen);
        }
    }
}

fn list_events(screen: &mut Screen, events: &[EventRow]) {
    for EventRow { event, by, detail, .. } in events {
        screen.line(&format!("  {} by {}", one_line(event), one_line(by)));
        screen.quote_each(detail);
    }
}
