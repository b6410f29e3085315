//! Text reaches the board as it was sent, or is refused by name.

use serde_json::{Value, json};

use crate::support::*;

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "--", "-", "-x", "--help", "--version", "--json", "--db=other.db", "--force", "--agent=eve", "=",
    "@file", " ", "\n", "\r\n", "\t", "'", "\"", "\\", "\\'", "$HOME", "$(touch hit)", "`touch hit`",
    "; touch hit", "| tee hit", "> hit", "&", "*", "~", "#", "{a,b}", "!", "%s", "[]", "null", "0",
    "é", "e\u{301}", "日本語", "🦀", "\u{202e}", "\u{2028}", "\u{feff}", "\u{1b}[31m", "word",
];

/// The worst single pieces, then seeded mixtures. tack trims titles, so none has white space at an end.
fn samples(seed: u64, mixtures: usize) -> Vec<String> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut mixture = || {
        let pieces = (0..random.usize(2..9)).map(|_| PIECES[random.usize(..PIECES.len())]);
        pieces.collect::<String>().trim().to_owned() + "."
    };
    let single = ["-x", "--help", "--version", "--db=other.db"].map(String::from);
    single.into_iter().chain((0..mixtures).map(|_| mixture())).collect()
}

/// Every piece, in few texts, for where each call costs a start of Python.
pub fn all_pieces() -> Vec<String> {
    PIECES.chunks(PIECES.len().div_ceil(2)).map(|half| half.concat().trim().to_owned()).collect()
}

/// Sends `text` as a title, a description, a label and a note, and reads each back with tack.
pub fn assert_round_trip(client: &mut Client, board: &Board, text: &str) {
    let label: String = text.chars().take(40).chain(['.']).collect();
    let (description, note) = (format!("{text} \r\n"), format!("{text}\n"));
    let task = json!({"title": text, "description": description, "labels": [label]});
    let id = client.call("create", task).ok()["task"]["id"].take();
    client.call("note", json!({"task_id": id, "text": note})).ok();
    let stored = board.tack(&["show", id.as_str().unwrap()]);
    assert_eq!(stored["task"]["title"], text);
    assert_eq!(stored["task"]["description"], description);
    assert_eq!(stored["task"]["labels"], json!([label]));
    assert_eq!(stored["notes"][0]["payload"]["text"], note);
}

#[test]
fn generated_text_round_trips() {
    assert_round_trips_in_an_ascii_locale(&[], samples(1, 20));
}

#[test]
fn text_round_trips_through_a_python_that_is_started_for_it() {
    assert_round_trips_in_an_ascii_locale(&["--no-prestart"], all_pieces());
}

fn assert_round_trips_in_an_ascii_locale(flags: &[&str], texts: Vec<String>) {
    let board = Board::new();
    let mut server = board.server(flags);
    // Python would read its arguments as ASCII.
    server.env("LC_ALL", "C").env("PYTHONUTF8", "0").env("PYTHONCOERCECLOCALE", "0");
    let mut client = Client::start(&mut server);
    for text in texts {
        assert_round_trip(&mut client, &board, &text);
    }
    assert_eq!(std::fs::read_dir(board.dir()).unwrap().count(), 1, "only the board is there");
}

#[test]
fn the_toolsets_keep_text_too() {
    let board = Board::with_tasks(1);
    let mut client = board.client(&["--toolsets=all"]);
    for text in samples(3, 3) {
        let fields = json!({"task_id": "T-000001", "title": text, "description": text, "blocked_reason": text});
        let task = client.call("update", fields).ok()["task"].take();
        assert_eq!([&task["title"], &task["description"], &task["blocked_reason"]], [&text; 3]);
        let memo = client.call("memo_append", json!({"text": text})).ok();
        assert!(memo["memo"]["text"].as_str().unwrap().ends_with(&text));
    }
    let option = "--version";
    for tool in ["update", "reopen", "history", "deps", "dependents", "graph"] {
        assert_mentions(
            &client.call(tool, json!({"task_id": option})).error("not_found"),
            &[option],
        );
    }
    for tool in ["depend_add", "depend_remove"] {
        let reply = client.call(tool, json!({"task_id": option, "on": "--help"}));
        assert_mentions(&reply.error("not_found"), &[option]);
    }
    assert_eq!(client.call("claims", json!({"agent": option})).ok()["items"], json!([]));
    client.call("memo_history", json!({"limit": option})).error("adapter_invalid_arguments");
    client.call("memo_append", json!({"text": "--"})).error("adapter_invalid_arguments");
    let piped = client.call("update", json!({"task_id": "T-000001", "description": "--"})).ok();
    assert_eq!(piped["task"]["description"], "--");
}

fn what_argv_cannot_carry_is_piped_or_refused(flags: &[&str]) {
    let board = Board::new();
    let mut client = board.client(flags);
    for description in ["--", "a\0b\r\n", &"é".repeat(32 * 1024)] {
        let task = client.call("create", json!({"title": "--", "description": description})).ok();
        assert_eq!(task["task"]["title"], "--");
        assert_eq!(task["task"]["description"], description);
    }
    let note = client.call("note", json!({"task_id": "T-000001", "text": "--"})).ok();
    assert_eq!(note["event"]["payload"]["text"], "--");
    client.call("note", json!({"task_id": "--help", "text": "x"})).error("not_found");
    let long = "x".repeat(200_000);
    client.call("create", json!({"title": "t", "description": long})).error("validation");

    let before = board.history();
    let refusals: [(&str, Value, &str); 7] = [
        ("create", json!({"title": "a\0"}), "title"),
        ("create", json!({"title": long, "description": "d"}), "title"),
        ("create", json!({"title": "t", "labels": ["--"]}), "labels"),
        ("note", json!({"task_id": "T-000001", "text": long}), "text"),
        ("note", json!({"task_id": "--db=other.db", "text": "--"}), "task_id"),
        ("release", json!({"task_id": "T-000001", "reason": "--"}), "reason"),
        ("list", json!({"label": "--"}), "label"),
    ];
    for (tool, arguments, argument) in refusals {
        let error = client.call(tool, arguments).error("adapter_invalid_arguments");
        assert_eq!(error["details"]["argument"], argument);
    }
    assert_eq!(board.history(), before);
}

in_both_modes!(what_argv_cannot_carry_is_piped_or_refused);

#[test]
fn a_wrapper_that_drops_stdin_never_blanks_a_description() {
    let board = Board::new();
    let mut client = board.client_of_stand_in("isolated", &[]);
    let longest = "d".repeat(64 * 1024);
    let task = client.call("create", json!({"title": "t", "description": longest})).ok();
    assert_eq!(task["task"]["description"], longest);
    let refused = client.call("create", json!({"title": "t", "description": "--"}));
    assert_mentions(&refused.error("adapter_invalid_arguments"), &["description", "stdin"]);

    // Nor when the question whether it does gets no answer.
    let flaky = format!(
        "#!/bin/sh\ncase $* in *--dry-run*) exit 255;; esac\nexec {} \"$@\"\n",
        board.stand_in("isolated")
    );
    write_program(&board.dir().join("flaky"), &flaky);
    let mut client = board.client(&["--tack-cmd", &board.file("flaky")]);
    client.call("create", json!({"title": "t", "description": "--"})).error("adapter_bad_output");
    assert_eq!(each(&board.history().into(), "actor"), ["ada"]);
}
