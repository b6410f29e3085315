//! What a command line would serve, for the commands that describe it to a client.

use crate::{
    call::Gateway,
    error::Fatal,
    settings::Settings,
    tack::{self, Board, Launcher, Source},
};

pub struct ToolNames {
    /// Served or not.
    pub all: Vec<&'static str>,
    pub reads: Vec<&'static str>,
    pub writes: Vec<&'static str>,
}

/// The tools that these settings and their role offer.
pub fn tool_names(settings: &Settings, is_remote: bool) -> Result<ToolNames, Fatal> {
    let gateway =
        Gateway::new(&Settings { callers_have_own_roles: is_remote, ..settings.clone() })?;
    let names = |writes| {
        let tools = gateway.tools_of(&gateway.guard.local).map(|tool| tool.info);
        tools.filter(|tool| tool.writes() == writes).map(|tool| tool.name).collect()
    };
    let all = gateway.catalogue.all().iter().map(|tool| tool.name).collect();
    Ok(ToolNames { all, reads: names(false), writes: names(true) })
}

/// The same set-up, made to work from any directory and with a bare PATH.
pub async fn anchored(settings: &Settings, client: &str) -> Settings {
    let launcher = Launcher::new(settings);
    let mut settings = settings.clone();
    let tack = launcher.installation().await.inspect_err(|failure| say!("{failure}")).ok();
    // A wrapper such as `uv run` depends on the directory. So does a .tackboard.toml, from which
    // tack reads stale_claim_after even with --db.
    let is_wrapped = tack.as_ref().is_some_and(|tack| !tack.program.args.is_empty());
    let has_config = tack::config_file(&launcher).is_some();
    let mut needs_dir = is_wrapped || has_config;
    if settings.db.is_none() && settings.boards.is_empty() {
        needs_dir = true;
        if !has_config {
            say!("no board is configured here; pass --db PATH, and --init to create it");
        }
    }
    for db in settings.db.iter_mut().chain(settings.boards.iter_mut().map(|board| &mut board.db)) {
        let board = Board::new(None, Some(db.clone()), Source::Settings);
        // Made absolute, a mistaken path would no longer be recognised.
        let misplaced = tack::misplaced(&launcher, &board).await;
        match (misplaced, tack::locate(&launcher, &board).await) {
            (None, Some(file)) => *db = file.path.display().to_string(),
            (misplaced, _) => {
                misplaced.inspect(|misplaced| say!("{misplaced}"));
                needs_dir = true;
            }
        }
    }
    if needs_dir {
        settings.dir = Some(settings.working_dir());
    }
    settings.tack_cmd = tack.map(|tack| tack.program.to_tack_cmd()).or(settings.tack_cmd);
    settings.agent.get_or_insert_with(|| {
        say!("no actor is set, so writes will be recorded as {client}; pass --agent to choose");
        client.into()
    });
    for problem in settings.unexpanded() {
        say!("{problem}; this works only if {client} expands it");
    }
    settings
}
