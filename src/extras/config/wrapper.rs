//! The variables that a wrapper in `TACK_CMD` needs, and that some clients keep from a server.

use std::{collections::BTreeSet, path::Path};

use crate::paths::{expand_home, read_text};

const MAX_SCRIPT_BYTES: u64 = 64 * 1024;

/// Each row has programs, the variables that are always forwarded for them, and the prefixes of
/// those that are forwarded only if set now. A client may turn an unset variable into an empty one,
/// and that is known to be harmless only for the first kind.
const NEEDS: [(&[&str], &[&str], &[&str]); 5] = [
    (&["ssh"], &["SSH_AUTH_SOCK"], &["KRB5"]),
    (
        &["docker", "docker-compose"],
        &["DOCKER_CONTEXT", "DOCKER_HOST", "SSH_AUTH_SOCK"],
        &["DOCKER_", "COMPOSE_"],
    ),
    (&["podman"], &["SSH_AUTH_SOCK"], &["CONTAINER_", "CONTAINERS_", "XDG_RUNTIME_DIR"]),
    (&["kubectl"], &["KUBECONFIG"], &["AWS_", "AZURE_", "CLOUDSDK_"]),
    (&["uv", "uvx"], &[], &["UV_"]),
];

/// Every client passes these on, or the shell or the registration sets them.
const GIVEN: &str = "HOME PATH USER LOGNAME SHELL TERM LANG TMPDIR PWD OLDPWD SHLVL _ \
                     TACKBOARD_DB TACKBOARD_AGENT TACK_CMD";

/// Looks for known programs and for `$NAME`, in the command and in any script that it names.
pub fn variables(tack_cmd: &str, dir: &Path) -> Vec<String> {
    let words = shell_words::split(tack_cmd).unwrap_or_default();
    let files = words.iter().map(String::as_str).chain([tack_cmd]);
    let scripts = files.filter_map(|file| script(&dir.join(expand_home(file))));
    let text = scripts.fold(tack_cmd.to_owned(), |text, script| text + "\n" + &script);

    let words = text.split(|c: char| c.is_whitespace() || "\"'`;&|()=".contains(c));
    let programs: Vec<_> = words.filter_map(|word| Path::new(word).file_stem()?.to_str()).collect();
    let needs = NEEDS.iter().filter(|(names, ..)| names.iter().any(|name| programs.contains(name)));
    let read: Vec<_> = text.split('$').skip(1).filter_map(leading_name).collect();

    let set = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let needed = set.filter(|name| !GIVEN.split(' ').any(|given| given == name)).filter(|name| {
        let mut starts = needs.clone().flat_map(|(.., starts)| *starts);
        read.contains(&name.as_str()) || starts.any(|start| name.starts_with(start))
    });
    let always = needs.clone().flat_map(|(_, always, _)| *always).map(ToString::to_string);
    always.chain(needed).collect::<BTreeSet<_>>().into_iter().collect()
}

fn script(path: &Path) -> Option<String> {
    path.metadata().ok().filter(|file| file.is_file() && file.len() <= MAX_SCRIPT_BYTES)?;
    read_text(path).ok().filter(|text| !text.contains('\0'))
}

fn leading_name(text: &str) -> Option<&str> {
    text.trim_start_matches('{').split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()
}
