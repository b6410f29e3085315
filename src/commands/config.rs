//! `config`: the current settings as a client's registration.

use std::process::ExitCode;

use super::clients::{Client, Snippet};
use crate::{
    calls::Gateway,
    error::Fatal,
    guard::Guard,
    settings::{Settings, TOKEN_VARIABLE, name_of},
    tack::Tack,
};

#[derive(clap::Args)]
pub struct Config {
    client: Client,

    /// Print the client's permission rules instead: allow the reads, ask for the writes
    #[arg(long)]
    permissions: bool,

    /// Register a server that runs elsewhere with --http, at this URL
    #[arg(long, value_parser = endpoint)]
    url: Option<String>,
}

impl Config {
    pub fn is_for_stdio(&self) -> bool {
        self.url.is_none() && !self.permissions
    }

    pub async fn run(self, settings: Settings) -> Result<ExitCode, Fatal> {
        let name = &name_of(&self.client);
        let gateway = Gateway::new(settings.clone(), Guard::load(&settings, self.url.is_some())?);
        let snippet = if self.permissions {
            let names = |writes| -> Vec<_> {
                let tools = gateway.tools_of(&gateway.guard.local);
                tools.filter(|tool| tool.writes() == writes).map(|tool| tool.name).collect()
            };
            self.client.permissions(&names(false), &names(true)).ok_or_else(|| {
                format!(
                    "{name} has no file of permission rules; approve tools in its own interface"
                )
            })?
        } else if let Some(url) = &self.url {
            let snippet = self.client.remote(url).ok_or_else(|| {
                format!(
                    "{name} cannot send a token to a remote server; use stdio, with ssh in TACK_CMD"
                )
            })?;
            let (variables, args) = settings.spelled();
            let flags = args.iter().map(String::as_str).filter(|arg| arg.starts_with("--"));
            let unused: Vec<_> = variables.iter().map(|(name, _)| *name).chain(flags).collect();
            if !unused.is_empty() {
                say!(
                    "left out, because the remote server and your token decide: {}",
                    unused.join(", ")
                );
            }
            if self.client != Client::Vscode {
                say!("{name} will read the token from the variable {TOKEN_VARIABLE}");
            }
            snippet
        } else {
            let (variables, args) = anchored(&gateway.tack, name).await.spelled();
            let env = variables.into_iter().map(|(name, value)| (name.into(), value.into()));
            self.client.stdio(std::env::current_exe()?.display().to_string(), args, env.collect())
        };
        let Snippet { content, is_toml, place } = snippet;
        super::print(
            if is_toml { toml::to_string(&content)? } else { format!("{content:#}") }.trim_end(),
        )?;
        say!("merge this into {place}");
        Ok(ExitCode::SUCCESS)
    }
}

/// The same set-up, made to work from any directory and with a bare PATH.
async fn anchored(tack: &Tack, client: &str) -> Settings {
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

fn endpoint(url: &str) -> Result<String, &'static str> {
    let url = url.trim().trim_end_matches('/');
    let rest = url.strip_prefix("https://").or(url.strip_prefix("http://"));
    let has_path =
        rest.ok_or("expected a URL, such as https://board.example.com/mcp")?.contains('/');
    Ok(if has_path { url.into() } else { format!("{url}/mcp") })
}
