//! The sandbox, in which agents, set-ups, checks and git run in a copy.
//!
//! It stops mistakes and shortcuts: a program in it can write only its copy and a few other places,
//! and cannot read the board or the person's keys. The network and Unix sockets stay open, so it is
//! no defence against code that is written to do harm.

mod git_logins;
#[cfg(target_os = "linux")]
mod landlock;
pub mod places;

use std::{
    env, fs, io,
    path::{Path, PathBuf},
};

use tokio::process::Command;

use self::git_logins::GitLogins;
#[cfg(target_os = "linux")]
use self::landlock::restricted;
use super::{process::secrets::is_secret_name, start::flags::Allowed};
use crate::child::Child;

/// With these, git and ssh would sign in as the person.
const SIGN_IN_VARIABLES: [&str; 6] = [
    "SSH_AUTH_SOCK",
    "SSH_ASKPASS",
    "GIT_ASKPASS",
    "VSCODE_GIT_IPC_HANDLE",
    "CI_JOB_TOKEN",
    "SYSTEM_ACCESSTOKEN",
];
/// A secret whose name has one of these words is a forge's token.
const FORGES: [&str; 9] =
    ["GITHUB", "GH", "GITLAB", "GL", "BITBUCKET", "GITEA", "FORGEJO", "CODEBERG", "DEVOPS"];

pub struct Sandbox {
    allowed: Allowed,
    /// What cannot be read.
    hidden: Vec<PathBuf>,
    /// What cannot be written, even if it lies in a cache or in a client's folder.
    protected: Vec<PathBuf>,
    caches: Vec<PathBuf>,
    /// Set if the user's own git settings are hidden.
    git_settings: Option<String>,
}

/// What an agent's client needs, besides what all programs may reach.
#[derive(Default)]
pub struct ClientAccess {
    /// Its own folder, where a login is renewed.
    pub folder: Option<PathBuf>,
    /// The cloud login that it is set to use.
    pub logins: Vec<PathBuf>,
}

/// Each path stands for all that is below it.
#[derive(Default)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only Linux has a sandbox"))]
struct Rules {
    readable: Vec<PathBuf>,
    writable: Vec<PathBuf>,
}

impl Sandbox {
    /// Refuses if this system has no sandbox, or if a flag names nothing.
    pub fn check(allowed: &Allowed) -> Result<(), String> {
        for path in allowed.allow_path.iter().chain(&allowed.allow_read) {
            path.metadata().map_err(|error| format!("cannot allow {}: {error}", path.display()))?;
        }
        let file = tempfile::NamedTempFile::new().map_err(|error| error.to_string())?;
        let cause = match restricted(&Rules::default(), || fs::write(file.path(), "")) {
            Ok(Err(_)) => return Ok(()),
            Ok(Ok(())) => "a write outside it succeeded".into(),
            Err(error) => error.to_string(),
        };
        Err(format!(
            "agents cannot be put in a sandbox here ({cause}). That needs Linux 6.2 or later with \
             Landlock on. --no-sandbox starts all the same: agents, set-ups and checks can then \
             change any file of yours, and read your keys and the board"
        ))
    }

    /// `board` is its file, if that is on this machine.
    pub fn new(
        allowed: &Allowed,
        board: Option<&Path>,
        checkout: &Path,
        git_dir: &Path,
        run_folder: &Path,
    ) -> Self {
        let logins =
            GitLogins::find(git_dir, &[&allowed.allow_read[..], &allowed.allow_path].concat());
        let mut hidden = [places::keys(), logins.files].concat();
        hidden.extend(board.map(resolved).iter().flat_map(|board| places::board_files(board)));
        hidden.extend(places::our_output());
        let hidden: Vec<_> = hidden.iter().map(|path| resolved(path)).collect();
        let mut protected = hidden.clone();
        protected.extend([checkout, git_dir, run_folder].map(resolved));
        Self {
            allowed: allowed.clone(),
            hidden,
            protected,
            caches: places::make_caches(),
            git_settings: logins.users_settings,
        }
    }

    pub fn start(
        &self,
        mut command: Command,
        copy: &Path,
        temporary: &Path,
        client: &ClientAccess,
    ) -> io::Result<Child> {
        for (name, _) in env::vars_os() {
            if name.to_str().is_some_and(|name| self.withholds(name)) {
                command.env_remove(name);
            }
        }
        command.envs(["TMPDIR", "TMP", "TEMP"].map(|name| (name, temporary)));
        if let Some(settings) = &self.git_settings {
            let file = temporary.join("gitconfig");
            // An earlier program with this folder has the file already, and may have made it a link.
            if let Ok(mut new) = fs::File::create_new(&file) {
                io::Write::write_all(&mut new, settings.as_bytes())?;
            }
            command.env("GIT_CONFIG_GLOBAL", file);
        }
        let runtime = tokio::runtime::Handle::current();
        restricted(&self.rules(&[copy, temporary], client), || {
            let _in_runtime = runtime.enter();
            Child::start(command)
        })?
    }

    fn withholds(&self, name: &str) -> bool {
        let names_a_forge = name.to_uppercase().split('_').any(|word| FORGES.contains(&word));
        (SIGN_IN_VARIABLES.contains(&name) || (names_a_forge && is_secret_name(name)))
            && !self.allowed.allow_env.iter().any(|allowed| allowed == name)
    }

    /// Made anew for each program, since they name only what exists.
    fn rules(&self, own: &[&Path], client: &ClientAccess) -> Rules {
        let mut readable = all_but(Path::new("/"), &self.hidden);
        readable.extend(client.logins.iter().chain(&self.allowed.allow_read).cloned());
        let shared = self.caches.iter().chain(&client.folder);
        let shared = shared.flat_map(|folder| all_but(&resolved(folder), &self.protected));
        let own = own.iter().map(PathBuf::from).chain(self.allowed.allow_path.clone());
        Rules { readable, writable: shared.chain(own).chain(places::devices()).collect() }
    }
}

/// Paths that together cover `top`, but none of `left_out`. A rule can only allow, so leaving a path
/// out takes a rule for each of its siblings, at each level above it.
fn all_but(top: &Path, left_out: &[PathBuf]) -> Vec<PathBuf> {
    if left_out.iter().any(|path| path == top) {
        return Vec::new();
    }
    if !left_out.iter().any(|path| path.starts_with(top)) {
        return vec![top.into()];
    }
    let entries = fs::read_dir(top).into_iter().flatten().flatten();
    // A rule for a link would be for its target, which may be left out.
    let entries = entries.filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_symlink()));
    entries.flat_map(|entry| all_but(&entry.path(), left_out)).collect()
}

/// With its links followed, as far as it exists.
fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => resolved(parent).join(name),
        _ => path.into(),
    })
}

#[cfg(not(target_os = "linux"))]
fn restricted<T>(_: &Rules, _: impl FnOnce() -> T) -> io::Result<T> {
    Err(io::Error::other("this is not Linux"))
}
