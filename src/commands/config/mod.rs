//! `config`: the current settings as a client's registration.

mod clients;

use std::process::ExitCode;

use self::clients::{Client, Snippet};
use super::{Cli, served};
use crate::{
    error::Fatal,
    settings::{TOKEN_VARIABLE, name_of},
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

    pub async fn run(self, cli: &Cli) -> Result<ExitCode, Fatal> {
        let settings = &cli.settings;
        let name = &name_of(&self.client);
        let tools = served::tool_names(settings, self.url.is_some())?;
        let snippet = if self.permissions {
            self.client.permissions(&tools.reads, &tools.writes).ok_or_else(|| {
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
            let (variables, args) = served::anchored(settings, name).await.spelled();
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

fn endpoint(url: &str) -> Result<String, &'static str> {
    let url = url.trim().trim_end_matches('/');
    let rest = url.strip_prefix("https://").or(url.strip_prefix("http://"));
    let has_path =
        rest.ok_or("expected a URL, such as https://board.example.com/mcp")?.contains('/');
    Ok(if has_path { url.into() } else { format!("{url}/mcp") })
}
