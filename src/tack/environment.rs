//! The variables that tack gets: ours, less those that would break or redirect it.

use std::{env, path::Path};

use tokio::process::Command;

use crate::settings::TOKEN_VARIABLE;

/// Board and actor cross as flags alone, so that every wrapper behaves alike.
const OURS: [&str; 3] = ["TACKBOARD_DB", "TACKBOARD_AGENT", TOKEN_VARIABLE];
/// A client that bundles a Python sets these for its own, and they stop any other.
const ANOTHER_PYTHONS: [&str; 5] =
    ["PYTHONHOME", "PYTHONEXECUTABLE", "PYTHONPLATLIBDIR", "PYTHONINSPECT", "__PYVENV_LAUNCHER__"];

pub fn set(command: &mut Command) {
    // Under another locale Python would store mojibake, and exit 0. pipx runs it with `-E`, which
    // ignores the first variable.
    command.env("PYTHONUTF8", "1").env("LC_ALL", "C.UTF-8");
    for name in OURS.into_iter().chain(ANOTHER_PYTHONS) {
        command.env_remove(name);
    }
    for name in ["PYTHONPATH", "LD_LIBRARY_PATH"] {
        let Some(list) = env::var_os(name) else { continue };
        // An AppImage also leaves an empty entry, which means the working directory.
        let kept = env::split_paths(&list).filter(|dir| dir != "" && !is_in_app_image(dir));
        command.env(name, env::join_paths(kept).unwrap_or(list.clone()));
    }
}

fn is_in_app_image(dir: &Path) -> bool {
    env::var_os("APPDIR").is_some_and(|root| !root.is_empty() && dir.starts_with(root))
        || dir.iter().any(|part| part.as_encoded_bytes().starts_with(b".mount_"))
}
