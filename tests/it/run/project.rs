//! A git repository with a board beside it.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    process::Command,
    sync::Mutex,
};

use serde_json::{Value, json};

use crate::support::*;

pub const A: &str = "T-000001";
pub const B: &str = "T-000002";
/// Lands what the reviewer passes, with no person.
pub const NIGHT: [&str; 3] = ["--base=main", "--land=passed", "--retry-after=0.05"];

pub struct Project {
    inspector: Mutex<Option<Client>>,
    pub board: Board,
    pub repository: PathBuf,
}

/// A `run` that is interrupted when it is dropped, so that a failed test leaves no agent.
pub struct Running {
    pub process: Daemon,
    log: PathBuf,
}

impl Project {
    /// With that many ready tasks, which do not depend on each other.
    pub fn new(tasks: usize) -> Self {
        let board = Board::with_tasks(tasks);
        let project =
            Self { inspector: Mutex::default(), repository: board.dir().join("my project"), board };
        fs::create_dir(&project.repository).unwrap();
        project.git(&["init", "--initial-branch=main"]);
        project.git(&["config", "user.name", "Tests"]);
        project.git(&["config", "user.email", "tests@example.com"]);
        project.commit("README", "A project\n");
        project
    }

    pub fn git(&self, args: &[&str]) -> String {
        passes(self.isolated(Command::new("git")).args(args)).trim_end().into()
    }

    /// A commit of the person's.
    pub fn commit(&self, file: &str, text: &str) {
        fs::write(self.repository.join(file), text).unwrap();
        self.git(&["add", file]);
        self.git(&["commit", "--message", file]);
    }

    pub fn files_on(&self, branch: &str) -> Vec<String> {
        self.git(&["ls-tree", "-r", "--name-only", branch]).lines().map(Into::into).collect()
    }

    /// Adds a ready task, and gives its id.
    pub fn add(&self, title: &str, flags: &[&str]) -> String {
        let created = self.board.tack(&[&["create", title, "--status=ready"], flags].concat());
        created["task"]["id"].as_str().unwrap().into()
    }

    /// `name` is `TASK.ROLE` or `ROLE`.
    pub fn script(&self, name: &str, script: &str) {
        self.record(&format!("{name}.sh"), script);
    }

    pub fn record(&self, name: &str, text: &str) {
        fs::write(self.board.file(name), text).unwrap();
    }

    /// The last prompt of `TASK.ROLE`.
    pub fn prompt(&self, name: &str) -> String {
        self.board.lines(&format!("{name}.prompt")).join("\n")
    }

    /// `TASK ROLE` for each agent so far. No task may have had two at once.
    pub fn starts(&self) -> Vec<String> {
        assert_eq!(self.board.lines("overlaps"), [""; 0]);
        let start = |line: &String| line.split(' ').take(2).collect::<Vec<_>>().join(" ");
        self.board.lines("starts").iter().map(start).collect()
    }

    /// Waits until a script has written the file, and gives the process ids in it.
    pub fn processes(&self, file: &str) -> Vec<u32> {
        let line = wait_for(file, || self.board.lines(file).pop());
        line.split(' ').map(|id| id.parse().unwrap()).collect()
    }

    pub fn status(&self, id: &str) -> Value {
        self.board.tack(&["show", id])["task"]["status"].take()
    }

    pub fn person(&self) -> Client {
        self.board.client(&["--toolsets=team", "--role=owner"])
    }

    /// One call of the person's. Their server is kept, since its first call starts Python.
    fn look(&self, tool: &str, arguments: Value) -> Value {
        self.inspector
            .lock()
            .unwrap()
            .get_or_insert_with(|| self.person())
            .call(tool, arguments)
            .ok()
    }

    pub fn state(&self, id: &str) -> Value {
        self.look("task_state", json!({"task_id": id}))
    }

    pub fn inbox(&self) -> Value {
        self.look("inbox", json!({"limit": 20}))
    }

    /// A path in `run`'s folder.
    pub fn in_run_folder(&self, path: &str) -> PathBuf {
        self.board.dir().join(".tackboard-run/board.db").join(path)
    }

    /// `name` is `TASK-WRITER`, or the run's name.
    pub fn log(&self, name: &str) -> String {
        fs::read_to_string(self.in_run_folder(&format!("logs/{name}.log"))).unwrap()
    }

    /// What the run named `run` tells the inbox.
    pub fn run_status(&self) -> Value {
        serde_json::from_slice(&fs::read(self.in_run_folder("runs/run.json")).unwrap()).unwrap()
    }

    /// The copies of all tasks.
    pub fn copies(&self) -> Vec<PathBuf> {
        let inside = |folder: PathBuf| {
            fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
        };
        inside(self.in_run_folder("worktrees")).flat_map(inside).collect()
    }

    /// Has `script` run before each git command of `run`'s whose arguments match the shell `pattern`.
    /// In it, `git` is the real one, and `$records` is the board's folder.
    pub fn before_git(&self, pattern: &str, script: &str) {
        let records = self.board.dir().display();
        let wrapper = format!(
            "#!/bin/sh\nPATH=${{PATH#*:}} records={records}\ncase \"$*\" in {pattern}) {script} ;; esac\nexec git \"$@\""
        );
        write_program(&self.board.dir().join("bin/git"), &wrapper);
    }

    pub fn approve(&self, id: &str) {
        self.look("approve", json!({"task_id": id, "seen": self.state(id)["seen"]}));
    }

    /// `run` with the scripted agent.
    pub fn command(&self, flags: &[&str]) -> Command {
        self.with_agent(self.board.server(&[]), flags)
    }

    pub fn with_agent(&self, server: Command, flags: &[&str]) -> Command {
        let mut run = self.isolated(server);
        run.arg("run").arg(self.open_to_scripts()).args(flags).args(["--", "sh"]);
        run.arg(in_repo("fixtures/agent.sh")).arg(self.board.dir());
        run
    }

    /// `run --client claude-code`, where `claude` is the scripted agent.
    pub fn with_scripted_claude(&self, flags: &[&str]) -> Command {
        let (agent, records) = (in_repo("fixtures/agent.sh"), self.board.dir().display());
        let claude = format!("#!/bin/sh\nexec sh '{}' '{records}'", agent.display());
        write_program(&self.board.dir().join("bin/claude"), &claude);
        let mut run = self.isolated(self.board.server(&["run", "--client=claude-code"]));
        run.arg(self.open_to_scripts()).args(flags);
        run
    }

    /// Scripts keep their records beside the board, and some play the person. `sandbox.rs` does without.
    fn open_to_scripts(&self) -> String {
        format!("--allow-path={}", self.board.dir().display())
    }

    /// In the repository, with none of the developer's git settings, and this build first on PATH.
    pub fn isolated(&self, mut command: Command) -> Command {
        let (ours, build) = (self.board.file("bin"), Path::new(SERVER).parent().unwrap().display());
        command.env("PATH", format!("{ours}:{build}:{}", std::env::var("PATH").unwrap()));
        command.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        command.env("HOME", self.board.file("home")).env_remove("XDG_CONFIG_HOME");
        // For a script that plays a person, since `run` passes on no setting.
        command.env("REAL_TACK", tack());
        command.env_remove("TACKBOARD_AGENT").current_dir(&self.repository);
        command
    }

    pub fn spawn(&self, run: &mut Command) -> Running {
        let log = tempfile::NamedTempFile::new_in(self.board.dir()).unwrap();
        let (file, log): (File, _) = log.keep().unwrap();
        let process = Daemon(run.stdout(file.try_clone().unwrap()).stderr(file).spawn().unwrap());
        Running { process, log }
    }

    pub fn start(&self, flags: &[&str]) -> Running {
        self.spawn(&mut self.command(flags))
    }

    /// Runs until idle, and gives what was printed.
    pub fn run(&self, flags: &[&str]) -> String {
        self.start(&[flags, &["--until-idle"]].concat()).finish()
    }

    /// [`Self::run`] with the flags of [`NIGHT`].
    pub fn night(&self, flags: &[&str]) -> String {
        self.run(&[&NIGHT, flags].concat())
    }
}

impl Running {
    pub fn printed(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    #[track_caller]
    pub fn prints(&self, text: &str) {
        eventually(text, || self.printed().contains(text));
    }

    #[track_caller]
    pub fn finish(mut self) -> String {
        assert!(self.process.exit().success());
        self.printed()
    }

    pub fn interrupt(self) -> String {
        signal(self.process.id(), "INT");
        self.finish()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if self.process.try_wait().unwrap().is_none() {
            signal(self.process.id(), "INT");
            self.process.exit();
        }
        if std::thread::panicking() {
            println!("{}", self.printed());
        }
    }
}
