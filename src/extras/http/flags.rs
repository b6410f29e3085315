//! The flags of HTTP serving.

use std::{
    net::{Ipv4Addr, SocketAddr, ToSocketAddrs},
    path::PathBuf,
    sync::Arc,
};

use axum::http::uri::Authority;
use clap::builder::BoolishValueParser;

use super::{Admission, TokenFile, hosts::origin};
use crate::{
    call::Gateway, error::Fatal, extras::urls::UrlFlag, paths::local_path, settings::Settings,
};

#[derive(clap::Args)]
#[command(next_help_heading = "HTTP")]
pub struct HttpFlags {
    /// Serve Streamable HTTP at this address instead of stdio: HOST:PORT, or a port on loopback
    #[arg(long = "http", global = true, env = "TACKBOARD_MCP_HTTP", value_name = "ADDR", value_parser = address)]
    pub address: Option<SocketAddr>,

    /// The token file, which gives each caller its actor and role
    #[arg(long, global = true, env = "TACKBOARD_MCP_TOKENS", value_name = "FILE", value_parser = local_path)]
    pub tokens: Option<PathBuf>,

    /// Ask for no token; on loopback only
    #[arg(long, global = true, env = "TACKBOARD_MCP_NO_AUTH", value_parser = BoolishValueParser::new())]
    pub no_auth: bool,

    /// More names that clients may use in the Host header, such as board.example.com
    #[arg(long, global = true, env = "TACKBOARD_MCP_ALLOW_HOST", value_name = "HOSTS", value_delimiter = ',', value_parser = host)]
    pub allow_host: Vec<String>,

    /// More origins that may call, such as https://app.example.com
    #[arg(long, global = true, env = "TACKBOARD_MCP_ALLOW_ORIGIN", value_name = "ORIGINS", value_delimiter = ',', value_parser = UrlFlag(origin))]
    pub allow_origin: Vec<String>,

    #[cfg(feature = "oauth")]
    #[command(flatten)]
    pub oauth: super::oauth::OAuthFlags,
}

impl HttpFlags {
    /// Whether any flag is given that makes no sense over stdio.
    pub fn any(&self) -> bool {
        self.address.is_some() || self.no_auth || self.names_callers()
    }

    /// Whether each caller has its own actor and role.
    pub fn names_callers(&self) -> bool {
        #[cfg(feature = "oauth")]
        if self.oauth.any() {
            return true;
        }
        self.tokens.is_some()
    }

    /// Who is let in. Call [`Self::check`] first, which makes sure that "everyone" is meant.
    #[cfg_attr(not(feature = "oauth"), expect(unused_variables))]
    pub(super) fn admission(&self, gateway: &Arc<Gateway>) -> Admission {
        let file = self.tokens.clone().map(TokenFile);
        #[cfg(feature = "oauth")]
        if let Some(oauth) = super::oauth::OAuth::start(&self.oauth, gateway) {
            return Admission::External(Arc::new(oauth), file);
        }
        file.map_or(Admission::Open, Admission::Tokens)
    }

    /// Why these flags would not start.
    pub fn check(&self, gateway: &Gateway) -> Result<(), Fatal> {
        self.check_combination(&gateway.settings)?;
        if let Some(path) = &self.tokens {
            let tokens = TokenFile(path.clone()).read();
            tokens.map_err(|cause| format!("{cause}; see `tackboard-mcp token new`"))?;
        }
        #[cfg(feature = "oauth")]
        self.oauth.check(&gateway.guard)?;
        Ok(())
    }

    /// Refuses each combination that would be more open than it looks.
    fn check_combination(&self, settings: &Settings) -> Result<(), &'static str> {
        let has_tokens = self.names_callers();
        Err(match self.address {
            None if has_tokens || self.no_auth => {
                "--tokens, --oauth-issuer and --no-auth apply only with --http"
            }
            Some(_) if has_tokens && self.no_auth => {
                "--no-auth contradicts --tokens and --oauth-issuer"
            }
            Some(_) if has_tokens && settings.role.is_some() => {
                "leave out --role: each token has its own"
            }
            Some(_) if !has_tokens && !self.no_auth => {
                "--http needs --tokens FILE (see `tackboard-mcp token new`), --oauth-issuer URL, or on loopback --no-auth"
            }
            Some(address) if self.no_auth && !address.ip().is_loopback() => {
                "--no-auth is accepted only on a loopback address; use --tokens"
            }
            _ => return Ok(()),
        })
    }
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let on_loopback = text.parse().ok().map(|port: u16| (Ipv4Addr::LOCALHOST, port).into());
    on_loopback
        .or_else(|| text.to_socket_addrs().ok()?.next())
        .ok_or("expected HOST:PORT, such as 127.0.0.1:8700")
}

fn host(text: &str) -> Result<String, &'static str> {
    let host = text.trim().parse::<Authority>().ok().filter(|host| !host.host().contains('*'));
    Ok(host
        .ok_or("expected one name, such as board.example.com, with no scheme or wildcard")?
        .to_string())
}
