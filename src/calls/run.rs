//! A parsed call on its way to tack.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde_json::json;
use tokio::sync::SemaphorePermit;

use super::{Answer, Gateway, Origin, Reader, advice, find};
use crate::{
    error::{Code, Failure},
    guard::Entry,
    tack::{Command, Document},
    tools::{Action, Args},
};

const DEFAULT_AUDIT_RECORDS: usize = 20;

pub struct Run<'a> {
    pub gateway: &'a Gateway,
    pub origin: &'a Origin,
    pub args: Args,
    pub entry: Entry,
    /// Whether tack may have changed the board.
    pub writing: AtomicBool,
    actor: Option<String>,
    /// A wait runs tack many times, and is announced in the audit log once.
    announced: AtomicBool,
}

impl<'a> Run<'a> {
    pub fn new(gateway: &'a Gateway, origin: &'a Origin, args: Args) -> Self {
        let actor = origin.caller.agent.as_ref().map(|agent| match args.text("sub_agent") {
            Some(sub_agent) => format!("{agent}:{sub_agent}"),
            None => agent.clone(),
        });
        let entry = Entry::new(&origin.caller, actor.as_deref(), Some(&args));
        Self { gateway, origin, args, entry, actor, writing: false.into(), announced: false.into() }
    }

    pub async fn answer(&self, valid: Result<(), Failure>) -> Result<Answer, Failure> {
        let Self { gateway, args, .. } = self;
        self.admitted()?;
        valid?;
        if self.actor.is_none() && args.text("sub_agent").is_some() {
            return Err(Failure::argument("sub_agent", "needs an agent: set TACKBOARD_AGENT"));
        }
        gateway.ensure_board().await;
        let document = match args.tool.action {
            Action::Tack => self.tack(args.command()).await?,
            Action::Find => find::view(args, self.tack(find::command(args)).await?)?,
            Action::Wait => self.wait().await?,
            Action::CheckUp => {
                let _turn = self.turn().await;
                Document::own(json!(gateway.check_up(Reader::Agent, &self.origin.caller).await))
            }
            Action::RecentAudit => self.recent_audit()?,
        };
        let advice = advice::on(&gateway.tack, args, &document).await;
        Ok(Answer { document, advice })
    }

    /// Asked again after every wait, because the answer can change.
    pub fn admitted(&self) -> Result<(), Failure> {
        self.gateway.guard.admits(&self.origin.caller, &self.args)
    }

    pub async fn tack(&self, command: Command) -> Result<Document, Failure> {
        let writes = self.args.tool.writes();
        let go_ahead = async {
            self.admitted()?;
            if let Some(audit) = self.gateway.guard.audit.as_ref().filter(|_| writes)
                && !self.announced.swap(true, Relaxed)
            {
                audit.append(&self.entry, true).await.map_err(|error| {
                    let cause =
                        format!("No write runs while the audit log cannot be written: {error}");
                    self.origin.caller.denied("audit", &cause)
                })?;
                // The log's lock may have been long in coming.
                self.admitted()?;
            }
            self.writing.store(writes, Relaxed);
            Ok(())
        };
        let command = command.acting_as(self.actor.as_deref().filter(|_| writes));
        let _turn = self.turn().await;
        self.gateway.tack.run(&command, go_ahead).await
    }

    /// A token's calls queue behind each other first, and so not in front of everyone else's.
    async fn turn(&self) -> Option<SemaphorePermit<'_>> {
        self.origin.caller.credential.as_ref()?.children()?.acquire().await.ok()
    }

    fn recent_audit(&self) -> Result<Document, Failure> {
        let limit = self.args.number("limit").unwrap_or(DEFAULT_AUDIT_RECORDS);
        let recent = self.gateway.guard.audit.as_ref().map(|audit| audit.recent(limit)).transpose();
        let records = recent.map_err(|error| {
            self.origin.caller.denied("audit", &format!("The audit log cannot be read: {error}"))
        })?;
        Ok(Document::own(json!({"document": "audit_recent", "records": records})))
    }

    pub fn qualified(&self, failure: Failure) -> Failure {
        let started =
            self.writing.load(Relaxed) && !matches!(failure.code, Code::TackNotFound | Code::Busy);
        if started { failure.outcome_unknown() } else { failure }
    }
}
