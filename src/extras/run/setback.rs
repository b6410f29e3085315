//! What a job tells the board about a task that cannot go on as it is: it goes back, asks, or waits.

use std::sync::Arc;

use super::{
    Obstacle, Run,
    board::Board,
    schedule::{blame::Blame, outcome::Outcome},
};
use crate::extras::team::{Action, Landing, State, clip};

/// Leaves room in a note for what is put around a question.
const QUESTION_BYTES: usize = 2_000;

impl Run {
    /// Only the task's own fault is a round. Nothing happens if the task has moved on meanwhile.
    pub(super) async fn send_back(
        &self,
        state: &State,
        blame: Blame,
        why: &str,
    ) -> Result<Outcome, Obstacle> {
        let now = self.lander.state(&state.task.id).await?;
        if !now.is_in_review() || now.last_offer() != state.last_offer() || self.must_not_start() {
            return Ok(Outcome::Other);
        }
        let outcome =
            if blame == Blame::Task { Landing::Failed(why) } else { Landing::Conflict(why) };
        self.lander.record(&now, outcome).await?;
        self.terminal.line(&state.task.id, &format!("goes back. {why:.300}"));
        Ok(Outcome::SentBack)
    }

    pub(super) async fn ask(
        &self,
        asker: &Board,
        state: &Arc<State>,
        question: &str,
    ) -> Result<(), Obstacle> {
        let question = &clip(question, QUESTION_BYTES);
        let asked = asker.act("ask", state, Action::Ask { question }).await;
        // The team refuses a holder once over a message that it has not read. And it takes the same
        // words for a repeat, which has had its answer.
        if !asked.is_ok_and(|task| task.blocked_reason.is_some()) {
            let now = asker.state(&state.task.id).await?;
            if now.task.version != state.task.version {
                return Ok(());
            }
            let dated = format!("At {:.0}: {question}", jiff::Timestamp::now());
            asker.act("ask", &now, Action::Ask { question: &clip(&dated, QUESTION_BYTES) }).await?;
        }
        self.terminal.line(&state.task.id, &format!("is now a question for you. {question:.300}"));
        Ok(())
    }

    /// Notes on a task in review why it waits, which the inbox shows. Gives the obstacle back.
    pub(super) async fn wait_on_the_board(
        &self,
        state: &Arc<State>,
        obstacle: Obstacle,
    ) -> Obstacle {
        // A full disk is the whole run's trouble. If the note fails, the terminal still says why.
        if obstacle != Obstacle::FullDisk && !self.stop.is_cancelled() {
            let _ = self.lander.record(state, Landing::Waiting(&obstacle.to_string())).await;
        }
        obstacle
    }
}
