//! Which program is tack, and where to look for it.

use std::{
    env,
    path::{Path, PathBuf},
};

use super::errors::not_found;
use crate::{
    error::Failure,
    paths::{command_words, expand_home},
};

#[derive(Clone)]
pub struct Program {
    pub path: PathBuf,
    /// A wrapper's own arguments, which go before ours.
    pub args: Vec<String>,
    /// Whether our arguments are quoted, because a shell will parse them again.
    pub quoted: bool,
}

impl Program {
    pub(super) fn at(path: PathBuf) -> Self {
        Self { path, args: Vec::new(), quoted: false }
    }

    pub(super) fn named(tack_cmd: &str, quote_args: bool) -> Result<Self, Failure> {
        let (name, args) = command_words(tack_cmd)
            .map_err(|error| not_found(&format!("TACK_CMD is not shell words: {error}")))?;
        let path = search(&name, places()).next().ok_or_else(|| {
            not_found(&format!("TACK_CMD names {name:?}, which is missing or not executable"))
        })?;
        let program = Self { path, args, quoted: false };
        Ok(Self { quoted: quote_args || program.is_one_of(&["ssh"]), ..program })
    }

    /// Whether tack is known to see another file system than ours.
    pub fn is_remote(&self) -> bool {
        self.quoted || self.is_one_of(&["docker", "podman", "kubectl", "wsl"])
    }

    fn is_one_of(&self, names: &[&str]) -> bool {
        let stem = self.path.file_stem().unwrap_or_default();
        names.iter().any(|name| stem.eq_ignore_ascii_case(name))
    }

    /// The `TACK_CMD` that finds this program from anywhere.
    pub fn to_tack_cmd(&self) -> String {
        let path = self.path.display().to_string();
        if self.args.is_empty() {
            path
        } else {
            shell_words::join([&[path], &self.args[..]].concat())
        }
    }
}

/// Every program called `tack`, best first. Not all of them are tackboard's.
pub(super) fn candidates() -> impl Iterator<Item = PathBuf> {
    // uv puts a link to this program in its `bin`, and the real file beside tack. On macOS
    // `current_exe` gives the link.
    let us = env::current_exe().and_then(|us| if cfg!(unix) { us.canonicalize() } else { Ok(us) });
    let beside_us = us.ok().and_then(|us| Some(us.parent()?.to_owned()));
    let places = beside_us.into_iter().chain(places()).filter(|place| place.is_absolute());
    search(Path::new("tack"), places)
}

/// PATH, then where uv, pipx and Homebrew put tools: a desktop client's PATH has none of those.
fn places() -> impl Iterator<Item = PathBuf> {
    let path: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    let chosen = ["UV_TOOL_BIN_DIR", "PIPX_BIN_DIR", "XDG_BIN_HOME"].map(env::var_os);
    let beside_data = env::var_os("XDG_DATA_HOME").map(|data| Path::new(&data).join("../bin"));
    let usual = ["~/.local/bin", "/opt/homebrew/bin", "/usr/local/bin"].map(expand_home);
    path.into_iter()
        .chain(chosen.into_iter().flatten().map(Into::into))
        .chain(beside_data)
        .chain(usual)
}

/// Links are not resolved: a virtual environment's `python` works only through its link.
fn search(name: &Path, places: impl Iterator<Item = PathBuf>) -> impl Iterator<Item = PathBuf> {
    let here = env::current_dir().unwrap_or_default();
    let found = places.filter_map(move |place| which::which_in(name, Some(place), &here).ok());
    found.filter_map(|path| std::path::absolute(path).ok())
}

/// Quotes a word for any remote shell. `shell_words::quote` would leave `{a,b}` for bash to expand.
/// Backslashes go outside the quotes, because fish interprets them inside quotes too.
pub(super) fn quote(word: &str) -> String {
    format!(
        "'{}'",
        word.split('\'').map(|part| part.replace('\\', r"'\\'")).collect::<Vec<_>>().join(r"'\''")
    )
}
