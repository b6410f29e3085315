//! The help of a subcommand.

use crate::support::*;

fn flags_in_help(subcommand: &str, form: &str) -> Vec<String> {
    let help = passes(&mut Board::missing().server(&[subcommand, form]));
    let flag = |line: &str| Some(line.strip_prefix("      --")?.split(' ').next()?.to_owned());
    help.lines().filter_map(flag).collect()
}

#[test]
fn a_subcommand_lists_its_own_flags_first_and_none_that_do_nothing() {
    for (subcommand, own, shown, hidden) in [
        ("inbox", &["json", "limit", "since"][..], "db", "toolsets"),
        ("send-back", &["seen"], "pause-file", "toolsets"),
        ("config", &["write", "permissions"], "role", "http"),
        ("run", &["client", "plan", "workers"], "max-rounds", "read-only"),
    ] {
        let flags = flags_in_help(subcommand, "--help");
        assert_eq!(flags[..own.len()], *own);
        assert!(flags.contains(&shown.into()) && !flags.contains(&hidden.into()), "{flags:?}");
    }
    assert_eq!(flags_in_help("completions", "--help"), [""; 0]);
}

#[test]
fn the_short_help_of_run_leaves_out_what_few_need() {
    let [short, long] = ["-h", "--help"].map(|form| flags_in_help("run", form));
    let http = cfg!(feature = "http").then_some("http");
    for rare in ["quote-args", "no-prestart"].into_iter().chain(http).map(String::from) {
        assert!(long.contains(&rare) && !short.contains(&rare), "{rare}");
    }
    assert!(short.contains(&"plan".into()) && short.contains(&"db".into()), "{short:?}");
}

#[test]
fn a_flag_that_help_leaves_out_is_still_accepted() {
    let printed = passes(&mut Board::new().server(&["inbox", "--toolsets=plan", "--max-wait=5"]));
    assert_mentions(&printed, &["Nothing waits for you."]);
}
