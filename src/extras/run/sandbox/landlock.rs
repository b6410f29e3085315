//! The sandbox on Linux. Landlock needs no root, and all that a program starts inherits its rules.

use std::{io, thread};

use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError,
    Scope, path_beneath_rules,
};
use rustix::thread::{CapabilitySet, capabilities, set_capabilities};

use super::Rules;

/// Of Linux 6.2, and the first that stops a file from being truncated.
const OLDEST_VERSION: ABI = ABI::V3;

/// Runs `work` in a thread of its own under these rules, so that they do not bind the rest of us.
pub fn restricted<T: Send>(rules: &Rules, work: impl FnOnce() -> T + Send) -> io::Result<T> {
    thread::scope(|scope| {
        let thread = thread::Builder::new().spawn_scoped(scope, || {
            restrict_this_thread(rules).map_err(io::Error::other)?;
            give_up_roots_view_of_processes()?;
            Ok(work())
        })?;
        thread.join().map_err(|_| io::Error::other("a thread has panicked"))?
    })
}

fn restrict_this_thread(rules: &Rules) -> Result<(), RulesetError> {
    let handled = AccessFs::from_write(OLDEST_VERSION) | AccessFs::ReadFile;
    // With a device file of its own making, root could write any disk.
    let writing = handled & !(AccessFs::MakeBlock | AccessFs::MakeChar);
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(handled)?
        // From Linux 6.12, an agent's `pkill` also reaches only what that agent started.
        .set_compatibility(CompatLevel::BestEffort)
        .scope(Scope::Signal)?
        .create()?
        .add_rules(path_beneath_rules(&rules.readable, AccessFs::ReadFile))?
        .add_rules(path_beneath_rules(&rules.writable, writing))?
        .restrict_self()
        .map(drop)
}

/// Landlock keeps a program from the environment of processes outside it, which holds the tokens
/// that we withhold. With either of these capabilities, root could read it all the same.
fn give_up_roots_view_of_processes() -> io::Result<()> {
    let mut sets = capabilities(None)?;
    for set in [&mut sets.effective, &mut sets.permitted, &mut sets.inheritable] {
        set.remove(CapabilitySet::SYS_ADMIN | CapabilitySet::PERFMON);
    }
    Ok(set_capabilities(None, sets)?)
}
