//! Which program is tack, and where to look for it.

use std::{
    env,
    path::{Path, PathBuf},
};

use crate::{
    error::{Code, Failure},
    paths::{command_words, expand_home},
};

pub const UPGRADE: &str = "`uv tool upgrade tackboard` (or however you installed tack)";

#[derive(Clone)]
pub struct Program {
    pub path: PathBuf,
    /// A wrapper's own arguments, which go before ours.
    pub args: Vec<String>,
    /// Whether a shell will read our arguments again.
    pub quoted: bool,
}

impl Program {
    pub(super) fn at(path: PathBuf, quoted: bool) -> Self {
        Self { path, args: Vec::new(), quoted }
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
    pub fn spelled(&self) -> String {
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
    // uv links us from its `bin` into the environment that holds tack, and macOS names the link.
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

/// Links are left as they are: a virtual environment's `python` is one.
fn search(name: &Path, places: impl Iterator<Item = PathBuf>) -> impl Iterator<Item = PathBuf> {
    let here = env::current_dir().unwrap_or_default();
    let found = places.filter_map(move |place| which::which_in(name, Some(place), &here).ok());
    found.filter_map(|path| std::path::absolute(path).ok())
}

pub(super) fn not_found(cause: &str) -> Failure {
    let message = format!(
        "{cause}. Install tack with `uv tool install tackboard --python 3.12`, or set TACK_CMD to \
         the command that runs it."
    );
    Failure::new(Code::TackNotFound, message)
}
