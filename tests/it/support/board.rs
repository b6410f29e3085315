//! A scratch board, and the commands that reach it.

use std::{
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};

use serde_json::Value;
use tempfile::TempDir;

use super::{Client, forked, in_repo, passes, python, tack};

pub const SERVER: &str = env!("CARGO_BIN_EXE_tackboard-mcp");

/// The file that `tack init` makes. Each new board is a copy of it.
static EMPTY_BOARD: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let board = Board::missing();
    assert_eq!(board.tack(&["init"])["created"], true);
    fs::read(&board.db).unwrap()
});

/// The folder of the installed package `tackboard`.
static PACKAGE: LazyLock<String> = LazyLock::new(|| {
    let print_folder = "import tackboard; print(tackboard.__path__[0], end='')";
    passes(Command::new(python()).args(["-c", print_folder]))
});

pub struct Board {
    dir: TempDir,
    /// In place of the developer's own state folder.
    pub state: TempDir,
    pub db: PathBuf,
}

impl Board {
    pub fn missing() -> Self {
        let dir = TempDir::new().unwrap();
        Self {
            db: dir.path().canonicalize().unwrap().join("board.db"),
            dir,
            state: TempDir::new().unwrap(),
        }
    }

    pub fn new() -> Self {
        let board = Self::missing();
        fs::write(&board.db, &*EMPTY_BOARD).unwrap();
        board
    }

    /// Ready tasks `Task 1` to `Task N`, each with a 500-byte description. They are made afresh,
    /// since copies would be older for a test that runs later.
    pub fn with_tasks(count: usize) -> Self {
        let board = Self::new();
        board.seed(&[&count.to_string()]);
        board
    }

    pub fn seed(&self, args: &[&str]) {
        let seeded = forked(self.command(in_repo("fixtures/seed.py")).arg(&self.db).args(args));
        assert_eq!(seeded.code, 0, "{}", seeded.stderr);
    }

    pub fn dir(&self) -> &Path {
        self.db.parent().unwrap()
    }

    /// A path beside the board.
    pub fn file(&self, name: &str) -> String {
        self.dir().join(name).display().to_string()
    }

    /// Runs `program` with this board's settings, and none of the developer's.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("TACK")) {
            command.env_remove(name);
        }
        // Otherwise each start of Python compiles a changed copy of tack again.
        command.env_remove("PYTHONDONTWRITEBYTECODE");
        command.env("XDG_STATE_HOME", self.state.path());
        command.current_dir(self.dir.path()).env("TACK_CMD", tack());
        command.env("TACKBOARD_DB", &self.db).env("TACKBOARD_AGENT", "ada");
        command
    }

    pub fn tack(&self, args: &[&str]) -> Value {
        let printed = forked(self.command(tack()).arg("--json").args(args));
        serde_json::from_str(&printed.stdout).expect(&printed.stderr)
    }

    pub fn history(&self) -> Vec<Value> {
        self.tack(&["history"])["items"].as_array().unwrap().clone()
    }

    pub fn server(&self, flags: &[&str]) -> Command {
        let mut server = self.command(SERVER);
        server.args(flags);
        server
    }

    pub fn client(&self, flags: &[&str]) -> Client {
        Client::start(&mut self.server(flags))
    }

    /// A `TACK_CMD` for one mode of `fixtures/stand-in.sh`, which keeps its records beside the board.
    pub fn stand_in(&self, mode: &str) -> String {
        let script = in_repo("fixtures/stand-in.sh");
        let paths = [script.as_path(), self.dir(), tack()].map(|path| path.to_str().unwrap());
        format!("sh {} {mode}", shell_words::join(paths))
    }

    pub fn client_of_stand_in(&self, mode: &str, flags: &[&str]) -> Client {
        Client::start(self.server(flags).env("TACK_CMD", self.stand_in(mode)))
    }

    /// A server that file permissions bind. Root has to give up its right to ignore them.
    pub fn server_bound_by_permissions(&self, flags: &[&str]) -> Command {
        if passes(Command::new("id").arg("-u")).trim() != "0" {
            return self.server(flags);
        }
        let mut server = self.command("setpriv");
        server.args(["--bounding-set=-dac_override", SERVER]).args(flags);
        server
    }

    /// A server whose tack is a copy of the real package, with `code` at the end of its `cli.py`.
    pub fn server_of_copy(&self, code: &str, flags: &[&str]) -> Command {
        let cli = self.dir().join("copy/tackboard/cli.py");
        if !cli.exists() {
            fs::create_dir_all(self.file("copy")).unwrap();
            // With the files' dates kept, the byte code that is copied along stays valid.
            passes(Command::new("cp").args(["-Rp", &PACKAGE, &self.file("copy")]));
            let original = fs::read_to_string(&cli).unwrap();
            fs::write(&cli, format!("{original}\n{code}\n")).unwrap();
        }
        let mut server = self.server(flags);
        server.env("PYTHONPATH", self.file("copy")).env("RECORDS", self.dir());
        server
    }

    /// The lines of a file beside the board, if it is there yet.
    pub fn lines(&self, name: &str) -> Vec<String> {
        fs::read_to_string(self.file(name)).unwrap_or_default().lines().map(Into::into).collect()
    }
}

/// For [`Board::server_of_copy`]: each run of tack leaves a line in the file `runs` when it ends.
pub const COUNT_RUNS: &str = r#"
real = main
def main():
    code = real()
    with open(os.environ["RECORDS"] + "/runs", "a") as runs:
        print(*sys.argv[3:], file=runs)
    return code"#;
