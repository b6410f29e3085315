//! Paths and files as users write them.

use std::path::{Path, PathBuf};

/// Whether it has a `${NAME}`, `$NAME`, `%NAME%` or `{env:NAME}` that a client failed to expand.
pub fn holds_variable(value: &str) -> bool {
    let names_one = |rest: &str| rest.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    value.split("${").skip(1).any(names_one)
        || value.strip_prefix(['$', '%']).is_some_and(names_one)
        || value.contains("{env:")
}

/// Clients start us without a shell, so `~` arrives as it was typed.
pub fn expand_home(path: &str) -> PathBuf {
    match (Path::new(path).strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}

/// The absolute path with its links followed, as far as it exists.
pub fn resolved(path: &Path) -> PathBuf {
    let through = |start: &Path| {
        let mut real = start.canonicalize().ok()?;
        real.extend(path.strip_prefix(start).ok()?);
        Some(real)
    };
    path.ancestors().find_map(through).unwrap_or(path.into())
}

/// Where this program keeps a user's default boards and locks. The folder may not exist yet.
pub fn state_folder() -> Option<PathBuf> {
    let (variable, in_home) = match std::env::consts::OS {
        "windows" => ("LOCALAPPDATA", "AppData/Local"),
        "macos" => ("XDG_STATE_HOME", "Library/Application Support"),
        _ => ("XDG_STATE_HOME", ".local/state"),
    };
    // Clients refuse to edit files below a folder of these names, and agents work beside a board.
    let is_usable = |folder: &PathBuf| {
        folder.is_absolute() && !folder.iter().any(|part| part == ".git" || part == ".claude")
    };
    let chosen = std::env::var_os(variable).map(PathBuf::from);
    let usual = std::env::home_dir().map(|home| home.join(in_home));
    Some(chosen.into_iter().chain(usual).find(is_usable)?.join(env!("CARGO_PKG_NAME")))
}

/// If `top` is the top of a git checkout, the `.git` folder that all its worktrees share.
pub fn common_git_dir(top: &Path) -> Option<PathBuf> {
    let mut git_dir = top.join(".git");
    // In a linked worktree and in a submodule, `.git` is a file that names the folder.
    if let Ok(link) = std::fs::read_to_string(&git_dir) {
        git_dir = top.join(link.strip_prefix("gitdir:")?.trim());
    }
    if let Ok(common) = std::fs::read_to_string(git_dir.join("commondir")) {
        git_dir.push(common.trim());
    }
    git_dir.canonicalize().ok().filter(|git_dir| git_dir.join("HEAD").exists())
}

/// Reads a text file in UTF-8, or UTF-16 with its byte order mark.
pub fn read_text(path: &Path) -> std::io::Result<String> {
    Ok(encoding_rs::UTF_8.decode(&std::fs::read(path)?).0.into_owned())
}

pub fn line_at(text: &[u8], offset: usize) -> usize {
    1 + text.iter().take(offset).filter(|byte| **byte == b'\n').count()
}

/// A flag's path, made absolute. One with an unexpanded variable is kept, so that it can be reported.
pub fn local_path(text: &str) -> std::io::Result<PathBuf> {
    if holds_variable(text) { Ok(text.into()) } else { std::path::absolute(expand_home(text)) }
}

/// A program and its arguments: the whole text if it names a file, and otherwise shell words.
pub fn command_words(text: &str) -> Result<(PathBuf, Vec<String>), shell_words::ParseError> {
    let whole = expand_home(text);
    if whole.is_file() {
        return Ok((std::path::absolute(&whole).unwrap_or(whole), Vec::new()));
    }
    let mut words = shell_words::split(text)?.into_iter();
    Ok((expand_home(&words.next().unwrap_or_default()), words.collect()))
}
