//! Finding tack, knowing its version, and noticing when it has changed.
//!
//! tack is the program that `TACK_CMD` names, or else the first real one in the usual places. It is
//! looked for at the first call and again after each change, so that it can be installed or upgraded
//! under a running server.

use std::{
    fmt,
    path::Path,
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use tokio::sync::OnceCell;

use super::{
    Launcher, Program,
    command::CommandLine,
    document::{excerpts, no_document},
    process::Output,
    program::{self, Python, not_found, quote},
};
use crate::error::Failure;

/// An upgrade behind a wrapper changes no file that the server can see.
const WRAPPER_RECHECK_INTERVAL: Duration = Duration::from_secs(60);

pub struct Installation {
    pub program: Program,
    /// Set if the program is tackboard's own script, and not a wrapper.
    pub python: Option<Python>,
    version: OnceCell<Version>,
    /// When the program's file was last written, as of `found`.
    modified: Option<SystemTime>,
    found: Instant,
}

impl Installation {
    pub(super) async fn find(launcher: &Launcher) -> Result<Arc<Self>, Failure> {
        let tack = match &launcher.tack_cmd {
            Some(tack_cmd) => Self::of(Program::named(tack_cmd, launcher.quote_args)?),
            None => search(launcher).await?,
        };
        match missing_python(&tack) {
            Some(cause) => Err(not_found(&cause)),
            None => Ok(Arc::new(tack)),
        }
    }

    pub fn of(program: Program) -> Self {
        let modified = modified(&program);
        let python = program::interpreter(&program);
        Self { program, python, version: OnceCell::new(), modified, found: Instant::now() }
    }

    pub(super) fn is_current(&self) -> bool {
        modified(&self.program) == self.modified
            && match &self.python {
                Some(python) => python.path.exists(),
                None => self.found.elapsed() < WRAPPER_RECHECK_INTERVAL,
            }
    }
}

fn modified(program: &Program) -> Option<SystemTime> {
    program.path.metadata().ok()?.modified().ok()
}

async fn search(launcher: &Launcher) -> Result<Installation, Failure> {
    let mut causes = Vec::new();
    for path in program::candidates() {
        let mut tack = Installation::of(Program::at(path));
        let problem = if tack.python.is_some() {
            missing_python(&tack)
        } else {
            tack.program.quoted = launcher.quote_args;
            wrong_program(launcher, &tack).await
        };
        let Some(cause) = problem else { return Ok(tack) };
        if !causes.contains(&cause) {
            causes.push(cause);
        }
    }
    if causes.is_empty() {
        causes.push("tack is not beside this program, on PATH or in ~/.local/bin".into());
    }
    Err(not_found(&causes.join("; ")))
}

/// A script's Python is missing during a reinstall, or after that Python was removed.
fn missing_python(tack: &Installation) -> Option<String> {
    let python = tack.python.as_ref().filter(|python| !python.path.exists())?;
    let script = tack.program.path.display();
    let python = python.path.display();
    Some(format!("{script} needs {python}, which is missing"))
}

/// Debian has an unrelated program called `tack`, so the name is not enough.
async fn wrong_program(launcher: &Launcher, tack: &Installation) -> Option<String> {
    let printed = match ask_version(launcher, tack).await {
        Ok(output) if Version::parse(&output.stdout).is_some() => return None,
        Ok(output) => excerpts(&output).concat(),
        Err(failure) => failure.message,
    };
    let path = tack.program.path.display();
    let printed = printed.trim();
    Some(format!("{path} does not answer as tackboard's tack, but says {printed:?}"))
}

/// tack's release number.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub struct Version(pub u32, pub u32, pub u32);

impl Version {
    /// Reads `tack (tackboard) X.Y.Z`, which no other program prints.
    fn parse(stdout: &[u8]) -> Option<Self> {
        let text = str::from_utf8(stdout).ok()?.strip_prefix("tack (tackboard) ")?;
        let mut numbers = text.split(|c: char| !c.is_ascii_digit()).map(|part| part.parse().ok());
        let major = numbers.next()??;
        let minor = numbers.next()??;
        Some(Self(major, minor, numbers.next().flatten().unwrap_or(0)))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0, self.1, self.2)
    }
}

/// Asks each installation once, and caches the answer.
pub async fn version_of(launcher: &Launcher, tack: &Installation) -> Result<Version, Failure> {
    let read = || async {
        let output = ask_version(launcher, tack).await?;
        Version::parse(&output.stdout).ok_or_else(|| no_document(&output))
    };
    tack.version.get_or_try_init(read).await.copied()
}

/// Runs `tack --version`.
async fn ask_version(launcher: &Launcher, tack: &Installation) -> Result<Output, Failure> {
    // No shell changes this word, but the quotes let `doctor` notice a needless --quote-args.
    let word = if tack.program.quoted { quote("--version") } else { "--version".into() };
    let line = CommandLine::new(vec![word]);
    launcher.prepare(tack, line, None, false).await?.send()?.output().await
}

/// One sentence on how to get a newer tack, which depends on how this one was installed.
pub fn upgrade_advice(tack: &Installation) -> String {
    let runs_module = tack.program.args == ["-m", "tackboard"] && !tack.program.is_remote();
    match &tack.python {
        Some(python) => format!("Upgrade with `{}`.", upgrade_command(&python.path)),
        None if runs_module => format!("Upgrade with `{}`.", upgrade_command(&tack.program.path)),
        None => "Upgrade the tackboard package in the place where tack runs, with the tool that \
                 installed it, such as `uv tool upgrade tackboard`."
            .into(),
    }
}

fn upgrade_command(python: &Path) -> String {
    let environment = python.ancestors().nth(2).unwrap_or(python);
    // uv and pipx name a tool's environment after its package. That is `tackboard-mcp` where the
    // server's wheel brought tack with it.
    let package = environment.file_name().unwrap_or_default().to_string_lossy();
    let has = |file: &str| environment.join(file).exists();
    let made_by_uv = std::fs::read_to_string(environment.join("pyvenv.cfg"))
        .is_ok_and(|config| config.lines().any(|line| line.starts_with("uv =")));
    let python = python.to_string_lossy();
    let python = shell_words::quote(&python);
    match &*package {
        "tackboard" if has("uv-receipt.toml") => "uv tool upgrade tackboard".into(),
        "tackboard" if has("pipx_metadata.json") => "pipx upgrade tackboard".into(),
        _ if has("pipx_metadata.json") => {
            format!("pipx runpip {} install --upgrade tackboard", shell_words::quote(&package))
        }
        // `uv tool upgrade tackboard-mcp` would fail once the wheel's file has been deleted.
        _ if made_by_uv => format!("uv pip install --python {python} --upgrade tackboard"),
        _ => format!("{python} -m pip install --upgrade tackboard"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_tackboards_own_announcement_is_a_version() {
        let read = |text: &str| Version::parse(text.as_bytes());
        assert_eq!(read("tack (tackboard) 0.10.0\n"), Some(Version(0, 10, 0)));
        assert_eq!(read("tack (tackboard) 1.2rc\n"), Some(Version(1, 2, 0)));
        assert_eq!(read("tack 1.08"), None);
        assert!(Version(0, 10, 0) > Version(0, 9, 9));
    }
}
