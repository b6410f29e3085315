//! A copy has what the person's checkout has.

use std::os::unix::fs::symlink;

use super::*;

#[test]
fn a_copy_has_the_hooks_excludes_attributes_tags_identity_and_local_rules() {
    let project = Project::new(1);
    let put = |file: &str, text: &str| fs::write(project.repository.join(file), text).unwrap();
    put(".git/info/exclude", "scratch");
    put(".git/info/attributes", "README mood=fine\n");
    fs::create_dir(project.repository.join(".claude")).unwrap();
    put(".claude/settings.local.json", "{\"rules\": 1}\n");
    write_program(&project.repository.join(".git/hooks/commit-msg"), "#!/bin/sh\necho Hooked >>$1");
    project.git(&["tag", "--annotate", "--message=One", "v1"]);
    project.git(&["config", "--remove-section", "user"]);
    project
        .record("identity", "[user]\nname = \"At \\\"the\\\" office\"\nemail = work@example.com\n");
    let condition = format!("[includeIf \"gitdir:{}/\"]", project.repository.display());
    project.record("global", &format!("{condition}\npath = identity\n"));
    let look = r#"touch scratch
        { git check-attr mood README; git describe; cat .claude/*
        commit $task.txt; git log -1 --format=%B | grep Hooked; } >"$records/seen""#;
    project.script("worker", look);

    let mut run = project.command(&[&NIGHT[..], &["--until-idle"]].concat());
    project.spawn(run.env("GIT_CONFIG_GLOBAL", project.board.file("global"))).finish();
    assert_eq!(
        project.board.lines("seen"),
        ["README: mood: fine", "v1", "{\"rules\": 1}", "Hooked"]
    );
    assert_eq!(project.files_on("main"), LANDED);
    let author = project.git(&["log", "-1", "--format=%an <%ae>", "main"]);
    assert_eq!(author, "At \"the\" office <work@example.com>");
}

#[test]
fn a_sparse_blobless_clone_needs_no_remote_and_its_copies_have_the_persons_refs() {
    let mut project = Project::new(2);
    let remote = project.repository.clone();
    fs::create_dir(remote.join("large")).unwrap();
    project.commit("large/file", "Never downloaded");
    clone(&mut project, &["--sparse", "--filter=blob:none"]);
    project.git(&["branch", "mine"]);
    let look = r#"git for-each-ref --format='%(refname:short)%(symref)' >"$records/refs""#;
    project.script("T-000002.worker", &format!("{look}; commit $task.txt; git stash -u"));
    project.script(
        "T-000001.worker",
        &format!("touch unsaved; {ASKS_FIRST}; git rev-parse origin/new || exit"),
    );
    project.run(&["--base=main", "--reviewers=0"]);
    let refs = project.board.lines("refs");
    assert_eq!(refs[..2], ["main", "mine"]);
    assert!(refs[2].starts_with("tackboard/T-000002-") && refs[3].ends_with("remotes/origin/main"));
    assert_eq!(refs[4..], ["origin/main"]);

    // The remote moves on, the person fetches, and the remote goes away.
    let in_remote =
        |args: &[&str]| project.git(&[&["-C", remote.to_str().unwrap()], args].concat());
    in_remote(&["commit", "--allow-empty", "--message=Newer"]);
    in_remote(&["branch", "new"]);
    project.git(&["fetch"]);
    fs::remove_dir_all(&remote).unwrap();
    answer(&project);
    let check = "--check=git merge-base origin/main origin/HEAD && test ! -e large";
    assert_mentions(&project.night(&[check]), &["Agents started: 3. Tasks done: 2."]);
    let files = ["README", "T-000001.txt", "T-000002.txt", "large/file", "unsaved"];
    assert_eq!(project.files_on("main"), files);
}

#[test]
fn linked_hooks_a_filter_in_the_git_folder_and_included_settings_work_in_a_copy() {
    let project = Project::new(1);
    let path = |file: &str| project.repository.join(file);
    let reads_its_neighbour = "#!/bin/sh\ncat \"$(dirname \"$(readlink -f \"$0\")\")/name\" >&2";
    for folder in [path("tracked"), project.board.dir().join("outside")] {
        write_program(&folder.join("hook"), reads_its_neighbour);
        fs::write(folder.join("name"), format!("{}\n", folder.file_name().unwrap().display()))
            .unwrap();
    }
    write_program(&path(".git/crypt/rotate"), "#!/bin/sh\ntr a-z n-za-m");
    for key in ["filter.crypt.clean", "filter.crypt.smudge"] {
        project.git(&["config", key, r#""$(git rev-parse --git-common-dir)"/crypt/rotate"#]);
    }
    project.git(&["config", "filter.crypt.required", "true"]);
    project.git(&["add", "tracked"]);
    project.commit(".gitattributes", "secret filter=crypt\n");
    project.commit("secret", "plain\n");
    symlink("../../tracked/hook", path(".git/hooks/pre-commit")).unwrap();
    symlink(project.board.file("outside/hook"), path(".git/hooks/commit-msg")).unwrap();

    let values = |first: u8| format!("[tool]\nlist = {first}\nlist = {}\n", first + 1);
    for (file, first) in [("always", 1), ("by-place", 3), ("local", 5)] {
        project.record(file, &values(first));
    }
    let by_place = format!("[includeIf \"gitdir:{}/\"]", project.repository.display());
    let last_wins = "[tool]\none = last\n";
    project.record("overridden", "[tool]\none = first\n");
    let includes =
        format!("[include]\npath = always\n{by_place}\npath = by-place\npath = overridden\n");
    project.record("global", &format!("{includes}{last_wins}"));
    project.git(&["config", "include.path", &project.board.file("local")]);
    let look = r#"{ commit a; cat secret; git config --get-all tool.list | xargs; git config tool.one
        } >"$records/seen" 2>&1"#;
    project.script("worker", look);

    let mut run = project.command(&["--until-idle"]);
    let run = project.spawn(run.env("GIT_CONFIG_GLOBAL", project.board.file("global")));
    assert_mentions(&run.finish(), &["Agents started: 2. Tasks done: 1."]);
    assert_eq!(project.board.lines("seen"), ["tracked", "outside", "plain", "1 2 3 4 5 6", "last"]);
}

#[test]
fn huskys_ignored_hooks_run_and_an_old_crlf_file_is_nobodys_change() {
    let project = Project::new(1);
    project.commit("old.txt", "One\r\n");
    project.commit(".gitattributes", "* text eol=lf\n");
    let hooks = project.repository.join(".husky/_");
    write_program(&hooks.join("pre-commit"), "#!/bin/sh\necho Hooked >&2");
    fs::write(hooks.join(".gitignore"), "*").unwrap();
    project.git(&["config", "core.hooksPath", ".husky/_"]);
    // git reads a file again once its time has changed.
    let worker = r#"touch -t 200001010000 old.txt a; git add a; git commit -qm A 2>"$records/seen"
        git status --porcelain >>"$records/seen"; hand_in; exit"#;
    project.script("worker", worker);
    project.script("reviewer", "touch -t 200001010000 old.txt");
    assert_mentions(&project.run(&[]), &["Agents started: 2. Tasks done: 1."]);
    let seen = project.board.lines("seen").join("\n");
    assert_mentions(&seen, &["Hooked", " M old.txt"]);
    assert_eq!(project.git(&["diff", "--name-only", "main", "tackboard/run"]), "a");
}
