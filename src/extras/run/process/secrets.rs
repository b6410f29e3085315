//! Keeps the person's secrets out of the board, prompts, logs and the terminal.
//!
//! What programs print and what agents write is masked where it enters `run`, so nothing further on
//! has to think of it. Plans, refs and diffs are never masked, since they must stay exact.

use std::{
    cmp::Reverse,
    env,
    path::{Path, PathBuf},
    sync::OnceLock,
};

use super::env_file;

/// A shorter value could be an ordinary word, such as `postgres`.
const MIN_CHARACTERS: usize = 12;
/// Anywhere in a name.
const SECRET_PARTS: [&str; 7] =
    ["TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "APIKEY"];
/// Only between underscores, since `PATH` and `AUTHOR` hold them too.
const SECRET_WORDS: [&str; 6] = ["KEY", "KEYS", "PAT", "PASS", "PWD", "AUTH"];

/// A process is one run, and any part of it may have text to mask.
static SECRETS: OnceLock<Secrets> = OnceLock::new();

/// Each text to hide, with what replaces it.
struct Secrets(Vec<(String, String)>);

/// Learns the secrets in our environment and in these files. Only the first call counts.
pub fn learn(env_files: &[PathBuf]) {
    let own = env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    let in_files = env_files.iter().flat_map(|file| env_file::read(file));
    let _ = SECRETS.set(Secrets::among(own.chain(in_files)));
}

/// Call it before a text is cut, or half of a secret could stay.
pub fn mask(text: &str) -> String {
    SECRETS.get().map_or_else(|| text.into(), |secrets| secrets.mask(text))
}

pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_uppercase();
    let has_word = name.split(['_', '-', '.']).any(|word| SECRET_WORDS.contains(&word));
    // git's own variables hold the name of a setting.
    (has_word || SECRET_PARTS.iter().any(|part| name.contains(part)))
        && !name.starts_with("GIT_CONFIG_KEY_")
}

/// Removes `name:password@` from each URL in `text`. Over HTTP, a name alone can be a token.
pub fn without_login(text: &str) -> String {
    let mut parts = text.split("://");
    let mut kept = parts.next().unwrap_or_default().to_owned();
    for mut rest in parts {
        let is_http = kept.ends_with("http") || kept.ends_with("https");
        let authority = rest.split(['/', ' ']).next().unwrap_or_default();
        if let Some((login, _)) = authority.rsplit_once('@')
            && (is_http || login.contains(':'))
        {
            rest = &rest[login.len() + 1..];
        }
        kept = format!("{kept}://{rest}");
    }
    kept
}

impl Secrets {
    fn among(variables: impl Iterator<Item = (String, String)>) -> Self {
        // Such as `PWD` and `SSH_AUTH_SOCK`. Where a secret is kept is no secret.
        let is_a_path = |value: &str| Path::new(value).is_absolute() && Path::new(value).exists();
        let mut secrets = Vec::new();
        for (name, value) in variables {
            if !is_secret_name(&name) || is_a_path(&value) {
                continue;
            }
            // Output is masked as its lines arrive, so each line of a private key counts by itself.
            let lines = value.lines().flat_map(|line| line.split(r"\n")).map(str::trim);
            for line in lines.filter(|line| line.chars().count() >= MIN_CHARACTERS) {
                let quoted = serde_json::Value::from(line).to_string();
                let as_in_json = &quoted[1..quoted.len() - 1];
                secrets
                    .extend([line, as_in_json].map(|it| (it.into(), format!("[masked {name}]"))));
            }
        }
        // One secret may be the start of another.
        secrets.sort_by_key(|(secret, _): &(String, String)| Reverse(secret.len()));
        secrets.dedup();
        Self(secrets)
    }

    fn mask(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for (secret, replacement) in &self.0 {
            if text.contains(secret) {
                text = text.replace(secret, replacement);
            }
        }
        text
    }
}

#[cfg(test)]
#[test]
fn a_long_value_with_a_secrets_name_is_masked() {
    let folder = env!("CARGO_MANIFEST_DIR");
    for (name, value, printed, expected) in [
        ("API_KEY", "abcdefghijkl", "key=abcdefghijkl.", "key=[masked API_KEY]."),
        ("npm_config__authToken", "abcdefghijkl", "abcdefghijkl", "[masked npm_config__authToken]"),
        (
            "DB_PASS",
            r#"abc"def\ghijk"#,
            r#"{"a":"abc\"def\\ghijk"}"#,
            r#"{"a":"[masked DB_PASS]"}"#,
        ),
        ("TLS_KEY", "first line of it\nand its second", "and its second", "[masked TLS_KEY]"),
        ("TLS_KEY", r"first line of it\nand its second", "and its second", "[masked TLS_KEY]"),
        ("API_KEY", "abcdefghijk", "abcdefghijk", "abcdefghijk"),
        ("GIT_AUTHOR_NAME", "abcdefghijkl", "abcdefghijkl", "abcdefghijkl"),
        ("GIT_CONFIG_KEY_0", "safe.directory", "safe.directory", "safe.directory"),
        ("PWD", folder, folder, folder),
    ] {
        let secrets = Secrets::among([(name.into(), value.into())].into_iter());
        assert_eq!(secrets.mask(printed), expected, "{name}");
    }
}

#[cfg(test)]
#[test]
fn a_url_loses_its_login_but_not_its_ssh_user() {
    for (text, expected) in [
        ("https://me:p@ss@example.com/a@b", "https://example.com/a@b"),
        ("url.https://ghp_token@example.com/.insteadof", "url.https://example.com/.insteadof"),
        ("socks5://me:secret@proxy:1080", "socks5://proxy:1080"),
        ("ssh://git@example.com/a", "ssh://git@example.com/a"),
        ("git@example.com:a.git", "git@example.com:a.git"),
    ] {
        assert_eq!(without_login(text), expected);
    }
}
