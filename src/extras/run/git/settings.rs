//! The person's git settings, and the `config` file that brings them into a copy.

use std::{collections::HashSet, path::Path};

use super::command::Git;
use crate::extras::run::Obstacle;

/// What a copy needs, whatever the person's repository says.
const OF_EVERY_COPY: [(&str, &str); 6] = [
    ("core.bare", "false"),
    ("core.sparseCheckout", "false"),
    // The reflog tells what was committed before a hand-in.
    ("core.logAllRefUpdates", "true"),
    // Nothing may run on in a copy that is about to be removed.
    ("core.fsmonitor", "false"),
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
];

/// Every setting that applies in the person's repository, in git's order.
pub struct GitSettings(Vec<Setting>);

pub struct Setting {
    /// With its section and its last part in lower case.
    pub key: String,
    pub value: String,
    is_included: bool,
}

impl GitSettings {
    pub async fn read(git: &Git) -> Result<Self, Obstacle> {
        let list = ["config", "--list", "--show-origin", "--null"];
        let all = git.run(&list).await?;
        let direct = git.run(&[&list[..], &["--no-includes"]].concat()).await?;
        let direct_files: HashSet<_> = direct.split('\0').step_by(2).collect();

        let mut settings = Vec::new();
        let mut fields = all.split('\0');
        while let (Some(origin), Some(setting)) = (fields.next(), fields.next()) {
            // A key with no value means true.
            let (key, value) = setting.split_once('\n').unwrap_or((setting, "true"));
            let is_included = !direct_files.contains(origin);
            settings.push(Setting { key: key.into(), value: value.into(), is_included });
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

    /// What follows the lines that `git init` wrote. An agent's own `git config` then stays there.
    pub fn for_copy(&self, common_dir: &Path) -> String {
        let mut text = entry("include.path", &common_dir.join("config").to_string_lossy());
        // `includeIf "gitdir:…"` matches by place, and a copy is elsewhere. So what an included file
        // sets is written out, and so is the identity, which another such file could replace.
        for Setting { key, value, is_included } in &self.0 {
            let counts = self.get(key) == Some(value);
            let is_needed = *is_included || key.starts_with("user.");
            if counts && is_needed && !key.starts_with("include") {
                text += &entry(key, value);
            }
        }
        for (key, value) in OF_EVERY_COPY {
            text += &entry(key, value);
        }
        // Large files that an agent adds are then not lost with its copy.
        text + &entry("lfs.storage", &self.lfs_storage(common_dir).to_string_lossy())
    }

    pub fn lfs_storage(&self, common_dir: &Path) -> std::path::PathBuf {
        common_dir.join(self.get("lfs.storage").unwrap_or("lfs"))
    }
}

/// One setting in the syntax of git's files.
fn entry(key: &str, value: &str) -> String {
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
