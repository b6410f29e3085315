//! The usual places of keys, caches and devices. Each is a default, and a variable that can move it.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use crate::paths::expand_home;

/// A cloud whose login a client may need in order to reach its model.
#[derive(Clone, Copy)]
pub enum Cloud {
    Aws,
    Azure,
    Google,
}

/// Under `~/.config`, or wherever `XDG_CONFIG_HOME` says.
const KEYS_AMONG_SETTINGS: [&str; 5] = ["git/credentials", "gh", "hub", "glab-cli", "doctl"];
const KEYS: [&str; 6] =
    ["~/.ssh", "~/.gnupg", "~/.git-credentials", "~/.netrc", "~/.kube", "~/.oci"];
const KEY_VARIABLES: [&str; 4] = ["GNUPGHOME", "GH_CONFIG_DIR", "NETRC", "KUBECONFIG"];

/// The program that has the caches, a variable that moves their folder, its default, and the caches
/// in it. The rest of such a folder holds programs and settings, and stays as it is.
const CACHES: [(&str, &str, &str, &[&str]); 14] = [
    // pip, uv, Go's builds, Yarn 1 and many more use this one.
    ("git", "XDG_CACHE_HOME", "~/.cache", &[""]),
    ("git", "PIP_CACHE_DIR", "~/.cache", &[""]),
    ("uv", "UV_CACHE_DIR", "~/.cache", &[""]),
    ("npm", "npm_config_cache", "~/.npm", &[""]),
    ("npm", "NPM_CONFIG_CACHE", "~/.npm", &[""]),
    ("pnpm", "PNPM_HOME", "~/.local/share/pnpm", &["store"]),
    ("yarn", "YARN_GLOBAL_FOLDER", "~/.yarn/berry", &[""]),
    ("bun", "BUN_INSTALL", "~/.bun", &["install/cache"]),
    ("cargo", "CARGO_HOME", "~/.cargo", &["registry", "git"]),
    ("go", "GOPATH", "~/go", &["pkg"]),
    ("go", "GOMODCACHE", "~/go/pkg", &[""]),
    ("java", "GRADLE_USER_HOME", "~/.gradle", &[""]),
    ("java", "MAVEN_USER_HOME", "~/.m2", &["repository", "wrapper"]),
    ("dotnet", "NUGET_PACKAGES", "~/.nuget/packages", &[""]),
];
/// Without these, two cargos would unpack into the registry at once.
const CARGO_LOCKS: [&str; 2] = [".package-cache", ".package-cache-mutate"];
/// `ptmx` and `pts` are for the terminals in which clients run commands.
const DEVICES: [&str; 7] = ["null", "zero", "full", "random", "tty", "ptmx", "pts"];

impl Cloud {
    pub fn login(self) -> Vec<PathBuf> {
        let (usual, variables): (_, &[&str]) = match self {
            Self::Aws => ("~/.aws", &["AWS_SHARED_CREDENTIALS_FILE"]),
            Self::Azure => ("~/.azure", &["AZURE_CONFIG_DIR"]),
            Self::Google => {
                ("~/.config/gcloud", &["CLOUDSDK_CONFIG", "GOOGLE_APPLICATION_CREDENTIALS"])
            }
        };
        variables.iter().flat_map(|name| paths_in(name)).chain([expand_home(usual)]).collect()
    }
}

pub fn keys() -> Vec<PathBuf> {
    let mut keys: Vec<_> = KEYS.map(expand_home).into();
    keys.extend(KEYS_AMONG_SETTINGS.map(|key| folder("XDG_CONFIG_HOME", "~/.config").join(key)));
    keys.extend(KEY_VARIABLES.into_iter().flat_map(paths_in));
    keys.extend([Cloud::Aws, Cloud::Azure, Cloud::Google].into_iter().flat_map(Cloud::login));
    // `KUBECONFIG=/dev/null` is a way to have no login.
    keys.retain(|key| !key.starts_with("/dev"));
    keys
}

/// SQLite keeps the newest writes beside the file.
pub fn board_files(board: &Path) -> [PathBuf; 4] {
    ["", "-wal", "-shm", "-journal"].map(|ending| {
        let mut name = board.as_os_str().to_owned();
        name.push(ending);
        name.into()
    })
}

/// The files to which our own output goes, as under `nohup`. They can hold the link of the page.
pub fn our_output() -> impl Iterator<Item = PathBuf> {
    ["/dev/stdout", "/dev/stderr"].into_iter().map(PathBuf::from).filter(|path| path.is_file())
}

/// A rule can name only what exists, so this makes the caches of the programs that are installed.
pub fn make_caches() -> Vec<PathBuf> {
    let mut caches = vec!["/dev/shm".into()];
    for (program, variable, usual, parts) in CACHES {
        for cache in parts.iter().map(|part| folder(variable, usual).join(part)) {
            if cache.exists()
                || (which::which(program).is_ok() && fs::create_dir_all(&cache).is_ok())
            {
                caches.push(cache);
            }
        }
    }
    for lock in CARGO_LOCKS.map(|name| folder("CARGO_HOME", "~/.cargo").join(name)) {
        if fs::File::options().append(true).create(true).open(&lock).is_ok() {
            caches.push(lock);
        }
    }
    caches
}

pub fn devices() -> impl Iterator<Item = PathBuf> {
    DEVICES.iter().map(|name| Path::new("/dev").join(name))
}

/// The folder that `variable` names, or else the usual one.
pub fn folder(variable: &str, usual: &str) -> PathBuf {
    paths_in(variable).into_iter().next().unwrap_or_else(|| expand_home(usual))
}

fn paths_in(variable: &str) -> Vec<PathBuf> {
    let value = env::var_os(variable).unwrap_or_default();
    env::split_paths(&value).filter(|path| path.is_absolute()).collect()
}
