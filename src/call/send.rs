//! The four steps by which every tack command of a call is run.

use super::Call;
use crate::{
    error::Failure,
    tack::{Command, Document, Intent, Ready, Slot, StdinTrial},
};

enum Prepared {
    /// The `Slot` counts against the caller's own limit on processes, if it has one.
    Ready(Box<Ready>, Option<Slot>),
    /// tack refused [`StdinTrial`]'s dry run, for a reason that the command would meet too.
    Refused(Box<Document>),
}

impl Call<'_> {
    pub(super) async fn send(&self, command: Command) -> Result<Document, Failure> {
        let actor = self.actor.filter(|_| command.takes_agent);
        let command = command.option("agent", actor);

        let (process, _share) = match self.get_ready(&command).await? {
            Prepared::Ready(process, share) => (process, share),
            Prepared::Refused(refusal) => return Ok(*refusal),
        };
        // A pause may have begun while we waited for the process.
        self.admitted(&command.intent)?;
        self.audit(&command.intent).await?;
        self.hand_over(&command, *process).await
    }

    /// All the waiting is done here, while the board is still untouched.
    async fn get_ready(&self, command: &Command) -> Result<Prepared, Failure> {
        let Self { gateway, request, board, .. } = self;
        let share = request.caller.take_share(command.intent.writes.then_some(&**board)).await?;
        if let StdinTrial::Refused(refusal) = gateway.launcher.try_out_stdin(board, command).await?
        {
            return Ok(Prepared::Refused(refusal.into()));
        }
        let process = gateway.launcher.ready(board, command).await?;
        request.client_caught_up().await;
        Ok(Prepared::Ready(process.into(), share))
    }

    /// Records a call's first write, and then checks once more, since locking the log can take time.
    async fn audit(&self, intent: &Intent) -> Result<(), Failure> {
        if intent.writes && self.trail.must_record_start() {
            self.trail.record_start(&self.request.caller).await?;
            self.admitted(intent)?;
        }
        Ok(())
    }

    /// From here on a write may have happened, so the trail is told of each stage.
    async fn hand_over(&self, command: &Command, process: Ready) -> Result<Document, Failure> {
        let running = process.send()?;
        if command.intent.writes {
            self.trail.write_sent();
        }
        let mut document = running.document().await?;
        if command.intent.writes {
            self.trail.write_answered(&document);
        }
        document.advice = command.advice.and_then(|advice| advice(&document));
        Ok(document)
    }
}
