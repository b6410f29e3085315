//! Starting an agent's process in its copy.

use std::io::{Seek, Write};

use super::Assignment;
use crate::extras::{
    run::{
        Obstacle,
        git::Copy,
        process::{
            Ending, TimeLimits,
            log::{self, Recorded, Recorder},
        },
    },
    team::State,
};

impl Assignment<'_> {
    pub(super) async fn run_agent(
        &self,
        state: &State,
        prompt: &str,
        copy: &Copy,
    ) -> Result<(Ending, Recorded), Obstacle> {
        let Self { run, role, name, id } = *self;
        let agent = run.agent.as_ref().ok_or("there is no command for an agent")?;
        let mut settings = run.agent_settings.clone();
        settings.agent = Some(name.into());
        settings.role = Some(role.name().into());
        if agent.client.is_some() && settings.tools.is_empty() {
            settings.tools = role.tools();
        }
        let in_copy = Some((&run.repository, copy));
        let mut command =
            agent.build(&settings, &run.gateway.extras, &run.folder.home_of(name), in_copy)?;
        let directory = copy.working_dir(&run.repository);
        let mut input = tempfile::tempfile()?;
        input.write_all(agent.input(prompt).as_bytes())?;
        input.rewind()?;
        command.env("PWD", &directory).current_dir(directory).stdin(input);

        run.terminal.line(id, &format!("{name} starts: {}", state.task.title));
        log::prune(&run.folder.records.logs());
        let heading = format!("{name} starts on {id}");
        let recorder = Recorder::new(run.folder.log_of(id, name), &heading, agent.transcript());
        let silence = agent.writes_as_it_goes().then_some(run.flags.silence_timeout);
        let limits = TimeLimits { total: run.flags.task_timeout, silence };
        let unwanted = run.stop.run_until_cancelled(self.until_unwanted(state.history.seen()));
        run.tags(id).run(command, recorder, limits, unwanted).await
    }
}
