//! The program that is run as tack: where to look for it, and what kind it is.
//!
//! It is either tackboard's own Python script, as pip, pipx and uv write it, or a wrapper, such as
//! `ssh host tack` or `uv run tack`. Only the script can be forked from a warm parent. A wrapper may
//! see another file system, drop stdin, or hand its arguments to a shell.

use std::{
    env,
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use crate::{
    error::{Code, Failure, Problem},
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

pub(super) fn not_found(cause: &str) -> Failure {
    let fix = "Install tack with `uv tool install tackboard --python 3.12`, or set TACK_CMD to the \
               command that runs it.";
    Failure::of_set_up(Code::TackNotFound, Problem::new(cause, fix))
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
    let parts: Vec<_> = word.split('\'').map(|part| part.replace('\\', r"'\\'")).collect();
    format!("'{}'", parts.join(r"'\''"))
}

/// The line by which tackboard's own script is known.
pub const IMPORT: &str = "from tackboard.cli import main";
/// How the script's other lines start. A script that does anything more counts as a wrapper.
const BOILERPLATE: &[&str] =
    &["#", "if __name__ ==", "if sys.argv[0].", "elif sys.argv[0].", "sys.argv[0] ="];
/// How uv names the script's folder in a relocatable environment.
const OWN_FOLDER: &str = r#""$(dirname -- "$(realpath -- "$0")")"/"#;

pub struct Python {
    pub path: PathBuf,
    #[cfg_attr(not(unix), expect(dead_code, reason = "only a fork starts this Python"))]
    pub options: Vec<String>,
}

/// The Python that would run `program`, if that is tackboard's own script.
pub fn interpreter(program: &Program) -> Option<Python> {
    if !program.args.is_empty() || program.quoted {
        return None;
    }
    let mut text = String::new();
    File::open(&program.path).ok()?.take(16 * 1024).read_to_string(&mut text).ok()?;
    let mut lines = text.lines().map(str::trim);
    let mut words: Vec<String> = match lines.next()?.strip_prefix("#!")? {
        // Installers go through sh for a path that is long or holds a space.
        "/bin/sh" => {
            let exec = lines.next()?.strip_prefix("'''exec' ")?.strip_suffix(r#" "$0" "$@""#)?;
            lines.next().filter(|line| *line == "' '''")?;
            shell_words::split(exec.trim_start_matches(OWN_FOLDER)).ok()?
        }
        shebang => shebang.split_whitespace().map(String::from).collect(),
    };
    let usual = |line: &str| {
        ["", "import re", "import sys", IMPORT, "sys.exit(main())"].contains(&line)
            || BOILERPLATE.iter().any(|start| line.starts_with(start))
    };
    if words.is_empty() || !text.contains(IMPORT) || !lines.all(usual) {
        return None;
    }
    let name = PathBuf::from(words.remove(0));
    let path = program.path.canonicalize().ok()?.parent()?.join(&name);
    // A bare name that is not beside the script is one that sh would look up on PATH.
    (name.is_absolute() || path.exists()).then_some(Python { path, options: words })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_reads_a_quoted_word_back() {
        for word in ["", "it's", r"a\'b", "{a,b} $x\n"] {
            assert_eq!(shell_words::split(&quote(word)).ok(), Some(vec![word.to_owned()]));
        }
    }
}
