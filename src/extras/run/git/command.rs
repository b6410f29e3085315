//! Running one git command, with a deadline.

use std::{
    fs::File,
    io::{Read, Seek, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use tokio::{process::Command, time::timeout};

use super::untrusted::Untrusted;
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
    /// Set if `dir` is a copy or is inside one, where an agent may have changed anything.
    copy: Option<Untrusted>,
    pub tags: Tags,
    pub deadline: Duration,
}

pub struct Output {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    stdout: File,
    /// The command's name and what it wrote to stderr.
    complaint: String,
}

impl Git {
    pub fn new(dir: PathBuf, tags: Tags, deadline: Duration) -> Self {
        Self { dir, copy: None, tags, deadline }
    }

    /// In another checkout of the person's, or in another repository within the same copy.
    pub fn at(&self, dir: &Path) -> Self {
        Self { dir: dir.into(), ..self.clone() }
    }

    pub fn in_copy(&self, copy: &Untrusted) -> Self {
        Self { copy: Some(copy.clone()), ..self.at(&copy.top) }
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut git = Command::new("git");
        git.arg("-C").arg(&self.dir).env("LC_ALL", "C").env("GIT_TERMINAL_PROMPT", "0");
        if self.copy.is_some() {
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

    pub async fn output(&self, command: Command, input: &str) -> Result<Output, Obstacle> {
        let mut stdin = tempfile::tempfile()?;
        stdin.write_all(input.as_bytes())?;
        stdin.rewind()?;
        self.output_from(command, stdin).await
    }

    /// Its streams are files, because a daemon that a hook leaves behind would hold a pipe open.
    pub async fn output_from(&self, mut command: Command, stdin: File) -> Result<Output, Obstacle> {
        let name = name_of(&command);
        let stdout = tempfile::tempfile()?;
        let stderr = tempfile::tempfile()?;
        command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);

        let mut tags = self.tags.clone();
        let mut _our_settings = None;
        if let Some(copy) = &self.copy {
            tags = tags.confined_to(&copy.top);
            _our_settings = Some(copy.use_our_settings(&self.dir)?);
        }
        let mut child = tags.spawn(command)?;
        let Ok(status) = timeout(self.deadline, child.wait()).await else {
            process::stop(child.id()).await?;
            return Err(self.too_slow(&name));
        };
        // What a hook has left in the background is the person's.
        child.let_live();
        let status = status?;
        let said = String::from_utf8_lossy(&read_back(stderr)?).trim().to_owned();
        let complaint = if status.code().is_none() || said.is_empty() {
            format!("git {name} ended with {status}. {said}")
        } else {
            format!("git {name}: {said}")
        };
        Ok(Output { code: status.code(), stdout, complaint: complaint.trim_end().into() })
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
        let list = [&["rev-list"], options, &["--stdin"]].concat();
        let listed = self.run_with(&list, &range(tips, others)).await?;
        Ok(listed.lines().map(Into::into).collect())
    }
}

impl Output {
    /// Its stdout, from the start, if it has succeeded.
    pub fn file(mut self) -> Result<File, Obstacle> {
        if self.code != Some(0) {
            return Err(Obstacle::of_complaint(self.complaint));
        }
        self.stdout.rewind()?;
        Ok(self.stdout)
    }

    pub fn bytes(self) -> Result<Vec<u8>, Obstacle> {
        Ok(read_back(self.file()?)?)
    }

    pub fn text(self) -> Result<String, Obstacle> {
        Ok(String::from_utf8_lossy(&self.bytes()?).trim_end_matches('\n').into())
    }

    /// Its stdout, whatever its exit code.
    pub fn printed(&self) -> Result<String, Obstacle> {
        Ok(String::from_utf8_lossy(&read_back(self.stdout.try_clone()?)?).into())
    }
}

/// What `tips` have and none of `others` has, as git reads it from stdin.
pub fn range(tips: &[&str], others: &[&str]) -> String {
    let tips = tips.iter().map(|tip| format!("{tip}\n"));
    tips.chain(others.iter().map(|other| format!("^{other}\n"))).collect()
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
