//! The serving flags and their variables.

use std::time::Duration;

#[derive(clap::Args, Clone, Debug)]
pub struct Settings {
    /// The board file, as tack sees it [default: from the nearest .tackboard.toml]
    #[arg(long, env = "TACKBOARD_DB", value_name = "PATH")]
    pub db: Option<String>,

    /// The name under which writes are recorded
    #[arg(long, env = "TACKBOARD_AGENT", value_name = "NAME")]
    pub agent: Option<String>,

    /// How to run tack: a file, or shell words such as "uv run tack" (no shell runs them)
    #[arg(long, env = "TACK_CMD", value_name = "COMMAND")]
    pub tack_cmd: Option<String>,

    /// How long one tack process may run; tack itself waits 31 s for a locked board
    #[arg(long, env = "TACKBOARD_MCP_TIMEOUT", value_name = "SECONDS", default_value = "45", value_parser = seconds)]
    pub timeout: Duration,
}

impl Settings {
    /// An empty value is a template's blank, and tack too reads it as unset.
    pub fn without_blanks(mut self) -> Self {
        for setting in [&mut self.db, &mut self.agent, &mut self.tack_cmd] {
            setting.take_if(|value| value.trim().is_empty());
        }
        self
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.trim().parse().ok().filter(|seconds| (0.001..=86_400.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected seconds, above 0 and at most 86400")
}
