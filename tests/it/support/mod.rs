mod board;
mod client;
mod daemon;
mod forker;
mod install;
mod processes;
#[cfg(feature = "http")]
mod remote;
mod team;

use std::process::Command;

use assert_cmd::assert::OutputAssertExt;

#[cfg(feature = "http")]
pub use self::remote::*;
pub use self::{board::*, client::*, daemon::*, forker::*, install::*, processes::*, team::*};

#[track_caller]
pub fn assert_mentions(text: &(impl ToString + ?Sized), words: &[&str]) {
    let text = text.to_string();
    for word in words {
        assert!(text.contains(word), "{word:?} is not in: {text}");
    }
}

/// One string field of each item.
pub fn each<'a>(items: &'a serde_json::Value, key: &str) -> Vec<&'a str> {
    items.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap()).collect()
}

pub fn write_program(path: &std::path::Path, text: &str) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    // Written by another process: a file that a sibling thread's fork holds open cannot be run.
    let mut write = Command::new("sh");
    write.args(["-c", r#"printf %s "$1" >"$0" && chmod +x "$0""#]).arg(path).arg(text);
    assert!(write.status().unwrap().success());
}

/// Makes two tests of a function that takes the server's flags.
macro_rules! in_both_modes {
    ($test:ident) => {
        mod $test {
            #[test]
            fn prestarted() {
                super::$test(&[]);
            }

            #[test]
            fn spawned_plainly() {
                super::$test(&["--no-prestart"]);
            }
        }
    };
}
pub(crate) use in_both_modes;

/// Makes two tests of a function that takes the `newer` of [`Board::server_of_version`].
macro_rules! on_both_versions {
    ($test:ident) => {
        mod $test {
            #[test]
            fn real_tack() {
                super::$test(None);
            }

            #[test]
            fn newer_stand_in() {
                super::$test(Some(10));
            }
        }
    };
}
pub(crate) use on_both_versions;

#[track_caller]
pub fn passes(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{printed}");
    printed
}

#[track_caller]
pub fn assert_stops(server: &mut Command, words: &[&str]) {
    let stopped = server.assert().failure().stdout("");
    assert_mentions(str::from_utf8(&stopped.get_output().stderr).unwrap(), words);
}
