//! `ui`: the person's page on loopback, for whoever has the link that this run prints.

use std::{net::Ipv4Addr, process::ExitCode};

use crate::cli::{Cli, serve};
use crate::{
    error::Fatal,
    extras::{
        http::{self, Admission, tokens},
        page,
    },
    toolsets,
};

pub async fn run(cli: &Cli) -> Result<ExitCode, Fatal> {
    let address = cli.http.http.unwrap_or((Ipv4Addr::LOCALHOST, 0).into());
    if !address.ip().is_loopback() || cli.http.names_callers() || cli.http.no_auth {
        return Err(
            "`ui` serves one person on loopback; for more, use --http ADDR --tokens FILE --ui"
                .into(),
        );
    }
    let mut settings = cli.settings.clone();
    if settings.agent.is_none() {
        return Err("give the name under which your decisions are recorded: --agent NAME".into());
    }
    settings.role.get_or_insert("owner".into());
    settings.toolsets.extend(page::TOOLSETS);
    let gateway = toolsets::gateway(&settings, false)?;

    let (socket, stop, secret) =
        (http::bind(address).await?, serve::stop_on_signal()?, tokens::new_secret()?);
    crate::cli::print(&sign_in_link(&format!("http://{}", socket.local_addr()?), &secret))?;
    say!(
        "open that link in a browser. It works until you press Ctrl-C, for anyone here who has it"
    );
    let (options, admission) = (
        http::Options { ui: true, ..cli.http.clone() },
        Admission::OneSecret(tokens::hash(&secret)),
    );
    serve::alongside(&gateway, http::serve_on(socket, gateway.clone(), &options, admission, stop))
        .await
}

/// A browser sends a fragment to no server, in no log and in no referrer.
pub fn sign_in_link(base: &str, secret: &str) -> String {
    format!("{base}/#token={secret}")
}
