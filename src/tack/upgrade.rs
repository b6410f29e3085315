//! How to get a newer tack, which depends on how this one was installed.

use std::path::Path;

use super::Installation;

/// One sentence.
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
