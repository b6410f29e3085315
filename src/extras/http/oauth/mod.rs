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

use std::sync::Arc;

use clap::Args;
use futures_util::FutureExt;

use self::{flags::Flags, server::OAuth};
use super::TokenSource;
use crate::{
    cli::doctor::{self, Doctor},
    extra::{Extra, Job},
    extras::urls::{self, Url, UrlFlag},
    settings::Settings,
};

pub const EXTRA: Extra = Extra {
    command_line: |command| {
        Flags::augment_args(command).mut_subcommand("doctor", RemoteDoctor::augment_args)
    },
    run: remote_doctor,
    check: |gateway| gateway.settings.flags::<Flags>().check(&gateway.guard),
    diagnose: |settings, gateway, report| settings.flags::<Flags>().check_up(gateway, report),
    ..Extra::NONE
};

pub(super) const SOURCE: TokenSource = TokenSource {
    is_chosen: |settings| settings.flags::<Flags>().any(),
    start: |gateway| Some(Arc::new(OAuth::start(gateway)?)),
};

#[derive(Args)]
struct RemoteDoctor {
    /// Check the server at this URL instead, as a client would, with any token in TACKBOARD_TOKEN
    #[arg(long, value_parser = UrlFlag(urls::parse))]
    url: Option<Url>,
}

fn remote_doctor(settings: &Settings) -> Option<Job<'_>> {
    let url = urls::endpoint(settings.subcommand::<RemoteDoctor>("doctor")?.url?);
    let Doctor { json } = settings.subcommand("doctor")?;
    let job =
        async move { doctor::print(&remote_check::check_up(&url), json, "Ready to connect.") };
    Some(job.boxed_local())
}
