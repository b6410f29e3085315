//! `token`: issuing, listing and revoking the tokens of HTTP callers.

use std::{path::PathBuf, process::ExitCode};

use jiff::{Span, SpanRelativeTo, Timestamp};

use crate::{
    error::Fatal,
    guard::Guard,
    http::{Token, TokenFile},
    settings::Settings,
    tools::is_name,
};

/// Without the serving flags, which every subcommand inherits.
pub const BRIEF_HELP: &str = "{about}\n\n{usage-heading} {usage}\n\n{subcommands}";

// `agent` and `role` are declared again so that they never come from the environment.
#[derive(clap::Subcommand)]
pub enum TokenCommand {
    /// Make a token and print it, once. A role of your own needs its --policy
    #[command(help_template = BRIEF_HELP, override_usage = "tackboard-mcp token new --tokens FILE --agent NAME --role ROLE [--expires 30d] [--policy FILE]")]
    New {
        #[arg(long)]
        agent: String,
        #[arg(long)]
        role: String,
        #[arg(long, value_parser = from_now)]
        expires: Option<Timestamp>,
    },
    /// List each token's agent, role and expiry
    #[command(help_template = BRIEF_HELP, override_usage = "tackboard-mcp token list --tokens FILE")]
    List,
    /// Revoke all of an agent's tokens, at once
    #[command(help_template = BRIEF_HELP, override_usage = "tackboard-mcp token revoke --tokens FILE --agent NAME")]
    Revoke {
        #[arg(long)]
        agent: String,
    },
}

impl TokenCommand {
    pub fn run(self, settings: &Settings, file: Option<PathBuf>) -> Result<ExitCode, Fatal> {
        let file = TokenFile(file.ok_or("name the token file with --tokens FILE")?);
        match self {
            Self::New { agent, role, expires } => {
                Guard::load(settings, true)?.role(&role)?;
                if agent.len() > 64 || agent == "--" || !agent.split(':').all(is_name) {
                    return Err(
                        "--agent must be at most 64 letters, digits, `.`, `_`, `-` or inner `:`"
                            .into(),
                    );
                }
                let (token, secret) = Token::issue(agent, role, expires)?;
                file.update(|tokens| add(tokens, token))?;
                super::print(&secret)?;
            }
            Self::List => {
                for token in file.read()? {
                    let verb = if token.has_expired() { "expired" } else { "expires" };
                    let end = token
                        .expires
                        .map_or("never expires".into(), |at| format!("{verb} {at:.0}"));
                    super::print(&format!(
                        "{}\t{}\tcreated {:.0}\t{end}",
                        token.agent, token.role, token.created
                    ))?;
                }
            }
            Self::Revoke { agent } => {
                // `update` would make a folder and a lock file for a mistyped path.
                file.read()?;
                file.update(|tokens| {
                    match tokens.extract_if(.., |token| token.agent == agent).count() {
                        0 => Err(format!("`{agent}` has no token; see `tackboard-mcp token list`")),
                        _ => Ok(()),
                    }
                })?;
                say!("`{agent}` has no token any more");
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn add(tokens: &mut Vec<Token>, new: Token) -> Result<(), String> {
    let is_under =
        |child: &Token, parent: &Token| child.agent.starts_with(&format!("{}:", parent.agent));
    if let Some(old) = tokens.iter().find(|old| is_under(old, &new) || is_under(&new, old)) {
        return Err(format!(
            "of `{}` and `{}`, one could act as the other through a sub-agent",
            old.agent, new.agent
        ));
    }
    tokens.push(new);
    Ok(())
}

fn from_now(text: &str) -> Result<Timestamp, &'static str> {
    let span = text
        .trim()
        .parse::<Span>()
        .and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
    let end = span
        .ok()
        .filter(|span| span.is_positive())
        .and_then(|span| Timestamp::now().checked_add(span).ok());
    end.ok_or("expected a duration in s, m, h, d or w, such as 12h or 30d")
}
