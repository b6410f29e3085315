//! Signing in through the browser. The operator's own provider issues the tokens, and this server
//! only checks them: in OAuth's terms, it is a resource server.

mod access;
mod check_up;
mod claims;
mod fetch;
mod flags;
mod keys;
mod provider;
mod remote_check;
mod scope;
mod server;
mod signature;

pub use self::{flags::OAuthFlags, server::OAuth};
use crate::{
    doctor::Report,
    extras::urls::{self, Url, UrlFlag},
};

#[derive(clap::Args)]
pub struct RemoteDoctor {
    /// Check the server at this URL instead, as a client would, with any token in TACKBOARD_TOKEN
    #[arg(long, value_parser = UrlFlag(urls::parse))]
    url: Option<Url>,
}

impl RemoteDoctor {
    /// `None` without `--url`.
    pub fn check_up(&self) -> Option<Report> {
        Some(remote_check::check_up(&urls::endpoint(self.url.clone()?)))
    }
}
