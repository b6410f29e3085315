//! `token`: issuing, listing and revoking the tokens of HTTP callers.

use std::process::ExitCode;

use jiff::{Span, SpanRelativeTo, Timestamp};
use qrcode::{QrCode, render::unicode::Dense1x2};

use super::{
    HttpFlags, TokenFile,
    tokens::{Token, sign_in_link},
};
use crate::{
    call::{Extras, Gateway},
    error::Fatal,
    extras::links::Links,
    print,
    settings::{Settings, agent_name, is_name},
};

/// Without the serving flags, which every subcommand inherits.
const BRIEF_HELP: &str = "{about}\n\n{usage-heading} {usage}\n\n{subcommands}";

// `agent` and `role` are declared again so that they never come from the environment.
/// Manage the tokens of HTTP callers
#[derive(clap::Subcommand)]
#[command(help_template = BRIEF_HELP)]
pub enum TokenCommand {
    /// Make a token and print it, once. --boards confines it, --link adds the page's sign-in link and a QR code, and a role of your own needs its --policy
    #[command(help_template = BRIEF_HELP, override_usage = "tackboard-mcp token new --tokens FILE --agent NAME --role ROLE [--expires 30d] [--boards A,B] [--policy FILE] [--link --link-base URL]")]
    New {
        #[arg(long, value_parser = agent_name)]
        agent: String,
        #[arg(long)]
        role: String,
        #[arg(long, value_parser = from_now)]
        expires: Option<Timestamp>,
        #[arg(long = "boards", value_delimiter = ',', value_parser = board_name)]
        confined_to: Option<Vec<String>>,
        #[arg(long)]
        link: bool,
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
    pub fn run(
        self,
        flags: &HttpFlags,
        settings: &Settings,
        extras: &Extras,
    ) -> Result<ExitCode, Fatal> {
        let file = flags.tokens.clone();
        let file = TokenFile(file.ok_or("name the token file with --tokens FILE")?);
        match self {
            Self::New { agent, role, expires, confined_to, link } => {
                let settings = Settings { callers_have_own_roles: true, ..settings.clone() };
                Gateway::new(&settings, extras)?.guard.role(&role)?;
                let page = Links::given(extras).link_base.filter(|_| link);
                if link && page.is_none() {
                    return Err("--link needs the page's URL, as --link-base URL".into());
                }
                let (token, secret) = Token::issue(agent, role, confined_to, expires)?;
                file.update(|tokens| add(tokens, token))?;
                print(&secret)?;
                if let Some(link) = page.map(|page| sign_in_link(&page, &secret)) {
                    // Light on dark, as most terminals are. Phones read either.
                    let code = QrCode::new(&link).map_err(|error| error.to_string())?;
                    let mut code = code.render();
                    let code = code.dark_color(Dense1x2::Light).light_color(Dense1x2::Dark).build();
                    print(&format!("{link}\n{code}"))?;
                }
            }
            Self::List => {
                for token in file.read()? {
                    let verb = if token.has_expired() { "expired" } else { "expires" };
                    let Token { agent, role, boards, created, expires, .. } = token;
                    let end =
                        expires.map_or("never expires".into(), |at| format!("{verb} {at:.0}"));
                    let boards = boards.map(|names| format!("\tboards {}", names.join(",")));
                    let boards = boards.unwrap_or_default();
                    print(&format!("{agent}\t{role}\tcreated {created:.0}\t{end}{boards}"))?;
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
    let span = text.trim().parse::<Span>().ok().filter(|span| span.is_positive());
    let time = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok());
    let end = time.and_then(|time| Timestamp::now().checked_add(time).ok());
    end.ok_or("expected a duration in s, m, h, d or w, such as 12h or 30d")
}

fn board_name(text: &str) -> Result<String, &'static str> {
    is_name(text.trim())
        .then(|| text.trim().into())
        .ok_or("expected the names that --board gives, with commas between")
}
