//! Recognising the `tack` script that pip, pipx and uv write.

use std::{fs::File, io::Read, path::PathBuf};

use super::Program;

pub const IMPORT: &str = "from tackboard.cli import main";
/// How the script's other lines start. A script that does anything more counts as a wrapper.
const BOILERPLATE: &[&str] =
    &["#", "if __name__ ==", "if sys.argv[0].", "elif sys.argv[0].", "sys.argv[0] ="];
/// How uv names the script's folder in a relocatable environment.
const OWN_FOLDER: &str = r#""$(dirname -- "$(realpath -- "$0")")"/"#;

pub struct Python {
    pub path: PathBuf,
    #[cfg_attr(not(unix), expect(dead_code, reason = "only a fork starts this Python"))]
    pub options: Vec<String>,
}

/// The Python that would run `program`, if that is tackboard's own script.
pub fn interpreter(program: &Program) -> Option<Python> {
    if !program.args.is_empty() || program.quoted {
        return None;
    }
    let mut text = String::new();
    File::open(&program.path).ok()?.take(16 * 1024).read_to_string(&mut text).ok()?;
    let mut lines = text.lines().map(str::trim);
    let mut words: Vec<String> = match lines.next()?.strip_prefix("#!")? {
        // Installers go through sh for a path that is long or holds a space.
        "/bin/sh" => {
            let exec = lines.next()?.strip_prefix("'''exec' ")?.strip_suffix(r#" "$0" "$@""#)?;
            lines.next().filter(|line| *line == "' '''")?;
            shell_words::split(exec.trim_start_matches(OWN_FOLDER)).ok()?
        }
        shebang => shebang.split_whitespace().map(String::from).collect(),
    };
    let usual = |line: &str| {
        ["", "import re", "import sys", IMPORT, "sys.exit(main())"].contains(&line)
            || BOILERPLATE.iter().any(|start| line.starts_with(start))
    };
    if words.is_empty() || !text.contains(IMPORT) || !lines.all(usual) {
        return None;
    }
    let name = PathBuf::from(words.remove(0));
    let path = program.path.canonicalize().ok()?.parent()?.join(&name);
    // A bare name that is not beside the script is one that sh would look up on PATH.
    (name.is_absolute() || path.exists()).then_some(Python { path, options: words })
}
