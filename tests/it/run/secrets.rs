//! Secrets are masked in what programs print and agents write.

use std::fs;

use super::*;

#[test]
fn a_secret_reaches_neither_the_board_nor_a_prompt_a_log_or_the_terminal() {
    let project = Project::new(1);
    project.commit(".gitignore", ".env*\n");
    fs::create_dir(project.repository.join("api")).unwrap();
    let env_file = project.repository.join("api/.env.local");
    fs::write(env_file, "\u{feff}export DB_PASSWORD=\"from-a-$file-0123\" # Ours\r\n").unwrap();
    let script = r#"echo "$SHOP_TOKEN"; echo "$SHOP_TOKEN" >"try-$try"; git reset --soft main; git add .
        git commit --message="Use $SHOP_TOKEN"
        call hand_in "\"report\":\"I used $SHOP_TOKEN.\",\"refs\":[\"commit:$(git rev-parse HEAD)\"]"; exit"#;
    project.script("worker", script);
    let check = r#"--check=[ -e try-2 ] || [ ! -e try-1 ] ||
        { echo "Bad: $SHOP_TOKEN"; cat "$TACKBOARD_RUN_CHECKOUT/api/.env.local"; false; }"#;
    let mut run = project.command(&[&NIGHT[..], &["--until-idle", check]].concat());
    let printed = project.spawn(run.env("SHOP_TOKEN", "from-a-variable-0123")).finish();

    let board = json!(project.board.history()).to_string();
    let masked = ["Bad: [masked SHOP_TOKEN]", "[masked DB_PASSWORD]"];
    assert_mentions(&board, &[&masked[..], &["I used [masked SHOP_TOKEN]."]].concat());
    assert_mentions(&project.prompt("T-000001.worker"), &masked);
    let logs = ["run", "T-000001-check", "T-000001-run-worker-1"].map(|name| project.log(name));
    let messages = project.git(&["log", "main"]);
    for text in [board, project.prompt("T-000001.worker"), printed, logs.concat(), messages] {
        assert!(!text.contains("from-a-"), "{text}");
    }
    assert_eq!(project.git(&["show", "main:try-2"]), "from-a-variable-0123");
}
