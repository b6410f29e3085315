//! The person at the terminal, as a caller of the team's tools.

use std::{convert::Infallible, env, fmt, str::FromStr, sync::Arc};

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::screen::one_line;
use crate::{
    call::{CallError, Extras, Gateway, Request},
    error::{Code, Failure, Fatal},
    extras::team::replies::EventRow,
    settings::{Flag, Settings},
    tack::Document,
};

const DEFAULT_NAME: &str = "person";

pub struct Person {
    gateway: Arc<Gateway>,
    request: Request,
    /// What another command needs to reach the same boards, under the same name and guards.
    flags: Vec<String>,
}

/// The document of a call that failed.
#[derive(Debug, thiserror::Error)]
#[error("{}", Fault::of(&.0["error"]).message())]
pub struct Refused(pub Value);

/// What we read of an error in tack's format.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fault {
    message: String,
    details: Details,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Details {
    events: Vec<EventRow>,
}

/// A task as the person names it: `T-12`, or among several boards `shop/T-12`.
#[derive(Clone)]
pub struct TaskName {
    board: Option<String>,
    id: String,
}

impl Person {
    pub fn new(settings: &Settings, extras: &Extras) -> Result<Self, Fatal> {
        let mut settings =
            Settings { toolsets: Vec::new(), tools: Vec::new(), init: false, ..settings.clone() };
        let flags = settings.to_flags().into_iter().flat_map(as_words).collect();
        settings.toolsets.push("team".into());
        settings.agent.get_or_insert(DEFAULT_NAME.into());
        // With a policy, leaving out the role stays the mistake that it is for a server.
        if settings.policy.is_none() {
            settings.role.get_or_insert("owner".into());
        }
        let gateway = Gateway::new(&settings, extras)?;
        let request = Request::new(gateway.guard.local.clone(), CancellationToken::new());
        Ok(Self { gateway, request, flags })
    }

    pub async fn call<T: DeserializeOwned>(
        &self,
        tool: &str,
        arguments: Value,
    ) -> Result<T, Refused> {
        let arguments = arguments.as_object().cloned().unwrap_or_default();
        let read = |document: Document| {
            Ok(if document.failed() {
                Err(Refused(document.parse()?))
            } else {
                Ok(document.parse()?)
            })
        };
        match self.gateway.call(&self.request, tool, &arguments, read).await {
            Ok(reply) => reply,
            Err(CallError::Failed(failure)) => Err(Refused(failure.envelope())),
            Err(CallError::UnknownTool) => {
                Err(Refused::because(format!("There is no tool `{tool}`.")))
            }
        }
    }

    pub async fn call_about<T: DeserializeOwned>(
        &self,
        task: &TaskName,
        tool: &str,
        mut arguments: Value,
    ) -> Result<T, Refused> {
        arguments["task_id"] = task.id.as_str().into();
        if let Some(board) = &task.board {
            if self.settings().boards.is_empty() {
                return Err(Refused::because(format!(
                    "{task} names a board, but no --board does."
                )));
            }
            arguments["board"] = board.as_str().into();
        }
        self.call(tool, arguments).await
    }

    pub fn may_call(&self, tool: &str) -> bool {
        self.gateway.offers(&self.request.caller, tool, None)
    }

    pub fn settings(&self) -> &Settings {
        &self.gateway.settings
    }

    /// One of our command lines, to paste into a shell. `last` comes last, where it is easy to edit.
    pub fn command(&self, first: &[&str], last: &[&str]) -> String {
        let program = env::args_os().next().unwrap_or(env!("CARGO_PKG_NAME").into());
        let program = program.to_string_lossy();
        let flags = Vec::from_iter(self.flags.iter().map(String::as_str));
        shell_words::join([&[&*program], first, &flags, last].concat())
    }

    pub fn command_to_read(&self, task: &TaskName) -> String {
        self.command(&["inbox", &task.to_string()], &[])
    }

    /// The page needs a name, and gets the one that the decisions here are made under.
    pub fn command_for_page(&self) -> String {
        let has_name = self.flags.iter().any(|flag| flag.starts_with("--agent"));
        self.command(&["ui"], if has_name { &[] } else { &["--agent", DEFAULT_NAME] })
    }

    /// Waits for what a call has left running, such as a notification.
    pub async fn finish(&self) {
        self.gateway.drain().await;
    }
}

fn as_words(flag: Flag) -> Vec<String> {
    // The shell has its `TACK_CMD` already, and that may hold a secret.
    if flag.name == "--tack-cmd" && env::var("TACK_CMD").ok() == flag.value {
        return Vec::new();
    }
    match flag.value {
        Some(value) if value.starts_with('-') => vec![format!("{}={value}", flag.name)],
        Some(value) => vec![flag.name.into(), value],
        None => vec![flag.name.into()],
    }
}

impl Refused {
    fn because(message: String) -> Self {
        Self(Failure::new(Code::InvalidArguments, message).envelope())
    }

    /// The events that came after `seen`, if they are why.
    pub fn news(&self) -> Vec<EventRow> {
        Fault::of(&self.0["error"]).details.events
    }
}

impl Fault {
    pub fn of(error: &Value) -> Self {
        Self::deserialize(error).unwrap_or_default()
    }

    pub fn message(&self) -> String {
        one_line(&self.message)
    }
}

impl TaskName {
    pub fn new(board: Option<&String>, id: &str) -> Self {
        Self { board: board.cloned(), id: one_line(id) }
    }

    /// The same task, with its id as a reply spells it.
    pub fn with_id(&self, id: &str) -> Self {
        Self::new(self.board.as_ref(), id)
    }
}

/// The tools check both parts, and say what is wrong with them.
impl FromStr for TaskName {
    type Err = Infallible;

    fn from_str(typed: &str) -> Result<Self, Infallible> {
        Ok(match typed.split_once('/') {
            Some((board, id)) => Self { board: Some(board.trim().into()), id: id.into() },
            None => Self { board: None, id: typed.into() },
        })
    }
}

impl fmt::Display for TaskName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.board {
            Some(board) => write!(f, "{board}/{}", self.id),
            None => f.write_str(&self.id),
        }
    }
}
