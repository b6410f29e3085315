//! A project's board: the default one, and the `.tackboard.toml` by which every command finds it.
//!
//! tack looks for that file in each folder above it, without limit. So it is written only at the top
//! of a git checkout, where it cannot capture another project. One that exists is never changed.

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
    time::UNIX_EPOCH,
};

use sha2::{Digest, Sha256};

use super::checkout::Checkout;
use crate::{
    error::Fatal,
    extras::hex,
    paths::{resolved, state_folder},
    settings::Settings,
    tack::{self, Board, CONFIG_FILE, Command, Launcher, Source},
};

/// If nothing names a board, has tack create the project's default one, says where, and gives its
/// path. From then on tack finds it by itself, so `settings` need no change. `None` if a flag, a
/// variable or a `.tackboard.toml` names a board already.
pub async fn make_default_board(settings: &Settings) -> Result<Option<PathBuf>, Fatal> {
    let launcher = Launcher::new(settings);
    if is_named(settings, &launcher).await? {
        return Ok(None);
    }
    let checkout = Checkout::at(&settings.working_dir()).map_err(|cause| {
        format!("no board is named, and {cause}, or name a board with --db PATH --init")
    })?;
    let file = match board_of_main_worktree(&checkout, settings).await {
        Some(file) => file,
        None => default_board(&checkout)?,
    };
    if file.exists() {
        say!("this project's board is {}", file.display());
    } else {
        create(&launcher, &file).await?;
        say!("created this project's board, {}", file.display());
    }
    point_at(&checkout, &file, &launcher)?;
    Ok(Some(file))
}

/// Lets commands with no flag find the board of `--db`, if this is the top of a checkout.
pub async fn remember(settings: &Settings) -> Result<(), Fatal> {
    let launcher = Launcher::new(settings);
    let Some(given) = board_file(&launcher, settings.db.clone()).await else { return Ok(()) };
    // A path at which there is no board may be a slip, and the file would outlive its correction.
    if !given.exists() {
        return Ok(());
    }
    let found = board_file(&launcher, None).await;
    if found.as_ref() == Some(&given) {
        return Ok(());
    }
    let checkout = Checkout::at(&settings.working_dir()).ok();
    let free = checkout.filter(|it| it.top.join(CONFIG_FILE).symlink_metadata().is_err());
    if let Some(checkout) = free {
        point_at(&checkout, &given, &launcher)?;
    } else if let Some(config) = tack::config_file(&launcher) {
        let other = found.map_or("no board that tack can use".into(), |other| {
            format!("another board, {}", other.display())
        });
        say!(
            "warning: {} names {other}. It is left as it is, so plain `tack`, `doctor`, `inbox` \
             and `ui` need --db {}",
            config.path.display(),
            shell_words::quote(&given.to_string_lossy())
        );
    }
    Ok(())
}

/// Where the board of `db` is, or with `None` that of the nearest `.tackboard.toml`.
async fn board_file(launcher: &Launcher, db: Option<String>) -> Option<PathBuf> {
    let file = tack::locate(launcher, &Board::new(None, db, Source::Settings)).await?;
    Some(resolved(&file.path))
}

pub async fn is_named(settings: &Settings, launcher: &Launcher) -> Result<bool, Fatal> {
    if settings.db.is_some() || !settings.boards.is_empty() || tack::config_file(launcher).is_some()
    {
        return Ok(true);
    }
    let tack = launcher.installation().await?;
    if tack.python.is_some() || tack.program.is_remote() {
        return Ok(tack.program.is_remote());
    }
    // Any other wrapper may name a board on its own side, which only tack can tell.
    let unnamed = Board::new(None, None, Source::Settings);
    let brief = launcher.read(&unnamed, &Command::new("board --brief")).await?;
    Ok(brief.error_code() != Some("not_found"))
}

async fn create(launcher: &Launcher, file: &Path) -> Result<(), Fatal> {
    let cannot = |cause: &str| {
        format!("cannot create {}: {cause}; name another place with --db PATH", file.display())
    };
    let mut folder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
    let made = folder.recursive(true).create(file.with_file_name(""));
    made.map_err(|error| cannot(&error.to_string()))?;

    let db = file.to_str().ok_or_else(|| cannot("its path is not Unicode"))?;
    let board = Board::new(None, Some(db.into()), Source::Settings);
    let init = launcher.ready(&board, &Command::anonymous_write("init")).await?;
    let answer = init.send()?.document().await?;
    if !file.exists() {
        let cause = answer.error["message"].as_str();
        return Err(cannot(cause.unwrap_or("TACK_CMD runs tack on another file system")).into());
    }
    Ok(())
}

/// A linked worktree shares the board that was chosen for the repository.
async fn board_of_main_worktree(checkout: &Checkout, settings: &Settings) -> Option<PathBuf> {
    let main = checkout.git_dir.parent().filter(|_| checkout.git_dir.ends_with(".git"))?;
    let there = Settings { dir: Some(main.into()), ..settings.clone() };
    board_file(&Launcher::new(&there), None).await
}

/// tack shows the file's stem as the project's name.
fn default_board(checkout: &Checkout) -> Result<PathBuf, Fatal> {
    let state = state_folder().map(|folder| resolved(&folder));
    let state = state.filter(|folder| !folder.starts_with(&checkout.top)).ok_or(
        "you have no state folder outside this checkout; name a board with --db PATH --init",
    )?;
    // The time tells this repository from one that had its path before, and was moved away.
    let made = checkout.git_dir.metadata()?.created().unwrap_or(UNIX_EPOCH);
    let identity = Sha256::new()
        .chain_update(checkout.git_dir.as_os_str().as_encoded_bytes())
        .chain_update(made.duration_since(UNIX_EPOCH)?.as_nanos().to_be_bytes());
    let name = project_name(&checkout.git_dir);
    let folder = format!("{name}-{}", hex(&identity.finalize()[..6]));
    Ok(state.join("boards").join(folder).join(format!("{name}.db")))
}

/// Writes `.tackboard.toml`, and keeps it out of commits, since its path is this user's own.
fn point_at(checkout: &Checkout, board: &Path, launcher: &Launcher) -> Result<(), Fatal> {
    // The new file hides any in a folder above, so it takes over that one's other settings.
    let above = tack::config_file(launcher);
    let mut keys = above.as_ref().map(tack::ConfigFile::other_keys).unwrap_or_default();
    keys.insert("db".into(), board.to_str().ok_or("the board's path is not Unicode")?.into());
    let text = format!("[tackboard]\n{keys}");

    checkout.exclude(CONFIG_FILE)?;
    let file = checkout.top.join(CONFIG_FILE);
    let written = File::create_new(&file).and_then(|mut new| new.write_all(text.as_bytes()));
    written.map_err(|error| format!("cannot write {}: {error}", file.display()))?;
    say!("wrote {}, by which tack finds the board here; git ignores it", file.display());
    if let Some(above) = above {
        say!("in this project it takes the place of {}", above.path.display());
    }
    Ok(())
}

/// The name of the repository's folder, in characters that are safe in any path.
fn project_name(git_dir: &Path) -> String {
    let folder = git_dir.iter().rfind(|part| *part != ".git").unwrap_or_default();
    let folder = folder.to_string_lossy();
    let words = folder.split(|c: char| !c.is_alphanumeric() && c != '_');
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    if words.is_empty() { "project".into() } else { format!("{:.40}", words.join("-")) }
}
