//! The ways to serve over HTTP: `--http` for many callers, with the page if `--ui` is given, and the
//! page for one person on loopback, either alone (`ui`) or beside another job (`run --ui`).

use std::{net::Ipv4Addr, process::ExitCode, sync::Arc};

use axum::Router;
use clap::builder::BoolishValueParser;
use tokio_util::sync::CancellationToken;

use super::routes::{routes, routes_of_a_run};
use crate::{
    call::{Extras, Gateway, init},
    doctor::{self, Report},
    error::Fatal,
    extras::http::{self, Admission, HttpFlags, tokens},
    print, serve,
    settings::Settings,
};

/// The page calls the tools of these.
const TOOLSETS: [&str; 2] = ["team", "inspect"];

#[derive(clap::Args)]
pub struct WebFlags {
    #[command(flatten)]
    pub http: HttpFlags,

    /// Serve the person's page at /; this adds the team and inspect toolsets
    #[arg(long, global = true, env = "TACKBOARD_MCP_UI", value_parser = BoolishValueParser::new(), help_heading = "HTTP")]
    ui: bool,
}

impl WebFlags {
    /// Whether any flag is given that makes no sense over stdio.
    pub fn any(&self) -> bool {
        self.ui || self.http.any()
    }

    pub async fn serve(&self, settings: &Settings, extras: &Extras) -> Result<ExitCode, Fatal> {
        let gateway = self.gateway(&self.applied_to(settings), extras)?;
        http::serve(gateway, &self.http, self.ui.then(routes)).await
    }

    /// `doctor`'s report on what [`Self::serve`] would do.
    pub async fn check_up(&self, settings: &Settings, extras: &Extras) -> Result<Report, Fatal> {
        let mut settings = self.applied_to(settings);
        if settings.callers_have_own_roles {
            settings.agent = Some("named-by-each-token".into());
        }
        let start_up = self.gateway(&settings, extras);
        #[cfg_attr(not(feature = "oauth"), expect(unused_mut))]
        let mut report = doctor::for_operator(&start_up, &settings, extras).await?;
        #[cfg(feature = "oauth")]
        self.http.oauth.check_up(start_up.as_deref().ok(), &mut report);
        Ok(report)
    }

    fn applied_to(&self, settings: &Settings) -> Settings {
        let mut settings = settings.clone();
        settings.callers_have_own_roles = self.http.names_callers();
        if self.ui {
            settings.toolsets.extend(TOOLSETS.map(String::from));
        }
        settings
    }

    /// An error says why a server with these flags does not start.
    fn gateway(&self, settings: &Settings, extras: &Extras) -> Result<Arc<Gateway>, Fatal> {
        let gateway = Gateway::new(settings, extras)?;
        self.http.check(&gateway)?;
        if self.ui && self.http.address.is_none() {
            return Err("--ui applies only with --http".into());
        }
        Ok(gateway)
    }

    /// `ui`: serves until a signal.
    pub async fn serve_one_person(
        &self,
        settings: &Settings,
        extras: &Extras,
    ) -> Result<ExitCode, Fatal> {
        let stop = serve::stop_on_signal()?;
        let gateway = Gateway::new(&self.for_one_person(settings)?, extras)?;
        self.serve_by_link(gateway, routes(), stop).await
    }

    /// With `--ui`, serves the page until `stop`, on the boards and the warm parent of `other`.
    /// There `--agent` and `--tools` are about the other job, so they are left out.
    pub async fn beside(
        &self,
        other: &Gateway,
        settings: &Settings,
        stop: CancellationToken,
    ) -> Result<(), Fatal> {
        if self.ui {
            let settings = Settings { agent: None, tools: Vec::new(), ..settings.clone() };
            let gateway = other.sibling(&self.for_one_person(&settings)?, Vec::new())?;
            self.serve_by_link(gateway, routes_of_a_run(), stop).await?;
        }
        Ok(())
    }

    fn for_one_person(&self, settings: &Settings) -> Result<Settings, Fatal> {
        let is_loopback = self.http.address.is_none_or(|address| address.ip().is_loopback());
        if !is_loopback || self.http.names_callers() || self.http.no_auth {
            return Err(
                "`ui` serves one person on loopback; for more, use --http ADDR --tokens FILE --ui"
                    .into(),
            );
        }
        let mut settings = settings.clone();
        settings.agent.get_or_insert("person".into());
        settings.role.get_or_insert("owner".into());
        settings.toolsets.extend(TOOLSETS.map(String::from));
        Ok(settings)
    }

    /// Prints a link, and serves whoever has it.
    async fn serve_by_link(
        &self,
        gateway: Arc<Gateway>,
        page: Router,
        stop: CancellationToken,
    ) -> Result<ExitCode, Fatal> {
        let socket =
            http::bind(self.http.address.unwrap_or((Ipv4Addr::LOCALHOST, 0).into())).await?;
        let secret = tokens::new_secret()?;
        // With `--init`, whoever reads the link may start agents on the board at once.
        stop.run_until_cancelled(init::at_start_up(&gateway)).await;
        print(&tokens::sign_in_link(&format!("http://{}", socket.local_addr()?), &secret))?;
        say!(
            "open that link in a browser. It works until you press Ctrl-C, for anyone here who has it"
        );
        let admission = Admission::OneSecret(tokens::hash(&secret));
        let page = Some(page);
        let serving = http::serve_on(socket, gateway.clone(), &self.http, page, admission, stop);
        serve::with_lifecycle(&gateway, serving).await
    }
}
