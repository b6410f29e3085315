//! Running one git command, with a deadline.

use std::{
    fs::File,
    io::{Read, Seek, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use tokio::{process::Command, time::timeout};

use crate::extras::run::{
    Obstacle,
    process::{self, Tags},
};

/// Only a diff can be longer, and its end is never shown.
const MAX_OUTPUT_BYTES: u64 = 64 << 20;

/// git in one repository.
#[derive(Clone)]
pub struct Git {
    pub dir: PathBuf,
    /// Whether `dir` is the top of a copy, in which an agent may have changed anything.
    is_copy: bool,
    pub tags: Tags,
    pub deadline: Duration,
}

pub struct Output {
    pub code: Option<i32>,
    pub stdout: Vec<u8>,
    /// The command's name and what it wrote to stderr.
    complaint: String,
}

impl Git {
    pub fn new(dir: PathBuf, tags: Tags, deadline: Duration) -> Self {
        Self { dir, is_copy: false, tags, deadline }
    }

    pub fn at(&self, dir: &Path) -> Self {
        Self { dir: dir.into(), is_copy: false, ..self.clone() }
    }

    pub fn in_copy(&self, top: &Path) -> Self {
        Self { is_copy: true, ..self.at(top) }
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut git = Command::new("git");
        git.arg("-C").arg(&self.dir).env("LC_ALL", "C").env("GIT_TERMINAL_PROMPT", "0");
        if self.is_copy {
            // Named, or git would go up from a broken copy and could find the person's checkout.
            git.args(["--git-dir=.git", "--work-tree=."]);
            git.args(["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"]);
        }
        // Tasks share no lock of ours, so two may want git's own lock on the packed refs.
        git.args(["-c", "core.quotePath=false", "-c", "core.packedRefsTimeout=10000"]);
        git.args(args);
        git
    }

    /// Gives the command's stdout, without its last newline.
    pub async fn run(&self, args: &[&str]) -> Result<String, Obstacle> {
        self.run_with(args, "").await
    }

    pub async fn run_with(&self, args: &[&str], input: &str) -> Result<String, Obstacle> {
        self.output(self.command(args), input).await?.text()
    }

    /// For a command that answers by its exit code, or has nothing to say when it exits 1.
    pub async fn ask(&self, args: &[&str]) -> Result<Option<String>, Obstacle> {
        let output = self.output(self.command(args), "").await?;
        if output.code == Some(1) { Ok(None) } else { output.text().map(Some) }
    }

    /// Its streams are files, because a daemon that a hook leaves behind would hold a pipe open.
    pub async fn output(&self, mut command: Command, input: &str) -> Result<Output, Obstacle> {
        let name = name_of(&command);
        let mut stdin = tempfile::tempfile()?;
        stdin.write_all(input.as_bytes())?;
        stdin.rewind()?;
        let stdout = tempfile::tempfile()?;
        let stderr = tempfile::tempfile()?;
        command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);

        let mut child = self.tags.spawn(command)?;
        let Ok(status) = timeout(self.deadline, child.wait()).await else {
            process::stop(child.id()).await?;
            return Err(self.too_slow(&name));
        };
        // What a hook has left in the background is the person's.
        child.let_live();
        let complaint = String::from_utf8_lossy(&read_back(stderr)?).trim().to_owned();
        Ok(Output {
            code: status?.code(),
            stdout: read_back(stdout)?,
            complaint: format!("git {name}: {complaint}"),
        })
    }

    pub fn too_slow(&self, name: &str) -> Obstacle {
        format!("git {name} did not end in {:?}; a hook or a filter may hang", self.deadline).into()
    }

    /// The hash of the commit that `name` stands for, if there is one.
    pub async fn commit(&self, name: &str) -> Result<Option<String>, Obstacle> {
        self.ask(&["rev-parse", "--quiet", "--verify", &format!("{name}^{{commit}}")]).await
    }

    pub async fn is_ancestor(&self, older: &str, newer: &str) -> Result<bool, Obstacle> {
        if older == newer {
            return Ok(true);
        }
        Ok(self.ask(&["merge-base", "--is-ancestor", older, newer]).await?.is_some())
    }

    /// The commits that `tips` have and none of `others` has.
    pub async fn commits(
        &self,
        options: &[&str],
        tips: &[&str],
        others: &[&str],
    ) -> Result<Vec<String>, Obstacle> {
        let mut input: String = tips.iter().map(|tip| format!("{tip}\n")).collect();
        input.extend(others.iter().map(|other| format!("^{other}\n")));
        let listed =
            self.run_with(&[&["rev-list"], options, &["--stdin"]].concat(), &input).await?;
        Ok(listed.lines().map(Into::into).collect())
    }
}

impl Output {
    pub fn text(self) -> Result<String, Obstacle> {
        if self.code != Some(0) {
            return Err(Obstacle::of_complaint(self.complaint));
        }
        Ok(String::from_utf8_lossy(&self.stdout).trim_end_matches('\n').into())
    }
}

/// The subcommand: the first argument that is neither an option nor an option's value.
fn name_of(command: &Command) -> String {
    let mut args = command.as_std().get_args().map(|arg| arg.to_string_lossy());
    while let Some(arg) = args.next() {
        if arg == "-C" || arg == "-c" {
            args.next();
        } else if !arg.starts_with('-') {
            return arg.into();
        }
    }
    String::new()
}

fn read_back(mut file: File) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}
