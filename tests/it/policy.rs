use crate::{doctor::assert_problem, support::*};

#[test]
fn a_mistake_stops_start_up_and_names_its_place() {
    let board = Board::new();
    for (policy, words) in [
        ("[roles.a]\ntools = []\nforse = true", ["line 3", "forse"]),
        ("[role.a]\ntools = []", ["line 1", "role"]),
        ("[roles.a]\ntools = [\n'show',\n'shwo']", ["line 4", "unknown tool `shwo`"]),
        ("[roles.a]\ntools = []\nstatuses = ['Finished']", ["line 3", "unknown status `Finished`"]),
        ("[roles.a]\nextends = 'wroker'", ["line 2", "`wroker` is unknown"]),
        ("[roles.a]\nextends = 'b'\n[roles.b]\nextends = 'a'", ["line 2", "extends itself"]),
        ("[roles.a]\ntools = []\nmoves = ['review']", ["line 3", "FROM>TO"]),
        ("[roles.a]\ntools = []\nmoves = ['ready>doing']", ["line 3", "unknown status `doing`"]),
        ("[roles.a]\nforce = false", ["line 1", "tools"]),
        ("[roles.a]\ntools = []\nforce = 'no'", ["line 3", "boolean"]),
        ("[roles.a]\ntools = []\nforce =\u{a0}true", ["line 3", r"force =\u{a0}true"]),
        ("\n[roles.worker]\ntools = ['complete']", ["line 2", "built in"]),
    ] {
        std::fs::write(board.file("p.toml"), policy).unwrap();
        assert_stops(
            &mut board.server(&["--policy=p.toml", "--role=a"]),
            &[&words[..], &["p.toml"]].concat(),
        );
    }
    assert_problem(&mut board.server(&["--policy=p.toml", "--role=a"]), &["p.toml, line 2"]);
}

#[test]
fn a_guard_that_would_do_nothing_stops_start_up() {
    let board = Board::missing();
    std::fs::write(board.file("empty.toml"), "").unwrap();
    assert_stops(&mut board.server(&["--role=wroker"]), &["wroker", "reader, worker"]);
    assert_stops(&mut board.server(&["--role=owner", "--policy=none.toml"]), &["none.toml"]);
    assert_stops(&mut board.server(&["--policy=empty.toml"]), &["--role"]);
    assert_stops(&mut board.server(&["--pause-file=${HOME}/pause"]), &["unexpanded"]);
    assert_stops(board.server(&[]).env("TACKBOARD_MCP_ROLE", ""), &["unknown role"]);
    assert_stops(board.server(&[]).env("TACKBOARD_MCP_READ_ONLY", "ture"), &["--read-only"]);
}

#[test]
fn a_file_saved_on_windows_works() {
    let board = Board::missing();
    let text = "\u{feff}# Rôles\r\n[roles.a]\r\ntools = [\"show\", \"update\"]\r\n";
    for bytes in [text.into(), text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>()]
    {
        std::fs::write(board.file("p.toml"), bytes).unwrap();
        let tools = board.client(&["--policy=p.toml", "--role=a"]).tools();
        assert_eq!(each(&tools.into(), "name"), ["show"]);
    }
}
