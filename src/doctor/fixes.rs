//! What to do about each finding of `tack doctor`.

use std::path::Path;

use serde_json::Value;
use shell_words::{join, quote};

use super::Reader;
use crate::{
    call::Gateway,
    tack::{self, Installation, Program},
};

/// Builds commands for the reader to paste into a shell, which may have no `tack` on its PATH.
pub(super) struct Fixes<'a> {
    pub gateway: &'a Gateway,
    pub installed: &'a Installation,
    pub reader: Reader,
    pub db: Option<&'a str>,
}

impl Fixes<'_> {
    fn tack(&self, words: &[&str]) -> String {
        let words = [words, self.db.map(|db| ["--db", db]).as_ref().map_or(&[], |db| db)].concat();
        if self.reader == Reader::Agent {
            return format!("`tack {}`", join(words));
        }
        let Program { path, args, quoted } = &self.installed.program;
        let mut line = [&[path.display().to_string()], &args[..]].concat();
        line.extend(
            words.iter().map(|word| if *quoted { quote(word).into() } else { word.to_string() }),
        );
        let needs_dir = !args.is_empty() || !self.db.is_some_and(|db| Path::new(db).is_absolute());
        match self.gateway.settings.dir.as_ref().filter(|_| needs_dir) {
            Some(dir) => format!("`cd {} && {}`", quote(&dir.to_string_lossy()), join(line)),
            None => format!("`{}`", join(line)),
        }
    }

    pub fn of(&self, finding: &Value) -> String {
        let is_old = finding["found"].as_u64() < finding["supported"].as_u64();
        let config = tack::config_file(&self.gateway.launcher)
            .filter(|_| !self.installed.program.is_remote());
        match (finding["code"].as_str().unwrap_or_default(), finding["task_id"].as_str()) {
            ("missing_database", _) => {
                format!("Run {}, or serve with --init.", self.tack(&["init"]))
            }
            ("not_found", _) => {
                "Set TACKBOARD_DB, or point --dir at a folder with a .tackboard.toml.".into()
            }
            ("validation" | "internal", None)
                if let Some(config) = config.as_ref().filter(|it| it.has_wrong_encoding()) =>
            {
                format!("Save {} as UTF-8, with no byte order mark.", config.path.display())
            }
            ("validation", None) if let Some(config) = config => {
                format!("Correct {}.", config.path.display())
            }
            ("schema_version", _) if is_old => format!("Run {}.", self.tack(&["migrate"])),
            ("schema_version", _) => tack::upgrade_advice(self.installed),
            ("usage", _) => "If TACK_CMD hands its arguments to a shell, add --quote-args.".into(),
            ("network_filesystem", _) => {
                "Move the board to a local disk, and serve other machines with --http.".into()
            }
            // Not as the configured agent: that may be the holder, and tack would refuse --force.
            ("stale_claim", Some(task)) => {
                let release = ["release", task, "--force", "--reason", "stale claim"];
                let release = self.tack(&[&release[..], &["--agent", "operator"]].concat());
                format!("If its agent is gone, run {release}.")
            }
            (_, Some(task)) => format!("See what happened with {}.", self.tack(&["history", task])),
            _ => format!("Check that this is the right file, and see {}.", self.tack(&["doctor"])),
        }
    }
}
