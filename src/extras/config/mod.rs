//! `config`: the current settings as a client's registration.
//!
//! `registration` and `rules` each make a snippet in the client's own format. It is printed, or
//! `write` merges it into a file that the user also edits, and so changes as little there as it can.

mod checkout;
mod client;
mod project_board;
mod registration;
mod rules;
mod served;
mod snippet;
mod user_rules;
mod warnings;
mod wrapper;
mod write;

use std::{path::Path, process::ExitCode};

use clap::ValueEnum;

pub use self::project_board::make_default_board;
use self::{client::Client, snippet::Snippet};
use crate::{
    call::{Extras, Gateway, init},
    doctor,
    error::Fatal,
    extras::urls::{self, UrlFlag},
    paths::holds_variable,
    settings::{Flag, Settings, TOKEN_VARIABLE, agent_name},
    tack::Launcher,
};

/// Print these settings as a client's registration, or with --write add it to the client's file
#[derive(clap::Args)]
pub struct Config {
    client: Client,

    /// Merge the registration into the client's own file, then run doctor
    #[arg(long)]
    write: bool,

    /// Print the client's permission rules instead, or with --write add them too: reads run
    /// freely, and the client asks before a write
    #[arg(long)]
    permissions: bool,

    /// Have the rules allow all that the role may do, for an agent that has nobody to ask
    #[arg(long, requires = "permissions")]
    unattended: bool,

    /// Register a server that runs elsewhere with --http, at this URL
    #[arg(long, value_parser = UrlFlag(endpoint))]
    url: Option<String>,

    /// Send that server no token: the client signs in through the browser
    #[arg(long, requires = "url")]
    oauth: bool,
}

impl Config {
    fn registers(&self) -> bool {
        self.write || !self.permissions
    }

    pub fn registers_stdio(&self) -> bool {
        self.registers() && self.url.is_none()
    }

    pub async fn run(self, settings: &Settings, extras: &Extras) -> Result<ExitCode, Fatal> {
        let tools = served::tools(settings, extras, self.url.is_some())?;
        let rules = self.permissions.then(|| self.rules(tools)).transpose()?;
        let mut settings = settings.clone();
        let registration = match &self.url {
            _ if !self.registers() => None,
            Some(url) => Some(self.remote(url, &extras.flags_with(&settings))?),
            None => {
                self.choose_board(&settings).await?;
                settings = served::made_absolute(&settings, self.client).await;
                Some(self.stdio(&settings, extras.flags_with(&settings))?)
            }
        };
        if self.write {
            self.write(registration.as_ref(), rules.as_ref()).await?;
        } else {
            for snippet in registration.iter().chain(&rules) {
                crate::print(snippet.text()?.trim_end())?;
                say!("merge this into {}, or add --write", snippet.file.display());
            }
        }
        if let Some(warning) = self.client.needs_trust() {
            say!("{warning}");
        }
        if self.write && self.registers_stdio() {
            // With `--init`, the board is there for other commands before a client has started.
            init::at_start_up(&Gateway::new(&settings, extras)?).await;
            project_board::remember(&settings).await?;
            return doctor::run(&settings, extras, false).await;
        }
        Ok(ExitCode::SUCCESS)
    }

    /// If nothing names a board, `--write` makes the project's default one.
    async fn choose_board(&self, settings: &Settings) -> Result<(), Fatal> {
        if self.write && self.client != Client::ClaudeDesktop {
            return make_default_board(settings).await.map(drop);
        }
        // If tack is missing, a later step says so.
        if project_board::is_named(settings, &Launcher::new(settings)).await.unwrap_or(true) {
            return Ok(());
        }
        if self.client == Client::ClaudeDesktop {
            let cause = "Claude Desktop starts in no project, so name its board with --db PATH";
            return Err(format!("{cause} (--init creates it)").into());
        }
        say!(
            "no board is named; --write makes one at the top of a git checkout, or pass --db PATH"
        );
        Ok(())
    }

    async fn write(
        &self,
        registration: Option<&Snippet>,
        rules: Option<&Snippet>,
    ) -> Result<(), Fatal> {
        let old_agent = warnings::registered_agent(self.client);
        let snippets = Vec::from_iter(registration.into_iter().chain(rules));
        let new_files: Vec<_> =
            snippets.iter().map(|it| &it.file).filter(|it| !it.exists()).collect();
        write::all(&snippets)?;
        warnings::if_replaced(self.client, old_agent);

        // A remote server's registration holds nothing personal, and nor do rules that still ask.
        let mut personal = Vec::from_iter(
            registration
                .filter(|_| self.url.is_none())
                .map(|it| (it, "your own paths and settings")),
        );
        personal.extend(rules.filter(|_| self.unattended).map(|it| (it, "rules that never ask")));
        personal.dedup_by_key(|(snippet, _)| snippet.file.clone());
        for (snippet, what) in personal {
            if new_files.contains(&&snippet.file) && checkout::keep_out_of_commits(&snippet.file) {
                say!(
                    "{} holds {what}, so it is listed in .git/info/exclude",
                    snippet.file.display()
                );
            } else {
                warnings::if_shared(self.client, snippet, what).await;
            }
        }
        Ok(())
    }

    fn stdio(&self, settings: &Settings, flags: Vec<Flag>) -> Result<Snippet, Fatal> {
        for problem in flags.iter().filter_map(Flag::unexpanded) {
            say!("{problem}; this works only if {} expands it", name_of(&self.client));
        }
        if let Some(agent) = settings.agent.as_ref().filter(|agent| !holds_variable(agent)) {
            agent_name(agent).map_err(|rule| format!("--agent {agent:?}: {rule}"))?;
        }
        let dir = settings.dir.as_deref().unwrap_or(Path::new("."));
        let needed = wrapper::variables(settings.tack_cmd.as_deref().unwrap_or_default(), dir);
        if self.client == Client::ClaudeDesktop {
            let folder = self.client.servers_file().with_file_name("");
            if self.write && !folder.is_dir() {
                let fix = "leave out --write, and use Settings > Developer > Edit Config";
                return Err(format!("Claude Desktop has no {}; {fix}", folder.display()).into());
            }
            if !needed.is_empty() {
                let names = needed.join(", ");
                say!("Claude Desktop cannot forward {names}; add to `env` what TACK_CMD needs");
            }
        }
        let program = served::own_path()?.display().to_string();
        let values = || flags.iter().filter_map(|flag| flag.value.as_ref()).chain([&program]);
        if self.client == Client::Gemini && values().any(|value| value.contains('$')) {
            say!("warning: Gemini CLI takes any $ for a variable, so a path with one will change");
        }
        let mut env = serde_json::Map::new();
        let mut args = Vec::new();
        for flag in flags {
            if let Some(variable) = flag.usual_variable() {
                env.insert(variable.into(), flag.value.into());
            } else {
                args.push(flag.name.into());
                args.extend(flag.value);
            }
        }
        Ok(registration::stdio(self.client, program, args, env, &needed))
    }

    fn remote(&self, url: &str, flags: &[Flag]) -> Result<Snippet, Fatal> {
        let name = name_of(&self.client);
        let snippet = if self.oauth {
            let fix = format!("add {url} under Settings > Connectors");
            registration::with_oauth(self.client, url).ok_or(fix)
        } else {
            registration::with_token(self.client, url)
                .ok_or("use stdio, with ssh in TACK_CMD".into())
        };
        let snippet =
            snippet.map_err(|fix| format!("{name}'s file takes no remote server; {fix}"))?;
        let unused: Vec<_> = flags.iter().map(Flag::usual_name).collect();
        if !unused.is_empty() {
            let unused = unused.join(", ");
            say!("left out, because the remote server and your token decide: {unused}");
        }
        if url.starts_with("http://") && !urls::parse(url).is_ok_and(|url| urls::is_secure(&url)) {
            say!("warning: the token will travel to {url} unencrypted; use https:// or a tunnel");
        }
        if self.oauth {
            say!("sign in from {name}, which will open the browser");
        } else if self.client != Client::Vscode {
            say!("{name} will read the token from the variable {TOKEN_VARIABLE}");
        }
        Ok(snippet)
    }

    fn rules(&self, tools: served::Tools) -> Result<Snippet, Fatal> {
        let mut allowed = tools.reads;
        let mut asked = tools.writes;
        if self.unattended {
            allowed.append(&mut asked);
        }
        let snippet = rules::rules(self.client, &allowed, &asked, &tools.all);
        let snippet = snippet.ok_or_else(|| {
            let name = name_of(&self.client);
            format!("{name} has no file of permission rules; approve tools in its own interface")
        })?;
        if self.unattended {
            say!(
                "with these rules the client will never ask, so limit the agent with --role; to approve each write \
                 yourself, leave out --unattended"
            );
        } else if !asked.is_empty() {
            say!("the client will ask before a write; where nobody will answer, add --unattended");
        }
        if snippet.content == serde_json::json!({}) {
            say!("{} does so by default, and needs no rule", name_of(&self.client));
        }
        if self.client == Client::Cursor {
            say!("this list takes the place of the MCP allowlist in Cursor's own settings");
        }
        Ok(snippet)
    }
}

/// An option's value as the user writes it.
fn name_of(value: &impl ValueEnum) -> String {
    value.to_possible_value().unwrap_or_default().get_name().into()
}

fn endpoint(text: &str) -> Result<String, &'static str> {
    if !holds_variable(text) {
        return Ok(urls::endpoint(urls::parse(text)?).into());
    }
    // It becomes a URL only when the client expands it.
    urls::refuse_secret(text)?;
    let text = text.trim().trim_end_matches('/');
    Ok(if text.matches('/').count() == 2 { format!("{text}/mcp") } else { text.into() })
}
