//! Imports run only downwards, as docs/development.md draws them.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::support::*;

/// The core's modules, from the bottom up. Each may import only those before it.
const CORE: [&str; 11] = [
    "error", "paths", "settings", "child", "tack", "tools", "guard", "call", "mcp", "doctor",
    "serve",
];
/// The same for the extras, which may also import the core.
const EXTRAS: [&str; 10] =
    ["atomic", "per_board", "urls", "links", "config", "toolsets", "team", "http", "page", "run"];

fn rust_files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| rust_files(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(Some(path.with_extension("rs")).filter(|file| file.exists())),
    }
}

/// The first names of the paths after each `prefix`: `a` and `b` for `crate::{a::x, b}`.
fn names_after(prefix: &str, code: &str) -> Vec<String> {
    let first_name = |path: &str| -> String {
        path.trim_start().chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect()
    };
    let mut names = Vec::new();
    for rest in code.split(prefix).skip(1) {
        names.push(first_name(rest));
        let mut depth = 0;
        for (at, c) in rest.char_indices() {
            depth += i32::from(c == '{') - i32::from(c == '}');
            if depth == 0 {
                break;
            } else if depth == 1 && "{,".contains(c) {
                names.push(first_name(&rest[at + 1..]));
            }
        }
    }
    names
}

/// Each import by a module of `layers` of a later one, or of one in `above_all`.
fn upward_imports(folder: &str, prefix: &str, layers: &[&str], above_all: &[&str]) -> Vec<String> {
    let mut found = Vec::new();
    for (height, layer) in layers.iter().enumerate() {
        let files = rust_files(&in_repo(folder).join(layer));
        assert!(!files.is_empty(), "{layer} has no files");
        let above = [&layers[height + 1..], above_all].concat();
        for file in files {
            for name in names_after(prefix, &fs::read_to_string(&file).unwrap()) {
                if above.contains(&name.as_str()) {
                    found.push(format!("{} imports {name}", file.display()));
                }
            }
        }
    }
    found
}

fn modules_of(file: &str) -> Vec<String> {
    let code = fs::read_to_string(in_repo(file)).unwrap();
    let declared = |line: &str| {
        Some(line.trim_start_matches("pub ").strip_prefix("mod ")?.strip_suffix(';')?.to_owned())
    };
    code.lines().filter_map(declared).collect()
}

#[test]
fn the_core_has_no_circle_and_never_names_an_extra() {
    assert_eq!(
        names_after("crate::", "use crate::{a::{x, y}, b};\ncrate::c(d, e)").concat(),
        "abc"
    );
    let top = ["extras", "cli"];
    for module in modules_of("src/lib.rs") {
        assert!(CORE.contains(&&*module) || top.contains(&&*module), "{module} is in no layer");
    }
    assert_eq!(upward_imports("src", "crate::", &CORE, &top), [""; 0]);
}

#[test]
fn the_extras_have_no_circle_and_never_name_the_command_line() {
    for module in modules_of("src/extras/mod.rs") {
        assert!(EXTRAS.contains(&&*module), "{module} is in no layer");
    }
    assert_eq!(upward_imports("src/extras", "extras::", &EXTRAS, &[]), [""; 0]);
    assert_eq!(upward_imports("src", "crate::", &["extras"], &["cli"]), [""; 0]);
}
