//! The page in real browsers. The tests themselves are in `tests/page/`.

use crate::support::*;

fn passes_in_a_browser(script: &str) {
    let mut node = Board::missing().command(in_repo("target/peers/node/bin/node"));
    node.current_dir(in_repo("tests/page"))
        .env_remove("TACKBOARD_DB")
        .env_remove("TACKBOARD_AGENT");
    node.env("NODE_PATH", in_repo("target/page/node_modules"));
    node.env("SERVER", SERVER).env("PYTHON", python());
    node.args(["--test-reporter=spec", "--test-timeout=900000", "--test"]);
    println!("{}", passes(node.arg(format!("{script}.test.cjs"))));
}

macro_rules! scripts {
    ($($script:ident)*) => {$(
        #[test]
        #[ignore = "needs what .ci/page.sh installs"]
        fn $script() {
            passes_in_a_browser(stringify!($script));
        }
    )*};
}

scripts!(
    access accessibility board chat deciding drafts firefox hostile morning night polling results
    slips states steering targets text
);
