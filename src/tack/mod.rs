//! Finding tack and running it. Nothing else in the crate spawns a process.

mod command;
mod document;
mod process;
mod program;
mod slots;
mod version;

pub use self::{
    command::Command,
    document::Document,
    program::{Program, UPGRADE},
    version::Version,
};
use self::{
    command::Line,
    process::{Output, Process},
    slots::Slots,
};
use crate::{
    error::{Code, Failure},
    settings::Settings,
};

/// TypeScript clients drop the connection at a line of 10 MiB.
pub const MAX_REPLY_BYTES: usize = 8 << 20;

pub struct Tack {
    pub settings: Settings,
    slots: Slots,
}

impl Tack {
    pub fn new(settings: Settings) -> Self {
        Self { settings, slots: Slots::new() }
    }

    /// Runs `command`, once. `go_ahead` is awaited after any queueing, as the last thing before
    /// tack gets its arguments.
    pub async fn run(
        &self,
        command: &Command,
        go_ahead: impl Future<Output = Result<(), Failure>>,
    ) -> Result<Document, Failure> {
        let line = command.line(self.settings.db.as_deref())?;
        let program = self.program().await?;
        let _slot = self.slots.take().await?;
        if line.stdin.is_some() && self.drops_stdin(&program).await? {
            let problem = "can reach tack only on stdin (it is very long, is exactly `--`, or \
                           holds NUL), and TACK_CMD drops stdin. Change the text, or add `-i` to \
                           `docker exec`";
            return Err(Failure::argument("description", problem));
        }
        go_ahead.await?;
        Document::read(self.execute(&program, line).await?)
    }

    /// Looked up for every call, so that tack may be installed while we serve.
    pub async fn program(&self) -> Result<Program, Failure> {
        Program::named(self.settings.tack_cmd.as_deref().unwrap_or("tack"))
    }

    pub async fn version(&self) -> Result<Version, Failure> {
        let program = self.program().await?;
        let _slot = self.slots.take().await?;
        let line = Line { args: vec!["--version".into()], stdin: None };
        let output = self.execute(&program, line).await?;
        Version::announced(&output.stdout).ok_or_else(|| document::bad_output(&output))
    }

    /// Behind such a wrapper, tack would store an empty description and report success.
    async fn drops_stdin(&self, program: &Program) -> Result<bool, Failure> {
        let accepts = |command: Command| async move {
            let line = command.line(self.settings.db.as_deref())?;
            Ok(self.execute(program, line).await?.status.success())
        };
        let dry_run = || Command::new("memo --dry-run --force --reason=probe");
        Ok(!accepts(dry_run().words("--file=-").stdin("probe")).await?
            && accepts(dry_run().operand("text", "probe")).await?)
    }

    async fn execute(&self, program: &Program, line: Line) -> Result<Output, Failure> {
        let run = async {
            let args = [program.args.clone(), line.args].concat();
            let process = Process::spawn(&program.path, &args).map_err(|error| {
                program::not_found(&format!("{} cannot start: {error}", program.path.display()))
            })?;
            process.finish(line.stdin.unwrap_or_default().as_bytes(), MAX_REPLY_BYTES).await
        };
        let timeout = self.settings.timeout;
        tokio::time::timeout(timeout, run).await.unwrap_or_else(|_| {
            let message = format!(
                "tack did not finish in {} s and was stopped. Look for a process that holds the \
                 board's lock or a TACK_CMD that hangs, or raise --timeout.",
                timeout.as_secs_f64()
            );
            Err(Failure::new(Code::Timeout, message))
        })
    }
}
