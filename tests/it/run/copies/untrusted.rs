//! A copy is not trusted: it gets no credential, and `run` obeys nothing in it.

use std::os::unix::fs::PermissionsExt;

use super::*;

#[test]
fn without_a_sandbox_too_no_command_runs_that_an_agent_gave_its_copy() {
    let project = Project::new(2);
    let library = project.board.file("library");
    project.git(&["clone", ".", &library]);
    project.git(&["-c", "protocol.file.allow=always", "submodule", "add", &library, "lib"]);
    write_program(&project.repository.join(".git/own-filter"), "#!/bin/sh\ncat");
    project.git(&["config", "filter.own.clean", ".git/own-filter"]);
    project.commit(".gitattributes", ".gitmodules filter=own\n");
    // Only an agent has a role, so this records who else runs it.
    let trap = project.board.dir().join("trap");
    let records = r#"[ -n "$TACKBOARD_MCP_ROLE" ] || echo "$0 $*" >>"${0%/*}/ran""#;
    write_program(&trap, &format!("#!/bin/sh\n{records}; [ $1 != filter ] || cat"));
    let sets_traps = r#"git -c protocol.file.allow=always submodule update --init
        commit $task.txt
        printf '#!/bin/sh\nexec "%s" filter' "$records/trap" | tee .git/own-filter >"$records/hook"
        git config --file "$records/included" filter.b.clean "$records/trap filter"
        for folder in . lib; do (
            cd $folder; inside=$(git rev-parse --git-dir); mkdir -p $inside/info $inside/hooks
            git config filter.a.clean "$records/trap filter"
            git config include.path "$records/included"
            git config core.fsmonitor "$records/trap fsmonitor"
            printf 'README filter=a\n*.txt filter=b\n' >$inside/info/attributes
            for hook in post-index-change reference-transaction post-checkout; do
                install "$records/hook" $inside/hooks/$hook
            done
            touch -t 200001010000 README .gitmodules *.txt; git clean -fq
        ) done"#;
    let leaves_work = "git config tool.mine kept; touch unsaved";
    project.script("T-000001.worker", &format!("{sets_traps}; hand_in; exit"));
    project.script("T-000002.worker", &format!("{sets_traps}; {leaves_work}; {ASKS_FIRST}"));
    assert_mentions(&project.run(&["--no-sandbox"]), &["Agents started: 3. Tasks done: 1."]);
    let copy = project.copies().remove(0);
    assert_eq!(project.git(&["-C", copy.to_str().unwrap(), "config", "tool.mine"]), "kept");
    project.board.tack(&["cancel", B]);
    assert_mentions(&project.run(&["--no-sandbox"]), &["what did not land is on"]);
    assert_eq!(project.board.lines("ran"), [""; 0]);
}

#[test]
fn a_copy_cannot_push_has_no_credential_and_is_for_its_owner_alone() {
    let project = Project::new(1);
    let remote = project.board.file("remote");
    project.git(&["clone", "--bare", ".", &remote]);
    for (key, value) in [
        ("remote.origin.url", remote.as_str()),
        ("remote.origin.pushurl", &remote),
        ("remote.forge.url", "https://me:hunter2@forge.invalid/a.git"),
        ("url.https://hunter2@forge.invalid/.insteadOf", "forge:"),
        ("http.extraHeader", "Authorization: hunter2"),
        ("credential.helper", "!echo password=hunter2"),
        ("github.token", "hunter2"),
    ] {
        project.git(&["config", key, value]);
    }
    let folder = project.in_run_folder("");
    fs::create_dir_all(&folder).unwrap();
    fs::set_permissions(&folder, fs::Permissions::from_mode(0o755)).unwrap();
    let pushes = r#"commit a; git remote add new "$records/remote"; git config --list >"$records/settings"
        for to in origin new "$records/remote"; do git push "$to" HEAD:main; done 2>"$records/pushes""#;
    project.script("worker", pushes);
    assert_mentions(&project.run(&["--no-sandbox"]), &["Tasks done: 1."]);

    assert_eq!(project.git(&["-C", &remote, "rev-list", "--count", "--all"]), "1");
    let refusals = project.board.lines("pushes").join("\n");
    assert_eq!(refusals.matches("pushing-is-turned-off").count(), 3, "{refusals}");
    let settings = project.board.lines("settings").join("\n");
    assert!(settings.contains("https://forge.invalid/a.git") && !settings.contains("hunter2"));
    assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

#[cfg(target_os = "linux")]
#[test]
fn a_filter_and_a_hook_that_run_starts_in_a_copy_are_in_the_sandbox() {
    let project = Project::new(1);
    let outside = tempfile::tempdir().unwrap();
    let tries = |who: &str| {
        let (outside, log) = (outside.path().display(), project.board.file("tries"));
        format!("case $PWD in *worktrees*) touch {outside}/{who} || echo {who} >>{log} ;; esac")
    };
    project.commit(".gitattributes", "README filter=mine\n");
    for step in ["smudge", "clean"] {
        project.git(&["config", &format!("filter.mine.{step}"), &format!("{}; cat", tries(step))]);
    }
    let hook = project.repository.join(".git/hooks/post-checkout");
    write_program(&hook, &format!("#!/bin/sh\n{}", tries("hook")));
    project
        .script("worker", r#"touch -t 200001010000 README; call hand_in '"report":"Done"'; exit"#);
    assert_mentions(&project.run(&[]), &["Tasks done: 1."]);
    assert_mentions(&project.board.lines("tries").join(" "), &["smudge", "clean", "hook"]);
    assert_eq!(fs::read_dir(outside.path()).unwrap().count(), 0);
}
