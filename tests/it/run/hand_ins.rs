//! Done means that this work landed: all of it, and nothing else.

use super::{branches::follow_advice, copies::*, *};

/// Hands in the commit whose hash is in `$named`.
const HAND_IN_NAMED: &str = r#"call hand_in "\"report\":\"Done\",\"refs\":[\"commit:$named\"]""#;

#[test]
fn a_hand_in_that_is_not_all_of_the_work_goes_back() {
    let halfway = "commit $a; commit $b; commit $c; GIT_SEQUENCE_EDITOR='sed -i.bak 1s/pick/edit/' git rebase -i main";
    let rows = [
        (
            "commit $a; named=$(git rev-parse HEAD); touch $b $c; git add -A; git commit --amend -m All",
            "",
            "leaves out",
        ),
        ("commit $a; commit $b; commit $c; named=$(git rev-parse main)", "", "leaves out"),
        (
            &format!("{halfway}; named=$(git rev-parse HEAD)"),
            "git rebase --continue",
            "halfway through a rebase",
        ),
        (
            "touch $b $c; git add $b $c; git switch -c side; commit $a; git switch main; named=$(git rev-parse HEAD)",
            "git merge side",
            "hands in no code",
        ),
        (
            "touch $a $b $c; git stash --include-untracked; named=$(git rev-parse HEAD)",
            "git stash pop",
            "hands in no code",
        ),
    ];
    let project = Project::new(0);
    let ids = rows.map(|(first_try, second_try, words)| {
        let id = project.add(words, &[]);
        let script = format!(
            "a=$task.a b=$task.b c=$task.c
            [ $try = 1 ] && {{ {first_try}; {HAND_IN_NAMED}; exit; }}\n{second_try}"
        );
        project.script(&format!("{id}.worker"), &script);
        id
    });
    let printed = project.night(&[]);
    assert_mentions(&printed, &["Agents started: 15. Tasks done: 5."]);
    for (id, (_, _, words)) in ids.iter().zip(rows) {
        let goes_back = format!("{id}  goes back");
        assert_mentions(&printed.lines().find(|line| line.contains(&goes_back)).unwrap(), &[words]);
    }
    assert_eq!(project.files_on("main").len(), 1 + 4 * rows.len());
}

#[test]
fn conflict_markers_and_what_the_set_up_made_go_back() {
    let project = Project::new(0);
    project.commit(".gitignore", "node_modules/\n.env\n");
    project.commit("sample", "<<<<<<< ours\nA sample of a conflict\nthat was there before\n");
    std::fs::create_dir(project.repository.join("node_modules")).unwrap();
    let setup = r#"--setup=ln -s "$TACKBOARD_RUN_CHECKOUT/node_modules" . && touch .env lock"#;
    let only = |file| format!("git add {file}; git commit -m Add; hand_in; exit");
    let advice = r#"$(grep -o 'git rm [^`]*' "$records/$task.$role.prompt" | tail -1)"#;
    for script in [
        format!(
            r"[ $try = 1 ] && printf 'a\n<<<<<<< HEAD\nb\n=======\n' >notes ||
            {{ printf 'Heading\n=======\nSpace \n' >notes; git mv sample moved; }}; {}",
            only("notes")
        ),
        format!(
            "touch code .env; touch -h node_modules; [ $try = 1 ] && git add -f . || {advice}; {}",
            only("code")
        ),
        format!("echo Mine >lock; {}", only("lock")),
    ] {
        let id = project.add("A task", &[]);
        project.script(&format!("{id}.worker"), &script);
    }
    assert_mentions(&project.night(&[setup]), &["Agents started: 8. Tasks done: 3."]);
    assert_mentions(&project.prompt("T-000001.worker"), &["conflict markers", "notes:2"]);
    assert_mentions(&project.prompt("T-000002.worker"), &["set-up made", ".env", "node_modules"]);
    assert_eq!(
        project.files_on("main"),
        [".gitignore", "README", "code", "lock", "moved", "notes"]
    );
}

#[test]
fn a_hand_in_of_a_new_commit_that_main_has_already_is_a_question() {
    for flags in [&NIGHT[..], &[]] {
        let project = Project::new(1);
        project.script("worker", r#"cd "$records/my project""#);
        let printed = project.run(&[flags, &["--no-sandbox"]].concat());
        assert_mentions(&printed, &["Tasks done: 0. Open: 1 asked"]);
        let question = project.state(A)["question"]["text"].as_str().unwrap().to_owned();
        assert_mentions(&question, &["is already on main"]);
        follow_advice(&project, &question.replace("revert", "revert --no-edit"), "undo it there");
        answer(&project);
        assert_mentions(&project.run(flags), &["nothing to land", "started: 1. Tasks done: 1."]);
        assert_eq!(project.files_on("main"), ["README"]);
    }
}

#[test]
fn work_that_waits_for_approval_does_not_land_with_the_task_that_merged_it() {
    let project = Project::new(1);
    project.run(&["--base=main"]);
    let unapproved = project.git(&["branch", "--list", "--format=%(objectname)", "tackboard/*"]);
    project.add("Second", &[]);
    let script = format!("[ $try = 1 ] && git merge {unapproved} || git reset --hard main");
    project.script("worker", &script);
    project.run(&["--base=main"]);
    assert_mentions(&project.prompt("T-000002.worker"), &["holds commits of T-000001"]);
    project.approve(B);
    project.run(&["--base=main"]);
    assert_eq!(project.files_on("main"), ["README", "T-000002.txt"]);
}

#[test]
fn a_submodules_only_commit_is_kept_and_lands_once_the_person_has_it() {
    let project = Project::new(1);
    let library = project.board.file("library");
    project.git(&["clone", ".", &library]);
    project.git(&["-c", "protocol.file.allow=always", "submodule", "add", &library, "lib"]);
    project.git(&["commit", "--message=Library"]);
    let script = "git -c protocol.file.allow=always submodule update --init
        (cd lib; git -c user.name=A -c user.email=a@example.com commit --allow-empty -m Fix)";
    project.script("worker", script);
    assert_mentions(&project.night(&[]), &["Agents started: 1. Tasks done: 0. Open: 1 asked"]);

    let question = project.state(A)["question"]["text"].as_str().unwrap().to_owned();
    let advice = shell_words::split(question.split('`').nth(1).unwrap()).unwrap();
    project.git(&advice[1..].iter().map(String::as_str).collect::<Vec<_>>());
    project.person().call("answer", json!({"task_id": A, "text": "Fetched"})).ok();
    assert_mentions(&project.night(&[]), &["Agents started: 1. Tasks done: 1."]);
    project.git(&["submodule", "update", "--no-fetch"]);
    assert_eq!(project.git(&["-C", "lib", "log", "-1", "--format=%s"]), "Fix");
}

#[test]
fn a_cancelled_tasks_copy_stays_while_it_has_a_submodules_only_commit() {
    let project = Project::new(1);
    let nested = "git init lib; git -C lib -c user.name=A -c user.email=a@example.com commit --allow-empty -m Only";
    project.script("worker", nested);
    project.night(&["--max-rounds=1"]);
    project.person().call("amend", json!({"task_id": A, "status": "cancelled"})).ok();
    let printed = project.night(&[]);
    let library = kept_copies(&printed)[0].join("lib");
    assert_eq!(project.git(&["-C", library.to_str().unwrap(), "log", "--format=%s"]), "Only");
}

#[test]
fn a_task_that_is_completed_by_hand_shows_and_holds_back_what_needs_it() {
    let project = Project::new(1);
    project.add("Second", &["--depends-on", A]);
    project.script("T-000001.worker", r#"commit a; "$REAL_TACK" --db="$records/board.db" complete $task --agent=$TACKBOARD_AGENT; exit"#);
    assert_mentions(&project.night(&[]), &["completed without landing", "Agents started: 1."]);
    assert_mentions(&project.inbox()["landing"], &[A, "tackboard/T-000001-"]);

    let run = project.start(&NIGHT);
    run.prints("watching");
    let branch = project.git(&["branch", "--list", "--format=%(refname)", "tackboard/*"]);
    project.git(&["merge", &branch]);
    run.prints("T-000002  is done");
    assert_eq!(project.files_on("main"), ["README", "T-000002.txt", "a"]);
    assert_eq!(project.inbox()["landing"], json!([]));
}

#[test]
fn a_cancel_or_an_edit_just_as_the_base_moves_is_recorded() {
    for change in ["cancel T-000001", "update T-000001 --description=Other"] {
        let project = Project::new(1);
        let once = format!(
            r#"mkdir "$records/once" && "$REAL_TACK" --db="$records/board.db" {change} --agent=me >&2"#
        );
        project.before_git("*'read-tree -m -u'*", &once);
        project.script("reviewer", "[ $try = 1 ] || { verdict changes; exit; }");
        assert_mentions(&project.night(&["--max-rounds=1"]), &["landed just as", "Tasks done: 0."]);
        let merge = project.git(&["rev-parse", "--short=12", "main"]);
        assert_mentions(&project.inbox(), &["landed just as", &merge]);
        if change.starts_with("update") {
            // The task is still open. Its next round starts from the base, and not from its branch.
            project.git(&["revert", "--no-edit", &merge]);
            project.script("worker", "commit other; hand_in; exit");
            project.script("reviewer", "");
            answer(&project);
            project.night(&[]);
            assert_eq!(project.files_on("main"), ["README", "other"]);
        }
    }
}

#[test]
fn a_reviewers_own_fix_voids_its_pass_and_goes_to_the_author() {
    for fix in ["commit $task.txt Fixed", "echo Fixed >$task.txt"] {
        let project = Project::new(1);
        project.script("reviewer", &format!("[ $try = 1 ] && {fix}"));
        let take_it = r#"[ $try = 2 ] && $(grep -o 'git merge [0-9a-f]\{12\}' "$records/$task.$role.prompt") && hand_in && exit"#;
        project.script("worker", take_it);
        assert_mentions(
            &project.night(&[]),
            &["does not count", "Agents started: 4. Tasks done: 1."],
        );
        assert_eq!(project.git(&["show", "main:T-000001.txt"]), "Fixed");
    }
}

#[test]
fn a_reviewer_may_look_at_the_base_and_leave_files_of_its_own() {
    let project = Project::new(1);
    project.script("reviewer", "git checkout main; touch notes");
    assert_mentions(&project.night(&[]), &["Agents started: 2. Tasks done: 1."]);
}

#[test]
fn a_note_after_the_approval_holds_the_landing_and_the_record_names_its_commit() {
    let project = Project::new(1);
    project.run(&["--base=main"]);
    project.approve(A);
    project.board.tack(&["note", A, "DO NOT MERGE", "--agent=bob"]);
    assert_mentions(&project.run(&["--base=main"]), &["Tasks done: 0."]);
    project.approve(A);
    project.run(&["--base=main"]);
    let merge = project.git(&["rev-parse", "--short=12", "main"]);
    assert_mentions(&project.state(A)["history"], &[&format!("It is commit {merge} on main")]);
    project.git(&["revert", "--no-edit", &merge]);
    assert_eq!(project.files_on("main"), ["README"]);
}

#[test]
fn a_nested_repository_goes_back_with_advice_that_brings_its_files() {
    let project = Project::new(1);
    let script = r#"if [ $try = 1 ]; then
        git init app; touch app/code; git -C app add code
        git -C app -c user.name=A -c user.email=a@example.com commit -m Start
        git add app; rm -rf app/.git
        (cd "$records/my project"; git commit --allow-empty -m 'The base moves')
    else sh -c "$(grep -o 'rm -rf [^`]*' "$records/$task.$role.prompt" | head -1)"; fi"#;
    project.script("worker", script);
    assert_mentions(&project.night(&[]), &["none of its files", "started: 3. Tasks done: 1."]);
    assert_eq!(project.files_on("main"), ["README", "T-000001.txt", "app/code"]);
}
