//! The person's git settings, and the `config` file that brings them into a copy.
//!
//! That file includes no other, so nothing that the person changes or moves can break a copy.

use std::{collections::HashSet, fs, path::Path};

use super::command::Git;
use crate::extras::run::{Obstacle, process::secrets::without_login};

/// Where every push from a copy goes. git's refusal quotes the name.
const NO_PUSH: &str = "pushing-is-turned-off-in-this-copy";
/// What a copy needs, whatever the person's settings say.
const OF_EVERY_COPY: [(&str, &str); 8] = [
    // The reflog tells what was committed before a hand-in.
    ("core.logAllRefUpdates", "true"),
    // Nothing may run on in a copy that is about to be removed.
    ("core.fsmonitor", "false"),
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
    // An agent has no key. `run` signs what lands.
    ("commit.gpgSign", "false"),
    ("tag.gpgSign", "false"),
    ("tag.forceSignAnnotated", "false"),
    // In the copy's own `.git`, so that `git lfs prune` deletes nothing of the person's.
    ("lfs.storage", "lfs"),
];
/// How the keys begin that describe the person's repository itself, or bring in other files.
const OF_ITS_LAYOUT: [&str; 6] = [
    "core.repositoryformatversion",
    "core.bare",
    "core.worktree",
    "extensions.",
    "include.",
    "includeif.",
];
/// The last parts of the keys that serve only to push or to log in.
const FOR_ACCESS: [&str; 4] = ["pushurl", "pushinsteadof", "extraheader", "cookiefile"];
/// What the last part of another tool's key has in it if its value is a secret.
const SECRET_WORDS: [&str; 4] = ["token", "pass", "secret", "apikey"];

/// Every setting that applies in a repository, in git's order.
pub struct GitSettings(Vec<Setting>);

pub struct Setting {
    /// With its section and its last part in lower case.
    pub key: String,
    pub value: String,
    /// Whether the repository's own files have it, as opposed to the user's or the system's.
    is_local: bool,
}

impl GitSettings {
    pub async fn read(git: &Git) -> Result<Self, Obstacle> {
        let listed = git.run(&["config", "--list", "--show-scope", "--null"]).await?;
        let mut settings = Vec::new();
        let mut fields = listed.split('\0');
        while let (Some(scope), Some(setting)) = (fields.next(), fields.next()) {
            // A key with no value means true.
            let (key, value) = setting.split_once('\n').unwrap_or((setting, "true"));
            let is_local = ["local", "worktree"].contains(&scope);
            settings.push(Setting { key: key.into(), value: value.into(), is_local });
        }
        Ok(Self(settings))
    }

    pub fn all(&self) -> &[Setting] {
        &self.0
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.iter().rfind(|setting| setting.key == key).map(|setting| setting.value.as_str())
    }

    pub fn is_on(&self, key: &str) -> bool {
        let value = self.get(key).unwrap_or_default().to_lowercase();
        ["true", "yes", "on", "1"].contains(&value.as_str())
    }

    /// The words in the commands of filters and of diff and merge drivers. Among them are the names
    /// of the folders and the settings that those need, such as `git-crypt`.
    pub fn words_of_drivers(&self) -> HashSet<&str> {
        let is_driver = |setting: &&Setting| {
            setting.key.starts_with("filter.")
                || setting.key.ends_with(".driver")
                || setting.key.ends_with(".textconv")
        };
        let commands = self.0.iter().filter(is_driver).map(|setting| &setting.value);
        let ends_a_word = |c: char| !c.is_alphanumeric() && !"-_.".contains(c);
        commands.flat_map(|command| command.split(ends_a_word)).collect()
    }

    /// The text of a copy's `config`. `trial` is an empty folder in the place of the copies.
    pub async fn for_copies(&self, git: &Git, trial: &Path) -> Result<String, Obstacle> {
        let format = git.run(&["rev-parse", "--show-object-format"]).await?;
        let format = format!("--object-format={format}");
        let git = git.at(trial);
        let mut init =
            git.command(&["init", "--template=", "--initial-branch=tackboard/copy", &format]);
        // A copy's refs are written as files, which is quicker than a command for each.
        init.env("GIT_DEFAULT_REF_FORMAT", "files");
        git.output(init, "").await?.text()?;
        let config = trial.join(".git/config");
        let by_init = fs::read_to_string(&config)?;
        let local = self.entries(self.0.iter().filter(|setting| setting.is_local));
        fs::write(&config, format!("{by_init}{local}"))?;

        // The user's own files can include others by a repository's place, and a copy is elsewhere.
        let missing = self.entries(self.missing_from(&Self::read(&git).await?).into_iter());
        let fixed: String = OF_EVERY_COPY.map(|(key, value)| entry(key, value)).concat();
        Ok([by_init, missing, local, fixed, self.no_push()].concat())
    }

    /// The user's and the system's settings that do not apply in `other` as they do here.
    fn missing_from(&self, other: &Self) -> Vec<&Setting> {
        let mut missing: Vec<&Setting> = Vec::new();
        for setting in self.0.iter().filter(|setting| !setting.is_local) {
            let Setting { key, value, .. } = setting;
            let is_there = other.0.iter().any(|it| it.key == *key && it.value == *value);
            let last_added = missing.iter().rfind(|it| it.key == *key).map(|it| it.value.as_str());
            // Where only one value counts, it is the last.
            let is_overridden =
                self.get(key) == Some(value) && last_added.or(other.get(key)) != Some(value);
            if !is_there || is_overridden {
                missing.push(setting);
            }
        }
        missing
    }

    /// Those of `settings` that a copy is to have, in the syntax of git's files.
    fn entries<'a>(&self, settings: impl Iterator<Item = &'a Setting>) -> String {
        let needed = self.words_of_drivers();
        let is_left_out = |key: &str| {
            let section = key.split('.').next().unwrap_or_default();
            let name = key.rsplit('.').next().unwrap_or_default();
            let is_secret = SECRET_WORDS.iter().any(|word| name.contains(word));
            let is_layout = OF_ITS_LAYOUT.iter().any(|start| key.starts_with(start));
            (is_layout && key != "extensions.partialclone")
                || section == "credential"
                || FOR_ACCESS.contains(&name)
                || (is_secret && !needed.contains(section))
        };
        let kept = settings.filter(|setting| !is_left_out(&setting.key));
        kept.map(|it| entry(&without_login(&it.key), &without_login(&it.value))).collect()
    }

    /// Every URL begins with nothing. Known remotes are named too, since a longer match in the
    /// user's own file would win.
    fn no_push(&self) -> String {
        let nowhere = format!("{NO_PUSH}::");
        let mut text = entry(&format!("protocol.{NO_PUSH}.allow"), "never");
        text += &entry(&format!("url.{nowhere}.pushInsteadOf"), "");
        for Setting { key, .. } in &self.0 {
            if let Some(remote) = key.strip_suffix(".url").filter(|it| it.starts_with("remote.")) {
                text += &entry(&format!("{}.pushurl", without_login(remote)), &nowhere);
            }
        }
        text
    }
}

/// One setting in the syntax of git's files.
pub fn entry(key: &str, value: &str) -> String {
    let quoted = |text: &str| {
        format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
    };
    let (section, name) = key.rsplit_once('.').unwrap_or_default();
    let header = match section.split_once('.') {
        Some((section, subsection)) => format!("{section} {}", quoted(subsection)),
        None => section.into(),
    };
    format!("[{header}]\n\t{name} = {}\n", quoted(value))
}
