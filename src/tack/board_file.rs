//! Where tack will find the board. This is for reports and for watching only: tack is always given
//! the path as the user wrote it, and the file is never opened here.

use std::{path::PathBuf, time::SystemTime};

use super::{Program, console_script};
use crate::{
    paths::{expand_home, holds_variable},
    settings::Settings,
};

pub struct BoardFile {
    pub path: PathBuf,
    /// The `.tackboard.toml` that named it, unless `--db` did.
    pub config: Option<PathBuf>,
}

impl BoardFile {
    /// `None` if no board is configured, or if it may be on the far side of a wrapper.
    pub fn local(settings: &Settings, program: Option<&Program>) -> Option<Self> {
        let board = Self::configured(settings)?;
        let is_local = program.is_none_or(|program| {
            let is_tack = console_script::interpreter(program).is_some();
            !program.is_remote() && (is_tack || board.path.exists())
        });
        is_local.then_some(board)
    }

    /// Differs after every write. A read makes and removes an empty write-ahead log, which must not
    /// count, or waiters would keep waking each other.
    pub fn stamp(&self) -> Option<[Option<(u64, SystemTime)>; 2]> {
        let board = self.path.canonicalize().ok()?;
        let mut log = board.clone().into_os_string();
        log.push("-wal");
        Some([board, log.into()].map(|file| {
            let file = file.metadata().ok().filter(|file| file.len() > 0)?;
            Some((file.len(), file.modified().ok()?))
        }))
    }

    fn configured(settings: &Settings) -> Option<Self> {
        let dir = settings.working_dir();
        if let Some(db) = &settings.db {
            let path = std::path::absolute(dir.join(expand_home(db))).ok()?;
            return (!holds_variable(db)).then_some(Self { path, config: None });
        }
        let dir = dir.canonicalize().ok()?;
        let config =
            dir.ancestors().map(|dir| dir.join(".tackboard.toml")).find(|file| file.is_file())?;
        let table: toml::Table = std::fs::read_to_string(&config).ok()?.parse().ok()?;
        let path = config.parent()?.join(expand_home(table.get("tackboard")?.get("db")?.as_str()?));
        Some(Self { path, config: Some(config) })
    }
}
