//! What a job tells the board about a task that cannot go on as it is: it goes back, asks, or waits.

use std::sync::Arc;

use super::{Obstacle, Run, blame::Blame, board::Board, outcome::Outcome};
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
        let task = asker.act("ask", state, Action::Ask { question }).await?;
        if task.blocked_reason.is_none() {
            // The team takes the same words for a repeat, which has had its answer.
            let question = &clip(
                &format!("Once more, at {:.0}: {question}", jiff::Timestamp::now()),
                QUESTION_BYTES,
            );
            asker.act("ask", state, Action::Ask { question }).await?;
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
        if !obstacle.is_full_disk() && !self.stop.is_cancelled() {
            let _ = self.lander.record(state, Landing::Waiting(&obstacle.to_string())).await;
        }
        obstacle
    }
}
