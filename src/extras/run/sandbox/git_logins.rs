//! Tokens in git's settings, as in a URL or an extra header. A file that has one is hidden. The others
//! stay readable, since git refuses to run where it cannot read its settings.

use std::path::{Path, PathBuf};

use super::places::folder;
use crate::{
    extras::run::process::secrets::without_login,
    paths::{expand_home, read_text},
};

pub struct GitLogins {
    /// The files that have one.
    pub files: Vec<PathBuf>,
    /// If the user's own settings are among them: their text without the logins, to stand in.
    pub users_settings: Option<String>,
}

impl GitLogins {
    /// `git_dir` is the person's. A file below one of `allowed` may keep its logins.
    pub fn find(git_dir: &Path, allowed: &[PathBuf]) -> Self {
        let users = match std::env::var_os("GIT_CONFIG_GLOBAL") {
            Some(file) => vec![file.into()],
            None => vec![
                folder("XDG_CONFIG_HOME", "~/.config").join("git/config"),
                expand_home("~/.gitconfig"),
            ],
        };
        let submodules = git_dir.join("modules").read_dir().into_iter().flatten().flatten();
        let repositories = submodules.map(|entry| entry.path()).chain([git_dir.into()]);
        let mut files: Vec<_> =
            repositories.map(|it| it.join("config")).chain(users.clone()).collect();
        files.retain(|file| {
            lines_of(file).iter().any(|line| cleaned(line) != *line)
                && !allowed.iter().any(|path| file.starts_with(path))
        });
        let stand_in =
            || users.iter().flat_map(|file| lines_of(file)).map(|it| cleaned(&it) + "\n").collect();
        let users_settings = users.iter().any(|file| files.contains(file)).then(stand_in);
        Self { files, users_settings }
    }
}

fn lines_of(file: &Path) -> Vec<String> {
    read_text(file).unwrap_or_default().lines().map(Into::into).collect()
}

fn cleaned(line: &str) -> String {
    let is_header = line.trim_start().to_lowercase().starts_with("extraheader");
    if is_header { String::new() } else { without_login(line) }
}
