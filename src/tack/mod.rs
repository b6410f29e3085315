//! Finding tack and running it. Nothing else in the crate spawns a process.

mod board_file;
mod command;
mod console_script;
mod document;
mod prestart;
mod probe;
mod process;
mod program;
mod retried;
mod slots;
mod version;

pub use self::{
    board_file::BoardFile,
    command::Command,
    document::Document,
    program::{Program, UPGRADE},
    retried::Retried,
    version::Version,
};
use self::{
    command::Line,
    prestart::Prestart,
    process::{Output, Process},
    slots::Slots,
};
use crate::{
    error::{Code, Failure},
    settings::Settings,
};

/// TypeScript clients drop the connection at a line of 10 MiB.
pub const MAX_REPLY_BYTES: usize = 8 << 20;
const NEEDS_STDIN: &str = "can reach tack only on stdin (it is very long, is exactly `--`, or holds \
    NUL), and TACK_CMD drops stdin. Change the text, or add `-i` to `docker exec`";

pub struct Tack {
    pub settings: Settings,
    slots: Slots,
    prestart: Prestart,
    discovered: Retried<Program>,
}

impl Tack {
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            slots: Slots::new(),
            prestart: Prestart::default(),
            discovered: Retried::new(),
        }
    }

    /// Runs `command`, once. `go_ahead` is awaited after any queueing, as the last thing before
    /// tack gets its arguments.
    pub async fn run(
        &self,
        command: &Command,
        go_ahead: impl Future<Output = Result<(), Failure>>,
    ) -> Result<Document, Failure> {
        let program = self.program().await?;
        let line = command.line(self.settings.db.as_deref(), program.quoted)?;
        let _slot = self.slots.take().await?;
        if line.stdin.is_some() && console_script::interpreter(&program).is_none() {
            match self.passes_stdin(&program).await? {
                Ok(true) => {}
                Ok(false) => return Err(Failure::argument("description", NEEDS_STDIN)),
                Err(refusal) => return Ok(refusal),
            }
        }
        go_ahead.await?;
        Document::read(self.execute(&program, line).await?)
    }

    /// Runs a command of the adapter's own.
    pub async fn ask(&self, command: &Command) -> Result<Document, Failure> {
        self.run(command, async { Ok(()) }).await
    }

    /// A failure is not remembered, so that tack may be installed while we serve.
    pub async fn program(&self) -> Result<Program, Failure> {
        if let Some(tack_cmd) = &self.settings.tack_cmd {
            return Program::named(tack_cmd, self.settings.quote_args);
        }
        let found = self.discovered.get(|program| program.path.exists(), self.discover()).await;
        found.map_err(|cause| program::not_found(&cause))
    }

    async fn discover(&self) -> Result<Program, String> {
        let mut cause = "tack is not beside this program, on PATH or in ~/.local/bin".to_owned();
        for program in program::candidates().map(Program::at) {
            // Debian has an unrelated `tack`, so a name is not enough.
            if console_script::interpreter(&program).is_some()
                || self.version(&program).await.is_ok()
            {
                return Ok(program);
            }
            cause = format!("{} does not answer as tackboard's tack", program.path.display());
        }
        Err(cause)
    }

    /// Running calls go on; queued and later ones are refused.
    pub fn start_no_more(&self) {
        self.slots.close();
    }

    pub async fn local_board(&self) -> Option<BoardFile> {
        BoardFile::local(&self.settings, self.program().await.ok().as_ref())
    }

    async fn execute(&self, program: &Program, line: Line) -> Result<Output, Failure> {
        let run = async {
            let stdin = line.stdin.unwrap_or_default();
            let (process, input) = if let Some(process) = self.prestarted(program).await {
                (process, format!("{}\n{stdin}", serde_json::Value::from(line.args)))
            } else {
                let args = [program.args.clone(), line.args].concat();
                (Process::spawn(&program.path, &args, self.settings.dir.as_deref())?, stdin)
            };
            process.finish(input.as_bytes(), line.max_output).await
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
