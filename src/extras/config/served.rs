//! What this command line would serve, and how a client can start the same from anywhere.

use std::{
    env, io,
    path::{Path, PathBuf},
};

use super::client::Client;
use crate::{
    call::{Extras, Gateway},
    error::Fatal,
    settings::Settings,
    tack::{self, Board, Launcher, Source},
    tools::ToolInfo,
};

pub struct Tools {
    /// Served or not.
    pub all: Vec<ToolInfo>,
    pub reads: Vec<ToolInfo>,
    pub writes: Vec<ToolInfo>,
}

/// The tools that these settings and their role offer.
pub fn tools(settings: &Settings, extras: &Extras, registers_url: bool) -> Result<Tools, Fatal> {
    let gateway = Gateway::new(
        &Settings { callers_have_own_roles: registers_url, ..settings.clone() },
        extras,
    )?;
    let offered = gateway.tools_of(&gateway.guard.local).map(|tool| tool.info);
    let (writes, reads) = offered.partition(ToolInfo::writes);
    Ok(Tools { all: gateway.catalogue.all(), reads, writes })
}

/// The same set-up, made to work from any directory and with a bare PATH.
pub async fn made_absolute(settings: &Settings, client: Client) -> Settings {
    let launcher = Launcher::new(settings);
    let mut settings = settings.clone();
    let tack = launcher.installation().await.inspect_err(|failure| say!("{failure}")).ok();
    // A wrapper such as `uv run` depends on the directory. So does a .tackboard.toml, from which
    // tack reads stale_claim_after even with --db.
    let is_wrapped = tack.as_ref().is_some_and(|tack| !tack.program.args.is_empty());
    let has_more_keys = tack::config_file(&launcher).is_some_and(|it| !it.other_keys().is_empty());
    let mut needs_dir = is_wrapped || has_more_keys;
    if settings.db.is_none() && settings.boards.is_empty() {
        // The directory would choose the board, and so give this project's to every other.
        needs_dir = !client.starts_in_each_project();
    }
    for db in settings.db.iter_mut().chain(settings.boards.iter_mut().map(|board| &mut board.db)) {
        let board = Board::new(None, Some(db.clone()), Source::Settings);
        // Made absolute, a mistaken path would no longer be recognised.
        let misplaced = tack::misplaced(&launcher, &board).await;
        match (misplaced, tack::locate(&launcher, &board).await) {
            (None, Some(file)) => *db = file.path.display().to_string(),
            (misplaced, _) => {
                if let Some(misplaced) = misplaced {
                    say!("{misplaced}");
                }
                needs_dir = true;
            }
        }
    }
    if needs_dir {
        settings.dir = Some(settings.working_dir());
    }
    if let Some(tack) = tack {
        settings.tack_cmd = match settings.tack_cmd {
            Some(_) => Some(tack.program.to_tack_cmd()),
            None => lasting_tack(&tack.program.path).map(|path| path.display().to_string()),
        };
    }
    settings
}

/// This program, by the link that leads to it if there is one. Homebrew and Nix keep the file itself
/// in a folder that is named for its version, and that an upgrade removes.
pub fn own_path() -> io::Result<PathBuf> {
    let file = env::current_exe()?;
    let as_typed = env::args_os().next().and_then(|typed| which::which(typed).ok());
    Ok(link_to(&file, as_typed).unwrap_or(file))
}

/// The same for a tack that was found and not named. `None` if it is beside this program in such a
/// folder, with no link of its own: the server finds it there again after each upgrade.
fn lasting_tack(found: &Path) -> Option<PathBuf> {
    let Ok(link) = own_path() else { return Some(found.into()) };
    let Ok(file) = link.canonicalize() else { return Some(found.into()) };
    if link == file || found.parent() != file.parent() {
        return Some(found.into());
    }
    link_to(found, found.file_name().map(|name| link.with_file_name(name)))
}

/// Another path for `file`, through a link: `first` if it is one, or else one on PATH.
fn link_to(file: &Path, first: Option<PathBuf>) -> Option<PathBuf> {
    let real = file.canonicalize().ok().filter(|_| cfg!(unix))?;
    let on_path = which::which_all(file.file_name()?).into_iter().flatten();
    let paths = first.into_iter().chain(on_path).filter_map(|path| std::path::absolute(path).ok());
    // A path with `..` in it would depend on the current directory still being there.
    let mut paths = paths.filter(|path| *path != real && !path.iter().any(|part| part == ".."));
    paths.find(|path| path.canonicalize().is_ok_and(|target| target == real))
}
