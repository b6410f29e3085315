use super::{Command, Version, command_line::CommandLine, program::quote};

fn built(command: Command) -> Option<(String, Option<String>)> {
    CommandLine::of(&command, None, false).ok().map(|line| (line.args.join(" "), line.stdin))
}

#[test]
fn text_is_never_where_an_option_could_be() {
    let note = |text| built(Command::new("note").task("T-1").operand("text", text));
    assert_eq!(note("--help"), Some(("--json note -- T-1 --help".into(), None)));
    assert_eq!(note("--"), Some(("--json note T-1 --json -- --".into(), None)));
    assert_eq!(note("a\0"), None);
}

#[test]
fn only_a_description_moves_to_stdin() {
    let update = |field| built(Command::new("update").option(field, ["--"]));
    let piped = ("--json update --description-file=-".into(), Some("--".into()));
    assert_eq!((update("description"), update("title")), (Some(piped), None));
}

#[test]
fn a_shell_reads_a_quoted_word_back() {
    for word in ["", "it's", r"a\'b", "{a,b} $x\n"] {
        assert_eq!(shell_words::split(&quote(word)).ok(), Some(vec![word.to_owned()]));
    }
}

#[cfg(unix)]
#[test]
fn only_the_start_of_a_path_makes_it_foreign() {
    use super::misplaced::foreign_kind;
    for db in [r"C:\boards\a.db", "d:/a.db", r"\\host\a.db", "sqlite:///a.db", "\"/a.db\"", "a.db "]
    {
        assert!(foreign_kind(db).is_some(), "{db}");
    }
    for db in ["/boards/a.db", r"odd\name/a.db", "ab:/c.db", "~/it's.db"] {
        assert_eq!(foreign_kind(db), None, "{db}");
    }
}

#[test]
fn only_tackboards_own_announcement_is_a_version() {
    let read = |text: &str| Version::parse(text.as_bytes());
    assert_eq!(read("tack (tackboard) 0.10.0\n"), Some(Version(0, 10, 0)));
    assert_eq!(read("tack (tackboard) 1.2rc\n"), Some(Version(1, 2, 0)));
    assert_eq!(read("tack 1.08"), None);
    assert!(Version(0, 10, 0) > Version(0, 9, 9));
}
