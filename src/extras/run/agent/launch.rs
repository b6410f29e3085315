//! Starting an agent's process in its copy.

use std::{
    env,
    io::{Seek, Write},
};

use super::{Assignment, client::Workplace, relay::ADDRESS_VARIABLE, server::AgentServer};
use crate::extras::{
    run::{
        Obstacle,
        git::Copy,
        process::{
            Ending, TimeLimits,
            log::{self, Recorded, Recorder},
        },
        start::plan_file,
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
        let repository = &run.repository;
        let tags = run.tags(id).confined_with(copy.path(), agent.access(repository));
        let temporary = tags.temporary_folder()?;
        let (mut command, clean_up) = agent.build(&Workplace {
            repository,
            copy,
            temporary,
            readable: &plan_file::folders_to_read(run),
            is_sandboxed: !run.flags.no_sandbox,
            relay: &env::current_exe()?,
        })?;
        let server = AgentServer::open(&run.agents_gateway, name, role, id).await?;
        command.env(ADDRESS_VARIABLE, server.address()?);
        // Only for scripts to read. The server goes by the address.
        command.env("TACKBOARD_AGENT", name).env("TACKBOARD_MCP_ROLE", role.name());

        let mut input = tempfile::tempfile_in(temporary)?;
        input.write_all(agent.input(prompt).as_bytes())?;
        input.rewind()?;
        let directory = copy.working_dir(repository);
        command.env("PWD", &directory).current_dir(directory).stdin(input);

        run.terminal.line(id, &format!("{name} starts: {}", state.task.title));
        log::prune(&run.folder.records.logs());
        let heading = format!("{name} starts on {id}");
        let recorder = Recorder::new(run.folder.log_of(id, name), &heading, agent.transcript());
        let silence = agent.writes_as_it_goes().then_some(run.flags.silence_timeout);
        let limits = TimeLimits { total: run.flags.task_timeout, silence };
        let unwanted = run.stop.run_until_cancelled(self.until_unwanted(state.history.seen()));
        let ended = server.serve_during(tags.run(command, recorder, limits, unwanted)).await;
        clean_up();
        ended
    }
}
