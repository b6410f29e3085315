//! What a command line would serve, for the commands that describe it to a client.

use crate::{calls::Gateway, error::Fatal, guard::Guard, settings::Settings, tack::Tack};

pub struct ToolNames {
    pub reads: Vec<&'static str>,
    pub writes: Vec<&'static str>,
}

/// The tools that these settings and their role offer.
pub fn tool_names(settings: &Settings, is_remote: bool) -> Result<ToolNames, Fatal> {
    let gateway = Gateway::new(settings.clone(), Guard::load(settings, is_remote)?);
    let names = |writes| {
        let tools = gateway.tools_of(&gateway.guard.local);
        tools.filter(|tool| tool.writes() == writes).map(|tool| tool.name).collect()
    };
    Ok(ToolNames { reads: names(false), writes: names(true) })
}

/// The same set-up, made to work from any directory and with a bare PATH.
pub async fn anchored(settings: &Settings, client: &str) -> Settings {
    let tack = Tack::new(settings.clone());
    let mut settings = tack.settings.clone();
    let program = tack.program().await.inspect_err(|failure| say!("{}", failure.message)).ok();
    let board = tack.local_board().await;
    if settings.db.is_none() && board.is_none() {
        say!("no board is configured here; pass --db PATH, and --init to create it");
    }
    // A wrapper such as `uv run`, a relative path and a .tackboard.toml all depend on the directory.
    let is_wrapped = program.as_ref().is_some_and(|program| !program.args.is_empty());
    let named_board = board.filter(|board| board.config.is_none());
    if is_wrapped || named_board.is_none() {
        settings.dir = Some(settings.working_dir());
    }
    settings.db = named_board.map(|board| board.path.display().to_string()).or(settings.db);
    settings.tack_cmd = program.map(|program| program.spelled()).or(settings.tack_cmd);
    settings.agent.get_or_insert_with(|| {
        say!("no actor is set, so writes will be recorded as {client}; pass --agent to choose");
        client.into()
    });
    for problem in settings.unexpanded() {
        say!("{problem}; this works only if {client} expands it");
    }
    settings
}
