//! The flags of signing in.

use std::path::PathBuf;

use super::access::AccessList;
use crate::{
    error::Fatal,
    extras::urls::{self, Url, UrlFlag},
    guard::Guard,
    paths::local_path,
};

#[derive(clap::Args)]
#[command(next_help_heading = "HTTP")]
pub struct OAuthFlags {
    /// Let people sign in at this OAuth or OpenID provider; needs the next two
    #[arg(long, global = true, env = "TACKBOARD_MCP_OAUTH_ISSUER", value_name = "URL", value_parser = UrlFlag(issuer))]
    oauth_issuer: Option<Url>,

    /// The URL that clients are given, such as https://board.example.com/mcp
    #[arg(long, global = true, env = "TACKBOARD_MCP_PUBLIC_URL", value_name = "URL", value_parser = UrlFlag(public_url))]
    public_url: Option<Url>,

    /// A TOML file of who may sign in, as which agent, with which role and boards
    #[arg(long, global = true, env = "TACKBOARD_MCP_ACCESS_LIST", value_name = "FILE", value_parser = local_path)]
    access_list: Option<PathBuf>,
}

impl OAuthFlags {
    pub fn any(&self) -> bool {
        self.oauth_issuer.is_some() || self.public_url.is_some() || self.access_list.is_some()
    }

    pub(super) fn all(&self) -> Option<(Url, Url, AccessList)> {
        let access = AccessList(self.access_list.clone()?);
        Some((self.oauth_issuer.clone()?, self.public_url.clone()?, access))
    }

    /// Why these would not start. A provider that is down is no reason, since it may come back.
    pub fn check(&self, guard: &Guard) -> Result<(), Fatal> {
        let mistake = match (&self.oauth_issuer, &self.public_url, &self.access_list) {
            (None, None, None) => return Ok(()),
            (Some(_), Some(_), Some(path)) => {
                AccessList(path.clone()).read(guard)?;
                return Ok(());
            }
            (None, ..) => "--public-url and --access-list apply only with --oauth-issuer URL",
            (_, None, _) => "--oauth-issuer needs --public-url URL, for which tokens must be meant",
            (.., None) => {
                "--oauth-issuer needs --access-list FILE: anyone may have an account there"
            }
        };
        Err(mistake.into())
    }
}

pub fn issuer(text: &str) -> Result<Url, &'static str> {
    // Providers' consoles show the address of their metadata more often than the issuer.
    let text = text.trim().trim_end_matches("/.well-known/openid-configuration");
    secure(text.trim_end_matches("/.well-known/oauth-authorization-server"))
}

fn public_url(text: &str) -> Result<Url, &'static str> {
    secure(text).map(urls::endpoint)
}

fn secure(text: &str) -> Result<Url, &'static str> {
    let url = Some(urls::base(text)?).filter(urls::is_secure);
    url.ok_or("plain http is accepted only on loopback; use https")
}
