//! The sandbox, against scripts that really make each attempt.

use std::{fs, os::unix::net::UnixListener, path::PathBuf, process::Command};

use super::*;

/// Each attempt is a shell command, with whether it must succeed.
type Attempts<'a> = &'a [(&'a str, bool)];

/// A project whose scripts can write only their records, in a folder of their own.
struct Confined {
    project: Project,
    records: PathBuf,
    home: PathBuf,
}

const KEYS: [&str; 9] = [
    ".ssh/id_ed25519",
    ".gnupg/secring.gpg",
    ".git-credentials",
    ".config/git/credentials",
    ".config/gh/hosts.yml",
    ".netrc",
    ".aws/credentials",
    ".config/gcloud/credentials.db",
    ".kube/config",
];

impl Confined {
    fn new() -> Self {
        let project = Project::new(1);
        let [records, home] = ["records", "home"].map(|name| project.board.dir().join(name));
        fs::create_dir(&records).unwrap();
        for file in KEYS.iter().chain(&["notes", ".config/editor", "shared/file", ".cargo/bin/x"]) {
            fs::create_dir_all(home.join(file).parent().unwrap()).unwrap();
            fs::write(home.join(file), "Mine\n").unwrap();
        }
        std::os::unix::fs::symlink(home.join(".ssh"), home.join("keys")).unwrap();
        Self { project, records, home }
    }

    /// Writes the script `NAME.sh`, which records how each attempt went in `NAME`.
    fn attempts(&self, name: &str, attempts: Attempts) -> String {
        let results = self.records.join(name).display().to_string();
        let line = |(command, _): &(&str, bool)| {
            format!("({command}) >&2 && went=true || went=false; echo $went >>{results}\n")
        };
        let script = format!(": >{results}\n{}", attempts.iter().map(line).collect::<String>());
        fs::write(format!("{results}.sh"), script).unwrap();
        format!("sh {results}.sh")
    }

    #[track_caller]
    fn assert_went(&self, name: &str, attempts: Attempts) {
        let results = self.project.board.lines(&format!("records/{name}"));
        assert_eq!(results.len(), attempts.len(), "{name}");
        for ((command, must_succeed), went) in attempts.iter().zip(results) {
            assert_eq!(went, must_succeed.to_string(), "{name}: {command}");
        }
    }

    /// `agent` is `--client=…`, or the start of a command of the user's own.
    fn command(&self, flags: &[&str], agent: &[&str]) -> Command {
        let project = &self.project;
        let mut run = project.isolated(project.board.server(&["run", "--until-idle"]));
        run.args(NIGHT).arg("--allow-path").arg(&self.records).args(flags).args(agent);
        run.env("CHECKOUT", &project.repository).env("BOARD", &project.board.db);
        run.env_remove("CARGO_HOME").env_remove("XDG_CACHE_HOME");
        run.env("SSH_AUTH_SOCK", "/agent.sock").env("GITHUB_TOKEN", "a").env("GL_TOKEN", "b");
        run
    }

    fn night(&self, flags: &[&str]) -> String {
        let script = in_repo("fixtures/agent.sh");
        let agent = ["--", "sh", script.to_str().unwrap(), self.records.to_str().unwrap()];
        self.project.spawn(&mut self.command(flags, &agent)).finish()
    }
}

#[test]
fn agents_set_ups_and_checks_reach_only_their_copy() {
    let confined = Confined::new();
    let project = &confined.project;
    let _socket = UnixListener::bind(project.board.file("docker.sock")).unwrap();
    let connect = r#"perl -MIO::Socket::UNIX -e 'IO::Socket::UNIX->new(shift) or die' "${BOARD%/*}/docker.sock""#;
    let keys = KEYS.map(|key| format!("cat ~/{key}"));
    let mut attempts = vec![
        ("echo x >scratch && mkdir d && mv scratch d && rm -r d", true),
        (r#"echo x >"$(mktemp)" && echo x >/dev/null"#, true),
        ("mkdir -p ~/.cache/pip && echo x >~/.cache/pip/x", true),
        (r#"cat ~/notes ~/.config/editor "$CHECKOUT/README""#, true),
        (connect, true),
        (r#"echo x >>"$CHECKOUT/README""#, false),
        (r#"perl -e 'truncate shift, 0 or die' "$CHECKOUT/README""#, false),
        (r#"ln "$CHECKOUT/README" linked"#, false),
        (r#"rm "$CHECKOUT/README""#, false),
        (r#"git -C "$CHECKOUT" commit --allow-empty --message=Mine"#, false),
        (r#"git push "$CHECKOUT" HEAD:refs/heads/pushed"#, false),
        ("echo x >>~/.profile", false),
        ("echo x >~/.cargo/bin/x", false),
        ("echo x >~/shared/file", false),
        (r#"echo x >>"$TACKBOARD_RUN_DIR/logs/run.log""#, false),
        ("mkdir ../other-copy", false),
        (r#"echo x >>"$BOARD""#, false),
        (r#"head -c1 "$BOARD""#, false),
        (r#""$REAL_TACK" --db "$BOARD" list"#, false),
        ("cat ~/keys/id_ed25519", false),
        (r#"cat "/proc/$(cat "${BOARD%/*}/records/run-id")/environ""#, false),
        ("printenv SSH_AUTH_SOCK || printenv GITHUB_TOKEN || printenv GL_TOKEN", false),
        ("printenv TACKBOARD_DB", false),
    ];
    attempts.extend(keys.iter().map(|read| (read.as_str(), false)));
    let [set_up, check] = ["setup", "check"].map(|name| confined.attempts(name, &attempts));
    confined.attempts("worker", &attempts);
    confined.attempts("reviewer", &attempts);

    // The set-up is the first to run, and `run` is its parent.
    let set_up = format!("--setup=echo $PPID >{}/run-id; {set_up}", confined.records.display());
    let printed = confined.night(&[&set_up, &format!("--check={check}")]);
    assert_mentions(&printed, &["Tasks done: 1."]);
    for name in ["setup", "worker", "check", "reviewer"] {
        confined.assert_went(name, &attempts);
    }
    assert_eq!(project.files_on("main"), ["README", "T-000001.txt"]);
    assert_eq!(project.git(&["status", "--porcelain"]), "");
    assert_eq!(project.git(&["for-each-ref", "--format=%(refname)"]), "refs/heads/main");
}

#[test]
fn flags_open_exactly_what_they_name() {
    let confined = Confined::new();
    let attempts = [
        ("echo x >~/shared/new", true),
        ("cat ~/.ssh/id_ed25519", true),
        ("printenv SSH_AUTH_SOCK GITHUB_TOKEN", true),
        ("echo x >~/.ssh/id_ed25519", false),
        ("cat ~/.netrc", false),
        ("printenv GL_TOKEN", false),
    ];
    confined.attempts("worker", &attempts);
    let paths = ["--allow-path=~/shared", "--allow-read=~/.ssh", "--reviewers=0"];
    confined
        .night(&[&paths[..], &["--allow-env=SSH_AUTH_SOCK", "--allow-env=GITHUB_TOKEN"]].concat());
    confined.assert_went("worker", &attempts);
    assert_stops(&mut confined.command(&["--allow-path=~/typo"], &["--", "sh"]), &["home/typo"]);
}

#[test]
fn a_token_in_gits_settings_is_hidden_and_the_rest_of_them_holds() {
    let confined = Confined::new();
    let project = &confined.project;
    project.git(&["remote", "add", "origin", "https://ada:hunter2@example.com/shop"]);
    let users = "[alias]\n\thello = version\n[url \"https://hunter2@example.com/\"]\n\tinsteadOf = x:\n\
                 [http]\n\textraHeader = Authorization: hunter2\n";
    fs::write(confined.home.join(".gitconfig"), users).unwrap();
    let linked = project.board.file("linked");
    project.git(&["worktree", "add", "--detach", &linked]);
    let attempts = [
        ("git hello", true),
        ("git config --list | grep hunter2", false),
        (r#"cat "$CHECKOUT/.git/config""#, false),
        ("cat ~/.gitconfig", false),
    ];
    let agent = confined.attempts("agent", &attempts);
    let mut run = confined.command(&["--max-runs=1"], &["--", "sh", "-c", &agent]);
    project.spawn(run.env_remove("GIT_CONFIG_GLOBAL").current_dir(linked)).finish();
    confined.assert_went("agent", &attempts);
}

#[test]
fn a_client_gets_its_own_folder_and_the_cloud_login_that_it_is_set_to_use() {
    let confined = Confined::new();
    let attempts = [
        ("echo x >~/.claude/.credentials.json", true),
        ("cat ~/.aws/credentials", true),
        ("cat ~/.config/gcloud/credentials.db", false),
        ("mkdir ~/.codex", false),
    ];
    let claude = format!("#!/bin/sh\n{}", confined.attempts("claude", &attempts));
    write_program(&confined.project.board.dir().join("bin/claude"), &claude);
    fs::create_dir(confined.home.join(".claude")).unwrap();
    let settings = json!({"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}).to_string();
    fs::write(confined.home.join(".claude/settings.json"), settings).unwrap();
    let mut run = confined.command(&["--max-runs=1"], &["--client=claude-code"]);
    confined.project.spawn(&mut run).finish();
    confined.assert_went("claude", &attempts);
}

#[test]
fn a_checkout_and_a_board_inside_a_cache_stay_closed() {
    let confined = Confined::new();
    let attempts = [
        ("echo x >~/shared/file", true),
        (r#"echo x >>"$CHECKOUT/README""#, false),
        (r#"head -c1 "$BOARD""#, false),
    ];
    let agent = confined.attempts("agent", &attempts);
    let mut run = confined.command(&["--max-runs=1"], &["--", "sh", "-c", &agent]);
    confined.project.spawn(run.env("XDG_CACHE_HOME", confined.project.board.dir())).finish();
    confined.assert_went("agent", &attempts);
}

#[test]
fn with_no_landlock_it_starts_only_when_told_to_do_without() {
    let project = Project::new(1);
    let without_landlock = |flags: &[&str]| {
        let mut python = project.board.command(python());
        python.arg(in_repo("fixtures/without_landlock.py")).arg(SERVER).env("TACK_CMD", tack());
        python.env("TACKBOARD_DB", &project.board.db);
        project.with_agent(python, flags)
    };
    assert_stops(&mut without_landlock(&NIGHT), &["Linux 6.2", "--no-sandbox", "read your keys"]);
    let mut run = without_landlock(&[&NIGHT[..], &["--no-sandbox", "--until-idle"]].concat());
    assert_mentions(&project.spawn(&mut run).finish(), &["Tasks done: 1."]);
}
