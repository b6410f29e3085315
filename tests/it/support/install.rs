//! The real tack, installed under `target/` on first use.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    process::Command,
    sync::OnceLock,
};

pub fn in_repo(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn tack_version() -> String {
    std::env::var("TACKBOARD_TEST_VERSION").unwrap_or("0.4.2".into())
}

pub fn tack() -> &'static Path {
    static TACK: OnceLock<PathBuf> = OnceLock::new();
    TACK.get_or_init(|| {
        let venv = in_repo(&format!("target/tack-{}", tack_version()));
        fs::create_dir_all(in_repo("target")).unwrap();
        let lock = File::create(in_repo("target/tack.lock")).unwrap();
        lock.lock().unwrap();
        let tack = program(&venv, "tack");
        if !succeeds(Command::new(&tack).arg("--version")) {
            eprintln!("Installing tackboard {} in {}", tack_version(), venv.display());
            install(&venv, &tack_version());
        }
        tack
    })
}

pub fn python() -> PathBuf {
    tack().with_file_name("python")
}

pub fn program(venv: &Path, name: &str) -> PathBuf {
    let program = venv.join(if cfg!(windows) { "Scripts" } else { "bin" }).join(name);
    program.with_extension(std::env::consts::EXE_EXTENSION)
}

/// Puts that version of tackboard in `venv`, which is made if need be.
pub fn install(venv: &Path, version: &str) {
    let python = program(venv, "python");
    let uv = succeeds(Command::new("uv").arg("--version"));
    let made = succeeds(Command::new(&python).arg("--version"))
        || (uv && succeeds(Command::new("uv").args(["venv", "--python", "3.12"]).arg(venv)))
        || [&["python3.12"][..], &["py", "-3.12"]].iter().any(|words| {
            let mut python = Command::new(words[0]);
            python.args(&words[1..]).env("PYENV_VERSION", "3.12");
            succeeds(python.args(["-m", "venv", "--clear"]).arg(venv))
        });
    assert!(made, "tack needs Python 3.12. Install uv, or Python 3.12 with venv, and try again.");
    let package = format!("tackboard=={version}");
    let uv_install = ["pip", "install", "--compile-bytecode", &package, "--python"];
    let by_uv = || Command::new("uv").args(uv_install).arg(&python).output();
    let by_pip = || Command::new(&python).args(["-m", "pip", "install", &package]).output();
    let has_pip = program(venv, "pip").exists();
    let output = if has_pip { by_pip() } else { by_uv() }.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

fn succeeds(command: &mut Command) -> bool {
    command.output().is_ok_and(|output| output.status.success())
}
