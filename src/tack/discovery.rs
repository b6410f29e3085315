//! Finding tack: the program that `TACK_CMD` names, or else the first real one in the usual places.

use std::sync::Arc;

use super::{
    Installation, Launcher, Program, Version,
    errors::{excerpts, not_found},
    program, version,
};
use crate::error::Failure;

pub async fn find(launcher: &Launcher) -> Result<Arc<Installation>, Failure> {
    let tack = match &launcher.tack_cmd {
        Some(tack_cmd) => Installation::of(Program::named(tack_cmd, launcher.quote_args)?),
        None => search(launcher).await?,
    };
    missing_python(&tack).map_or(Ok(Arc::new(tack)), |cause| Err(not_found(&cause)))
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
    let (script, python) = (tack.program.path.display(), python.path.display());
    Some(format!("{script} needs {python}, which is missing"))
}

/// Debian has an unrelated program called `tack`, so the name is not enough.
async fn wrong_program(launcher: &Launcher, tack: &Installation) -> Option<String> {
    let printed = match version::ask(launcher, tack).await {
        Ok(output) if Version::parse(&output.stdout).is_some() => return None,
        Ok(output) => excerpts(&output).concat(),
        Err(failure) => failure.message,
    };
    let (path, printed) = (tack.program.path.display(), printed.trim());
    Some(format!("{path} does not answer as tackboard's tack, but says {printed:?}"))
}
