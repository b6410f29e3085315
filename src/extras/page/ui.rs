//! Serving the page: `--http --ui` for many callers, and `ui` for one person on loopback.

use std::{net::Ipv4Addr, process::ExitCode};

use clap::{Args, builder::BoolishValueParser};
use futures_util::FutureExt;
use tokio_util::sync::CancellationToken;

use super::routes::routes;
use crate::{
    call::{Gateway, init},
    cli::{self, serve},
    error::Fatal,
    extra::Job,
    extras::http::{self, Admission, Options, tokens},
    settings::Settings,
};

/// The page calls the tools of these.
const TOOLSETS: [&str; 2] = ["team", "inspect"];

#[derive(Args)]
pub struct UiFlags {
    /// Serve the person's page at /; this adds the team and inspect toolsets
    #[arg(long, global = true, env = "TACKBOARD_MCP_UI", value_parser = BoolishValueParser::new(), help_heading = "HTTP")]
    pub ui: bool,
}

pub fn command_line(command: clap::Command) -> clap::Command {
    let ui =
        clap::Command::new("ui").about("Serve the person's page on loopback, and print its link");
    UiFlags::augment_args(command).subcommand(ui)
}

pub fn adjust(settings: &mut Settings) {
    let serves = matches!(settings.matches.subcommand_name(), None | Some("doctor"));
    if serves && settings.flags::<UiFlags>().ui {
        settings.toolsets.extend(TOOLSETS.map(String::from));
    }
}

pub fn check(Gateway { settings, .. }: &Gateway) -> Result<(), Fatal> {
    if settings.flags::<UiFlags>().ui && !settings.is_remote {
        return Err("--ui applies only with --http".into());
    }
    Ok(())
}

pub fn run(settings: &Settings) -> Option<Job<'_>> {
    if settings.matches.subcommand_name() == Some("ui") {
        return Some(for_one_person(settings).boxed_local());
    }
    http::serving(settings, settings.flags::<UiFlags>().ui.then(|| with_page(settings))?)
}

fn with_page(settings: &Settings) -> Options {
    Options { page: Some(routes()), ..settings.flags() }
}

/// Serves until a signal, to whoever has the link that it prints.
pub async fn for_one_person(settings: &Settings) -> Result<ExitCode, Fatal> {
    serve_until(settings, serve::stop_on_signal()?).await
}

pub async fn serve_until(settings: &Settings, stop: CancellationToken) -> Result<ExitCode, Fatal> {
    let options = with_page(settings);
    let address = options.http.unwrap_or((Ipv4Addr::LOCALHOST, 0).into());
    if !address.ip().is_loopback() || http::names_callers(settings) || options.no_auth {
        return Err(
            "`ui` serves one person on loopback; for more, use --http ADDR --tokens FILE --ui"
                .into(),
        );
    }
    let mut settings = settings.clone();
    if settings.agent.is_none() {
        return Err("give the name under which your decisions are recorded: --agent NAME".into());
    }
    settings.role.get_or_insert("owner".into());
    settings.toolsets.extend(TOOLSETS.map(String::from));
    let gateway = Gateway::new(&settings)?;

    let (socket, secret) = (http::bind(address).await?, tokens::new_secret()?);
    // With `--init`, whoever reads the link may start agents on the board at once.
    stop.run_until_cancelled(init::at_start_up(&gateway)).await;
    cli::print(&tokens::sign_in_link(&format!("http://{}", socket.local_addr()?), &secret))?;
    say!(
        "open that link in a browser. It works until you press Ctrl-C, for anyone here who has it"
    );
    let admission = Admission::OneSecret(tokens::hash(&secret));
    serve::with_lifecycle(
        &gateway,
        http::serve_on(socket, gateway.clone(), &options, admission, stop),
    )
    .await
}
